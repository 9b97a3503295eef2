//! Giving a person's answer its effect. Each function returns a sentence that says what came of it.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Always, Answer, Question, grants, pending};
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
    let notice = match answer {
        Answer::Once => None,
        Answer::Always => Some(format!("Saved in the policy. {}", Always::save(question)?)),
        Answer::Session | Answer::Deny { .. } => grants::store(question, answer, settings)
            .err()
            .map(|error| format!("Answered for this call alone: {error:#}.")),
    };
    let _ = pending::take(&question.id);
    let delivered = deliver();
    if !delivered && *answer == Answer::Once {
        grants::store(question, answer, settings)?;
    }
    Ok(notice.unwrap_or_else(|| receipt(question, answer, delivered)))
}

/// Answers a request for its retry.
pub fn settle_pending(question: &Question, answer: &Answer, settings: &Settings) -> Result<String> {
    ensure_possible(question, answer)?;
    if *answer == Answer::Always {
        let notices = Always::save(question)?;
        pending::take(&question.id)?;
        return Ok(format!("{} {notices}", receipt(question, answer, false)));
    }
    ensure!(pending::take(&question.id)?, GONE);
    grants::store(question, answer, settings)?;
    if answer.scope().is_some() && policy_has_changed(question) {
        return Ok("Approved, but the policy has changed since, so the agent's retry will be judged anew.".into());
    }
    // The agent may have named its policy itself, so this is no certain change.
    let active = Settings::load().and_then(|settings| settings.policy_name(None)).ok();
    match active.filter(|active| answer.scope().is_some() && *active != question.policy) {
        Some(active) => Ok(format!(
            "Approved under the policy `{}`. If the agent now uses `{active}`, its retry will be judged anew.",
            question.policy
        )),
        None => Ok(receipt(question, answer, false)),
    }
}

fn ensure_possible(question: &Question, answer: &Answer) -> Result<()> {
    ensure!(*answer != Answer::Session || question.session.is_some(), "this agent names no session");
    if answer.scope().is_some() { grants::ensure_not_denied(question) } else { Ok(()) }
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
