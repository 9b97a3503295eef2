//! The repository that a case file describes: one commit on one branch, with nothing staged or stashed.

use std::collections::{BTreeMap, BTreeSet};

use fast_glob::glob_match;

use super::{Commits, Head, Pathspecs, Repository, TrackedFile};
use crate::base::wildcard;
use crate::model::site::{DESCRIBED_WORKSPACE, Disk, FileKind, is_within, lexical};

#[derive(Clone, Debug)]
pub struct Committed {
    pub branch: String,
    /// The content of each file, by its absolute path.
    pub files: BTreeMap<String, String>,
}

pub struct DescribedRepository<'a> {
    pub committed: &'a Committed,
    pub disk: &'a dyn Disk,
}

impl DescribedRepository<'_> {
    fn text_of(&self, path: &str) -> Option<String> {
        String::from_utf8(self.disk.read(path, usize::MAX)?).ok()
    }

    /// Only the top `.gitignore` counts, and only its patterns for one name.
    fn is_ignored(&self, path: &str) -> bool {
        let patterns = self.text_of(&format!("{DESCRIBED_WORKSPACE}/.gitignore")).unwrap_or_default();
        let mut names = path.strip_prefix(DESCRIBED_WORKSPACE).unwrap_or(path).split('/').skip(1);
        names.any(|name| patterns.lines().any(|pattern| glob_match(pattern.trim_matches('/'), name)))
    }

    fn files_below(&self, folder: &str, enters: &dyn Fn(&str) -> bool) -> Vec<String> {
        let mut files = Vec::new();
        for entry in self.disk.list(folder) {
            let Some(name) = entry.name.filter(|name| name != ".git") else { continue };
            let path = format!("{folder}/{name}");
            if entry.kind != FileKind::Folder {
                files.push(path);
            } else if enters(&path) {
                files.extend(self.files_below(&path, enters));
            }
        }
        files
    }
}

/// Of the magic in pathspecs, only `:/` and `:(literal)` are known here.
fn chosen<'a>(pathspecs: &Pathspecs, paths: impl Iterator<Item = &'a String>) -> Option<Vec<&'a String>> {
    let mut patterns = Vec::new();
    for pattern in &pathspecs.patterns {
        patterns.push(match (pattern.strip_prefix(":/"), pattern.strip_prefix(":(literal)")) {
            (Some(from_top), _) => lexical(DESCRIBED_WORKSPACE, from_top),
            (_, Some(literal)) => lexical(&pathspecs.folder, literal),
            _ if pattern.starts_with(':') || pattern.contains(['?', '[']) => return None,
            _ => lexical(&pathspecs.folder, pattern),
        });
    }
    if patterns.is_empty() {
        patterns.push((&pathspecs.folder).into());
    }
    let is_chosen =
        |path: &&String| patterns.iter().any(|own| is_within(path, own) || wildcard::matches(own.encoded(), path));
    Some(paths.filter(is_chosen).collect())
}

impl Repository for DescribedRepository<'_> {
    fn root(&self) -> &str {
        DESCRIBED_WORKSPACE
    }

    fn tracks_any(&self, pathspecs: &Pathspecs) -> Option<bool> {
        Some(!self.tracked(pathspecs)?.is_empty())
    }

    fn paths(&self) -> Option<Vec<String>> {
        Some(self.committed.files.keys().cloned().collect())
    }

    fn tracked(&self, pathspecs: &Pathspecs) -> Option<Vec<TrackedFile>> {
        let file = |path: &String| TrackedFile {
            path: path.clone(),
            is_edited: self.text_of(path).as_ref() != self.committed.files.get(path),
            ..TrackedFile::default()
        };
        Some(chosen(pathspecs, self.committed.files.keys())?.into_iter().map(file).collect())
    }

    fn cleaned(&self, pathspecs: &Pathspecs, options: &[String]) -> Option<Vec<String>> {
        let has = |option: &str| options.iter().any(|own| own == option);
        let enters = |folder: &str| {
            has("-d") || !pathspecs.patterns.is_empty() || self.committed.files.keys().any(|own| is_within(own, folder))
        };
        let mut files = self.files_below(DESCRIBED_WORKSPACE, &enters);
        files.retain(|path| !self.committed.files.contains_key(path));
        files.retain(|path| has("-x") || self.is_ignored(path) == has("-X"));
        let files = chosen(pathspecs, files.iter())?;
        // A folder of which nothing stays is named in place of its files.
        let goes = |folder: &&str| self.files_below(folder, &|_| true).iter().all(|file| files.contains(&file));
        let mut cleaned = BTreeSet::new();
        for file in &files {
            let folders = file.match_indices('/').filter_map(|(end, _)| file.get(..end));
            let mut below_top = folders.filter(|folder| folder.len() > pathspecs.folder.len());
            cleaned.insert(below_top.find(goes).unwrap_or(file).to_owned());
        }
        Some(cleaned.into_iter().collect())
    }

    fn only_in(&self, revision: &str, _: &Pathspecs) -> Option<Vec<String>> {
        self.has_commit(revision).then(Vec::new)
    }

    fn edited_since_merge(&self) -> Option<Vec<String>> {
        None
    }

    fn has_commit(&self, name: &str) -> bool {
        ["HEAD", "@", &self.committed.branch].contains(&name)
    }

    fn commits_left_behind(&self, revision: Option<&str>) -> Option<usize> {
        revision.is_none_or(|name| self.has_commit(name)).then_some(0)
    }

    fn commits(&self, tip: &str, _: &str) -> Option<Commits> {
        self.has_commit(tip).then(Commits::default)
    }

    fn stashes(&self) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    fn head(&self) -> Option<Head> {
        Some(Head::Branch(self.committed.branch.clone()))
    }

    fn branches(&self) -> Option<Vec<String>> {
        Some(vec![self.committed.branch.clone()])
    }

    fn setting(&self, _: &str) -> Option<Vec<String>> {
        Some(Vec::new())
    }
}
