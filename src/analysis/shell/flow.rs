//! Lists, branches and loops.
//!
//! Each step leaves the state for its success in `self.state` and returns the state for its failure, so that
//! `cd x && rm y` and `cd x; rm y` differ as they do in bash.

use std::mem;
use std::rc::Rc;

use super::reader::Reader;
use super::state::{POSITIONAL, State};
use crate::analysis::syntax::{self, Chain, Command, Connector, Form, List, Pipeline, Span};
use crate::model::parts::Scrutiny;
use crate::model::word::{Origin, Word};

impl Reader<'_> {
    pub fn list(&mut self, list: &List) -> State {
        let mut failed = self.state.clone();
        for chain in list {
            self.state.merge(&failed);
            self.is_unordered |= chain.background;
            failed = match chain.background {
                true => self.in_subshell(|reader| reader.chain(chain)),
                false => self.chain(chain),
            };
        }
        failed
    }

    /// Reads a list whose exit status does not matter.
    pub fn sequence(&mut self, list: &List) {
        let failed = self.list(list);
        self.state.merge(&failed);
    }

    fn chain(&mut self, chain: &Chain) -> State {
        let mut failed = self.pipeline(&chain.first);
        for (connector, pipeline) in &chain.rest {
            if *connector == Connector::And {
                let last_failed = self.pipeline(pipeline);
                // The output counts even if the chain fails, as in `$([ -n "$dry" ] && echo --dry-run)`.
                self.state.merge_printed(&failed);
                failed.merge(&last_failed);
            } else {
                let succeeded = mem::replace(&mut self.state, failed);
                failed = self.pipeline(pipeline);
                self.state.merge(&succeeded);
            }
        }
        failed
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> State {
        for (position, command) in pipeline.commands.iter().enumerate() {
            self.check_zsh_redirects(command, position > 0);
        }
        let mut failed = match pipeline.commands.as_slice() {
            [] => self.state.clone(),
            [only] => self.command(only),
            [earlier @ .., last] => {
                let (before, outer_input) = (self.state.clone(), Rc::clone(&self.input));
                for command in earlier {
                    let printed = self.capture(|reader| reader.command(command));
                    self.input = Rc::new(if self.copies_output_in_zsh(command) {
                        Word::from_origin(Origin::Unknown)
                    } else {
                        printed
                    });
                }
                let mut failed = self.command(last);
                self.input = outer_input;
                // The last command runs in this shell under zsh and `lastpipe`, and in a subshell otherwise.
                for state in [&mut self.state, &mut failed] {
                    state.merge(&State { printed: state.printed.clone(), ..before.clone() });
                }
                failed
            }
        };
        if pipeline.negated {
            mem::swap(&mut self.state, &mut failed);
            self.state.merge_printed(&failed);
        }
        self.consume_input();
        failed
    }

    /// Takes a step whose changes to the shell do not last, except for what it prints.
    pub fn in_subshell(&mut self, step: impl FnOnce(&mut Self) -> State) -> State {
        let (before, jumped, traps) = (self.state.clone(), self.jumped.take(), self.traps.len());
        let failed = step(self);
        self.finish_shell(traps);
        self.jumped = jumped;
        let printed = |state: &State| match state.reachable {
            true => state.printed.clone(),
            false => state.printed.as_ref().map(|printed| Rc::new(printed.obscured())),
        };
        self.state = State { printed: printed(&self.state), ..before.clone() };
        State { printed: printed(&failed), ..before }
    }

    /// What a step prints when it succeeds in a subshell.
    pub fn capture(&mut self, step: impl FnOnce(&mut Self) -> State) -> Word {
        let outer = self.state.printed.replace(Rc::default());
        self.in_subshell(step);
        mem::replace(&mut self.state.printed, outer).map(Rc::unwrap_or_clone).unwrap_or_default()
    }

    pub fn command(&mut self, command: &Command) -> State {
        let failed = self.nested(|reader| match &command.form {
            Form::Simple { assignments, words } => reader.simple_command(command, assignments, words),
            form => reader.redirected(&command.redirects, |reader| reader.compound(form, &command.span)),
        });
        self.traps.iter_mut().for_each(|trap| trap.follow(&self.state));
        failed.unwrap_or_else(|| self.state.clone())
    }

    fn compound(&mut self, form: &Form, span: &Span) -> State {
        match form {
            Form::Group(body) => return self.list(body),
            Form::Subshell(body) => return self.in_subshell(|reader| reader.list(body)),
            Form::Coprocess(body) => return self.in_subshell(|reader| reader.command(body)),
            Form::If { branches, otherwise } => self.conditional(branches, otherwise),
            Form::Case { subject, arms } => self.case(subject, arms),
            Form::While { condition, body } => self.while_loop(condition, body, span),
            Form::For { name, words, body, select } => self.for_loop(name, words.as_deref(), body, *select, span),
            Form::ArithmeticFor { header, body } => {
                self.arithmetic(header, span);
                self.repeat(|reader| {
                    reader.sequence(body);
                    reader.arithmetic(header, span);
                });
            }
            Form::Arithmetic(expression) => self.arithmetic(expression, span),
            Form::Test(words) => self.double_bracket_test(words),
            Form::Function { name, body } => self.define(name, body),
            Form::Simple { .. } => self.unknown(span, "a simple command is out of place"),
        }
        self.state.clone()
    }

    fn conditional(&mut self, branches: &[(List, List)], otherwise: &List) {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            let failed = self.list(condition);
            self.sequence(body);
            ends.push(mem::replace(&mut self.state, failed));
        }
        self.sequence(otherwise);
        ends.iter().for_each(|end| self.state.merge(end));
    }

    fn for_loop(&mut self, name: &str, words: Option<&[syntax::WrittenWord]>, body: &List, select: bool, span: &Span) {
        let mut items = match words {
            Some(words) => words.iter().flat_map(|word| self.expand(word)).collect(),
            None => self.state.get(POSITIONAL).to_vec(),
        };
        if select || items.is_empty() {
            items = vec![Word::any()];
        }
        // An unknown list has two words, so a script's nested loops would double the work at each level.
        if self.source.scrutiny == Scrutiny::Script {
            items.dedup_by(|one, other| one.known().is_none() && one == other);
        }
        // A jump ends one round or all of them, so both catch it.
        self.catching_jumps(|reader| {
            for item in items {
                if reader.budget.is_exhausted() {
                    return;
                }
                let round = |reader: &mut Self| {
                    reader.store(name, item.clone(), span);
                    reader.sequence(body);
                };
                // A glob or a computed word stands for any number of rounds.
                if item.known().is_some() { reader.catching_jumps(round) } else { reader.repeat(round) }
            }
        });
    }

    /// Reads a loop's body until another round would show nothing new.
    pub fn repeat(&mut self, round: impl Fn(&mut Self)) {
        self.is_unordered = true;
        while self.budget.spend(0) {
            let (before, skipped_arms) = (self.state.clone(), self.skipped_arms);
            self.catching_jumps(&round);
            let after = mem::replace(&mut self.state, before.clone());
            self.state.merge(&after);
            // A further round would only know less. In a script that finds nothing, since only what is certain counts there,
            // unless this round passed over an arm of a `case` that the next could choose.
            if self.state == before || (self.source.scrutiny == Scrutiny::Script && self.skipped_arms == skipped_arms) {
                return;
            }
        }
    }

    pub fn catching_jumps(&mut self, step: impl FnOnce(&mut Self)) {
        let outer = self.jumped.take();
        step(self);
        if let Some(jumped) = &self.jumped {
            self.state.merge(jumped);
        }
        // `break 2` and `return` also leave what encloses this.
        match (&mut self.jumped, outer) {
            (Some(jumped), Some(outer)) => jumped.merge(&outer),
            (jumped @ None, outer) => *jumped = outer,
            (Some(_), None) => {}
        }
    }

    /// Notes that control may leave the innermost loop or function here.
    pub fn jump(&mut self) {
        self.jumped.get_or_insert_with(|| self.state.clone()).merge(&self.state);
    }
}
