//! What git's state says about a request, in lines for its question: what a push sends, and what a discard loses.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::analysis::git::{Branches, Pushed, Update};
use crate::model::analysis::Analysis;
use crate::model::site::{Commits, Site};
use crate::redaction::redact;

const MOST_PUSHES: usize = 3;
const MOST_FILES: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    /// Its name, and its address if that is known.
    pub remote: String,
    pub branches: Vec<PushedBranch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PushedBranch {
    /// Its name, and whether it is forced or deleted.
    pub branch: String,
    pub commits: Vec<String>,
    /// The commits that the remote would lose.
    pub drops: Vec<String>,
}

pub(super) fn pushes(analysis: &Analysis, site: &Site) -> Vec<Push> {
    let (mut pushes, mut may_have_new_commits) = (Vec::new(), false);
    let invocations: Vec<_> = analysis.invocations().collect();
    let Some(last_push) = invocations.iter().rposition(|invocation| Pushed::is_push(invocation)) else { return pushes };
    for invocation in invocations.into_iter().take(last_push + 1) {
        if pushes.len() == MOST_PUSHES {
            break;
        } else if let Some(pushed) = Pushed::of(invocation, site) {
            pushes.push(described(pushed, may_have_new_commits));
        } else if !may_have_new_commits {
            // In `git commit -m fix && git push`, the commit is not there yet to be listed.
            let branches = Branches::of(invocation, site);
            may_have_new_commits = branches.is_open || !branches.changed.is_empty();
        }
    }
    pushes
}

fn described(Pushed { remote, url, updates, sends_more }: Pushed, may_have_new_commits: bool) -> Push {
    let name = remote.unwrap_or_else(|| "known only when it runs".into());
    let mut branches: Vec<_> = updates.into_iter().map(|update| branch(update, may_have_new_commits)).collect();
    if sends_more {
        let branch = "tags or branches that are not listed here".into();
        branches.push(PushedBranch { branch, commits: Vec::new(), drops: Vec::new() });
    }
    let remote = match url {
        Some(url) => format!("{name} ({url})"),
        None => name,
    };
    Push { remote: redact(&remote).into(), branches }
}

fn branch(update: Update, may_have_new_commits: bool) -> PushedBranch {
    let mut commits = update.sent.as_ref().map(listed).unwrap_or_default();
    let remark = match (&update.sent, commits.is_empty()) {
        _ if update.is_deleted => None,
        (Some(_), false) if may_have_new_commits => Some("and those that this command makes first"),
        (Some(_), true) if may_have_new_commits => Some("those that this command makes first"),
        (Some(_), false) => None,
        (Some(_), true) => Some("none that the remote lacked at the last fetch"),
        (None, _) => Some("cannot be listed before it runs"),
    };
    commits.extend(remark.map(String::from));
    let manner = match update {
        Update { is_deleted: true, .. } => " (deleted)",
        Update { is_forced: true, .. } => " (forced)",
        _ => "",
    };
    let branch = redact(&format!("{}{manner}", update.branch)).into();
    PushedBranch { branch, commits, drops: update.dropped.as_ref().map(listed).unwrap_or_default() }
}

fn listed(Commits { count, newest }: &Commits) -> Vec<String> {
    let mut lines: Vec<String> = newest.iter().map(|commit| redact(commit).into()).collect();
    if *count > newest.len() {
        lines.push(format!("and {} more", count - newest.len()));
    }
    lines
}

/// The work that git could not bring back after the request's discards and recursive deletes.
pub(super) fn discards(analysis: &Analysis, site: &Site) -> Vec<String> {
    let losses = || analysis.parts.iter().filter_map(|part| part.loss.as_deref());
    let history = BTreeSet::from_iter(losses().flat_map(|loss| &loss.history));
    let lost = analysis.destroyed_files().filter(|file| file.is_lost());
    let files = BTreeSet::from_iter(lost.map(|file| (file.standing, file.path.as_str())));
    let base = format!("{}/", site.workspace.as_ref().unwrap_or(&site.cwd));

    let mut lines: Vec<String> = history.into_iter().cloned().collect();
    for (standing, path) in files.iter().take(MOST_FILES) {
        lines.push(format!("{} ({})", path.strip_prefix(&base).unwrap_or(path), standing.name()));
    }
    if files.len() > MOST_FILES {
        lines.push(format!("and {} more", files.len() - MOST_FILES));
    }
    if !lines.is_empty() && losses().any(|loss| loss.is_partial) {
        lines.push("and perhaps others, which could not be looked at".into());
    }
    lines.iter().map(|line| redact(line).into()).collect()
}
