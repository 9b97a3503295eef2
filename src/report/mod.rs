//! What happened while the user was away, from the log, the pending requests and undo's store.
//!
//! Its texts are redacted but not escaped. Its keys are those of `vetsh report --json`.

mod groups;
pub mod losses;
mod ran;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

pub use groups::Group;
pub use losses::Lost;
pub use ran::{Count, Ran};

use crate::approval::{Question, pending};
use crate::audit::{DecidedBy, LoggedCall, Outcome, Standing};
use crate::base::folders;
use crate::model::request::headline;
use crate::settings::Settings;

const HEADLINE_WIDTH: usize = 300;

#[derive(Serialize)]
pub struct Report {
    pub since: Timestamp,
    pub until: Timestamp,
    pub totals: Totals,
    /// Every pending request, whenever it was made. Newest first.
    pub waiting: Vec<Waiting>,
    pub refused: Vec<Group>,
    pub stopped: Vec<Group>,
    pub files: Vec<Lost>,
    pub ran: Ran,
}

#[derive(Serialize)]
pub struct Totals {
    pub ran: usize,
    pub waiting: usize,
    /// Without the tries of what still waits.
    pub refused: usize,
    pub stopped: usize,
    pub deleted: usize,
    pub overwritten: usize,
    /// Left to the agent's own prompt, whose answer vetsh does not hear.
    pub delegated: usize,
}

#[derive(Serialize)]
pub struct Waiting {
    pub id: String,
    pub request: String,
    pub project: String,
    pub agent: Option<String>,
    pub rule: String,
    pub time: Timestamp,
    /// How often it was made in the period.
    pub count: usize,
}

impl Report {
    /// `calls` may begin before `since`. The commands that undo are for a shell in `cwd`.
    pub fn of(calls: &[LoggedCall], since: Timestamp, cwd: &Path, settings: &Settings) -> Result<Self> {
        let calls = Vec::from_iter(calls.iter().filter(|call| call.time >= since));
        let (waiting, settled) = set_waiting_apart(&calls, pending::list(settings)?);
        let (refused, stopped) = (groups::refused(&settled), groups::stopped(&calls));
        let files = losses::all(&calls, since, cwd)?;
        let count = |groups: &[Group]| groups.iter().map(|group| group.count).sum();
        let is_delegated = |call: &&&LoggedCall| call.decision.as_ref().is_some_and(|it| it.outcome == Outcome::Ask);
        let ran = Vec::from_iter(calls.iter().copied().filter(|call| ran::is_own_work(call)));
        let (deleted, overwritten) = losses::count(&files);
        let totals = Totals {
            ran: ran.len(),
            waiting: waiting.len(),
            refused: count(&refused),
            stopped: count(&stopped),
            deleted,
            overwritten,
            delegated: calls.iter().filter(is_delegated).count(),
        };
        Ok(Self { since, until: Timestamp::now(), totals, waiting, refused, stopped, files, ran: Ran::of(&ran) })
    }
}

/// The pending requests, and the calls that were no tries of those.
fn set_waiting_apart<'a>(calls: &[&'a LoggedCall], pending: Vec<Question>) -> (Vec<Waiting>, Vec<&'a LoggedCall>) {
    let open: HashSet<_> = pending.iter().map(|it| (&it.fingerprint, &it.cwd, &it.session)).collect();
    let (mut tries, mut settled) = (HashMap::new(), Vec::new());
    for call in calls {
        let key = (&call.verdict.fingerprint, &call.request.cwd, &call.request.session);
        let is_unanswered = call.decision.as_ref().is_none_or(|it| it.source == DecidedBy::FailClosed);
        if is_unanswered && call.standing() == Standing::Asked && open.contains(&key) {
            *tries.entry(key).or_default() += 1;
        } else {
            settled.push(*call);
        }
    }
    let waiting = |question: &Question| Waiting {
        id: question.id.clone(),
        request: headline(&question.request, HEADLINE_WIDTH),
        project: question.workspace.as_ref().unwrap_or(&question.cwd).clone(),
        agent: question.agent.clone(),
        rule: question.rule.clone(),
        time: question.asked,
        count: tries.get(&(&question.fingerprint, &question.cwd, &question.session)).copied().unwrap_or(0),
    };
    (pending.iter().rev().map(waiting).collect(), settled)
}

fn project_of(call: &LoggedCall) -> &str {
    call.request.workspace.as_ref().unwrap_or(&call.request.cwd)
}

/// `~/shop` for a path in the home folder.
pub fn from_home(path: &str) -> String {
    let home = folders::home().and_then(|home| Ok(home.canonicalize()?));
    match home.ok().and_then(|home| Path::new(path).strip_prefix(home).ok()) {
        Some(rest) => format!("~/{}", rest.display()),
        None => path.into(),
    }
}
