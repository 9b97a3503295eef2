//! Stored answers. An approval is filed under a hash of what it binds, so a change to any of that finds nothing.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::denials::{self, Audience};
use super::grounds::Grounds;
use super::question::completed;
use super::store::{Store, Version};
use super::{Answer, Question, denied_parts};
use crate::audit::{self, Event, GrantChange, GrantScope, Outcome};
use crate::base::hash::sha256;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::redaction::redact;
use crate::settings::Settings;

pub(super) const GRANTS: Store = Store("grants");

/// An approval, or a denial that spares the person the same question again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    version: Version,
    /// The id of the request that it answers.
    pub id: String,
    pub outcome: Outcome,
    pub scope: Option<GrantScope>,
    /// The file has the person's own words, since they are for the agent. In a listing they are redacted.
    pub message: Option<String>,
    pub fingerprint: String,
    /// Redacted.
    #[serde(flatten)]
    pub request: Request,
    pub cwd: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub created: Timestamp,
    /// A denial that lasts until it is lifted has none.
    pub expires: Option<Timestamp>,
    /// A denial has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grounds: Option<Grounds>,
}

/// How to find the stored approvals of one question.
pub(super) struct Approvals {
    grounds: Grounds,
    once: String,
    session: Option<String>,
}

impl Approvals {
    pub fn of(question: &Question) -> Self {
        let subject = question.subject();
        let key = |scope| sha256(json!([subject, scope]).to_string());
        let session = question.session.as_ref().map(|session| key(json!([question.agent, session])));
        Self { grounds: Grounds::of(question), once: key(json!("once")), session }
    }

    /// The stored approval. A `once` grant goes to the one process that removes its file.
    pub fn spend(&self) -> Option<Grant> {
        let serves = |grant: &Grant| grant.grounds.as_ref().is_some_and(|grounds| grounds.cover(&self.grounds));
        let live = |key: &String| GRANTS.get(key).filter(Grant::is_in_time).filter(serves);
        if let Some(for_session) = self.session.as_ref().and_then(live) {
            return Some(for_session);
        }
        let once = live(&self.once)?;
        if GRANTS.remove(&self.once).ok()? { Some(once) } else { None }
    }
}

impl Grant {
    /// An approval from the future does not count, or setting the clock back would lengthen it.
    pub(super) fn is_in_time(&self) -> bool {
        match (self.outcome, self.expires) {
            (Outcome::Deny, expires) => expires.is_none_or(|expires| Timestamp::now() < expires),
            (_, expires) => expires.is_some_and(|expires| (self.created..expires).contains(&Timestamp::now())),
        }
    }

    fn is_live(&self) -> bool {
        let has_its_grounds = || self.grounds.as_ref().is_some_and(|grounds| !grounds.have_changed());
        self.is_in_time() && (self.outcome == Outcome::Deny || has_its_grounds())
    }

    pub(super) fn audience(&self) -> Audience<'_> {
        if self.expires.is_some() { Audience::Session(self.session.as_deref()) } else { Audience::Everyone }
    }

    /// Who asked, as in `claude, session 3f2a91c0`. It is not escaped.
    pub fn holder(&self) -> String {
        let session = self.session.as_ref().map_or("no session".into(), |session| format!("session {session}"));
        self.agent.iter().cloned().chain([session]).collect::<Vec<_>>().join(", ")
    }

    fn change(&self) -> GrantChange {
        let (request_id, fingerprint) = (self.id.clone(), self.fingerprint.clone());
        let message = self.message.as_deref().map(|message| redact(message).into());
        GrantChange { request_id, fingerprint, outcome: self.outcome, grant_scope: self.scope, message }
    }
}

/// Logs an answer and files it for the request's next try. An approval is given on `grounds`.
pub(super) fn store(question: &Question, answer: &Answer, grounds: Grounds, settings: &Settings) -> Result<()> {
    let (approvals, timeouts, created) = (Approvals::of(question), &settings.timeouts, Timestamp::now());
    let denial = |audience| denials::key(&question.fingerprint, &question.cwd, audience);
    let (key, scope, seconds) = match (answer, question.session.as_deref()) {
        (Answer::Once | Answer::Always(_), _) => (approvals.once, Some(GrantScope::Once), Some(timeouts.once_seconds)),
        (Answer::Session, _) => {
            let key = approvals.session.context("this agent names no session")?;
            (key, Some(GrantScope::Session), Some(timeouts.session_seconds))
        }
        (Answer::Deny { .. }, session @ Some(_)) => {
            (denial(Audience::Session(session)), Some(GrantScope::Session), Some(timeouts.session_seconds))
        }
        (Answer::Deny { .. }, None) => (denial(Audience::Session(None)), None, Some(timeouts.deny_seconds)),
        (Answer::Never { .. }, _) => (denial(Audience::Everyone), None, None),
    };
    let grant = Grant {
        version: Version,
        id: question.id.clone(),
        outcome: answer.outcome(),
        scope,
        message: answer.message().map(String::from),
        fingerprint: question.fingerprint.clone(),
        request: question.request.clone(),
        cwd: question.cwd.clone(),
        agent: question.agent.clone(),
        session: question.session.clone(),
        created,
        expires: seconds.map(|seconds| created.checked_add(SignedDuration::from_secs(seconds.into()))).transpose()?,
        grounds: answer.is_approval().then_some(grounds),
    };
    let staged = GRANTS.stage(&key, &grant)?;
    // Under the lock, no other process takes the parts of a denial that is yet to be committed for stale ones.
    let lock = GRANTS.lock();
    if grant.outcome == Outcome::Deny {
        denied_parts::file(&question.part_hashes, &key)?;
    }
    let record = audit::append_held(&settings.log, &[Event::GrantCreate(grant.change())])?;
    staged.commit().inspect_err(|_| record.withdraw())?;
    drop(lock);
    if grant.outcome == Outcome::Deny {
        // The end of the denial must not bring an older approval back.
        let is_overruled = |other: &Grant| {
            let is_same_request = other.fingerprint == grant.fingerprint && other.cwd == grant.cwd;
            let is_bound = grant.expires.is_none() || other.session == grant.session;
            other.outcome == Outcome::Allow && is_same_request && is_bound
        };
        remove(is_overruled, settings)?;
    }
    Ok(())
}

/// The live grants and denials, oldest first.
pub fn list() -> Result<Vec<Grant>> {
    let _lock = GRANTS.lock();
    Ok(live()?.into_iter().map(|(_, grant)| for_listing(grant)).collect())
}

/// Removes the grants (`Allow`) or the denials (`Deny`) with this id or its start, or all of them. Returns what it removed.
pub fn revoke(outcome: Outcome, id: Option<&str>, settings: &Settings) -> Result<Vec<Grant>> {
    let id = id.map(|start| completed(start, list()?.into_iter().map(|grant| grant.id))).transpose()?;
    let is_chosen = |grant: &Grant| grant.outcome == outcome && id.as_ref().is_none_or(|id| grant.id == *id);
    let removed = remove(is_chosen, settings)?;
    let kind = if outcome == Outcome::Deny { "denial" } else { "grant" };
    ensure!(id.is_none() || !removed.is_empty(), "no {kind} has that id. See `vetsh grants`");
    Ok(removed)
}

/// Makes a `change` to a policy, which would end every approval under it, and carries those over that it leaves alone.
pub fn carry_over<T>(change: impl FnOnce() -> Result<T>) -> Result<T> {
    // Without the lock, a listing could take the approvals for dead before they are carried over.
    let _lock = GRANTS.lock();
    let with_objections = |(key, grant): (String, Grant)| {
        let (policy, site) = grant.grounds.as_ref()?.policy_now()?;
        Some((objections(&grant.request, &policy, &site), key, grant))
    };
    let approvals: Vec<_> = live().unwrap_or_default().into_iter().filter_map(with_objections).collect();
    let changed = change()?;
    for (before, key, grant) in approvals {
        // An approval that cannot be carried over ends, and its request is asked again.
        let _ = carry(&key, grant, &before);
    }
    Ok(changed)
}

fn carry(key: &str, mut grant: Grant, objections_before: &BTreeSet<(Decision, String)>) -> Result<()> {
    let Some(old) = grant.grounds.take() else { return Ok(()) };
    let Some((policy, site)) = old.policy_now().filter(|(now, _)| now.revision() != old.policy_revision) else {
        return Ok(());
    };
    if !objections(&grant.request, &policy, &site).is_subset(objections_before) {
        return Ok(());
    }
    grant.grounds = Some(old.under(&policy));
    let staged = GRANTS.stage(key, &grant)?;
    // A `once` grant that was spent meanwhile must not come back.
    if GRANTS.remove(key)? {
        let record = audit::append_held(&Settings::load()?.log, &[Event::GrantCarry(grant.change())])?;
        staged.commit().inspect_err(|_| record.withdraw())?;
    }
    Ok(())
}

/// The rules that keep a request from running unasked.
fn objections(request: &Request, policy: &Policy, site: &Site) -> BTreeSet<(Decision, String)> {
    let verdict = policy.judge(request, site);
    let rulings = verdict.parts.into_iter().map(|judged| judged.ruling).chain([verdict.ruling]);
    rulings.filter(|ruling| ruling.decision != Decision::Allow).map(|ruling| (ruling.decision, ruling.rule)).collect()
}

fn remove(is_chosen: impl Fn(&Grant) -> bool, settings: &Settings) -> Result<Vec<Grant>> {
    let (_lock, mut removed) = (GRANTS.lock(), Vec::new());
    for (key, grant) in live()?.into_iter().filter(|(_, grant)| is_chosen(grant)) {
        let record = audit::append_held(&settings.log, &[Event::GrantRevoke(grant.change())])?;
        GRANTS.remove(&key).inspect_err(|_| record.withdraw())?;
        removed.push(for_listing(grant));
    }
    Ok(removed)
}

fn for_listing(grant: Grant) -> Grant {
    Grant { message: grant.message.as_deref().map(|message| redact(message).into()), grounds: None, ..grant }
}

/// The live grants and denials with their keys, oldest first. The dead are removed, or undoing an edit could revive an
/// approval that nobody can see any more.
fn live() -> Result<Vec<(String, Grant)>> {
    let mut live = Vec::new();
    for key in GRANTS.keys()? {
        let Some(grant) = GRANTS.get::<Grant>(&key) else { continue };
        if grant.is_live() {
            live.push((key, grant));
        } else {
            let _ = GRANTS.remove(&key);
        }
    }
    live.sort_by_key(|(_, grant)| grant.created);
    Ok(live)
}
