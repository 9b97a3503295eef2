//! Finding the secrets of a text, in one pass over its words.

use std::cell::OnceCell;
use std::ops::Range;

use super::quoting::{Quoting, pipes_into_shell};
use super::signs::{SHORTEST_KEY, Signs, starts_with_base64};

/// How far a URL is searched for its `@` past a slash. A bound keeps the pass linear.
const LONGEST_CREDENTIALS: usize = 256;

/// Where the secrets are, in order and apart.
pub fn secrets(signs: Signs, text: &str) -> Vec<Range<usize>> {
    let mut scan = Scan {
        signs,
        text,
        at: 0,
        quoting: Quoting::default(),
        pipes_into_shell: OnceCell::new(),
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
        }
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
        context.previous_word = word;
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
            self.url_password(self.at + "://".len())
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
            self.context.password_program = None;
            let after_option = self.from(start + length);
            let attached = after_option.strip_prefix('=').filter(|_| length > "-p".len()).unwrap_or(after_option);
            self.after_blank(after_option).or_else(|| self.value(attached))
        } else if rest.starts_with(' ') && !rest.starts_with(" = ") {
            // --token SECRET
            if signs.precedes_secret(word) { self.after_blank(rest) } else { None }
        } else if rest.starts_with(['=', ':', ' ', '"', '\'', '\\']) && signs.names_secret(word) {
            // TOKEN=SECRET, "token": "SECRET"
            self.after_name(rest)
        } else {
            None
        }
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
                || (quoting.shields(quoted)
                    && !self.pipes_into_shell.get_or_init(|| pipes_into_shell(self.signs, self.text)))
        };
        if let Some(quoted) = quote.filter(opens).and_then(|quote| quoted_secret(inner, quote)).filter(is_data) {
            return Some(start..start + quoted.len());
        }
        let is_call = self.from(start + leading(inner, is_name).len()).starts_with('(');
        // The mask stops at a `$`, since `env TOKEN=x${IFS}reboot` splits into words and runs the last.
        (!is_call).then(|| start..start + leading(inner, |character| character != '$' && !ends_word(character)).len())
    }

    /// The password in `scheme://name:password@host`, or a long name that stands alone.
    fn url_password(&self, start: usize) -> Option<Range<usize>> {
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
            Some((name, _)) if self.signs.is_key(name) => credentials,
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

pub fn is_syntax(character: char) -> bool {
    matches!(character, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '`' | '\n')
}

pub fn ends_word(character: char) -> bool {
    is_syntax(character) || character.is_whitespace() || matches!(character, '"' | '\'' | '\\')
}
