//! `cd` and its kin.

use std::path::Path;
use std::rc::Rc;

use super::builtins::split_options;
use super::reader::Reader;
use super::state::{Directory, State};
use crate::model::parts::Scrutiny;
use crate::model::site;
use crate::model::word::{self, Word};

/// The name that the stack of `pushd` is kept under.
const STACK: &str = "pushd stack";

impl Reader<'_> {
    /// Changes directory, and gives the state for a failure to.
    pub fn change_directory(&mut self, builtin: &str, args: &[Word]) -> State {
        let before = self.state.clone();
        let here = self.lookup("PWD").first().cloned().unwrap_or_else(Word::any);
        let (options, operands) = split_options(args, "");
        let stack = self.state.variables.get(STACK).map(|stack| stack.to_vec()).unwrap_or_default();
        let is_plain = options.iter().all(|(letter, _)| builtin == "cd" && "LPe".contains(*letter));
        let target = match (builtin, operands) {
            _ if !is_plain => Word::any(),
            ("cd", []) => self.state.first("HOME"),
            ("popd", []) => stack.last().cloned().unwrap_or_else(Word::any),
            (_, [previous]) if previous.text == "-" => self.lookup("OLDPWD").first().cloned().unwrap_or_else(Word::any),
            ("cd" | "pushd", [folder]) => folder.clone(),
            _ => Word::any(),
        };
        match builtin {
            "cd" => {}
            _ if word::is_computed(&target.text) => self.state.set(STACK, [Word::any()]),
            "pushd" => self.state.set(STACK, [stack, vec![here.clone()]].concat()),
            _ => self.state.set(STACK, stack.split_last().map(|(_, rest)| rest).unwrap_or_default()),
        }
        self.state.directories = self.directories_after(&target, options.iter().any(|(letter, _)| *letter == 'P'));
        self.state.set("OLDPWD", [here]);
        Rc::make_mut(&mut self.state.variables).remove("PWD");
        if builtin != "cd" || operands.first().is_some_and(|first| first.text == "-") {
            self.print(&Word::any());
        }
        // A script is held only to what it certainly does.
        let succeeds = self.source.scrutiny == Scrutiny::Script
            || !target.globbed && self.state.directories.iter().all(|new| self.will_exist(&new.real));
        if succeeds { State { reachable: false, ..self.state.clone() } } else { before }
    }

    pub fn directories_after(&self, target: &Word, physical: bool) -> Rc<[Directory]> {
        if word::is_computed(&target.text) {
            return [Directory::unknown()].into();
        }
        Directory::any_of(self.state.directories.iter().flat_map(|from| {
            self.matches(from, target).into_iter().map(move |text| {
                let logical = site::lexical(if physical { &from.real } else { &from.logical }, &text);
                // Only `..` after a symlink makes the two ways differ.
                let real = match physical || !text.contains("..") {
                    true => site::resolve(&from.real, &text, true, &self.changes.links),
                    false => site::resolve("/", &logical, true, &self.changes.links),
                };
                Directory { logical: if physical { real.clone() } else { logical }, real }
            })
        }))
    }

    /// Whether `folder` exists, or is made by the command. Of a checkout that is only imagined, every folder does.
    pub fn will_exist(&self, folder: &str) -> bool {
        let is_imagined = |root: &str| site::is_within(folder, root) && !Path::new(root).exists();
        self.spend(self.changes.folders.len() * size_of::<usize>());
        Path::new(folder).is_dir()
            || self.changes.folders.iter().any(|made| site::is_within(made, folder))
            || self.site.workspace.as_deref().is_some_and(is_imagined)
    }
}
