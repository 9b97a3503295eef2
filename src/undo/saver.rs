//! The store's one operation: save this file, which is about to be lost.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::git_files::hash_of;
use super::journal::{Content, Heading, Journal, Version};
use super::report::Report;
use super::scope::Scope;
use super::{contents, store};
use crate::base::hash::sha256;
use crate::model::site::Site;
use crate::settings::UndoSettings;

/// Up to this size a content goes into the journal, since a file of its own would cost more than its bytes do.
const LARGEST_INLINE: u64 = 32 << 10;
/// Up to this size a copy is quick, and unlike a hard link it cannot change afterwards.
const LARGEST_QUICK_COPY: u64 = 4 << 20;
/// Roughly what a version takes besides its content.
const RECORD_BYTES: u64 = 256;
/// A supervisor may save for hours and then be killed, so it tells the store each time that it has saved this much.
const MOST_UNCOUNTED: u64 = 1 << 20;
const TOO_SLOW: &str = "this is past vetsh's limit on the time for saving";

/// What is about to happen to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fate {
    /// It loses its name, and nothing writes to it: it is deleted, or another file is renamed over it.
    Unlinked,
    /// Its content may change: it is truncated, written to, or moved out of the workspace.
    Overwritten,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Saving {
    /// Nothing is there, or undo is not for it, or it could not be saved and git can restore it.
    NotNeeded,
    /// Now or earlier by this saver. From here on, a kill does not lose it.
    Saved,
    /// It cannot be saved, for this reason, and git cannot restore it either.
    Impossible(String),
}

/// Saves files under one request. Any number of savers, in any processes, may share a request's id.
///
/// It opens nothing until its first real save. Of each path it keeps the first version, which is the one from before
/// the request. Dropping it prunes the store when that is due.
pub struct Saver<'a> {
    settings: &'a UndoSettings,
    scope: Scope<'a>,
    heading: Heading,
    deadline: Option<Instant>,
    journal: Option<Journal>,
    /// By the hash of each saved path, the worst fate that its version outlasts.
    outlasts: HashMap<u64, Fate>,
    bytes: u64,
    /// How much of that the store has not been told of.
    uncounted: u64,
    report: Report,
}

impl<'a> Saver<'a> {
    /// `command` is shown by `vetsh undo`, so its secrets must be masked.
    pub fn new(settings: &'a UndoSettings, site: &'a Site, request: &str, command: String) -> Self {
        Self::within(settings, Scope::new(site), Heading { request: request.into(), command }, None)
    }

    /// A saver for which nothing can be saved after `deadline`.
    pub(super) fn within(
        settings: &'a UndoSettings,
        scope: Scope<'a>,
        heading: Heading,
        deadline: Option<Instant>,
    ) -> Self {
        let (outlasts, report) = Default::default();
        Self { settings, scope, heading, deadline, journal: None, outlasts, bytes: 0, uncounted: 0, report }
    }

    /// Saves a file or a symlink, or of a folder only that it was there. `path` is real but for its last name.
    pub fn save(&mut self, path: &Path, fate: Fate) -> Saving {
        if !self.settings.enabled || self.scope.root_of(path).is_none() {
            return Saving::NotNeeded;
        }
        let key = hash_of(path);
        if self.outlasts.get(&key).is_some_and(|outlasted| *outlasted >= fate) {
            return Saving::Saved;
        }
        let file = match path.symlink_metadata() {
            Ok(file) if (file.is_file() || file.is_symlink() || file.is_dir()) && self.scope.holds(path) => file,
            _ => return Saving::NotNeeded,
        };
        match self.store(path, &file, fate) {
            Ok(outlasted) => {
                if self.outlasts.insert(key, outlasted).is_none() && !file.is_dir() {
                    self.report.saved.add(path, self.scope.site.workspace.as_deref().unwrap_or_default(), None);
                }
                Saving::Saved
            }
            Err(_) if file.is_dir() || path.symlink_metadata().is_err() => Saving::NotNeeded,
            Err(_) if self.scope.git.can_restore(path, &file) => Saving::NotNeeded,
            Err(_) if self.is_late() => self.give_up(path, TOO_SLOW.into()),
            Err(error) => self.give_up(path, error.root_cause().to_string()),
        }
    }

    /// Saves `top` and all that lies below it, and gives the worst result.
    pub fn save_tree(&mut self, top: &Path, fate: Fate) -> Saving {
        if !self.settings.enabled || self.scope.root_of(top).is_none() {
            return Saving::NotNeeded;
        }
        let (mut worst, mut folders) = (Saving::NotNeeded, vec![top.to_owned()]);
        // One folder is listed at a time, so that a large tree takes little memory.
        while let Some(folder) = folders.pop() {
            if self.is_late() {
                return self.give_up(top, TOO_SLOW.into());
            }
            for entry in Vec::from_iter(self.scope.walk(&folder, 1)) {
                match entry {
                    Ok((path, kind)) if kind.is_dir() && path != folder => folders.push(path),
                    Ok((path, _)) => worst = worst.max(self.save(&path, fate)),
                    Err(error) => worst = self.give_up(&folder, error.kind().to_string()),
                }
            }
        }
        worst
    }

    /// What has come of the saves so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Takes all its saves out of the store again, because the request will not run.
    pub fn withdraw(mut self) {
        if let Some(journal) = self.journal.take() {
            journal.remove();
        }
    }

    pub(super) fn give_up(&mut self, path: &Path, reason: String) -> Saving {
        self.report.unsaved.add(path, self.scope.site.workspace.as_deref().unwrap_or_default(), Some(&reason));
        Saving::Impossible(reason)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    /// Gives the worst fate that the stored version outlasts.
    fn store(&mut self, path: &Path, file: &Metadata, fate: Fate) -> Result<Fate> {
        ensure!(!self.is_late(), TOO_SLOW);
        if self.journal.as_ref().is_some_and(Journal::was_pruned) {
            (self.journal, self.bytes) = (None, 0);
            self.outlasts.clear();
        }
        let size = if file.is_dir() { 0 } else { file.len() };
        // With half, pruning never has to take the latest request.
        let room = (self.settings.max_bytes / 2).saturating_sub(self.bytes);
        ensure!(
            size.saturating_add(RECORD_BYTES) <= room,
            "this is past the limit for one request, half of `undo.max_bytes`"
        );
        let journal = match &mut self.journal {
            Some(journal) => journal,
            none => {
                let workspace = self.scope.site.workspace.as_deref().context("there is no workspace")?;
                // On a full disk nothing is saved, so nothing else would clear away the saves that are too old.
                let after_pruning = |_| {
                    let _ = store::account_for(&store::folder()?, 0, self.settings);
                    Journal::create(workspace, &self.heading)
                };
                none.insert(Journal::create(workspace, &self.heading).or_else(after_pruning)?)
            }
        };
        let outlasted = if size <= LARGEST_INLINE {
            store_small(journal, path, file)?
        } else {
            let (number, place) = journal.next_content();
            let stored = store_large(journal, path, file, fate, (number, &place), self.deadline);
            stored.inspect_err(|_| drop(fs::remove_file(&place)))?
        };
        self.bytes += size + RECORD_BYTES;
        self.uncounted += size + RECORD_BYTES;
        // The saves that have a deadline come before a question. They may be withdrawn, and must not push out others.
        if self.deadline.is_none() && self.uncounted >= MOST_UNCOUNTED {
            self.count();
        }
        Ok(outlasted)
    }

    /// Tells the store what was saved since the last time, which prunes it when that is due.
    fn count(&mut self) {
        if let Some(journal) = &self.journal {
            let _ = store::account_for(journal.folder(), std::mem::take(&mut self.uncounted), self.settings);
        }
    }
}

fn store_small(journal: &mut Journal, path: &Path, file: &Metadata) -> Result<Fate> {
    let mut bytes = Vec::new();
    if file.is_symlink() {
        bytes = fs::read_link(path)?.into_os_string().into_vec();
    } else if file.is_file() {
        bytes.reserve(file.len() as usize);
        contents::open(path)?.take(file.len()).read_to_end(&mut bytes)?;
    }
    let content = Content::Inline { hash: sha256(&bytes) };
    journal.append(&Version::new(path, file, bytes.len() as u64, content), &bytes)?;
    Ok(Fate::Overwritten)
}

/// The content is in its place before the journal names it.
fn store_large(
    journal: &mut Journal,
    path: &Path,
    file: &Metadata,
    fate: Fate,
    (number, place): (u32, &Path),
    deadline: Option<Instant>,
) -> Result<Fate> {
    let unread = || -> Result<(u64, Content)> {
        let stored = place.metadata()?;
        Ok((stored.len(), Content::Unread { number, modified: contents::modified(&stored) }))
    };
    let is_slow = file.len() > LARGEST_QUICK_COPY;
    let link = || fate == Fate::Unlinked && fs::hard_link(path, place).is_ok();
    let ((size, content), outlasted) = if is_slow && contents::clone(path, place).is_ok() {
        (unread()?, Fate::Overwritten)
    } else if is_slow && link() {
        (unread()?, Fate::Unlinked)
    } else {
        match contents::copy(path, place, deadline) {
            Ok((size, hash)) => ((size, Content::Copy { number, hash }), Fate::Overwritten),
            // A link needs no room, and a full disk is when files are deleted.
            Err(error) if error.kind() == ErrorKind::StorageFull && fs::remove_file(place).is_ok() && link() => {
                (unread()?, Fate::Unlinked)
            }
            Err(error) => return Err(error.into()),
        }
    };
    journal.append(&Version::new(path, file, size, content), &[])?;
    Ok(outlasted)
}

impl Drop for Saver<'_> {
    fn drop(&mut self) {
        self.count();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_its_time_a_save_is_impossible_and_names_the_limit() {
        let workspace = tempfile::tempdir().unwrap();
        let site = Site::at(workspace.path()).unwrap();
        let (settings, file) = (UndoSettings::default(), Path::new(&site.cwd).join("notes"));
        fs::write(&file, "draft").unwrap();
        let heading = Heading { request: "1".into(), command: "rm notes".into() };
        let deadline = Instant::now() - std::time::Duration::from_secs(1);
        let mut saver = Saver::within(&settings, Scope::new(&site), heading, Some(deadline));
        assert_eq!(saver.save(&file, Fate::Unlinked), Saving::Impossible(TOO_SLOW.into()));
        assert_eq!(saver.save_tree(site.cwd.as_ref(), Fate::Unlinked), Saving::Impossible(TOO_SLOW.into()));
    }
}
