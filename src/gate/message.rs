//! What the model is told.

use crate::approval::{Decided, Recourse};
use crate::audit::Source;
use crate::base::display::{escaped, one_line};
use crate::call::Case;
use crate::redaction::redact;

/// The model wrote the command, so the start of a long part is enough to point at it.
const LONGEST_PART: usize = 300;
const NO_DETOUR: &str = "Do not try to reach the same effect another way.";

pub(super) fn refusal(case: &Case, decided: &Decided) -> String {
    let why = decided.reason.as_deref().unwrap_or_default();
    let who = if decided.source == Source::Approver { "the approver" } else { "the user" };
    let headline = match decided.source {
        Source::Policy => "denied by the policy".into(),
        Source::FailClosed => format!("denied for now: this needs a person's approval, and {why}"),
        _ if why.is_empty() => format!("denied by {who}"),
        _ => format!("denied by {who}, who says: {why}"),
    };
    let next = match &decided.recourse {
        Recourse::None => format!("{NO_DETOUR} If it is needed, tell the user and let them decide."),
        Recourse::Retry => "Retry it to ask again.".into(),
        Recourse::Approve(id) => {
            format!("Ask the user to run `vetsh approve {id}` in their own terminal, then retry it unchanged.")
        }
        Recourse::Lift(id) => format!("It stays denied until the user runs `vetsh grants lift {id}`. {NO_DETOUR}"),
    };
    format!("vetsh: {}\n{}Nothing was run. {next}", shown(&headline), grounds(case))
}

pub(super) fn delegation(case: &Case) -> String {
    format!("vetsh: this needs your approval\n{}", grounds(case).trim_end())
}

/// The refusal of a call that could not be judged or recorded.
pub fn failure(error: &anyhow::Error) -> String {
    let cause = escaped(&redact(&format!("{error:#}")));
    format!(
        "vetsh: denied: {}\nNothing was run. If you cannot mend this in the command, tell the user.",
        cause.trim_end()
    )
}

fn grounds(case: &Case) -> String {
    let ruling = &case.verdict.ruling;
    let part = case.verdict.deciding_part().map(|part| match part.kind() {
        kind @ ("read" | "write" | "delete") => format!("{kind} {}", part.resolved()),
        _ => part.typed.clone(),
    });
    let rule = format!("{} (policy {})", ruling.rule, case.policy.holder_of(&ruling.rule));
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
