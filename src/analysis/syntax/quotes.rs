//! Quoted strings.

use super::words::push_quoted;
use super::{Parser, Piece};
use crate::model::text::Hole;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    /// Like double quotes, but `"` is not what ends it: a here-doc, arithmetic, the operand of a quoted `${…}`.
    Implied,
}

impl<'a> Parser<'a> {
    pub fn single_quoted(&mut self) -> &'a str {
        let text = self.take_while(|byte| byte != b'\'');
        self.close_quote("'");
        text
    }

    pub fn ansi_c_quoted(&mut self) -> String {
        let mut raw = String::new();
        loop {
            raw.push_str(self.take_while(|byte| byte != b'\'' && byte != b'\\'));
            if !self.rest().starts_with('\\') {
                self.close_quote("'");
                return decode_escapes(&raw);
            }
            raw.extend([self.take_char(), self.take_char()].into_iter().flatten());
        }
    }

    pub fn double_quoted(&mut self, pieces: &mut Vec<Piece>) {
        let before = pieces.len();
        self.expanding_text(Quoting::Double, pieces);
        if pieces.len() == before {
            push_quoted(pieces, "");
        }
        self.close_quote("\"");
    }

    pub fn here_doc_pieces(&mut self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.expanding_text(Quoting::Implied, &mut pieces);
        pieces
    }

    fn expanding_text(&mut self, quoting: Quoting, pieces: &mut Vec<Piece>) {
        let closes = |byte: u8| byte == b'"' && quoting == Quoting::Double;
        while let Some(byte) = self.peek().filter(|byte| !closes(*byte)) {
            match byte {
                b'\\' => self.quoted_escape(if quoting == Quoting::Double { "$`\\\"" } else { "$`\\" }, pieces),
                b'$' | b'`' => self.expansion(quoting, pieces),
                _ => push_quoted(pieces, self.take_while(|byte| !matches!(byte, b'\\' | b'$' | b'`') && !closes(byte))),
            }
        }
    }

    /// Reads a backslash, which stays unless one of `escapable` follows.
    pub fn quoted_escape(&mut self, escapable: &str, pieces: &mut Vec<Piece>) {
        self.at += 1;
        let next = self.take_char();
        if !next.is_some_and(|next| escapable.contains(next)) {
            push_quoted(pieces, "\\");
        }
        push_quoted(pieces, &String::from_iter(next));
    }

    pub fn close_quote(&mut self, quote: &str) {
        if !self.eat(quote) {
            self.fail(format!("syntax error: the closing {quote} is missing"));
        }
    }
}

/// The value of `$'raw'`. A byte that is not text becomes a hole.
pub fn decode_escapes(raw: &str) -> String {
    let mut text = String::new();
    let mut rest = raw;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let (decoded, length) = decode_escape(escape);
        if decoded == Some('\0') {
            return text;
        }
        text.push(decoded.filter(|character| !Hole::is_mark(*character)).unwrap_or(Hole::Any.mark()));
        rest = escape.get(length..).unwrap_or_default();
    }
    text + rest
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn decode_escape(escape: &str) -> (Option<char>, usize) {
    let number = |skip: usize, radix: u32, most_digits: usize, limit: u32| {
        let digits: String = escape.chars().skip(skip).take(most_digits).take_while(|c| c.is_digit(radix)).collect();
        match u32::from_str_radix(&digits, radix) {
            Ok(code) => (char::from_u32(code).filter(|_| code < limit), skip + digits.len()),
            Err(_) => (Some('\\'), 0),
        }
    };
    let named = |character| (Some(character), 1);
    match escape.chars().next() {
        Some('a') => named('\x07'),
        Some('b') => named('\x08'),
        Some('e' | 'E') => named('\x1b'),
        Some('f') => named('\x0c'),
        Some('n') => named('\n'),
        Some('r') => named('\r'),
        Some('t') => named('\t'),
        Some('v') => named('\x0b'),
        Some(itself @ ('\\' | '\'' | '"' | '?')) => named(itself),
        Some('0'..='7') => number(0, 8, 3, 0x80),
        Some('x') if !escape.starts_with("x{") => number(1, 16, 2, 0x80),
        Some('u') => number(1, 16, 4, u32::MAX),
        Some('U') => number(1, 16, 8, u32::MAX),
        Some('c' | 'x') => (None, escape.len()),
        _ => (Some('\\'), 0),
    }
}
