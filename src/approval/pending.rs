//! Questions that nobody has answered yet.

use std::fs;

use anyhow::{Result, anyhow};

use super::Question;
use super::question::completed;
use super::store::Store;
use crate::base::display::one_line;
use crate::settings::Settings;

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

/// Removes a question, and says whether it was still there. Whoever takes it may answer it.
pub fn take(id: &str) -> Result<bool> {
    PENDING.remove(id)
}

/// Also removes those that have expired.
fn current_ids(settings: &Settings) -> Result<Vec<String>> {
    let age = |id: &str| fs::metadata(PENDING.path(id).ok()?).ok()?.modified().ok()?.elapsed().ok();
    let has_expired =
        |id: &String| age(id).is_some_and(|age| age.as_secs() >= settings.timeouts.pending_seconds.into());
    let (expired, current): (Vec<_>, _) = PENDING.keys()?.into_iter().partition(has_expired);
    for id in expired {
        let _ = PENDING.remove(&id);
    }
    Ok(current)
}
