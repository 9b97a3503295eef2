//! The log's recent calls, their counts over time, and the tools that they name.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::audit::{History, Lines, LoggedCall};
use crate::manage::store::RuleScope;
use crate::model::decision::Decision;
use crate::model::request::headline;

const MOST_CALLS: usize = 200;
const HEADLINE_WIDTH: usize = 2000;
/// How long the log stays in memory after the page last asked for it.
const KEPT_FOR: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
pub struct Query {
    /// The start of each of the chart's bars, in milliseconds. The page knows the viewer's time zone.
    starts: Vec<i64>,
    text: String,
    verdict: Option<Decision>,
}

#[derive(Clone, Default, Serialize)]
struct Counts {
    allow: usize,
    ask: usize,
    deny: usize,
}

type Order = (Box<dyn FnOnce(&History) -> Value + Send>, Sender<Result<Value>>);

/// A thread that reads the log once, and from then on only what is added to it.
pub struct Reader(Sender<Order>);

impl Reader {
    pub fn start() -> Self {
        let (sender, orders) = mpsc::channel();
        thread::spawn(move || {
            while let Ok(first) = orders.recv() {
                serve_until_idle(first, &orders);
            }
        });
        Self(sender)
    }

    pub fn read(&self, look: impl FnOnce(&History) -> Value + Send + 'static) -> Result<Value> {
        let (sender, reply) = mpsc::channel();
        let sent = self.0.send((Box::new(look), sender));
        sent.ok().and_then(|()| reply.recv().ok()).context("the log's reader has ended")?
    }
}

fn serve_until_idle(first: Order, orders: &Receiver<Order>) {
    let mut known = None;
    for (look, reply) in std::iter::once(first).chain(std::iter::from_fn(|| orders.recv_timeout(KEPT_FOR).ok())) {
        let found = caught_up(known.take()).map(|log| look(&known.insert(log).1));
        let _ = reply.send(found);
    }
}

fn caught_up(known: Option<(Lines, History)>) -> Result<(Lines, History)> {
    let (mut lines, mut history) = match known {
        Some((lines, history)) => (lines.newer()?, history),
        None => (Lines::open()?, History::default()),
    };
    for line in &mut lines {
        if let Some(record) = line?.record()? {
            history.add(record);
        }
    }
    Ok((lines, history))
}

pub fn tools(history: &History) -> Value {
    let scope = |LoggedCall { request, .. }: &LoggedCall| match request.server.clone() {
        Some(server) => Some(RuleScope::Server { server, tool: Some(request.tool.clone()) }),
        None => request.is_tool_call().then(|| RuleScope::Tool { tool: request.tool.clone() }),
    };
    json!(BTreeSet::from_iter(history.calls.iter().filter_map(scope)))
}

pub fn search(history: &History, query: &Query) -> Value {
    let wanted = query.text.trim().to_lowercase();
    let (mut bars, mut calls, mut total) = (vec![Counts::default(); query.starts.len()], Vec::new(), 0);
    for call in history.calls.iter().rev() {
        let place = query.starts.partition_point(|start| *start <= call.time.as_millisecond()).checked_sub(1);
        let Some(bar) = place.and_then(|place| bars.get_mut(place)).filter(|_| mentions(call, &wanted)) else {
            continue;
        };
        *match call.verdict.effect {
            Decision::Allow => &mut bar.allow,
            Decision::Ask => &mut bar.ask,
            Decision::Deny => &mut bar.deny,
        } += 1;
        if query.verdict.is_none_or(|verdict| verdict == call.verdict.effect) {
            total += 1;
            calls.extend((total <= MOST_CALLS).then(|| shown(call)));
        }
    }
    json!({"bars": bars, "calls": calls, "total": total})
}

fn mentions(call: &LoggedCall, wanted: &str) -> bool {
    let request = &call.request;
    let holds = |text: &str| text.to_lowercase().contains(wanted);
    let names = [&call.verdict.rule, &request.tool, &request.cwd].into_iter().chain(&request.server);
    let text = || request.request().command().map_or_else(|| request.arguments.to_string(), String::from);
    wanted.is_empty() || names.chain(&request.agent).any(|name| holds(name)) || holds(&text())
}

fn shown(call: &LoggedCall) -> Value {
    let (outcome, tone) = call.outcome();
    json!({
        "id": call.request.call_id,
        "time": call.time.as_millisecond(),
        "outcome": outcome,
        "tone": tone,
        "headline": headline(&call.request.request(), HEADLINE_WIDTH),
        "rule": call.verdict.rule,
        "policy": call.verdict.policy,
        "parts": call.verdict.parts,
        "agent": call.request.agent,
        "cwd": call.request.cwd,
        "source": call.decision.as_ref().map(|decision| decision.source),
        "reason": call.decision.as_ref().and_then(|decision| decision.reason.as_ref()),
        "confinement": call.confinement,
        "stops": call.stops,
        "exitStatus": call.exit_status,
    })
}
