//! From a git discard to the files and commits that it would destroy.

use super::command::GitCommand;
use super::deletes::{Tracked, Walk};
use super::discard::{Discard, Kind};
use super::other_parts::{Change, OtherParts};
use crate::model::loss::{Loss, Standing};
use crate::model::parts::Invocation;
use crate::model::site::{FileKind, Link, Pathspecs, Repository, Site, TrackedFile, lexical};
use crate::model::text::{Text, TextBuf};

/// `None` if it runs in no repository of the workspace, or turns out to discard nothing, as `git checkout main` does.
pub fn loss(
    discard: &Discard,
    invocation: &Invocation,
    others: &OtherParts,
    may_look: bool,
    site: &Site,
) -> Option<Loss> {
    if GitCommand::of(invocation).is_some_and(|git| !git.is_in_plain_repository()) {
        return None;
    }
    let mut loss = Loss { is_partial: !discard.is_understood, ..Loss::default() };
    for directory in &invocation.directories {
        let folder = directory.known().filter(|folder| site.in_workspace(folder))?;
        if matches!(discard.kind, Kind::BranchOrPath) && !could_be_path(discard.paths.first()?, folder, site) {
            return None;
        }
        let repository = site.repository(folder).filter(|repository| site.in_workspace(repository.root()))?;
        if !may_look {
            loss.history.push("whatever this discards, since the command has too many discards to look at".into());
            break;
        }
        let mut found = Found { repository: &*repository, site, loss: Loss::default() };
        let reach = found.add(discard, pathspecs(discard, folder, repository.root()))?;
        loss.merge(found.loss);
        match others.change_to(&reach) {
            Change::None => {}
            Change::Committed => loss.is_partial = true,
            Change::Written(part) | Change::Possible(part) => loss.changed_by = Some(part.typed.clone()),
        }
    }
    Some(loss)
}

/// Spares the usual `git checkout main` a look at the repository.
fn could_be_path(operand: &Text, folder: &str, site: &Site) -> bool {
    let is_there = || lexical(folder, operand).known().is_some_and(|path| site.disk().link(path) != Link::Missing);
    !operand.has_holes() && (operand.contains(['.', '*', '?', '[', ':']) || is_there())
}

fn pathspecs(discard: &Discard, folder: &str, root: &str) -> Pathspecs {
    let patterns: Option<Vec<String>> = discard.paths.iter().map(|path| path.known().map(String::from)).collect();
    match patterns {
        Some(patterns) if !patterns.is_empty() => Pathspecs { folder: folder.into(), patterns },
        Some(_) if matches!(discard.kind, Kind::Clean { .. }) => Pathspecs::all_of(folder),
        _ => Pathspecs::all_of(root),
    }
}

struct Found<'a> {
    repository: &'a dyn Repository,
    site: &'a Site,
    loss: Loss,
}

impl Found<'_> {
    /// Adds what the discard destroys, and gives the places in which it would destroy any new work.
    fn add(&mut self, discard: &Discard, mut pathspecs: Pathspecs) -> Option<Vec<TextBuf>> {
        let repository = self.repository;
        match &discard.kind {
            Kind::FromIndex => self.overwrite_from_index(&pathspecs)?,
            Kind::BranchOrPath if repository.has_commit(pathspecs.patterns.first()?) => return None,
            Kind::BranchOrPath if !repository.tracks_any(&pathspecs)? => return None,
            Kind::BranchOrPath => self.overwrite_from_index(&pathspecs)?,
            Kind::FromCommit { revision, with_index } => self.overwrite(revision.known()?, *with_index, &pathspecs)?,
            Kind::FromCommitOrIndex { first } if repository.has_commit(first.known()?) => {
                pathspecs.patterns = pathspecs.patterns.into_iter().skip(1).collect();
                if pathspecs.patterns.is_empty() {
                    pathspecs = Pathspecs::all_of(repository.root());
                }
                self.overwrite(first.known()?, true, &pathspecs)?;
            }
            // A name that is neither may be a remote's branch, which git would check out.
            Kind::FromCommitOrIndex { first } if !self.tracks(first.known()?, &pathspecs.folder)? => return None,
            Kind::FromCommitOrIndex { .. } => self.overwrite_from_index(&pathspecs)?,
            Kind::Reset { revision, keeps_edits } => self.reset(revision.known()?, *keeps_edits, &pathspecs)?,
            Kind::Abort { keeps_edits } => self.abort(*keeps_edits, &pathspecs)?,
            Kind::Remove => self.remove(&pathspecs)?,
            Kind::Clean { options } => {
                let mut walk = Walk::new(&mut self.loss, self.site);
                for path in repository.cleaned(&pathspecs, options)? {
                    walk.add_untracked(&path);
                }
            }
            Kind::Stashes { only } => self.drop_stashes(*only)?,
            Kind::Worktree { folder } => {
                let root = self.site.resolve(&pathspecs.folder, folder);
                self.remove_checkout(root.known().filter(|root| self.site.in_workspace(root))?)?;
                return Some(vec![root]);
            }
            Kind::Submodules => {
                for submodule in repository.tracked(&pathspecs)?.iter().filter(|file| file.is_submodule) {
                    self.remove_submodule(&submodule.path)?;
                }
            }
        }
        let is_plain = |pattern: &String| !pattern.starts_with(':') && !pattern.contains(['*', '?', '[', '\\']);
        if pathspecs.patterns.is_empty() || !pathspecs.patterns.iter().all(is_plain) {
            return Some(vec![repository.root().into()]);
        }
        Some(pathspecs.patterns.iter().map(|pattern| lexical(&pathspecs.folder, pattern)).collect())
    }

    fn tracks(&self, pattern: &str, folder: &str) -> Option<bool> {
        self.repository.tracks_any(&Pathspecs { folder: folder.into(), patterns: vec![pattern.into()] })
    }

    /// The tracked files. In a conflict, one that is still as the merge left it does not count as edited.
    fn tracked(&mut self, pathspecs: &Pathspecs) -> Option<Vec<TrackedFile>> {
        let mut files = self.repository.tracked(pathspecs)?;
        if files.iter().any(|file| file.is_conflicted) {
            let edited = self.repository.edited_since_merge();
            self.loss.is_partial |= edited.is_none();
            for file in files.iter_mut().filter(|file| file.is_conflicted) {
                file.is_edited &= edited.as_ref().is_some_and(|edited| edited.contains(&file.path));
            }
        }
        // With this setting the discard goes on inside submodules.
        if files.iter().any(|file| file.is_submodule) && !self.repository.setting("submodule.recurse")?.is_empty() {
            self.loss.is_partial = true;
        }
        Some(files)
    }

    /// Adds whatever is at `path`, which may be a folder that has taken a file's place.
    fn add_replaced(&mut self, path: &str, standing: Standing) {
        match self.site.disk().link(path) {
            Link::Missing => {}
            Link::Plain if self.site.kind_at(path) == Some(FileKind::Folder) => {
                Walk::new(&mut self.loss, self.site).add_untracked(path)
            }
            _ => self.loss.add(path, standing),
        }
    }

    /// To write `a/b`, git deletes a file that is called `a`.
    fn add_in_the_way(&mut self, path: &str) {
        let above = std::path::Path::new(path).ancestors().skip(1).filter_map(|folder| folder.to_str());
        if let Some(nearest) = above.into_iter().find(|folder| self.site.disk().link(folder) != Link::Missing)
            && self.site.kind_at(nearest) != Some(FileKind::Folder)
        {
            self.loss.add(nearest, Standing::Untracked);
        }
    }

    fn add_changes(&mut self, file: &TrackedFile, with_index: bool) {
        if file.is_edited {
            self.add_replaced(&file.path, Standing::Edited);
        } else if file.is_staged && with_index {
            self.loss.add(&file.path, Standing::Staged);
        } else if file.is_missing {
            self.add_in_the_way(&file.path);
        }
    }

    fn overwrite_from_index(&mut self, pathspecs: &Pathspecs) -> Option<()> {
        self.tracked(pathspecs)?.iter().for_each(|file| self.add_changes(file, false));
        Some(())
    }

    fn overwrite(&mut self, revision: &str, with_index: bool, pathspecs: &Pathspecs) -> Option<()> {
        let files = self.tracked(pathspecs)?;
        files.iter().for_each(|file| self.add_changes(file, with_index));
        // An untracked file is overwritten if the commit has one of that name.
        let arriving = match revision {
            "HEAD" => Some(files.into_iter().filter(|file| file.is_removed).map(|file| file.path).collect()),
            _ => self.repository.only_in(revision, pathspecs),
        };
        self.loss.is_partial |= arriving.is_none();
        for path in arriving.unwrap_or_default() {
            self.add_replaced(&path, Standing::Untracked);
            self.add_in_the_way(&path);
        }
        Some(())
    }

    fn reset(&mut self, revision: &str, keeps_edits: bool, pathspecs: &Pathspecs) -> Option<()> {
        if keeps_edits {
            let files = self.tracked(pathspecs)?;
            for file in files.iter().filter(|file| file.is_staged || file.is_conflicted) {
                self.add_changes(file, true);
            }
        } else {
            self.overwrite(revision, true, pathspecs)?;
        }
        if revision != "HEAD" {
            self.add_commits(self.repository.commits_left_behind(Some(revision)));
        }
        Some(())
    }

    fn add_commits(&mut self, count: Option<usize>) {
        match count {
            None => self.loss.is_partial = true,
            Some(0) => {}
            Some(1) => self.loss.history.push("1 commit that no other branch has".into()),
            Some(count) => self.loss.history.push(format!("{count} commits that no other branch has")),
        }
    }

    /// What the merge itself changed can be had by merging again, so only later edits are lost.
    fn abort(&mut self, keeps_edits: bool, pathspecs: &Pathspecs) -> Option<()> {
        let edited = self.repository.edited_since_merge()?;
        for file in self.repository.tracked(pathspecs)? {
            let is_taken_back = file.is_staged || file.is_conflicted || (file.is_edited && !keeps_edits);
            if is_taken_back && edited.contains(&file.path) {
                self.add_replaced(&file.path, Standing::Edited);
            }
        }
        Some(())
    }

    fn remove(&mut self, pathspecs: &Pathspecs) -> Option<()> {
        for file in self.tracked(pathspecs)?.iter().filter(|file| !file.is_removed) {
            if file.is_submodule {
                self.remove_submodule(&file.path)?;
            } else if file.is_edited || file.is_staged {
                self.add_changes(file, true);
            } else {
                self.add_replaced(&file.path, Standing::Restorable);
            }
        }
        Some(())
    }

    fn drop_stashes(&mut self, only: Option<&Text>) -> Option<()> {
        let position = match only {
            Some(name) => Some(name.known()?.trim_start_matches("stash@{").trim_end_matches('}').parse().ok()?),
            None => None,
        };
        for (at, subject) in self.repository.stashes()?.iter().enumerate() {
            if position.is_none_or(|position: usize| position == at) {
                self.loss.history.push(format!("stash@{{{at}}} ({subject})"));
            }
        }
        Some(())
    }

    /// A submodule that was never checked out is an empty folder.
    fn remove_submodule(&mut self, root: &str) -> Option<()> {
        if self.site.disk().list(root).next().is_some() { self.remove_checkout(root) } else { Some(()) }
    }

    /// Deletes a worktree or a submodule, whose history stays in the main repository.
    fn remove_checkout(&mut self, root: &str) -> Option<()> {
        let checkout = self.site.repository(root).filter(|checkout| checkout.root() == root)?;
        let files = checkout.tracked(&Pathspecs::all_of(root))?;
        for file in files.iter().filter(|file| file.is_staged && !file.is_edited) {
            self.loss.add(&file.path, Standing::Staged);
        }
        Walk::new(&mut self.loss, self.site).add_checkout(root, &Tracked::from(files));
        self.add_commits(checkout.commits_left_behind(None));
        Some(())
    }
}
