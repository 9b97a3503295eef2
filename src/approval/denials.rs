//! Stored denials, which beat every allow rule. Each allowed call looks for one, so they are found by name.
//!
//! A denial holds for the same request in the same folder, whatever has become of the policy and of its scripts.

use std::fs;

use anyhow::{Result, bail};
use serde_json::json;

use super::grants::{GRANTS, Grant};
use super::{Question, Resolution, denied_parts};
use crate::audit::{DecidedBy, Outcome};
use crate::base::folders;
use crate::base::hash::sha256;
use crate::base::staged::{PRIVATE, StagedFile};
use crate::call::{Call, Evaluation};

/// In the state folder, this file says that every denial has been filed under its [`key`].
const FILED_MARK: &str = "denials-filed";

/// Whom a denial binds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience<'a> {
    Everyone,
    /// One session, or the callers that name none.
    Session(Option<&'a str>),
}

/// A request as a denial names it.
pub(super) struct Denials<'a> {
    fingerprint: &'a str,
    cwd: &'a str,
    session: Option<&'a str>,
}

/// The refusal of a call that stands denied, whatever the policy says of it.
pub fn standing_denial(call: &Call, evaluation: &Evaluation) -> Option<Resolution> {
    let session = call.caller.session.as_deref();
    let denials = Denials { fingerprint: &evaluation.fingerprint, cwd: &call.site.cwd, session };
    let is_filed = folders::state().is_ok_and(|state| state.join(FILED_MARK).exists());
    let binds = |denial: &Grant| {
        denial.is_in_time() && [Audience::Everyone, Audience::Session(session)].contains(&denial.audience())
    };
    let of_parts = || denied_parts::denials_within(&evaluation.analysis).into_iter().find(binds).map(Resolution::from);
    if is_filed { denials.look_up() } else { denials.search() }.or_else(of_parts)
}

/// Fails if the request stands denied.
pub(super) fn ensure_not_denied(question: &Question) -> Result<()> {
    match Denials::of(question).stored().map(|denial| denial.id) {
        Some(id) => bail!("this request was denied. `vetsh grants lift {id}` lifts that"),
        None => Ok(()),
    }
}

impl<'a> Denials<'a> {
    pub fn of(question: &'a Question) -> Self {
        Self { fingerprint: &question.fingerprint, cwd: &question.cwd, session: question.session.as_deref() }
    }

    fn keys(&self) -> [String; 2] {
        [Audience::Everyone, Audience::Session(self.session)].map(|audience| key(self.fingerprint, self.cwd, audience))
    }

    pub fn stored(&self) -> Option<Grant> {
        self.keys().iter().find_map(|key| GRANTS.get(key).filter(Grant::is_in_time))
    }

    /// A denial whose file is damaged still refuses, since nothing says that it was lifted.
    pub fn look_up(&self) -> Option<Resolution> {
        self.keys().iter().find_map(|key| {
            let path = GRANTS.path(key).ok()?;
            match serde_json::from_slice::<Grant>(&fs::read(&path).ok()?) {
                Ok(denial) => denial.is_in_time().then(|| denial.into()),
                Err(_) => Some(
                    Resolution::new(Outcome::Deny, DecidedBy::FailClosed)
                        .because(format!("its stored denial cannot be read. Removing {} lifts that", path.display())),
                ),
            }
        })
    }

    /// Like [`Self::look_up`], but it first reads every stored answer, and moves each denial that has another name to
    /// its key. Earlier releases named a denial after facts that can no longer be computed.
    pub fn search(&self) -> Option<Resolution> {
        let names = GRANTS.keys().unwrap_or_default();
        if names.is_empty() {
            return None;
        }
        let mut stuck = Vec::new();
        for name in names {
            let Some(denial) = GRANTS.get::<Grant>(&name).filter(|grant| grant.outcome == Outcome::Deny) else {
                continue;
            };
            let key = key(&denial.fingerprint, &denial.cwd, denial.audience());
            if name != key && GRANTS.rename(&name, &key).is_err() {
                stuck.push((key, denial));
            }
        }
        if stuck.is_empty() {
            let _ = folders::state().and_then(|state| StagedFile::new(&state.join(FILED_MARK), b"", PRIVATE)?.commit());
        }
        let own = stuck.into_iter().find(|(key, denial)| self.keys().contains(key) && denial.is_in_time());
        own.map(|(_, denial)| denial.into()).or_else(|| self.look_up())
    }
}

pub(super) fn key(fingerprint: &str, cwd: &str, audience: Audience) -> String {
    let facts = match audience {
        Audience::Everyone => json!([fingerprint, cwd]),
        Audience::Session(session) => json!([fingerprint, cwd, session]),
    };
    sha256(facts.to_string())
}
