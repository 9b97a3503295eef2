//! Where a secret starts and ends, once a word has announced it.

use std::ops::Range;

use super::{LONGEST_CREDENTIALS, Scan, ends_word, is_name, is_syntax, leading};
use crate::redaction::signs::{SHORTEST_KEY, starts_with_base64};

/// The longest type in `name: type = value`.
const LONGEST_TYPE: usize = 40;

impl Scan<'_> {
    /// `Authorization: Bearer` with nothing after it, as in a pattern that searches for such headers.
    pub(super) fn is_bare_scheme(&self, name: &str, rest: &str) -> bool {
        let Some(value) = rest.strip_prefix(": ").filter(|_| name.eq_ignore_ascii_case("authorization")) else {
            return false;
        };
        let scheme = leading(value, is_name);
        let mut after = value.get(scheme.len()..).unwrap_or_default().chars();
        let ends_here = match after.next() {
            Some('"' | '\'' | '`') => after.next().is_none_or(|next| next.is_whitespace() || ",;)]".contains(next)),
            next => next.is_none(),
        };
        ends_here && self.signs.is_authorization_scheme(scheme)
    }

    /// Both words in `'Authorization: Acme SECRET'`, since either could be the secret.
    pub(super) fn after_unknown_scheme(&self, name: &str, rest: &str) -> Option<Range<usize>> {
        let value = rest.strip_prefix(": ").filter(|_| self.quoting.open.is_some())?;
        let scheme = leading(value, is_name);
        if scheme.is_empty()
            || !name.eq_ignore_ascii_case("authorization")
            || self.signs.is_authorization_scheme(scheme)
        {
            return None;
        }
        let after_scheme = value
            .get(scheme.len()..)
            .filter(|after| after.strip_prefix(' ').is_some_and(|next| next.starts_with(is_name)))?;
        Some(self.offset(value)..self.after_blank(after_scheme)?.end)
    }

    /// The value in `name=value`, `name: value`, `"name": "value"`, `name = value`, `name: type = value` or `'name' => 'value'`.
    pub(super) fn after_name(&self, rest: &str) -> Option<Range<usize>> {
        let unquoted = rest.strip_prefix('\\').unwrap_or(rest).strip_prefix(['"', '\'']).unwrap_or(rest);
        let unquoted = unquoted.strip_prefix(']').unwrap_or(unquoted);
        let value = if let Some(value) = spaced_operator(unquoted) {
            value
        } else if let Some(value) = unquoted.strip_prefix(':') {
            let value = value.trim_start_matches(' ');
            after_type(value).unwrap_or(value)
        } else {
            unquoted.strip_prefix('=')?
        };
        let first = leading(value, is_name);
        let after_first = self.from(self.offset(value) + first.len());
        if after_first.starts_with(' ') && self.signs.is_authorization_scheme(first) {
            return self.after_blank(after_first);
        }
        if value.starts_with([':', '=']) || rest.starts_with(":-}") || rest.starts_with(":+") {
            None
        } else {
            self.value(value)
        }
    }

    pub(super) fn after_blank(&self, rest: &str) -> Option<Range<usize>> {
        self.value(
            rest.strip_prefix(' ')
                .map(|value| value.trim_start_matches(' '))
                .filter(|value| !value.starts_with('-'))?,
        )
    }

    /// The password in `-u name:password`. `docker run -u 1000:1000` has a user and a group instead.
    pub(super) fn after_user(&self, rest: &str) -> Option<Range<usize>> {
        let pair = rest.strip_prefix([' ', '='])?;
        let pair = pair.strip_prefix(['"', '\'']).unwrap_or(pair);
        let name = leading(pair, |character| is_name(character) || character == '@');
        let password = self.from(self.offset(pair) + name.len()).strip_prefix(':')?;
        if name.parse::<u32>().is_ok() { None } else { self.value(password) }
    }

    /// The secret at the start of `rest`, unless it is a variable, a substitution, a call or a path.
    pub(super) fn value(&self, rest: &str) -> Option<Range<usize>> {
        let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''));
        let inner = ["'\\''", "'\"'\"'", "\\\"", "\"", "'", "$'"]
            .iter()
            .find_map(|opening| rest.strip_prefix(opening))
            .unwrap_or(rest);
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
                || (quoting.shields(quoted) && !self.pipes_into_shell())
        };
        if let Some(quoted) = quote.filter(opens).and_then(|quote| quoted_secret(inner, quote)).filter(is_data) {
            return Some(start..start + quoted.len());
        }
        let is_call = self.from(start + leading(inner, is_name).len()).starts_with('(');
        // The mask stops at a `$`, since `env TOKEN=x${IFS}reboot` splits into words and runs the last.
        (!is_call).then(|| start..start + leading(inner, |character| character != '$' && !ends_word(character)).len())
    }

    /// The password in `scheme://name:password@host`, or a name that stands alone: on the web that is a token, and
    /// elsewhere, as in `ssh://git@host`, only if it is long.
    pub(super) fn url_password(&self, start: usize, is_web: bool) -> Option<Range<usize>> {
        let authority = leading(self.from(start), |character| character != '/' && !ends_word(character));
        // In `postgres://app:a/b@db` the `a` is no port, so the slash is part of a password and the `@` comes later.
        let is_no_port = |(_, port): (&str, &str)| port.starts_with(is_name) && port.parse::<u16>().is_err();
        let authority = if !authority.contains(['@', '[']) && authority.split_once(':').is_some_and(is_no_port) {
            let end = self.text.floor_char_boundary(start + LONGEST_CREDENTIALS);
            leading(self.text.get(start..end)?, |character| !ends_word(character))
        } else {
            authority
        };
        let (credentials, _host) = authority.rsplit_once('@')?;
        let password = match credentials.split_once(':') {
            Some((name, password))
                if self.signs.is_key(name) || (is_web && matches!(password, "" | "x-oauth-basic")) =>
            {
                credentials
            }
            Some((_, password)) => password,
            None => Some(credentials).filter(|name| is_web || name.len() >= SHORTEST_KEY)?,
        };
        let end = start + credentials.len();
        (!password.starts_with('$')).then_some(end - password.len()..end)
    }

    /// The lines of Base64 after `BEGIN … PRIVATE KEY`. Only the last may be short.
    pub(super) fn private_key(&mut self) {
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

/// What follows an operator that assigns in a programming language: ` = `, or `:=`, `=>` or ` : ` before a string.
pub fn spaced_operator(rest: &str) -> Option<&str> {
    let operator = rest.trim_start_matches(' ');
    let is_spaced = operator.len() < rest.len();
    if is_spaced && let Some(value) = operator.strip_prefix("= ") {
        return Some(value.trim_start_matches(' '));
    }
    let value = ["=>", ":=", ":", "="]
        .iter()
        .take(if is_spaced { 4 } else { 2 })
        .find_map(|sign| operator.strip_prefix(sign))?;
    Some(value.trim_start_matches(' ')).filter(|value| value.starts_with(['"', '\'', '\\']))
}

/// What follows `str = ` or `Optional[str] = `.
fn after_type(text: &str) -> Option<&str> {
    let head = text.get(..text.floor_char_boundary(LONGEST_TYPE))?;
    let (written, _) = head.split_once(" = ")?;
    let is_type = written.chars().all(|character| is_name(character) || "[]<>&|? ".contains(character));
    text.get(written.len() + " = ".len()..).filter(|_| is_type)
}

/// All of a quoted value, if it is one word that runs nothing, or words with no shell syntax among them.
fn quoted_secret(inner: &str, quote: char) -> Option<&str> {
    let word =
        leading(inner, |character| character != quote && !character.is_whitespace() && !"`(".contains(character));
    let phrase = leading(inner, |character| character != quote && !is_syntax(character));
    [word, phrase].into_iter().find(|secret| inner.get(secret.len()..).is_some_and(|rest| rest.starts_with(quote)))
}
