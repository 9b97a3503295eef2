//! What a whole period has cost. A file that was edited fifty times is one loss, and one that is as it was is none.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;

use super::{FileState, History, LostFile, SavedRequest, StoredVersion, is_in_place};

/// Files that one undo brings back.
pub struct Loss<'a> {
    pub request: &'a SavedRequest,
    /// One file, or else all that `vetsh undo ID` restores, with their folders.
    pub files: Vec<LostFile>,
    /// For one file, how many requests of the period were about to change it.
    pub times: usize,
}

type Saves<'a> = Vec<(&'a SavedRequest, &'a StoredVersion)>;

impl History {
    /// The losses since a time, in no order.
    pub fn losses_since(&self, since: Timestamp) -> Vec<Loss<'_>> {
        let mut by_path: BTreeMap<&Path, Saves> = BTreeMap::new();
        for request in self.requests.iter().rev().filter(|request| request.time >= since) {
            for (path, saved) in request.versions.iter().filter(|(_, saved)| !saved.version.file_type().is_dir()) {
                by_path.entry(path).or_default().push((request, saved));
            }
        }
        let mut by_request: BTreeMap<&str, Vec<Loss>> = BTreeMap::new();
        for loss in by_path.iter().filter_map(|(path, saves)| self.loss_of(path, saves)) {
            by_request.entry(&loss.request.id).or_default().push(loss);
        }
        by_request.into_values().flat_map(|losses| self.joined(losses)).collect()
    }

    /// A deleted file comes back as it last was, and an overwritten one as it was when the period began.
    fn loss_of<'a>(&self, path: &Path, saves: &Saves<'a>) -> Option<Loss<'a>> {
        if is_in_place(saves.first()?.1, path) {
            return None;
        }
        let lost = |&(request, saved): &(&'a SavedRequest, &StoredVersion)| {
            let file = LostFile { path: path.into(), saved: saved.clone(), state: self.state(request, path, saved)? };
            Some(Loss { request, files: vec![file], times: saves.len() })
        };
        if path.symlink_metadata().is_err() { saves.iter().rev().find_map(lost) } else { saves.iter().find_map(lost) }
    }

    /// Makes one loss of the files of one request. Those that were changed later stay apart, since they must be named.
    fn joined<'a>(&self, losses: Vec<Loss<'a>>) -> Vec<Loss<'a>> {
        let is_changed_later = |file: &LostFile| file.state == FileState::ChangedLater;
        let (mut apart, together): (Vec<Loss>, Vec<Loss>) =
            losses.into_iter().partition(|loss| loss.files.iter().any(is_changed_later));
        if let [Loss { request, .. }, _, ..] = *together.as_slice() {
            let files = self.lost_by(request).into_iter().filter(|file| !is_changed_later(file)).collect();
            apart.push(Loss { request, files, times: 1 });
        } else {
            apart.extend(together);
        }
        apart
    }
}
