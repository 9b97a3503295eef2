//! A request's parts as they are shown and logged.
//!
//! A part has its variables expanded, so `TOKEN=…; deploy "$TOKEN"` carries the secret to where nothing marks it as one.

use std::cell::OnceCell;

use super::PartSummary;
use crate::analysis::programs::Catalog;
use crate::analysis::tools::{shell_text, strings};
use crate::model::parts::{Action, Part};
use crate::model::request::Request;
use crate::model::text::{Text, TextBuf};
use crate::policy::JudgedPart;
use crate::redaction::{MASK, ends_word, redact, spreadable_secrets};

/// Masks the secrets of one request wherever its parts have them.
pub struct Masker<'a> {
    request: &'a Request,
    secrets: OnceCell<Vec<&'a str>>,
}

impl<'a> Masker<'a> {
    pub fn of(request: &'a Request) -> Self {
        Self { request, secrets: OnceCell::new() }
    }

    pub fn summary(&self, JudgedPart { part, ruling }: &JudgedPart) -> PartSummary {
        PartSummary {
            kind: part.kind().into(),
            text: self.text(part),
            decision: ruling.decision,
            rule: ruling.rule.clone(),
            reason: ruling.reason.as_deref().map(|reason| redact(reason).into()),
        }
    }

    /// A command's words, quoted where they need it, or a file's real path. A program or a file is never masked for
    /// sharing its name with a secret, since that would hide what is done.
    pub fn text(&self, part: &Part) -> String {
        let Action::Run(invocation) = &part.action else { return redact(&part.resolved()).into() };
        let (program, arguments) = invocation.words.split_at_checked(1).unwrap_or_default();
        let masked = |word: &TextBuf| self.without_secrets(word.encoded());
        let words = program.iter().map(|name| name.encoded().to_owned()).chain(arguments.iter().map(masked));
        redact(&Text::new(&words.map(|word| quoted(&word)).collect::<Vec<_>>().join(" ")).shown()).into()
    }

    /// [`Self::text`], if it leaves out anything.
    pub fn masked(&self, part: &Part) -> Option<String> {
        Some(self.text(part)).filter(|text| text.contains(MASK))
    }

    /// `text` with the request's secrets masked, even where nothing around them gives them away.
    pub fn without_secrets(&self, text: &str) -> String {
        self.secrets().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// Whether `text` holds one of the request's secrets.
    pub fn finds_secret_in(&self, text: &str) -> bool {
        self.secrets().iter().any(|secret| text.contains(secret))
    }

    fn secrets(&self) -> &[&'a str] {
        self.secrets.get_or_init(|| match shell_text(self.request, &Catalog::default()) {
            Some(command) => spreadable_secrets(command),
            // A policy may describe any argument of another tool as a command.
            None => strings(&self.request.arguments).into_iter().flat_map(spreadable_secrets).collect(),
        })
    }
}

/// Quotes show where a word ends, to a reader and to the masking of a password with a space in it.
fn quoted(word: &str) -> String {
    let is_special = |character: char| ends_word(character) || character == '$';
    if !word.is_empty() && !word.contains(is_special) {
        return word.into();
    }
    let name_length = word.find('=').filter(|end| word.find(is_special).is_some_and(|special| *end < special));
    let (name, value) = word.split_at_checked(name_length.map_or(0, |length| length + 1)).unwrap_or(("", word));
    // `"print('A')"` reads better than `'print('\''A'\'')'`, wherever double quotes keep the text as it is.
    let changes_in_double_quotes = ["$", "`", "\\\\", "\\\"", "\\\n"].iter().any(|special| value.contains(special));
    if value.contains('\'') && !changes_in_double_quotes && !value.ends_with('\\') {
        return format!("{name}\"{}\"", value.replace('"', "\\\""));
    }
    format!("{name}'{}'", value.replace('\'', r"'\''"))
}
