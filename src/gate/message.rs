//! What the model is told.

use crate::approval::{Lasts, NextStep, Resolution};
use crate::audit::DecidedBy;
use crate::base::display::{escaped, one_line, shortened};
use crate::call::Evaluation;
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::policy::Basis;
use crate::redaction::redact;
use crate::undo::Report;

/// The model wrote the command, so the start of a long part is enough to point at it.
const LONGEST_PART: usize = 300;
const NO_DETOUR: &str = "Do not try to reach the same effect another way.";
const TAKE_ADVICE: &str = "If this names a safer way, take it.";

pub(super) fn refusal(evaluation: &Evaluation, resolution: &Resolution) -> String {
    let why = resolution.reason.as_deref().unwrap_or_default();
    let who = if resolution.decided_by == DecidedBy::Approver { "the approver" } else { "the user" };
    let headline = match resolution.decided_by {
        DecidedBy::Policy => "denied by the policy".into(),
        DecidedBy::FailClosed => format!("denied for now: this needs a person's approval, and {}", shown(why)),
        _ if why.is_empty() => format!("denied by {who}"),
        // These words were written for the model, so nothing in them is masked.
        _ => format!("denied by {who}, who says: {}", one_line(why)),
    };
    // A rule's reason or a person's message mostly says what to do instead, which the model must be free to follow.
    let ruling = &evaluation.verdict.ruling;
    // A stored denial also refuses what the policy allows, and then the policy's verdict explains nothing.
    let policy_objects = ruling.decision != Decision::Allow;
    let has_advice = !why.is_empty() || (policy_objects && ruling.basis == Basis::Rule && ruling.reason.is_some());
    let guidance = if has_advice { TAKE_ADVICE } else { NO_DETOUR };
    let next = match &resolution.next_step {
        NextStep::None => format!("{guidance} If the call itself is needed, tell the user and let them decide."),
        NextStep::Retry => "Retry it to ask again.".into(),
        NextStep::Approve(id) if evaluation.policy.is_unattended => format!(
            "The user is away, and will find it pending. Do not wait for it or retry it now. {NO_DETOUR} Go on with \
             other work that does not depend on it. When you finish, tell the user that `vetsh approve {id}` allows it, \
             and retry it unchanged once they have."
        ),
        NextStep::Approve(id) => {
            format!("Ask the user to run `vetsh approve {id}` in their own terminal, then retry it unchanged.")
        }
        NextStep::Lift(id, lasts) => {
            let lasts = match lasts {
                Lasts::AWhile => "for a while, or ",
                Lasts::Session => "for this session, or ",
                Lasts::Forever => "",
            };
            format!("It stays denied {lasts}until the user runs `vetsh grants lift {id}`. {guidance}")
        }
    };
    let explanation = if policy_objects { explanation(evaluation) } else { String::new() };
    format!("vetsh: {headline}\n{explanation}Nothing was run. {next}")
}

pub(super) fn delegation(evaluation: &Evaluation, report: &Report) -> String {
    let mut lines = explanation(evaluation);
    if let Some(files) = report.saved.listed() {
        lines += &format!("  saved for `vetsh undo`: {}\n", shown(&files));
    }
    if let Some(files) = report.unsaved.listed() {
        lines += &format!("  not saved, and lost for good: {}\n", shown(&files));
    }
    format!("vetsh: this needs your approval\n{}", lines.trim_end())
}

pub(super) fn review(evaluation: &Evaluation) -> String {
    let is_denied = evaluation.verdict.decision() == Decision::Deny;
    let headline = if is_denied { "the policy would deny this" } else { "this would need a person's approval" };
    format!("vetsh: {headline}\n{}", explanation(evaluation).trim_end())
}

/// The refusal of a call that could not be judged or recorded.
pub fn failure(error: &anyhow::Error) -> String {
    let cause = escaped(&redact(&format!("{error:#}")));
    format!(
        "vetsh: denied: {}\nNothing was run. If you cannot mend this in the command, tell the user.",
        cause.trim_end()
    )
}

/// The lines that name the part, the rule and the reason.
fn explanation(Evaluation { policy, verdict, .. }: &Evaluation) -> String {
    let mut lines = String::new();
    if let Some(part) = verdict.deciding_part() {
        let text = match &part.action {
            Action::File(file) => format!("{} {}", file.access.name(), part.resolved()),
            Action::Run(_) | Action::Call | Action::Unknown(_) => part.typed.clone(),
        };
        lines += &format!("  part:   {}\n", shortened(&shown(&text), LONGEST_PART));
    }
    let rule = format!("{} (policy {})", verdict.ruling.rule, policy.holder_of(&verdict.ruling.rule));
    lines += &format!("  rule:   {}\n", shown(&rule));
    if let Some(reason) = &verdict.ruling.reason {
        lines += &format!("  reason: {}\n", shown(reason));
    }
    lines
}

fn shown(text: &str) -> String {
    one_line(&redact(text))
}
