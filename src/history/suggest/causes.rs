//! What the prompts have in common that no suggestion saves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Open;
use crate::manage::propose::{self, Judged, Proposal};
use crate::model::parts::{Action, Invocation};
use crate::policy::{Basis, is_plain_tool};
use crate::redaction::redact;

pub const DENIED: &str = "its rule would reach something that a person denied";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// Such as `git push`, or a rule's id. It is masked, but not escaped.
    pub subject: String,
    pub why: String,
}

impl Cause {
    /// The cause of a prompt, for which `widest` are the widest rules that could be proposed.
    pub(super) fn of(judged: Judged, widest: &Result<Vec<Proposal>, String>) -> Self {
        let Judged { policy, request, site, verdict } = judged;
        let cause = |subject: &str, why: &str| Self { subject: redact(subject).into(), why: why.into() };
        let general = match widest {
            Ok(_) => "a rule could allow it, but would save fewer prompts".into(),
            Err(reason) => as_clause(reason),
        };
        match (verdict.ruling.basis, verdict.deciding_part().map(|part| &part.action)) {
            (Basis::Rule, _) => cause(&verdict.ruling.rule, "this rule asks, and no allow rule outranks it"),
            (Basis::Doubt, _) => cause("unclear commands", "the text does not show what would run"),
            (_, Some(Action::Run(run))) if !run.directories.iter().all(|folder| site.in_workspace_or_temp(folder)) => {
                cause("commands outside their project", "a rule for the project does not reach them")
            }
            (_, Some(Action::Run(run))) => match propose::why_only_exact(run, &policy.catalog) {
                Some(why) => cause(&name_of(run), &format!("{why}, so a rule is only for one exact command")),
                None => cause(&name_of(run), &general),
            },
            (_, Some(Action::File(file))) => {
                cause(&format!("{} a file", file.access.name()), "a rule is only for one exact path")
            }
            _ => cause(&request.tool_name(), &general),
        }
    }
}

/// Each cause with its number of prompts, the most frequent first.
pub(super) fn tally(open: &[Open]) -> Vec<(Cause, usize)> {
    let mut counts = BTreeMap::new();
    for Open { prompt, cause, .. } in open {
        *counts.entry(cause.clone()).or_default() += prompt.count;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

/// The program, with its subcommand if vetsh knows it to have those.
fn name_of(invocation: &Invocation) -> String {
    let program = invocation.program.shown();
    let is_word = |text: &&str| text.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-');
    let subcommand = invocation.operands.first().and_then(|operand| operand.text.known()).filter(is_word);
    match subcommand.filter(|_| !is_plain_tool(&program)) {
        Some(subcommand) => format!("{program} {subcommand}"),
        None => program,
    }
}

fn as_clause(sentence: &str) -> String {
    let mut letters = sentence.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
