//! A git repository as judging sees it. Nothing here writes, or runs anything that the repository names.

mod described;
mod process;
mod real;

pub use described::{Committed, DescribedRepository};
pub use real::RealRepository;

use super::Site;

/// Paths are real and absolute. An answer is `None` if it cannot be read.
pub trait Repository {
    /// The top folder of its working tree.
    fn root(&self) -> &str;

    /// Whether the index has any such file. This costs less than [`Self::tracked`].
    fn tracks_any(&self, pathspecs: &Pathspecs) -> Option<bool>;

    /// Every file of the index. This reads none of them.
    fn paths(&self) -> Option<Vec<String>>;

    /// The files of the index, and those of the last commit that it lacks.
    fn tracked(&self, pathspecs: &Pathspecs) -> Option<Vec<TrackedFile>>;

    /// The files and whole folders that `git clean` would remove with these options.
    fn cleaned(&self, pathspecs: &Pathspecs, options: &[String]) -> Option<Vec<String>>;

    /// The files that `revision` has and the index lacks.
    fn only_in(&self, revision: &str, pathspecs: &Pathspecs) -> Option<Vec<String>>;

    /// The files that have been edited since a merge stopped at a conflict.
    fn edited_since_merge(&self) -> Option<Vec<String>>;

    /// Whether `name` is a commit, or the name of one.
    fn has_commit(&self, name: &str) -> bool;

    /// How many commits no ref would reach if the current branch moved to `revision`, or if nothing kept `HEAD`.
    fn commits_left_behind(&self, revision: Option<&str>) -> Option<usize>;

    /// The commits that `tip` has and `excluded` lacks. `excluded` may be a glob of refs, such as `refs/remotes/origin/*`.
    fn commits(&self, tip: &str, excluded: &str) -> Option<Commits>;

    /// The subject of each stash, the newest first.
    fn stashes(&self) -> Option<Vec<String>>;

    fn head(&self) -> Option<Head>;

    /// The names of the local branches.
    fn branches(&self) -> Option<Vec<String>>;

    /// Every value of a key of git's configuration. The last one counts, unless the key is a list.
    fn setting(&self, key: &str) -> Option<Vec<String>>;
}

/// Which files a question is about, as git's commands take them.
pub struct Pathspecs {
    /// The folder that they are seen from. With no pattern, it is all of that folder.
    pub folder: String,
    pub patterns: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackedFile {
    pub path: String,
    /// What is on the disk differs from the index. A file that is missing is not edited, since nothing can be lost.
    pub is_edited: bool,
    /// Nothing is at its path.
    pub is_missing: bool,
    /// The index holds content that the last commit lacks.
    pub is_staged: bool,
    pub is_conflicted: bool,
    pub is_submodule: bool,
    /// The last commit has it and the index does not, as after `git rm --cached`.
    pub is_removed: bool,
    /// It is marked `assume-unchanged` or `skip-worktree`, so most of git overlooks its edits.
    pub is_unwatched: bool,
}

#[derive(Default)]
pub struct Commits {
    pub count: usize,
    /// The short id and the subject of the first few.
    pub newest: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Branch(String),
    Detached,
}

impl Pathspecs {
    pub fn all_of(folder: &str) -> Self {
        Self { folder: folder.into(), patterns: Vec::new() }
    }

    /// Exactly these real paths below `root`, and what lies in them.
    pub fn literal<'a>(root: &str, paths: impl IntoIterator<Item = &'a str>) -> Self {
        let pattern = |path: &str| format!(":(literal).{}", path.strip_prefix(root).unwrap_or_default());
        Self { folder: root.into(), patterns: paths.into_iter().map(pattern).collect() }
    }
}

impl Site {
    /// The nearest folder at or above the real path `folder` that has a `.git`.
    pub fn repository_root<'a>(&self, folder: &'a str) -> Option<&'a str> {
        let mut above = std::path::Path::new(folder).ancestors().filter_map(|folder| folder.to_str());
        above.find(|folder| self.disk().kind(&format!("{folder}/.git")).is_some())
    }

    /// The repository that git would use in the real path `folder`.
    pub fn repository(&self, folder: &str) -> Option<Box<dyn Repository + '_>> {
        self.disk().repository(self.repository_root(folder)?, self)
    }
}
