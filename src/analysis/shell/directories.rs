//! `cd` and its kin.

use std::rc::Rc;

use super::builtins::split_options;
use super::reader::Reader;
use super::state::{Directory, State};
use crate::model::parts::Scrutiny;
use crate::model::site;
use crate::model::word::Word;

impl Reader<'_> {
    /// Changes directory, and gives the state for a failure to.
    pub fn change_directory(&mut self, builtin: &str, args: &[Word]) -> State {
        let before = self.state.clone();
        let here = self.lookup("PWD").first().cloned().unwrap_or_else(Word::any);
        let (options, operands) = split_options(args, "");
        let stack = Rc::clone(&self.state.directory_stack);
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
            _ if target.text.is_computed() => self.state.directory_stack = [Word::any()].into(),
            "pushd" => self.state.directory_stack = stack.iter().chain([&here]).cloned().collect(),
            _ => self.state.directory_stack = stack.split_last().map(|(_, rest)| rest).unwrap_or_default().into(),
        }
        self.state.directories = self.directories_after(&target, options.iter().any(|(letter, _)| *letter == 'P'));
        self.state.set("OLDPWD", [here]);
        Rc::make_mut(&mut self.state.variables).remove("PWD");
        if builtin != "cd" || operands.first().is_some_and(|first| first.text == "-") {
            self.print(&Word::any());
        }
        // Only what a script certainly does counts against it, so a `cd` in one is taken to succeed.
        let succeeds = self.source.scrutiny == Scrutiny::Script
            || !target.globbed && self.state.directories.iter().all(|new| self.files.can_enter(&new.real));
        if succeeds { State { reachable: false, ..self.state.clone() } } else { before }
    }

    pub fn directories_after(&self, target: &Word, physical: bool) -> Rc<[Directory]> {
        if target.text.is_computed() {
            return [Directory::unknown()].into();
        }
        Directory::any_of(self.state.directories.iter().flat_map(|from| {
            self.files.expand(&from.real, target).into_iter().map(move |text| {
                let logical = site::lexical(if physical { &from.real } else { &from.logical }, &text);
                // Only `..` after a symlink makes the two ways differ.
                let real = match physical || !text.contains("..") {
                    true => self.files.resolve(&from.real, &text),
                    false => self.files.resolve("/", &logical),
                };
                Directory { logical: if physical { real.clone() } else { logical }, real }
            })
        }))
    }
}
