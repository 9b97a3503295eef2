//! `git stash -u && git clean -fd`, where the stash first saves all that the clean would take.

use super::command::GitCommand;
use super::switches::is_and_chain;
use crate::model::parts::{Action, Part};
use crate::model::site::{Pathspecs, Site};

/// If `parts` end in such a pair, the parts before it.
pub fn before_stash<'a>(parts: &'a [Part], text: &str, site: &Site) -> Option<&'a [Part]> {
    let (earlier, pair @ [stash, clean]) = parts.split_last_chunk()?;
    let (stash, clean) = (git_command(stash)?, git_command(clean)?);
    let spares_ignored = clean.subcommand == "clean" && clean.has_only("--force|-d");
    let is_pair = spares_ignored
        && saves_all_untracked(stash)
        && stash.invocation.directories == clean.invocation.directories
        && is_and_chain(pair, text);
    let [directory] = stash.invocation.directories.as_slice() else { return None };
    (is_pair && ignores_stay(directory.known()?, site)?).then_some(earlier)
}

fn git_command(part: &Part) -> Option<GitCommand<'_>> {
    let Action::Run(invocation) = &part.action else { return None };
    GitCommand::of(invocation).filter(|git| invocation.installed && git.is_in_plain_repository())
}

fn saves_all_untracked(git: GitCommand) -> bool {
    let operands = git.operands();
    let names_no_path = match operands.first().map(|action| action.encoded()) {
        None | Some("save") => true,
        Some(action) => action == "push" && operands.len() == 1,
    };
    git.subcommand == "stash"
        && names_no_path
        && git.has("-u|--include-untracked")
        && git.has_only("-u|--include-untracked|-m|--message")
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
