//! What the person is told of their answer. An approved call can still be refused, so its caller has the last word.

use std::fmt;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Resolution;
use super::socket::Watcher;
use crate::audit::{DecidedBy, Outcome};
use crate::redaction::redact;

/// A caller confirms within milliseconds, unless it is stopped or has many files to save.
const PATIENCE: Duration = Duration::from_secs(3);

/// The line by which a caller tells the watcher what came of its call.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LastWord {
    Runs,
    Refused(String),
}

/// The watcher that was asked about a call, if one was.
#[derive(Default)]
pub struct Answerer(pub(super) Option<Watcher>);

/// The error for an approval that was taken, but runs nothing. It holds the cause.
#[derive(Debug)]
pub struct NotRun(pub(super) String);

impl Answerer {
    pub fn tell(self, resolution: &Resolution) {
        let Some(watcher) = self.0 else { return };
        watcher.tell(&match (resolution.outcome, resolution.decided_by, &resolution.reason) {
            (Outcome::Allow, ..) => LastWord::Runs,
            (_, DecidedBy::FailClosed, Some(reason)) => LastWord::Refused(redact(reason).into()),
            (_, DecidedBy::Policy, _) => LastWord::Refused("the policy now denies it".into()),
            _ => LastWord::Refused("it was denied meanwhile".into()),
        });
    }
}

/// The `receipt` for an approval that a caller has been sent, once that has had its last word.
pub(super) fn confirmed(receipt: String, last_word: &Receiver<LastWord>) -> Result<String> {
    match last_word.recv_timeout(PATIENCE) {
        Ok(LastWord::Runs) => Ok(receipt),
        Ok(LastWord::Refused(cause)) => Err(NotRun(cause).into()),
        Err(_) => Ok(format!("{receipt} The caller has not confirmed that it runs: `vetsh log` will tell.")),
    }
}

/// The sentence for an error that answering gave.
pub fn unanswered(error: &anyhow::Error) -> String {
    if error.is::<NotRun>() { format!("{error}.") } else { format!("Not answered: {error:#}.") }
}

impl fmt::Display for NotRun {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Approved, but it did not run: {}", self.0)
    }
}

impl std::error::Error for NotRun {}
