//! The log's events, gathered by call.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ApprovalDecision, ApprovalRequest, DecidedBy, Event, Lines, Outcome, Record, Stopped, ToolRequest};
use crate::model::decision::Decision;
use crate::model::schema::Level;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub calls: Vec<LoggedCall>,
    /// Requests whose verdict is on the next line.
    opened: HashMap<String, ToolRequest>,
    places: HashMap<String, usize>,
    /// By fingerprint, the places of the calls that were refused for want of an answer, and have had none since.
    unanswered: HashMap<String, Vec<usize>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoggedCall {
    pub time: Timestamp,
    pub request: ToolRequest,
    pub verdict: ApprovalRequest,
    /// `None` while it waits for an answer, or if it was killed while it waited.
    pub decision: Option<ApprovalDecision>,
    /// What a person said after it had been left pending.
    pub later_answer: Option<Outcome>,
    pub later_message: Option<String>,
    pub confinement: Level,
    /// What its code attempted, and could not do.
    pub stops: Vec<Stopped>,
    pub exit_status: Option<i32>,
}

/// How a call stands now, whoever decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It ran on the policy's word.
    Allowed,
    /// It ran on a person's word.
    Approved,
    /// It needed a person, and neither ran nor was denied as far as vetsh knows.
    Asked,
    Denied,
}

impl LoggedCall {
    pub fn standing(&self) -> Standing {
        let is_denied = self.later_answer == Some(Outcome::Deny) || self.verdict.effect == Decision::Deny;
        match self.decision.as_ref().map(|decision| (decision.outcome, decision.source)) {
            Some((Outcome::Allow, DecidedBy::Policy)) => Standing::Allowed,
            Some((Outcome::Allow, _)) => Standing::Approved,
            _ if is_denied => Standing::Denied,
            Some((Outcome::Deny, DecidedBy::FailClosed) | (Outcome::Ask, _)) | None => Standing::Asked,
            Some((Outcome::Deny, _)) => Standing::Denied,
        }
    }

    /// What came of it in a word, and the decision whose colour that word takes.
    pub fn outcome(&self) -> (&'static str, Decision) {
        match self.decision.as_ref().map(|decision| (decision.outcome, decision.source)) {
            Some((Outcome::Allow, DecidedBy::Policy)) => ("allowed", Decision::Allow),
            Some((Outcome::Allow, _)) => ("approved", Decision::Allow),
            Some((Outcome::Deny, DecidedBy::FailClosed)) => ("refused", Decision::Deny),
            Some((Outcome::Deny, _)) => ("denied", Decision::Deny),
            Some((Outcome::Ask, _)) => ("delegated", Decision::Ask),
            None => ("asked", Decision::Ask),
        }
    }
}

impl History {
    /// Every call in the log.
    pub fn read() -> Result<Self> {
        Self::of(Lines::open()?)
    }

    /// The calls since a time, and maybe some before it.
    pub fn since(time: Timestamp) -> Result<Self> {
        Self::of(Lines::since(time)?)
    }

    fn of(lines: Lines) -> Result<Self> {
        let mut history = Self::default();
        for line in lines {
            if let Some(record) = line?.record()? {
                history.add(record);
            }
        }
        Ok(history)
    }

    /// Returns the call of which the record gave the verdict, the outcome or the exit status.
    pub fn add(&mut self, Record { time, event, .. }: Record) -> Option<&LoggedCall> {
        match event {
            Event::ToolRequest(request) => {
                self.opened.insert(request.call_id.clone(), request);
                None
            }
            Event::ApprovalRequest(verdict) => {
                let (id, request) = self.opened.remove_entry(&verdict.call_id)?;
                self.places.insert(id, self.calls.len());
                self.calls.push(LoggedCall {
                    time,
                    request,
                    verdict,
                    decision: None,
                    later_answer: None,
                    later_message: None,
                    confinement: Level::None,
                    stops: Vec::new(),
                    exit_status: None,
                });
                self.calls.last()
            }
            Event::ApprovalDecision(decision) => {
                if decision.source == DecidedBy::FailClosed {
                    let places = self.unanswered.entry(decision.fingerprint.clone()).or_default();
                    places.extend(self.places.get(&decision.call_id));
                }
                let call = self.call(&decision.call_id)?;
                // The dispatch that follows an allowing decision completes the outcome.
                let is_complete = decision.outcome != Outcome::Allow;
                call.decision = Some(decision);
                is_complete.then_some(call)
            }
            Event::ToolDispatch(dispatch) => {
                let call = self.call(&dispatch.call_id)?;
                call.confinement = dispatch.confinement;
                Some(call)
            }
            Event::Stopped(stop) => {
                self.call(&stop.call_id)?.stops.push(stop);
                None
            }
            Event::ToolResult(result) => {
                let call = self.call(&result.call_id)?;
                call.exit_status = Some(result.exit_status?);
                Some(call)
            }
            Event::GrantCreate(answer) => {
                for place in self.unanswered.remove(&answer.fingerprint)? {
                    let call = self.calls.get_mut(place)?;
                    (call.later_answer, call.later_message) = (Some(answer.outcome), answer.message.clone());
                }
                None
            }
            _ => None,
        }
    }

    pub fn find(&self, id: &str) -> Option<&LoggedCall> {
        self.calls.get(*self.places.get(id)?)
    }

    fn call(&mut self, id: &str) -> Option<&mut LoggedCall> {
        self.calls.get_mut(*self.places.get(id)?)
    }
}
