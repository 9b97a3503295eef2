//! Traps. One can fire at any point after it is set, so it is read last, with everything that has held since.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::{Reader, Snippet};
use super::state::{Directory, State};
use crate::analysis::syntax::{Span, is_name};
use crate::model::parts::Scrutiny;
use crate::model::word::Word;

pub struct Trap {
    source: Snippet,
    /// Everything that has held since it was set, as it can fire at any of those points.
    state: State,
    /// The shell goes on after it.
    resumes: bool,
    /// In a script only what is certain counts, so merged values would hide `area=$HOME` from `rm -rf "$area"`. There
    /// `state` stays as it was set, and `moments` has the state after each change to one of the trap's `variables`.
    moments: Vec<State>,
    variables: Vec<String>,
}

/// How many sets of values a script's trap is read with. Past that the latest replaces the one before.
const MOST_MOMENTS: usize = 16;
/// How many of its variables are watched after each command.
const MOST_VARIABLES: usize = 32;

impl Trap {
    fn is_in_script(&self) -> bool {
        self.source.scrutiny == Scrutiny::Script
    }

    pub fn follow(&mut self, state: &State) {
        if !self.is_in_script() {
            return self.state.merge(state);
        }
        let latest = self.moments.last().unwrap_or(&self.state);
        let has_changed = |name: &String| state.variables.get(name.as_str()) != latest.variables.get(name.as_str());
        if !Rc::ptr_eq(&state.variables, &latest.variables) && self.variables.iter().any(has_changed) {
            self.moments.truncate(MOST_MOMENTS - 1);
            // The shell that the trap belongs to may be elsewhere, since this can be a subshell.
            self.moments.push(State { directories: [Directory::unknown()].into(), ..state.clone() });
        }
    }

    /// The states to read it in, for a shell that ends in `end`.
    fn states(&self, end: &State) -> Vec<State> {
        if !self.is_in_script() {
            return vec![self.state.clone()];
        }
        let mut states: Vec<State> = [&self.state].into_iter().chain(&self.moments).chain([end]).cloned().collect();
        for state in &mut states {
            state.reachable = true;
            // `[ -n "$dir" ] && rm -rf "$dir"/*` does nothing while `dir` is empty, and tests are not followed.
            for name in &self.variables {
                if state.first(name).text.is_empty() {
                    state.set(name, [Word::any()]);
                }
            }
        }
        states.dedup_by(|one, other| one.is_same_shell(other));
        states
    }
}

impl Reader<'_> {
    pub fn set_trap(&mut self, code: &Word, signals: &[Word], span: &Span) {
        let resumes = !signals.iter().all(|signal| matches!(signal.known(), Some("EXIT" | "0")));
        let source = self.code_source(code, span, Scrutiny::Full);
        self.budget.spend(self.traps.len() * self.traps.len());
        let variables = if source.scrutiny == Scrutiny::Script { self.variables_in(&source.text) } else { Vec::new() };
        self.traps.push(Trap { source, state: self.state.clone(), resumes, variables, moments: Vec::new() });
    }

    /// The variables that `code` uses, itself or in the functions that it names.
    fn variables_in(&self, code: &str) -> Vec<String> {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let names: BTreeSet<&str> = code.split([' ', ';', '\n', '&', '|']).collect();
        let texts = names.iter().flat_map(|name| self.functions.texts(name)).chain([code]);
        let mut variables = BTreeSet::new();
        for after in texts.flat_map(|text| text.split('$').skip(1)).take_while(|text| self.budget.spend(text.len())) {
            variables.extend(
                after.trim_start_matches('{').split(|letter| !is_in_name(letter)).next().filter(|name| is_name(name)),
            );
        }
        variables.into_iter().take(MOST_VARIABLES).map(String::from).collect()
    }

    /// Reads the traps of a shell that ends, which are those from position `first` on.
    pub fn finish_shell(&mut self, first: usize) {
        while let Some(trap) = (self.traps.len() > first).then(|| self.traps.pop()).flatten() {
            let end = self.state.clone();
            for state in trap.states(&end) {
                self.state = State { printed: None, ..state.clone() };
                self.in_source(trap.source.clone(), |reader| {
                    let failed = reader.whole_source();
                    reader.state.merge(&failed);
                    if trap.resumes && reader.state.reachable && !reader.state.is_same_shell(&state) {
                        let span = 0..reader.source.text.len();
                        reader.unknown(&span, "the trap changes the shell at a point that is not known");
                    }
                });
            }
            self.state = end;
            if trap.resumes {
                // It may have printed at any point.
                self.state.printed = self.state.printed.as_ref().map(|printed| Rc::new(printed.obscured()));
            }
            self.print(&Word::any());
        }
    }
}
