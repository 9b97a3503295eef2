//! What ran: counts for the many, and the commands themselves where no ordinary rule allowed them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::groups::{Entry, Gathering, Group};
use super::project_of;
use crate::audit::{LoggedCall, Standing};
use crate::model::schema::Level;

#[derive(Serialize)]
pub struct Ran {
    pub projects: Vec<Count>,
    /// How many calls ran each program.
    pub programs: Vec<Count>,
    /// The tools other than the shell.
    pub tools: Vec<Count>,
    /// What was approved, and what ran sealed.
    pub notable: Vec<Group>,
}

#[derive(Serialize)]
pub struct Count {
    pub name: String,
    pub count: usize,
}

/// Whether the call ran, and is neither the agent's housekeeping nor a shell inside another call.
pub(super) fn is_own_work(call: &LoggedCall) -> bool {
    matches!(call.standing(), Standing::Allowed | Standing::Approved)
        && call.request.is_tool_call()
        && !call.request.nested
}

impl Ran {
    pub(super) fn of(calls: &[&LoggedCall]) -> Self {
        let mut notable = Gathering::default();
        for call in calls {
            if call.standing() == Standing::Approved {
                notable.add("approved", None, Entry::of(call));
            } else if call.confinement == Level::Sealed {
                notable.add("ran sealed", None, Entry::of(call));
            }
        }
        let tools = calls.iter().map(|call| call.request.request()).filter(|request| !request.is_shell());
        Self {
            projects: counts(calls.iter().map(|call| project_of(call).to_owned())),
            programs: counts(calls.iter().flat_map(|call| call.verdict.programs.clone())),
            tools: counts(tools.map(|request| request.tool_name())),
            notable: notable.into_groups(),
        }
    }
}

/// The most frequent comes first.
fn counts(names: impl Iterator<Item = String>) -> Vec<Count> {
    let mut by_name = BTreeMap::new();
    names.for_each(|name| *by_name.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(by_name.into_iter().map(|(name, count)| Count { name, count }));
    counts.sort_by_key(|counted| Reverse(counted.count));
    counts
}
