//! A rule's regex. Compiling one takes longer than judging a command, so it waits for a text that it could match.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind};

use crate::policy::Match;

/// A pattern of up to this many bytes, without counted repetition, is far below the regex crate's size limit.
const SURELY_SMALL: usize = 4096;

pub struct LazyRegex {
    pattern: String,
    case_sensitive: bool,
    /// Every match holds one of these lower-case texts. Empty if no such list is known.
    required: OnceLock<Vec<String>>,
    /// On ASCII text `\w` means the same without Unicode's tables, and it compiles much faster.
    for_ascii: OnceLock<Option<Regex>>,
    for_unicode: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    /// For a pattern that is known to be valid: a built-in one, or one that has passed [`Self::validate`].
    pub fn new(pattern: &str, case_sensitive: bool) -> Self {
        Self {
            pattern: pattern.into(),
            case_sensitive,
            required: OnceLock::new(),
            for_ascii: OnceLock::new(),
            for_unicode: OnceLock::new(),
        }
    }

    /// Says what is wrong with the pattern. For most patterns that takes only a parse.
    pub fn validate(&self) -> Result<(), String> {
        let bad = |why: &str| format!("bad regex `{}`: {why}", self.pattern);
        let tree = Parser::new().parse(&self.pattern).map_err(|error| bad(&error.kind().to_string()))?;
        self.required.get_or_init(|| required_texts(&tree));
        if self.could_fail_to_compile()
            && self.ascii_regex().is_none()
            && let Err(error) = self.compile(true)
        {
            // The lines before the last draw the pattern.
            return Err(bad(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")));
        }
        Ok(())
    }

    /// Searches `text`, whose folded form is `folded`. A pattern that does not compile gives "maybe", to fail closed.
    pub fn search(&self, text: &str, folded: &str) -> Match {
        let parse = || Parser::new().parse(&self.pattern).map(|tree| required_texts(&tree)).unwrap_or_default();
        let required = self.required.get_or_init(parse);
        if !required.is_empty() && !required.iter().any(|piece| folded.contains(piece)) {
            return Match::No;
        }
        // Each stands in where the other does not compile: `[é]` needs Unicode, and `\w{900}` is too large with it.
        let regex = match text.is_ascii() && self.pattern.is_ascii() {
            true => self.ascii_regex().or_else(|| self.unicode_regex()),
            false => self.unicode_regex().or_else(|| self.ascii_regex()),
        };
        regex.map_or(Match::Maybe, |regex| regex.is_match(text.as_bytes()).into())
    }

    /// Whether it has something that parses and may still be refused: `a{999999}`, `\p{Klingon}` or `(?-u)[é]`.
    fn could_fail_to_compile(&self) -> bool {
        let pattern = &self.pattern;
        let sets_unicode_flag = |group: &str| group.split([':', ')']).next().is_some_and(|flags| flags.contains('u'));
        pattern.len() > SURELY_SMALL
            || ["{", r"\p", r"\P"].iter().any(|mark| pattern.contains(mark))
            || pattern.split("(?").skip(1).any(sets_unicode_flag)
    }

    fn ascii_regex(&self) -> Option<&Regex> {
        self.for_ascii.get_or_init(|| self.compile(false).ok()).as_ref()
    }

    fn unicode_regex(&self) -> Option<&Regex> {
        self.for_unicode.get_or_init(|| self.compile(true).ok()).as_ref()
    }

    fn compile(&self, unicode: bool) -> Result<Regex, regex::Error> {
        RegexBuilder::new(&self.pattern).case_insensitive(!self.case_sensitive).unicode(unicode).build()
    }
}

/// Lower-case ASCII texts of which every match holds one: `drop` and `truncate` for `\b(DROP|TRUNCATE)\s`.
fn required_texts(tree: &Ast) -> Vec<String> {
    match tree {
        Ast::Literal(_) => required_in_sequence(std::slice::from_ref(tree)),
        Ast::Concat(sequence) => required_in_sequence(&sequence.asts),
        Ast::Group(group) => required_texts(&group.ast),
        Ast::Repetition(repeated) if repeated.op.kind == RepetitionKind::OneOrMore => required_texts(&repeated.ast),
        Ast::Alternation(alternation) => {
            let branches: Vec<Vec<String>> = alternation.asts.iter().map(required_texts).collect();
            if branches.iter().any(Vec::is_empty) { Vec::new() } else { branches.concat() }
        }
        _ => Vec::new(),
    }
}

/// Each item of a sequence is required, so any one's texts will do. The longest rule out the most.
fn required_in_sequence(items: &[Ast]) -> Vec<String> {
    let letter = |item: &Ast| match item {
        Ast::Literal(literal) if literal.c.is_ascii() => Some(literal.c.to_ascii_lowercase()),
        _ => None,
    };
    let runs = items.split(|item| letter(item).is_none()).filter(|run| !run.is_empty());
    let runs = runs.map(|run| vec![run.iter().filter_map(letter).collect::<String>()]);
    let nested = items.iter().filter(|item| !matches!(item, Ast::Literal(_))).map(required_texts);
    runs.chain(nested).max_by_key(|texts| texts.iter().map(String::len).min()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::built_in;
    use crate::policy::text::fold;

    fn finds(pattern: &str, text: &str) -> bool {
        let regex = LazyRegex::new(pattern, false);
        regex.validate().unwrap();
        regex.search(text, &fold(text)) == Match::Yes
    }

    #[test]
    fn case_is_ignored_beyond_ascii() {
        assert!(finds("été", "echo ÉTÉ") && finds(r"\bÉt[é]\b", "un été") && finds(r"^\w+$", "été"));
        assert_eq!(LazyRegex::new("été", true).search("ÉTÉ", "été"), Match::No);
    }

    #[test]
    fn the_short_cuts_change_no_answer() {
        let pieces =
            ["", "k", "S", "é", "ks?", "(k|s)", "(k|)", "(ks)*", "s+", r"\w", r"\b", "[^k]", "|", "(?-i)", "k{0}"];
        let letters = ["", "k", "K", "s", " ", "É", "ß", "\u{212a}", "ſ"];
        for pattern in pieces.iter().flat_map(|first| pieces.map(|second| format!("{first}{second}"))) {
            let plain = regex::RegexBuilder::new(&pattern).case_insensitive(true).build().unwrap();
            let lazy = LazyRegex::new(&pattern, false);
            for text in letters.iter().flat_map(|first| letters.map(|second| format!("{first}{second}"))) {
                assert_eq!(lazy.search(&text, &fold(&text)), plain.is_match(&text).into(), "{pattern} on {text}");
            }
        }
    }

    #[test]
    fn a_regex_is_not_compiled_for_a_text_without_its_words() {
        let regex = LazyRegex::new(r"^(kubectl|helm)\s+\w+", false);
        regex.validate().unwrap();
        assert_eq!(regex.search("ls -l", "ls -l"), Match::No);
        assert!(regex.for_ascii.get().is_none() && regex.for_unicode.get().is_none());
    }

    #[test]
    fn what_cannot_be_compiled_is_refused_at_once() {
        for pattern in ["(", "a(?=b)", r"(a)\1", r"\p{Klingon}", r"\pQ", "(a{9999}){9999}", "(?i-u)[é]"] {
            let regex = LazyRegex::new(pattern, false);
            let fault = regex.validate().unwrap_err();
            assert!(fault.starts_with("bad regex") && !fault.contains('\n'), "{fault}");
            assert_eq!(regex.search("a b é", "a b é"), Match::Maybe, "{pattern}");
        }
    }

    #[test]
    fn a_long_counted_class_loads_and_matches() {
        assert!(finds(r"\w{900}", &"a".repeat(900)) && finds(r"\w{900}", &format!("é {}", "a".repeat(900))));
    }

    #[test]
    fn every_built_in_regex_compiles() {
        for spec in built_in::rules().iter().map(|packed| packed.spec()) {
            for pattern in spec.input.strs().chain(spec.regex.strs()) {
                let regex = LazyRegex::new(pattern, false);
                assert!(regex.ascii_regex().is_some() && regex.unicode_regex().is_some(), "{pattern}");
            }
        }
    }
}
