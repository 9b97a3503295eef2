//! The log's events, gathered by call.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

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
}

#[derive(Clone, Debug, Serialize)]
pub struct LoggedCall {
    pub time: Timestamp,
    pub request: ToolRequest,
    pub verdict: ApprovalRequest,
    /// `None` while it waits for an answer, or if it was killed while it waited.
    pub decision: Option<ApprovalDecision>,
    pub confinement: Level,
    /// What its code attempted, and could not do.
    pub stops: Vec<Stopped>,
    pub exit_status: Option<i32>,
}

impl LoggedCall {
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
        let mut history = Self::default();
        for line in Lines::open()? {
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
                    confinement: Level::None,
                    stops: Vec::new(),
                    exit_status: None,
                });
                self.calls.last()
            }
            Event::ApprovalDecision(decision) => {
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
            _ => None,
        }
    }

    fn call(&mut self, id: &str) -> Option<&mut LoggedCall> {
        self.calls.get_mut(*self.places.get(id)?)
    }
}
