//! Telling the shell's own jobs from other processes.

use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

/// The value of `$!`. Its origin stays with it through variables, and is lost in arithmetic.
pub fn process_id() -> Word {
    Word { origins: vec![Origin::Variable("!".into())], ..Word::new(Hole::Number) }
}

/// Whether the command is `jobs -p`.
pub fn lists_process_ids(words: &[Word]) -> bool {
    let [program, options @ ..] = words else { return false };
    let is_one_of = |word: &Word, known: &[&str]| word.known().is_some_and(|option| known.contains(&option));
    program.text == "jobs"
        && options.iter().all(|word| is_one_of(word, &["-p", "-r", "-pr", "-rp"]))
        && options.iter().any(|word| word.text.contains('p'))
}

/// Whether `kill` with these words signals only jobs. Only the first option is a signal: the `-1` in `kill -9 -1` is
/// every process.
pub fn are_own(words: &[Word]) -> bool {
    let signal_words = match words.get(1).and_then(Word::known) {
        Some("-s" | "-n") if words.get(2).and_then(Word::known).is_some() => 2,
        Some(option) if option.starts_with('-') => 1,
        _ => 0,
    };
    let is_job = |word: &Word| {
        let is_process_id = word.text == TextBuf::from(Hole::Number) && word.comes_only_from("!");
        is_process_id || word.known().is_some_and(|job| job.starts_with('%') || job == "--")
    };
    let targets = words.get(1 + signal_words..).unwrap_or_default();
    !targets.is_empty() && targets.iter().all(is_job)
}
