//! `exact`, `starts_with`, `contains` and `regex`.

use std::cell::OnceCell;
use std::sync::OnceLock;

use unicase::UniCase;

use super::command_pattern::CommandPattern;
use super::lazy_regex::LazyRegex;
use crate::analysis::programs::Catalog;
use crate::model::parts::{Invocation, Part};
use crate::model::schema::RuleSpec;
use crate::model::text::{Text, TextBuf};
use crate::model::word;
use crate::policy::Match;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Exact,
    StartsWith,
    Contains,
}

pub struct TextMatcher {
    literals: Vec<Literal>,
    regexes: Vec<LazyRegex>,
    case_sensitive: bool,
}

struct Literal {
    kind: Kind,
    text: String,
    /// The text read as a command, once some part could be that command.
    command: OnceLock<CommandPattern>,
}

/// A text to match against, with its blanks collapsed. It is folded once, for all rules.
pub struct Subject {
    spaced: String,
    folded: OnceCell<String>,
    /// How many bytes are neutral wrappers, such as `timeout 5 `. An allow pattern must reach past them.
    wrapper_length: usize,
    /// It leaves out options of the command, such as the `-C api` of `git -C api log`.
    pub skips_options: bool,
}

impl Subject {
    pub fn new(text: &str) -> Self {
        Self { spaced: collapse(text.trim()), folded: OnceCell::new(), wrapper_length: 0, skips_options: false }
    }

    fn folded(&self) -> &str {
        self.folded.get_or_init(|| fold(&self.spaced))
    }

    /// The spellings of a command that an allow pattern may match.
    pub fn narrow(invocation: &Invocation) -> Vec<Self> {
        let all_wrappers = invocation.spellings.last().map(|outermost| outermost.wrapper_length);
        let mut subjects = Vec::new();
        for spelling in &invocation.spellings {
            // `timeout --unheard-of 5 ls` may not be running `ls` at all, so it counts only with its wrappers.
            if invocation.has_doubtful_wrapper && Some(spelling.wrapper_length) != all_wrappers {
                continue;
            }
            let text = spelling.text.encoded();
            let wrappers = text.get(..spelling.wrapper_length).unwrap_or_default();
            subjects.push(Self {
                wrapper_length: collapse(wrappers).len(),
                skips_options: spelling.skips_options,
                ..Self::new(text)
            });
        }
        subjects
    }

    /// Every spelling of a part that a deny or ask pattern is tried on.
    pub fn broad(part: &Part, invocation: &Invocation) -> Vec<Self> {
        let by_program_name = [&invocation.program].into_iter().chain(invocation.words.iter().skip(1));
        let mut texts =
            vec![(&part.typed).into(), TextBuf::join(&invocation.words, " "), TextBuf::join(by_program_name, " ")];
        texts.extend(invocation.spellings.iter().map(|spelling| spelling.text.clone()));
        if !invocation.assignments.is_empty() {
            texts.push(TextBuf::join(invocation.assignments.iter().chain(&invocation.words), " "));
        }
        texts.sort_unstable();
        texts.dedup();
        texts.iter().map(|text| Self::new(text.encoded())).collect()
    }
}

/// Turns each run of spaces and tabs into one space.
pub fn collapse(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for (position, piece) in text.split([' ', '\t']).enumerate() {
        if position > 0 && !collapsed.ends_with(' ') {
            collapsed.push(' ');
        }
        collapsed.push_str(piece);
    }
    collapsed
}

pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { UniCase::unicode(text).to_folded_case() }
}

impl TextMatcher {
    pub fn new(spec: &RuleSpec) -> Self {
        let exact = spec.exact.strs().map(|text| (Kind::Exact, text.trim()));
        let starts = spec.starts_with.strs().map(|text| (Kind::StartsWith, text.trim_start()));
        let literals =
            exact.chain(starts).chain(spec.contains.strs().map(|text| (Kind::Contains, text))).map(|(kind, text)| {
                let text = if spec.case_sensitive { collapse(text) } else { fold(&collapse(text)) };
                Literal { kind, text, command: OnceLock::new() }
            });
        let regexes = spec.regex.strs().map(|pattern| LazyRegex::new(pattern, spec.case_sensitive)).collect();
        Self { literals: literals.collect(), regexes, case_sensitive: spec.case_sensitive }
    }

    pub fn regexes(&self) -> &[LazyRegex] {
        &self.regexes
    }

    fn text<'s>(&self, subject: &'s Subject) -> &'s str {
        if self.case_sensitive { &subject.spaced } else { subject.folded() }
    }

    fn search(&self, subject: &Subject) -> Match {
        Match::best(self.regexes.iter().map(|regex| regex.search(&subject.spaced, subject.folded())))
    }

    pub fn equals(&self, subject: &Subject) -> bool {
        self.literals.iter().any(|literal| literal.kind == Kind::Exact && literal.text == self.text(subject))
    }

    /// Matches as a deny or ask pattern does: letter for letter, wherever a word ends.
    pub fn finds(&self, subject: &Subject) -> bool {
        let finds = |literal: &Literal| {
            let (text, pattern) = (self.text(subject), literal.text.as_str());
            match literal.kind {
                Kind::Exact => text == pattern,
                Kind::StartsWith => text.starts_with(pattern) || text == pattern.trim_end(),
                Kind::Contains => text.contains(pattern),
            }
        };
        self.literals.iter().any(finds) || self.search(subject) > Match::No
    }

    /// Matches as an allow pattern does. A prefix must end at one of `word_ends`, or in punctuation.
    pub fn vouches_for(&self, subject: &Subject, word_ends: &[char]) -> bool {
        let is_wrapped = subject.wrapper_length > 0;
        let vouches = |literal: &Literal| {
            let (text, pattern) = (self.text(subject), literal.text.as_str());
            match literal.kind {
                Kind::Exact => text == pattern,
                Kind::Contains => !is_wrapped && text.contains(pattern),
                // Allowing `timeout` must not allow `timeout 5 anything`, so a prefix has to reach past the wrappers.
                Kind::StartsWith => {
                    pattern.trim_end().len() > subject.wrapper_length && starts_with_words(text, pattern, word_ends)
                }
            }
        };
        if self.literals.iter().any(vouches) {
            return true;
        }
        !self.regexes.is_empty()
            && !is_wrapped
            && !Text::new(&subject.spaced).is_computed()
            && self.search(subject) == Match::Yes
    }

    /// Matches a deny or ask pattern as a command, with its flags in any order, cluster or alias.
    pub fn describes(&self, invocation: &Invocation, catalog: &Catalog) -> Match {
        Match::best(self.literals.iter().map(|literal| self.compare_as_command(literal, invocation, catalog)))
    }

    fn compare_as_command(&self, literal: &Literal, invocation: &Invocation, catalog: &Catalog) -> Match {
        let read = |text: &str| CommandPattern::read(text, self.case_sensitive, catalog);
        // Reading a pattern costs more than this test, and most patterns are about other programs.
        if starts_with_program(&literal.text, invocation.program.encoded(), catalog) {
            return literal.command.get_or_init(|| read(&literal.text)).compare(invocation, literal.kind);
        }
        // `contains = "--context prod"` names no program, so it is read as arguments of this one.
        if literal.kind == Kind::Contains && literal.text.contains('-') && !invocation.flags.is_empty() {
            let pattern = read(&format!("{} {}", invocation.program.encoded(), literal.text));
            return Match::from(pattern.has_flags() && pattern.compare(invocation, literal.kind) == Match::Yes);
        }
        Match::No
    }
}

/// Whether `prefix` covers whole words of `text`: `git st` does not start `git stash`. A prefix that ends in
/// punctuation, such as `cat docs/`, may end within a word, unless the rest of that word could lead elsewhere.
fn starts_with_words(text: &str, prefix: &str, word_ends: &[char]) -> bool {
    let Some(rest) = text.strip_prefix(prefix.trim_end()) else { return false };
    let rest_of_word = rest.split(' ').next().unwrap_or_default();
    if rest_of_word.is_empty() {
        return true;
    }
    let may_end_here = prefix.ends_with(|last: char| last.is_ascii_punctuation()) || rest.starts_with(word_ends);
    may_end_here && !rest_of_word.contains("..") && !Text::new(rest_of_word).is_computed()
}

/// Whether the first word of `text` is `program` or an alias of it.
fn starts_with_program(text: &str, program: &str, catalog: &Catalog) -> bool {
    let first = word::base_name(text.trim_start().split(' ').next().unwrap_or_default());
    program.eq_ignore_ascii_case(first)
        || catalog.name_of(first).is_some_and(|name| name.split(' ').next() == Some(program))
}
