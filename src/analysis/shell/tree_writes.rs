//! Writes that reach a protected file without naming it: through a folder, or through a list of what a search finds.

use std::rc::Rc;

use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning};
use crate::analysis::reach;
use crate::model::built_in;
use crate::model::parts::{Access, FilePath, PossibleAccess};
use crate::model::reach::Selection;
use crate::model::text::Hole;
use crate::model::word::Word;

impl Reader<'_> {
    /// The guarded files of `rules/values.toml` that the command's writes may reach.
    pub fn guarded_files_reached(&self, meaning: &Meaning) -> Vec<PossibleAccess> {
        let mut reached = Vec::new();
        for (_, effect) in &meaning.effects {
            match effect {
                Effect::File { access: Access::Write, path, .. } if path.text.contains(Hole::Below) => {
                    reached.extend(self.listed_among(path));
                }
                Effect::File { access: Access::Write, path, recursive: true } => {
                    reached.extend(self.inside_guarded_folder(path));
                    reached.extend(guarded().flat_map(|name| self.existing(path, name)));
                }
                Effect::Folder(folder) if meaning.recursive || meaning.program != "mkdir" => {
                    reached.extend(self.inside_guarded_folder(folder));
                }
                Effect::Destination { path, sources, .. } => {
                    for source in sources {
                        reached.extend(self.delivered(source, path, meaning));
                    }
                }
                _ => {}
            }
        }
        reached.retain(|path| self.site.temp_root_of(&path.real).is_none());
        let cause = meaning.program.shown();
        let possible = |path| PossibleAccess { cause: cause.clone(), path, is_foreign: false, may_read: false };
        reached.into_iter().map(possible).collect()
    }

    /// What anything put into a folder such as `.git` may replace, as in `tar x -C .git`.
    fn inside_guarded_folder(&self, folder: &Word) -> Vec<FilePath> {
        let mut reached = Vec::new();
        for located in self.locate(folder, true) {
            let own_name = located.real.base_name();
            if own_name.starts_with('.') {
                let inside = guarded().filter_map(|name| name.strip_prefix(own_name.encoded())?.strip_prefix('/'));
                reached.extend(inside.flat_map(|name| self.locate(&joined(&Word::new(&located.real), name), true)));
            }
        }
        reached
    }

    /// What copying or moving `source` to `destination` may replace.
    fn delivered(&self, source: &Word, destination: &Word, meaning: &Meaning) -> Vec<FilePath> {
        let name = source.text.base_name();
        let is_flat = meaning.flags.iter().any(|flag| flag.names.iter().any(|name| name == "--no-target-directory"));
        let gives_content = name == "." || source.text.ends_with('/') || is_flat;
        let mut reached = Vec::new();
        if !self.exists(destination) || gives_content {
            reached.extend(self.inside_guarded_folder(destination));
        }
        if name.starts_with('.') && name != "." {
            reached.extend(self.inside_guarded_folder(&joined(destination, name.encoded())));
        }
        if !meaning.recursive {
            return reached;
        }
        let target = if gives_content { destination.clone() } else { joined(destination, name.encoded()) };
        let is_root = |path: &FilePath| self.site.workspace_roots().any(|root| path.real == root);
        let fills_workspace = self.locate(&target, true).iter().any(is_root);
        // A folder that an earlier part of the command makes may hold anything: `git clone x /tmp/x && cp -r /tmp/x/. .`.
        let is_unseen = !self.exists(source);
        for name in guarded() {
            if is_unseen && fills_workspace {
                reached.extend(self.existing(&target, name));
            } else if !self.existing(source, name).is_empty() {
                let path = joined(&target, name);
                reached.extend(if fills_workspace { self.locate(&path, true) } else { self.existing(&target, name) });
            }
        }
        reached
    }

    /// The guarded files among those that `path` stands for, if it comes from a list such as that of `find` or `grep -l`.
    fn listed_among(&self, path: &Word) -> Vec<FilePath> {
        if path.listings().next().is_none() {
            return Vec::new();
        }
        let mut reached = Vec::new();
        for mut reach in self.listed_reaches(path) {
            reach.stages.push(Rc::new(Selection::of_operands()));
            let files = guarded().map(|name| format!("{}/{name}", reach.root));
            let files = files.filter(|file| self.site.kind_at(file).is_some()).collect();
            reached.extend(reach::reached_among(files, &reach, self.site));
        }
        reached
    }

    fn existing(&self, folder: &Word, name: &str) -> Vec<FilePath> {
        let mut paths = self.locate(&joined(folder, name), true);
        paths.retain(|path| self.site.kind_at(&path.real).is_some());
        paths
    }
}

fn guarded() -> impl Iterator<Item = &'static str> {
    built_in::values().guarded_files.strs()
}

fn joined(folder: &Word, name: &str) -> Word {
    folder.with_text(folder.text.clone() + "/" + name)
}
