//! What a tool makes again, by the lists in `rules/`.

use crate::model::built_in;
use crate::model::site::{Glob, Site};

/// These go by names alone. Whatever git tracks is not rebuilt, so ask about that too.
pub struct Rebuilt<'a> {
    site: &'a Site,
    /// Caches and dependencies, which are that wherever they lie.
    caches: Vec<Glob>,
    outputs: Vec<Glob>,
    /// Among sources, `build` and `target` are the names of modules.
    modules: Vec<Glob>,
}

impl<'a> Rebuilt<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, caches: globs("rebuildable"), outputs: globs("generated-files"), modules: globs("source-modules") }
    }

    /// Whether `path`, or a folder above it, is what a tool makes.
    pub fn covers(&self, path: &str) -> bool {
        self.holds(path, |glob| glob.covers(path, self.site))
    }

    /// Whether `path` itself has such a name.
    pub fn names(&self, path: &str) -> bool {
        self.holds(path, |glob| glob.names(path, self.site))
    }

    fn holds(&self, path: &str, matches: impl Fn(&Glob) -> bool) -> bool {
        let is_module = || self.modules.iter().any(|glob| glob.covers(path, self.site));
        let is_cache = |glob: &Glob| glob.is_bare() && matches(glob);
        self.caches.iter().any(is_cache) || (self.outputs.iter().any(&matches) && !is_module())
    }
}

pub fn globs(list: &str) -> Vec<Glob> {
    built_in::list(list).unwrap_or_default().iter().map(|glob| Glob::new(glob, false)).collect()
}
