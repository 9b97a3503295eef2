//! What git holds of the workspace's files. Git is asked once for each repository, and only when it matters.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::model::site::{Pathspecs, Site};

/// These keep an empty folder in git, which does not make the folder one of sources.
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];
/// The times of files come from a clock that may lag by this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Paths are kept as their hashes, so that a large repository takes little memory.
pub struct GitFiles<'a> {
    site: &'a Site,
    tracked: RefCell<HashMap<String, HashSet<u64>>>,
    /// With the time at which git was asked.
    unedited: RefCell<HashMap<String, (SystemTime, HashSet<u64>)>>,
}

pub fn hash_of(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    hasher.finish()
}

impl<'a> GitFiles<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, tracked: RefCell::default(), unedited: RefCell::default() }
    }

    /// Whether git tracks this file, or a source file in this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        let Some(root) = self.root_above(path) else { return false };
        let read = || {
            let mut hashes = HashSet::new();
            for file in self.site.repository(root).and_then(|repository| repository.paths()).unwrap_or_default() {
                let file = Path::new(&file);
                let is_placeholder = PLACEHOLDERS.iter().any(|name| file.ends_with(name));
                for path in file.ancestors().take(if is_placeholder { 1 } else { usize::MAX }) {
                    if !hashes.insert(hash_of(path)) {
                        break;
                    }
                }
            }
            hashes
        };
        self.tracked.borrow_mut().entry(root.into()).or_insert_with(read).contains(&hash_of(path))
    }

    /// Whether the index has the file as it is now.
    pub fn can_restore(&self, path: &Path, file: &Metadata) -> bool {
        let Some(root) = self.root_above(path) else { return false };
        let changed = SystemTime::UNIX_EPOCH + Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
        let read = || {
            let asked = SystemTime::now() - CLOCK_TICK;
            let files = self.site.repository(root).and_then(|repository| repository.tracked(&Pathspecs::all_of(root)));
            let unedited = files.iter().flatten().filter(|file| !file.is_edited && !file.is_removed);
            (asked, unedited.map(|file| hash_of(Path::new(&file.path))).collect())
        };
        let mut unedited = self.unedited.borrow_mut();
        let known = unedited.entry(root.into()).or_insert_with(read);
        if changed >= known.0 && known.1.contains(&hash_of(path)) {
            *known = read();
        }
        known.1.contains(&hash_of(path))
    }

    /// The edited files and the untracked files and folders in `folder`, without what git ignores.
    pub fn uncommitted_in(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let folder = folder.to_str()?;
        let (repository, all) = (self.site.repository(folder)?, Pathspecs::all_of(folder));
        let edited = repository.tracked(&all)?.into_iter().filter(|file| file.is_edited).map(|file| file.path);
        Some(edited.chain(repository.cleaned(&all, &["-d".into()])?).map(PathBuf::from).collect())
    }

    fn root_above<'p>(&self, path: &'p Path) -> Option<&'p str> {
        let folder = path.ancestors().skip(1).find_map(Path::to_str)?;
        self.site.repository_root(folder).filter(|root| self.site.in_workspace(root))
    }
}
