//! What a person or an approver program says to a question.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Question;
use super::store::Version;
use crate::audit::{GrantScope, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "answer", rename_all = "lowercase")]
pub enum Answer {
    Once,
    Session,
    /// Adds the question's rules to the policy.
    Always,
    Deny {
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
        Self::Deny { message: Some(message.trim().to_owned()).filter(|message| !message.is_empty()) }
    }

    pub fn is_approval(&self) -> bool {
        !matches!(self, Self::Deny { .. })
    }

    pub fn outcome(&self) -> Outcome {
        if self.is_approval() { Outcome::Allow } else { Outcome::Deny }
    }

    pub fn scope(&self) -> Option<GrantScope> {
        match self {
            Self::Once | Self::Always => Some(GrantScope::Once),
            Self::Session => Some(GrantScope::Session),
            Self::Deny { .. } => None,
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Deny { message } => message.as_deref(),
            _ => None,
        }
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

    pub(super) fn answer_to(self, question: &Question) -> Result<Answer> {
        ensure!(self.fingerprint == question.fingerprint, "the answer names another fingerprint");
        ensure!(self.decision != Outcome::Ask, "the approver left it open");
        Ok(match (self.decision, self.scope) {
            (Outcome::Allow, Some(GrantScope::Session)) if question.session.is_some() => Answer::Session,
            (Outcome::Allow, _) => Answer::Once,
            _ => Answer::denial(&self.message.unwrap_or_default()),
        })
    }
}
