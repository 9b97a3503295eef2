//! When a message is due. Requests that come together share one, and a user who does not answer gets few.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::message::{Notice, Waiting};
use crate::base::folders;
use crate::base::staged::PRIVATE;

const FILE_NAME: &str = "notify.json";
/// A message waits this long for the rest of a burst, and for an answer that makes it needless.
const GATHERING: Duration = Duration::from_secs(2);
const SHORTEST_GAP: Duration = Duration::from_secs(15);
const HOUR: Duration = Duration::from_secs(60 * 60);
const MOST_UNANSWERED_AN_HOUR: usize = 3;
/// A message names one request. More are kept in case that one is answered first.
const MOST_UNTOLD: usize = 20;

/// What the couriers of all agents share.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pace {
    /// The announced requests that were pending at the last look. One that has gone was answered.
    open: BTreeSet<String>,
    /// The latest requests since the last message, oldest first.
    untold: Vec<Notice>,
    /// When each message since the user's last answer was sent.
    unanswered: Vec<Timestamp>,
    last_sent: Option<Timestamp>,
    /// When a courier began to wait. Until it sends, no other needs to.
    gathering_since: Option<Timestamp>,
    /// Why the latest message was not delivered.
    pub failure: Option<String>,
}

/// The message to send now.
#[derive(Debug, PartialEq)]
pub struct Due {
    pub notice: Notice,
    pub is_last: bool,
}

impl Pace {
    /// Changes the stored pace under its lock. One that is missing or damaged starts afresh.
    pub fn update<T>(change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let folder = folders::state()?;
        folders::create_private(&folder)?;
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).mode(PRIVATE).open(folder.join(FILE_NAME))?;
        file.lock()?;
        let mut pace = serde_json::from_reader(std::io::BufReader::new(&file)).unwrap_or_default();
        let result = change(&mut pace);
        let bytes = serde_json::to_vec(&pace)?;
        file.write_all_at(&bytes, 0)?;
        file.set_len(bytes.len() as u64)?;
        Ok(result)
    }

    /// Notes a new request. If its courier is to send the next message, this gives the time to wait for that.
    pub fn arrive(
        &mut self,
        notice: Notice,
        now: Timestamp,
        pending: impl FnOnce() -> BTreeSet<String>,
    ) -> Option<Duration> {
        // A request is announced again only if it was answered in between.
        if notice.waiting != Waiting::AtPrompt && !self.open.insert(notice.id.clone()) {
            self.unanswered.clear();
        }
        self.untold.push(notice);
        self.untold.drain(..self.untold.len().saturating_sub(MOST_UNTOLD));
        // A courier that has not sent by now was killed.
        if self.gathering_since.is_some_and(|since| is_within(SHORTEST_GAP + GATHERING, since, now)) {
            return None;
        }
        if !self.may_send(now, &pending()) {
            return None;
        }
        self.gathering_since = Some(now);
        let since_last = self.last_sent.and_then(|sent| age(sent, now)).unwrap_or(SHORTEST_GAP);
        Some(SHORTEST_GAP.saturating_sub(since_last).max(GATHERING))
    }

    /// Ends a courier's wait. No message is due if all that it waited for has been answered.
    pub fn depart(&mut self, now: Timestamp, pending: &BTreeSet<String>) -> Option<Due> {
        self.gathering_since = None;
        if !self.may_send(now, pending) {
            return None;
        }
        let is_open = |notice: &Notice| notice.waiting == Waiting::AtPrompt || pending.contains(&notice.id);
        let notice = std::mem::take(&mut self.untold).into_iter().rfind(is_open)?;
        self.last_sent = Some(now);
        self.unanswered.push(now);
        Some(Due { notice, is_last: self.unanswered.len() == MOST_UNANSWERED_AN_HOUR })
    }

    fn may_send(&mut self, now: Timestamp, pending: &BTreeSet<String>) -> bool {
        if !self.open.is_subset(pending) {
            self.open.retain(|id| pending.contains(id));
            self.unanswered.clear();
        }
        self.unanswered.retain(|sent| is_within(HOUR, *sent, now));
        self.unanswered.len() < MOST_UNANSWERED_AN_HOUR
    }
}

/// `None` for a time in the future, so that setting the clock back silences nothing.
fn age(then: Timestamp, now: Timestamp) -> Option<Duration> {
    now.duration_since(then).try_into().ok()
}

fn is_within(limit: Duration, then: Timestamp, now: Timestamp) -> bool {
    age(then, now).is_some_and(|age| age < limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pace, with a clock in seconds and the pending requests.
    #[derive(Default)]
    struct Night {
        pace: Pace,
        pending: BTreeSet<String>,
    }

    fn at(second: u64) -> Timestamp {
        Timestamp::from_second(second.cast_signed()).unwrap()
    }

    impl Night {
        fn arrive(&mut self, id: &str, second: u64) -> Option<u64> {
            self.pending.insert(id.into());
            let notice = Notice { id: id.into(), waiting: Waiting::Pending, text: String::new() };
            self.pace.arrive(notice, at(second), || self.pending.clone()).map(|pause| pause.as_secs())
        }

        fn depart(&mut self, second: u64) -> Option<Due> {
            self.pace.depart(at(second), &self.pending)
        }

        /// The message for a request that comes alone.
        fn ask(&mut self, id: &str, second: u64) -> Option<Due> {
            let pause = self.arrive(id, second)?;
            self.depart(second + pause)
        }
    }

    #[test]
    fn a_request_soon_after_a_message_is_told_when_the_gap_ends() {
        let mut night = Night::default();
        night.ask("a", 0).unwrap();
        assert_eq!([night.arrive("b", 5), night.arrive("c", 6)], [Some(12), None]);
        assert_eq!(night.depart(17).unwrap().notice.id, "c");
    }

    #[test]
    fn a_request_that_is_answered_first_is_not_told() {
        let mut night = Night::default();
        night.arrive("a", 0).unwrap();
        night.arrive("b", 1);
        night.pending.remove("b");
        assert_eq!(night.depart(2).unwrap().notice.id, "a");
        night.arrive("c", 100).unwrap();
        night.pending.remove("c");
        assert_eq!(night.depart(102), None);
    }

    #[test]
    fn a_sleeper_gets_three_messages_an_hour() {
        let mut night = Night::default();
        let sent = (0..8 * 120).filter_map(|count| night.ask(&count.to_string(), count * 30)).count();
        assert_eq!(sent, 8 * 3);
    }

    #[test]
    fn an_answer_ends_the_pause_also_if_the_same_request_comes_again() {
        for next in ["new", "a"] {
            let mut night = Night::default();
            let sent = [("a", 0), ("b", 60), ("c", 120), ("d", 180)].map(|(id, second)| night.ask(id, second));
            assert_eq!(sent.map(|due| due.map(|due| due.is_last)), [Some(false), Some(false), Some(true), None]);
            night.pending.remove("a");
            assert_eq!(night.ask(next, 240).unwrap().notice.id, next);
        }
    }

    #[test]
    fn neither_a_killed_courier_nor_a_clock_that_was_set_back_silences_it() {
        let mut night = Night::default();
        night.arrive("a", 9000).unwrap();
        for (id, second) in [("b", 9060), ("c", 9120), ("d", 9180), ("e", 100)] {
            assert!(night.ask(id, second).is_some(), "{id}");
        }
    }
}
