//! Checking the chain, and that nothing ran without a decision to allow it.

use std::collections::HashMap;

use anyhow::Result;

use super::{Event, Line, Lines, Outcome, chain, log};
use crate::base::hash::sha256;

#[derive(Default)]
pub struct Verification {
    pub records: usize,
    pub dispatches: usize,
    /// The hash of the last record.
    pub head: Option<String>,
    /// Signs that the log was altered, each with its place.
    pub faults: Vec<String>,
    /// The places of lines that were never finished.
    pub torn: Vec<String>,
    /// By call: the fingerprint that was judged.
    judged: HashMap<String, String>,
    /// By call: the fingerprint that was allowed and is not yet dispatched.
    allowed: HashMap<String, String>,
}

/// Checks the whole log, and that it still holds the record whose hash is `earlier_head`.
pub fn verify(mut earlier_head: Option<&str>) -> Result<Verification> {
    let mut verification = Verification::default();
    for line in Lines::open()? {
        verification.check(&line?)?;
        earlier_head = earlier_head.filter(|hash| Some(*hash) != verification.head.as_deref());
    }
    let lost = earlier_head.map(|hash| format!("no record has the hash {hash}: the log was cut, rewritten or rotated"));
    verification.faults.extend(lost);
    Ok(verification)
}

impl Verification {
    fn check(&mut self, line: &Line) -> Result<()> {
        let Some((body, hash)) = chain::unseal(&line.bytes) else {
            self.torn.push(line.to_string());
            return Ok(());
        };
        let broken = self.link(line, body, hash);
        let unfounded = line.record()?.map_or(Some("this is no record"), |record| self.follow(record.event));
        self.faults.extend(broken.into_iter().chain(unfounded).map(|fault| format!("{line}: {fault}")));
        self.head = Some(hash.into());
        self.records += 1;
        Ok(())
    }

    fn link(&self, line: &Line, body: &[u8], hash: &str) -> Option<&'static str> {
        if sha256(body) != hash {
            return Some("this record was changed after it was written");
        }
        // Where rotation has deleted the first files, the oldest record that is left links to nothing here.
        let expected = self.head.as_deref().or(log::may_be_first(&line.file).then_some(chain::START))?;
        (chain::previous_of(body) != Some(expected)).then_some("a record before this one is missing or out of order")
    }

    fn follow(&mut self, event: Event) -> Option<&'static str> {
        match event {
            Event::ApprovalRequest(verdict) => {
                self.judged.insert(verdict.call_id, verdict.fingerprint);
                None
            }
            Event::ApprovalDecision(decision) => {
                let differs =
                    self.judged.remove(&decision.call_id).is_some_and(|judged| judged != decision.fingerprint);
                if decision.outcome == Outcome::Allow {
                    self.allowed.insert(decision.call_id, decision.fingerprint);
                }
                differs.then_some("this decision names another fingerprint than its request")
            }
            Event::ToolDispatch(dispatch) => {
                self.dispatches += 1;
                let allowed = self.allowed.remove(&dispatch.call_id) == Some(dispatch.fingerprint);
                (!allowed).then_some("this dispatch follows no allowing decision with its fingerprint")
            }
            _ => None,
        }
    }
}
