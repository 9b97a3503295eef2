//! A strict parser for bash 5.
//!
//! Every byte is consumed by a grammar rule or ends the parse with a doubt; nothing is skipped to recover. Where bash's
//! own reading depends on a version, an option or a second pass, the parser doubts instead of guessing.

mod commands;
mod compound;
mod cursor;
mod expansions;
mod quotes;
mod redirects;
mod tree;
mod words;
pub mod zsh;

use crate::model::site::Dialect;
use cursor::Parser;
pub use quotes::decode_escapes;
pub use tree::*;

/// What could be read, and the first reason to doubt that it is all that bash would do.
#[derive(Debug)]
pub struct Parsed<T> {
    pub tree: T,
    pub doubt: Option<Doubt>,
}

pub fn parse(source: &str) -> Parsed<List> {
    parse_in(Dialect::Bash, source)
}

/// The tree is always bash's. Under zsh, what that reads differently is a doubt.
pub fn parse_in(dialect: Dialect, source: &str) -> Parsed<List> {
    let mut parser = Parser::new(source, dialect);
    let list = parser.list();
    parser.finish(list)
}

/// Parses the body of a here-doc whose delimiter is not quoted.
pub fn parse_here_doc(dialect: Dialect, body: &str) -> Parsed<Vec<Piece>> {
    let mut parser = Parser::new(body, dialect);
    let pieces = parser.here_doc_pieces();
    parser.finish(pieces)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[cfg(test)]
mod tests;
