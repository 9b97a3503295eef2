//! Questions that nobody has answered yet.

mod listing;

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::Question;
use super::question::completed;
use super::store::Store;
use crate::base::display::one_line;
use crate::settings::Settings;

pub(super) use listing::Listing;

const PENDING: Store = Store("pending");

pub(super) fn save(question: &Question, settings: &Settings) -> Result<()> {
    PENDING.put(&question.id, question)?;
    current_ids(settings).map(drop)
}

/// Oldest first.
pub fn list(settings: &Settings) -> Result<Vec<Question>> {
    let mut questions: Vec<Question> = current_ids(settings)?.iter().filter_map(|id| PENDING.get(id)).collect();
    questions.sort_by_key(|question| question.asked);
    Ok(questions)
}

/// The one question whose id begins with `start`.
pub fn find(start: &str, settings: &Settings) -> Result<Question> {
    let id = completed(start, current_ids(settings)?)?;
    let missing =
        || anyhow!("no request {} is pending: it was answered or has expired. See `vetsh pending`", one_line(start));
    PENDING.get(&id).ok_or_else(missing)
}

pub(super) fn remove(id: &str) -> Result<()> {
    PENDING.remove(id).map(drop)
}

/// The sole right to answer a pending question, which is off the list meanwhile. Unless it is marked as answered, the
/// question is pending again afterwards. Both moves are renames, so they work on a full disk.
pub(super) struct Claim {
    listed: PathBuf,
    set_aside: PathBuf,
    is_answered: bool,
}

impl Claim {
    /// `None` if the question is not pending, as when someone else has claimed it.
    pub fn of(id: &str) -> Result<Option<Self>> {
        let listed = PENDING.path(id)?;
        let set_aside = listed.with_extension("claimed");
        match fs::rename(&listed, &set_aside) {
            Ok(()) => Ok(Some(Self { listed, set_aside, is_answered: false })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot move {}", listed.display())),
        }
    }

    pub fn mark_answered(mut self) {
        self.is_answered = true;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ =
            if self.is_answered { fs::remove_file(&self.set_aside) } else { fs::rename(&self.set_aside, &self.listed) };
    }
}

/// The ids of the pending questions. It also removes those that have expired.
fn current_ids(settings: &Settings) -> Result<Vec<String>> {
    let mut current = Vec::new();
    for id in PENDING.keys()? {
        if age_of(&id).is_some_and(|age| age.as_secs() >= settings.timeouts.pending_seconds.into()) {
            let _ = PENDING.remove(&id);
        } else {
            current.push(id);
        }
    }
    Ok(current)
}

fn age_of(id: &str) -> Option<Duration> {
    let saved = fs::metadata(PENDING.path(id).ok()?).ok()?.modified().ok()?;
    saved.elapsed().ok()
}
