//! A call as it is put to a person: all that they need to decide, with secrets masked.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::binding::Binding;
use super::git_effects::{self, Push};
use super::grounds::Setting;
use super::store::Version;
use super::{Always, denied_parts, hosts};
use crate::audit::{Masker, Mode, PartSummary};
use crate::base::display::shortened;
use crate::base::hash::sha256;
use crate::call::{Call, Evaluation};
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::parts::Access;
use crate::model::request::Request;
use crate::model::text::Text;
use crate::redaction::{moved_by_masks, redact, redact_json};
use crate::undo::Report;

const ID_LENGTH: usize = 10;
const LONGEST_DESCRIPTION: usize = 300;

/// Its texts are redacted but not escaped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    version: Version,
    /// The same for every retry of a request.
    pub id: String,
    pub fingerprint: String,
    #[serde(flatten)]
    pub request: Request,
    /// The bytes of the command that need a decision.
    marks: Vec<Range<usize>>,
    /// The parts that need a decision.
    pub parts: Vec<PartSummary>,
    pub writes: BTreeSet<String>,
    pub deletes: BTreeSet<String>,
    /// The files that it would destroy, by whether they are saved.
    #[serde(default)]
    pub undo: Report,
    /// The work that git could not bring back afterwards.
    #[serde(default)]
    pub discards: Vec<String>,
    #[serde(default)]
    pub pushes: Vec<Push>,
    /// What the agent says that its command is for.
    pub description: Option<String>,
    pub hosts: BTreeSet<String>,
    /// The files of the programs and scripts that it runs.
    pub programs: BTreeSet<String>,
    pub cwd: String,
    pub workspace: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub mode: Mode,
    pub policy: String,
    pub policy_revision: String,
    pub rule: String,
    pub reason: Option<String>,
    pub always: Always,
    pub asked: Timestamp,
    /// When the caller stops waiting.
    pub deadline: Timestamp,
    /// See [`Binding::digest`].
    pub(super) binding: String,
    #[serde(default)]
    pub(super) setting: Setting,
    /// See [`denied_parts::asked_in`].
    #[serde(default)]
    pub(super) part_hashes: BTreeSet<String>,
}

/// A stretch of the request's text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Segment {
    pub text: String,
    /// It needs a decision.
    pub marked: bool,
}

impl Question {
    pub(super) fn new(
        Call { request, site, caller, .. }: &Call,
        evaluation: &Evaluation,
        undo: &Report,
        wait: Duration,
    ) -> Self {
        let (verdict, asked) = (&evaluation.verdict, Timestamp::now());
        let masker = Masker::of(request);
        let asking = verdict.parts.iter().filter(|judged| judged.ruling.decision == Decision::Ask);
        let spans = merged(asking.clone().map(|judged| judged.part.span.clone()).collect());
        let shown = Request { arguments: redact_json(&request.arguments), ..request.clone() };
        let binding = Binding::of(evaluation);
        let analysis = &binding.analysis;
        let programs = binding.programs().into_iter().map(|path| path.display().to_string());
        let scripts = binding.scripts().into_iter().map(Text::shown);
        let description = caller.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let mut question = Self {
            version: Version,
            id: String::new(),
            fingerprint: evaluation.fingerprint.clone(),
            marks: request.command().map(|command| moved_by_masks(command, &spans)).unwrap_or_default(),
            parts: asking.map(|judged| masker.summary(judged)).collect(),
            writes: files(analysis, Access::Write),
            deletes: files(analysis, Access::Delete),
            undo: undo.clone(),
            discards: git_effects::discards(analysis, site),
            pushes: git_effects::pushes(analysis, site),
            description: description.map(|text| shortened(&redact(&masker.without_secrets(text)), LONGEST_DESCRIPTION)),
            hosts: hosts_of(&shown, analysis).into_iter().filter(|host| !masker.finds_secret_in(host)).collect(),
            programs: programs.chain(scripts).map(|path| redact(&path).into()).collect(),
            request: shown,
            cwd: site.cwd.clone(),
            workspace: site.workspace.clone(),
            agent: caller.agent.clone(),
            session: caller.session.clone(),
            mode: caller.mode,
            policy: evaluation.policy.name.clone(),
            policy_revision: evaluation.policy.revision(),
            rule: verdict.ruling.rule.clone(),
            reason: verdict.ruling.reason.as_deref().map(|reason| redact(reason).into()),
            always: Always::of(request, site, evaluation),
            asked,
            deadline: asked.checked_add(wait).unwrap_or(asked),
            binding: binding.digest(),
            setting: Setting::of(&binding),
            part_hashes: denied_parts::asked_in(verdict),
        };
        question.id = sha256(json!([question.subject(), question.session]).to_string());
        question.id.truncate(ID_LENGTH);
        question
    }

    /// A hash of what is asked, under which an approval is filed. Anything can send a watcher a question that shows `ls`
    /// with another command's fingerprint, so the hash covers the request that is shown as well.
    pub(super) fn subject(&self) -> String {
        sha256(
            json!([self.fingerprint, self.request.fingerprint(), self.cwd, self.workspace, self.binding]).to_string(),
        )
    }

    /// The whole command.
    pub(super) fn segments(&self) -> Vec<Segment> {
        let command = self.request.command().unwrap_or_default();
        let (mut segments, mut from) = (Vec::new(), 0);
        for mark in &self.marks {
            if let (Some(before), Some(marked)) = (command.get(from..mark.start), command.get(mark.clone())) {
                segments.extend([(before, false), (marked, true)]);
                from = mark.end;
            }
        }
        segments.extend(command.get(from..).map(|rest| (rest, false)));
        segments.retain(|(text, _)| !text.is_empty());
        segments.into_iter().map(|(text, marked)| Segment { text: text.into(), marked }).collect()
    }
}

/// Completes the first characters of an id, as a person typed them, to the one of `ids` that has them. If none does,
/// they come back as they are.
pub(super) fn completed(start: &str, ids: impl IntoIterator<Item = String>) -> Result<String> {
    let start = start.trim().to_lowercase();
    let mut ids = BTreeSet::from_iter(ids.into_iter().filter(|id| !start.is_empty() && id.starts_with(&start)));
    ensure!(ids.len() <= 1, "{start} could be any of {}", Vec::from_iter(ids).join(", "));
    Ok(ids.pop_first().unwrap_or(start))
}

fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

fn files(analysis: &Analysis, access: Access) -> BTreeSet<String> {
    let accessed = analysis.files().filter(|file| file.access == access);
    accessed.map(|file| redact(&file.path.real.shown()).into()).collect()
}

/// The hosts in the arguments of the request's commands, or of its tool call. `shown` is the redacted request.
fn hosts_of(shown: &Request, analysis: &Analysis) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for argument in analysis.invocations().flat_map(|invocation| invocation.words.iter().skip(1)) {
        found.extend(hosts::named_in(&redact(&argument.shown())).map(String::from));
    }
    if !shown.is_shell() {
        found.extend(hosts::named_in(&shown.arguments.to_string()).map(String::from));
    }
    found
}
