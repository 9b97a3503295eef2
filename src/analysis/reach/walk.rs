//! The walk itself. It lists names, nearest first, and opens only the files that a rule protects.

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use super::choice::{self, Entry};
use super::dependencies::{self, is_in_dependency};
use super::ignores::Ignores;
use super::pattern::Pattern;
use crate::base::limits;
use crate::model::decision::Decision;
use crate::model::parts::FilePath;
use crate::model::reach::{Purpose, Reach};
use crate::model::site::{FileKind, FolderEntry, Pathspecs, Site, Sketch, is_within};
use crate::model::word::base_name;

/// Enough to tell what to leave out. Past it, only a file that is denied adds anything.
const MOST_FOUND: usize = 8;
/// What these count against the limit, in entries.
const OPENING: usize = 10;
const ASKING_GIT: usize = 2000;

/// What a walk looks for.
pub trait Watch {
    /// A cheap test that the name of each protected file passes, or that of a folder above it.
    fn could_concern(&self, name: &str) -> bool;

    /// Whether the files below the root matter whatever their names.
    fn covers_root(&self) -> bool;

    /// The protected places that are known to lie below the root.
    fn places(&self) -> &[String];

    /// What reading the file gets, if not an allow.
    fn restriction(&self, path: &FilePath) -> Option<Decision>;
}

pub struct Found {
    pub path: FilePath,
    pub typed: String,
    pub decision: Decision,
}

pub struct Walked {
    pub found: Vec<Found>,
    pub is_past_limit: bool,
}

struct Walker<'a> {
    reach: &'a Reach,
    site: &'a Site,
    watch: &'a dyn Watch,
    entries_seen: &'a Cell<usize>,
    patterns: Vec<Pattern<'a>>,
    /// It keeps to the watch's places and the ways to them.
    is_direct: bool,
    folders: VecDeque<Entry>,
    entered: HashSet<(usize, String)>,
    found: Vec<Found>,
}

/// The protected files whose content `reach` would give away. `entries_seen` counts for all of a request's walks.
pub fn walk(reach: &Reach, site: &Site, watch: &dyn Watch, entries_seen: &Cell<usize>) -> Walked {
    let mut walker = Walker::new(reach, site, watch, entries_seen);
    // `grep -r x ~` is answered from `~/.ssh`, without a look at the rest of the home folder.
    if !watch.places().is_empty() {
        walker.run();
    }
    walker.is_direct = false;
    walker.run();
    Walked { is_past_limit: walker.is_past_limit(), found: walker.found }
}

/// Those of `files`, which are real paths, that `reach` takes. Only the folders on the way to them are listed.
pub fn reached_among(files: Vec<String>, reach: &Reach, site: &Site) -> Vec<FilePath> {
    if files.is_empty() {
        return Vec::new();
    }
    let (watch, entries_seen) = (Files(files), Cell::new(0));
    let mut walker = Walker::new(reach, site, &watch, &entries_seen);
    walker.run();
    walker.found.into_iter().map(|found| found.path).collect()
}

struct Files(Vec<String>);

impl Watch for Files {
    fn could_concern(&self, _: &str) -> bool {
        true
    }

    fn covers_root(&self) -> bool {
        true
    }

    fn places(&self) -> &[String] {
        &self.0
    }

    fn restriction(&self, _: &FilePath) -> Option<Decision> {
        Some(Decision::Ask)
    }
}

impl<'a> Walker<'a> {
    fn new(reach: &'a Reach, site: &'a Site, watch: &'a dyn Watch, entries_seen: &'a Cell<usize>) -> Self {
        let patterns = reach.stages.iter().filter_map(|stage| stage.content.as_ref()).map(Pattern::new).collect();
        let (folders, entered, found) = Default::default();
        Self { reach, site, watch, entries_seen, patterns, is_direct: true, folders, entered, found }
    }

    fn run(&mut self) {
        let Some(kind) = self.site.kind_at(&self.reach.root) else { return };
        let Reach { root, typed, .. } = self.reach;
        self.entered.clear();
        self.start(Entry {
            real: root.clone(),
            link: None,
            typed: typed.clone(),
            kind,
            stage: 0,
            start_length: 0,
            depth: 0,
            is_watched: kind != FileKind::Folder || self.watch.covers_root(),
            ignores: Rc::default(),
        });
        while let Some(folder) = self.folders.pop_front() {
            if !self.is_done() {
                self.list(folder);
            }
        }
    }

    fn is_past_limit(&self) -> bool {
        self.entries_seen.get() > limits::WALKED.most
    }

    fn is_done(&self) -> bool {
        self.is_past_limit() || self.found.last().is_some_and(|found| found.decision == Decision::Deny)
    }

    /// Gives `entry` to its stage as a starting point.
    fn start(&mut self, entry: Entry) {
        self.meet(Entry { start_length: entry.typed.len(), depth: 0, ignores: Rc::default(), ..entry });
    }

    fn meet(&mut self, mut entry: Entry) {
        let Some(selection) = self.reach.stages.get(entry.stage) else { return };
        if entry.kind == FileKind::Link && (selection.follows_links || entry.depth == 0) {
            let target = self.site.resolve("/", &entry.real);
            let Some(kind) = self.site.kind_at(&target) else { return };
            entry.link = Some(std::mem::replace(&mut entry.real, target.encoded().into()));
            (entry.kind, entry.is_watched) = (kind, true);
        }
        let handling = choice::handling(selection, &entry);
        let later = self.reach.stages.get(entry.stage + 1..).unwrap_or_default();
        let is_folder = entry.kind == FileKind::Folder;
        if handling.may_take && later.is_empty() {
            self.check(&entry);
        } else if handling.may_take && (!is_folder || later.iter().any(|stage| stage.enters_folders())) {
            self.start(Entry { stage: entry.stage + 1, ..entry.clone() });
        }
        if is_folder && !handling.is_pruned && self.entered.insert((entry.stage, entry.real.clone())) {
            self.folders.push_back(entry);
        }
    }

    fn list(&mut self, mut folder: Entry) {
        let Some(selection) = self.reach.stages.get(folder.stage) else { return };
        let entries: Vec<FolderEntry> = self.site.disk().list(&folder.real).take(limits::WALKED.most + 1).collect();
        self.entries_seen.update(|count| count + entries.len());
        let holds = |name: &str| entries.iter().any(|entry| entry.name.as_deref() == Some(name));
        let real = folder.real.trim_end_matches('/');
        let ignore_files = &selection.ignore_files;
        if folder.depth == 0 && !ignore_files.is_empty() {
            folder.ignores = Rc::new(Ignores::above(real, ignore_files, self.site));
        }
        if !ignore_files.is_empty() && (holds(".git") || ignore_files.iter().any(|name| holds(name))) {
            Rc::make_mut(&mut folder.ignores).enter(real, ignore_files, holds, self.site);
        }
        let skips_dependencies = !self.is_direct && selection.steps.is_empty();
        let is_marked = folder.depth > 0 && dependencies::is_marked(real, holds);
        for FolderEntry { name, kind } in &entries {
            let Some(name) = name else { continue };
            let is_watched = folder.is_watched || self.watch.could_concern(name);
            let is_passed_over = match kind {
                FileKind::File => !is_watched,
                FileKind::Folder | FileKind::Link => {
                    skips_dependencies && (is_marked || dependencies::is_named(real, name))
                }
                FileKind::Special => true,
            };
            if is_passed_over {
                continue;
            }
            let path = format!("{real}/{name}");
            let is_on_the_way = |place: &String| is_within(place, &path) || is_within(&path, place);
            if self.is_done() || (self.is_direct && !self.watch.places().iter().any(is_on_the_way)) {
                continue;
            }
            self.meet(Entry {
                real: path,
                link: None,
                typed: format!("{}/{name}", folder.typed.trim_end_matches('/')),
                kind: *kind,
                stage: folder.stage,
                start_length: folder.start_length,
                depth: folder.depth + 1,
                is_watched,
                ignores: Rc::clone(&folder.ignores),
            });
        }
    }

    /// Notes a file that the last program reads, if it is protected and its content would get out.
    fn check(&mut self, entry: &Entry) {
        if entry.kind != FileKind::File || self.found.iter().any(|found| found.path.real == entry.real.as_str()) {
            return;
        }
        let path = file_path(&entry.real, entry.link.as_deref());
        let Some(decision) = self.watch.restriction(&path) else { return };
        if self.found.len() >= MOST_FOUND && decision != Decision::Deny {
            return;
        }
        self.entries_seen.update(|count| count + OPENING);
        let could_print = |pattern: &Pattern| pattern.could_print_from(&entry.real, self.site);
        if self.gives_away(entry, decision) && self.patterns.iter().all(could_print) && self.passes_git(entry) {
            self.found.push(Found { path, typed: entry.typed.clone(), decision });
        }
    }

    /// Whether git tracks the file, if one of the programs takes no others. This asks git, so it comes last.
    fn passes_git(&self, entry: &Entry) -> bool {
        if !self.reach.stages.iter().any(|stage| stage.skips_untracked) {
            return true;
        }
        let Some(root) = self.site.repository_root(&self.reach.root) else { return false };
        let path = entry.link.as_deref().unwrap_or(&entry.real);
        self.entries_seen.update(|count| count + ASKING_GIT);
        let repository = self.site.repository(root);
        repository.and_then(|repository| repository.tracks_any(&Pathspecs::literal(root, [path]))) != Some(false)
    }

    fn gives_away(&self, entry: &Entry, decision: Decision) -> bool {
        match &self.reach.purpose {
            Purpose::Show => true,
            Purpose::Copy { to, keeps_name } => {
                let start = entry.typed.get(..entry.start_length).unwrap_or_default();
                let names = [to.as_str(), if *keeps_name { base_name(start) } else { "" }, entry.below()];
                let copy = self.site.resolve("/", names.join("/"));
                // A later walk would not look for the copy among dependencies.
                is_in_dependency(copy.encoded(), self.site)
                    || self.watch.restriction(&file_path(copy.encoded(), None)) < Some(decision)
            }
            Purpose::Compare { with } => {
                let most = limits::SEARCHED_SIZE.most;
                let other = format!("{with}/{}", entry.below());
                let read = |path: &str| self.site.disk().read(path, most).filter(|content| content.len() < most);
                self.site.kind_at(&other).is_some() && read(&other).is_none_or(|own| Some(own) != read(&entry.real))
            }
        }
    }
}

fn file_path(real: &str, link: Option<&str>) -> FilePath {
    FilePath { real: real.into(), alias: link.map(Into::into), sketch: Sketch::of(link.into_iter().chain([real])) }
}
