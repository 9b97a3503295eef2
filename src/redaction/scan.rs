//! Finding the secrets of a text, in one pass over its words.

use std::cell::OnceCell;
use std::ops::Range;

use super::quoting::{Quoting, pipes_into_shell};
use super::random::{mentions_decoding, random_token};
use super::signs::{SHORTEST_KEY, Signs, starts_with_base64};

/// How far a URL is searched for its `@` past a slash. A bound keeps the pass linear.
const LONGEST_CREDENTIALS: usize = 256;
/// The longest type in `name: type = value`.
const LONGEST_TYPE: usize = 40;
/// A shorter path, such as that of `/hooks/42`, is no secret.
const SHORTEST_WEBHOOK: usize = 8;

/// Where the secrets are, in order and apart.
pub fn secrets(signs: Signs, text: &str) -> Vec<Range<usize>> {
    let mut scan = Scan {
        signs,
        text,
        at: 0,
        quoting: Quoting::default(),
        pipes_into_shell: OnceCell::new(),
        mentions_decoding: OnceCell::new(),
        context: Context::default(),
        found: Vec::new(),
    };
    while let Some(byte) = text.as_bytes().get(scan.at) {
        if is_name(char::from(*byte)) { scan.word() } else { scan.punctuation(*byte) }
    }
    scan.found
}

struct Scan<'a> {
    signs: Signs<'a>,
    text: &'a str,
    at: usize,
    quoting: Quoting,
    pipes_into_shell: OnceCell<bool>,
    mentions_decoding: OnceCell<bool>,
    context: Context<'a>,
    found: Vec<Range<usize>>,
}

/// What the earlier words of a command say about the later ones.
#[derive(Default)]
struct Context<'a> {
    previous_word: &'a str,
    /// The program whose password option is still to come, such as `mysql`.
    password_program: Option<&'a str>,
    /// The program takes `-u` among other short options, as `curl` does.
    clusters_user_option: bool,
    /// The quotes that are open hold a `Cookie` header, in which every value is a secret.
    in_cookies: bool,
    /// No blank has come since a `://`.
    in_url: bool,
    /// SQL's `IDENTIFIED` has come, so a password follows `BY`.
    is_identifying: bool,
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
            self.context.password_program = None;
            self.context.clusters_user_option &= self.quoting.open.is_some();
        }
        self.context.in_url &= !byte.is_ascii_whitespace();
        self.context.in_cookies &= self.quoting.open.is_some() && byte != b'\n';
    }

    fn word(&mut self) {
        let start = self.at;
        self.at += self.from(start).bytes().take_while(|byte| is_name(char::from(*byte))).count();
        let word = self.text.get(start..self.at).unwrap_or_default();
        if self.found.last().is_some_and(|last| start < last.end) {
            return;
        }
        self.note(word);
        if word == "KEY-----" && self.text.get(..start).is_some_and(|before| before.ends_with("PRIVATE ")) {
            self.private_key();
        } else if let Some(secret) = self.secret_at(word, start).filter(|secret| !secret.is_empty()) {
            self.found.push(secret);
        } else {
            self.found.extend(self.random_token(start));
        }
        self.context.previous_word = word;
    }

    /// Keeps what `word`, which was just read, says about the rest of its command.
    fn note(&mut self, word: &'a str) {
        let (signs, rest) = (self.signs, self.from(self.at));
        if signs.rereads(word) {
            self.quoting.expect_rereading();
        }
        let context = &mut self.context;
        if signs.has_password_option(word) && !signs.is_label_option(context.previous_word) {
            context.password_program = Some(word);
        }
        context.clusters_user_option |= signs.clusters_user_option(word);
        context.in_cookies |= rest.starts_with(':') && word.eq_ignore_ascii_case("cookie");
        context.in_url |= rest.starts_with("://");
        context.is_identifying |= word.eq_ignore_ascii_case("identified");
    }

    /// What is decoded or piped into a shell may be a command, however random it looks.
    fn random_token(&self, start: usize) -> Option<Range<usize>> {
        let token = random_token(self.text, start)?;
        let may_be_code =
            self.pipes_into_shell() || *self.mentions_decoding.get_or_init(|| mentions_decoding(self.text));
        (!may_be_code).then_some(token)
    }

    fn pipes_into_shell(&self) -> bool {
        *self.pipes_into_shell.get_or_init(|| pipes_into_shell(self.signs, self.text))
    }

    /// Whether `word` is SQL's keyword before a password. The `password` in `grep password 'notes.txt'` is not.
    fn precedes_sql_password(&self, word: &str) -> bool {
        let follows_keyword = ["with", "encrypted", "login"]
            .iter()
            .any(|keyword| self.context.previous_word.eq_ignore_ascii_case(keyword));
        let is_password =
            word == "PASSWORD" || (word == "password" && (follows_keyword || self.quoting.open.is_some()));
        is_password || (self.context.is_identifying && word.eq_ignore_ascii_case("by"))
    }

    /// The path at the start of `rest`, if it is more than a route such as `/webhooks/stripe`.
    fn webhook_path(&self, rest: &str) -> Option<Range<usize>> {
        let path = rest.strip_prefix('/')?;
        let is_in_path = |character| character != '$' && !ends_word(character);
        let head = leading(path.get(..path.floor_char_boundary(LONGEST_CREDENTIALS))?, is_in_path);
        let has_code = head.contains(|character: char| character.is_ascii_digit() || character.is_ascii_uppercase());
        let start = self.offset(path);
        (has_code && head.len() >= SHORTEST_WEBHOOK).then(|| start..start + leading(path, is_in_path).len())
    }

    /// The secret that `word` is or announces. Each branch is one kind of secret, and the first that fits decides.
    fn secret_at(&mut self, word: &str, start: usize) -> Option<Range<usize>> {
        let (signs, rest) = (self.signs, self.from(self.at));
        let is_cluster = self.context.clusters_user_option && word.starts_with('-') && !word.starts_with("--");
        if signs.is_key(word) {
            // ghp_SECRET
            Some(start..self.at)
        } else if rest.starts_with("://") {
            // postgres://me:SECRET@host
            self.url_password(self.at + "://".len(), word.ends_with("http") || word.ends_with("https"))
        } else if self.context.in_url && rest.starts_with('/') && signs.is_webhook_word(word) {
            // https://hooks.slack.com/SECRET
            self.webhook_path(rest)
        } else if rest.starts_with('=') && self.text.get(..start)?.ends_with(['?', '&']) && signs.is_query_secret(word)
        {
            // ?key=SECRET
            self.after_name(rest)
        } else if [" '", "('", " \"", " \\\""].iter().any(|opening| rest.starts_with(opening))
            && self.precedes_sql_password(word)
        {
            // PASSWORD 'SECRET', IDENTIFIED BY 'SECRET'. In `"no password "` the quote ends a text.
            let closes = self.quoting.open == Some(b'"') && rest.starts_with(" \"");
            if closes { None } else { self.value(rest.get(1..)?) }
        } else if signs.is_user_option(word) || (is_cluster && word.ends_with('u') && rest.starts_with(' ')) {
            // curl -u me:SECRET, curl -su me:SECRET
            self.after_user(rest)
        } else if is_cluster && word.contains('u') && rest.starts_with(':') {
            // curl -ume:SECRET
            self.after_name(rest)
        } else if self.context.in_cookies && rest.starts_with('=') {
            // 'Cookie: a=b; session=SECRET'
            self.after_name(rest)
        } else if word == "Bearer" {
            // Bearer SECRET, if that is too long to be a word of prose
            self.after_blank(rest).filter(|secret| secret.len() >= SHORTEST_KEY)
        } else if let Some(length) =
            self.context.password_program.and_then(|program| signs.password_option_length(program, word))
        {
            // mysql -pSECRET, sshpass -p SECRET
            // A long option may come again, as `--from-literal` does.
            self.context.password_program.take_if(|_| !word.starts_with("--"));
            let after_option = self.from(start + length);
            let attached = after_option.strip_prefix('=').filter(|_| length > "-p".len()).unwrap_or(after_option);
            self.after_blank(after_option).or_else(|| self.value(attached))
        } else if rest.starts_with(' ') && spaced_operator(rest).is_none() {
            // --token SECRET, config set password SECRET
            let is_set =
                self.context.previous_word == "set" && word.contains(char::is_lowercase) && signs.names_secret(word);
            if is_set || signs.precedes_secret(word) { self.after_blank(rest) } else { None }
        } else if rest.starts_with(['=', ':', ' ', '"', '\'', '\\']) && signs.names_secret(word) {
            // TOKEN=SECRET, "token": "SECRET"
            self.after_unknown_scheme(word, rest).or_else(|| self.after_name(rest))
        } else {
            None
        }
    }

    /// Both words in `'Authorization: Acme SECRET'`, since either could be the secret.
    fn after_unknown_scheme(&self, name: &str, rest: &str) -> Option<Range<usize>> {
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
    fn after_name(&self, rest: &str) -> Option<Range<usize>> {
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

    fn after_blank(&self, rest: &str) -> Option<Range<usize>> {
        self.value(
            rest.strip_prefix(' ')
                .map(|value| value.trim_start_matches(' '))
                .filter(|value| !value.starts_with('-'))?,
        )
    }

    /// The password in `-u name:password`. `docker run -u 1000:1000` has a user and a group instead.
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
    fn url_password(&self, start: usize, is_web: bool) -> Option<Range<usize>> {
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

/// What follows an operator that assigns in a programming language: ` = `, or `:=`, `=>` or ` : ` before a string.
fn spaced_operator(rest: &str) -> Option<&str> {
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

pub fn leading(text: &str, keep: impl Fn(char) -> bool) -> &str {
    text.split(|character| !keep(character)).next().unwrap_or_default()
}

pub fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

pub fn is_syntax(character: char) -> bool {
    matches!(character, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '`' | '\n')
}

pub fn ends_word(character: char) -> bool {
    is_syntax(character) || character.is_whitespace() || matches!(character, '"' | '\'' | '\\')
}
