//! Following a path through `..` and symlinks, whether or not all of it exists.

use std::collections::HashMap;

use super::disk::{Disk, Link};
use crate::model::text::{Hole, Text, TextBuf};

/// Symlinks that a command will have made by the time a path is used: real path to target.
pub type Links = HashMap<TextBuf, TextBuf>;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// The real path of `path` seen from the real directory `base`. A last symlink is followed only if `follow_last`.
pub fn resolve(
    disk: &dyn Disk,
    base: impl AsRef<Text>,
    path: impl AsRef<Text>,
    follow_last: bool,
    links: &Links,
) -> TextBuf {
    let mut walk = Walk { real: String::new(), missing_from: None, followed: 0, links: Some((disk, links)) };
    walk.descend(base.as_ref(), path.as_ref(), follow_last);
    walk.finish()
}

/// `path` seen from `base`, without following links: `a/..` is dropped even if `a` is a symlink.
pub fn lexical(base: impl AsRef<Text>, path: impl AsRef<Text>) -> TextBuf {
    let mut walk = Walk { real: String::new(), missing_from: None, followed: 0, links: None };
    walk.descend(base.as_ref(), path.as_ref(), false);
    walk.finish()
}

/// Whether `path` is `root` or lies below it.
pub fn is_within(path: impl AsRef<Text>, root: impl AsRef<Text>) -> bool {
    let below_root = path.as_ref().strip_prefix(root.as_ref().trim_end_matches('/'));
    below_root.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

struct Walk<'a> {
    /// The path so far, encoded. Empty at the root.
    real: String,
    /// The length of `real` at the first name that does not exist. Nothing below it needs a look at the disk.
    missing_from: Option<usize>,
    followed: usize,
    /// Where links are looked up. `None` if none is followed.
    links: Option<(&'a dyn Disk, &'a Links)>,
}

impl Walk<'_> {
    fn descend(&mut self, base: &Text, path: &Text, follow_last: bool) {
        if is_relative(path) {
            self.real.push_str(base.trim_end_matches('/').encoded());
        }
        self.follow(path, follow_last);
    }

    fn follow(&mut self, path: &Text, follow_last: bool) {
        let mut names = path.encoded().split('/').peekable();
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
        if !self.real.get(parent..).is_some_and(|name| Text::new(name).is_computed()) {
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
        self.real.truncate(if is_relative(&target) { parent } else { 0 });
        self.missing_from = None;
        if self.followed > MOST_LINKS {
            self.real = format!("/{}", Hole::Any.mark());
        } else {
            self.follow(&target, true);
        }
    }

    fn link_target(&mut self) -> Option<TextBuf> {
        let ((disk, made_links), path) = (self.links?, Text::new(&self.real));
        if let Some(target) = made_links.get(path) {
            return Some(target.clone());
        }
        if self.missing_from.is_some() {
            return None;
        }
        match disk.link(path.known()?) {
            Link::To(target) => Some(target.into()),
            Link::Unreadable => Some(Hole::Any.into()),
            Link::Plain => None,
            Link::Missing => {
                self.missing_from = Some(self.real.len());
                None
            }
        }
    }

    fn finish(self) -> TextBuf {
        if self.real.is_empty() { "/".into() } else { self.real.into() }
    }
}

/// A path that starts with something computed may start anywhere.
fn is_relative(path: &Text) -> bool {
    !path.starts_with('/') && !path.starts_with(Hole::Any)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::site::DescribedDisk;

    #[test]
    fn dot_dot_applies_to_where_a_link_leads() {
        let links = Links::from([("/nowhere/a/link".into(), "../b/c".into())]);
        assert_eq!(resolve(&DescribedDisk::default(), "/nowhere/a", "link/../x", true, &links), "/nowhere/b/x");
        assert_eq!(lexical("/nowhere/a", "link/../x"), "/nowhere/a/x");
    }

    #[test]
    fn a_last_link_is_followed_on_request_or_with_a_slash() {
        let links = Links::from([("/nowhere/link".into(), "/elsewhere".into())]);
        assert_eq!(resolve(&DescribedDisk::default(), "/nowhere", "link", false, &links), "/nowhere/link");
        assert_eq!(resolve(&DescribedDisk::default(), "/nowhere", "link/", false, &links), "/elsewhere");
    }

    #[test]
    fn a_loop_of_links_is_an_unknown_path() {
        let links = Links::from([("/nowhere/a".into(), "a".into())]);
        assert!(resolve(&DescribedDisk::default(), "/nowhere", "a", true, &links).contains(Hole::Any));
    }
}
