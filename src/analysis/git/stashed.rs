//! `git stash -u && git clean -fd` and `git stash && git reset --hard`, where the stash first saves what the discard would take.

use super::command::GitCommand;
use super::discard::{Discard, Kind};
use super::switches::is_and_chain;
use crate::model::loss::Standing;
use crate::model::parts::{Action, Part};
use crate::model::site::{Pathspecs, Site};

pub struct Stashed<'a> {
    /// The parts before the stash.
    pub earlier: &'a [Part],
    /// The kinds of files that the discard will no longer find.
    pub saved: &'static [Standing],
}

/// `None` unless `parts` end in such a pair.
pub fn before_discard<'a>(parts: &'a [Part], text: &str, site: &Site) -> Option<Stashed<'a>> {
    let (earlier, pair @ [stash, discard]) = parts.split_last_chunk()?;
    let (stash, discard) = (git_command(stash)?, git_command(discard)?);
    let is_pair = saves_whole_tree(stash)
        && stash.invocation.directories == discard.invocation.directories
        && is_and_chain(pair, text);
    let [directory] = stash.invocation.directories.as_slice() else { return None };
    let folder = directory.known().filter(|_| is_pair)?;
    match Discard::of(discard.invocation, &[])?.kind {
        Kind::Clean { .. } if stash.has("-u|--include-untracked") && discard.has_only("--force|-d") => {
            ignores_stay(folder, site)?.then_some(Stashed { earlier, saved: &[Standing::Untracked] })
        }
        Kind::Reset { .. } | Kind::FromIndex | Kind::FromCommit { .. } | Kind::BranchOrPath => {
            sees_all_edits(folder, site)?.then_some(Stashed { earlier, saved: &[Standing::Edited, Standing::Staged] })
        }
        _ => None,
    }
}

fn git_command(part: &Part) -> Option<GitCommand<'_>> {
    let Action::Run(invocation) = &part.action else { return None };
    GitCommand::of(invocation).filter(|git| invocation.installed && git.is_in_plain_repository())
}

fn saves_whole_tree(git: GitCommand) -> bool {
    let operands = git.operands();
    let names_no_path = match operands.first().map(|action| action.encoded()) {
        None | Some("save") => true,
        Some(action) => action == "push" && operands.len() == 1,
    };
    git.subcommand == "stash" && names_no_path && git.has_only("-u|--include-untracked|-m|--message")
}

fn sees_all_edits(folder: &str, site: &Site) -> Option<bool> {
    let repository = site.repository(folder)?;
    let files = repository.tracked(&Pathspecs::all_of(repository.root()))?;
    Some(!files.iter().any(|file| file.is_edited && (file.is_unwatched || file.is_submodule)))
}

/// A stash takes a new or edited `.gitignore` away, and the clean would then delete what that file had ignored.
fn ignores_stay(folder: &str, site: &Site) -> Option<bool> {
    let repository = site.repository(folder)?;
    let root = repository.root();
    let ignore_files = Pathspecs { folder: root.into(), patterns: vec!["*.gitignore".into()] };
    let is_changed = repository.tracked(&ignore_files)?.iter().any(|file| file.is_edited || file.is_staged);
    let untracked = repository.cleaned(&Pathspecs::all_of(root), &["-f".into(), "-d".into()])?;
    Some(!is_changed && !untracked.iter().any(|path| path.ends_with("/.gitignore")))
}
