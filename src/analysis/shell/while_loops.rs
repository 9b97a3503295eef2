//! `while` and `until`. Where it is known what a loop goes through, each item gets a round of its own: the paths that
//! `find` prints, or the arguments that a script was given.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use super::reader::Reader;
use super::state::{POSITIONAL, State};
use crate::analysis::syntax::{Command, Form, List, Span};
use crate::model::parts::Scrutiny;
use crate::model::text::Hole;
use crate::model::word::Word;

/// The ways to ask whether arguments are left, without their brackets, quotes and blanks.
const ARGUMENTS_LEFT: [&str; 6] = ["$#-gt0", "$#-ne0", "$#!=0", "$#-ge1", "(($#))", "(($#>0))"];

impl Reader<'_> {
    pub fn while_loop(&mut self, condition: &List, body: &List, span: &Span) {
        let round = |reader: &mut Self| {
            reader.sequence(condition);
            reader.jump();
            reader.sequence(body);
        };
        let typed = self.source.typed(span);
        let is_script_loop = self.source.scrutiny == Scrutiny::Script && typed.starts_with("while");
        if is_script_loop && known_count(&self.state).is_some() {
            if let Some(name) = only_command(condition).and_then(getopts_variable) {
                return self.for_each_option(name, condition, body, span);
            } else if typed.contains("shift") {
                return self.for_each_argument(condition, body, typed.contains("continue"), round);
            }
        }
        // `find . -name '*.py' -o -name '*.md'` prints two kinds of line, and `read` takes one at a time.
        let input = Rc::clone(&self.input);
        let is_found = input.text.contains(Hole::Below) && input.text.lines().all(|line| line.contains(Hole::Below));
        if !is_found || input.text.is_computed() {
            return self.repeat(round);
        }
        for line in input.text.lines() {
            self.input = Rc::new(input.with_text(line));
            self.repeat(round);
        }
        self.input = input;
    }

    /// `while getopts vw name`, where `name` can only be a letter of the arguments or the sign of an error.
    fn for_each_option(&mut self, name: &str, condition: &List, body: &List, span: &Span) {
        let arguments = self.state.get(POSITIONAL);
        let clusters = arguments.iter().filter_map(|argument| argument.known()?.strip_prefix('-'));
        let letters: BTreeSet<char> = clusters.flat_map(str::chars).chain(['?', ':']).collect();
        for letter in letters {
            self.repeat(|reader| {
                reader.sequence(condition);
                reader.jump();
                reader.store(name, Word::new(letter.to_string()), span);
                reader.sequence(body);
            });
        }
    }

    /// `while [ $# -gt 0 ]; do case $1 in … esac; shift; done`. Rounds stay apart while each leaves fewer arguments.
    fn for_each_argument(
        &mut self,
        condition: &List,
        body: &List,
        may_continue: bool,
        round: impl Fn(&mut Self) + Copy,
    ) {
        self.is_unordered = true;
        let counts_arguments = only_command(condition).is_some_and(|test| is_count_test(self.source.typed(&test.span)));
        let mut pending = BTreeMap::from([(self.state.get(POSITIONAL).len(), self.state.clone())]);
        let mut ends = Vec::new();
        while let Some((count, state)) = pending.pop_last() {
            self.state = state;
            if counts_arguments && count == 0 {
                ends.push(self.state.clone());
                continue;
            }
            let outer = self.jumped.take();
            if !counts_arguments {
                self.sequence(condition);
                ends.push(self.state.clone());
            }
            self.sequence(body);
            // A jump may be a `break` or a `continue`, and may leave what encloses the loop too.
            let jumped = mem::replace(&mut self.jumped, outer);
            if let Some(jumped) = &jumped {
                self.jumped.get_or_insert_with(|| jumped.clone()).merge(jumped);
                ends.push(jumped.clone());
            }
            for next in [Some(self.state.clone()), jumped.filter(|_| may_continue)].into_iter().flatten() {
                if let Some(left) = known_count(&next).filter(|left| *left < count && self.budget.spend(next.weight()))
                {
                    pending.entry(left).or_insert_with(|| next.clone()).merge(&next);
                } else {
                    self.state = next;
                    self.repeat(round);
                    ends.push(self.state.clone());
                }
            }
        }
        if let Some(last) = ends.pop() {
            self.state = last;
        }
        ends.iter().for_each(|end| self.state.merge(end));
    }
}

/// How many arguments there are, if all are known.
fn known_count(state: &State) -> Option<usize> {
    let arguments = state.get(POSITIONAL);
    arguments.iter().all(|argument| argument.known().is_some() && !argument.globbed).then_some(arguments.len())
}

fn only_command(list: &List) -> Option<&Command> {
    let [chain] = list.as_slice() else { return None };
    let [command] = chain.first.commands.as_slice() else { return None };
    (chain.rest.is_empty() && !chain.first.negated).then_some(command)
}

fn getopts_variable(command: &Command) -> Option<&str> {
    let Form::Simple { words, .. } = &command.form else { return None };
    let [program, _, name] = words.as_slice() else { return None };
    name.bare().filter(|_| program.bare() == Some("getopts"))
}

fn is_count_test(typed: &str) -> bool {
    let bare = typed.trim_start_matches("test").replace(['[', ']', '{', '}', '"', ' '], "");
    ARGUMENTS_LEFT.contains(&bare.as_str())
}
