//! Paths that are given to options and variables of unknown purpose. No description lists every option that writes,
//! so `--log-file ../.bashrc` and `CARGO_TARGET_DIR=~/Documents` count as they stand.

use super::files::is_stream;
use super::launch::Launch;
use super::reader::Reader;
use crate::analysis::programs::environment::{self, listed};
use crate::analysis::programs::{Effect, Meaning};
use crate::model::built_in;
use crate::model::parts::{FilePath, PossibleAccess};
use crate::model::site::{FileKind, Glob, is_within};
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::Word;

/// How many of the paths in one value are looked at.
const MOST_PIECES: usize = 64;

impl Reader<'_> {
    /// What the command may touch through its unlisted options, its variables and a new worktree.
    pub fn unexplained_paths(&self, launch: &Launch, meaning: &Meaning) -> Vec<PossibleAccess> {
        let mut found = launch.assigned.possible.clone();
        for (_, effect) in &meaning.effects {
            match effect {
                Effect::Unexplained { option, value } => found.extend(self.paths_given_to(option, value)),
                Effect::Worktree(folder) if !folder.text.starts_with(Hole::Any) => {
                    for path in self.locate(folder, true) {
                        let is_foreign = !self.is_place_for_worktree(&path.real);
                        found.push(PossibleAccess {
                            cause: "the new worktree".into(),
                            path,
                            is_foreign,
                            may_read: false,
                        });
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// The paths in the value of the option or variable `name`, less those of installed software.
    pub fn paths_given_to(&self, name: &str, value: &Word) -> Vec<PossibleAccess> {
        if !value.text.contains(['/', '.', '~']) {
            return Vec::new();
        }
        let lists = built_in::values();
        if listed(&lists.input_names, name) {
            return Vec::new();
        }
        let is_output = listed(&lists.output_names, &name.to_lowercase());
        let is_cache = listed(&lists.cache_names, name);
        let mut found = Vec::new();
        for piece in pieces(&value.text, !name.starts_with('-')).take(MOST_PIECES) {
            for path in self.places_named_by(&value.with_text(piece)) {
                let is_inside = self.site.in_workspace_or_temp(&path.real);
                if is_inside || is_output || !self.is_installed_software(&path.real) {
                    let is_foreign = !is_inside && !is_cache && !self.lies_in(&lists.cache_folders, &path.real);
                    found.push(PossibleAccess { cause: name.into(), path, is_foreign, may_read: true });
                }
            }
        }
        found
    }

    /// Whether `word` names a place from the root that is neither the project's nor installed software's.
    pub fn is_foreign_from_root(&self, word: &Word) -> bool {
        let is_foreign =
            |path: &FilePath| !self.site.in_workspace_or_temp(&path.real) && !self.is_installed_software(&path.real);
        word.text.starts_with('/') && self.places_named_by(word).iter().any(is_foreign)
    }

    /// Nothing if `word` is no path: `/api/users` and `/^a/` only start like one.
    fn places_named_by(&self, word: &Word) -> Vec<FilePath> {
        let text = &*word.text;
        if is_within(text, "~") {
            // Bash leaves the `~` of `--out=~/x` alone, and many programs then expand it themselves.
            let rest = text.strip_prefix('~').unwrap_or_default();
            return self.locate(&word.with_text(TextBuf::from(&self.site.home) + rest), true);
        }
        if text.starts_with(Hole::Any) || text.known().is_some_and(is_stream) || !text.contains(['/', '.']) {
            return Vec::new();
        }
        let mut paths = self.locate(word, true);
        // After `cd "$dir"` nothing is known of where a relative path lies.
        paths.retain(|path| !path.real.strip_prefix('/').is_some_and(|rest| rest.starts_with(Hole::Any)));
        if text.starts_with('/') {
            paths.retain(|path| self.is_on_machine(&path.real));
        }
        paths
    }

    fn is_on_machine(&self, path: &Text) -> bool {
        let top = path.strip_prefix('/').and_then(|rest| rest.split_once('/')).map(|(top, _)| top);
        is_within(path, &self.site.home)
            || self.site.in_workspace_or_temp(path)
            || self.lies_in(&built_in::values().machine_folders, path)
            || top.is_some_and(|top| self.site.kind_at(TextBuf::from("/") + top) == Some(FileKind::Folder))
    }

    fn is_installed_software(&self, path: &Text) -> bool {
        let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
        self.lies_in(&built_in::values().software_folders, path)
            || [path, folder].iter().any(|folder| environment::is_program_folder(folder, self.site))
    }

    /// People keep worktrees beside the checkout, or in a folder that is named for them or for the project.
    fn is_place_for_worktree(&self, path: &Text) -> bool {
        if self.site.in_workspace_or_temp(path) || self.lies_in(&built_in::values().worktree_folders, path) {
            return true;
        }
        self.site.workspace_roots().filter_map(|root| root.rsplit_once('/')).any(|(parent, project)| {
            let Some(beside) = path.strip_prefix(parent).and_then(|rest| rest.strip_prefix('/')) else { return false };
            match beside.split_once('/') {
                Some((folder, _)) => folder.starts_with(project),
                None => !beside.starts_with('.'),
            }
        })
    }

    fn lies_in(&self, folders: &[String], path: &Text) -> bool {
        folders.iter().any(|folder| Glob::new(folder, false).covers(path, self.site))
    }
}

/// What may be a path in `html:../report` or `type=local,dest=../out`. A variable may also hold a list of options.
fn pieces(value: &Text, is_variable: bool) -> impl Iterator<Item = &str> {
    let words = value.encoded().split(move |letter: char| letter == ',' || (is_variable && letter.is_whitespace()));
    let without_addresses = words.filter_map(|word| match word.split_once("://") {
        Some((scheme, path)) if scheme.ends_with("file") => Some(path),
        // In these addresses a third slash ends the empty host, and the path follows.
        Some((scheme, path)) if scheme.contains("sqlite") => path.strip_prefix('/'),
        Some(_) => None,
        None => Some(word),
    });
    let pieces = without_addresses.flat_map(|word| word.split(['=', ':']));
    pieces.map(|piece| if piece.starts_with('-') { piece.get(2..).unwrap_or_default() } else { piece })
}
