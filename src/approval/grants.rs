//! Stored answers. An approval is filed under a hash of all that it binds, so a change to any of that finds nothing.

use anyhow::{Context, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::question::completed;
use super::store::{Store, Version};
use super::{Answer, Question};
use crate::audit::{self, Event, GrantChange, GrantScope, Outcome};
use crate::base::hash::sha256;
use crate::model::request::Request;
use crate::redaction::redact;
use crate::settings::Settings;

const GRANTS: Store = Store("grants");

/// An approval, or a denial that spares the person the same question again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    version: Version,
    /// The id of the request that it answers.
    pub id: String,
    pub outcome: Outcome,
    pub scope: Option<GrantScope>,
    pub message: Option<String>,
    pub fingerprint: String,
    /// Redacted.
    #[serde(flatten)]
    pub request: Request,
    pub cwd: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub created: Timestamp,
    /// A denial has none.
    pub expires: Option<Timestamp>,
}

/// How to find the stored answers to one question.
pub(super) struct Keys {
    fingerprint: String,
    cwd: String,
    once: String,
    session: Option<String>,
}

impl Keys {
    pub fn of(question: &Question) -> Self {
        let subject = question.subject();
        let key = |scope| sha256(json!([subject, question.policy_revision, scope]).to_string());
        let session = question.session.as_ref().map(|session| key(json!([question.agent, session])));
        Self { fingerprint: question.fingerprint.clone(), cwd: question.cwd.clone(), once: key(json!("once")), session }
    }

    /// A denial holds for the same request in the same folder, whatever has become of the policy and of its scripts.
    /// It is found by what it says and not by its file's name, so it also outlasts a change to how names are made.
    pub fn denial(&self) -> Option<Grant> {
        let mut stored = GRANTS.keys().ok()?.into_iter().filter_map(|key| GRANTS.get::<Grant>(&key));
        stored.find(|grant| grant.outcome == Outcome::Deny && self.is_same_request(grant))
    }

    fn denial_key(&self) -> String {
        sha256(json!([self.fingerprint, self.cwd]).to_string())
    }

    fn is_same_request(&self, grant: &Grant) -> bool {
        grant.fingerprint == self.fingerprint && grant.cwd == self.cwd
    }

    /// The stored answer. A `once` grant goes to the one process that removes its file.
    pub fn spend(&self) -> Option<Grant> {
        if let Some(denial) = self.denial() {
            return Some(denial);
        }
        let live = |key: &String| GRANTS.get(key).filter(Grant::is_live);
        if let Some(for_session) = self.session.as_ref().and_then(live) {
            return Some(for_session);
        }
        let once = live(&self.once)?;
        if GRANTS.remove(&self.once).ok()? { Some(once) } else { None }
    }
}

impl Grant {
    /// A grant from the future is not live either, or setting the clock back would lengthen it.
    fn is_live(&self) -> bool {
        match self.expires {
            Some(expires) => (self.created..expires).contains(&Timestamp::now()),
            None => self.outcome == Outcome::Deny,
        }
    }

    fn change(&self) -> GrantChange {
        let (request_id, fingerprint) = (self.id.clone(), self.fingerprint.clone());
        GrantChange { request_id, fingerprint, outcome: self.outcome, grant_scope: self.scope }
    }
}

/// Fails if the request stands denied.
pub fn ensure_not_denied(question: &Question) -> Result<()> {
    match Keys::of(question).denial() {
        Some(Grant { id, .. }) => bail!("this request was denied. `vetsh grants lift {id}` lifts that"),
        None => Ok(()),
    }
}

/// Logs an answer and files it for the request's next try.
pub fn store(question: &Question, answer: &Answer, settings: &Settings) -> Result<()> {
    let (keys, created) = (Keys::of(question), Timestamp::now());
    let after = |seconds: u32| created.checked_add(SignedDuration::from_secs(seconds.into()));
    let (key, expires) = match answer.scope() {
        Some(GrantScope::Once) => (&keys.once, Some(after(settings.timeouts.once_seconds)?)),
        Some(GrantScope::Session) => {
            let key = keys.session.as_ref().context("this agent names no session")?;
            (key, Some(after(settings.timeouts.session_seconds)?))
        }
        None => (&keys.denial_key(), None),
    };
    let grant = Grant {
        version: Version,
        id: question.id.clone(),
        outcome: answer.outcome(),
        scope: answer.scope(),
        message: answer.message().map(|message| redact(message).into()),
        fingerprint: question.fingerprint.clone(),
        request: question.request.clone(),
        cwd: question.cwd.clone(),
        agent: question.agent.clone(),
        session: question.session.clone(),
        created,
        expires,
    };
    let staged = GRANTS.stage(key, &grant)?;
    let record = audit::append_held(&settings.log, &[Event::GrantCreate(grant.change())])?;
    staged.commit().inspect_err(|_| record.withdraw())?;
    if grant.outcome == Outcome::Deny {
        // Lifting the denial must not bring an older approval back.
        remove(|other| other.outcome == Outcome::Allow && keys.is_same_request(other), settings)?;
    }
    Ok(())
}

/// The live grants and denials, oldest first.
pub fn list() -> Result<Vec<Grant>> {
    Ok(filed()?.into_iter().map(|(_, grant)| grant).collect())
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

fn remove(is_chosen: impl Fn(&Grant) -> bool, settings: &Settings) -> Result<Vec<Grant>> {
    let mut removed = Vec::new();
    for (key, grant) in filed()?.into_iter().filter(|(_, grant)| is_chosen(grant)) {
        let record = audit::append_held(&settings.log, &[Event::GrantRevoke(grant.change())])?;
        GRANTS.remove(&key).inspect_err(|_| record.withdraw())?;
        removed.push(grant);
    }
    Ok(removed)
}

/// The live grants and denials with their keys, oldest first. It also removes those that have expired.
fn filed() -> Result<Vec<(String, Grant)>> {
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
