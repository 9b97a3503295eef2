//! Variables and settings that change which code runs, as `rules/environment.toml` lists them.

use std::sync::LazyLock;

use super::Effect;
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::schema::Strings;
use crate::model::site::{Glob, Site};
use crate::model::text::Text;
use crate::model::word::Word;

pub enum Variable {
    Neutral,
    /// Its value is shell text that some program will run.
    Command,
    Unsafe,
}

/// The kind of the variable `name`, when `assignment` sets it.
pub fn variable(name: &str, assignment: &Text) -> Variable {
    let environment = built_in::environment();
    if listed(&environment.command_variables, name) {
        Variable::Command
    } else if listed(&environment.harmless_assignments, assignment.encoded()) {
        Variable::Neutral
    } else if environment.unsafe_variables.strs().any(|entry| is_unsafe(entry, name, assignment)) {
        Variable::Unsafe
    } else {
        Variable::Neutral
    }
}

/// Whether a pager or editor set to `command` does nothing worth judging.
pub fn is_idle(command: &Word) -> bool {
    matches!(command.known(), Some("" | "cat" | "true" | ":"))
}

/// The effects of `key=value`, or why they cannot be known.
pub fn setting(setting: &Word) -> Result<Vec<Effect>, String> {
    let environment = built_in::environment();
    let (key, value) = setting.text.split_once('=').unwrap_or((&setting.text, Text::new("")));
    let (key, value) = (key.encoded().to_lowercase(), setting.with_text(value));
    if listed(&environment.command_settings, &key) {
        Ok(Vec::from_iter((!is_idle(&value) && value.text != "false").then(|| Effect::runs(value))))
    } else if listed(&environment.harmless_settings, &key) {
        Ok(Vec::new())
    } else {
        Err(format!("the setting {} can change which code runs", Text::new(&key).shown()))
    }
}

/// Whether the absolute path `folder` holds installed programs.
pub fn is_program_folder(folder: &Text, site: &Site) -> bool {
    static FOLDERS: LazyLock<Vec<Glob>> =
        LazyLock::new(|| built_in::environment().program_folders.strs().map(|glob| Glob::new(glob, false)).collect());
    !folder.is_computed() && FOLDERS.iter().any(|glob| glob.names(folder, site))
}

/// An entry is a name, or `NAME=value` for a variable that only some values make unsafe.
fn is_unsafe(entry: &str, name: &str, assignment: &Text) -> bool {
    match entry.split_once('=') {
        Some((names, _)) => {
            wildcard::matches(names, name)
                && (assignment.is_computed() || wildcard::matches(entry, assignment.encoded()))
        }
        None => wildcard::matches(entry, name),
    }
}

pub fn listed(patterns: &Strings, name: &str) -> bool {
    patterns.strs().any(|pattern| wildcard::matches(pattern, name))
}
