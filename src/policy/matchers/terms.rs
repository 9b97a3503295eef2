//! The terms that `command`, `only` and `unless` are made of: words such as `ns|namespace`, and flags such as `-X=DELETE`.

use std::borrow::Cow;
use std::ops::Range;

use super::text::fold;
use crate::base::wildcard;
use crate::model::parts::{Flag, Invocation, Standing};
use crate::model::text::Text;
use crate::policy::Match;

pub fn is_flag(term: &str) -> bool {
    term.starts_with('-') && term.len() > 1
}

/// Wildcards for a word, of which one must match.
pub struct WordTerm {
    /// The wildcards end to end, already folded if case is ignored. A rule may have hundreds, and is made anew at each start.
    joined: String,
    alternatives: Vec<Range<usize>>,
    ignores_case: bool,
}

/// Wildcards for a flag, of which one must match.
pub struct FlagTerm {
    alternatives: Vec<FlagPattern>,
}

/// `--name` or `--name=value`.
struct FlagPattern {
    written: String,
    name_length: usize,
    value: Option<WordTerm>,
}

impl WordTerm {
    /// One term that stands for all the `|`-separated alternatives of `terms`.
    pub fn any_of<'a>(terms: impl IntoIterator<Item = &'a str>, ignores_case: bool) -> Self {
        let mut joined = String::new();
        for term in terms {
            joined.push_str(term);
            joined.push('|');
        }
        if ignores_case {
            joined = fold(&joined);
        }
        let (mut alternatives, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'|', joined.as_bytes()) {
            alternatives.push(start..end);
            start = end + 1;
        }
        Self { joined, alternatives, ignores_case }
    }

    fn alternatives(&self) -> impl Iterator<Item = &str> {
        self.alternatives.iter().filter_map(|range| self.joined.get(range.clone()))
    }

    /// Whether it matches `text` as that stands.
    pub fn matches(&self, text: impl AsRef<Text>) -> bool {
        let text = self.in_own_case(text.as_ref());
        self.alternatives().any(|pattern| wildcard::matches(pattern, &text))
    }

    /// Like [`Self::matches`], but "maybe" if `text` is computed and could turn out to match: `prod-*` and `pro$x`.
    pub fn compare(&self, text: &Text) -> Match {
        if self.matches(text) {
            return Match::Yes;
        }
        let Some((start, end)) = text.around_computed() else { return Match::No };
        let (start, end) = (self.in_own_case(start), self.in_own_case(end));
        Match::maybe(self.alternatives().any(|pattern| wildcard::admits_ends(pattern, &start, &end)))
    }

    fn in_own_case<'a>(&self, text: &'a Text) -> Cow<'a, str> {
        let text = text.encoded();
        let needs_folding = self.ignores_case && text.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii());
        if needs_folding { fold(text).into() } else { text.into() }
    }
}

impl FlagTerm {
    /// One term that stands for all the `|`-separated alternatives of `terms`.
    pub fn any_of<'a>(terms: impl IntoIterator<Item = &'a str>) -> Self {
        Self { alternatives: terms.into_iter().flat_map(|term| term.split('|')).map(FlagPattern::parse).collect() }
    }

    pub fn compare(&self, flag: &Flag) -> Match {
        Match::best(self.alternatives.iter().map(|pattern| pattern.compare(flag)))
    }

    /// Whether `flag` matches and is not taken back. `-backend=false` holds for a term that asks for that value.
    pub fn holds(&self, flag: &Flag) -> bool {
        self.alternatives.iter().any(|pattern| {
            let stands = flag.standing == Standing::On || (flag.standing == Standing::Off && pattern.value.is_some());
            stands && pattern.compare(flag) == Match::Yes
        })
    }

    /// Whether the command has this flag only in a form that does not hold: `-check=false`.
    pub fn is_taken_back_in(&self, invocation: &Invocation) -> bool {
        let mut matching = invocation.flags.iter().filter(|flag| self.compare(flag) == Match::Yes).peekable();
        matching.peek().is_some() && !matching.any(|flag| self.holds(flag))
    }

    /// Like [`Self::compare`], for the alternatives that name a value.
    pub fn compare_values(&self, flag: &Flag) -> Match {
        let valued = self.alternatives.iter().filter(|pattern| pattern.value.is_some());
        Match::best(valued.map(|pattern| pattern.compare(flag)))
    }

    /// Whether it matches a word that was not read as a flag, such as `--force` in `npm run clean -- --force`.
    pub fn matches_operand(&self, text: &Text) -> bool {
        self.alternatives.iter().any(|pattern| wildcard::matches(&pattern.written, text.encoded()))
    }

    /// Whether the command has this flag.
    pub fn find_in(&self, invocation: &Invocation) -> Match {
        // Unless its program is described, `-delete` was read as the cluster `-d -e -l…`, so look for the word itself.
        let is_typed_whole = |pattern: &FlagPattern| {
            let is_long_with_one_dash = pattern.written.len() > 3 && !pattern.written.starts_with("--");
            is_long_with_one_dash && invocation.words.iter().any(|word| **word == *pattern.written)
        };
        if self.alternatives.iter().any(is_typed_whole) {
            return Match::Yes;
        }
        let among_flags = Match::best(invocation.flags.iter().map(|flag| self.compare(flag)));
        among_flags.max(Match::maybe(invocation.open_flags))
    }
}

impl FlagPattern {
    fn parse(written: &str) -> Self {
        let (name, value) = match written.split_once('=') {
            Some((name, value)) => (name, Some(WordTerm::any_of([value], true))),
            None => (written, None),
        };
        Self { written: written.into(), name_length: name.len(), value }
    }

    fn compare(&self, flag: &Flag) -> Match {
        let name = self.written.get(..self.name_length).unwrap_or_default();
        if !flag.names.iter().any(|spelling| wildcard::matches(name, spelling)) {
            return Match::No;
        }
        match (&self.value, &flag.value) {
            (None, _) => Match::Yes,
            (Some(wanted), Some(value)) => wanted.compare(value),
            (Some(_), None) => Match::No,
        }
    }
}
