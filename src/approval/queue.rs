//! The requests that await an answer, shared by every place where a person can give one.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::receipt::{LastWord, confirmed};
use super::settle::{GONE, settle_live, settle_pending};
use super::{Answer, Question, Reply, Segment, pending};
use crate::settings::Settings;

/// Clones share one queue.
#[derive(Clone)]
pub struct Queue {
    waiters: Arc<Mutex<Vec<Waiter>>>,
    settings: Arc<Settings>,
}

/// A request as it is shown. Its texts are redacted but not escaped.
#[derive(Clone, Debug, Serialize)]
pub struct Card {
    /// The question's id, with a number after it if several callers wait with the same request.
    pub id: String,
    /// A caller waits for the answer until the question's deadline. Otherwise the answer is kept for its retry.
    pub live: bool,
    /// The whole command.
    pub segments: Vec<Segment>,
    pub question: Question,
}

struct Waiter {
    card: Card,
    stream: Arc<UnixStream>,
    last_word: Receiver<LastWord>,
    /// A caller with the same request has left unanswered while this one waited. They share one pending request.
    has_outlived_twin: bool,
}

impl Card {
    pub fn pending(question: Question) -> Self {
        Self { id: question.id.clone(), live: false, segments: question.segments(), question }
    }
}

impl Queue {
    pub fn new(settings: Settings) -> Self {
        Self { waiters: Arc::default(), settings: Arc::new(settings) }
    }

    /// The live requests, then the pending ones, each oldest first.
    pub fn cards(&self) -> Vec<Card> {
        let waiters = self.waiters();
        // Live requests can be answered without a state folder.
        let mut pending = pending::list(&self.settings).unwrap_or_default();
        pending.retain(|question| !waiters.iter().any(|waiter| waiter.card.question.id == question.id));
        waiters.iter().map(|waiter| waiter.card.clone()).chain(pending.into_iter().map(Card::pending)).collect()
    }

    /// Answers the card with this id and fingerprint, and says what came of it. The first answer wins.
    pub fn answer(&self, id: &str, fingerprint: &str, answer: &Answer) -> Result<String> {
        let mut waiters = self.waiters();
        let Some((place, Waiter { card, stream, .. })) =
            waiters.iter().enumerate().find(|(_, waiter)| waiter.card.id == id)
        else {
            let question = pending::find(id, &self.settings).ok().filter(|question| question.id == id).context(GONE)?;
            ensure!(question.fingerprint == fingerprint, GONE);
            return settle_pending(&question, answer, &self.settings);
        };
        ensure!(card.question.fingerprint == fingerprint, GONE);
        let line = serde_json::to_string(&Reply::new(&card.question, answer))? + "\n";
        let mut is_delivered = false;
        let receipt = settle_live(&card.question, answer, &self.settings, || {
            is_delivered = (&**stream).write_all(line.as_bytes()).is_ok();
            is_delivered
        })?;
        let answered = waiters.remove(place);
        drop(waiters);
        let receipt =
            if is_delivered && answer.is_approval() { confirmed(receipt, &answered.last_word) } else { Ok(receipt) };
        let _ = answered.stream.shutdown(Shutdown::Both);
        // An approval for one call leaves the request pending for any other call that has waited beside it.
        let question = &answered.card.question;
        let has_twin = || self.waiters().iter().any(|waiter| waiter.card.question.id == question.id);
        if *answer == Answer::Once && (answered.has_outlived_twin || has_twin()) {
            let _ = pending::save(question, &self.settings);
        }
        receipt
    }

    pub(super) fn admit(&self, question: Question, stream: &Arc<UnixStream>, last_word: Receiver<LastWord>) {
        let mut waiters = self.waiters();
        let mut card = Card { live: true, ..Card::pending(question) };
        let mut number = 1;
        while waiters.iter().any(|waiter| waiter.card.id == card.id) {
            number += 1;
            card.id = format!("{}-{number}", card.question.id);
        }
        waiters.push(Waiter { card, stream: Arc::clone(stream), last_word, has_outlived_twin: false });
    }

    /// `is_settled` if the caller has found its answer elsewhere. Otherwise it was killed, or has given up.
    pub(super) fn dismiss(&self, stream: &Arc<UnixStream>, is_settled: bool) {
        let mut waiters = self.waiters();
        let Some(place) = waiters.iter().position(|waiter| Arc::ptr_eq(&waiter.stream, stream)) else { return };
        let gone = waiters.remove(place).card.question.id;
        for twin in waiters.iter_mut().filter(|waiter| waiter.card.question.id == gone) {
            twin.has_outlived_twin |= !is_settled;
        }
    }

    fn waiters(&self) -> MutexGuard<'_, Vec<Waiter>> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
