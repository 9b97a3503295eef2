//! What the interface shows, and what each key does to it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::approval::{Always, Answer, Card, NotRun, unanswered};
use crate::audit::Outcome;
use crate::manage::propose::Pick;
use crate::model::request::Request;
use crate::ui::watch::picker::Picker;
use crate::ui::watch::{Invitation, SETTLING};

#[derive(Default)]
pub struct State {
    pub cards: Arc<[Card]>,
    /// The request on the screen.
    pub shown: Option<Card>,
    pub step: Step,
    pub scroll: Scroll,
    /// What the last key came to, if it was not an answer.
    pub notice: Option<String>,
    pub receipts: Vec<Receipt>,
    pub invitation: Option<Invitation>,
    /// Keys answer nothing until a refresh after this moment has cleared it and lit them up.
    settling_until: Option<Instant>,
}

#[derive(Default, PartialEq)]
pub enum Step {
    #[default]
    Choosing,
    /// The offers of "always" are shown, with this one selected.
    Confirming(Pick),
    /// A message for the agent is being typed, to go with a plain "no" or with "never".
    Writing { message: String, is_never: bool },
    /// The page's link covers the screen.
    Inviting,
}

#[derive(Default)]
pub struct Scroll {
    pub top: usize,
    pub page: usize,
    /// The command and all that it affects have been on the screen.
    pub reached_end: bool,
    /// The window has no room for the text.
    pub is_cramped: bool,
}

pub struct Receipt {
    pub outcome: Outcome,
    pub request: Request,
    pub text: String,
}

pub enum Action {
    Answer(Box<Card>, Answer),
    Quit,
}

/// Whether two cards are one asking of one request, live or pending.
fn is_same(one: &Card, other: &Card) -> bool {
    one.id == other.id && one.question.asked == other.question.asked
}

fn first_arrival<'a>(known: &Arc<[Card]>, cards: &'a Arc<[Card]>) -> Option<&'a Card> {
    if Arc::ptr_eq(known, cards) {
        return None;
    }
    let known: HashSet<_> = known.iter().map(|card| (&card.id, card.question.asked)).collect();
    cards.iter().find(|card| !known.contains(&(&card.id, card.question.asked)))
}

impl State {
    pub fn inviting(invitation: Option<Invitation>) -> Self {
        Self { step: if invitation.is_some() { Step::Inviting } else { Step::Choosing }, invitation, ..Self::default() }
    }

    /// Takes the queue's cards, and says whether any is new. The shown one stays for as long as it is there.
    pub fn refresh(&mut self, cards: impl Into<Arc<[Card]>>, now: Instant) -> bool {
        let cards = cards.into();
        let arrival = first_arrival(&self.cards, &cards).map(|card| card.live);
        self.cards = cards;
        self.settling_until.take_if(|until| *until <= now);
        let current = self.place().and_then(|place| self.cards.get(place));
        match (current, &self.step) {
            (_, Step::Inviting) if arrival == Some(true) => self.show(0, now),
            (_, Step::Inviting) => {}
            // A caller that waits comes before a pending request, which can wait.
            (Some(card), Step::Choosing) if !card.live && arrival == Some(true) => self.show(0, now),
            (Some(card), _) => self.shown = Some(card.clone()),
            // The rest of the message must not land on the next request.
            (None, Step::Writing { .. }) => {}
            (None, _) if self.shown.is_none() && self.cards.is_empty() => {}
            (None, _) => self.show(0, now),
        }
        arrival.is_some()
    }

    pub fn place(&self) -> Option<usize> {
        let shown = self.shown.as_ref()?;
        self.cards.iter().position(|card| is_same(card, shown))
    }

    pub fn is_armed(&self) -> bool {
        self.settling_until.is_none()
    }

    fn show(&mut self, place: usize, now: Instant) {
        self.shown = self.cards.get(place).cloned();
        (self.notice, self.settling_until) = (None, Some(now + SETTLING));
        self.turn_to(Step::Choosing);
    }

    fn turn_to(&mut self, step: Step) {
        (self.step, self.scroll) = (step, Scroll::default());
    }

    pub fn press(&mut self, key: KeyEvent, now: Instant) -> Option<Action> {
        self.notice = None;
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return (key.code == KeyCode::Char('c')).then_some(Action::Quit);
        }
        let (count, place) = (self.cards.len().max(1), self.place().unwrap_or(0));
        match (&mut self.step, key.code) {
            (Step::Writing { message, .. }, KeyCode::Char(character)) => message.push(character),
            (Step::Writing { message, .. }, KeyCode::Backspace) => drop(message.pop()),
            (Step::Writing { is_never, .. }, KeyCode::Tab) => *is_never = !*is_never,
            (Step::Writing { message, is_never }, KeyCode::Enter) => {
                let denial = if *is_never { Answer::never(message) } else { Answer::denial(message) };
                return self.answer(denial);
            }
            (Step::Writing { .. }, KeyCode::Esc) => self.step = Step::Choosing,
            (Step::Confirming(_), KeyCode::Esc | KeyCode::Char('n')) => self.turn_to(Step::Choosing),
            (Step::Confirming(_), KeyCode::Down) => self.select(|picker| picker.neighbour(1)),
            (Step::Confirming(_), KeyCode::Up) => self.select(|picker| picker.neighbour(-1)),
            (Step::Choosing | Step::Inviting, KeyCode::Char('q')) => return Some(Action::Quit),
            (Step::Choosing, KeyCode::Char('w')) if self.invitation.is_some() => self.step = Step::Inviting,
            (Step::Inviting, _) => self.show(place, now),
            (Step::Choosing, KeyCode::Down | KeyCode::Tab) if count > 1 => self.show((place + 1) % count, now),
            (Step::Choosing, KeyCode::Up | KeyCode::BackTab) if count > 1 => {
                self.show((place + count - 1) % count, now)
            }
            (_, KeyCode::PageDown | KeyCode::Char(' ')) => {
                self.scroll.top = self.scroll.top.saturating_add(self.scroll.page)
            }
            (_, KeyCode::PageUp | KeyCode::Char('b')) => {
                self.scroll.top = self.scroll.top.saturating_sub(self.scroll.page)
            }
            (_, KeyCode::End | KeyCode::Char('G')) => self.scroll.top = usize::MAX,
            (_, KeyCode::Home | KeyCode::Char('g')) => self.scroll.top = 0,
            // Someone who is still typing has not seen the request, so each key starts the pause again.
            (_, KeyCode::Char(_)) if self.settling_until.is_some() => self.settling_until = Some(now + SETTLING),
            (_, KeyCode::Char(letter)) => return self.choose(letter),
            _ => {}
        }
        None
    }

    fn choose(&mut self, letter: char) -> Option<Action> {
        let question = &self.shown.as_ref()?.question;
        match (&self.step, letter, &question.always) {
            (Step::Choosing, 'n', _) => return self.answer(Answer::denial("")),
            (Step::Choosing, 'x', _) => return self.answer(Answer::never("")),
            (Step::Choosing, 'm', _) => self.step = Step::Writing { message: String::new(), is_never: false },
            (Step::Choosing, 'a', Always::Unavailable(reason)) => self.notice = Some(reason.clone()),
            (_, 'y' | 's' | 'a', _) if self.scroll.is_cramped => {
                self.notice = Some("The window is too small to show the request.".into());
            }
            (_, 'y' | 's' | 'a', _) if !self.scroll.reached_end => {
                self.notice = Some("There is more below. Read to the end first: Space turns the page.".into());
            }
            (Step::Choosing, 'y', _) => return self.answer(Answer::Once),
            (Step::Choosing, 's', _) => return self.answer(Answer::Session),
            (Step::Choosing, 'a', _) => self.turn_to(Step::Confirming(question.always.offers().first()?.pick)),
            (Step::Confirming(pick), 'y', _) => return self.answer(Answer::Always(*pick)),
            (Step::Confirming(_), ..) => self.select(|picker| picker.after(letter)),
            _ => {}
        }
        None
    }

    /// The offers of the request on the screen, while they are shown.
    pub fn picker(&self) -> Option<Picker<'_>> {
        let Step::Confirming(pick) = self.step else { return None };
        Picker::new(&self.shown.as_ref()?.question.always, Some(pick))
    }

    /// The rules of another offer must be on the screen in their turn before they can be saved.
    fn select(&mut self, other: impl FnOnce(Picker) -> Option<Pick>) {
        if let Some(pick) = self.picker().and_then(other) {
            self.turn_to(Step::Confirming(pick));
        }
    }

    fn answer(&mut self, answer: Answer) -> Option<Action> {
        self.step = Step::Choosing;
        Some(Action::Answer(Box::new(self.shown.clone()?), answer))
    }

    pub fn answered(&mut self, card: &Card, answer: &Answer, receipt: Result<String>) {
        let (outcome, text) = match receipt {
            Ok(text) => (answer.outcome(), text),
            Err(error) if error.is::<NotRun>() => (Outcome::Deny, unanswered(&error)),
            Err(error) => return self.notice = Some(unanswered(&error)),
        };
        self.receipts.push(Receipt { outcome, request: card.question.request.clone(), text });
        self.shown = None;
        self.turn_to(Step::Choosing);
    }

    pub fn paste(&mut self, text: &str) {
        if let Step::Writing { message, .. } = &mut self.step {
            message.push_str(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn card(id: &str, live: bool) -> Card {
        let time = "2026-01-01T00:00:00Z";
        let question = json!({
            "version": 1, "id": id, "fingerprint": "f", "tool": "shell", "arguments": {"command": id}, "marks": [],
            "parts": [], "writes": [], "deletes": [], "hosts": [], "programs": [], "cwd": "/", "mode": "wrapper",
            "policy": "p", "policy_revision": "r", "rule": "r", "always": {"unavailable": "no"}, "asked": time,
            "deadline": time, "binding": "b",
        });
        let question = serde_json::from_value(question).unwrap();
        if live { Card::live(question) } else { Card::pending(question) }
    }

    /// The id of the card that the key answers.
    fn press(state: &mut State, key: KeyCode, now: Instant) -> Option<String> {
        state.refresh(state.cards.clone(), now);
        state.scroll.reached_end = true;
        match state.press(key.into(), now)? {
            Action::Answer(card, _) => Some(card.id),
            Action::Quit => None,
        }
    }

    #[test]
    fn keys_answer_nothing_until_the_typing_has_paused() {
        let mut now = Instant::now();
        let mut state = State::default();
        assert!(state.refresh(vec![card("a", true)], now));
        for letter in "yes say any".chars().filter(|letter| *letter != ' ') {
            now += SETTLING / 2;
            assert_eq!(press(&mut state, KeyCode::Char(letter), now), None);
        }
        assert_eq!(press(&mut state, KeyCode::Enter, now + SETTLING), None);
        assert_eq!(press(&mut state, KeyCode::Char('y'), now + SETTLING).unwrap(), "a");
    }

    #[test]
    fn a_key_meant_for_one_request_never_answers_another() {
        let start = Instant::now();
        let later = start + 10 * SETTLING;
        for (before, after, answered) in [
            (card("a", true), vec![card("b", true), card("a", true)], Some("a")),
            (card("a", true), vec![card("b", true)], None),
            (card("a", false), vec![card("b", true), card("a", false)], None),
        ] {
            let mut state = State::default();
            state.refresh(vec![before], start);
            state.refresh(after, later);
            assert_eq!(press(&mut state, KeyCode::Char('y'), later).as_deref(), answered);
        }
    }

    #[test]
    fn a_message_stays_with_the_request_for_which_it_was_begun() {
        let now = Instant::now();
        let mut state = State::default();
        state.refresh(vec![card("a", true)], now);
        press(&mut state, KeyCode::Char('m'), now + SETTLING);
        state.refresh(vec![card("b", true)], now + SETTLING);
        assert_eq!(press(&mut state, KeyCode::Char('y'), now + 9 * SETTLING), None);
        assert_eq!(press(&mut state, KeyCode::Enter, now + 9 * SETTLING).unwrap(), "a");
    }
}
