//! What the model is told.

use crate::approval::{NextStep, Resolution};
use crate::audit::DecidedBy;
use crate::base::display::{escaped, one_line};
use crate::call::Evaluation;
use crate::redaction::redact;

/// The model wrote the command, so the start of a long part is enough to point at it.
const LONGEST_PART: usize = 300;
const NO_DETOUR: &str = "Do not try to reach the same effect another way.";

pub(super) fn refusal(evaluation: &Evaluation, resolution: &Resolution) -> String {
    let why = resolution.reason.as_deref().unwrap_or_default();
    let who = if resolution.source == DecidedBy::Approver { "the approver" } else { "the user" };
    let headline = match resolution.source {
        DecidedBy::Policy => "denied by the policy".into(),
        DecidedBy::FailClosed => format!("denied for now: this needs a person's approval, and {why}"),
        _ if why.is_empty() => format!("denied by {who}"),
        _ => format!("denied by {who}, who says: {why}"),
    };
    let next = match &resolution.next_step {
        NextStep::None => format!("{NO_DETOUR} If it is needed, tell the user and let them decide."),
        NextStep::Retry => "Retry it to ask again.".into(),
        NextStep::Approve(id) => {
            format!("Ask the user to run `vetsh approve {id}` in their own terminal, then retry it unchanged.")
        }
        NextStep::Lift(id) => format!("It stays denied until the user runs `vetsh grants lift {id}`. {NO_DETOUR}"),
    };
    format!("vetsh: {}\n{}Nothing was run. {next}", shown(&headline), grounds(evaluation))
}

pub(super) fn delegation(evaluation: &Evaluation) -> String {
    format!("vetsh: this needs your approval\n{}", grounds(evaluation).trim_end())
}

/// The refusal of a call that could not be judged or recorded.
pub fn failure(error: &anyhow::Error) -> String {
    let cause = escaped(&redact(&format!("{error:#}")));
    format!(
        "vetsh: denied: {}\nNothing was run. If you cannot mend this in the command, tell the user.",
        cause.trim_end()
    )
}

fn grounds(evaluation: &Evaluation) -> String {
    let ruling = &evaluation.verdict.ruling;
    let part = evaluation.verdict.deciding_part().map(|part| match part.kind() {
        kind @ ("read" | "write" | "delete") => format!("{kind} {}", part.resolved()),
        _ => part.typed.clone(),
    });
    let rule = format!("{} (policy {})", ruling.rule, evaluation.policy.holder_of(&ruling.rule));
    let lines = [
        ("part:  ", part.map(|part| shortened(&shown(&part)))),
        ("rule:  ", Some(shown(&rule))),
        ("reason:", ruling.reason.as_deref().map(shown)),
    ];
    lines.into_iter().filter_map(|(label, text)| Some(format!("  {label} {}\n", text?))).collect()
}

fn shown(text: &str) -> String {
    one_line(&redact(text))
}

fn shortened(text: &str) -> String {
    let ellipsis = text.chars().nth(LONGEST_PART).map(|_| '…');
    text.chars().take(LONGEST_PART).chain(ellipsis).collect()
}
