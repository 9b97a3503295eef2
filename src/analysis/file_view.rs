//! The disk as a command will find it: what is there now, and what its own earlier parts will have made.

use std::cell::Cell;
use std::collections::HashMap;

use super::budget::Budget;
use super::wildcards;
use crate::base::limits;
use crate::model::parts::FilePath;
use crate::model::reach::{Purpose, Reach};
use crate::model::site::{self, FileKind, Links, Site};
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::{Origin, Word};

/// What each name in a path counts against the budget, for the disk and the rules that it meets.
const LOOK_UP: usize = 4 * limits::STEP;

pub struct FileView<'a> {
    site: &'a Site,
    budget: &'a Budget,
    links: Links,
    folders: Vec<TextBuf>,
    /// Everything that the command writes to each file.
    written: HashMap<TextBuf, Word>,
    /// The trees that the command copies, each with the real path that its copy lies in.
    copies: Vec<(String, Reach)>,
    entries_listed: Cell<usize>,
}

impl<'a> FileView<'a> {
    pub fn new(site: &'a Site, budget: &'a Budget) -> Self {
        let (links, written, copies) = Default::default();
        Self { site, budget, links, folders: Vec::new(), written, copies, entries_listed: Cell::new(0) }
    }

    /// The paths that `word` names from `directory`: a glob's matches, or else the glob with holes for its wildcards.
    pub fn expand(&self, directory: &Text, word: &Word) -> Vec<TextBuf> {
        let length = word.text.len() + if word.text.starts_with('/') { 0 } else { directory.len() };
        let names = || [&word.text, directory].iter().map(|path| path.encoded().matches('/').count()).sum::<usize>();
        if !self.budget.within(&limits::PATH, length) || !self.budget.spend(length + names() * LOOK_UP) {
            return Vec::new();
        } else if !word.globbed {
            return vec![word.text.clone()];
        }
        match word.text.known().and_then(|glob| wildcards::existing(self.site, directory, glob, &self.entries_listed)) {
            Some(found) if !found.is_empty() => found.into_iter().map(TextBuf::from).collect(),
            _ => vec![TextBuf::from_glob(&word.text)],
        }
    }

    /// Every path that `word` can name from `directory`. A last symlink is followed only if `follow_last`.
    pub fn locate(&self, directory: &Text, word: &Word, follow_last: bool) -> Vec<FilePath> {
        let locate = |text: &TextBuf| FilePath::new(self.site.disk(), directory, text, follow_last, &self.links);
        self.expand(directory, word).iter().map(locate).collect()
    }

    /// The real path of `path` seen from the real directory `base`.
    pub fn resolve(&self, base: impl AsRef<Text>, path: impl AsRef<Text>) -> TextBuf {
        site::resolve(self.site.disk(), base, path, true, &self.links)
    }

    /// Whether `path` is a folder that is there or that the command has made by this name.
    pub fn is_folder(&self, path: &TextBuf) -> bool {
        self.folders.contains(path) || **path == *self.site.home || self.site.kind_at(path) == Some(FileKind::Folder)
    }

    /// Whether `cd` to `folder` is sure to succeed.
    pub fn can_enter(&self, folder: &Text) -> bool {
        let is_unseen = |root: &str| site::is_within(folder, root) && !self.site.disk().shows(root);
        self.budget.spend(self.folders.len() * size_of::<usize>());
        self.site.kind_at(folder) == Some(FileKind::Folder)
            || self.folders.iter().any(|made| site::is_within(made, folder))
            || self.site.workspace.as_deref().is_some_and(is_unseen)
    }

    /// What the command has written to the file so far.
    pub fn written_to(&self, path: &Text) -> Option<&Word> {
        self.written.get(path)
    }

    /// The origins of what these files hold: the files, and whatever the command has written to them.
    pub fn content_origins(&self, paths: &[FilePath]) -> Vec<Origin> {
        let written = paths.iter().filter_map(|path| self.written_to(&path.real));
        let files = paths.iter().map(|path| Origin::File(path.real.clone()));
        written.flat_map(|content| content.origins.clone()).chain(files).collect()
    }

    pub fn note_written(&mut self, paths: &[FilePath], content: &Word) {
        for path in paths {
            self.budget.spend(content.text.len());
            self.written.entry(path.real.clone()).or_default().append(content);
        }
    }

    pub fn note_folders(&mut self, paths: &[FilePath]) {
        self.folders.extend(paths.iter().map(|path| path.real.clone()));
    }

    pub fn note_copy(&mut self, reach: &Reach) {
        if let Purpose::Copy { to, .. } = &reach.purpose
            && self.budget.spend(reach.stages.len() * size_of::<Reach>())
        {
            self.copies.push((to.clone(), reach.clone()));
        }
    }

    /// What the command has copied into the tree at `path`, which the disk does not show yet: `cp -r . /tmp/x; grep -r a /tmp/x`.
    pub fn copied_to(&self, path: &str) -> Vec<Reach> {
        let mut copied = Vec::new();
        for (to, reach) in self.copies.iter().take_while(|_| self.budget.spend(size_of::<Reach>())) {
            if site::is_within(to, path) {
                copied.push(reach.clone());
            } else if let Some(below) = path.strip_prefix(to).filter(|below| below.starts_with('/')) {
                // The copy is either that folder, or in it under its own name.
                let parent = reach.root.rsplit_once('/').map_or("", |(parent, _)| parent);
                let roots = [&reach.root, parent].map(|root| format!("{root}{below}"));
                let inside = roots.into_iter().filter(|root| site::is_within(root, &reach.root));
                copied.extend(inside.map(|root| Reach { root, typed: path.into(), ..reach.clone() }));
            }
        }
        copied
    }

    pub fn note_link(&mut self, link: TextBuf, target: TextBuf) {
        self.links.insert(link, target);
    }

    /// What `mktemp` makes. Each call has a name of its own, so that what is written to one is not read from another.
    pub fn new_temp_path(&mut self) -> Option<TextBuf> {
        let root = self.resolve("/", self.site.temp_roots().next()?);
        let path = root + format!("/tmp.{}", self.folders.len()) + Hole::Number;
        self.folders.push(path.clone());
        Some(path)
    }
}
