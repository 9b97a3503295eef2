//! The branches that a git command would change.

use std::collections::BTreeMap;

use super::command::GitCommand;
use super::push;
use crate::model::parts::Invocation;
use crate::model::site::{Head, Repository, Site};
use crate::model::text::Text;

#[derive(Debug, Default)]
pub struct Branches {
    pub changed: Vec<String>,
    /// Changed if an earlier `git switch` fails or is skipped.
    pub possible: Vec<String>,
    /// It changes every branch there is, as `git push --mirror` does.
    pub is_every: bool,
    /// It may change others, whose names cannot be known.
    pub is_open: bool,
    /// It also changes refs that are no branches, such as tags.
    pub has_other_refs: bool,
    /// For a push, the remote, and the local revision that each changed branch gets. An empty one deletes the branch.
    pub remote: Option<String>,
    pub sources: BTreeMap<String, String>,
}

impl Branches {
    pub fn of(invocation: &Invocation, site: &Site) -> Self {
        let mut branches = Self::default();
        let Some(git) = GitCommand::of(invocation).filter(|git| !git.has("-h|--help")) else { return branches };
        for directory in &invocation.directories {
            let repository =
                directory.known().filter(|_| git.is_in_plain_repository()).and_then(|at| site.repository(at));
            branches.add_in(git, repository.as_deref());
        }
        branches
    }

    pub fn add(&mut self, name: Option<&str>) {
        match name {
            Some(name) => self.changed.push(name.into()),
            None => self.is_open = true,
        }
    }

    fn add_in(&mut self, git: GitCommand, repository: Option<&dyn Repository>) {
        // The latest switch gives the branch. Those before it count until one is reached that must have succeeded.
        let mut heads = Vec::new();
        let mut may_be_unswitched = true;
        for switch in git.invocation.switches.iter().rev() {
            heads.push(switch.branch.clone().map(Head::Branch));
            if switch.is_certain {
                may_be_unswitched = false;
                break;
            }
        }
        if may_be_unswitched {
            heads.push(repository.and_then(Repository::head));
        }
        for (position, head) in heads.iter().enumerate() {
            let mut found = Self::default();
            found.add_on(git, head.as_ref(), repository);
            if position == 0 {
                self.changed.extend(found.changed);
                self.sources.extend(found.sources);
                self.remote = found.remote;
            } else {
                self.possible.extend(found.changed);
            }
            self.is_every |= found.is_every;
            self.is_open |= found.is_open;
            self.has_other_refs |= found.has_other_refs;
        }
    }

    /// `head` is `None` if it is not known.
    fn add_on(&mut self, git: GitCommand, head: Option<&Head>, repository: Option<&dyn Repository>) {
        let operands = git.operands();
        match git.subcommand {
            "push" => push::add_destinations(self, git, head, repository),
            "commit" | "merge" | "cherry-pick" | "revert" | "am" => self.add_current(head),
            "pull" | "fetch" => {
                if git.subcommand == "pull" {
                    self.add_current(head);
                }
                let destinations = operands.iter().skip(1).filter_map(|refspec| refspec.split_once(':'));
                destinations.for_each(|(_, destination)| self.add_ref(destination, head));
            }
            "rebase" => match operands.get(usize::from(!git.has("--root"))) {
                Some(branch) => self.add_ref(branch, head),
                None => self.add_current(head),
            },
            "reset" if moves_branch(git, repository) => self.add_current(head),
            "branch" => self.add_for_branch(git, head),
            "switch" | "checkout" => git.value("-c|-C|-b|-B|--orphan").iter().for_each(|name| self.add(name.known())),
            "worktree" => git.value("-b|-B").iter().for_each(|name| self.add(name.known())),
            "update-ref" if git.has("--stdin") => self.is_open = true,
            "update-ref" => operands.iter().take(1).for_each(|name| self.add_ref(name, head)),
            "filter-branch" | "filter-repo" => {
                self.add_current(head);
                self.is_open = true;
            }
            subcommand => self.is_open |= Text::new(subcommand).has_holes(),
        }
    }

    fn add_for_branch(&mut self, git: GitCommand, head: Option<&Head>) {
        let operands = git.operands();
        let lists = "--list|--remotes|--all|--contains|--no-contains|--merged|--no-merged|--points-at";
        let named = match operands.as_slice() {
            _ if git.has("--delete|-D") && git.has("--remotes") => &[],
            all if git.has("--delete|-D") => all,
            all if git.has("--move|-M") => {
                if all.len() == 1 {
                    self.add_current(head);
                }
                all
            }
            [.., copy] if git.has("--copy|-C") => std::slice::from_ref(copy),
            _ if git.has(lists) || git.has("--set-upstream-to|--unset-upstream|--edit-description") => &[],
            [created, ..] => std::slice::from_ref(created),
            [] => &[],
        };
        named.iter().for_each(|name| self.add_ref(name, head));
    }

    pub fn add_current(&mut self, head: Option<&Head>) {
        match head {
            Some(Head::Branch(name)) => self.add(Some(name)),
            Some(Head::Detached) => {}
            None => self.add(None),
        }
    }

    /// Adds a branch by any of its names: `main`, `heads/main`, `refs/heads/main` or `HEAD`. Other refs are no branches.
    pub fn add_ref(&mut self, name: &Text, head: Option<&Head>) {
        match name.known() {
            Some("HEAD" | "@") => self.add_current(head),
            Some(name) if name.contains("@{") || name.contains('*') || name == "-" => self.add(None),
            Some(name) => match name.strip_prefix("refs/heads/").or(name.strip_prefix("heads/")) {
                Some(branch) => self.add(Some(branch)),
                None if name.is_empty() || name.starts_with("refs/") => self.has_other_refs = true,
                None => self.add(Some(name)),
            },
            None => self.add(None),
        }
    }
}

/// `git reset`, `git reset HEAD~ file` and `git reset file` only unstage.
fn moves_branch(git: GitCommand, repository: Option<&dyn Repository>) -> bool {
    let (before, after) = git.operands_around_dashes();
    match before.as_slice() {
        _ if git.has("--hard|--soft|--merge|--keep") => true,
        [only] if after.is_empty() && *only != "HEAD" => {
            let is_path =
                |name: &str| !name.contains(['~', '^']) && repository.is_some_and(|own| !own.has_commit(name));
            !only.known().is_some_and(is_path)
        }
        _ => false,
    }
}
