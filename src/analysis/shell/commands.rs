//! Simple commands: their words and assignments, and whether a function, a builtin or a program answers.

use super::assignments::Assigned;
use super::builtins::DECLARERS;
use super::launch::Launch;
use super::reader::Reader;
use super::state::State;
use crate::analysis::syntax::{self, Assignment, Command, Piece, is_name};

impl Reader<'_> {
    pub fn simple_command(
        &mut self,
        command: &Command,
        assignments: &[Assignment],
        written: &[syntax::WrittenWord],
    ) -> State {
        let declares =
            written.first().and_then(syntax::WrittenWord::bare).is_some_and(|name| DECLARERS.contains(&name));
        let (mut words, mut spans) = (Vec::new(), Vec::new());
        for word in written {
            if declares && is_assignment(word) {
                words.push(self.expand_declared(word));
            } else {
                words.extend(self.expand(word));
            }
            spans.resize(words.len(), word.span.clone());
        }
        if words.is_empty() {
            return self.without_program(command, assignments);
        }
        self.redirected(&command.redirects, |reader| {
            let before = reader.state.clone();
            let mut assigned = Assigned::exported();
            assignments.iter().for_each(|assignment| reader.assignment(assignment, &mut assigned));
            let temporary = assigned.names.clone();
            let may_last =
                words.first().is_some_and(|first| declares || ["eval", ".", "source"].contains(&first.text.encoded()));
            let launch = Launch { assigned, ..Launch::new(words, spans, command.span.clone()) };
            let mut failed = reader.function_or_program(launch);
            for (state, name) in [&mut reader.state, &mut failed].into_iter().zip([&temporary; 2]) {
                for name in name {
                    if may_last { state.blur(name, &before.get(name)) } else { state.restore(name, &before) }
                }
            }
            failed
        })
    }

    fn without_program(&mut self, command: &Command, assignments: &[Assignment]) -> State {
        let mut assigned = Assigned::default();
        assignments.iter().for_each(|assignment| self.assignment(assignment, &mut assigned));
        self.judge_assignments(assigned, &command.span);
        self.redirected(&command.redirects, |reader| {
            // `$(<file)` is the file's content.
            if !command.redirects.is_empty() {
                reader.print(&reader.input.obscured());
            }
            reader.state.clone()
        })
    }

    fn function_or_program(&mut self, launch: Launch) -> State {
        let Some((name, args)) = launch.words.split_first() else { return self.state.clone() };
        if !self.call(name.text.encoded(), args, &launch.span) {
            return self.launch(launch);
        }
        self.judge_assignments(launch.assigned, &launch.span);
        self.state.clone()
    }
}

/// Whether an argument of `export` or its kin is expanded as an assignment, without splitting.
fn is_assignment(word: &syntax::WrittenWord) -> bool {
    let Some(Piece::Bare(start)) = word.pieces.first() else { return false };
    let named = start.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name.trim_end_matches('+')));
    named && !super::braces::has_braces(&word.pieces)
}
