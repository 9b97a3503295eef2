//! What the readers of all formats share: the disk, the budget, and the plan that they add to.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;

use super::tree::{self, BadLine, Node};
use super::{Order, folder_of, from_workspace};
use crate::analysis::budget::Budget;
use crate::analysis::file_view::FileView;
use crate::analysis::wildcards;
use crate::base::limits;
use crate::model::site::{FileKind, Site};
use crate::model::text::Text;

/// What each byte of a file counts against the limit on expansion, since it is parsed again for each task of a chain.
const PARSING: usize = 4;

/// Shell text that a runner starts in a shell of its own.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub task: String,
    pub file: String,
    pub line: usize,
    /// As the file has it.
    pub written: String,
    /// With variables and arguments filled in.
    pub code: String,
    pub folder: String,
    /// `$1` and so on.
    pub arguments: Vec<String>,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// Every file that was read.
    pub files: Vec<String>,
    /// The runner may do more than the steps show: a task was not found, or some of it could not be read.
    pub has_gap: bool,
    /// The first line that did not parse, as `FILE:LINE`.
    pub bad_line: Option<String>,
}

pub struct Planner<'a> {
    pub site: &'a Site,
    pub budget: &'a Budget,
    view: &'a FileView<'a>,
    /// Read a file as the command itself has written it, as in `echo … > Makefile; make`.
    pub prefers_written: bool,
    pub plan: Plan,
    added: HashSet<Step>,
}

/// A parsed JSON, TOML or YAML file.
pub struct Document {
    pub path: String,
    pub root: Node,
}

impl Document {
    pub fn folder(&self) -> &str {
        folder_of(&self.path)
    }

    /// A step for the text at `node`, which runs beside the file.
    pub fn step(&self, task: &str, node: &Node, code: String) -> Step {
        Step {
            task: task.into(),
            file: self.path.clone(),
            line: node.line,
            written: node.text().map_or_else(|| code.clone(), String::from),
            code,
            folder: self.folder().into(),
            arguments: Vec::new(),
        }
    }
}

impl<'a> Planner<'a> {
    pub fn new(site: &'a Site, budget: &'a Budget, view: &'a FileView<'a>) -> Self {
        Self { site, budget, view, prefers_written: false, plan: Plan::default(), added: HashSet::new() }
    }

    pub fn add(&mut self, step: Step) {
        if self.budget.spend(step.code.len() + step.written.len()) && self.added.insert(step.clone()) {
            self.plan.steps.push(step);
        }
    }

    pub fn note_gap(&mut self) {
        self.plan.has_gap = true;
    }

    pub fn note_bad_line(&mut self, file: &str, line: usize) {
        self.note_gap();
        self.plan.bad_line.get_or_insert_with(|| format!("{}:{line}", from_workspace(file, self.site)));
    }

    /// `name` seen from `folder`. A last link is kept, since a runner works beside the link and not beside its target.
    pub fn path(&self, folder: &str, name: &str) -> String {
        let (parent, last) = name.rsplit_once('/').map_or((String::new(), name), |(up, last)| (format!("{up}/"), last));
        format!("{}/{last}", self.folder(folder, &parent).trim_end_matches('/'))
    }

    pub fn folder(&self, base: &str, name: &str) -> String {
        self.view.resolve(base, if name.is_empty() { "." } else { name }).encoded().into()
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.budget.spend(path.len());
        self.site.kind_at(path) == Some(FileKind::File) || self.view.written_to(Text::new(path)).is_some()
    }

    /// The first of `names` that is a file in `folder`.
    pub fn find_in(&self, folder: &str, names: &[&str]) -> Option<String> {
        names.iter().map(|name| format!("{}/{name}", folder.trim_end_matches('/'))).find(|path| self.is_file(path))
    }

    /// The first of `names` in `folder` or the nearest folder above it.
    pub fn find_above(&self, folder: &str, names: &[&str]) -> Option<String> {
        Path::new(folder).ancestors().find_map(|folder| self.find_in(folder.to_str()?, names))
    }

    /// The file that an option names, or else the nearest of `names`.
    pub fn find(&self, order: &Order, names: &[&str]) -> Option<String> {
        let Some(given) = order.files.last() else { return self.find_above(&order.folder, names) };
        self.find_in(&self.folder(&order.folder, given), names).or_else(|| Some(self.path(&order.folder, given)))
    }

    /// The paths that `glob` names from `folder`.
    pub fn matches(&mut self, folder: &str, glob: &str) -> Vec<String> {
        let listed = Cell::new(0);
        let found = wildcards::existing(self.site, Text::new(folder), glob, &listed);
        self.budget.spend(listed.get() * limits::STEP);
        if found.is_none() {
            self.note_gap();
            self.budget.within(&limits::INCLUDED, listed.get());
        }
        found.unwrap_or_default().iter().map(|name| self.path(folder, name)).collect()
    }

    /// A file's text, without a byte order mark or carriage returns.
    pub fn text(&mut self, path: &str) -> Option<String> {
        let written = self.view.written_to(Text::new(path)).filter(|_| self.prefers_written);
        let bytes = match written {
            Some(content) => content.text.encoded().into(),
            None if !self.is_file(path) => return None,
            None => self.site.disk().read(path, limits::RECIPE_SIZE.most + 1).unwrap_or_default(),
        };
        if !self.budget.within(&limits::RECIPE_SIZE, bytes.len()) || !self.budget.spend(PARSING * bytes.len()) {
            return None;
        }
        if !self.plan.files.iter().any(|known| known == path) {
            self.plan.files.push(path.into());
        }
        self.budget.within(&limits::RECIPE_FILES, self.plan.files.len());
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    pub fn document(&mut self, path: String) -> Option<Document> {
        let text = self.text(&path)?;
        let root = match path.rsplit('.').next() {
            Some("json" | "jsonc") => tree::of_json(&text, self.budget),
            Some("toml") => tree::of_toml(&text),
            _ => tree::of_yaml(&text, self.budget),
        };
        match root {
            Ok(root) => Some(Document { path, root }),
            Err(BadLine(line)) => {
                self.note_bad_line(&path, line);
                None
            }
        }
    }
}
