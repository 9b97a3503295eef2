//! Unquoted words.

use super::cursor::ends_word;
use super::quotes::Quoting;
use super::{Parser, Piece, WrittenWord, zsh};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Plain,
    /// Inside `[[ ]]`, where `@(a|b)` is always a pattern.
    Pattern,
    /// After `=~`, where parentheses and `|` belong to the word.
    Regex,
}

pub fn push_bare(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Bare(last)) => last.push_str(text),
        _ => pieces.push(Piece::Bare(text.into())),
    }
}

pub fn push_quoted(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Quoted(last)) => last.push_str(text),
        _ => pieces.push(Piece::Quoted(text.into())),
    }
}

pub fn is_special(byte: u8) -> bool {
    matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

impl Parser<'_> {
    pub fn word(&mut self, mode: Mode) -> WrittenWord {
        let start = self.at;
        let pieces = self.pieces(mode);
        let is_subscripted_name = matches!(
            (pieces.first(), pieces.last()),
            (Some(Piece::Bare(first)), Some(Piece::Bare(last))) if first.starts_with('{') && last.ends_with("]}")
        );
        if is_subscripted_name && matches!(self.peek(), Some(b'<' | b'>')) {
            self.doubt("a redirection stores its descriptor in an array");
        }
        WrittenWord { span: self.span_from(start), pieces }
    }

    pub fn required_word(&mut self, mode: Mode) -> WrittenWord {
        if self.at_word_end() {
            self.unexpected();
        }
        self.word(mode)
    }

    pub fn pieces(&mut self, mode: Mode) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut open_groups = 0_usize;
        self.count_node();
        while let Some(byte) = self.peek() {
            if !ends_word(byte) && !is_special(byte) {
                push_bare(&mut pieces, self.take_while(|byte| !ends_word(byte) && !is_special(byte)));
            } else if is_special(byte) || self.sees_process_substitution() {
                self.unquoted_special(&mut pieces);
            } else if open_groups > 0 || self.continues_pattern(byte, mode, &pieces) {
                open_groups = open_groups + usize::from(byte == b'(') - usize::from(byte == b')');
                push_bare(&mut pieces, char::from(byte).encode_utf8(&mut [0; 4]));
                self.at += 1;
            } else {
                break;
            }
        }
        if open_groups > 0 {
            self.unexpected();
        }
        self.doubt_in_zsh(|_| zsh::word_difference(&pieces));
        pieces
    }

    fn continues_pattern(&mut self, byte: u8, mode: Mode, pieces: &[Piece]) -> bool {
        let extends = matches!(pieces.last(), Some(Piece::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']));
        match (mode, byte) {
            (Mode::Regex, b'(' | b'|') => true,
            (Mode::Pattern, b'(') => extends,
            (Mode::Plain, b'(') if extends => {
                self.doubt("an extended pattern depends on the shell's options, and in zsh it can run code");
                true
            }
            _ => false,
        }
    }

    /// Reads an escape, a quoted string or an expansion.
    pub fn unquoted_special(&mut self, pieces: &mut Vec<Piece>) {
        self.count_node();
        if self.eat("\\") {
            if self.rest().is_empty() && self.source.contains('\n') {
                self.doubt("bash keeps or drops a last backslash, depending on the lines before it");
            }
            let escaped = self.take_char().unwrap_or('\\');
            push_quoted(pieces, escaped.encode_utf8(&mut [0; 4]));
        } else if self.eat("'") {
            push_quoted(pieces, self.single_quoted());
        } else if self.eat("$'") {
            push_quoted(pieces, &self.ansi_c_quoted());
        } else if let Some(opener) = self.eat_any(&["\"", "$\""]) {
            self.doubt_in_zsh(|_| opener.starts_with('$').then_some("zsh keeps the `$` before this quote"));
            self.double_quoted(pieces);
        } else if let Some(opener) = self.eat_any(&["<(", ">("]) {
            if self.sees("(") {
                self.doubt("bash delimits `<((` without parsing it");
            }
            pieces.push(Piece::Process { body: self.substitution(), writes: opener == ">(" });
        } else {
            self.expansion(Quoting::None, pieces);
        }
    }
}
