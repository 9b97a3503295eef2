//! Globs that are rooted at the workspace, home or another place of the site.

use std::borrow::Cow;

use fast_glob::glob_match;

use super::{Site, Sketch, folded, is_within, places, without_volume};
use crate::model::text::{Hole, Text};
use crate::model::word;
use crate::model::word_lists::agent_variables::FOLDER_VARIABLES;

pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug, PartialEq)]
enum Root {
    Workspace,
    Home,
    Temp,
    OwnFiles,
    /// The folder that a variable of the environment names. The glob matches nothing while that is unset.
    Variable(String),
    FileSystem,
    /// A bare name, at any depth.
    Anywhere,
}

#[derive(Clone, Debug)]
pub struct Glob {
    root: Root,
    /// Relative to the root.
    pattern: String,
    /// The pattern as it is matched, where ignoring case makes that differ.
    folded_pattern: Option<String>,
    sketch: Sketch,
    ignores_case: bool,
}

impl Glob {
    pub fn new(glob: &str, ignores_case: bool) -> Self {
        let first = glob.split('/').next().unwrap_or_default();
        let (prefix, root) = match first {
            "." => (first, Root::Workspace),
            "~" | "$HOME" => (first, Root::Home),
            "$TMPDIR" => (first, Root::Temp),
            "$VETSH" => (first, Root::OwnFiles),
            "" => (first, Root::FileSystem),
            _ => variable_root(first).map_or(("", Root::Anywhere), |root| (first, root)),
        };
        let pattern = glob.get(prefix.len()..).unwrap_or_default().trim_matches('/').to_owned();
        let folded_pattern = match ignores_case.then(|| folded(&pattern)) {
            Some(Cow::Owned(folded)) => Some(folded),
            _ => None,
        };
        Self { root, sketch: Sketch::of_glob(&pattern), pattern, folded_pattern, ignores_case }
    }

    fn matched_pattern(&self) -> &str {
        self.folded_pattern.as_ref().unwrap_or(&self.pattern)
    }

    pub fn is_bare(&self) -> bool {
        self.root == Root::Anywhere
    }

    /// The names that every match starts with, from the glob's root: `.aws` for `~/.aws/{credentials,sso}`.
    pub fn fixed_prefix(&self) -> String {
        self.pattern.split('/').take_while(|name| !name.contains(WILDCARDS)).collect::<Vec<_>>().join("/")
    }

    /// The folders that it is rooted at. A bare glob has none.
    pub fn roots(&self, site: &Site) -> Vec<String> {
        match &self.root {
            Root::Workspace => site.workspace_roots().map(String::from).collect(),
            Root::Home => vec![site.home.clone()],
            Root::Temp => site.temp_roots().map(String::from).collect(),
            Root::OwnFiles => site.own_files().to_vec(),
            Root::Variable(name) => Vec::from_iter(site.folder_in(name)),
            Root::FileSystem if cfg!(target_os = "macos") => vec!["/".into(), "/private".into()],
            Root::FileSystem => vec!["/".into()],
            Root::Anywhere => Vec::new(),
        }
    }

    /// Each root with the fixed prefix. All that a rooted glob matches lies in one of these.
    pub fn places(&self, site: &Site) -> Vec<String> {
        let place = |root: &String| super::lexical(root, self.fixed_prefix()).encoded().to_owned();
        self.roots(site).iter().map(place).collect()
    }

    /// Folded globs for single names. Each path that it covers has a name that matches one of them.
    pub fn last_names(&self, site: &Site) -> Vec<String> {
        let mut names = Vec::new();
        for pattern in alternatives(&self.pattern).unwrap_or_default() {
            match pattern.rsplit('/').find(|name| name.contains(|character| character != '*')) {
                Some(name) => names.push(folded(name).into()),
                None if self.is_bare() || !pattern.is_empty() => names.push("*".into()),
                None => names.extend(self.roots(site).iter().map(|root| folded(word::base_name(root)).into())),
            }
        }
        if names.is_empty() { vec!["*".into()] } else { names }
    }

    /// A cheap test that every path passes that it names or covers.
    pub fn could_match(&self, path: Sketch) -> bool {
        path.could_hold(self.sketch)
    }

    /// Whether it matches `path` itself.
    pub fn names(&self, path: impl AsRef<Text>, site: &Site) -> bool {
        self.any_relative(path.as_ref().encoded(), site, |relative| self.fits(relative))
    }

    /// Whether it matches `path` or a folder above it.
    pub fn covers(&self, path: impl AsRef<Text>, site: &Site) -> bool {
        self.any_relative(path.as_ref().encoded(), site, |relative| {
            let mut above = relative.match_indices('/').filter_map(|(end, _)| relative.get(..end));
            self.pattern.is_empty() || self.fits(relative) || above.any(|folder| self.fits(folder))
        })
    }

    /// Whether a place that it names is there, inside the tree at `path`. Below a root that the disk does not show, every place is.
    pub fn lies_in(&self, path: impl AsRef<Text>, site: &Site) -> bool {
        let path = path.as_ref().encoded();
        let fixed = self.fixed_prefix();
        let is_inside = |root: &str| {
            let place = format!("{}/{fixed}", root.trim_end_matches('/'));
            is_within(self.rerooted(&self.folded(&place)), self.rerooted(&self.folded(path)))
                && (site.kind_at(&place).is_some() || !site.disk().shows(root))
        };
        let is_placed = !fixed.is_empty() || self.pattern.is_empty() || matches!(self.root, Root::Variable(_));
        !self.is_bare() && is_placed && self.any_root(path, site, is_inside)
    }

    /// Whether `path`, a pattern whose wildcards found no file, could name what this glob is about.
    pub fn resembles(&self, path: impl AsRef<Text>, site: &Site) -> bool {
        let stem = self.matched_pattern().replace('*', "");
        let could_be = |name: &str, stem: &str| {
            Text::new(name).could_be(stem) && !(Text::new(name).starts_with_hole() && stem.starts_with('.'))
        };
        let is_plain = !stem.is_empty() && !stem.contains(WILDCARDS);
        is_plain
            && self.any_relative(path.as_ref().encoded(), site, |relative| {
                if self.is_bare() {
                    // `*.json` is not taken for every file of that kind that a rule names.
                    let name = word::base_name(relative);
                    return !Text::new(name).starts_with_hole() && could_be(name, &stem);
                }
                let mut names = relative.split('/');
                !Text::new(relative).contains(Hole::Below)
                    && stem.split('/').all(|stem| names.next().is_some_and(|name| could_be(name, stem)))
            })
    }

    fn fits(&self, relative: &str) -> bool {
        let pattern = self.matched_pattern();
        if self.is_bare() && pattern.contains("**") {
            glob_match(format!("**/{pattern}"), relative)
        } else if self.is_bare() {
            // It cannot span more names than it has, however deep the path is.
            let most_names = 1 + pattern.bytes().filter(|byte| *byte == b'/').count();
            let tails = relative.rmatch_indices('/').filter_map(|(slash, _)| relative.get(slash + 1..));
            tails.chain([relative]).take(most_names).any(|tail| glob_match(pattern, tail))
        } else if relative.is_empty() {
            self.pattern.is_empty()
        } else {
            glob_match(pattern, relative)
        }
    }

    fn any_relative(&self, path: &str, site: &Site, holds: impl Fn(&str) -> bool) -> bool {
        let folded = self.folded(path);
        self.any_root(path, site, |root| {
            let root = self.folded(root.trim_end_matches('/'));
            let holds_below = |root: &str, path: &str| {
                let rest = path.get(root.trim_end_matches('/').len()..).filter(|_| is_within(path, root));
                rest.is_some_and(|rest| holds(rest.trim_start_matches('/')))
            };
            let (plain_root, plain_path) = (self.rerooted(&root), self.rerooted(&folded));
            let is_rerooted = plain_root.len() != root.len() || plain_path.len() != folded.len();
            holds_below(&root, &folded) || (is_rerooted && holds_below(plain_root, plain_path))
        })
    }

    /// The real paths that it names now, unless it is bare or starts at the workspace.
    /// `home` is the listing of the home folder, which spares a look for most globs.
    pub fn existing_outside_workspace(&self, site: &Site, home: &[String]) -> Vec<String> {
        match self.root {
            Root::Workspace => Vec::new(),
            // What lies in `/proc` comes and goes with processes.
            Root::FileSystem if is_within(&self.pattern, "proc") => Vec::new(),
            Root::Home => places::existing(&site.home, home, &self.pattern, site),
            _ => self.roots(site).iter().flat_map(|root| places::existing(root, &[], &self.pattern, site)).collect(),
        }
    }

    /// The real paths that hold all that it can ever match.
    pub fn fixed_starts(&self, site: &Site) -> Vec<String> {
        match self.root {
            Root::Anywhere => vec!["/".into()],
            _ => self.roots(site).iter().flat_map(|root| places::fixed_starts(root, &self.pattern, site)).collect(),
        }
    }

    fn any_root(&self, path: &str, site: &Site, mut holds: impl FnMut(&str) -> bool) -> bool {
        match &self.root {
            Root::Workspace => site.workspace_roots().any(holds),
            Root::Home => holds(&site.home),
            Root::Temp => site.temp_root_of(path).is_some_and(holds),
            Root::OwnFiles => site.own_files().iter().any(|root| holds(root)),
            Root::Variable(name) => site.folder_in(name).is_some_and(|root| holds(&root)),
            // What the folders above the workspace are called says nothing about the files in it.
            Root::Anywhere => holds(site.workspace.as_deref().filter(|root| is_within(path, root)).unwrap_or("/")),
            Root::FileSystem => holds("/") || (cfg!(target_os = "macos") && holds("/private")),
        }
    }

    fn folded<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.ignores_case { folded(text) } else { text.into() }
    }

    fn rerooted<'a>(&self, folded_path: &'a str) -> &'a str {
        if self.ignores_case { without_volume(folded_path) } else { folded_path }
    }
}

/// The globs without braces that `pattern` stands for. `None` if they are too many, or an escape hides which they are.
fn alternatives(pattern: &str) -> Option<Vec<String>> {
    const MOST: usize = 256;
    let (mut open, mut plain) = (vec![pattern.to_owned()], Vec::new());
    while let Some(glob) = open.pop() {
        match glob.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after))) {
            Some(_) if glob.contains('\\') || open.len() + plain.len() > MOST => return None,
            Some(((before, listed), after)) => {
                open.extend(listed.split(',').map(|own| format!("{before}{own}{after}")))
            }
            None => plain.push(glob),
        }
    }
    Some(plain)
}

/// The root of a glob whose first name is a variable: `$CODEX_HOME` for the agents' own, and `$env:NAME` for any.
/// Any other `$name` is a file's name, as in the `$slug` folders of web routers.
fn variable_root(first_name: &str) -> Option<Root> {
    let name = first_name.strip_prefix('$')?;
    let name = if FOLDER_VARIABLES.contains(&name) { name } else { name.strip_prefix("env:")? };
    Some(Root::Variable(name.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(glob: &str, path: &str) -> bool {
        Glob::new(glob, true).covers(path, &Site::imaginary())
    }

    #[test]
    fn a_glob_covers_what_lies_below_it_from_its_root() {
        for (glob, path) in [
            ("./", "/home/dev/project"),
            ("./**/dist", "/home/dev/project/dist/a.js"),
            ("~/.ssh", "/home/dev/.SSH/id"),
            (".env*", "/srv/app/.env.local"),
            (".git/hooks", "/home/dev/project/sub/.git/hooks/pre-push"),
            ("*.{pem,key}", "/a/b.key"),
            ("{a,b/c/d}", "/x/b/c/d/e"),
            ("b/**/e", "/a/b/c/d/e/f"),
            ("b/c/**/e", "/b/b/c/e"),
            ("b/**/*.{x,y}", "/b/a.z/b/c.y"),
            ("**/e", "/e"),
            ("b/**", "/a/b/c"),
            ("$TMPDIR/*", "/tmp/a/b"),
            ("/", "/"),
        ] {
            assert!(covers(glob, path), "{glob} {path}");
        }
        for (glob, path) in [
            ("./", "/home/dev/project2"),
            ("dev", "/home/dev/project/a"),
            ("$TMPDIR/*", "/tmp"),
            ("~/a", "/home/dev/ab"),
            ("b/**/e", "/ab/c/e"),
        ] {
            assert!(!covers(glob, path), "{glob} {path}");
        }
    }

    #[test]
    fn a_bare_glob_names_a_path_if_it_matches_some_tail_of_it() {
        let deeper = |paths: &Vec<String>| {
            Some(paths.iter().flat_map(|path| ["a", "b", "ab"].map(|name| format!("{path}/{name}"))).collect())
        };
        for path in std::iter::successors(deeper(&vec![String::new()]), deeper).take(6).flatten() {
            for glob in ["a", "a/b", "{a,b/a}/*", "a/**/b", "a/b/**/a*", "a/**", "**/b", "{a,b}/**/{ab,b/a}", "a**b"] {
                let mut tails = path.match_indices('/').filter_map(|(slash, _)| path.get(slash + 1..));
                let expected = tails.any(|tail| glob_match(glob, tail));
                assert_eq!(Glob::new(glob, true).names(&path, &Site::imaginary()), expected, "{glob} {path}");
            }
        }
    }

    #[test]
    fn a_rooted_place_lies_in_the_trees_above_it() {
        let site = Site::imaginary();
        assert!(Glob::new("~/.config/a/*", true).lies_in("/home/dev/.config", &site));
        assert!(!Glob::new("~/.config/a/*", true).lies_in("/home/dev/.cache", &site));
        assert!(!Glob::new(".env", true).lies_in("/home/dev/project", &site));
    }
}
