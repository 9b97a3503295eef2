//! Giving a person's answer its effect. Each function returns a sentence that says what came of it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::pending::{self, Claim};
use super::{Always, Answer, Question, grants};
use crate::model::site::Site;
use crate::policy::Policy;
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
    let sentence = match answer {
        Answer::Once => {
            let delivered = deliver();
            if !delivered {
                grants::store(question, answer, settings)?;
            }
            receipt(question, answer, delivered)
        }
        Answer::Always => {
            let notices = Always::save(question)?;
            deliver();
            format!("Saved in the policy. {notices}")
        }
        Answer::Session | Answer::Deny { .. } => {
            let stored = grants::store(question, answer, settings);
            let delivered = deliver();
            match stored {
                Ok(()) => receipt(question, answer, delivered),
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
    if *answer == Answer::Always {
        let notices = Always::save(question)?;
        pending::remove(&question.id)?;
        return Ok(format!("{} {notices}", receipt(question, answer, false)));
    }
    let claim = Claim::of(&question.id)?.context(GONE)?;
    grants::store(question, answer, settings)?;
    claim.mark_answered();
    if answer.is_approval()
        && let Some(warning) = policy_warning(question)
    {
        return Ok(warning);
    }
    Ok(receipt(question, answer, false))
}

/// A grant holds only under the policy that asked, so the person is told if the retry may meet another.
fn policy_warning(question: &Question) -> Option<String> {
    if policy_has_changed(question) {
        return Some("Approved, but the policy has changed since, so the agent's retry will be judged anew.".into());
    }
    let active = Settings::load().ok()?.policy_name(None).ok()?;
    if active == question.policy {
        return None;
    }
    // The agent may have chosen its policy with VETSH_POLICY, in which case the active one does not matter.
    Some(format!(
        "Approved under the policy `{}`. If the agent now uses `{active}`, its retry will be judged anew.",
        question.policy
    ))
}

fn ensure_possible(question: &Question, answer: &Answer) -> Result<()> {
    ensure!(*answer != Answer::Session || question.session.is_some(), "this agent names no session");
    if answer.is_approval() { grants::ensure_not_denied(question) } else { Ok(()) }
}

fn policy_has_changed(question: &Question) -> bool {
    let start = question.workspace.as_deref().unwrap_or("/");
    let site = Site::new(Path::new(&question.cwd), Path::new(start));
    let policy = site.and_then(|site| Policy::load(&question.policy, &site));
    policy.is_ok_and(|policy| policy.revision() != question.policy_revision)
}

fn receipt(question: &Question, answer: &Answer, delivered: bool) -> String {
    let retry = if delivered { "" } else { " Have the agent retry it unchanged." };
    match answer {
        Answer::Once => format!("Approved once.{retry}"),
        Answer::Session => format!("Approved for this agent session.{retry}"),
        Answer::Always => format!("Saved in the policy.{retry}"),
        Answer::Deny { .. } => format!("Denied, until you run `vetsh grants lift {}`.", question.id),
    }
}
