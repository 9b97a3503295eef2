//! Shell functions. A function's body is read at each call, with the values that hold there.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::reader::{Reader, Snippet};
use super::state::{POSITIONAL, State};
use crate::analysis::syntax::{Command, Span};
use crate::model::parts::{Action, Invocation, Scrutiny};
use crate::model::word::Word;

/// The program under which rules see a fork bomb. A real program's name has no slash, so none can be taken for it.
const FORK_BOMB: &str = "function/forks-itself";

#[derive(Default)]
pub struct Functions {
    /// Every definition that each name may have.
    definitions: BTreeMap<String, Vec<Function>>,
    /// The calls being read, outermost first.
    calls: Vec<Frame>,
    /// How many definitions were met so far.
    count: usize,
}

struct Frame {
    name: String,
    /// The variables that the function has declared.
    locals: Vec<String>,
}

#[derive(Clone)]
struct Function {
    body: Rc<Command>,
    source: Snippet,
    /// The state at its definition.
    state: State,
    called: Rc<Cell<bool>>,
    /// How many definitions came before it.
    number: usize,
    /// Its latest calls, if it is a script's.
    readings: Rc<RefCell<Vec<Reading>>>,
}

/// One call of a function. Another with the same arguments, input and state would find the same parts.
struct Reading {
    args: Vec<Word>,
    input: Rc<Word>,
    before: State,
    after: State,
    skipped_arms: usize,
}

const MOST_READINGS: usize = 8;

impl Functions {
    pub fn is_in_call(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Drops the definitions from number `first` on, whose shell has ended.
    pub fn forget_from(&mut self, first: usize) {
        if first < self.count {
            self.definitions.values_mut().for_each(|functions| functions.retain(|function| function.number < first));
            self.definitions.retain(|_, functions| !functions.is_empty());
        }
    }

    /// The text of each definition of `name`.
    pub fn texts(&self, name: &str) -> impl Iterator<Item = &str> {
        self.definitions.get(name).into_iter().flatten().map(Function::text)
    }

    /// Makes a variable local to the innermost call, if there is one.
    pub fn declare_local(&mut self, name: &str) {
        if let Some(call) = self.calls.last_mut() {
            call.locals.push(name.into());
        }
    }
}

impl Function {
    fn text(&self) -> &str {
        self.source.typed(&self.body.span)
    }

    /// Whether its text has a pipe or a background job.
    fn forks(&self) -> bool {
        let text = self.text().to_owned();
        ["||", "&&", ">&", "&>"].iter().fold(text, |text, other| text.replace(other, "")).contains(['|', '&'])
    }
}

impl Reader<'_> {
    pub fn define(&mut self, name: &str, body: &Rc<Command>) {
        self.check_zsh_function(name, &body.span);
        Rc::make_mut(&mut self.state.defined_functions).insert(name.into());
        let known = self.functions.definitions.entry(name.into()).or_default();
        // A library that is sourced twice defines the same functions twice, and each call would read both.
        let is_same_in_script = |function: &Function| {
            [&function.source, &self.source].iter().all(|source| source.scrutiny == Scrutiny::Script)
                && function.text() == self.source.typed(&body.span)
        };
        if !known.iter().any(|function| Rc::ptr_eq(&function.body, body) || is_same_in_script(function)) {
            let (source, state) = (self.source.clone(), self.state.clone());
            let (number, called, readings) = (self.functions.count, Rc::default(), Rc::default());
            known.push(Function { body: Rc::clone(body), source, state, called, number, readings });
            self.functions.count += 1;
        }
        let definitions = known.len();
        // The definition keeps its copy of the state.
        self.budget.spend(definitions + 4 * self.state.weight());
    }

    /// Reads every definition of the function `name`. True if one of them is certainly what runs.
    pub fn call(&mut self, name: &str, args: &[Word], span: &Span) -> bool {
        let Some(functions) = self.functions.definitions.get(name).cloned() else { return false };
        if self.functions.calls.iter().any(|call| call.name == name) {
            // A function that calls itself in a new process, with no argument that could count down, never ends.
            if args.is_empty() && functions.iter().any(Function::forks) {
                let program = FORK_BOMB.into();
                let invocation = Invocation { words: vec![name.into()], program, ..Invocation::default() };
                self.add(span, Scrutiny::Covered, Action::Run(Box::new(invocation)));
            }
            self.unknown(span, "the function calls itself");
            // With other arguments it may choose an arm of a `case` that its first call passed over.
            let is_first_return = self.functions.calls.iter().filter(|call| call.name == name).count() == 1;
            for function in
                functions.iter().filter(|function| is_first_return && function.source.scrutiny == Scrutiny::Script)
            {
                if self.budget.spend(function.source.text.len() / 16) && function.source.text.contains("esac") {
                    self.in_subshell(|reader| {
                        reader.state.forget();
                        reader.function_body(name, function, &[Word::any()]);
                        reader.state.clone()
                    });
                }
            }
            return true;
        }
        let before = self.state.clone();
        // A sourced script faced only the deny rules. If it defines `git`, a later `git …` must still be judged as git.
        let is_certain = before.defined_functions.contains(name)
            && functions.iter().all(|function| function.source.scrutiny >= self.source.scrutiny);
        let mut after = State { reachable: !is_certain, ..before.clone() };
        for function in &functions {
            self.state = before.clone();
            self.function_body_once(name, function, args);
            after.merge(&self.state);
        }
        self.state = after;
        is_certain
    }

    /// In a script, helpers call helpers, and reading each again for each caller would multiply the work at every level.
    fn function_body_once(&mut self, name: &str, function: &Function, args: &[Word]) {
        if function.source.scrutiny != Scrutiny::Script {
            return self.function_body(name, function, args);
        }
        let is_same =
            |earlier: &&Reading| earlier.args == args && earlier.input == self.input && earlier.before == self.state;
        if let Some(earlier) = function.readings.borrow().iter().find(is_same) {
            self.budget.spend(self.state.weight());
            self.state = earlier.after.clone();
            self.skipped_arms += earlier.skipped_arms;
            return;
        }
        let (before, input, skipped_arms) = (self.state.clone(), Rc::clone(&self.input), self.skipped_arms);
        self.function_body(name, function, args);
        let mut readings = function.readings.borrow_mut();
        let (after, skipped_arms) = (self.state.clone(), usize::from(self.skipped_arms > skipped_arms));
        readings.insert(0, Reading { args: args.into(), input, before, after, skipped_arms });
        readings.truncate(MOST_READINGS);
    }

    fn function_body(&mut self, name: &str, function: &Function, args: &[Word]) {
        function.called.set(true);
        let (before, jumped) = (self.state.clone(), self.jumped.take());
        self.state.set(POSITIONAL, args);
        self.functions.calls.push(Frame { name: name.into(), locals: Vec::new() });
        self.catching_jumps(|reader| {
            let failed = reader.in_source(function.source.clone(), |reader| reader.command(&function.body));
            reader.state.merge(&failed);
        });
        for local in self.functions.calls.pop().into_iter().flat_map(|call| call.locals) {
            self.state.blur(&local, &before.get(&local));
        }
        self.state.restore(POSITIONAL, &before);
        self.jumped = jumped;
    }

    /// Reads the functions that the text never calls, since bash or an exported name still can. It starts at the
    /// definition with the number `first`.
    pub fn uncalled_functions(&mut self, first: usize) {
        let traps = self.traps.len();
        loop {
            let all = self
                .functions
                .definitions
                .iter()
                .flat_map(|(name, functions)| functions.iter().map(move |function| (name, function)));
            let uncalled: Vec<(String, Function)> = all
                .filter(|(_, function)| function.number >= first && !function.called.get())
                .map(|(name, function)| (name.clone(), function.clone()))
                .collect();
            if uncalled.is_empty() || self.budget.is_exhausted() {
                return;
            }
            for (name, function) in uncalled.iter().filter(|(_, function)| !function.called.get()) {
                if !self.budget.spend(4 * function.state.weight()) {
                    return;
                }
                self.state = function.state.clone();
                self.state.forget();
                self.function_body(name, function, &[Word::any()]);
                self.finish_shell(traps);
            }
        }
    }
}
