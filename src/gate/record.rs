//! The events that a call leaves in the log.

use std::collections::BTreeSet;
use std::{env, process};

use jiff::Timestamp;
use serde_json::Value;

use super::saving::Saves;
use crate::approval::Resolution;
use crate::audit::{
    ApprovalDecision, ApprovalRequest, DecidedBy, Event, Masker, Outcome, ToolDispatch, ToolRequest, ToolResult,
    UNJUDGED,
};
use crate::base::hash::sha256;
use crate::call::{Call, Caller, Evaluation};
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::schema::Level;
use crate::model::text::Text;
use crate::redaction::{redact, redact_json};

pub fn new_id() -> String {
    format!("{:.16}", sha256(format!("{} {}", process::id(), Timestamp::now().as_nanosecond())))
}

/// The request and its verdict.
pub(super) fn opening(id: &str, call: &Call, evaluation: &Evaluation) -> Vec<Event> {
    let masker = Masker::of(&call.request);
    let objections = evaluation.verdict.parts.iter().filter(|judged| judged.ruling.decision != Decision::Allow);
    let verdict = ApprovalRequest {
        call_id: id.into(),
        fingerprint: evaluation.fingerprint.clone(),
        policy: evaluation.policy.name.clone(),
        effect: evaluation.verdict.decision(),
        rule: evaluation.verdict.ruling.rule.clone(),
        programs: programs(&evaluation.analysis),
        parts: objections.map(|judged| masker.summary(judged)).collect(),
    };
    vec![Event::ToolRequest(request(id, call)), Event::ApprovalRequest(verdict)]
}

/// The decision and what follows from it. They are written together, so they always land in the same log file.
pub(super) fn closing(id: &str, evaluation: &Evaluation, resolution: &Resolution, saves: &Saves) -> Vec<Event> {
    let reason = resolution.reason.as_ref().or(evaluation.verdict.ruling.reason.as_ref());
    let decision = Event::ApprovalDecision(ApprovalDecision {
        call_id: id.into(),
        fingerprint: evaluation.fingerprint.clone(),
        outcome: resolution.outcome,
        source: resolution.decided_by,
        reason: reason.map(|reason| redact(reason).into()),
        grant_scope: resolution.scope,
        policy_revision: evaluation.policy.revision(),
    });
    let mut events = Vec::from_iter(saves.report().event(id));
    events.push(decision);
    if resolution.outcome == Outcome::Deny {
        events.push(denial(id));
    }
    events
}

pub(super) fn dispatch(id: &str, evaluation: &Evaluation, saves: &Saves, confinement: Level) -> ToolDispatch {
    let (fingerprint, adds_to) = (evaluation.fingerprint.clone(), saves.added.clone());
    ToolDispatch { call_id: id.into(), fingerprint, adds_to, confinement }
}

/// All the events of a call for which no policy could be loaded.
pub(super) fn failure(id: &str, call: &Call, error: &anyhow::Error) -> Vec<Event> {
    refusal(request(id, call), call.request.fingerprint(), "policy-error", error)
}

/// All the events of a call of which no request could be made. `input` is as much of it as could be read.
pub(super) fn unjudged(id: &str, caller: Caller, input: Value, error: &anyhow::Error) -> Vec<Event> {
    let unread = Request { arguments: input, server: None, tool: UNJUDGED.into() };
    let cwd = env::current_dir().unwrap_or_default().to_string_lossy().into();
    refusal(logged(id, &unread, &caller, cwd, None), unread.fingerprint(), UNJUDGED, error)
}

fn refusal(request: ToolRequest, fingerprint: String, rule: &str, error: &anyhow::Error) -> Vec<Event> {
    let id = &*request.call_id.clone();
    let verdict = ApprovalRequest {
        call_id: id.into(),
        fingerprint: fingerprint.clone(),
        policy: String::new(),
        effect: Decision::Deny,
        rule: rule.into(),
        programs: Vec::new(),
        parts: Vec::new(),
    };
    let decision = ApprovalDecision {
        call_id: id.into(),
        fingerprint,
        outcome: Outcome::Deny,
        source: DecidedBy::FailClosed,
        reason: Some(redact(&format!("{error:#}")).into()),
        grant_scope: None,
        policy_revision: String::new(),
    };
    vec![Event::ToolRequest(request), Event::ApprovalRequest(verdict), Event::ApprovalDecision(decision), denial(id)]
}

pub(super) fn exit(id: &str, status: i32) -> Event {
    Event::ToolResult(ToolResult { call_id: id.into(), error_type: None, exit_status: Some(status) })
}

fn denial(id: &str) -> Event {
    Event::ToolResult(ToolResult { call_id: id.into(), error_type: Some("ApprovalDenied".into()), exit_status: None })
}

fn request(id: &str, Call { request, site, caller, .. }: &Call) -> ToolRequest {
    logged(id, request, caller, site.cwd.clone(), site.workspace.clone())
}

fn logged(id: &str, request: &Request, caller: &Caller, cwd: String, workspace: Option<String>) -> ToolRequest {
    ToolRequest {
        call_id: id.into(),
        agent: caller.agent.clone(),
        mode: caller.mode,
        nested: caller.nested,
        session: caller.session.clone(),
        cwd,
        workspace,
        tool: request.tool.clone(),
        server: request.server.clone(),
        arguments: redact_json(&request.arguments),
    }
}

/// The names of all the programs that the call runs, under wrappers and in scripts too.
fn programs(analysis: &Analysis) -> Vec<String> {
    let mut names: BTreeSet<&Text> = analysis.invocations().map(|invocation| &*invocation.program).collect();
    // A command that only sets variables has no program.
    names.remove(Text::new(""));
    names.into_iter().map(|name| redact(&name.shown()).into()).collect()
}
