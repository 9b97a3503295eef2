//! What a `git push` would send, for the person who is asked about it. No verdict depends on this.

use super::Branches;
use super::command::GitCommand;
use crate::model::parts::Invocation;
use crate::model::site::{Commits, Repository, Site};

/// Each takes a few runs of git.
const MOST_BRANCHES: usize = 5;

pub struct Pushed {
    /// `None` if it is computed.
    pub remote: Option<String>,
    /// Where the remote's name leads.
    pub url: Option<String>,
    pub updates: Vec<Update>,
    /// It sends more than `updates` holds: tags, further branches, or ones whose names cannot be known.
    pub sends_more: bool,
}

/// What becomes of one of the remote's branches, going by the last fetch.
pub struct Update {
    pub branch: String,
    pub is_deleted: bool,
    pub is_forced: bool,
    /// `None` if they cannot be listed.
    pub sent: Option<Commits>,
    /// Those that the remote's branch has and would lose.
    pub dropped: Option<Commits>,
}

impl Pushed {
    pub fn is_push(invocation: &Invocation) -> bool {
        GitCommand::of(invocation).is_some_and(|git| git.subcommand == "push" && !git.has("-h|--help"))
    }

    pub fn of(invocation: &Invocation, site: &Site) -> Option<Self> {
        let git = GitCommand::of(invocation).filter(|_| Self::is_push(invocation))?;
        let repository = match invocation.directories.as_slice() {
            [only] if git.is_in_plain_repository() => only.known().and_then(|folder| site.repository(folder)),
            _ => None,
        };
        let Branches { changed, sources, remote, is_every, is_open, has_other_refs, .. } =
            Branches::of(invocation, site);
        let known = repository.as_deref().zip(remote.as_deref());
        let update = |branch: &String| {
            let source = sources.get(branch).map(String::as_str);
            let is_deleted = git.has("--delete") || source == Some("");
            let is_forced = git.has("--force|--force-with-lease|--mirror")
                || git.operands().iter().any(|refspec| refspec.starts_with("+"));
            let mut update = Update { branch: branch.clone(), is_deleted, is_forced, sent: None, dropped: None };
            if let (Some((repository, remote)), Some(source), false) = (known, source, is_deleted) {
                update.list_commits(repository, remote, source);
            }
            update
        };
        Some(Self {
            url: known.and_then(|(repository, remote)| url_of(repository, remote)),
            updates: changed.iter().take(MOST_BRANCHES).map(update).collect(),
            sends_more: is_every || is_open || has_other_refs || changed.len() > MOST_BRANCHES,
            remote,
        })
    }
}

impl Update {
    fn list_commits(&mut self, repository: &dyn Repository, remote: &str, source: &str) {
        let fetched = format!("refs/remotes/{remote}/{}", self.branch);
        if !repository.has_commit(&fetched) {
            self.sent = repository.commits(source, &format!("refs/remotes/{remote}/*"));
            return;
        }
        self.sent = repository.commits(source, &fetched);
        if self.is_forced {
            self.dropped = repository.commits(&fetched, source);
        }
    }
}

/// A push goes to every address that the remote has.
fn url_of(repository: &dyn Repository, remote: &str) -> Option<String> {
    let urls = |key| repository.setting(&format!("remote.{remote}.{key}")).filter(|urls| !urls.is_empty());
    Some(urls("pushurl").or_else(|| urls("url"))?.join(", "))
}
