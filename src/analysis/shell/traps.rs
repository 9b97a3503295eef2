//! Traps. One can fire at any point after it is set, so it is read last, with everything that has held since.

use std::mem;
use std::rc::Rc;

use super::reader::{Reader, Snippet};
use super::state::{Directory, State};
use crate::analysis::syntax::Span;
use crate::model::parts::Scrutiny;
use crate::model::word::Word;

pub struct Trap {
    source: Snippet,
    /// Everything that has held since it was set, as it can fire at any of those points.
    state: State,
    /// The shell goes on after it.
    resumes: bool,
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

impl Reader<'_> {
    pub fn set_trap(&mut self, code: &Word, signals: &[Word], span: &Span) {
        let resumes = !signals.iter().all(|signal| matches!(signal.known(), Some("EXIT" | "0")));
        let source = self.code_source(code, span, Scrutiny::Full);
        self.budget.spend(self.traps.len() * self.traps.len());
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
                let is_same = reader.state.is_same_shell(&trap.state);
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
