//! The parser's position in the source, and its doubts.
//!
//! Failing moves to the end of the text, so every rule returns what it has read and deny rules still see it.

use super::redirects::PendingHereDoc;
use super::{Doubt, Parsed, Span, is_name_byte};
use crate::base::limits;
use crate::model::site::Dialect;
use crate::model::text::{Hole, Text};

const KEYWORDS: [&str; 22] = [
    "!", "[[", "]]", "{", "}", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if",
    "in", "select", "then", "time", "until", "while",
];

pub struct Parser<'a> {
    pub source: &'a str,
    pub dialect: Dialect,
    pub at: usize,
    pub doubt: Option<Doubt>,
    pub here_docs: Vec<PendingHereDoc>,
    pub in_substitution: bool,
    /// The current substitution has opened a here-doc.
    pub after_here_doc: bool,
    depth: usize,
    nodes: usize,
}

pub fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'|' | b'&' | b';' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, dialect: Dialect) -> Self {
        let here_docs = Vec::new();
        let mut parser = Self {
            source,
            dialect,
            at: 0,
            doubt: None,
            here_docs,
            in_substitution: false,
            after_here_doc: false,
            depth: 0,
            nodes: 0,
        };
        if Text::new(source).has_holes() && Text::new(source).contains([Hole::Any, Hole::Name, Hole::Below]) {
            parser.doubt("part of this code is computed");
        }
        parser
    }

    pub fn finish<T>(mut self, tree: T) -> Parsed<T> {
        if self.peek().is_some() {
            self.unexpected();
        }
        self.read_here_docs();
        Parsed { tree, doubt: self.doubt }
    }

    pub fn doubt(&mut self, reason: impl Into<String>) {
        self.doubt.get_or_insert_with(|| Doubt { at: self.at, reason: reason.into() });
    }

    pub fn fail(&mut self, reason: impl Into<String>) {
        self.doubt(reason);
        self.at = self.source.len();
    }

    pub fn unexpected(&mut self) {
        let found = self.keyword().map(String::from).or_else(|| self.rest().chars().next().map(String::from));
        match found.as_deref() {
            None => self.fail("syntax error: the text ends too early"),
            Some("\n") => self.fail("syntax error: the line ends too early"),
            Some(found) => self.fail(format!("syntax error: unexpected `{found}`")),
        }
    }

    /// Runs a rule that can contain itself, within the nesting limit.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= limits::NESTING.most {
            self.fail(limits::NESTING.exceeded());
        }
        self.count_node();
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    pub fn count_node(&mut self) {
        self.nodes += 1;
        if self.nodes > limits::SYNTAX.most {
            self.fail(limits::SYNTAX.exceeded());
        }
    }

    pub fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub fn span_from(&self, start: usize) -> Span {
        start..self.at
    }

    /// The next byte, after any backslash-newline pairs, which bash drops before it looks for tokens.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.source.as_bytes().get(self.at..)? {
                [b'\\', b'\n', ..] => self.at += 2,
                rest => return rest.first().copied(),
            }
        }
    }

    /// Consumes one character exactly as it stands.
    pub fn take_char(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    /// Consumes bytes exactly as they stand. `wanted` must treat all non-ASCII bytes alike.
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        rest.get(..length).unwrap_or_default()
    }

    /// Consumes ASCII bytes, across continued lines.
    pub fn take_token(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        let mut token = String::new();
        while self.peek().is_some_and(&wanted) {
            token.push_str(self.take_while(&wanted));
        }
        token
    }

    pub fn take_name(&mut self) -> Option<String> {
        self.peek().filter(|first| is_name_byte(*first) && !first.is_ascii_digit())?;
        Some(self.take_token(is_name_byte))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let start = self.at;
        let found = token.bytes().all(|expected| {
            let matches = self.peek() == Some(expected);
            self.at += 1;
            matches
        });
        if !found {
            self.at = start;
        }
        found
    }

    pub fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }

    /// What `rule` finds here, without consuming it.
    pub fn look<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        let found = rule(self);
        self.at = start;
        found
    }

    pub fn sees(&mut self, token: &str) -> bool {
        self.look(|parser| parser.eat(token))
    }

    pub fn expect(&mut self, token: &str) {
        if !self.eat(token) {
            self.unexpected();
        }
    }

    pub fn sees_process_substitution(&mut self) -> bool {
        self.sees("<(") || self.sees(">(")
    }

    pub fn at_word_end(&mut self) -> bool {
        self.peek().is_none_or(ends_word) && !self.sees_process_substitution()
    }

    /// Consumes `word` if it stands alone and unquoted.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.look(|parser| parser.eat(word) && parser.at_word_end()) && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) {
        if !self.eat_word(word) {
            self.unexpected();
        }
    }

    /// The reserved word that stands here.
    pub fn keyword(&mut self) -> Option<&'static str> {
        let first = self.peek()?;
        let mut candidates = KEYWORDS.into_iter().filter(|keyword| keyword.as_bytes().first() == Some(&first));
        candidates.find(|keyword| self.look(|parser| parser.eat_word(keyword)))
    }

    /// Skips spaces, tabs and a comment. Call it only between words, where `#` starts one.
    pub fn skip_blanks(&mut self) {
        while let Some(b' ' | b'\t') = self.peek() {
            self.at += 1;
        }
        if self.peek() == Some(b'#') {
            self.take_while(|byte| byte != b'\n');
        }
    }

    /// Skips blanks and newlines, and the here-docs that start after a newline.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_here_docs();
            self.skip_blanks();
        }
    }
}
