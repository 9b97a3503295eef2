//! The part of the queue that the page shows. Thousands may be pending, and the link may be slow.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::{Card, Question, Queue};
use crate::base::hash::sha256;
use crate::model::request::headline;
use crate::ui::watch::{SETTLING, details};

/// It is short, since the page can only tell a dead connection by a reply that is overdue. `queue.js` knows it too.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(200);
const HEADLINE_WIDTH: usize = 200;
const USUAL_MOST: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wish {
    /// The queue as the page has seen it.
    revision: Option<String>,
    /// The pending requests must mention this.
    search: String,
    /// How many pending requests to list.
    most: Option<usize>,
    /// The id of the request on the screen, which is sent even if it is not listed.
    chosen: Option<String>,
    /// The keys of the cards that the page has in full.
    known: HashSet<String>,
}

/// Waits until the queue differs from what the page has seen, since browsers slow the timers of a hidden page.
pub fn follow(queue: &Queue, run: &str, wish: &Wish) -> Value {
    let start = Instant::now();
    loop {
        let revision = format!("{run} {}", queue.revision());
        let has_changed = wish.revision.as_ref() != Some(&revision);
        if has_changed || start.elapsed() >= LONGEST_WAIT {
            return json!({
                "run": run,
                "revision": revision,
                "now": Timestamp::now().as_millisecond(),
                "settling": SETTLING.as_millis(),
                "listing": has_changed.then(|| listing(&queue.cards(), wish)),
            });
        }
        sleep(GLANCE);
    }
}

/// Every waiting request, and then the newest pending ones: those are the ones that an agent may yet retry.
fn listing(cards: &[Card], wish: &Wish) -> Value {
    let search = wish.search.trim().to_lowercase();
    let found: Vec<&Card> = cards.iter().rev().filter(|card| !card.live && mentions(&card.question, &search)).collect();
    let most = wish.most.unwrap_or(USUAL_MOST);
    let listed: Vec<&Card> = cards.iter().filter(|card| card.live).chain(found.iter().copied().take(most)).collect();
    let is_chosen = |card: &Card| wish.chosen.as_ref() == Some(&card.id);
    let unlisted = cards.iter().find(|card| is_chosen(card)).filter(|_| !listed.iter().any(|card| is_chosen(card)));
    let entry = |card: &Card| {
        if wish.known.contains(&key(card)) { json!({"key": key(card), "live": card.live}) } else { in_full(card) }
    };
    json!({
        "cards": Vec::from_iter(listed.into_iter().map(entry)),
        "unlisted": unlisted.map(entry),
        "more": found.len().saturating_sub(most),
        "total": cards.len(),
    })
}

fn mentions(question: &Question, search: &str) -> bool {
    let holds = |text: &str| text.to_lowercase().contains(search);
    let request = &question.request;
    search.is_empty()
        || [&question.id, &question.cwd, &request.tool].into_iter().chain(&question.agent).any(|text| holds(text))
        || request.command().map_or_else(|| holds(&request.arguments.to_string()), holds)
}

/// Names one asking of one request, live or pending.
fn key(card: &Card) -> String {
    format!("{} {}", card.id, card.question.asked)
}

fn in_full(card: &Card) -> Value {
    let question = &card.question;
    let facts = details::facts(question).into_iter();
    let facts = facts.map(|fact| json!({"label": fact.label, "text": fact.text, "weighty": fact.weighty}));
    json!({
        "key": key(card),
        "id": card.id,
        "fingerprint": question.fingerprint,
        "subject": sha256(json!([question.fingerprint, question.cwd, question.session]).to_string()),
        "live": card.live,
        "agent": question.agent,
        "headline": headline(&question.request, HEADLINE_WIDTH),
        "preview": card.preview(),
        "facts": Vec::from_iter(facts),
        "hasSession": question.session.is_some(),
        "denialLasts": question.denial_lasts(),
        "alwaysHeading": details::always_heading(question),
        "always": question.always,
        "asked": question.asked.as_millisecond(),
        "deadline": question.deadline.as_millisecond(),
    })
}
