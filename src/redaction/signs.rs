//! The names and shapes that give a secret away: `rules/redaction.toml`, with what the user's settings add to it.

use crate::model::word_lists::redaction as built_in;
use crate::settings::{ListedWord, RedactionLists, extended, extended_pairs};

/// No key of a well-known service is shorter than this.
pub const SHORTEST_KEY: usize = 20;
/// A user's own tokens may be shorter, so there it is enough that this many characters follow the prefix.
const SHORTEST_KEY_BODY: usize = 8;
/// A longer word is no name, and trying each of its pieces would not be linear.
const LONGEST_NAME: usize = 80;

#[derive(Clone, Copy)]
pub struct Signs<'a> {
    pub added: &'a RedactionLists,
}

impl<'a> Signs<'a> {
    /// Whether `word` is a secret by its shape alone, as `ghp_…` is.
    pub fn is_key(self, word: &str) -> bool {
        let is_known = word.len() >= SHORTEST_KEY && built_in::KEY_PREFIXES.iter().any(|start| word.starts_with(start));
        let mut bodies = self.added.key_prefixes.iter().filter_map(|start| word.strip_prefix(&**start));
        let has_prefix = is_known || bodies.any(|body| body.len() >= SHORTEST_KEY_BODY);
        // Without a digit or a capital it is a name, such as `sk-learn-with-a-long-name`.
        has_prefix && word.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    }

    /// Whether a variable, option, header or field of this name holds a secret.
    pub fn names_secret(self, name: &str) -> bool {
        if self.ends_in_secret(name) {
            return true;
        }
        let Some((_, last)) = name.rsplit_once(['_', '-']).filter(|_| name.len() <= LONGEST_NAME) else { return false };
        let is_capitals = !name.contains(|character: char| character.is_lowercase() || character == '.');
        if is_capitals && is_listed(last, built_in::DESCRIBING_SUFFIXES, &self.added.describing_suffixes) {
            return false;
        }
        let mut rest = name;
        while let Some((start, last)) = rest.rsplit_once(['_', '-']) {
            if !is_capitals && !self.is_qualifier(last) {
                return false;
            } else if self.ends_in_secret(start) {
                return true;
            }
            rest = start;
        }
        false
    }

    fn is_qualifier(self, word: &str) -> bool {
        word.parse::<u8>().is_ok() || is_listed(word, built_in::SECRET_QUALIFIERS, &self.added.secret_qualifiers)
    }

    /// A number may follow, as in `PASSWORD2`.
    fn ends_in_secret(self, name: &str) -> bool {
        let name = name.trim_end_matches(|character: char| character.is_ascii_digit());
        extended(built_in::SECRET_NAMES, &self.added.secret_names).any(|ending| ends_loosely(name, ending))
            || extended(built_in::SECRET_SUFFIXES, &self.added.secret_suffixes).any(|suffix| name.ends_with(suffix))
    }

    /// [`Self::names_secret`], for a key of a JSON object.
    pub fn is_secret_field(self, key: &str) -> bool {
        self.names_secret(key) || is_listed(key, built_in::SECRET_FIELDS, &self.added.secret_fields)
    }

    pub fn is_query_secret(self, name: &str) -> bool {
        extended(built_in::QUERY_SECRETS, &self.added.query_secrets).any(|listed| listed.eq_ignore_ascii_case(name))
    }

    pub fn is_webhook_word(self, word: &str) -> bool {
        is_listed(word, built_in::WEBHOOK_WORDS, &self.added.webhook_words)
    }

    /// Whether a command with this word takes a secret on its input.
    pub fn reads_secret(self, word: &str) -> bool {
        is_listed(word, built_in::SECRET_READERS, &self.added.secret_readers)
    }

    pub fn is_secret_file(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_of_kind = |kind: &str| {
            let is_variant = || name.strip_prefix(kind).is_some_and(|rest| rest.starts_with('.'));
            name == kind || (kind.starts_with('.') && (name.ends_with(kind) || is_variant()))
        };
        extended(built_in::SECRET_FILES, &self.added.secret_files).any(is_of_kind)
            && !extended(built_in::TEMPLATE_SUFFIXES, &self.added.template_suffixes).any(|end| name.ends_with(end))
    }

    /// Whether a tool's argument of this name holds a file's text.
    pub fn is_content_field(self, key: &str) -> bool {
        is_listed(key, built_in::CONTENT_FIELDS, &self.added.content_fields)
    }

    /// Whether the next word is a secret, as after `--token`.
    pub fn precedes_secret(self, word: &str) -> bool {
        if is_listed(word, built_in::SECRET_OPERANDS, &self.added.secret_operands) {
            return true;
        }
        let mut switches = extended(built_in::SWITCH_PREFIXES, &self.added.switch_prefixes);
        word.starts_with("--") && self.names_secret(word) && !switches.any(|start| word.starts_with(start))
    }

    pub fn is_authorization_scheme(self, word: &str) -> bool {
        extended(built_in::AUTHORIZATION_SCHEMES, &self.added.authorization_schemes)
            .any(|scheme| scheme.eq_ignore_ascii_case(word))
    }

    pub fn has_password_option(self, program: &str) -> bool {
        built_in::PASSWORD_OPTIONS.iter().any(|(listed, _)| is_same(listed, program))
            || self.added.password_options.keys().any(|listed| **listed == *program)
    }

    /// If `word` is the option that gives `program` a password, the length of the option itself. A short option may
    /// have the password attached, as in `-psecret`.
    pub fn password_option_length(self, program: &str, word: &str) -> Option<usize> {
        let is_short = |option: &str| option.len() == 2 && option.starts_with('-');
        let mut options = self
            .password_options()
            .filter(|(listed, _)| *listed == program)
            .flat_map(|(_, options)| options.split(' '));
        options.find(|option| word == *option || (is_short(option) && word.starts_with(option))).map(str::len)
    }

    /// Whether the option takes `name:password`.
    pub fn is_user_option(self, word: &str) -> bool {
        is_listed(word, built_in::USER_OPTIONS, &self.added.user_options)
    }

    /// Whether the program takes `-u` among other short options, as in `curl -su name:password`.
    pub fn clusters_user_option(self, program: &str) -> bool {
        is_listed(program, built_in::USER_CLUSTER_PROGRAMS, &self.added.user_cluster_programs)
    }

    /// Whether the next word only names something, so it is no program even if one has that name.
    pub fn is_label_option(self, word: &str) -> bool {
        is_listed(word, built_in::LABEL_OPTIONS, &self.added.label_options)
    }

    /// Whether quoted text after this word is read again as commands.
    pub fn rereads(self, word: &str) -> bool {
        is_listed(word, built_in::REREADING_WORDS, &self.added.rereading_words)
    }

    fn password_options(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        extended_pairs(built_in::PASSWORD_OPTIONS, &self.added.password_options)
    }
}

/// Tells a key that happens to start with a slash from a path.
pub fn starts_with_base64(text: &str) -> bool {
    let start = text.as_bytes().get(..2 * SHORTEST_KEY).unwrap_or_default();
    start.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
        && start.iter().filter(|byte| byte.is_ascii_uppercase()).count() > start.len() / 5
}

fn is_listed(word: &str, built_in: &[&str], added: &[ListedWord]) -> bool {
    built_in.iter().any(|listed| is_same(listed, word)) || added.iter().any(|listed| **listed == *word)
}

/// Every word of a text meets several lists, and the first byte settles most comparisons without a call to `memcmp`.
fn is_same(listed: &str, word: &str) -> bool {
    listed.len() == word.len() && listed.as_bytes().first() == word.as_bytes().first() && listed == word
}

/// Ignores case, `_` and `-`, so that `X-Api-Key` ends in `apikey`.
fn ends_loosely(name: &str, ending: &str) -> bool {
    let is_letter = |byte: &u8| !matches!(byte, b'_' | b'-');
    let mut letters = name.bytes().rev().filter(is_letter);
    let mut wanted = ending.bytes().rev().filter(is_letter);
    wanted.all(|wanted| letters.next().is_some_and(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
