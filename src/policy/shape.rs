//! Comparing a command with a shape: a program, operands in order, and flags in any.

use super::Match;
use super::text::{Kind, fold};
use crate::analysis::programs::{self, Catalog};
use crate::model::parts::{Flag, Invocation, Operand};
use crate::model::word::{self, ANY, Word};

/// In a shape, any number of operands.
const GAP: &str = "...";

pub fn is_flag(term: &str) -> bool {
    term.starts_with('-') && term.len() > 1
}

/// Whether `text` is one of the `|`-separated wildcards in `term`.
pub fn term_fits(term: &str, text: &str, ignores_case: bool) -> bool {
    term.as_bytes().split(|byte| *byte == b'|').any(|pattern| wildcard_fits(pattern, text.as_bytes(), ignores_case))
}

/// Unlike [`word::fits`] it backs up, which is quicker for a rule's short terms but too slow for a command's patterns.
fn wildcard_fits(mut pattern: &[u8], mut text: &[u8], ignores_case: bool) -> bool {
    let mut after_star: Option<(&[u8], &[u8])> = None;
    loop {
        (pattern, text) = match (pattern, text, after_star) {
            ([], [], _) | ([b'*'], ..) => return true,
            ([b'*', rest @ ..], ..) => *after_star.insert((rest, text)),
            ([own, rest @ ..], [other, later @ ..], _)
                if own == other || (ignores_case && own.eq_ignore_ascii_case(other)) =>
            {
                (rest, later)
            }
            (.., Some((rest, [_, later @ ..]))) => *after_star.insert((rest, later)),
            _ => return false,
        };
    }
}

/// Whether `flag` is `term`, which is `--name`, `--name=value` or several of those.
pub fn flag_fits(term: &str, flag: &Flag) -> Match {
    Match::best(term.split('|').map(|alternative| {
        let (name, wanted) =
            alternative.split_once('=').map_or((alternative, None), |(name, value)| (name, Some(value)));
        match (wanted, &flag.value) {
            _ if !flag.names.iter().any(|own| word::fits(name, own)) => Match::No,
            (None, _) => Match::Yes,
            (Some(wanted), Some(value)) => value_fits(wanted, value, true),
            (Some(_), None) => Match::No,
        }
    }))
}

pub fn value_fits(term: &str, text: &str, ignores_case: bool) -> Match {
    match term_fits(term, text, ignores_case) {
        true => Match::Yes,
        false => Match::maybe(word::is_computed(text) && could_fit(term, &text.to_lowercase())),
    }
}

/// Whether the known start and end of a computed `text` leave room for one of the wildcards in `term`.
fn could_fit(term: &str, text: &str) -> bool {
    let (start, end) = (text.split(ANY).next().unwrap_or_default(), text.rsplit(ANY).next().unwrap_or_default());
    term.to_lowercase().split('|').any(|pattern| match (pattern.split_once('*'), pattern.rsplit_once('*')) {
        (Some((fixed, _)), Some((_, fixed_end))) => {
            (fixed.starts_with(start) || start.starts_with(fixed))
                && (fixed_end.ends_with(end) || end.ends_with(fixed_end))
        }
        _ => pattern.starts_with(start) && pattern.ends_with(end),
    })
}

pub fn has_flag(invocation: &Invocation, term: &str) -> Match {
    // Without a description, `-delete` has been taken apart as a cluster.
    let is_whole_word = |alternative: &str| {
        alternative.len() > 3
            && !alternative.starts_with("--")
            && invocation.words.iter().any(|word| word == alternative)
    };
    let present =
        invocation.flags.iter().map(|flag| flag_fits(term, flag)).chain([term.split('|').any(is_whole_word).into()]);
    Match::best(present).max(Match::maybe(invocation.open_flags))
}

/// Matches a shape as written in a rule's `command`.
pub fn matches(shape: &str, invocation: &Invocation, is_broad: bool) -> Match {
    let mut terms = shape.split_whitespace();
    let is_program = terms.next().is_some_and(|program| term_fits(program, &invocation.program, is_broad));
    if !is_program || !(is_broad || invocation.installed) {
        return Match::No;
    }
    let wanted: Vec<&str> = terms.clone().filter(|term| !is_flag(term)).collect();
    // If the first operand could be an option's value, the real subcommand may be the one after it.
    let is_unsure =
        matches!(invocation.operands.as_slice(), [first, _, ..] if first.may_be_value && !wanted.is_empty());
    if is_unsure && !is_broad {
        return Match::No;
    }
    let fits = |term: &&str, text: &str| value_fits(term, text, is_broad);
    let operands = in_order(&wanted, &invocation.operands, is_broad, |term| *term == GAP, fits);
    terms.filter(|term| is_flag(term)).map(|term| has_flag(invocation, term)).fold(operands, Match::min)
}

/// How many operands a shape accounts for, and its flags.
pub fn named_by(shape: &str) -> (usize, Vec<&str>) {
    let (flags, operands): (Vec<_>, Vec<_>) = shape.split_whitespace().skip(1).partition(|term| is_flag(term));
    (operands.len(), flags)
}

/// Whether the operands start with `wanted`. Read broadly, those that may be an option's value can be skipped.
fn in_order<T>(
    wanted: &[T],
    operands: &[Operand],
    is_broad: bool,
    is_gap: impl Fn(&T) -> bool,
    fits: impl Fn(&T, &str) -> Match,
) -> Match {
    // How well the first so many terms match the operands so far.
    let mut reached = vec![Match::No; wanted.len() + 1];
    reached.iter_mut().take(1).for_each(|none| *none = Match::Yes);
    let mut best = Match::No;
    for operand in operands.iter().map(Some).chain([None]) {
        let (mut next, mut carried, mut advanced) = (Vec::with_capacity(reached.len()), Match::No, Match::No);
        for (position, before) in reached.iter().enumerate() {
            let here = carried.max(*before);
            let term = wanted.get(position);
            let at_gap = term.is_some_and(&is_gap);
            let stays = match operand {
                Some(operand) if at_gap || (is_broad && operand.may_be_value) => here,
                // A computed word may be an option, or nothing at all.
                Some(operand) if operand.text.starts_with(ANY) => here.min(Match::Maybe),
                _ => Match::No,
            };
            next.push(stays.max(advanced));
            advanced = match (term, operand) {
                (Some(term), Some(operand)) if here > Match::No && !at_gap => here.min(fits(term, &operand.text)),
                _ => Match::No,
            };
            carried = if at_gap { here } else { Match::No };
            best = if term.is_none() { best.max(here) } else { best };
        }
        if best == Match::Yes || next.iter().all(|state| *state == Match::No) {
            break;
        }
        reached = next;
    }
    best
}

/// A text pattern read as a command.
pub struct Pattern {
    operands: Vec<String>,
    flags: Vec<Flag>,
}

impl Pattern {
    pub fn read(text: &str, catalog: &Catalog) -> Self {
        let words: Vec<Word> = text.split(' ').filter(|word| !word.is_empty()).map(Word::new).collect();
        let meaning = programs::interpret(&words, &Word::any(), catalog);
        Self { operands: meaning.operands.into_iter().map(|operand| operand.text).collect(), flags: meaning.flags }
    }

    pub fn has_flags(&self) -> bool {
        !self.flags.is_empty()
    }

    pub fn matches(&self, invocation: &Invocation, kind: Kind, case_sensitive: bool) -> Match {
        let cased = |text: &str| if case_sensitive { text.to_owned() } else { fold(text) };
        let same_text = |wanted: &String, text: &str| match cased(text) {
            text if text == *wanted => Match::Yes,
            text => Match::maybe(word::is_computed(&text) && word::could_be(&text, wanted)),
        };
        let same_flag = |wanted: &Flag, flag: &Flag| {
            let is_named = wanted.names.iter().any(|name| flag.names.iter().any(|own| cased(own) == cased(name)));
            let value = wanted
                .value
                .as_ref()
                .map(|wanted| flag.value.as_ref().map_or(Match::No, |value| same_text(wanted, value)));
            Match::from(is_named).min(value.unwrap_or(Match::Yes))
        };
        let present = |wanted| Match::best(invocation.flags.iter().map(|flag| same_flag(wanted, flag)));
        let flags = self.flags.iter().map(|wanted| present(wanted).max(Match::maybe(invocation.open_flags)));
        let found = flags.fold(in_order(&self.operands, &invocation.operands, true, |_| false, same_text), Match::min);
        let certain_operands = invocation.operands.iter().filter(|operand| !operand.text.starts_with(ANY));
        let has_more = certain_operands.count() > self.operands.len()
            || !invocation.flags.iter().all(|flag| self.flags.iter().any(|wanted| same_flag(wanted, flag) > Match::No));
        if kind == Kind::Exact && has_more { Match::No } else { found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to five of these letters.
    fn texts(letters: &str) -> Vec<String> {
        let longer = |texts: &Vec<String>| {
            Some(texts.iter().flat_map(|text| letters.chars().map(move |letter| format!("{text}{letter}"))).collect())
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(6).flatten().collect()
    }

    #[test]
    fn a_term_fits_what_any_other_wildcard_does() {
        for pattern in texts("aé*") {
            for text in texts("aAé") {
                assert_eq!(term_fits(&pattern, &text, false), word::fits(&pattern, &text), "{pattern} {text}");
                let folded = text.to_ascii_lowercase();
                assert_eq!(term_fits(&pattern, &text, true), word::fits(&pattern, &folded), "{pattern} {text}");
            }
        }
    }
}
