//! Code that runs from somewhere else in the text: functions, strings and traps.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use super::reader::{Place, Reader, Source};
use super::state::{Directory, POSITIONAL, State};
use crate::analysis::syntax::{self, Command, Span};
use crate::model::parts::{Action, Invocation, Scrutiny};
use crate::model::word::{ANY, NAME, Word};

#[derive(Clone)]
pub struct Function {
    body: Rc<Command>,
    source: Source,
    /// The state at its definition.
    state: State,
    called: Rc<Cell<bool>>,
}

pub struct Trap {
    source: Source,
    /// Everything that has held since it was set, as it can fire at any of those points.
    state: State,
    /// The shell goes on after it.
    resumes: bool,
}

/// The variable that records that a function is certainly defined.
pub fn function_marker(name: &str) -> String {
    format!("{name}()")
}

impl Trap {
    /// A script's trap is read with nothing known, since following a long script would cost too much.
    fn is_in_script(&self) -> bool {
        self.source.scrutiny == Scrutiny::Script
    }

    pub fn follow(&mut self, state: &State) {
        if !self.is_in_script() {
            self.state.merge(state);
        }
    }
}

impl Function {
    /// Whether its text has a pipe or a background job.
    fn forks(&self) -> bool {
        let text = self.source.typed(&self.body.span).to_owned();
        ["||", "&&", ">&", "&>"].iter().fold(text, |text, other| text.replace(other, "")).contains(['|', '&'])
    }
}

impl Reader<'_> {
    /// Parses and reads the current source.
    pub fn whole_source(&mut self) -> State {
        let text = Rc::clone(&self.source.text);
        self.spend(text.len());
        let parsed = syntax::parse(&text);
        let failed = self.list(&parsed.tree);
        self.doubt(parsed.doubt);
        failed
    }

    /// The source for `text`, which was found at `span` of the current one.
    pub fn inner_source(&self, text: &str, span: &Span, scrutiny: Scrutiny) -> Source {
        let outer = self.source.in_command(span);
        let place = match (&self.source.place, self.source.typed(span).find(text)) {
            (Place::At(_), Some(offset)) => Place::At(outer.start + offset),
            _ => Place::Within(outer),
        };
        Source { text: text.into(), place, scrutiny: scrutiny.min(self.source.scrutiny) }
    }

    pub fn in_source<T>(&mut self, source: Source, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.source, source);
        let result = step(self);
        self.source = outer;
        result
    }

    fn code_source(&self, code: &Word, span: &Span, scrutiny: Scrutiny) -> Source {
        // The names that a glob finds would be read as code.
        let text = if code.globbed { code.text.replace(['*', '?', '['], &NAME.to_string()) } else { code.text.clone() };
        self.inner_source(&text, span, scrutiny)
    }

    /// Reads `code` as this shell would run it.
    pub fn evaluate(&mut self, code: &Word, span: &Span, scrutiny: Scrutiny) -> State {
        if code.text.trim_end().chars().all(|character| character == ANY) && code.text.contains(ANY) {
            self.unknown(span, "the code that this runs is computed");
            self.print(&code.obscured());
            return self.state.clone();
        }
        self.in_source(self.code_source(code, span, scrutiny), Self::whole_source)
    }

    /// Takes a step in a new shell, which has these arguments and is sure of only the `exported` variables.
    pub fn in_new_shell(&mut self, args: &[Word], exported: &[String], step: impl FnOnce(&mut Self) -> State) {
        self.in_subshell(|reader| {
            let parent = reader.state.clone();
            reader.state.forget();
            exported.iter().for_each(|name| reader.state.restore(name, &parent));
            reader.state.restore("IFS", &State { variables: Rc::default(), ..parent });
            reader.set_arguments(args);
            step(reader)
        });
    }

    pub fn define(&mut self, name: &str, body: &Rc<Command>) {
        self.state.set(&function_marker(name), [Word::default()]);
        let known = self.functions.entry(name.into()).or_default();
        if !known.iter().any(|function| Rc::ptr_eq(&function.body, body)) {
            let (source, state) = (self.source.clone(), self.state.clone());
            known.push(Function { body: Rc::clone(body), source, state, called: Rc::default() });
        }
        let definitions = known.len();
        // The definition keeps its copy of the state.
        self.spend(definitions + 4 * self.state.weight());
    }

    /// Reads every definition of the function `name`. True if one of them is certainly what runs.
    pub fn call(&mut self, name: &str, args: &[Word], span: &Span) -> bool {
        let Some(functions) = self.functions.get(name).cloned() else { return false };
        if self.running.iter().any(|running| running == name) {
            // With no argument, nothing counts down to an end. The deny packs know this as a fork bomb.
            if args.is_empty() && functions.iter().any(Function::forks) {
                let program = String::from("self-calling-function");
                let invocation = Invocation { words: vec![name.into()], program, ..Invocation::default() };
                self.add(span, Scrutiny::Covered, Action::Run(Box::new(invocation)));
            }
            self.unknown(span, "the function calls itself");
            return true;
        }
        let before = self.state.clone();
        // What a script defines was held to the deny rules alone, so it cannot stand in for a program.
        let is_certain = before.first(&function_marker(name)).text.is_empty()
            && functions.iter().all(|function| function.source.scrutiny >= self.source.scrutiny);
        let mut after = State { reachable: !is_certain, ..before.clone() };
        for function in &functions {
            self.state = before.clone();
            self.function_body(name, function, args);
            after.merge(&self.state);
        }
        self.state = after;
        is_certain
    }

    fn function_body(&mut self, name: &str, function: &Function, args: &[Word]) {
        function.called.set(true);
        let (before, jumped) = (self.state.clone(), self.jumped.take());
        self.state.set(POSITIONAL, args);
        self.running.push(name.into());
        self.locals.push(Vec::new());
        self.catching_jumps(|reader| {
            let failed = reader.in_source(function.source.clone(), |reader| reader.command(&function.body));
            reader.state.merge(&failed);
        });
        for local in self.locals.pop().unwrap_or_default() {
            self.state.blur(&local, &before.get(&local));
        }
        self.running.pop();
        self.state.restore(POSITIONAL, &before);
        self.jumped = jumped;
    }

    /// Reads the functions that the text never calls, since bash or an exported name still can.
    pub fn uncalled_functions(&mut self) {
        loop {
            let all = self
                .functions
                .iter()
                .flat_map(|(name, functions)| functions.iter().map(move |function| (name, function)));
            let uncalled: Vec<(String, Function)> = all
                .filter(|(_, function)| !function.called.get())
                .map(|(name, function)| (name.clone(), function.clone()))
                .collect();
            if uncalled.is_empty() || self.is_exhausted() {
                return;
            }
            for (name, function) in uncalled.iter().filter(|(_, function)| !function.called.get()) {
                if !self.spend(4 * function.state.weight()) {
                    return;
                }
                self.state = function.state.clone();
                self.state.forget();
                self.function_body(name, function, &[Word::any()]);
                self.finish_shell(0);
            }
        }
    }

    pub fn set_trap(&mut self, code: &Word, signals: &[Word], span: &Span) {
        let resumes = !signals.iter().all(|signal| matches!(signal.known(), Some("EXIT" | "0")));
        let source = self.code_source(code, span, Scrutiny::Full);
        self.spend(self.traps.len() * self.traps.len());
        let mut trap = Trap { source, state: self.state.clone(), resumes };
        if trap.is_in_script() {
            trap.state.forget();
            trap.state.directories = [Directory::unknown()].into();
        }
        self.traps.push(trap);
    }

    /// Reads the traps of a shell that ends, which are those from position `first` on.
    pub fn finish_shell(&mut self, first: usize) {
        while let Some(trap) = (self.traps.len() > first).then(|| self.traps.pop()).flatten() {
            let end = mem::replace(&mut self.state, State { printed: None, ..trap.state.clone() });
            self.in_source(trap.source, |reader| {
                let failed = reader.whole_source();
                reader.state.merge(&failed);
                let is_same = reader.state.variables == trap.state.variables
                    && reader.state.directories == trap.state.directories;
                if trap.resumes && reader.state.reachable && !is_same {
                    reader.unknown(
                        &(0..reader.source.text.len()),
                        "the trap changes the shell at a point that is not known",
                    );
                }
            });
            self.state = end;
            if trap.resumes {
                // It may have printed at any point.
                self.state.printed = self.state.printed.as_ref().map(|printed| Rc::new(printed.obscured()));
            }
            self.print(&Word::any());
        }
    }
}
