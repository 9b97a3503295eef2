//! What a person or an approver program says to a question.

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};

use super::Question;
use super::store::Version;
use crate::audit::{GrantScope, Outcome};
use crate::manage::propose::Pick;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "answer", rename_all = "lowercase")]
pub enum Answer {
    Once,
    Session,
    /// Adds the rules of one of the question's offers to the policy.
    Always(Pick),
    /// A plain "no". It lasts for the agent's session, or for a short while if the agent names none.
    Deny {
        #[serde(default, deserialize_with = "typed_message")]
        message: Option<String>,
    },
    /// A denial that lasts until it is lifted.
    Never {
        #[serde(default, deserialize_with = "typed_message")]
        message: Option<String>,
    },
}

/// An answer as it travels from a watcher or an approver program.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    #[serde(default)]
    version: Version,
    fingerprint: String,
    decision: Outcome,
    scope: Option<GrantScope>,
    message: Option<String>,
}

impl Answer {
    pub fn denial(message: &str) -> Self {
        Self::Deny { message: unless_blank(message) }
    }

    pub fn never(message: &str) -> Self {
        Self::Never { message: unless_blank(message) }
    }

    pub fn is_approval(&self) -> bool {
        !matches!(self, Self::Deny { .. } | Self::Never { .. })
    }

    pub fn outcome(&self) -> Outcome {
        if self.is_approval() { Outcome::Allow } else { Outcome::Deny }
    }

    /// How far an approval reaches.
    pub fn scope(&self) -> Option<GrantScope> {
        match self {
            Self::Once | Self::Always(_) => Some(GrantScope::Once),
            Self::Session => Some(GrantScope::Session),
            Self::Deny { .. } | Self::Never { .. } => None,
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Deny { message } | Self::Never { message } => message.as_deref(),
            Self::Once | Self::Session | Self::Always(_) => None,
        }
    }
}

fn unless_blank(message: &str) -> Option<String> {
    Some(message.trim().to_owned()).filter(|message| !message.is_empty())
}

fn typed_message<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.as_deref().and_then(unless_blank))
}

impl Question {
    /// How long a plain "no" to it would last.
    pub fn denial_lasts(&self) -> &'static str {
        if self.session.is_some() { "for this session" } else { "for a while" }
    }
}

impl Reply {
    pub fn new(question: &Question, answer: &Answer) -> Self {
        Self {
            version: Version,
            fingerprint: question.fingerprint.clone(),
            decision: answer.outcome(),
            scope: answer.scope(),
            message: answer.message().map(String::from),
        }
    }

    /// An approver program's denial lasts until it is lifted. A watcher has stored its own, whatever that lasts for.
    pub(super) fn answer_to(self, question: &Question) -> Result<Answer> {
        ensure!(self.fingerprint == question.fingerprint, "the answer names another fingerprint");
        ensure!(self.decision != Outcome::Ask, "the approver left it open");
        Ok(match (self.decision, self.scope) {
            (Outcome::Allow, Some(GrantScope::Session)) if question.session.is_some() => Answer::Session,
            (Outcome::Allow, _) => Answer::Once,
            _ => Answer::never(&self.message.unwrap_or_default()),
        })
    }
}
