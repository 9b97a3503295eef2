//! As much Starlark as rule files hold: calls, constants, strings and lists. Whatever computes is refused, because it
//! could hide a rule that forbids.

use std::collections::HashMap;

use anyhow::{Error, Result};

use crate::base::document::Document;
use crate::base::limits::NESTING;

/// Constants can double each other, so their size is counted as they are used.
const MOST_VALUES: usize = 1_000_000;

#[derive(Clone)]
pub enum Value {
    Text(String),
    List(Vec<Value>),
}

pub struct Call<'a> {
    pub offset: usize,
    pub function: &'a str,
    pub arguments: Vec<(Option<&'a str>, Value)>,
}

struct Parser<'a> {
    document: &'a Document,
    rest: &'a str,
    /// Each with the number of values in it.
    constants: HashMap<&'a str, (Value, usize)>,
    values: usize,
}

pub fn calls(document: &Document) -> Result<Vec<Call<'_>>> {
    let mut parser = Parser { document, rest: &document.text, constants: HashMap::new(), values: 0 };
    let mut calls = Vec::new();
    while !parser.skip_blanks().is_empty() {
        let offset = parser.offset();
        let name = parser.name().ok_or_else(|| parser.expected("a call such as `prefix_rule(…)`"))?;
        if parser.eat("=") {
            let before = parser.values;
            let value = parser.value(0)?;
            parser.constants.insert(name, (value, parser.values - before));
        } else if parser.eat("(") {
            calls.push(Call { offset, function: name, arguments: parser.until(")", Parser::argument)? });
        } else {
            return Err(parser.expected("`(` or `=`"));
        }
        parser.eat(";");
    }
    Ok(calls)
}

impl<'a> Parser<'a> {
    fn offset(&self) -> usize {
        self.document.text.len() - self.rest.len()
    }

    fn expected(&self, what: &str) -> Error {
        let message = format!("expected {what}; vetsh reads calls with plain strings and lists, and runs no Starlark");
        self.document.error(self.offset()..self.offset(), &message)
    }

    fn skip_blanks(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once(['\n', '\r']).unwrap_or_default().1.trim_start();
        }
        self.rest
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> Option<&'a str> {
        let rest =
            self.skip_blanks().trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        let name = self.rest.strip_suffix(rest).filter(|name| !name.is_empty())?;
        self.rest = rest;
        Some(name)
    }

    fn until<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.rest.starts_with(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn argument(&mut self) -> Result<(Option<&'a str>, Value)> {
        let start = self.rest;
        let keyword = self.name().filter(|_| self.eat("="));
        self.rest = if keyword.is_some() { self.rest } else { start };
        Ok((keyword, self.value(0)?))
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.values += 1;
        if depth > NESTING.most || self.values > MOST_VALUES {
            return Err(self.expected("fewer and flatter lists"));
        } else if self.eat("[") {
            return self.until("]", |parser| parser.value(depth + 1)).map(Value::List);
        }
        let is_raw = ["r\"", "r'"].iter().any(|start| self.rest.starts_with(start)) && self.eat("r");
        if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.eat(quote)) {
            return self.text(quote, is_raw).map(Value::Text);
        }
        let unknown = self.rest;
        let Some((value, size)) = self.name().and_then(|name| self.constants.get(name)).cloned() else {
            self.rest = unknown;
            return Err(self.expected("a string or a list"));
        };
        self.values += size;
        Ok(value)
    }

    fn text(&mut self, quote: &str, is_raw: bool) -> Result<String> {
        let mut text = String::new();
        loop {
            if let Some(rest) = self.rest.strip_prefix(quote) {
                self.rest = rest;
                return Ok(text);
            }
            let mut characters = self.rest.chars();
            match characters.next().filter(|character| *character != '\n' || quote.len() > 1) {
                None => return Err(self.expected("the closing quote")),
                Some('\\') => match characters.next() {
                    Some(next) if is_raw => text.extend(['\\', next]),
                    Some('n') => text.push('\n'),
                    Some('t') => text.push('\t'),
                    Some('r') => text.push('\r'),
                    Some('\n') => {}
                    Some(next @ ('\\' | '"' | '\'')) => text.push(next),
                    _ => return Err(self.expected("the character itself in place of this escape")),
                },
                Some(character) => text.push(character),
            }
            self.rest = characters.as_str();
        }
    }
}
