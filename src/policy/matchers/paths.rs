//! Path rules: `read`, `write` and `delete`.

use crate::model::parts::{Access, FileAccess, FilePath};
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::{Glob, Site};
use crate::model::text::{Hole, Text};
use crate::policy::Match;

pub struct PathMatcher {
    read: Vec<Glob>,
    write: Vec<Glob>,
    delete: Vec<Glob>,
    unless: Vec<Glob>,
    itself: bool,
    existing: bool,
    recursive: Option<bool>,
    whole_type: bool,
}

pub fn globs(patterns: &Strings, ignores_case: bool) -> Vec<Glob> {
    patterns.strs().map(|pattern| Glob::new(pattern, ignores_case)).collect()
}

impl PathMatcher {
    pub fn new(spec: &RuleSpec, is_broad: bool) -> Self {
        Self {
            read: globs(&spec.read, is_broad),
            write: globs(&spec.write, is_broad),
            delete: globs(&spec.delete, is_broad),
            unless: globs(&spec.unless, !is_broad),
            itself: spec.itself,
            existing: spec.existing,
            recursive: spec.recursive,
            whole_type: spec.whole_type,
        }
    }

    pub fn globs_for(&self, access: Access) -> &[Glob] {
        match access {
            Access::Read => &self.read,
            Access::Write => &self.write,
            Access::Delete => &self.delete,
        }
    }

    /// `recursive` and `whole_type`.
    fn is_of_wanted_extent(&self, file: &FileAccess) -> bool {
        self.recursive.is_none_or(|wanted| wanted == file.recursive)
            && (!self.whole_type || is_whole_type(&file.path.real))
    }

    fn is_exempt(&self, path: &FilePath, site: &Site) -> bool {
        worth_trying(&self.unless, path).any(|glob| glob.covers(&path.real, site))
    }

    pub fn allows(&self, file: &FileAccess, site: &Site) -> bool {
        self.is_of_wanted_extent(file)
            && certainly(self.globs_for(file.access), &file.path, self.itself, site)
            && !self.is_exempt(&file.path, site)
            && (!self.existing || site.kind_at(&file.path.real).is_some())
    }

    /// Whether the globs match the path itself, whatever lies below it.
    pub fn names(&self, file: &FileAccess, site: &Site) -> bool {
        let lists = [self.globs_for(file.access), if file.access == Access::Delete { &self.write } else { &[] }];
        lists.iter().any(|globs| broadly(globs, &file.path, self.itself, site) == Match::Yes)
    }

    pub fn restricts(&self, file: &FileAccess, site: &Site) -> Match {
        if !self.is_of_wanted_extent(file) {
            return Match::No;
        }
        // What may not be written may not be deleted either.
        let lists = [self.globs_for(file.access), if file.access == Access::Delete { &self.write } else { &[] }];
        let takes_tree = file.recursive && file.removes && !self.itself;
        let found = Match::best(lists.map(|globs| {
            let holds_one = takes_tree && globs.iter().any(|glob| glob.lies_in(&file.path.real, site));
            broadly(globs, &file.path, self.itself, site).max(holds_one.into())
        }));
        if found > Match::No && self.existing && is_absent(&file.path.real, site) {
            return Match::No;
        }
        match found > Match::No && self.is_exempt(&file.path, site) {
            // A computed name can lead out of the exempt folder again.
            true => Match::maybe(file.path.real.is_computed()),
            false => found,
        }
    }
}

/// Whether the disk shows the folder of `path` without it. A folder that is missing may yet be moved there, file and all.
fn is_absent(path: &Text, site: &Site) -> bool {
    let folder = path.known().and_then(|path| path.rsplit_once('/'));
    folder.is_some_and(|(folder, _)| site.disk().shows(folder)) && site.kind_at(path).is_none()
}

/// Whether `path` stands for all that a search finds with one extension: `src/**/*.py`, but not `src/**/*_pb2.py`.
fn is_whole_type(path: &Text) -> bool {
    let Some((folder, name)) = path.rsplit_once('/') else { return false };
    let extension = name.strip_prefix(Hole::Name).and_then(|rest| rest.strip_prefix('.'));
    folder.ends_with(Hole::Below)
        && extension.is_some_and(|extension| !extension.contains('.') && !extension.has_holes())
}

/// Whether `path` is sure to match one of `globs`, as an allow needs.
pub fn certainly(globs: &[Glob], path: &FilePath, itself: bool, site: &Site) -> bool {
    !path.real.is_computed() && worth_trying(globs, path).any(|glob| reaches(glob, &path.real, itself, site))
}

/// Whether `path` matches one of `globs` under any of its names, or could once its holes are filled.
pub fn broadly(globs: &[Glob], path: &FilePath, itself: bool, site: &Site) -> Match {
    if globs.is_empty() {
        return Match::No;
    }
    // Nothing is known of where `$dir/.env` lies, so only globs for any depth can match it for certain.
    let is_unplaced = path.real.strip_prefix('/').is_some_and(|rest| rest.starts_with(Hole::Any));
    let mut placed = worth_trying(globs, path).filter(|glob| glob.is_bare() || !is_unplaced);
    if placed.any(|glob| path.names().any(|name| reaches(glob, name, itself, site))) {
        return Match::Yes;
    }
    let resembles_one = || path.real.contains(Hole::Name) && globs.iter().any(|glob| glob.resembles(&path.real, site));
    Match::maybe(path.real.has_holes() && (path.real.is_computed() || resembles_one()))
}

fn worth_trying<'a>(globs: &'a [Glob], path: &FilePath) -> impl Iterator<Item = &'a Glob> {
    globs.iter().filter(|glob| glob.could_match(path.sketch))
}

fn reaches(glob: &Glob, path: &Text, itself: bool, site: &Site) -> bool {
    if itself { glob.names(path, site) } else { glob.covers(path, site) }
}
