//! The log's calls, their counts over time, the tools that they name, and the answers that are still stored.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::analysis::tools::strings;
use crate::approval::grants::{self, Grant};
use crate::approval::preview;
use crate::audit::{History, LoggedCall, Outcome, Standing};
use crate::manage::store::RuleScope;
use crate::model::request::{Request, headline};
use crate::settings::Settings;

const CALLS_A_PAGE: usize = 200;
const HEADLINE_WIDTH: usize = 400;

/// It chooses among calls and stored answers alike.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    text: String,
    standing: Option<Standing>,
}

#[derive(Deserialize)]
pub struct Query {
    /// The start of each of the chart's bars, in milliseconds. The page knows the viewer's time zone.
    starts: Vec<i64>,
    /// The id of the last call on the page before. Unlike a page's number, it stays put while calls are added.
    after: Option<String>,
    #[serde(flatten)]
    filter: Filter,
}

#[derive(Deserialize)]
pub struct Chosen {
    id: String,
}

#[derive(Deserialize)]
pub struct Revoking {
    id: String,
    outcome: Outcome,
}

#[derive(Clone, Default, Serialize)]
struct Counts {
    allowed: usize,
    approved: usize,
    asked: usize,
    denied: usize,
}

impl Filter {
    fn admits(&self, standing: Standing) -> bool {
        self.standing.is_none_or(|wanted| wanted == standing)
    }

    /// Whether one of the `texts` holds the filter's, in any case.
    fn finds<'a>(&self, texts: impl FnOnce() -> Vec<&'a str>) -> bool {
        let wanted = self.text.trim().to_lowercase();
        wanted.is_empty() || texts().iter().any(|text| text.to_lowercase().contains(&wanted))
    }
}

pub fn tools(history: &History) -> Value {
    let scope = |LoggedCall { request, .. }: &LoggedCall| match request.server.clone() {
        Some(server) => Some(RuleScope::Server { server, tool: Some(request.tool.clone()) }),
        None => request.is_tool_call().then(|| RuleScope::Tool { tool: request.tool.clone() }),
    };
    json!(BTreeSet::from_iter(history.calls.iter().filter_map(scope)))
}

/// One page of the calls that fit, newest first. `newer` counts those on the pages before it.
pub fn search(history: &History, Query { starts, after, filter }: &Query) -> Value {
    let (mut bars, mut calls) = (vec![Counts::default(); starts.len()], Vec::new());
    let (mut total, mut newer, mut is_on_page) = (0, 0, after.is_none());
    for call in history.calls.iter().rev() {
        let place = starts.partition_point(|start| *start <= call.time.as_millisecond()).checked_sub(1);
        if let Some(bar) = place.and_then(|place| bars.get_mut(place)).filter(|_| filter.finds(|| texts_of(call))) {
            *match call.standing() {
                Standing::Allowed => &mut bar.allowed,
                Standing::Approved => &mut bar.approved,
                Standing::Asked => &mut bar.asked,
                Standing::Denied => &mut bar.denied,
            } += 1;
            if filter.admits(call.standing()) {
                total += 1;
                newer += usize::from(!is_on_page);
                calls.extend((is_on_page && calls.len() < CALLS_A_PAGE).then(|| shown(call)));
            }
        }
        is_on_page |= after.as_ref() == Some(&call.request.call_id);
    }
    json!({"bars": bars, "calls": calls, "newer": newer, "total": total})
}

/// Every text that the call's row and details show.
fn texts_of(call: &LoggedCall) -> Vec<&str> {
    let LoggedCall { request, verdict, decision, stops, .. } = call;
    let mut texts = strings(&request.arguments);
    texts.extend([&request.tool, &request.cwd, &verdict.rule, &verdict.policy].map(String::as_str));
    texts.extend([&request.server, &request.agent, &request.session].into_iter().filter_map(Option::as_deref));
    texts.extend(decision.iter().filter_map(|decision| decision.reason.as_deref()));
    texts.extend(call.later_message.as_deref());
    for part in &verdict.parts {
        texts.extend([part.text.as_str(), &part.rule].into_iter().chain(part.reason.as_deref()));
    }
    texts.extend(stops.iter().flat_map(|stop| [stop.target.as_str(), &stop.rule]));
    texts
}

fn shown(call: &LoggedCall) -> Value {
    let standing = call.standing();
    json!({
        "id": call.request.call_id,
        "time": call.time.as_millisecond(),
        "standing": standing,
        "outcome": if standing == Standing::Denied { "denied" } else { call.outcome().0 },
        "headline": headline(&call.request.request(), HEADLINE_WIDTH),
        "rule": call.verdict.rule,
        "policy": call.verdict.policy,
        "parts": call.verdict.parts,
        "agent": call.request.agent,
        "session": call.request.session,
        "cwd": call.request.cwd,
        "decidedBy": call.decision.as_ref().map(|decision| decision.source.who()),
        "reason": call.decision.as_ref().and_then(|decision| decision.reason.as_ref()),
        "laterAnswer": call.later_answer,
        "laterMessage": call.later_message,
        "confinement": call.confinement,
        "stops": call.stops,
        "exitStatus": call.exit_status,
    })
}

/// The whole of one call's request, which is too much to send with every row.
pub fn request(history: &History, Chosen { id }: &Chosen) -> Result<Value> {
    let call = history.find(id).context("this call is no longer in the log")?;
    Ok(json!(preview::of_request(&call.request.request())))
}

/// The stored answers that fit, newest first.
pub fn grants(filter: &Filter) -> Result<Value> {
    let fits = |grant: &&Grant| {
        let Request { arguments, server, tool } = &grant.request;
        let known = [server, &grant.agent, &grant.session, &grant.message].into_iter().filter_map(Option::as_deref);
        let texts =
            || strings(arguments).into_iter().chain([tool.as_str(), &grant.cwd, &grant.id]).chain(known).collect();
        filter.admits(if grant.outcome == Outcome::Deny { Standing::Denied } else { Standing::Approved })
            && filter.finds(texts)
    };
    let shown = |grant: &Grant| {
        json!({
            "id": grant.id,
            "outcome": grant.outcome,
            "scope": grant.scope,
            "headline": headline(&grant.request, HEADLINE_WIDTH),
            "holder": grant.holder(),
            "message": grant.message,
            "cwd": grant.cwd,
            "created": grant.created.as_millisecond(),
            "expires": grant.expires.map(Timestamp::as_millisecond),
        })
    };
    Ok(grants::list()?.iter().rev().filter(fits).map(shown).collect())
}

pub fn revoke(Revoking { id, outcome }: Revoking) -> Result<Value> {
    grants::revoke(outcome, Some(&id), &Settings::load()?)?;
    Ok(Value::Null)
}
