//! Answers from the page. Each attempt's result is kept, so that a page that lost the reply can learn what happened.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::{Answer, NotRun, Queue, unanswered};

const MOST_KEPT: usize = 1000;
const NEVER_ARRIVED: &str = "Not answered: it did not reach vetsh.";

#[derive(Deserialize)]
pub struct Answering {
    id: String,
    fingerprint: String,
    /// A random name for this press of a button.
    attempt: Option<String>,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Deserialize)]
pub struct Inquiry {
    attempt: String,
    /// The watcher that the attempt was sent to.
    run: String,
}

/// The receipt, or why the request was not answered.
type Outcome = Result<Value, String>;

#[derive(Default)]
pub struct Attempts(Mutex<VecDeque<(String, Outcome)>>);

impl Attempts {
    pub fn answer(&self, queue: &Queue, Answering { id, fingerprint, attempt, answer }: Answering) -> Result<Value> {
        self.once(attempt, || match queue.answer(&id, &fingerprint, &answer) {
            Ok(text) => Ok(json!({"text": text, "isWarning": false})),
            Err(error) if error.is::<NotRun>() => Ok(json!({"text": unanswered(&error), "isWarning": true})),
            Err(error) => Err(unanswered(&error)),
        })
    }

    /// What came of an attempt, or null if it went to an earlier watcher. One that has not arrived is void from now on,
    /// so "not answered" stays true even if it is still on its way.
    pub fn outcome(&self, own_run: &str, Inquiry { attempt, run }: Inquiry) -> Result<Value> {
        if run != own_run {
            return Ok(Value::Null);
        }
        self.once(Some(attempt), || Err(NEVER_ARRIVED.into()))
    }

    /// The lock is held throughout, so an inquiry waits for an attempt that is under way.
    fn once(&self, attempt: Option<String>, act: impl FnOnce() -> Outcome) -> Result<Value> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, outcome)) = kept.iter().find(|(name, _)| Some(name) == attempt.as_ref()) {
            return outcome.clone().map_err(|text| anyhow!(text));
        }
        let outcome = act();
        if let Some(attempt) = attempt {
            kept.push_front((attempt, outcome.clone()));
            kept.truncate(MOST_KEPT);
        }
        outcome.map_err(|text| anyhow!(text))
    }
}
