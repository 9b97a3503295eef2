//! What the user adds to the built-in word lists, under `[redaction]` and `[agents]`.
//!
//! Text is masked in places that hold no settings, such as the message about settings that do not load. So the
//! additions belong to the process: they are those of the file as it was last read.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, PoisonError, RwLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::Settings;

static LAST_READ: RwLock<Option<Arc<Additions>>> = RwLock::new(None);

#[derive(Debug, Default)]
pub struct Additions {
    pub redaction: RedactionLists,
    pub agents: AgentVariables,
}

/// The keys of `rules/redaction.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionLists {
    pub secret_names: Vec<ListedWord>,
    pub secret_suffixes: Vec<ListedWord>,
    pub secret_qualifiers: Vec<ListedWord>,
    pub describing_suffixes: Vec<ListedWord>,
    pub query_secrets: Vec<ListedWord>,
    pub webhook_words: Vec<ListedWord>,
    pub secret_readers: Vec<ListedWord>,
    pub secret_files: Vec<ListedWord>,
    pub template_suffixes: Vec<ListedWord>,
    pub content_fields: Vec<ListedWord>,
    pub secret_fields: Vec<ListedWord>,
    pub secret_operands: Vec<ListedWord>,
    pub key_prefixes: Vec<ListedWord>,
    pub authorization_schemes: Vec<ListedWord>,
    pub password_options: BTreeMap<ListedWord, ListedWord>,
    pub user_options: Vec<ListedWord>,
    pub user_cluster_programs: Vec<ListedWord>,
    pub label_options: Vec<ListedWord>,
    pub switch_prefixes: Vec<ListedWord>,
    pub rereading_words: Vec<ListedWord>,
}

/// The keys of `rules/agent-variables.toml` that tell an agent's command.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentVariables {
    pub session_variables: Vec<ListedWord>,
    pub marker_variables: BTreeMap<ListedWord, ListedWord>,
}

/// An entry of a list. An empty one would match every word, and one with other characters, such as `acme_*`, none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ListedWord(String);

impl Additions {
    /// Reads the settings only if this process has not yet.
    pub fn current() -> Arc<Self> {
        let last_read = || LAST_READ.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(additions) = last_read() {
            return additions;
        }
        Self::reload();
        last_read().unwrap_or_default()
    }

    /// For a process that outlives an edit of the settings, as the page's server does.
    pub fn reload() {
        // Whoever needs the other settings reports a fault in them.
        let _ = Settings::load();
    }

    pub(super) fn make_current(self) {
        *LAST_READ.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(self));
    }

    /// What can still be read of settings with a mistake. Calls are then refused, and logged, and the user's secrets
    /// must stay out of those records too.
    pub(super) fn salvaged(text: &str) -> Self {
        let (file, _errors) = DeTable::parse_recoverable(text);
        Self { redaction: valid_keys(file.get_ref(), "redaction"), agents: valid_keys(file.get_ref(), "agents") }
    }
}

/// The table `name`, without those of its keys that are unknown or have a bad value.
fn valid_keys<T: DeserializeOwned + Default>(file: &DeTable, name: &str) -> T {
    let decode = |table: DeTable| T::deserialize(Deserializer::from(Spanned::new(0..0, table)));
    let Some(table) = file.get(name).and_then(|value| value.get_ref().as_table()) else { return T::default() };
    let valid = table.clone().into_iter().filter(|entry| decode(DeTable::from_iter([entry.clone()])).is_ok());
    decode(valid.collect()).unwrap_or_default()
}

/// A built-in list, and then the user's additions to it.
pub fn extended<'a>(built_in: &'a [&'a str], added: &'a [ListedWord]) -> impl Iterator<Item = &'a str> {
    built_in.iter().copied().chain(added.iter().map(Deref::deref))
}

/// The same for a table.
pub fn extended_pairs<'a>(
    built_in: &'a [(&'a str, &'a str)],
    added: &'a BTreeMap<ListedWord, ListedWord>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    built_in.iter().copied().chain(added.iter().map(|(key, value)| (&**key, &**value)))
}

impl TryFrom<String> for ListedWord {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if is_plain && word.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
            Ok(Self(word))
        } else {
            Err("expected one word of ASCII letters and digits, which may also hold `_`, `-` and `.`, but no wildcard")
        }
    }
}

impl Deref for ListedWord {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
