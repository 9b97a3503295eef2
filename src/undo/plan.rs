//! From all that a request does to the files that it would destroy.
//!
//! It may save too much, since a file that turns out unchanged is no loss to `vetsh undo`, but never too little.

mod commands;
mod moves;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::bail;

use super::journal::Heading;
use super::saver::{Fate, Saver};
use super::scope::Scope;
use super::search::{self, fixed_part};
use crate::base::display::shortened;
use crate::model::analysis::Analysis;
use crate::model::built_in;
use crate::model::parts::{Access, Action, FileAccess, Invocation, Scrutiny, Writing};
use crate::model::request::Request;
use crate::model::site::{Links, Site, resolve};
use crate::model::text::{Text, TextBuf};
use crate::redaction::redact;
use crate::settings::UndoSettings;
use moves::Move;

const LONGEST_COMMAND: usize = 500;

pub struct Plan<'a> {
    scope: Scope<'a>,
    files: BTreeMap<PathBuf, Fate>,
    trees: BTreeMap<PathBuf, Fate>,
    /// What may be destroyed and cannot be listed, with the reason.
    unbounded: BTreeMap<PathBuf, String>,
    /// What is made or appended to.
    added: BTreeSet<PathBuf>,
    /// How many parts replace or remove something at or below each path, whether or not it is there yet.
    disturbed: BTreeMap<PathBuf, usize>,
    moves: Vec<Move>,
    /// Loops give the same pattern many times, and each search walks a tree.
    searched: HashSet<(TextBuf, bool, Fate)>,
}

impl<'a> Plan<'a> {
    pub fn of(analysis: &Analysis, site: &'a Site, settings: &UndoSettings) -> Self {
        let (files, trees, unbounded, added, disturbed, moves, searched) = Default::default();
        let mut plan = Self { scope: Scope::new(site), files, trees, unbounded, added, disturbed, moves, searched };
        if !settings.enabled || site.workspace.is_none() {
            return plan;
        }
        // The parts for a command's operands follow its own.
        let mut command = None;
        for part in &analysis.parts {
            match &part.action {
                Action::Run(invocation) => {
                    command = Some(&**invocation);
                    plan.add_command(invocation, part);
                }
                Action::File(file) if file.access != Access::Read => plan.add_access(file, command, part.scrutiny),
                _ => {}
            }
        }
        for file in analysis.destroyed_files() {
            if !plan.tree_around(Path::new(&file.path)) {
                plan.add_file(file.path.as_ref(), Fate::Overwritten);
            }
        }
        plan.settle_moves();
        // In `echo x >> log; rm log`, a hard link would change before the delete.
        for path in plan.added.clone() {
            if plan.files.contains_key(&path) || plan.tree_around(&path) {
                plan.add_file(&path, Fate::Overwritten);
            }
        }
        plan
    }

    /// The paths in the workspace that the request makes or appends to, which loses nothing.
    pub fn added(&self) -> impl Iterator<Item = &Path> {
        self.added.iter().map(PathBuf::as_path)
    }

    /// Saves all that it can before `deadline`. `None` if nothing is at stake.
    pub fn save(self, settings: &'a UndoSettings, id: &str, request: &Request, deadline: Instant) -> Option<Saver<'a>> {
        if self.files.is_empty() && self.trees.is_empty() && self.unbounded.is_empty() {
            return None;
        }
        let mut saver = Saver::within(
            settings,
            self.scope,
            Heading { request: id.into(), command: title(request) },
            Some(deadline),
        );
        for (path, fate) in &self.files {
            saver.save(path, *fate);
        }
        for (top, fate) in &self.trees {
            saver.save_tree(top, *fate);
        }
        for (path, reason) in self.unbounded {
            saver.give_up(&path, reason);
        }
        Some(saver)
    }

    fn add_access(&mut self, file: &FileAccess, command: Option<&Invocation>, scrutiny: Scrutiny) {
        let path = &*file.path.real;
        let command = command.filter(|_| !matches!(file.writing, Writing::Replaces | Writing::Appends));
        let is = |list: &str| command.is_some_and(|command| is_listed(command, list));
        match &file.writing {
            _ if file.access == Access::Delete => {
                let fate = if is("overwriting-deleters") { Fate::Overwritten } else { Fate::Unlinked };
                self.add_named(path, file.recursive, fate, scrutiny);
            }
            _ if file.removes => self.note_move(path, scrutiny),
            Writing::Appends => self.note_added(path),
            Writing::Delivers(delivery) => self.add_delivery(delivery, path, command, scrutiny),
            _ if is("content-keepers") => self.note_added(path),
            Writing::Fills => command.into_iter().for_each(|command| self.add_filled(path, command, scrutiny)),
            Writing::Replaces | Writing::Operand => {
                self.add_named(path, file.recursive && is("compressors"), Fate::Overwritten, scrutiny);
                // `sed -i` puts a file in the place of a link.
                if let Some(alias) = &file.path.alias {
                    let link = resolve(self.scope.site.disk(), "/", alias, false, &Links::new());
                    link.known().into_iter().for_each(|link| self.add_file(link.as_ref(), Fate::Overwritten));
                }
                command.into_iter().for_each(|command| self.add_around_operand(path, command, scrutiny));
            }
        }
    }

    fn note_added(&mut self, path: &Text) {
        let path = path.known().map(PathBuf::from);
        self.added.extend(path.filter(|path| self.scope.root_of(path).is_some()));
    }

    fn note_disturbed(&mut self, path: &Path) {
        *self.disturbed.entry(path.into()).or_default() += 1;
    }

    /// Adds what a part names: a path, or a pattern with holes.
    fn add_named(&mut self, path: &Text, recursive: bool, fate: Fate, scrutiny: Scrutiny) {
        self.note_disturbed(fixed_part(path));
        match path.known().map(Path::new) {
            Some(path) if recursive => self.add_tree(path, fate),
            Some(path) => self.add_file(path, fate),
            None => self.add_pattern(path, recursive, fate, scrutiny),
        }
    }

    fn add_file(&mut self, path: &Path, fate: Fate) {
        if self.scope.root_of(path).is_none() {
            return;
        }
        match path.symlink_metadata() {
            Ok(file) if file.is_dir() => {}
            Ok(_) => worsen(&mut self.files, path.into(), fate),
            Err(_) if fate == Fate::Overwritten => drop(self.added.insert(path.into())),
            Err(_) => {}
        }
    }

    fn add_tree(&mut self, path: &Path, fate: Fate) {
        for top in self.scope.trees_in(path) {
            if top.symlink_metadata().is_ok_and(|file| file.is_dir()) {
                worsen(&mut self.trees, top, fate);
            } else {
                self.add_file(&top, fate);
            }
        }
    }

    fn tree_around(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.trees.contains_key(above))
    }

    fn add_pattern(&mut self, pattern: &Text, recursive: bool, fate: Fate, scrutiny: Scrutiny) {
        // A script's `rm "$tmp"` could be any file, which is no reason to search the workspace at each run.
        let may_be_anywhere = pattern.is_computed() && self.scope.root_of(fixed_part(pattern)).is_none();
        if (may_be_anywhere && scrutiny == Scrutiny::Script) || !self.searched.insert((pattern.into(), recursive, fate))
        {
            return;
        }
        let found = self.scope.matching(pattern, recursive).map(|found| self.scope.narrowed(found));
        let found = found.and_then(|found| match pattern.is_computed().then(|| search::limit_on_guess(&found)) {
            Some(Some(limit)) => bail!(limit.exceeded()),
            _ => Ok(found),
        });
        match found {
            Ok(found) => self.add_files(found, fate),
            // Only what the agent itself wrote is held to this: a script is the project's own code.
            Err(_) if pattern.is_computed() && scrutiny == Scrutiny::Script => {}
            Err(error) => self.add_unbounded(pattern.shown().as_ref(), &error.to_string()),
        }
    }

    /// These are known to be there.
    fn add_files(&mut self, files: Vec<PathBuf>, fate: Fate) {
        for path in files {
            worsen(&mut self.files, path, fate);
        }
    }

    fn add_unbounded(&mut self, path: &Path, reason: &str) {
        self.unbounded.insert(path.into(), reason.into());
    }

    /// Adds a folder in which any file may be overwritten.
    fn add_whole_folder(&mut self, folder: &Path) {
        self.note_disturbed(folder);
        for top in self.scope.trees_in(folder) {
            match self.scope.files_below(&top, usize::MAX) {
                Ok(files) => self.add_files(self.scope.narrowed(files), Fate::Overwritten),
                Err(error) => self.add_unbounded(&top, &error.to_string()),
            }
        }
    }

    /// Adds a folder in which any source file may be edited, as by a formatter. What git ignores is no source.
    fn add_sources(&mut self, folder: &Path) {
        self.note_disturbed(folder);
        for top in self.scope.trees_in(folder).iter().filter(|top| top.is_dir()) {
            if let Some(files) = self.scope.few_below(top) {
                self.add_files(files, Fate::Overwritten);
            } else {
                let uncommitted = self.scope.git.uncommitted_in(top).unwrap_or_default();
                uncommitted.iter().for_each(|path| self.add_tree(path, Fate::Overwritten));
            }
        }
    }
}

fn worsen(fates: &mut BTreeMap<PathBuf, Fate>, path: PathBuf, fate: Fate) {
    let known = fates.entry(path).or_insert(fate);
    *known = fate.max(*known);
}

/// An entry of a list in `rules/` is a program, with the flag that it must have if there is one: `tee -a`.
fn is_listed(command: &Invocation, list: &str) -> bool {
    built_in::list(list).unwrap_or_default().iter().any(|entry| match entry.split_once(' ') {
        Some((program, flag)) => command.program == program && command.has_flag(flag),
        None => command.program == entry.as_str(),
    })
}

/// What `vetsh undo` calls a request.
pub fn title(request: &Request) -> String {
    match request.command() {
        Some(command) => shortened(&redact(command), LONGEST_COMMAND),
        None => request.tool_name(),
    }
}
