//! Setting variables, and what that means for the code that runs later.

use super::parameters::is_counter;
use super::reader::Reader;
use super::state::unknown_list;
use crate::analysis::programs::environment::{self, Variable};
use crate::analysis::syntax::{Assignment, Piece, Span};
use crate::model::parts::{Action, Invocation, Scrutiny, Spelling};
use crate::model::site;
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::Word;

/// What comparing a name with the lists of unsafe ones counts against the limit on expansion.
const CLASSIFYING: usize = 16 * crate::base::limits::STEP;

/// The assignments that a command is run with.
#[derive(Clone, Default)]
pub struct Assigned {
    pub names: Vec<String>,
    /// Each as `NAME=value`.
    pub all: Vec<TextBuf>,
    /// Those that change which code runs, which an allow pattern must spell out.
    pub unsafe_ones: Vec<TextBuf>,
}

impl Assigned {
    pub fn caveat(&self) -> Option<String> {
        let (name, _) = self.unsafe_ones.first()?.split_once('=')?;
        Some(format!("setting {} changes which code runs", name.shown()))
    }
}

impl Reader<'_> {
    pub fn assignment(&mut self, assignment: &Assignment, assigned: &mut Assigned) {
        let Assignment { span, name, subscript, appends, value } = assignment;
        if self.read_only.contains(name) {
            self.unknown(span, "assigning to a read-only variable makes bash skip the rest of the line");
        }
        subscript.iter().for_each(|subscript| self.subscript(subscript, span));
        let values = match value.as_slice() {
            [Piece::Array(elements)] => {
                let added = self.array(elements, span);
                if *appends { [&*self.state.get(name), &added].concat() } else { added }
            }
            pieces => {
                let value = self.expand_unsplit(pieces, span);
                self.with_first(name, value, *appends, subscript.is_some())
            }
        };
        self.assign(name, values, span, assigned);
    }

    /// The variable's elements after an assignment of one `value`, which leaves the others of an array in place.
    pub fn with_first(&self, name: &str, value: Word, appends: bool, subscripted: bool) -> Vec<Word> {
        let old = self.state.get(name);
        if subscripted {
            return unknown_list(old.iter().chain([&value]));
        }
        let first = if appends { Word::join(old.first().into_iter().chain([&value]), "") } else { value };
        match &*old {
            [only] if only.globbed => vec![first, only.obscured()],
            // The old first element may have stood for none or for several.
            [old_first, others @ ..] if old_first.known().is_none() && !others.iter().all(Word::is_any) => {
                vec![first, Word::join(others, "").obscured()]
            }
            _ => [first].into_iter().chain(old.iter().skip(1).cloned()).collect(),
        }
    }

    pub fn assign(&mut self, name: &str, values: Vec<Word>, span: &Span, assigned: &mut Assigned) {
        let value = Word::join(&values, " ");
        if !self.budget.spend(value.text.len() + values.len() * size_of::<Word>() + CLASSIFYING) {
            return;
        }
        let text = TextBuf::from(name) + "=" + &value.text;
        match environment::variable(name, &text) {
            Variable::Neutral if is_counter(name) => self.calculate(&value, span),
            Variable::Neutral => {}
            Variable::Command if environment::is_idle(&value) => {}
            Variable::Command => self.in_new_shell(&[], &[], |reader| reader.evaluate(&value, span, Scrutiny::Full)),
            Variable::Unsafe if name == "PATH" && self.adds_only_program_folders(&value) => {}
            Variable::Unsafe => assigned.unsafe_ones.push(text.clone()),
        }
        if name == "PS4" && value.known().is_none_or(|prompt| prompt.contains(['$', '`', '\\'])) {
            self.unknown(span, "bash expands PS4 for every command that it traces");
        }
        if self.read_only.contains(name) {
            self.state.blur(name, &values)
        } else {
            self.state.set(name, values)
        }
        assigned.names.push(name.into());
        assigned.all.push(text);
    }

    /// Assigns one value, as `read`, a loop or arithmetic does.
    pub fn store(&mut self, name: &str, value: Word, span: &Span) {
        self.assign_and_judge(name, self.with_first(name, value, false, false), span);
    }

    /// Makes an assignment that stands alone.
    pub fn assign_and_judge(&mut self, name: &str, values: Vec<Word>, span: &Span) {
        let mut assigned = Assigned::default();
        self.assign(name, values, span, &mut assigned);
        self.judge_assignments(assigned, span);
    }

    /// Adds a part for assignments without a command, if one of them is unsafe.
    pub fn judge_assignments(&mut self, assigned: Assigned, span: &Span) {
        let Some(caveat) = assigned.caveat() else { return };
        let invocation = Invocation {
            spellings: vec![Spelling { text: TextBuf::join(&assigned.unsafe_ones, " "), wrapper_length: 0 }],
            words: assigned.unsafe_ones,
            assignments: assigned.all,
            caveat: Some(caveat),
            ..Invocation::default()
        };
        self.add(span, Scrutiny::Full, Action::Run(Box::new(invocation)));
    }

    fn adds_only_program_folders(&self, path: &Word) -> bool {
        let is_old_path = |entry: &Text| entry == Hole::Any.as_ref() && path.comes_only_from("PATH");
        let is_installed = |entry: &Text| {
            let mut folders = self.state.directories.iter().map(|directory| site::lexical(&directory.real, entry));
            !entry.is_computed() && folders.all(|folder| environment::is_program_folder(&folder, self.site))
        };
        path.text.split(':').all(|entry| is_old_path(entry) || is_installed(entry))
    }
}
