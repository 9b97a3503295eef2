//! What one program does with an entry that it meets.

use std::rc::Rc;

use super::globs;
use super::ignores::Ignores;
use super::pattern::Pattern;
use crate::model::reach::{Choice, Search, Selection, Test};
use crate::model::schema::GlobStyle;
use crate::model::site::FileKind;
use crate::model::word::base_name;

#[derive(Clone)]
pub struct Entry {
    pub real: String,
    /// The link that led to it, if it was met as one.
    pub link: Option<String>,
    /// Its path as the program would print it.
    pub typed: String,
    pub kind: FileKind,
    /// Which of the reach's programs meets it.
    pub stage: usize,
    /// How much of `typed` is that program's starting point, and how far below that the entry lies.
    pub start_length: usize,
    pub depth: usize,
    /// Its name, or that of a folder above it, is one that a rule may be about.
    pub is_watched: bool,
    pub ignores: Rc<Ignores>,
}

#[derive(Default)]
pub struct Handling {
    pub may_take: bool,
    pub is_pruned: bool,
}

impl Entry {
    /// Its path from the starting point.
    pub fn below(&self) -> &str {
        self.typed.get(self.start_length..).unwrap_or_default().trim_start_matches('/')
    }
}

pub fn handling(selection: &Selection, entry: &Entry) -> Handling {
    if is_left_out(selection, entry) {
        return Handling { may_take: false, is_pruned: true };
    }
    let mut handling = Handling::default();
    if entry.depth >= selection.least_depth {
        evaluate(selection.expression.as_ref().unwrap_or(&Test::Take), entry, true, &mut handling);
    }
    if entry.kind == FileKind::File {
        let passes = |search: &Option<Search>, text: &str| {
            search.as_ref().is_none_or(|search| Pattern::new(search).selects(text.as_bytes()) != Some(false))
        };
        handling.may_take = handling.may_take
            && passes(&selection.name, base_name(&entry.typed))
            && passes(&selection.path, &entry.typed);
    } else {
        handling.may_take &= selection.takes_any_kind;
    }
    handling.is_pruned |= selection.most_depth.is_some_and(|most| entry.depth >= most);
    handling
}

fn is_left_out(selection: &Selection, entry: &Entry) -> bool {
    let is_folder = entry.kind == FileKind::Folder;
    let filter =
        selection.filters.iter().find(|filter| globs::applies(filter, &entry.typed, entry.below(), entry.kind));
    let choice = filter.map(|filter| filter.choice);
    if entry.depth == 0 {
        // grep and tar hold their filters against the files that they are given too, but rg reads those regardless.
        let filters_operands = !is_folder && selection.filters.iter().all(|own| own.style != GlobStyle::Gitignore);
        return filters_operands && choice.map_or(selection.needs_filter, |choice| choice == Choice::Skip);
    }
    let name = base_name(&entry.typed);
    if let Some(step) = selection.steps.get(entry.depth - 1) {
        return (name.starts_with('.') && !step.starts_with('.')) || globs::matches(step, name) == Some(false);
    }
    match choice {
        Some(Choice::Skip) => true,
        Some(Choice::Force) => false,
        None if selection.needs_filter && !is_folder => true,
        // A file can be both tracked and ignored. Ignored folders are still passed over, since they can be vast.
        Some(Choice::Keep) | None if selection.skips_untracked && !is_folder => false,
        Some(Choice::Keep) | None => {
            let is_hidden = selection.skips_hidden && choice.is_none() && name.starts_with('.');
            entry.ignores.ignores(entry.link.as_ref().unwrap_or(&entry.real), is_folder).unwrap_or(is_hidden)
        }
    }
}

/// The value of `test`, or `None` if it could be either. `is_certain` says that find surely gets as far as this test.
fn evaluate(test: &Test, entry: &Entry, is_certain: bool, handling: &mut Handling) -> Option<bool> {
    let matches = |glob: &str, text: &str, ignores_case: bool| {
        if ignores_case {
            globs::matches_across(&glob.to_lowercase(), &text.to_lowercase())
        } else {
            globs::matches_across(glob, text)
        }
    };
    match test {
        Test::Name { glob, ignores_case } => matches(glob, base_name(&entry.typed), *ignores_case),
        Test::Path { glob, ignores_case } => matches(glob, &entry.typed, *ignores_case),
        // Compiling it for every folder would cost more than the walk that it could save.
        Test::Regex(_) if entry.kind == FileKind::Folder => None,
        Test::Regex(search) => Pattern::new(search).selects(entry.typed.as_bytes()),
        Test::Kind(kind) => Some(*kind == entry.kind),
        Test::Prune => {
            handling.is_pruned |= is_certain;
            Some(true)
        }
        Test::Take => {
            handling.may_take = true;
            Some(true)
        }
        Test::True => Some(true),
        Test::Unknown => None,
        Test::Not(inner) => evaluate(inner, entry, is_certain, handling).map(|value| !value),
        Test::All(tests) | Test::Any(tests) => {
            let deciding_value = matches!(test, Test::Any(_));
            let mut is_known = true;
            for inner in tests {
                match evaluate(inner, entry, is_certain && is_known, handling) {
                    Some(value) if value == deciding_value => return Some(value),
                    Some(_) => {}
                    None => is_known = false,
                }
            }
            is_known.then_some(!deciding_value)
        }
    }
}
