//! A repository on this machine, read by asking git.
//!
//! Git itself knows every index format, pathspec and ignore rule, and costs a command that needs none of them nothing.

use std::cell::OnceCell;

use super::process::{Git, Running};
use super::{Commits, Head, Pathspecs, Repository, TrackedFile};
use crate::model::site::{Disk, FileKind, Link, RealDisk, Site, lexical};

const SUBMODULE_MODE: &str = "160000";
/// Looking into a submodule would use that one's own settings, whose filters are not switched off.
const NO_SUBMODULES: &str = "--ignore-submodules=all";

pub struct RealRepository {
    root: String,
    git: Git,
    settings: OnceCell<Option<Vec<(String, String)>>>,
}

impl RealRepository {
    pub fn at(root: &str, site: &Site) -> Option<Self> {
        Some(Self { root: root.into(), git: Git::find(root, site)?, settings: OnceCell::new() })
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.git.start(&self.root, arguments)?.output()
    }

    fn start_on(&self, pathspecs: &Pathspecs, arguments: &[&str]) -> Option<Running> {
        let mut arguments = [arguments, &["--"]].concat();
        arguments.extend(pathspecs.patterns.iter().map(String::as_str));
        if pathspecs.patterns.is_empty() && pathspecs.folder != self.root {
            arguments.push(".");
        }
        self.git.start(&pathspecs.folder, &arguments)
    }

    /// Starts a command that may read the working files, which git would pass through the repository's filters.
    fn start_unfiltered(&self, pathspecs: &Pathspecs, arguments: &[&str]) -> Option<Running> {
        let mut overrides = Vec::new();
        for (key, _) in self.settings()?.iter().filter(|(key, _)| key.starts_with("filter.")) {
            // `-c` would cut the name at the `=`, and leave the filter on.
            if key.contains('=') {
                return None;
            }
            overrides.push(format!("{key}="));
        }
        // With `core.worktree`, git's files may be other ones than those around `.git`.
        let is_moved = !self.setting("core.worktree")?.is_empty();
        if is_moved && self.ask(&["rev-parse", "--show-toplevel"])?.trim_end_matches('\n') != self.root {
            return None;
        }
        let overrides = overrides.iter().flat_map(|setting| ["-c", setting]);
        self.start_on(pathspecs, &overrides.chain(arguments.iter().copied()).collect::<Vec<_>>())
    }

    fn settings(&self) -> Option<&[(String, String)]> {
        // A key without a value is a switch that is on.
        let pair = |entry: &str| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            (key.to_owned(), value.to_owned())
        };
        let read = || Some(self.ask(&["config", "--list", "-z"])?.split_terminator('\0').map(pair).collect());
        self.settings.get_or_init(read).as_deref()
    }

    fn absolute(&self, path: &str) -> String {
        [&self.root, "/", path].concat()
    }

    /// The files in the output of `git ls-files -v --stage`, which is sorted by path.
    fn listed_files(&self, listing: &str) -> Option<Vec<TrackedFile>> {
        let (mut files, mut unwatched, mut previous) = (Vec::new(), Vec::new(), "");
        for entry in listing.split_terminator('\0') {
            let (details, path) = entry.split_once('\t')?;
            // A file in conflict is listed once for each side.
            if std::mem::replace(&mut previous, path) == path {
                continue;
            }
            // The details are a tag, the mode, an id and the stage: `H 100644 e69de29… 0`.
            let (is_submodule, is_conflicted) = (details.get(2..8)? == SUBMODULE_MODE, !details.ends_with('0'));
            if !is_submodule && !is_conflicted && !details.starts_with('H') {
                unwatched.push((files.len(), details.split(' ').nth(2)?));
            }
            files.push(TrackedFile {
                path: self.absolute(path),
                is_conflicted,
                is_submodule,
                ..TrackedFile::default()
            });
        }
        self.compare_unwatched(&mut files, &unwatched)?;
        Some(files)
    }

    /// `git status` passes over files that are marked `assume-unchanged` or `skip-worktree`, so they are compared here.
    /// Each comes with its position in `files` and the id of what the index holds.
    fn compare_unwatched(&self, files: &mut [TrackedFile], unwatched: &[(usize, &str)]) -> Option<()> {
        let mut plain = Vec::new();
        for (position, id) in unwatched {
            let file = files.get_mut(*position)?;
            let link = RealDisk.link(&file.path);
            file.is_unwatched = true;
            (file.is_edited, file.is_missing) = (link != Link::Missing, link == Link::Missing);
            if link == Link::Plain && RealDisk.kind(&file.path) == Some(FileKind::File) {
                plain.push((*position, *id, file.path.clone()));
            }
        }
        for batch in plain.chunks(500) {
            let mut arguments = vec!["hash-object", "--no-filters", "--"];
            arguments.extend(batch.iter().map(|(_, _, path)| path.as_str()));
            for ((position, id, _), found) in batch.iter().zip(self.ask(&arguments)?.lines()) {
                files.get_mut(*position)?.is_edited = found != *id;
            }
        }
        Some(())
    }
}

impl Repository for RealRepository {
    fn root(&self) -> &str {
        &self.root
    }

    fn tracks_any(&self, pathspecs: &Pathspecs) -> Option<bool> {
        Some(!self.start_on(pathspecs, &["ls-files", "-z"])?.output()?.is_empty())
    }

    fn paths(&self) -> Option<Vec<String>> {
        Some(self.ask(&["ls-files", "-z"])?.split_terminator('\0').map(|path| self.absolute(path)).collect())
    }

    fn tracked(&self, pathspecs: &Pathspecs) -> Option<Vec<TrackedFile>> {
        let listing = self.start_on(pathspecs, &["ls-files", "-z", "-v", "--stage", "--full-name"])?;
        let status = ["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", NO_SUBMODULES];
        let status = self.start_unfiltered(pathspecs, &status)?;
        // The listing comes sooner, so it is gone through while `git status` is still at work.
        let mut files = self.listed_files(&listing.output()?)?;
        let mut removed = Vec::new();
        for entry in status.output()?.split_terminator('\0') {
            let (change, path) = (entry.get(..2)?, self.absolute(entry.get(3..)?));
            let Ok(position) = files.binary_search_by(|file| file.path.cmp(&path)) else {
                removed.push(TrackedFile { path, is_removed: true, ..TrackedFile::default() });
                continue;
            };
            let file = files.get_mut(position)?;
            file.is_staged = !file.is_conflicted && !change.starts_with(' ');
            // Git also calls a file deleted when a folder has taken its place.
            if file.is_conflicted || !change.ends_with(' ') {
                file.is_missing = RealDisk.link(&path) == Link::Missing;
                file.is_edited = !file.is_missing;
            }
        }
        files.extend(removed);
        Some(files)
    }

    fn cleaned(&self, pathspecs: &Pathspecs, options: &[String]) -> Option<Vec<String>> {
        let options = options.iter().map(String::as_str);
        let arguments: Vec<&str> = ["clean"].into_iter().chain(options).chain(["--dry-run"]).collect();
        let mut paths = Vec::new();
        for line in self.start_unfiltered(pathspecs, &arguments)?.output()?.lines() {
            if line.starts_with("Would skip repository ") {
                continue;
            }
            // A name with a quote or a control character comes in quotes, and is not guessed at.
            let path = line.strip_prefix("Would remove ").filter(|path| !path.starts_with('"'))?;
            paths.push(lexical(&pathspecs.folder, path).known()?.into());
        }
        Some(paths)
    }

    fn only_in(&self, revision: &str, pathspecs: &Pathspecs) -> Option<Vec<String>> {
        let difference = ["diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=D"];
        let arguments = [&difference[..], &[NO_SUBMODULES, without_dash(revision)?]].concat();
        let names = self.start_unfiltered(pathspecs, &arguments)?.output()?;
        Some(names.split_terminator('\0').map(|path| self.absolute(path)).collect())
    }

    fn edited_since_merge(&self) -> Option<Vec<String>> {
        // `AUTO_MERGE` is the tree as the merge left it, conflict markers included.
        let difference = ["diff-index", "--numstat", "-z", "--no-renames", "--no-ext-diff", "--no-textconv"];
        let arguments = [&difference[..], &[NO_SUBMODULES, "AUTO_MERGE"]].concat();
        let counts = self.start_unfiltered(&Pathspecs::all_of(&self.root), &arguments)?.output()?;
        let edited = counts.split_terminator('\0').filter(|entry| !entry.starts_with("0\t0\t"));
        edited.map(|entry| Some(self.absolute(entry.splitn(3, '\t').nth(2)?))).collect()
    }

    fn has_commit(&self, name: &str) -> bool {
        without_dash(name).is_some() && self.ask(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).is_some()
    }

    fn commits_left_behind(&self, revision: Option<&str>) -> Option<usize> {
        let mut arguments = vec!["rev-list", "--count", "HEAD", "--not", "--remotes", "--tags"];
        let own_branch;
        if let Some(revision) = revision {
            arguments.push(without_dash(revision)?);
            if let Head::Branch(name) = self.head()? {
                own_branch = format!("--exclude={name}");
                arguments.push(&own_branch);
            }
        }
        arguments.extend(["--branches", "--"]);
        self.ask(&arguments)?.trim().parse().ok()
    }

    fn commits(&self, tip: &str, excluded: &str) -> Option<Commits> {
        let excluded =
            if excluded.contains('*') { format!("--glob={excluded}") } else { without_dash(excluded)?.into() };
        let range = [without_dash(tip)?, "--not", &excluded, "--"];
        let count = self.ask(&[&["rev-list", "--count"][..], &range].concat())?.trim().parse().ok()?;
        let listing = self.ask(&[&["rev-list", "--max-count=10", "--format=%h %s"][..], &range].concat())?;
        // Each follows a line with the commit's whole id.
        Some(Commits { count, newest: listing.lines().skip(1).step_by(2).map(String::from).collect() })
    }

    fn stashes(&self) -> Option<Vec<String>> {
        if self.ask(&["for-each-ref", "--format=%(refname)", "refs/stash"])?.is_empty() {
            return Some(Vec::new());
        }
        let subjects = self.ask(&["rev-list", "--walk-reflogs", "--format=%s", "refs/stash", "--"])?;
        // Each subject follows a line with the commit's id.
        Some(subjects.lines().skip(1).step_by(2).map(String::from).collect())
    }

    fn head(&self) -> Option<Head> {
        let name = self.ask(&["branch", "--show-current"])?.trim_end_matches('\n').to_owned();
        Some(if name.is_empty() { Head::Detached } else { Head::Branch(name) })
    }

    fn branches(&self) -> Option<Vec<String>> {
        let names = self.ask(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        Some(names.lines().map(String::from).collect())
    }

    fn setting(&self, key: &str) -> Option<Vec<String>> {
        Some(self.settings()?.iter().filter(|(own, _)| own == key).map(|(_, value)| value.clone()).collect())
    }
}

/// A revision from the request must not reach git as an option.
fn without_dash(revision: &str) -> Option<&str> {
    (!revision.starts_with('-')).then_some(revision)
}
