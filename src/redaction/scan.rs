//! Finding the secrets of a text, in one pass over its words.

mod values;

use std::cell::OnceCell;
use std::ops::Range;

use super::quoting::{Quoting, pipes_into_shell};
use super::random::{mentions_decoding, random_token};
use super::signs::{SHORTEST_KEY, Signs};
use values::spaced_operator;

/// How far a URL is searched for its `@` past a slash. A bound keeps the pass linear.
const LONGEST_CREDENTIALS: usize = 256;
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
        } else if self.is_bare_scheme(word, rest) {
            None
        } else if rest.starts_with(['=', ':', ' ', '"', '\'', '\\']) && signs.names_secret(word) {
            // TOKEN=SECRET, "token": "SECRET"
            self.after_unknown_scheme(word, rest).or_else(|| self.after_name(rest))
        } else {
            None
        }
    }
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
