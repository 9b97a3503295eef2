//! The queue, answers to it, and the grants that answers leave.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::grants::{self, Grant};
use crate::approval::{Answer, Card, Queue};
use crate::audit::Outcome;
use crate::base::hash::sha256;
use crate::model::request::headline;
use crate::settings::Settings;
use crate::ui::watch::{SETTLING, details};

/// Shorter than proxies wait for a response.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const GLANCE: Duration = Duration::from_millis(200);
const HEADLINE_WIDTH: usize = 200;

#[derive(Deserialize)]
pub struct Seen {
    revision: Option<String>,
}

#[derive(Deserialize)]
pub struct Answering {
    id: String,
    fingerprint: String,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Deserialize)]
pub struct Revoking {
    id: String,
    outcome: Outcome,
}

/// Waits until the queue differs from what the page has seen, since browsers slow the timers of a hidden page.
pub fn queue(queue: &Queue, seen: Seen) -> Result<Value> {
    let start = Instant::now();
    loop {
        let cards = queue.cards();
        let revision = sha256(cards.iter().map(|card| format!("{} {}\n", key(card), card.live)).collect::<String>());
        if seen.revision.as_ref() != Some(&revision) || start.elapsed() >= LONGEST_WAIT {
            return Ok(json!({
                "revision": revision,
                "now": Timestamp::now().as_millisecond(),
                "settling": SETTLING.as_millis(),
                "cards": Vec::from_iter(cards.iter().map(shown)),
            }));
        }
        sleep(GLANCE);
    }
}

/// Names one asking of one request, live or pending.
fn key(card: &Card) -> String {
    format!("{} {}", card.id, card.question.asked)
}

fn shown(card: &Card) -> Value {
    let question = &card.question;
    let facts = details::facts(question).into_iter();
    let facts = facts.map(|fact| json!({"label": fact.label, "text": fact.text, "weighty": fact.weighty}));
    json!({
        "key": key(card),
        "id": card.id,
        "fingerprint": question.fingerprint,
        "live": card.live,
        "agent": question.agent,
        "headline": headline(&question.request, HEADLINE_WIDTH),
        "preview": card.preview(),
        "facts": Vec::from_iter(facts),
        "hasSession": question.session.is_some(),
        "alwaysHeading": details::always_heading(question),
        "always": question.always,
        "asked": question.asked.as_millisecond(),
        "deadline": question.deadline.as_millisecond(),
    })
}

pub fn answer(queue: &Queue, Answering { id, fingerprint, answer }: Answering) -> Result<Value> {
    Ok(queue.answer(&id, &fingerprint, &answer)?.into())
}

pub fn grants() -> Result<Value> {
    let shown = |grant: Grant| {
        json!({
            "id": grant.id,
            "outcome": grant.outcome,
            "scope": grant.scope,
            "headline": headline(&grant.request, HEADLINE_WIDTH),
            "cwd": grant.cwd,
            "expires": grant.expires.map(Timestamp::as_millisecond),
        })
    };
    Ok(grants::list()?.into_iter().rev().map(shown).collect())
}

pub fn revoke(Revoking { id, outcome }: Revoking) -> Result<Value> {
    grants::revoke(outcome, Some(&id), &Settings::load()?)?;
    Ok(Value::Null)
}
