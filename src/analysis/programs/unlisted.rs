//! Options that a program's description does not list.

use super::arguments::Scan;
use super::{Effect, Meaning, addresses};
use crate::model::schema::UnlistedOptions;
use crate::model::text::Text;
use crate::model::word::Word;

pub struct Unlisted {
    pub at: usize,
    pub name: String,
    /// What follows it in the same word, which may be its value.
    pub joined: Option<Word>,
}

/// Adds to `meaning` what the command's unlisted options may do.
pub fn note(meaning: &mut Meaning, scan: &Scan, words: &[Word]) {
    let stated = scan.scope.descriptions.iter().rev().find_map(|description| description.unlisted_options);
    match stated {
        Some(UnlistedOptions::Harmless) => {}
        Some(UnlistedOptions::Unsafe) => {
            let Some(option) = scan.unlisted.iter().find(|option| !is_misplaced_text(option, words)) else { return };
            let (program, option) = (Text::new(&scan.program).shown(), Text::new(&option.name).shown());
            meaning.unvouched =
                Some(format!("{program} has options that write or run, and vetsh does not know {option}"));
        }
        None => {
            for option in &scan.unlisted {
                let Some(value) = option.joined.as_ref().or_else(|| next_word(option, scan, words)) else { continue };
                let name = Text::new(&option.name).shown();
                if value.text.contains("://") && addresses::is_remote_database(&name, &value.text) {
                    meaning.unvouched = Some(format!("{name} names a database on another machine"));
                }
                meaning.effects.push((option.at, Effect::Unexplained { option: name, value: value.clone() }));
            }
        }
    }
}

/// Whether the word is a pattern that only starts like an option, as in `rg '--a|--b'` and `rg '- name'`. The program
/// refuses it, since no option has such a name.
fn is_misplaced_text(option: &Unlisted, words: &[Word]) -> bool {
    let starts_with_blank = words.get(option.at).is_some_and(|word| word.text.starts_with("- "));
    let is_long = option.name.starts_with("--") && !Text::new(&option.name).has_holes();
    starts_with_blank || (is_long && option.name.contains([' ', '|', '(', '[', '\\', '*']))
}

/// The word after the option, unless the description has a role for it, as it has for `~` in `du -s ~`.
fn next_word<'a>(option: &Unlisted, scan: &Scan, words: &'a [Word]) -> Option<&'a Word> {
    let at = option.at + 1;
    let position = scan.positions.binary_search(&at).ok()?;
    let has_role = scan.roles().is_some_and(|operands| operands.repeating.is_some() || position < operands.roles.len());
    words.get(at).filter(|_| !has_role)
}

/// What may be the value in a cluster, given the letters after an unlisted one: `../x` in `-o../x` and in `-vo../x`.
pub fn value_in_cluster(rest: &str) -> Option<&str> {
    let after_letters = rest.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let has_few_letters = rest.len() - after_letters.len() <= 2;
    let starts_path =
        after_letters.starts_with("..") || (has_few_letters && after_letters.starts_with(['/', '~', '.']));
    if starts_path { Some(after_letters) } else { Some(rest).filter(|_| !after_letters.is_empty()) }
}

/// What `key=value` may do, as in `pytest -o cache_dir=/srv/x`. CMake writes `KEY:PATH=value`.
pub fn overridden(setting: &Word) -> Option<Effect> {
    let (key, value) = setting.text.split_once('=')?;
    let key = key.split_once(':').map_or(key, |(key, _)| key);
    Some(Effect::Unexplained { option: key.shown(), value: setting.with_text(value) })
}
