//! The pending questions, kept in memory by a watcher that looks for changes several times a second.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::PENDING;
use crate::approval::Question;
use crate::settings::Settings;

/// Some file systems keep times in steps of up to two seconds, so a change this soon after another may leave no trace.
const COARSEST_TIME: Duration = Duration::from_secs(2);

/// Changes when a file is replaced, or when a folder gains or loses one.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    modified: SystemTime,
}

#[derive(Default)]
pub struct Listing {
    /// The folder as it was when it was last read, if any later change is sure to show.
    folder: Option<Stamp>,
    next_expiry: Option<SystemTime>,
    /// A file that cannot be read is remembered too, so that it is not tried again.
    files: HashMap<String, (Stamp, Option<Arc<Question>>)>,
}

impl Listing {
    /// Catches up with the folder, and says whether anything changed. If nothing did, this is one system call.
    pub fn refresh(&mut self, settings: &Settings) -> bool {
        let now = SystemTime::now();
        let folder = PENDING.folder().ok().and_then(|folder| Stamp::of(&folder));
        if folder.is_some() && folder == self.folder && self.next_expiry.is_none_or(|expiry| now < expiry) {
            return false;
        }
        self.folder = folder.filter(|stamp| !stamp.modified.elapsed().is_ok_and(|age| age < COARSEST_TIME));

        let lifetime = Duration::from_secs(settings.timeouts.pending_seconds.into());
        let (mut known, mut has_changed) = (std::mem::take(&mut self.files), false);
        for id in PENDING.keys().unwrap_or_default() {
            let Some(stamp) = PENDING.path(&id).ok().and_then(|path| Stamp::of(&path)) else { continue };
            if stamp.modified + lifetime <= now {
                let _ = PENDING.remove(&id);
                continue;
            }
            let file = known.remove(&id).filter(|(known, _)| *known == stamp).unwrap_or_else(|| {
                has_changed = true;
                (stamp, PENDING.get(&id).map(Arc::new))
            });
            self.files.insert(id, file);
        }
        self.next_expiry = self.files.values().map(|(stamp, _)| stamp.modified + lifetime).min();
        has_changed || !known.is_empty()
    }

    /// Oldest first.
    pub fn questions(&self) -> Vec<Arc<Question>> {
        let mut questions: Vec<_> = self.files.values().filter_map(|(_, question)| question.clone()).collect();
        questions.sort_by(|one, other| (one.asked, &one.id).cmp(&(other.asked, &other.id)));
        questions
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { inode: metadata.ino(), modified: metadata.modified().ok()? })
    }
}
