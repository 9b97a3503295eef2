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
    recursive: Option<bool>,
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
            recursive: spec.recursive,
        }
    }

    fn globs_for(&self, access: Access) -> &[Glob] {
        match access {
            Access::Read => &self.read,
            Access::Write => &self.write,
            Access::Delete => &self.delete,
        }
    }

    fn is_exempt(&self, path: &FilePath, site: &Site) -> bool {
        worth_trying(&self.unless, path).any(|glob| glob.covers(&path.real, site))
    }

    pub fn allows(&self, file: &FileAccess, site: &Site) -> bool {
        self.recursive.is_none_or(|wanted| wanted == file.recursive)
            && certainly(self.globs_for(file.access), &file.path, self.itself, site)
            && !self.is_exempt(&file.path, site)
    }

    pub fn restricts(&self, file: &FileAccess, site: &Site) -> Match {
        if self.recursive.is_some_and(|wanted| wanted != file.recursive) {
            return Match::No;
        }
        // What may not be written may not be deleted either.
        let lists = [self.globs_for(file.access), if file.access == Access::Delete { &self.write } else { &[] }];
        let takes_tree = file.recursive && file.removes && !self.itself;
        let found = Match::best(lists.map(|globs| {
            let holds_one = takes_tree && globs.iter().any(|glob| glob.lies_in(&file.path.real, site));
            broadly(globs, &file.path, self.itself, site).max(holds_one.into())
        }));
        match found > Match::No && self.is_exempt(&file.path, site) {
            // A computed name can lead out of the exempt folder again.
            true => Match::maybe(file.path.real.is_computed()),
            false => found,
        }
    }
}

pub fn certainly(globs: &[Glob], path: &FilePath, itself: bool, site: &Site) -> bool {
    !path.real.is_computed() && worth_trying(globs, path).any(|glob| reaches(glob, &path.real, itself, site))
}

pub fn broadly(globs: &[Glob], path: &FilePath, itself: bool, site: &Site) -> Match {
    if globs.is_empty() {
        return Match::No;
    }
    let is_adrift = path.real.strip_prefix('/').is_some_and(|rest| rest.starts_with(Hole::Any));
    let mut placed = worth_trying(globs, path).filter(|glob| glob.is_bare() || !is_adrift);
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
