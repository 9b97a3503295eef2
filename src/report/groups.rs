//! Calls that are alike, told once with their number.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{HEADLINE_WIDTH, project_of};
use crate::audit::{DecidedBy, LoggedCall, Outcome, Standing};
use crate::model::request::headline;

#[derive(Serialize)]
pub struct Group {
    /// Such as `denied by the policy` or `stopped`.
    pub what: String,
    pub rule: Option<String>,
    pub count: usize,
    /// The different requests in it, newest first.
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    pub request: String,
    /// What its code was kept from, such as `write ~/.myapp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<String>,
    /// The rule's reason, or a person's message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub project: String,
    pub count: usize,
    /// Of the latest call.
    pub time: Timestamp,
}

/// The entries so far, by what their group is called and by what tells them apart.
#[derive(Default)]
pub(super) struct Gathering(BTreeMap<(String, Option<String>), BTreeMap<[String; 3], Entry>>);

impl Gathering {
    /// Calls come oldest first.
    pub fn add(&mut self, what: &str, rule: Option<&str>, mut entry: Entry) {
        let entries = self.0.entry((what.into(), rule.map(String::from))).or_default();
        let key = [entry.request.clone(), entry.attempt.clone().unwrap_or_default(), entry.project.clone()];
        entry.count += entries.get(&key).map_or(0, |earlier| earlier.count);
        entries.insert(key, entry);
    }

    /// The largest comes first.
    pub fn into_groups(self) -> Vec<Group> {
        let mut groups = Vec::new();
        for ((what, rule), entries) in self.0 {
            let mut entries = Vec::from_iter(entries.into_values());
            entries.sort_by_key(|entry| Reverse(entry.time));
            groups.push(Group { what, rule, count: entries.iter().map(|entry| entry.count).sum(), entries });
        }
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }
}

impl Entry {
    pub(super) fn of(call: &LoggedCall) -> Self {
        let request = headline(&call.request.request(), HEADLINE_WIDTH);
        Self { request, attempt: None, reason: None, project: project_of(call).into(), count: 1, time: call.time }
    }
}

pub(super) fn refused(calls: &[&LoggedCall]) -> Vec<Group> {
    let mut gathering = Gathering::default();
    for call in calls {
        let Some(decision) = call.decision.as_ref().filter(|it| it.outcome == Outcome::Deny) else { continue };
        let (what, rule, reason) = match (call.later_answer, decision.source) {
            (Some(Outcome::Deny), _) => ("denied by you".into(), None, call.later_message.clone()),
            (Some(_), _) => ("refused, and approved by you later".into(), None, None),
            (None, DecidedBy::FailClosed) if call.standing() == Standing::Asked => {
                ("not answered in time".into(), None, decision.reason.clone())
            }
            (None, DecidedBy::FailClosed) => ("could not be judged".into(), None, decision.reason.clone()),
            (None, source) => {
                let rule = (source == DecidedBy::Policy).then_some(call.verdict.rule.as_str());
                (format!("denied by {}", source.who()), rule, decision.reason.clone())
            }
        };
        gathering.add(&what, rule, Entry { reason, ..Entry::of(call) });
    }
    gathering.into_groups()
}

pub(super) fn stopped(calls: &[&LoggedCall]) -> Vec<Group> {
    let mut gathering = Gathering::default();
    for (call, stop) in calls.iter().flat_map(|call| call.stops.iter().map(move |stop| (call, stop))) {
        let attempt = Some(format!("{} {}", stop.action, stop.target));
        gathering.add("stopped", Some(&stop.rule), Entry { attempt, ..Entry::of(call) });
    }
    gathering.into_groups()
}
