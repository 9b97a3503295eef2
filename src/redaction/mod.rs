//! Masking secrets, in one pass over the words of a text.
//!
//! Masking must never hide a command, so a mask covers one word, or quoted text that no shell will read as commands.

mod quoting;
mod signs;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use serde_json::Value;

use quoting::{Quoting, pipes_into_shell};
use signs::{AUTHORIZATION_SCHEMES, SHORTEST_KEY, is_key, names_secret, password_option, starts_with_base64};

pub const MASK: &str = "[redacted]";
/// A shorter secret could be a piece of any word.
const SHORTEST_SPREADABLE: usize = 6;
/// Keeps the search for them in a request's parts linear.
const MOST_SPREADABLE: usize = 32;
/// Keeps the search for an `@` past a slash linear.
const LONGEST_CREDENTIALS: usize = 256;

/// The text with each secret replaced by a mask.
pub fn redact(text: &str) -> Cow<'_, str> {
    mask(text, &secrets(text))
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
    // A word that the text shows anyway is no secret there, as in `PASSWORD=db1234 start db1234`.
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
    // Headers and variables are often listed as `{"name": …, "value": …}`.
    let label = || ["name", "key"].iter().find_map(|key| value.get(key)?.as_str());
    let is_secret =
        |key: &str| names_secret(key) || key == "pass" || (key == "value" && label().is_some_and(names_secret));
    let field = |(key, value): (&String, &Value)| {
        (redact(key).into(), if is_secret(key) { masked(value) } else { redact_json(value) })
    };
    match value {
        Value::String(text) => redact(text).into(),
        Value::Array(items) => redact_items(items),
        Value::Object(fields) => fields.iter().map(field).collect::<serde_json::Map<_, _>>().into(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

/// An object has keys of its own to go by.
fn masked(value: &Value) -> Value {
    match value {
        Value::String(_) | Value::Number(_) => MASK.into(),
        Value::Array(items) => items.iter().map(masked).collect(),
        Value::Object(_) | Value::Null | Value::Bool(_) => redact_json(value),
    }
}

/// A list may be an argument vector, where the secret follows its option.
fn redact_items(items: &[Value]) -> Value {
    let before = std::iter::once(None).chain(items.iter().map(Value::as_str));
    let redacted = items.iter().zip(before).map(|(item, before)| {
        let after_option = before.is_some_and(|word| word.starts_with("--") && names_secret(word));
        let is_value = item.as_str().is_some_and(|word| !word.starts_with('-') && !word.contains(is_syntax));
        if after_option && is_value { MASK.into() } else { redact_json(item) }
    });
    redacted.collect()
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

/// Where the secrets are.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut scan = Scan { text, ..Scan::default() };
    while let Some(byte) = text.as_bytes().get(scan.at) {
        if is_name(char::from(*byte)) { scan.word() } else { scan.punctuation(*byte) }
    }
    scan.found
}

#[derive(Default)]
struct Scan<'a> {
    text: &'a str,
    at: usize,
    quoting: Quoting,
    pipes_into_shell: OnceCell<bool>,
    previous_word: &'a str,
    /// The option that takes a password in the command that is being read.
    password_option: Option<&'static str>,
    in_curl: bool,
    /// The quotes that are open hold a `Cookie` header, in which every value is a secret.
    in_cookies: bool,
    found: Vec<Range<usize>>,
}

impl<'a> Scan<'a> {
    fn from(&self, start: usize) -> &'a str {
        self.text.get(start..).unwrap_or_default()
    }

    /// Where `rest`, a tail of the text, begins.
    fn offset(&self, rest: &str) -> usize {
        self.text.len() - rest.len()
    }

    fn punctuation(&mut self, byte: u8) {
        self.at += self.quoting.punctuation(self.text.as_bytes().get(self.at..).unwrap_or_default());
        let is_continued = byte == b'\n' && self.text.get(..self.at).is_some_and(|before| before.ends_with("\\\n"));
        if matches!(byte, b';' | b'|' | b'&' | b'\n') && !is_continued {
            self.password_option = None;
            self.in_curl &= self.quoting.open.is_some();
        }
        self.in_cookies &= self.quoting.open.is_some() && byte != b'\n';
    }

    fn word(&mut self) {
        let start = self.at;
        self.at += self.from(start).bytes().take_while(|byte| is_name(char::from(*byte))).count();
        let word = self.text.get(start..self.at).unwrap_or_default();
        if self.found.last().is_some_and(|last| start < last.end) {
            return;
        }
        self.quoting.word(word);
        // As in `find -name login -print` and `docker run --name mysql -p 3306:3306`.
        let is_label =
            matches!(std::mem::replace(&mut self.previous_word, word), "-name" | "-iname" | "-path" | "--name");
        self.password_option = password_option(word).filter(|_| !is_label).or(self.password_option);
        let rest = self.from(self.at);
        self.in_curl |= word == "curl";
        self.in_cookies |= rest.starts_with(':') && word.eq_ignore_ascii_case("cookie");
        let is_cluster = self.in_curl && word.starts_with('-') && !word.starts_with("--");
        let secret = match (word, self.password_option) {
            _ if is_key(word) => Some(start..self.at),
            _ if rest.starts_with("://") => self.url_password(self.at + "://".len()),
            ("KEY-----", _) if self.text.get(..start).is_some_and(|before| before.ends_with("PRIVATE ")) => {
                return self.private_key();
            }
            ("-u" | "--user" | "--proxy-user", _) => self.after_user(rest),
            // `curl -su me:password`, and `curl -ume:password`.
            _ if is_cluster && word.ends_with('u') && rest.starts_with(' ') => self.after_user(rest),
            _ if is_cluster && word.contains('u') && rest.starts_with(':') => self.after_name(rest),
            _ if self.in_cookies && rest.starts_with('=') => self.after_name(rest),
            ("Bearer", _) => self.after_blank(rest).filter(|secret| secret.len() >= SHORTEST_KEY),
            (_, Some(option)) if word.starts_with(option) => {
                self.password_option = None;
                self.after_blank(self.from(start + option.len()))
                    .or_else(|| self.value(self.from(start + option.len())))
            }
            _ if rest.starts_with(' ') && !rest.starts_with(" = ") => {
                let is_switch = |name: &str| ["no-", "show-", "with-"].iter().any(|start| name.starts_with(start));
                let takes_value =
                    word.strip_prefix("--").map_or(word == "aws_secret_access_key", |name| !is_switch(name));
                if takes_value && names_secret(word) { self.after_blank(rest) } else { None }
            }
            _ if rest.starts_with(['=', ':', ' ', '"', '\'', '\\']) && names_secret(word) => self.after_name(rest),
            _ => None,
        };
        self.found.extend(secret.filter(|secret| !secret.is_empty()));
    }

    /// The value in `name=value`, `name: value`, `"name": "value"` or `name = value`.
    fn after_name(&self, rest: &str) -> Option<Range<usize>> {
        let unquoted = rest.strip_prefix('\\').unwrap_or(rest).strip_prefix(['"', '\'']).unwrap_or(rest);
        let value = match (unquoted.strip_prefix('='), unquoted.strip_prefix(':'), unquoted.strip_prefix(" = ")) {
            (Some(value), ..) => value,
            (_, Some(value), _) | (.., Some(value)) => value.trim_start_matches(' '),
            _ => return None,
        };
        let first = leading(value, is_name);
        let after_first = self.from(self.offset(value) + first.len());
        if after_first.starts_with(' ') && AUTHORIZATION_SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(first))
        {
            return self.after_blank(after_first);
        }
        if value.starts_with([':', '=']) || rest.starts_with(":-}") || rest.starts_with(":+") {
            None
        } else {
            self.value(value)
        }
    }

    fn after_blank(&self, rest: &str) -> Option<Range<usize>> {
        self.value(
            rest.strip_prefix(' ')
                .map(|value| value.trim_start_matches(' '))
                .filter(|value| !value.starts_with('-'))?,
        )
    }

    /// The password in `-u name:password`. Two numbers are a user and a group.
    fn after_user(&self, rest: &str) -> Option<Range<usize>> {
        let pair = rest.strip_prefix([' ', '='])?;
        let pair = pair.strip_prefix(['"', '\'']).unwrap_or(pair);
        let name = leading(pair, |character| is_name(character) || character == '@');
        let password = self.from(self.offset(pair) + name.len()).strip_prefix(':')?;
        if name.parse::<u32>().is_ok() { None } else { self.value(password) }
    }

    /// The secret at the start of `rest`, unless it is a variable, a substitution, a call or a path.
    fn value(&self, rest: &str) -> Option<Range<usize>> {
        let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''));
        let inner = ["\\\"", "\"", "'", "$'"].iter().find_map(|opening| rest.strip_prefix(opening)).unwrap_or(rest);
        let is_literal = rest.starts_with("'$") && self.quoting.open.is_none();
        let is_other = ["$", "/", "./", "../", "~", "{", "["].iter().any(|start| inner.starts_with(start));
        if is_other && !is_literal && !starts_with_base64(inner) {
            return None;
        }
        let start = self.offset(inner);
        let quoting = self.quoting.after(self.text.get(self.at..self.offset(rest)).unwrap_or_default());
        let opens = |quote: &char| quoting.open != u8::try_from(*quote).ok();
        let is_data = |quoted: &&str| {
            !quoted.contains(|character| character == '$' || ends_word(character))
                || (quoting.shields(quoted) && !self.pipes_into_shell.get_or_init(|| pipes_into_shell(self.text)))
        };
        if let Some(quoted) = quote.filter(opens).and_then(|quote| quoted_secret(inner, quote)).filter(is_data) {
            return Some(start..start + quoted.len());
        }
        let is_call = self.from(start + leading(inner, is_name).len()).starts_with('(');
        // An unquoted variable may split into further words, and one of those may be a command.
        (!is_call).then(|| start..start + leading(inner, |character| character != '$' && !ends_word(character)).len())
    }

    /// The password in `scheme://name:password@host`, or a long name that stands alone.
    fn url_password(&self, start: usize) -> Option<Range<usize>> {
        let authority = leading(self.from(start), |character| character != '/' && !ends_word(character));
        // What follows the colon is no port, so it starts a password that holds a slash.
        let is_cut = |(_, port): (&str, &str)| port.starts_with(is_name) && port.parse::<u16>().is_err();
        let authority = match !authority.contains(['@', '[']) && authority.split_once(':').is_some_and(is_cut) {
            true => leading(self.text.get(start..self.text.floor_char_boundary(start + LONGEST_CREDENTIALS))?, |own| {
                !ends_word(own)
            }),
            false => authority,
        };
        let (credentials, _host) = authority.rsplit_once('@')?;
        let password = match credentials.split_once(':') {
            Some((name, _)) if is_key(name) => credentials,
            Some((_, password)) => password,
            None => Some(credentials).filter(|name| name.len() >= SHORTEST_KEY)?,
        };
        let end = start + credentials.len();
        (!password.starts_with('$')).then_some(end - password.len()..end)
    }

    /// The lines of Base64 after `BEGIN … PRIVATE KEY`. Only the last may be short.
    fn private_key(&mut self) {
        let (mut rest, mut lines) = (self.from(self.at), 0);
        while let Some(line) = ["\n", "\r\n", "\\n"].iter().find_map(|line_break| rest.strip_prefix(line_break)) {
            let line = line.trim_start_matches([' ', '\t']);
            let start = self.offset(line);
            let end =
                start + leading(line, |character| character.is_ascii_alphanumeric() || "+/=".contains(character)).len();
            rest = self.from(end);
            let is_last = lines > 0
                && end > start
                && (end - start).is_multiple_of(4)
                && rest.trim_start_matches(['\n', '\r', ' ', '\\', 'n']).starts_with("-----END");
            if end - start < 2 * SHORTEST_KEY && !is_last {
                break;
            }
            self.found.push(start..end);
            lines += 1;
        }
    }
}

/// All of a quoted value, if it is one word that runs nothing, or words with no shell syntax among them.
fn quoted_secret(inner: &str, quote: char) -> Option<&str> {
    let word =
        leading(inner, |character| character != quote && !character.is_whitespace() && !"`(".contains(character));
    let phrase = leading(inner, |character| character != quote && !is_syntax(character));
    [word, phrase].into_iter().find(|secret| inner.get(secret.len()..).is_some_and(|rest| rest.starts_with(quote)))
}

fn leading(text: &str, keep: impl Fn(char) -> bool) -> &str {
    text.split(|character| !keep(character)).next().unwrap_or_default()
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn is_syntax(character: char) -> bool {
    matches!(character, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '`' | '\n')
}

pub fn ends_word(character: char) -> bool {
    is_syntax(character) || character.is_whitespace() || matches!(character, '"' | '\'' | '\\')
}

#[cfg(test)]
mod tests;
