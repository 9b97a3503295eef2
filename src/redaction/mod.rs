//! Masking secrets. `signs` knows what gives one away, `scan` finds them in text, and `json` goes by keys too.
//! `random` knows tokens by their look, `written` by where they are sent, and `environment` by their value.
//!
//! Masking must never hide a command, so a mask covers one word, or quoted text that no shell will read as commands.

mod environment;
mod json;
mod quoting;
mod random;
mod scan;
mod signs;
mod written;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub use scan::ends_word;
use signs::Signs;

use crate::settings::Additions;

pub const MASK: &str = "[redacted]";
/// A shorter secret is not searched for elsewhere, since it could be a piece of any word.
const SHORTEST_SPREADABLE: usize = 6;
/// Each is searched for in every part of a request, so their number needs a bound.
const MOST_SPREADABLE: usize = 32;

/// The text with each secret replaced by a mask.
pub fn redact(text: &str) -> Cow<'_, str> {
    mask(text, &secrets(text))
}

/// Whether a variable of the environment holds a secret.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    environment::is_secret(Signs { added: &Additions::current().redaction }, name, value)
}

/// The secrets in `text` that can be masked wherever else they turn up, because they look like no command or option.
pub fn spreadable_secrets(text: &str) -> Vec<&str> {
    let is_distinct = |secret: &&str| {
        secret.len() >= SHORTEST_SPREADABLE
            && !secret.starts_with('-')
            && !secret.contains(char::is_whitespace)
            && secret.contains(|character: char| character.is_ascii_digit() || character.is_uppercase())
    };
    let ranges = secrets(text);
    let shown = mask(text, &ranges);
    let distinct = ranges.into_iter().filter_map(|range| text.get(range)).filter(is_distinct).take(MOST_SPREADABLE);
    // `PASSWORD=db1234 start db1234` shows the word anyway, and masking it in the parts would hide what is started.
    distinct.filter(|secret| !shown.contains(secret)).collect()
}

/// Where these ranges of `text` lie once it is redacted. They must be in order and apart.
pub fn moved_by_masks(text: &str, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut secrets = secrets(text).into_iter().peekable();
    let (mut old, mut new) = (0, 0);
    let mut moved = |offset: usize| {
        while let Some(secret) = secrets.next_if(|secret| secret.start < offset) {
            (old, new) = (secret.end, new + (secret.start - old) + MASK.len());
        }
        new + offset.saturating_sub(old)
    };
    ranges.iter().map(|range| moved(range.start)..moved(range.end)).collect()
}

/// The value with every string redacted, and masked whole under a key that names a secret.
pub fn redact_json(value: &Value) -> Value {
    json::redact(Signs { added: &Additions::current().redaction }, value)
}

fn redact_by<'a>(signs: Signs, text: &'a str) -> Cow<'a, str> {
    mask(text, &secrets_by(signs, text))
}

fn secrets(text: &str) -> Vec<Range<usize>> {
    secrets_by(Signs { added: &Additions::current().redaction }, text)
}

/// Where the secrets of every kind are, in order and apart.
fn secrets_by(signs: Signs, text: &str) -> Vec<Range<usize>> {
    let mut found = scan::secrets(signs, text);
    found.extend(written::secrets(signs, text));
    found.extend(environment::secrets(signs, text));
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// The text with a mask over each of the ranges, which are in order and apart.
fn mask<'a>(text: &'a str, secrets: &[Range<usize>]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let (mut masked, mut from) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        masked.extend([text.get(from..secret.start).unwrap_or_default(), MASK]);
        from = secret.end;
    }
    (masked + text.get(from..).unwrap_or_default()).into()
}

#[cfg(test)]
mod tests;
