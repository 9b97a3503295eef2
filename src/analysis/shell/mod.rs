//! Bash text to parts.
//!
//! `syntax` parses the text. The `Reader` then goes through the tree in the order that bash would, following the values
//! that the text itself fixes, and notes every command, file and doubt on the way.

mod arithmetic;
mod assignments;
mod braces;
mod builtins;
mod cases;
mod commands;
mod database;
mod descriptors;
mod directories;
mod expansion;
mod files;
mod flow;
mod functions;
mod invocation;
mod jobs;
mod launch;
mod nested;
mod options;
mod output;
mod parameters;
mod reaches;
mod reader;
mod redirects;
mod scripts;
mod state;
mod tasks;
mod traps;
mod tree_writes;
mod unexplained;
mod while_loops;
mod zsh;

pub use options::reshapes;

use reader::{Place, Reader};
use state::Directory;

use super::budget::Budget;
use super::programs::Catalog;
use crate::base::limits;
use crate::model::parts::{Part, Scrutiny};
use crate::model::site::Site;

/// Who wrote a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Model,
    /// The agent itself, in a script that holds nothing of the model's. What it loads and computes with is the user's own
    /// set-up, so that is not doubted. What it runs and touches is, as ever.
    Agent,
}

/// The parts of `command`, run with `args` as `$0`, `$1` and so on.
pub fn parts(command: &str, args: &[&str], site: &Site, catalog: &Catalog, author: Author) -> Vec<Part> {
    Reader::new(command, site, catalog, author, &Budget::default()).read(args)
}

/// The parts of a program that is started with `argv` and no shell. `command` is that written as shell text.
pub fn parts_of_argv(command: &str, argv: &[&str], site: &Site, catalog: &Catalog) -> Vec<Part> {
    Reader::new(command, site, catalog, Author::Model, &Budget::default()).read_argv(argv)
}

/// `earlier`, then the parts that `text` would have if it were bash's. Like a script's, they face only the deny rules.
pub fn parts_for_deny_rules(earlier: Vec<Part>, text: &str, site: &Site, catalog: &Catalog) -> Vec<Part> {
    let budget = Budget::default();
    let mut reader = Reader::new(text, site, catalog, Author::Model, &budget);
    reader.parts = earlier;
    reader.source.scrutiny = Scrutiny::Script;
    reader.source.place = Place::Within(0..0);
    reader.read(&[])
}

/// Every directory that `command` may leave a shell in that stood in one of `from`. `None` stands for anywhere.
pub fn directories_left(command: &str, from: Option<&[String]>, site: &Site, catalog: &Catalog) -> Option<Vec<String>> {
    let budget = Budget::default();
    let mut reader = Reader::new(command, site, catalog, Author::Model, &budget);
    reader.state.directories = match from {
        Some(from) => Directory::any_of(from.iter().map(|logical| Directory::at(logical, site))),
        None => [Directory::unknown()].into(),
    };
    if !budget.within(&limits::SIZE, command.len()) {
        return None;
    }
    let failed = reader.whole_source();
    reader.state.merge(&failed);
    if budget.exceeded().is_some() {
        return None;
    }
    reader.state.directories.iter().map(|directory| directory.logical.known().map(String::from)).collect()
}
