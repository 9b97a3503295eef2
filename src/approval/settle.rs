//! Giving a person's answer its effect. Each function returns a sentence that says what came of it.

use anyhow::{Context, Result, bail, ensure};

use super::grounds::Grounds;
use super::pending::{self, Claim};
use super::{Always, Answer, NotRun, Question, denials, grants};
use crate::model::decision::Decision;
use crate::settings::Settings;

pub(super) const GONE: &str = "this request was already answered, or has gone";

/// Answers a request for which a caller waits. `deliver` says whether the caller was still there to hear it.
pub(super) fn settle_live(
    question: &Question,
    answer: &Answer,
    settings: &Settings,
    deliver: impl FnOnce() -> bool,
) -> Result<String> {
    ensure_possible(question, answer)?;
    // A sandboxed caller may not have been able to save its question, so there need be nothing to claim.
    let claim = Claim::of(&question.id).unwrap_or(None);
    let store = || grants::store(question, answer, Grounds::of(question), settings);
    let sentence = match answer {
        Answer::Once => {
            let delivered = deliver();
            if !delivered {
                store()?;
            }
            receipt(question, answer, delivered, settings)
        }
        Answer::Always(pick) => {
            let notices = Always::save(question, *pick)?;
            deliver();
            drop_allowed(settings);
            format!("Saved in the policy. {notices}")
        }
        Answer::Session | Answer::Deny { .. } | Answer::Never { .. } => {
            let stored = store();
            let delivered = deliver();
            match stored {
                Ok(()) => receipt(question, answer, delivered, settings),
                Err(error) if delivered => format!("Answered for this call alone: {error:#}."),
                Err(error) => return Err(error),
            }
        }
    };
    if let Some(claim) = claim {
        claim.mark_answered();
    }
    Ok(sentence)
}

/// Answers a request for its retry. If the answer cannot be stored, the request stays pending.
pub fn settle_pending(question: &Question, answer: &Answer, settings: &Settings) -> Result<String> {
    ensure_possible(question, answer)?;
    let receipt = receipt(question, answer, false, settings);
    if let Answer::Always(pick) = answer {
        let notices = Always::save(question, *pick)?;
        pending::remove(&question.id)?;
        drop_allowed(settings);
        return Ok(format!("{receipt} {notices}"));
    }
    let claim = Claim::of(&question.id)?.context(GONE)?;
    let grounds = match if answer.is_approval() { grounds_now(question) } else { Ok(Grounds::of(question)) } {
        Ok(grounds) => grounds,
        Err(futile) => {
            claim.mark_answered();
            bail!(futile);
        }
    };
    let is_same_policy = grounds.policy_revision == question.policy_revision;
    grants::store(question, answer, grounds, settings)?;
    claim.mark_answered();
    if is_same_policy {
        return Ok(receipt);
    }
    Ok(format!("{receipt} The policy has changed since, so it is judged anew, and asks again if a new rule objects."))
}

/// A rule from "always" answers the other pending requests that it allows, too.
fn drop_allowed(settings: &Settings) {
    for question in pending::list(settings).unwrap_or_default() {
        let asked = Grounds::of(&question);
        let changed = asked.policy_now().filter(|(now, _)| now.revision() != asked.policy_revision);
        // Only a real call finds out what cannot be saved, and the stored request may be masked.
        let is_whole =
            question.undo.unsaved.listed().is_none() && question.request.fingerprint() == question.fingerprint;
        if is_whole
            && changed.is_some_and(|(now, site)| now.judge(&question.request, &site).decision() == Decision::Allow)
        {
            let _ = pending::remove(&question.id);
        }
    }
}

/// The grounds of an approval that is given now, for a question that was asked some time ago.
fn grounds_now(question: &Question) -> Result<Grounds, NotRun> {
    let asked = Grounds::of(question);
    if asked.files_have_changed() {
        return Err(NotRun("a program or script has changed since it was asked, so a retry will ask again".into()));
    }
    match asked.policy_now().filter(|(now, _)| now.revision() != asked.policy_revision) {
        Some((now, site)) if now.judge(&question.request, &site).decision() == Decision::Deny => {
            Err(NotRun("the policy now denies it".into()))
        }
        Some((now, _)) => Ok(asked.under(&now)),
        None => Ok(asked),
    }
}

fn ensure_possible(question: &Question, answer: &Answer) -> Result<()> {
    ensure!(*answer != Answer::Session || question.session.is_some(), "this agent names no session");
    if answer.is_approval() { denials::ensure_not_denied(question) } else { Ok(()) }
}

fn receipt(question: &Question, answer: &Answer, delivered: bool, settings: &Settings) -> String {
    let retry = if delivered { "" } else { " Have the agent retry it unchanged." };
    let lift = format!("`vetsh grants lift {}`", question.id);
    match answer {
        Answer::Once => format!("Approved once.{retry}"),
        Answer::Session => format!("Approved for this agent session.{retry}"),
        Answer::Always(_) => format!("Saved in the policy.{retry}"),
        Answer::Deny { .. } if question.session.is_some() => {
            format!("Denied for this agent session, or until you run {lift}.")
        }
        Answer::Deny { .. } => {
            let minutes = settings.timeouts.deny_seconds.div_ceil(60);
            format!("Denied for {minutes} min, or until you run {lift}.")
        }
        Answer::Never { .. } => format!("Denied, until you run {lift}."),
    }
}
