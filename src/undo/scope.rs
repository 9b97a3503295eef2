//! Which files undo is for: those of the workspace, but for its `.git` and what a tool rebuilds and git does not track.

use std::cell::{OnceCell, RefCell};

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::{FileType, WalkDir};

use super::git_files::GitFiles;
use crate::analysis::git::{Rebuilt, globs};
use crate::model::site::Site;

pub struct Scope<'a> {
    pub site: &'a Site,
    pub git: GitFiles<'a>,
    rebuilt: OnceCell<Rebuilt<'a>>,
    /// The folder that was last asked about, since the next file is mostly in the same one.
    last_folder: RefCell<Option<(PathBuf, bool)>>,
}

impl<'a> Scope<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, git: GitFiles::new(site), rebuilt: OnceCell::new(), last_folder: RefCell::default() }
    }

    /// The workspace or worktree in which the real path lies.
    pub fn root_of(&self, path: &Path) -> Option<&'a Path> {
        self.site.workspace_roots().map(Path::new).find(|root| path.starts_with(root))
    }

    pub fn holds(&self, path: &Path) -> bool {
        let (Some(root), Some(folder)) = (self.root_of(path), path.parent()) else { return false };
        if path == root {
            return true;
        }
        let mut last_folder = self.last_folder.borrow_mut();
        let holds_folder = match &*last_folder {
            Some((last, holds)) if last == folder => *holds,
            _ => {
                let mut below_root = folder.ancestors().take_while(|above| *above != root);
                let holds = !below_root.any(|above| self.leaves_out(above, root));
                last_folder.insert((folder.into(), holds)).1
            }
        };
        if holds_folder { !self.leaves_out(path, root) } else { self.is_tracked_anyway(path, root) }
    }

    /// As `tmp/.gitkeep` is.
    fn is_tracked_anyway(&self, path: &Path, root: &Path) -> bool {
        !path.starts_with(root.join(".git")) && self.git.tracks(path)
    }

    /// Goes by the last name of `path` alone.
    fn leaves_out(&self, path: &Path, root: &Path) -> bool {
        if path.ends_with(".git") {
            return path.parent() == Some(root);
        }
        // A store in the workspace must not be saved into itself.
        if path.ends_with("vetsh") && self.site.own_files().iter().any(|own| path == Path::new(own)) {
            return true;
        }
        let rebuilt = self.rebuilt.get_or_init(|| Rebuilt::new(self.site));
        let name = path.to_string_lossy();
        let is_scratch = || globs("scratch-files").iter().any(|glob| glob.names(&*name, self.site));
        rebuilt.names(&name) && !is_scratch() && !self.git.tracks(path)
    }

    /// The scratch files and folders in `folder`, which the analysis takes for a tool's and so does not list.
    pub fn scratch_in(&self, folder: &Path) -> Vec<PathBuf> {
        let globs = globs("scratch-files");
        let is_scratch = |path: &PathBuf| globs.iter().any(|glob| glob.names(&*path.to_string_lossy(), self.site));
        self.walk(folder, usize::MAX).flatten().map(|(path, _)| path).filter(is_scratch).collect()
    }

    /// `top` and what lies up to `depth` names below it, without the folders that are left out. No link is followed.
    pub fn walk(&self, top: &Path, depth: usize) -> impl Iterator<Item = io::Result<(PathBuf, FileType)>> {
        let entries = WalkDir::new(top).follow_root_links(false).max_depth(depth).into_iter();
        let held = entries.filter_entry(|entry| !entry.file_type().is_dir() || self.holds(entry.path()));
        held.filter_map(|entry| match entry {
            Ok(entry) => Some(Ok((entry.path().to_owned(), entry.file_type()))),
            Err(error) => {
                let error = io::Error::from(error);
                // What this user cannot list, the command mostly cannot destroy either.
                let harmless = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::PermissionDenied];
                (!harmless.contains(&error.kind())).then_some(Err(error))
            }
        })
    }
}
