//! From a request to an authorization: the one way in for the wrapper and for hooks.

mod message;
mod record;

use std::mem::ManuallyDrop;
use std::num::NonZeroU64;

use anyhow::Result;
use serde_json::Value;

pub use message::failure;

use crate::approval::{Resolution, ask, binding};
use crate::audit::{self, DecidedBy, Event, Outcome};
use crate::call::{Call, Caller, Evaluation, Judge};
use crate::model::decision::Decision;
use crate::settings::{LogSettings, Settings};

pub enum GateResult {
    Authorized(Authorization),
    /// The agent's own prompt is to ask, and show this text.
    Delegated(String),
    /// The text tells the model why, and what to do next.
    Refused(String),
}

/// Proof that a call was judged, allowed and recorded. Only the gate can make one.
pub struct Authorization {
    call_id: String,
    call: Box<Call>,
    vouched: bool,
    sources_files: bool,
}

/// Judges a call, finds someone to approve it if it needs that, and records the outcome before anyone can act on it.
pub fn pass(call: Call, settings: &Settings, judge: Judge) -> GateResult {
    let id = record::new_id();
    // The process ends with its call, and freeing a long policy would only delay that.
    match decide(&id, &call, settings, judge)
        .map(|(resolution, evaluation)| (resolution, ManuallyDrop::new(evaluation)))
    {
        Ok((resolution, evaluation)) => match resolution.outcome {
            Outcome::Allow => {
                let vouched = resolution.source != DecidedBy::Policy || evaluation.verdict.allowed_by_rules();
                let sources_files = binding::invocations(&evaluation.verdict).any(|own| own.program == "source");
                GateResult::Authorized(Authorization { call_id: id, call: Box::new(call), vouched, sources_files })
            }
            Outcome::Ask => GateResult::Delegated(message::delegation(&evaluation)),
            Outcome::Deny => GateResult::Refused(message::refusal(&evaluation, &resolution)),
        },
        Err(error) => GateResult::Refused(failure(&error)),
    }
}

/// Records the refusal of a call that could not be judged, and gives its message.
pub fn turn_away(caller: Caller, input: Value, error: &anyhow::Error) -> String {
    // Broken settings do not say how many files to keep, so none may be rotated away.
    let unrotated = |_| LogSettings { rotate_bytes: NonZeroU64::MAX, ..LogSettings::default() };
    let log = Settings::load().map_or_else(unrotated, |settings| settings.log);
    let _ = audit::append(&log, &record::unjudged(&record::new_id(), caller, input, error));
    failure(error)
}

fn decide(id: &str, call: &Call, settings: &Settings, judge: Judge) -> Result<(Resolution, Evaluation)> {
    let mut evaluation = Evaluation::of(call, settings, judge).inspect_err(|error| {
        let _ = audit::append(&settings.log, &record::failure(id, call, error));
    })?;
    let mut events = record::opening(id, call, &evaluation);
    let resolution = match evaluation.verdict.decision() {
        Decision::Allow => Resolution::new(Outcome::Allow, DecidedBy::Policy),
        Decision::Deny => Resolution::new(Outcome::Deny, DecidedBy::Policy),
        Decision::Ask => {
            // An answer can take minutes, and this process may not live to hear it.
            audit::append(&settings.log, &std::mem::take(&mut events))?;
            ask(call, &mut evaluation, settings, judge)
        }
    };
    events.extend(record::closing(id, &evaluation, &resolution));
    audit::append(&settings.log, &events)?;
    Ok((resolution, evaluation))
}

impl Authorization {
    /// The call as it was judged.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Whether rules, a grant or a person allowed every part, rather than the policy's default.
    pub fn is_vouched(&self) -> bool {
        self.vouched
    }

    /// Whether the command loads shell code from a file, which it may change at will.
    pub fn sources_files(&self) -> bool {
        self.sources_files
    }

    /// The event that says how the command ended.
    pub fn result(&self, exit_status: i32) -> Event {
        record::exit(&self.call_id, exit_status)
    }
}
