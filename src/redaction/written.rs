//! Secrets that are known by where they are sent: into a secret file, or to a command that reads a password.

use std::mem;
use std::ops::Range;

use super::MASK;
use super::quoting::{Quoting, pipes_into_shell};
use super::scan::{ends_word, is_name, is_syntax, leading};
use super::signs::Signs;

const PATCH_HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "+++ "];

/// A word as it is written, or an operator.
#[derive(Clone, Copy)]
struct Token<'a> {
    start: usize,
    text: &'a str,
}

pub fn secrets(signs: Signs, text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if PATCH_HEADERS.iter().any(|header| text.contains(header)) {
        in_patch(signs, text, &mut found);
    }
    if text.contains(['>', '<', '|']) {
        in_commands(signs, text, &mut found);
    }
    if !found.is_empty() && pipes_into_shell(signs, text) {
        found.clear();
    }
    found
}

fn in_patch(signs: Signs, text: &str, found: &mut Vec<Range<usize>>) {
    let mut is_secret = false;
    for line in lines(text, 0) {
        if let Some(path) = PATCH_HEADERS.iter().find_map(|header| line.text.strip_prefix(header)) {
            is_secret = signs.is_secret_file(path.trim_end());
        } else if is_secret && line.text.starts_with(['+', '-', ' ']) {
            found.extend(named_value(line.after(1)));
        }
    }
}

fn in_commands(signs: Signs, text: &str, found: &mut Vec<Range<usize>>) {
    let (mut at, mut pipeline) = (0, Vec::new());
    // The here-docs whose text starts on the next line: each one's delimiter, and whether it holds secrets.
    let mut here_docs = Vec::new();
    loop {
        let token = next_token(text, at);
        at = token.start + token.text.len();
        if !matches!(token.text, "" | "\n" | ";" | "&" | "&&" | "||" | "(" | ")") {
            pipeline.push(token);
            continue;
        }
        let is_secret = takes_secret(signs, &pipeline);
        for pair in pipeline.windows(2) {
            match pair {
                [Token { text: "<<", .. }, word] => {
                    here_docs.push((word.bare().trim_start_matches(['-', '\'', '"', '\\']), is_secret))
                }
                [Token { text: "<<<", .. }, word] if is_secret => in_word(*word, found),
                _ => {}
            }
        }
        if is_secret && let [Token { text: "echo" | "printf", .. }, arguments @ ..] = pipeline.as_slice() {
            let printed = arguments.iter().take_while(|word| !word.text.starts_with(is_syntax));
            printed.for_each(|word| in_word(*word, found));
        }
        pipeline.clear();
        if token.text.is_empty() {
            return;
        } else if token.text == "\n" {
            for (delimiter, is_secret) in mem::take(&mut here_docs) {
                for line in lines(text, at) {
                    at = line.start + line.text.len();
                    if line.text.trim() == delimiter {
                        break;
                    }
                    found.extend(named_value(line).filter(|_| is_secret));
                }
            }
        }
    }
}

/// Whether what the pipeline starts with goes straight to a secret file, or to a command that reads a secret.
fn takes_secret(signs: Signs, pipeline: &[Token]) -> bool {
    let stages: Vec<&[Token]> = pipeline.split(|token| token.text == "|").collect();
    let is_secret_file = |word: &Token| signs.is_secret_file(word.bare());
    let consumes = |stage: &[Token]| {
        let is_tee = stage.iter().take(2).any(|word| word.text == "tee");
        let is_printer = stage.first().is_some_and(|word| matches!(word.text, "echo" | "printf" | "grep" | "rg"));
        (is_tee && stage.iter().any(is_secret_file))
            || (!is_printer && stage.iter().any(|word| signs.reads_secret(word.text)))
    };
    match stages.as_slice() {
        [only] => {
            let is_redirect =
                |pair: &[Token]| matches!(pair, [Token { text: ">" | ">>", .. }, file] if is_secret_file(file));
            let prints = only.first().is_some_and(|word| matches!(word.text, "echo" | "printf" | "cat"));
            (prints && only.windows(2).any(is_redirect)) || consumes(only)
        }
        [_, second] => consumes(second),
        _ => false,
    }
}

/// The values in a word that is printed, of which each line is `NAME=value` or a value alone.
fn in_word(word: Token, found: &mut Vec<Range<usize>>) {
    let mut start = word.start;
    for text in word.text.split_inclusive('\n').flat_map(|line| line.split_inclusive("\\n")) {
        let line = Token { start, text };
        start += text.len();
        if !line.bare().starts_with(['-', '#', '%']) {
            let is_named = line.bare().trim_end_matches('=').contains('=');
            found.extend(named_value(line).or_else(|| value(line).filter(|_| !is_named)));
        }
    }
}

/// The value in a line such as `export NAME=value`, `"name": "value"` or `.netrc`'s `login me password value`.
fn named_value(line: Token) -> Option<Range<usize>> {
    let named = line.text.trim_start_matches([' ', '\t', '"', '\'']);
    let named = named.strip_prefix("export ").unwrap_or(named);
    let name = leading(named, is_name);
    let after_name = named.get(name.len()..)?.trim_start_matches('"');
    let rest = match [" = ", "=", ": ", ":"].iter().find_map(|sign| after_name.strip_prefix(sign)) {
        Some(rest) if !name.is_empty() => rest,
        _ => named.split_once("password ")?.1,
    };
    value(line.after(line.text.len() - rest.len()))
}

/// One word up to any expansion, or quoted words with no shell syntax among them.
fn value(token: Token) -> Option<Range<usize>> {
    let inner = token.text.trim_start_matches(['"', '\'', '\\']);
    let start = token.start + token.text.len() - inner.len();
    let quote = token.text.chars().next().filter(|first| matches!(first, '"' | '\''));
    let phrase = leading(inner, |character| !is_syntax(character) && !"$\"'\\".contains(character));
    let is_closed = quote.is_some_and(|quote| inner.get(phrase.len()..).is_some_and(|rest| rest.starts_with(quote)));
    let is_one_quote = start == token.start + 1;
    let secret = if is_closed && is_one_quote { phrase } else { leading(phrase, |character| !ends_word(character)) };
    let is_shown = secret.is_empty() || secret.starts_with(MASK) || secret.starts_with(['{', '%']);
    (!is_shown).then_some(start..start + secret.len())
}

/// The token at or after `from`, which is empty at the end of the text.
fn next_token(text: &str, from: usize) -> Token<'_> {
    let mut rest = text.get(from..).unwrap_or_default().trim_start_matches([' ', '\t']);
    while let Some(continued) = rest.strip_prefix("\\\n") {
        rest = continued.trim_start_matches([' ', '\t']);
    }
    let length = match rest.chars().next() {
        Some('#') => leading(rest, |character| character != '\n').len(),
        Some(sign @ ('<' | '>' | '&' | '|')) => leading(rest, |character| character == sign).len(),
        Some(sign) if is_syntax(sign) => 1,
        _ => word_length(rest.as_bytes()),
    };
    Token { start: text.len() - rest.len(), text: rest.get(..length).unwrap_or_default() }
}

fn word_length(text: &[u8]) -> usize {
    let (mut quoting, mut length) = (Quoting::default(), 0);
    while let Some(rest @ [byte, ..]) = text.get(length..) {
        if quoting.open.is_none() && (matches!(byte, b' ' | b'\t') || is_syntax(char::from(*byte))) {
            break;
        }
        length += quoting.punctuation(rest);
    }
    length
}

/// The lines from `start` on, each with its line break.
fn lines(text: &str, mut start: usize) -> impl Iterator<Item = Token<'_>> {
    text.get(start..).unwrap_or_default().split_inclusive('\n').map(move |text| {
        start += text.len();
        Token { start: start - text.len(), text }
    })
}

impl<'a> Token<'a> {
    fn bare(self) -> &'a str {
        self.text.trim_matches(['"', '\''])
    }

    fn after(self, length: usize) -> Self {
        Self { start: self.start + length, text: self.text.get(length..).unwrap_or_default() }
    }
}
