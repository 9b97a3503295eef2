//! What the analysis knows of tasks: that a part runs one, and that a part stands in one's recipe.

use std::fmt;
use std::ops::Range;

use super::text::TextBuf;
use crate::base::display::shortened;

/// A recipe can be a whole script, and its start is enough to find it.
const LONGEST_TEXT: usize = 200;

/// The tasks that a command such as `make test` runs.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskRun {
    /// The files that its recipes were looked up in.
    pub files: Vec<TextBuf>,
    /// The positions of the recipes' parts in the analysis.
    pub parts: Range<usize>,
    /// Every task was found and read, and the command does nothing besides.
    pub is_whole: bool,
    /// The first line of those files that did not parse, as `FILE:LINE`.
    pub bad_line: Option<String>,
}

/// Where a part stands in a recipe. A part of a script that a recipe runs has the line that runs the script.
#[derive(Clone, Debug, PartialEq)]
pub struct RecipeLine {
    /// Empty for a command that gives a variable its value.
    pub task: String,
    /// From the workspace's root, if it lies there.
    pub file: String,
    pub line: usize,
    pub text: String,
    /// The position of the part that started the outermost task.
    pub runner: usize,
}

impl fmt::Display for RecipeLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let task = if self.task.is_empty() { String::new() } else { format!(", task {}", self.task) };
        write!(formatter, "{}:{}{task}: {}", self.file, self.line, shortened(&self.text, LONGEST_TEXT))
    }
}
