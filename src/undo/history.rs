//! Which saved files each request in fact destroyed.
//!
//! vetsh never hears how a command went, or what a person told the agent's own prompt. So a saved version is compared
//! with what came after it: the version that the next request saved, or else the file as it is now.

mod losses;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

pub use losses::Loss;

use super::journal::{self, StoredVersion};
use super::{contents, store};
use crate::audit::{Event, Lines};
use crate::model::site::Site;

pub struct History {
    /// Newest first.
    pub requests: Vec<SavedRequest>,
    /// For each path, the version that each request saved, oldest first.
    versions: HashMap<PathBuf, Vec<StoredVersion>>,
    /// For each path, when a request last made it or appended to it.
    added: HashMap<PathBuf, (Timestamp, String)>,
}

pub struct SavedRequest {
    pub id: String,
    pub time: Timestamp,
    pub command: String,
    versions: BTreeMap<PathBuf, StoredVersion>,
}

pub struct LostFile {
    pub path: PathBuf,
    pub saved: StoredVersion,
    pub state: FileState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileState {
    Missing,
    Changed,
    /// A later request changed it again, so restoring it would take that away.
    ChangedLater,
}

impl History {
    /// The site with the nearest workspace that has saves. Outside git, a subfolder does not show where the agent started.
    pub fn site_at(cwd: &Path) -> Result<Site> {
        let (site, journals) = (Site::at(cwd)?, journals()?);
        if site.repository_root(&site.cwd).is_some() {
            return Ok(site);
        }
        let has_saves = |folder: &&Path| journals.contains_key(&store::key_of(&folder.to_string_lossy()));
        Site::new(cwd, Path::new(&site.cwd).ancestors().find(has_saves).unwrap_or(cwd))
    }

    /// The site of the request, or of the run of `vetsh undo`, that has this whole id in the log.
    pub fn site_of(id: &str) -> Option<Site> {
        match Lines::records_with(&format!("id\":\"{id}\"")).next()?.event {
            Event::ToolRequest(request) => Site::at(Path::new(&request.workspace?)).ok(),
            Event::UndoRestore(restore) => Site::at(Path::new(&restore.workspace?)).ok(),
            _ => None,
        }
    }

    pub fn read(site: &Site) -> Result<Self> {
        let mut journals = journals()?;
        let paths = site.workspace_roots().flat_map(|root| journals.remove(&store::key_of(root))).flatten();
        let mut history = Self::in_journals(paths);
        history.added = added(&history.versions.keys().map(PathBuf::as_path).collect());
        Ok(history)
    }

    /// What these journals show without the log.
    pub fn in_journals(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut requests: HashMap<String, SavedRequest> = HashMap::new();
        for (heading, versions) in paths.into_iter().filter_map(|path| journal::read(&path)) {
            for saved in versions {
                let (id, command, time) = (&heading.request, &heading.command, saved.version.time);
                let new = || SavedRequest { id: id.clone(), time, command: command.clone(), versions: BTreeMap::new() };
                requests.entry(id.clone()).or_insert_with(new).add(saved);
            }
        }
        let mut requests = Vec::from_iter(requests.into_values());
        requests.sort_by_key(|request| std::cmp::Reverse(request.time));
        let mut versions: HashMap<PathBuf, Vec<StoredVersion>> = HashMap::new();
        for (path, saved) in requests.iter().flat_map(|request| &request.versions) {
            versions.entry(path.clone()).or_default().push(saved.clone());
        }
        versions.values_mut().for_each(|versions| versions.sort_by_key(|saved| saved.version.time));
        Self { requests, versions, added: HashMap::new() }
    }

    /// What `request` destroyed and is not back, in the order of the paths.
    pub fn lost_by(&self, request: &SavedRequest) -> Vec<LostFile> {
        let lost = |(path, saved): (&PathBuf, &StoredVersion)| {
            Some(LostFile { path: path.clone(), saved: saved.clone(), state: self.state(request, path, saved)? })
        };
        request.versions.iter().filter_map(lost).collect()
    }

    fn state(&self, request: &SavedRequest, path: &Path, saved: &StoredVersion) -> Option<FileState> {
        if is_in_place(saved, path) {
            return None;
        }
        let versions = self.versions.get(path)?;
        let next = versions.get(versions.partition_point(|other| other.version.time <= saved.version.time));
        if next.is_some_and(|next| are_equal(next, saved)) {
            return None;
        }
        if path.symlink_metadata().is_err() {
            return Some(FileState::Missing);
        }
        // What was added after the next save shows in the comparison with that one.
        let is_added_to = self.added.get(path).is_some_and(|(time, id)| *time > request.time && *id != request.id);
        if is_added_to && next.is_none() && saved.is_start_of(path) {
            return None;
        }
        let is_changed_later = next.map_or(is_added_to, |next| !is_in_place(next, path));
        Some(if is_changed_later { FileState::ChangedLater } else { FileState::Changed })
    }
}

impl SavedRequest {
    /// Of several versions of one path, the first that is intact is the one from before the request.
    fn add(&mut self, saved: StoredVersion) {
        self.time = self.time.min(saved.version.time);
        let (path, rank) = (saved.version.path(), |saved: &StoredVersion| (saved.is_altered(), saved.version.time));
        if self.versions.get(&path).is_none_or(|known| rank(&saved) < rank(known)) {
            self.versions.insert(path, saved);
        }
    }

    pub(super) fn has_saved(&self, path: &Path) -> bool {
        self.versions.contains_key(path)
    }
}

impl LostFile {
    pub fn is_folder(&self) -> bool {
        self.saved.version.file_type().is_dir()
    }
}

/// The journals, by the key of their workspace.
fn journals() -> Result<HashMap<String, Vec<PathBuf>>> {
    let mut journals: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for path in store::files(&store::folder()?)? {
        let key = path.file_name().and_then(|name| Some(name.to_str()?.split_once('-')?.0.to_owned()));
        if let Some(key) = key.filter(|_| path.extension().is_some_and(|extension| extension == store::JOURNAL)) {
            journals.entry(key).or_default().push(path);
        }
    }
    Ok(journals)
}

/// Making a file or appending to it saves nothing, so only the log knows of it.
fn added(paths: &HashSet<&Path>) -> HashMap<PathBuf, (Timestamp, String)> {
    let mut added = HashMap::new();
    if paths.is_empty() {
        return added;
    }
    for record in Lines::records_with("\"adds_to\":") {
        if let Event::ToolDispatch(dispatch) = record.event {
            for path in dispatch.adds_to.into_iter().map(PathBuf::from).filter(|path| paths.contains(&**path)) {
                added.insert(path, (record.time, dispatch.call_id.clone()));
            }
        }
    }
    added
}

fn is_in_place(saved: &StoredVersion, path: &Path) -> bool {
    let Ok(file) = path.symlink_metadata() else { return false };
    if saved.version.file_type().is_dir() {
        return file.is_dir();
    }
    let is_alike = file.mode() == saved.version.mode && file.len() == saved.version.size;
    saved.is_link_to(&file) || (is_alike && contents::hash_at(path).is_ok_and(|hash| saved.hash() == Some(hash)))
}

fn are_equal(one: &StoredVersion, other: &StoredVersion) -> bool {
    let shape = |saved: &StoredVersion| (saved.version.mode, saved.version.size);
    shape(one) == shape(other) && one.hash().is_some_and(|hash| other.hash() == Some(hash))
}
