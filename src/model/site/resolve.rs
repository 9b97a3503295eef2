//! Following a path through `..` and symlinks, whether or not all of it exists.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;

use crate::model::word::{self, ANY};

/// Symlinks that a command will have made by the time a path is used: real path to target.
pub type Links = HashMap<String, String>;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The real path of `path` seen from the real directory `base`. A last symlink is followed only if `follow_last`.
pub fn resolve(base: &str, path: &str, follow_last: bool, links: &Links) -> String {
    let mut walk = Walk { real: String::new(), missing_from: None, followed: 0, links: Some(links) };
    walk.descend(base, path, follow_last);
    walk.finish()
}

/// `path` seen from `base`, with `..` taken at its word.
pub fn lexical(base: &str, path: &str) -> String {
    let mut walk = Walk { real: String::new(), missing_from: None, followed: 0, links: None };
    walk.descend(base, path, false);
    walk.finish()
}

/// Whether `path` is `root` or lies below it.
pub fn is_within(path: &str, root: &str) -> bool {
    path.strip_prefix(root.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

struct Walk<'a> {
    /// Empty at the root.
    real: String,
    /// The length of `real` at the first name that does not exist. Nothing below it needs a look at the disk.
    missing_from: Option<usize>,
    followed: usize,
    links: Option<&'a Links>,
}

impl Walk<'_> {
    fn descend(&mut self, base: &str, path: &str, follow_last: bool) {
        if !path.starts_with(['/', ANY]) {
            self.real.push_str(base.trim_end_matches('/'));
        }
        self.follow(path, follow_last);
    }

    fn follow(&mut self, path: &str, follow_last: bool) {
        let mut names = path.split('/').peekable();
        while let Some(name) = names.next() {
            match name {
                "" | "." => {}
                ".." => self.leave(),
                _ => self.enter(name, follow_last || names.peek().is_some()),
            }
        }
    }

    fn leave(&mut self) {
        let parent = self.real.rfind('/').unwrap_or(0);
        // A computed name may be many levels deep, so its parent is as unknown as it is.
        if !self.real.get(parent..).is_some_and(|name| name.contains(ANY)) {
            self.real.truncate(parent);
            self.missing_from = self.missing_from.filter(|length| *length <= parent);
        }
    }

    fn enter(&mut self, name: &str, follow: bool) {
        let parent = self.real.len();
        self.real.push('/');
        self.real.push_str(name);
        let Some(target) = follow.then(|| self.link_target()).flatten() else { return };
        self.followed += 1;
        self.real.truncate(if target.starts_with(['/', ANY]) { 0 } else { parent });
        self.missing_from = None;
        if self.followed > MOST_LINKS {
            self.real = format!("/{ANY}");
        } else {
            self.follow(&target, true);
        }
    }

    fn link_target(&mut self) -> Option<String> {
        if let Some(target) = self.links?.get(&self.real) {
            return Some(target.clone());
        }
        if self.missing_from.is_some() || word::has_holes(&self.real) {
            return None;
        }
        match fs::read_link(&self.real) {
            Ok(target) => Some(target.to_str().map_or_else(|| ANY.into(), String::from)),
            Err(error) => {
                self.missing_from = (error.kind() != ErrorKind::InvalidInput).then_some(self.real.len());
                None
            }
        }
    }

    fn finish(self) -> String {
        if self.real.is_empty() { "/".into() } else { self.real }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dot_dot_applies_to_where_a_link_leads() {
        let links = Links::from([("/nowhere/a/link".into(), "../b/c".into())]);
        assert_eq!(resolve("/nowhere/a", "link/../x", true, &links), "/nowhere/b/x");
        assert_eq!(lexical("/nowhere/a", "link/../x"), "/nowhere/a/x");
    }

    #[test]
    fn a_last_link_is_followed_on_request_or_with_a_slash() {
        let links = Links::from([("/nowhere/link".into(), "/elsewhere".into())]);
        assert_eq!(resolve("/nowhere", "link", false, &links), "/nowhere/link");
        assert_eq!(resolve("/nowhere", "link/", false, &links), "/elsewhere");
    }

    #[test]
    fn a_loop_of_links_is_an_unknown_path() {
        let links = Links::from([("/nowhere/a".into(), "a".into())]);
        assert!(resolve("/nowhere", "a", true, &links).contains(ANY));
    }
}
