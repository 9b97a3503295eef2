//! From a task's name to the shell text that its runner would run. Nothing here runs anything.
//!
//! Each format has a reader, which adds steps to a [`Planner`]. A task that calls another gets a step that starts the
//! runner again, so the shell's reader follows chains and ends cycles for all formats alike.

mod composer;
mod deno;
mod just;
mod make;
mod members;
mod mise;
mod package;
mod planner;
mod pyproject;
mod taskfile;
mod tree;
mod turbo;

pub use planner::{Plan, Planner, Step};

use crate::model::schema::TaskFormat;
use crate::model::site::Site;

/// What a runner is asked to do. The texts are encoded, since they may have holes.
#[derive(Clone, Default)]
pub struct Order {
    /// The real directory that the runner starts in.
    pub folder: String,
    /// The tasks. Where the format decides which words are tasks, as for `make` and `just`, all the operands.
    pub names: Vec<String>,
    /// The words that are handed on to the recipe.
    pub arguments: Vec<String>,
    /// The files of recipes that options name.
    pub files: Vec<String>,
    pub packages: Packages,
    /// `prebuild` and `postbuild` run around `build`.
    pub has_hooks: bool,
    /// Recipes are printed and not run, as by `make -n`.
    pub is_rehearsal: bool,
    /// A name may really be the value of an option that is not described.
    pub is_uncertain: bool,
    /// The variables that the runner is known to get.
    pub environment: Vec<(String, String)>,
}

/// The packages of a monorepo whose tasks run.
#[derive(Clone, Default, PartialEq)]
pub enum Packages {
    #[default]
    Nearest,
    Root,
    /// The members that these filters choose, or all members if there is none.
    Members(Vec<String>),
    RootAndMembers,
}

impl Order {
    fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    fn with_arguments(&self, code: &str) -> String {
        with_arguments(code, &self.arguments)
    }
}

pub fn read(format: TaskFormat, order: &Order, planner: &mut Planner) {
    let found = match format {
        TaskFormat::Package => package::read(order, planner),
        TaskFormat::Turbo => turbo::read(order, planner),
        TaskFormat::Make => make::read(order, planner),
        TaskFormat::Just => just::read(order, planner),
        TaskFormat::Taskfile => taskfile::read(order, planner),
        TaskFormat::Mise => mise::read(order, planner),
        TaskFormat::Deno => deno::read(order, planner),
        TaskFormat::Composer => composer::read(order, planner),
        TaskFormat::Poe | TaskFormat::Pdm | TaskFormat::Hatch | TaskFormat::Taskipy | TaskFormat::Rye => {
            pyproject::read(format, order, planner)
        }
    };
    if found.is_none() {
        planner.note_gap();
    }
}

/// Without arguments nothing is added, since even a blank would spoil the last line of a here-doc.
fn with_arguments(code: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { code.into() } else { format!("{} {}", code.trim_end(), quoted_words(arguments)) }
}

/// `shlex` would refuse the marks of holes.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn quoted_words(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).unwrap_or("/")
}

/// A file's name for a person: from the workspace's root, if it lies there.
pub fn from_workspace<'a>(file: &'a str, site: &Site) -> &'a str {
    site.workspace.as_ref().and_then(|root| file.strip_prefix(root)?.strip_prefix('/')).unwrap_or(file)
}

/// Text that only running could tell.
fn unknown() -> String {
    crate::model::text::Hole::Any.mark().into()
}

/// Replaces each `{{ … }}` with what `value_of` gives for the text between the braces. `{{{{` is just's way to write `{{`.
fn fill_template(text: &str, mut value_of: impl FnMut(&str) -> String) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{") {
        if let Some(after) = after.strip_prefix("{{") {
            filled.extend([before, "{{"]);
            rest = after;
            continue;
        }
        let Some((inside, after)) = after.split_once("}}") else { break };
        if filled.len() > crate::base::limits::EXPANSION.most {
            break;
        }
        filled += before;
        filled += &value_of(inside.trim());
        rest = after;
    }
    filled + rest
}
