//! Copies and moves. What is in their way is lost, and so is what they move, unless it is only renamed.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Plan, is_listed};
use crate::model::parts::{Delivery, Invocation, Scrutiny};
use crate::model::text::{Text, TextBuf};
use crate::undo::saver::Fate;
use crate::undo::search::fixed_part;

pub enum Move {
    From(TextBuf, Scrutiny),
    /// A source, and where it arrives if that is a free place in the workspace.
    To(PathBuf, Option<PathBuf>),
}

impl Plan<'_> {
    pub(super) fn note_move(&mut self, source: &Text, scrutiny: Scrutiny) {
        self.note_disturbed(fixed_part(source));
        self.moves.push(Move::From(source.into(), scrutiny));
    }

    /// `written` is where the analysis expects the sources. That is a guess for a glob, and for `rsync src/ copy`.
    pub(super) fn add_delivery(
        &mut self,
        delivery: &Delivery,
        written: &Text,
        command: Option<&Invocation>,
        scrutiny: Scrutiny,
    ) {
        let is = |list: &str| command.is_some_and(|command| is_listed(command, list));
        let merges = delivery.names_contents || command.is_some_and(|command| command.has_flag("-T"));
        for place in &delivery.destinations {
            let Some(place) = place.known().map(Path::new) else {
                self.add_named(written, true, Fate::Overwritten, scrutiny);
                continue;
            };
            // `ln -sfn` and `mv -T` replace a link to a folder.
            if place.is_symlink() {
                self.add_file(place, Fate::Overwritten);
            }
            let destination = fs::canonicalize(place).unwrap_or_else(|_| place.into());
            if is("path-keeping-copiers") {
                self.add_whole_folder(&destination);
                continue;
            }
            let is_into_folder = delivery.is_into_folder || destination.is_dir();
            for source in &delivery.sources {
                match source.known().map(Path::new) {
                    Some(source) if !is_into_folder => self.add_arrival(source, &destination),
                    Some(source) => {
                        self.add_arrival(source, &destination.join(source.file_name().unwrap_or_default()));
                        if merges {
                            self.add_arrival(source, &destination);
                        }
                    }
                    None if !is_into_folder => {
                        self.note_disturbed(&destination);
                        self.add_replaced(&destination);
                    }
                    None => {
                        let any = TextBuf::from(&*destination.to_string_lossy()) + "/" + source.base_name();
                        self.add_named(&any, true, Fate::Overwritten, scrutiny);
                    }
                }
            }
        }
    }

    /// Adds what `source` replaces when it arrives at `target`.
    fn add_arrival(&mut self, source: &Path, target: &Path) {
        self.note_disturbed(target);
        let is_inside = self.scope.root_of(target).is_some();
        let is_free = is_inside && target.symlink_metadata().is_err();
        self.moves.push(Move::To(source.into(), is_free.then(|| target.into())));
        if !is_inside {
            return;
        }
        if is_free {
            self.added.insert(target.into());
        } else if !target.is_dir() {
            self.add_replaced(target);
        } else if !source.exists() {
            // An earlier part makes it, or it is on another machine.
            self.add_whole_folder(target);
        } else {
            match self.scope.files_below(target, usize::MAX) {
                Ok(files) => {
                    let arrives = |name: &Path| source.join(name).symlink_metadata().is_ok();
                    let replaced = files.iter().filter(|file| file.strip_prefix(target).is_ok_and(arrives));
                    replaced.for_each(|file| self.add_replaced(file));
                }
                Err(error) => self.add_unbounded(target, &error.to_string()),
            }
        }
    }

    /// Some programs replace a link, and others write to where it leads.
    pub(super) fn add_replaced(&mut self, path: &Path) {
        let (Some(Ok(folder)), Some(name)) = (path.parent().map(fs::canonicalize), path.file_name()) else { return };
        let path = folder.join(name);
        self.add_file(&path, Fate::Overwritten);
        if path.is_symlink()
            && let Ok(real) = fs::canonicalize(path)
        {
            self.add_file(&real, Fate::Overwritten);
        }
    }

    /// Adds what is moved, unless it arrives at a free place that undo covers and that no other part touches.
    pub(super) fn settle_moves(&mut self) {
        let moves = std::mem::take(&mut self.moves);
        if !moves.iter().any(|step| matches!(step, Move::From(..))) {
            return;
        }
        let mut is_renamed: HashMap<&Path, bool> = HashMap::new();
        for step in &moves {
            if let Move::To(source, target) = step {
                let is_safe = |target: &Path| self.is_undisturbed(target) && self.scope.holds(target);
                *is_renamed.entry(source).or_insert(true) &= target.as_deref().is_some_and(is_safe);
            }
        }
        for step in &moves {
            let Move::From(source, scrutiny) = step else { continue };
            match source.known().map(Path::new) {
                Some(source) if is_renamed.get(source) == Some(&true) => {}
                Some(source) => self.add_tree(source, Fate::Overwritten),
                None => self.add_pattern(source, true, Fate::Overwritten, *scrutiny),
            }
        }
    }

    fn is_undisturbed(&self, target: &Path) -> bool {
        let below = self.disturbed.range(target.to_owned()..).take_while(|(path, _)| path.starts_with(target));
        let above = target.ancestors().skip(1).filter_map(|folder| self.disturbed.get(folder));
        // The one is the arrival itself.
        below.map(|(_, count)| count).chain(above).sum::<usize>() == 1
    }
}
