//! From a recursive delete to the files that it would destroy, and what git holds of each.

use std::collections::BTreeMap;

use super::other_parts::{Change, OtherParts};
use super::rebuilt::{self, Rebuilt};
use crate::model::loss::{Loss, Standing};
use crate::model::parts::FileAccess;
use crate::model::site::{FileKind, Link, Pathspecs, Site, TrackedFile};
use crate::model::text::{Hole, Text};

/// A walk stops after this many entries, and its loss is then partial.
const MOST_ENTRIES: usize = 200_000;
/// Inside a folder with a longer path, a path may be too long for macOS to list, and would seem empty.
const LONGEST_FOLDER: usize = 700;
/// These keep an empty folder in git, which does not make the folder one of sources.
const PLACEHOLDERS: [&str; 3] = ["/.gitkeep", "/.keep", "/.gitignore"];

/// What a command deletes below one real path.
struct Target<'a> {
    path: &'a str,
    /// Only files with such a name, as for `find build -name '*.map' -delete`.
    name: Option<&'a Text>,
    is_rebuilt: bool,
}

pub fn loss(deleted: &[&FileAccess], others: &OtherParts, site: &Site) -> Loss {
    let (mut loss, rebuilt) = (Loss::default(), Rebuilt::new(site));
    let paired = rebuilt::globs("paired-outputs");
    let has_output = deleted
        .iter()
        .any(|file| ["obj", "_build"].iter().any(|name| file.path.real.split('/').any(|own| own == *name)));
    let mut by_repository: BTreeMap<&str, Vec<Target>> = BTreeMap::new();
    for file in deleted {
        let path = &*file.path.real;
        if !site.in_workspace(path) && !path.is_computed() && site.temp_root_of(path).is_some_and(|root| path != root) {
            continue;
        }
        match target(path, &rebuilt).and_then(|target| Some((repository_of(&target, path, site)?, target))) {
            Some((root, mut target)) => {
                target.is_rebuilt |= has_output && paired.iter().any(|glob| glob.covers(target.path, site));
                by_repository.entry(root).or_default().push(target);
            }
            None => loss.is_partial = true,
        }
    }
    for (root, targets) in by_repository {
        let paths: Vec<&str> = targets.iter().map(|target| target.path).collect();
        let is_there = |target: &Target| site.disk().link(target.path) != Link::Missing;
        let tracked = match targets.iter().any(|target| is_there(target) || !target.is_rebuilt) {
            true => Tracked::read(root, &paths, site),
            // Nothing is there to lose, and git need not be started to see that.
            false => Some(Tracked::default()),
        };
        let Some(tracked) = tracked else {
            loss.is_partial = true;
            continue;
        };
        let mut walk = Walk::new(&mut loss, site);
        targets.iter().filter(|target| is_there(target)).for_each(|target| walk.add_target(target, &tracked));
        for target in &targets {
            let is_plain = !target.is_rebuilt && is_plain_file(target.path, site);
            let is_output = (target.is_rebuilt || is_plain) && !tracked.has_sources_in(target.path);
            match others.change_to(&[target.path.into()]) {
                Change::None => {}
                Change::Written(part) if !is_output || others.move_work(&rebuilt) => {
                    loss.changed_by = Some(part.typed.clone())
                }
                _ => loss.is_partial |= is_plain || !is_output,
            }
        }
    }
    loss
}

/// `None` if it cannot be told which files `path` stands for.
fn target<'a>(path: &'a Text, rebuilt: &Rebuilt) -> Option<Target<'a>> {
    let Some((before, after)) = path.encoded().split_once(Hole::Below.mark()) else {
        return path.known().map(|path| Target { path, name: None, is_rebuilt: rebuilt.covers(path) });
    };
    let folder = Text::new(before.strip_suffix('/')?).known()?;
    let is_rebuilt = rebuilt.covers(folder);
    let name = Some(path.base_name()).filter(|_| !after.is_empty());
    // Elsewhere a search by name is left to the rules for that name, as in `find . -name '*.pyc' -delete`.
    (!path.is_computed() && (is_rebuilt || name.is_none())).then_some(Target { path: folder, name, is_rebuilt })
}

/// The repository that would track the target. Its own `.git` does not count, since that goes with it.
fn repository_of<'a>(target: &Target<'a>, deleted: &Text, site: &Site) -> Option<&'a str> {
    let (parent, _) = target.path.rsplit_once('/')?;
    site.repository_root(parent).filter(|root| site.in_workspace(deleted) && site.in_workspace(root))
}

/// What git holds of the files at or below some paths.
#[derive(Default)]
pub struct Tracked(BTreeMap<String, TrackedFile>);

impl Tracked {
    /// `paths` are real ones in the repository at `root`.
    pub fn read(root: &str, paths: &[&str], site: &Site) -> Option<Self> {
        let (repository, pathspecs) = (site.repository(root)?, Pathspecs::literal(root, paths.iter().copied()));
        if repository.tracks_any(&pathspecs)? {
            repository.tracked(&pathspecs).map(Self::from)
        } else {
            Some(Self::default())
        }
    }

    pub fn tracks(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Whether the index has the file as it is on the disk.
    pub fn can_restore(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| !file.is_edited && !file.is_submodule)
    }

    fn paths_in<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a String> + use<'a> {
        // `0` is the character after `/`.
        self.0.range(format!("{folder}/")..format!("{folder}0")).map(|(path, _)| path)
    }

    fn has_sources_in(&self, path: &str) -> bool {
        self.tracks(path) || self.paths_in(path).any(|path| !PLACEHOLDERS.iter().any(|name| path.ends_with(name)))
    }
}

impl From<Vec<TrackedFile>> for Tracked {
    fn from(files: Vec<TrackedFile>) -> Self {
        Self(files.into_iter().filter(|file| !file.is_removed).map(|file| (file.path.clone(), file)).collect())
    }
}

/// Goes through trees that are about to be deleted. It follows no link, and stays out of what a tool rebuilds.
pub struct Walk<'a> {
    loss: &'a mut Loss,
    site: &'a Site,
    rebuilt: Rebuilt<'a>,
    entries: usize,
}

impl<'a> Walk<'a> {
    pub fn new(loss: &'a mut Loss, site: &'a Site) -> Self {
        Self { loss, site, rebuilt: Rebuilt::new(site), entries: 0 }
    }

    pub fn add_untracked(&mut self, path: &str) {
        self.add_tree(path, self.is_folder(path), &Tracked::default());
    }

    /// All of a worktree or submodule but the `.git` file, which only points to its repository.
    pub fn add_checkout(&mut self, root: &str, tracked: &Tracked) {
        let pointer = format!("{root}/.git");
        self.add_entries(root, tracked);
        if self.site.kind_at(&pointer) == Some(FileKind::File) {
            self.loss.files.retain(|file| file.path != pointer);
        }
    }

    fn is_folder(&self, path: &str) -> bool {
        self.site.disk().link(path) == Link::Plain && self.site.kind_at(path) == Some(FileKind::Folder)
    }

    fn add_target(&mut self, target: &Target, tracked: &Tracked) {
        let (path, is_folder) = (target.path, self.is_folder(target.path));
        if target.is_rebuilt && !tracked.tracks(path) {
            // Beside committed files that are as they were, the others are taken for the tool's, as the name says.
            let is_chosen =
                |path: &&String| target.name.is_none_or(|name| name.could_be(Text::new(path).base_name().encoded()));
            let files: Vec<&String> = tracked.paths_in(path).filter(is_chosen).collect();
            files.iter().for_each(|file| self.add_tree(file, self.is_folder(file), tracked));
            if target.name.is_none() && tracked.has_sources_in(path) {
                self.add_unignored(path);
            }
        } else if !is_folder && !tracked.tracks(path) && is_plain_file(path, self.site) {
            // `rm -rf app.log` is judged as `rm app.log` is.
            self.loss.is_partial = true;
        } else {
            self.add_tree(path, is_folder, tracked);
        }
    }

    /// A new `build/deploy.js` beside a committed `build/webpack.js` is someone's work, unless git ignores it.
    fn add_unignored(&mut self, folder: &str) {
        let repository = self.site.repository(folder);
        let options = ["-d", "-f", "-f"].map(String::from);
        match repository.and_then(|repository| repository.cleaned(&Pathspecs::all_of(folder), &options)) {
            Some(paths) => paths.iter().for_each(|path| self.add_untracked(path)),
            None => self.loss.is_partial = true,
        }
    }

    fn add_tree(&mut self, path: &str, is_folder: bool, tracked: &Tracked) {
        if path.ends_with("/.git") {
            self.loss.add(path, Standing::Repository);
        } else if !is_folder && tracked.tracks(path) {
            if !tracked.0.get(path).is_some_and(|file| file.is_missing) {
                self.loss.add(path, if tracked.can_restore(path) { Standing::Restorable } else { Standing::Edited });
            }
        } else if self.rebuilt.names(path) && !tracked.has_sources_in(path) {
            tracked.paths_in(path).for_each(|placeholder| self.add_tree(placeholder, false, tracked));
        } else if is_folder {
            self.add_entries(path, tracked);
        } else {
            self.loss.add(path, Standing::Untracked);
        }
    }

    fn add_entries(&mut self, folder: &str, tracked: &Tracked) {
        // Listing first keeps one folder open at a time, however deep the tree is.
        let entries: Vec<_> = self.site.disk().list(folder).take(MOST_ENTRIES + 1).collect();
        for entry in entries {
            self.entries += 1;
            match entry.name {
                Some(name) if self.entries <= MOST_ENTRIES && folder.len() < LONGEST_FOLDER => {
                    self.add_tree(&format!("{folder}/{name}"), entry.kind == FileKind::Folder, tracked)
                }
                _ => self.loss.is_partial = true,
            }
        }
    }
}

fn is_plain_file(path: &str, site: &Site) -> bool {
    rebuilt::globs("plain-files").iter().any(|glob| glob.names(path, site))
}
