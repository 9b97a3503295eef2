//! The sum of a replay. It keeps a count and a few examples for each cause, and not the requests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Past;
use crate::audit::Masker;
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::model::request::{Request, headline};
use crate::policy::{Basis, JudgedPart, Ruling, Verdict};
use crate::redaction::{redact, redact_json};

const MOST_EXAMPLES: usize = 3;
const EXAMPLE_WIDTH: usize = 100;

#[derive(Default)]
pub struct Tally {
    pub verdicts: BTreeMap<Decision, usize>,
    /// How many requests had an earlier verdict to compare with.
    pub compared: usize,
    pub masked: usize,
    /// By the verdict before and the verdict now.
    pub changes: BTreeMap<(Decision, Decision), Causes>,
    /// What vetsh would have asked about or denied, among the calls that it never saw.
    pub objections: BTreeMap<Decision, Causes>,
}

/// Requests by what decided them.
#[derive(Default)]
pub struct Causes(BTreeMap<String, Cause>);

#[derive(Default)]
pub struct Cause {
    pub count: usize,
    pub reason: Option<String>,
    /// Masked, and safe to show.
    pub examples: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, past: &Past, before: Option<Decision>, verdict: &Verdict) {
        let now = verdict.decision();
        *self.verdicts.entry(now).or_default() += 1;
        self.compared += usize::from(before.is_some());
        self.masked += usize::from(past.logged.is_some_and(|logged| logged.is_masked));
        if let Some(before) = before.filter(|before| *before != now) {
            self.changes.entry((before, now)).or_default().add(&past.request, verdict);
        }
        if past.logged.is_none() && now != Decision::Allow {
            self.objections.entry(now).or_default().add(&past.request, verdict);
        }
    }

    pub fn total(&self) -> usize {
        self.verdicts.values().sum()
    }
}

impl Causes {
    fn add(&mut self, request: &Request, verdict: &Verdict) {
        let cause = self.0.entry(label(request, verdict)).or_default();
        cause.count += 1;
        if cause.examples.len() < MOST_EXAMPLES {
            let reason = verdict.ruling.reason.as_deref().filter(|_| verdict.ruling.basis == Basis::Rule);
            cause.reason = reason.map(|reason| redact(reason).into());
            let example = example(request, verdict);
            cause.examples.extend(Some(example).filter(|example| !cause.examples.contains(example)));
        }
    }

    pub fn count(&self) -> usize {
        self.0.values().map(|cause| cause.count).sum()
    }

    /// The most frequent first, each with its name, which is not yet escaped.
    pub fn ranked(&self) -> Vec<(&String, &Cause)> {
        let mut causes: Vec<_> = self.0.iter().collect();
        causes.sort_by_key(|(_, cause)| Reverse(cause.count));
        causes
    }
}

/// The rule, with the cause of a doubt or the thing that fell to the default.
fn label(request: &Request, verdict: &Verdict) -> String {
    let Ruling { rule, basis, reason, .. } = &verdict.ruling;
    let subject = match (basis, reason, verdict.deciding_part().map(|part| &part.action)) {
        (Basis::Doubt, Some(reason), _) => reason.clone(),
        (Basis::Default, _, Some(Action::Run(invocation))) => invocation.program.shown(),
        (Basis::Default, _, Some(Action::File(file))) => format!("a {}", file.access.name()),
        (Basis::Default, _, Some(_)) => request.tool.clone(),
        _ => return rule.clone(),
    };
    format!("{rule}: {}", redact(&subject).chars().take(EXAMPLE_WIDTH).collect::<String>())
}

/// The request, or if that is too long to show what decided, the part that did.
fn example(request: &Request, verdict: &Verdict) -> String {
    let whole = headline(&masked(request), EXAMPLE_WIDTH);
    let deciding = verdict.parts.iter().find(|judged| judged.ruling == verdict.ruling);
    let Some(JudgedPart { part, .. }) = deciding.filter(|_| whole.ends_with('…')) else { return whole };
    let text = Masker::of(request).text(part);
    let excerpt = match &part.action {
        Action::Run(_) | Action::Unknown(_) => format!("… {text}"),
        Action::File(file) => format!("… {} {text}", file.access.name()),
        Action::Call => return whole,
    };
    headline(&Request::shell(&excerpt), EXAMPLE_WIDTH)
}

pub fn masked(request: &Request) -> Request {
    Request { arguments: redact_json(&request.arguments), server: request.server.clone(), tool: request.tool.clone() }
}
