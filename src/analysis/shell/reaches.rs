//! What a read reaches beyond the path that it names.

use std::rc::Rc;

use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning, Reading};
use crate::model::parts::{Access, Action, FilePath};
use crate::model::reach::{Choice, Filter, Purpose, Reach, Selection};
use crate::model::schema::GlobStyle;
use crate::model::site::FileKind;
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

impl Reader<'_> {
    /// Completes the parts from `first_part` on, which read `word`. `command` has its meaning and the word's position.
    pub fn note_reaches(&mut self, first_part: usize, word: &Word, command: Option<(&Meaning, usize)>) {
        let reading =
            command.and_then(|(meaning, at)| meaning.reading.as_ref().filter(|own| !own.values.contains(&at)));
        if reading.is_none() && !word.globbed && !word.text.contains(Hole::Below) {
            return;
        }
        let is_set =
            |name: &String| self.site.variable(name).is_some() || self.state.variables.contains_key(name.as_str());
        let selection = match reading {
            Some(reading) if reading.settings.as_ref().is_some_and(is_set) => Rc::new(reading.selection.widened()),
            Some(reading) => Rc::clone(&reading.selection),
            None => Rc::new(Selection::of_operands()),
        };
        // To git, `:/` is the top of the checkout.
        let is_top = reading.is_some_and(|reading| reading.takes_pathspecs) && word.text == ":/";
        let purpose = match (command, reading) {
            (Some((meaning, at)), Some(reading)) => self.purpose(word, at, meaning, reading),
            _ => Purpose::Show,
        };
        // A commit's files are taken to be like those that are checked out.
        let is_commit = reading.is_some_and(|reading| reading.searches_commits)
            && command.is_some_and(|(meaning, _)| !self.reads_existing_path(meaning));
        for position in first_part..self.parts.len() {
            let Some(Action::File(file)) = self.parts.get(position).map(|part| &part.action) else { continue };
            let mut reaches = match if is_top { self.site.workspace.as_deref() } else { file.path.real.known() } {
                Some(_) if is_commit && !is_top => {
                    let directories = self.state.directories.iter().filter_map(|directory| directory.real.known());
                    directories.map(|real| Reach::new(real, ".")).collect()
                }
                Some(real) => self.named_reaches(real, word, &selection),
                None => self.listed_reaches(word),
            };
            for reach in &mut reaches {
                reach.stages.push(Rc::clone(&selection));
                reach.purpose = purpose.clone();
                self.files.note_copy(reach);
            }
            if let Some(Action::File(file)) = self.parts.get_mut(position).map(|part| &mut part.action) {
                file.reaches = reaches;
            }
        }
    }

    fn reads_existing_path(&self, meaning: &Meaning) -> bool {
        meaning.effects.iter().any(|(_, effect)| matches!(effect, Effect::File { path, .. } if self.exists(path)))
    }

    fn named_reaches(&self, real: &str, word: &Word, selection: &Selection) -> Vec<Reach> {
        let mut reaches = if selection.enters_folders() { self.files.copied_to(real) } else { Vec::new() };
        let is_tree = selection.enters_folders() && self.site.kind_at(real) == Some(FileKind::Folder);
        if is_tree || (word.globbed && selection.content.is_some()) {
            reaches.push(Reach { by_wildcard: word.globbed, ..Reach::new(real, &self.spelling(real, word)) });
        }
        reaches
    }

    /// How the command spells `real`, one of the paths that `word` names.
    fn spelling(&self, real: &str, word: &Word) -> String {
        let directory = self.state.directories.first().and_then(|directory| directory.real.known());
        let relative = directory.and_then(|directory| real.strip_prefix(directory)?.strip_prefix('/'));
        match (word.known(), relative) {
            (Some(typed), _) => typed.into(),
            (None, Some(relative)) if word.text.starts_with("./") => format!("./{relative}"),
            (None, Some(relative)) if !word.text.starts_with('/') => relative.into(),
            (None, _) => real.into(),
        }
    }

    /// The reaches of a word that stands for paths which were not listed one by one.
    pub fn listed_reaches(&self, word: &Word) -> Vec<Reach> {
        if word.listings().next().is_none() {
            return self.pattern_reaches(word);
        }
        let mut reaches = Vec::new();
        for listing in word.listings() {
            let root = Word { globbed: listing.is_root_globbed, ..Word::new(&listing.root) };
            for path in self.locate(&root, true) {
                let starts = match path.real.known() {
                    Some(real) => {
                        [vec![Reach::new(real, &self.spelling(real, &root))], self.files.copied_to(real)].concat()
                    }
                    None => self.pattern_reaches(&root),
                };
                for mut reach in starts {
                    reach.stages.extend(listing.stages.iter().cloned());
                    reaches.push(reach);
                }
            }
        }
        reaches
    }

    /// All that a long glob matches, or all below a folder that has the shape of a found path, such as `"$dir"/*.json`.
    fn pattern_reaches(&self, word: &Word) -> Vec<Reach> {
        let is_found = word.text.contains(Hole::Below);
        if word.text.is_computed() || !(is_found || word.globbed) {
            return Vec::new();
        }
        let names: Vec<&Text> = word.text.split('/').collect();
        let fixed = names.iter().take_while(|name| !name.has_holes() && !name.contains(['*', '?', '['])).count();
        let (folder, steps) = names.split_at(fixed);
        let folder: String = folder.iter().map(|name| format!("{}/", name.encoded())).collect();
        let steps = steps.iter().filter(|name| !name.is_empty() && name.encoded() != ".");
        let steps: Vec<String> = steps.map(|name| name.filled_with("*")).collect();
        let mut selection = Selection { takes_any_kind: true, ..Selection::default() };
        if is_found || steps.iter().any(|step| step == "..") {
            let glob = steps.last().cloned().unwrap_or_else(|| "*".into());
            selection.filters = vec![Filter { glob, style: GlobStyle::Name, kind: None, choice: Choice::Keep }];
            selection.needs_filter = true;
        } else {
            (selection.least_depth, selection.most_depth) = (steps.len(), Some(steps.len()));
            (selection.follows_links, selection.steps) = (true, steps);
        }
        let (selection, typed) = (Rc::new(selection), if folder.is_empty() { "." } else { &folder });
        let reach = |path: &FilePath| {
            Some(Reach { stages: vec![Rc::clone(&selection)], ..Reach::new(path.real.known()?, typed) })
        };
        self.locate(&Word::new(typed), true).iter().filter_map(reach).collect()
    }

    fn purpose(&self, source: &Word, at: usize, meaning: &Meaning, reading: &Reading) -> Purpose {
        if !reading.copies && !reading.compares {
            return Purpose::Show;
        }
        let other = meaning.effects.iter().find_map(|(own, effect)| match effect {
            Effect::Destination { path, .. } | Effect::File { access: Access::Delete, path, .. } => Some(path),
            Effect::File { access: Access::Read, path, .. } if reading.compares && *own != at => Some(path),
            _ => None,
        });
        // `host:folder` is on another machine, where no rule holds.
        let is_local = |path: &&Word| path.text.split('/').next().is_some_and(|first| !first.contains(':'));
        let places = other.filter(is_local).map(|path| self.locate(path, true)).unwrap_or_default();
        let [place] = places.as_slice() else { return Purpose::Show };
        let real = place.real.filled_with("0");
        if place.real.is_computed() {
            Purpose::Show
        } else if reading.copies {
            let is_folder = self.files.is_folder(&place.real) || other.is_some_and(|path| path.text.ends_with('/'));
            Purpose::Copy { to: real, keeps_name: is_folder && !source.text.ends_with(['/', '.']) }
        } else if self.site.kind_at(&real) == Some(FileKind::Folder) && source.known().is_some() {
            Purpose::Compare { with: real }
        } else {
            Purpose::Show
        }
    }
}
