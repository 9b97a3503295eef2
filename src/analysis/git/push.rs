//! The remote's branches that a `git push` would change.

use super::branches::Branches;
use super::command::GitCommand;
use crate::model::site::{Head, Repository};
use crate::model::text::Text;

pub fn add_destinations(
    branches: &mut Branches,
    git: GitCommand,
    head: Option<&Head>,
    repository: Option<&dyn Repository>,
) {
    // A computed word could be `--all`, or further refspecs.
    branches.is_open |= git.invocation.open_flags;
    branches.has_other_refs |= git.has("--tags|--follow-tags");
    if (Push { branches, git, head, repository }).add().is_none() {
        branches.is_open = true;
    }
}

/// Each method gives `None` if it needs something that cannot be read.
struct Push<'a> {
    branches: &'a mut Branches,
    git: GitCommand<'a>,
    head: Option<&'a Head>,
    repository: Option<&'a dyn Repository>,
}

impl Push<'_> {
    fn add(&mut self) -> Option<()> {
        self.branches.remote = self.remote();
        if self.git.has("--mirror") {
            self.branches.is_every = true;
            return Some(());
        } else if self.git.has("--all") {
            return self.add_refspec("refs/heads/*");
        }
        let mut refspecs = self.git.operands().into_iter().skip(1);
        if refspecs.len() == 0 && !self.git.has("--tags") {
            return self.add_default();
        }
        while let Some(refspec) = refspecs.next() {
            match (refspec.known(), refspec.rsplit_once(':')) {
                (Some("tag"), _) => self.branches.has_other_refs |= refspecs.next().is_some(),
                (Some(refspec), _) => self.branches.is_open |= self.add_typed(refspec).is_none(),
                (None, Some((_, destination))) => self.branches.add_ref(destination, self.head),
                (None, None) => self.branches.add(None),
            }
        }
        Some(())
    }

    /// A branch that is named alone goes where the settings send it, which is mostly to the same name.
    fn add_typed(&mut self, refspec: &str) -> Option<()> {
        if refspec.contains([':', '*']) || self.git.has("--delete") {
            return self.add_refspec(refspec);
        }
        let mut named = Branches::default();
        named.add_ref(Text::new(refspec.trim_start_matches('+')), self.head);
        self.branches.is_open |= named.is_open;
        self.branches.has_other_refs |= named.has_other_refs;
        let Some(source) = named.changed.pop() else { return Some(()) };
        if self.repository.is_some() && !["HEAD", "@"].contains(&refspec.trim_start_matches('+')) {
            let configured = self.values(&format!("remote.{}.push", self.remote()?))?;
            if let Some(destination) = configured.iter().find_map(|refspec| mapped(refspec, &source)) {
                self.send(&source, &destination);
                return Some(());
            }
            if let Some(upstream) = self.upstream_of(&source).filter(|_| self.follows_upstream()) {
                self.send(&source, &upstream);
                return Some(());
            }
        }
        self.branches.add(Some(&source));
        self.branches.sources.insert(source.clone(), source);
        Some(())
    }

    fn add_refspec(&mut self, refspec: &str) -> Option<()> {
        let refspec = refspec.trim_start_matches('+');
        if refspec == ":" {
            return self.add_refspec("refs/heads/*");
        } else if !refspec.contains('*') {
            let (source, destination) = refspec.rsplit_once(':').unwrap_or((refspec, refspec));
            self.send(source, destination);
            return Some(());
        } else if refspec.starts_with("refs/tags/") && !refspec.contains(":refs/heads/") {
            self.branches.has_other_refs = true;
            return Some(());
        }
        // With `--prune`, the branches that only the remote has are deleted.
        self.branches.is_open |= self.git.has("--prune") || !refspec.starts_with("refs/heads/");
        for branch in self.repository?.branches()? {
            if let Some(destination) = mapped(refspec, &branch) {
                self.send(&branch, &destination);
            }
        }
        Some(())
    }

    /// A push that names no branch.
    fn add_default(&mut self) -> Option<()> {
        let remote = self.remote()?;
        let is_on = |value: &String| !["false", "no", "off", "0", ""].contains(&value.to_lowercase().as_str());
        if self.values(&format!("remote.{remote}.mirror"))?.last().is_some_and(is_on) {
            self.branches.is_every = true;
            return Some(());
        }
        let configured = self.values(&format!("remote.{remote}.push"))?;
        if !configured.is_empty() {
            return configured.iter().try_for_each(|refspec| self.add_refspec(refspec));
        }
        let mode = self.value("push.default").unwrap_or_else(|| "simple".into());
        if mode == "matching" {
            return self.add_refspec(":");
        }
        let Head::Branch(current) = self.head? else { return Some(()) };
        let upstream = self.upstream_of(current);
        if self.follows_upstream() {
            // A branch that this request makes gets its upstream only then.
            self.send(current, &upstream?);
            return Some(());
        }
        self.branches.add(Some(current));
        self.branches.sources.insert(current.clone(), current.clone());
        // Git refuses this if the names differ, and advises `HEAD:upstream`. The rule's reason is the better advice.
        let is_own_remote = self.value(&format!("branch.{current}.remote")) == Some(remote);
        if let Some(upstream) = upstream.filter(|_| mode == "simple" && is_own_remote)
            && upstream.strip_prefix("refs/heads/") != Some(current)
        {
            self.send(current, &upstream);
        }
        Some(())
    }

    /// Adds the branch that the ref `destination` names, if it names one, and notes what it gets.
    fn send(&mut self, source: &str, destination: &str) {
        let count = self.branches.changed.len();
        self.branches.add_ref(Text::new(destination), self.head);
        if let Some(branch) = self.branches.changed.get(count) {
            self.branches.sources.insert(branch.clone(), source.into());
        }
    }

    fn remote(&self) -> Option<String> {
        if let Some(named) = self.git.operands().first().copied().or(self.git.value("--repo")) {
            return named.known().map(String::from);
        }
        let Head::Branch(current) = self.head? else { return Some("origin".into()) };
        let keys =
            [format!("branch.{current}.pushremote"), "remote.pushdefault".into(), format!("branch.{current}.remote")];
        keys.iter().find_map(|key| self.value(key)).or(Some("origin".into()))
    }

    fn follows_upstream(&self) -> bool {
        self.value("push.default").is_some_and(|mode| mode == "upstream" || mode == "tracking")
    }

    fn upstream_of(&self, branch: &str) -> Option<String> {
        self.value(&format!("branch.{branch}.merge"))
    }

    fn values(&self, key: &str) -> Option<Vec<String>> {
        self.repository?.setting(key)
    }

    fn value(&self, key: &str) -> Option<String> {
        self.values(key)?.pop()
    }
}

/// Where `refspec` sends the local `branch`, if it is about that one.
fn mapped(refspec: &str, branch: &str) -> Option<String> {
    let refspec = refspec.trim_start_matches('+');
    let (source, destination) = refspec.split_once(':').unwrap_or((refspec, refspec));
    let source = source.strip_prefix("refs/heads/").unwrap_or(source);
    match source.split_once('*') {
        Some((start, end)) => Some(destination.replacen('*', branch.strip_prefix(start)?.strip_suffix(end)?, 1)),
        None => (source == branch).then(|| destination.into()),
    }
}
