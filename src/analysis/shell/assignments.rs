//! Setting variables, and what that means for the code that runs later.

use super::Author;
use super::parameters::is_counter;
use super::reader::Reader;
use super::state::unknown_list;
use crate::analysis::programs::addresses;
use crate::analysis::programs::environment::{self, Variable};
use crate::analysis::syntax::{Assignment, Piece, Span};
use crate::model::parts::{Action, Invocation, PossibleAccess, Scrutiny, Spelling};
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
    /// Why the first of those is unsafe.
    reason: Option<String>,
    /// The paths in the values that programs get to see.
    pub possible: Vec<PossibleAccess>,
    /// The assignments stand before a command, or are `env`'s.
    pub are_exported: bool,
}

impl Assigned {
    pub fn exported() -> Self {
        Self { are_exported: true, ..Self::default() }
    }

    pub fn caveat(&self) -> Option<String> {
        self.reason.clone()
    }

    fn note_unsafe(&mut self, name: &str, value: &Word, why: &str) {
        self.reason.get_or_insert_with(|| format!("setting {} {why}", Text::new(name).shown()));
        self.unsafe_ones.push(TextBuf::from(name) + "=" + &value.text);
    }
}

impl Reader<'_> {
    pub fn assignment(&mut self, assignment: &Assignment, assigned: &mut Assigned) {
        let Assignment { span, name, subscript, appends, value } = assignment;
        if self.read_only.contains(name) {
            self.unknown(span, "assigning to a read-only variable makes bash skip the rest of the line");
        }
        subscript.iter().for_each(|subscript| self.subscript(subscript, span));
        self.check_zsh_assignment(name, matches!(value.as_slice(), [Piece::Array(_)]), span);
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
            Variable::Neutral if assigned.are_exported || self.is_exported(name) => self.export(name, &value, assigned),
            Variable::Neutral => {}
            Variable::Command if environment::is_idle(&value) => {}
            Variable::Command => self.in_new_shell(&[], &[], |reader| reader.evaluate(&value, span, Scrutiny::Full)),
            Variable::Unsafe if name == "PATH" && self.adds_only_program_folders(&value) => {}
            Variable::Unsafe => assigned.note_unsafe(name, &value, "changes which code runs, or what it trusts"),
        }
        self.check_zsh_variable(name, span);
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

    /// Notes where a value leads that programs get to see. One that stays in the shell is judged where it is used.
    pub fn export(&self, name: &str, value: &Word, assigned: &mut Assigned) {
        // A line of a script faces only the deny rules, and they do not look at this.
        if self.source.scrutiny == Scrutiny::Script || self.author == Author::Agent {
            return;
        }
        let paths = self.paths_given_to(name, value);
        if addresses::is_remote_database(name, &value.text) {
            assigned.note_unsafe(name, value, "points at a database on another machine");
        } else if paths.iter().any(|path| path.is_foreign) {
            assigned.note_unsafe(name, value, "points outside the workspace");
        } else {
            assigned.possible.extend(paths);
        }
    }

    fn is_exported(&self, name: &str) -> bool {
        self.exports_all || self.exported.contains(name) || self.site.variable(name).is_some()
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
            spellings: vec![Spelling {
                text: TextBuf::join(&assigned.unsafe_ones, " "),
                wrapper_length: 0,
                skips_options: false,
            }],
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
