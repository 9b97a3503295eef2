//! A verdict as `--json` and `--batch` print it. Its keys are in `docs/check.md`.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use crate::approval::Always;
use crate::audit::Masker;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::request::Request;
use crate::model::schema::Level;
use crate::policy::{JudgedPart, Verdict};
use crate::redaction::{MASK, redact};
use crate::ui::cli::profile::ProfileReport;

#[derive(Serialize)]
pub struct Report<'a> {
    decision: Decision,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
    fingerprint: String,
    confinement: Level,
    /// Only with `--profile`, and null for a command that runs unconfined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Option<ProfileReport>>,
    /// Only with `--always`, for a request that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub always: Option<Always>,
    parts: Vec<PartReport<'a>>,
}

#[derive(Serialize)]
struct PartReport<'a> {
    kind: &'static str,
    text: String,
    resolved: String,
    /// The program and each argument of a `run` part, unless a secret is among them.
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<String>>,
    span: [usize; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    recipe: Option<Value>,
    decision: Decision,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
}

impl<'a> Report<'a> {
    pub fn new(request: &Request, verdict: &'a Verdict, confinement: Level) -> Self {
        let masker = Masker::of(request);
        let part = |JudgedPart { part, ruling }: &'a JudgedPart| {
            let shown = masker.text(part);
            let has_secret = shown.contains(MASK);
            // Most parts read the same in all three forms, and the search for secrets is the costly step.
            let redacted = |text: &str| if text == shown { shown.clone() } else { redact(text).into() };
            PartReport {
                kind: part.kind(),
                text: redacted(&part.typed),
                words: words_of(part).filter(|_| !has_secret),
                // Without its quotes, a secret with a space in it would be masked only up to there.
                resolved: if has_secret { shown.clone() } else { redacted(&part.resolved()) },
                span: [part.span.start, part.span.end],
                recipe: part.recipe.as_ref().map(|line| {
                    json!({"task": redact(&line.task), "file": redact(&line.file), "line": line.line, "text": redact(&line.text)})
                }),
                decision: ruling.decision,
                rule: &ruling.rule,
                reason: ruling.reason.as_deref().map(redact),
            }
        };
        Self {
            decision: verdict.decision(),
            rule: &verdict.ruling.rule,
            reason: verdict.ruling.reason.as_deref().map(redact),
            fingerprint: request.fingerprint(),
            confinement,
            profile: None,
            always: None,
            parts: verdict.parts.iter().map(part).collect(),
        }
    }
}

fn words_of(part: &Part) -> Option<Vec<String>> {
    let Action::Run(invocation) = &part.action else { return None };
    Some(invocation.words.iter().map(|text| text.shown()).collect())
}
