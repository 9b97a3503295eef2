//! The requests that await an answer, shared by every place where a person can give one.

use std::collections::HashSet;
use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};

use super::pending::Listing;
use super::preview::{self, Block};
use super::receipt::{LastWord, confirmed};
use super::settle::{GONE, settle_live, settle_pending};
use super::{Answer, Question, Reply, pending};
use crate::settings::Settings;

/// Clones share one queue.
#[derive(Clone)]
pub struct Queue {
    waiters: Arc<Mutex<Vec<Waiter>>>,
    snapshot: Arc<Mutex<Snapshot>>,
    settings: Arc<Settings>,
}

/// The cards as they were when they were last asked for. They are made anew only when something has changed.
#[derive(Default)]
struct Snapshot {
    pending: Listing,
    cards: Arc<[Card]>,
    revision: u64,
}

/// A request as it is shown. Its texts are redacted but not escaped.
#[derive(Clone, Debug)]
pub struct Card {
    /// The question's id, with a number after it if several callers wait with the same request.
    pub id: String,
    /// A caller waits for the answer until the question's deadline. Otherwise the answer is kept for its retry.
    pub live: bool,
    pub question: Arc<Question>,
    preview: Arc<OnceLock<Vec<Block>>>,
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
        Self::new(Arc::new(question), false)
    }

    pub fn live(question: Question) -> Self {
        Self::new(Arc::new(question), true)
    }

    fn new(question: Arc<Question>, live: bool) -> Self {
        Self { id: question.id.clone(), live, question, preview: Arc::default() }
    }

    /// It is made when the card is first shown, since that may read a file and compare it.
    pub fn preview(&self) -> &[Block] {
        self.preview.get_or_init(|| preview::of_question(&self.question))
    }
}

impl Queue {
    pub fn new(settings: Settings) -> Self {
        Self { waiters: Arc::default(), snapshot: Arc::default(), settings: Arc::new(settings) }
    }

    /// The live requests, then the pending ones, each oldest first.
    pub fn cards(&self) -> Arc<[Card]> {
        Arc::clone(&self.current().cards)
    }

    /// A number that changes whenever the cards do.
    pub fn revision(&self) -> u64 {
        self.current().revision
    }

    fn current(&self) -> MutexGuard<'_, Snapshot> {
        let mut snapshot = self.snapshot.lock().unwrap_or_else(PoisonError::into_inner);
        let waiters = self.waiters();
        let pending_have_changed = snapshot.pending.refresh(&self.settings);
        let known_live = snapshot.cards.iter().take_while(|card| card.live).map(|card| Arc::as_ptr(&card.question));
        if pending_have_changed || !known_live.eq(waiters.iter().map(|waiter| Arc::as_ptr(&waiter.card.question))) {
            let live_ids: HashSet<&str> = waiters.iter().map(|waiter| waiter.card.question.id.as_str()).collect();
            let pending = snapshot.pending.questions().into_iter().filter(|question| !live_ids.contains(&*question.id));
            let live = waiters.iter().map(|waiter| waiter.card.clone());
            snapshot.cards = live.chain(pending.map(|question| Card::new(question, false))).collect();
            snapshot.revision += 1;
        }
        snapshot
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
        let mut card = Card::live(question);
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
        let gone = waiters.remove(place).card.question;
        for twin in waiters.iter_mut().filter(|waiter| waiter.card.question.id == gone.id) {
            twin.has_outlived_twin |= !is_settled;
        }
    }

    fn waiters(&self) -> MutexGuard<'_, Vec<Waiter>> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
