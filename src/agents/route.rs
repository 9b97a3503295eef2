//! How a command that the hook lets through reaches the wrapper, which confines it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::payload::Payload;
use crate::model::site::Strength;

/// What follows the program's name in a ticket line, before the id. A guard rule denies `vetsh hook` to the model.
pub const TICKET_WORDS: [&str; 2] = ["hook", "--ticket"];
/// In vetsh's configuration folder. By this path the wrapper knows that a hook has seen the command first.
pub(super) const SHELL_BESIDE_HOOK: &str = "beside-hook/bash";

pub enum Route {
    /// The agent starts it, unconfined.
    Direct,
    /// The wrapper is the shell of the agent's process `holder`.
    Shell { holder: String, command: String, strength: fn() -> Strength },
    /// The tool may have `holder` start its shell without a word to the hook.
    Unannounced { holder: String },
    /// The hook can put a ticket line before the command.
    Line { strength: fn() -> Strength },
}

pub(super) fn is_beside_hook(shell: &Path) -> bool {
    shell.ends_with(SHELL_BESIDE_HOOK)
}

/// A ticket line up to its id. It replaces the agent's shell, so the command below it never runs there, even if vetsh is
/// missing. The command stays below it for the agent's own rules and prompt.
pub(super) fn line_start(program: &str) -> Result<String> {
    Ok(format!("exec {} {}", shlex::try_quote(program)?, TICKET_WORDS.join(" ")))
}

pub fn with_line(id: &str, command: &str) -> Result<String> {
    // The agent's rule for the line names vetsh as its hook's entry does.
    let as_called = env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
    let program = as_called.map_or_else(env::current_exe, Ok)?;
    Ok(format!("{} {id}\n{command}", line_start(program.to_str().context("vetsh's path is not UTF-8")?)?))
}

/// The id and the command, if the text starts with a ticket line. A model may copy one from its earlier calls.
pub fn without_line(text: &str) -> Option<(&str, &str)> {
    let (line, command) = text.strip_prefix("exec ")?.split_once('\n')?;
    let (start, id) = line.rsplit_once(' ')?;
    matches!(shlex::split(start)?.as_slice(), [_, words @ ..] if words == TICKET_WORDS).then_some((id, command))
}

/// All the tool's arguments, with another command.
pub(super) fn arguments_with(payload: &Payload, pointer: &str, command: &str) -> Result<Value> {
    let mut arguments = payload.arguments(pointer)?;
    arguments.as_object_mut().context("the tool has no arguments")?.insert("command".into(), command.into());
    Ok(arguments)
}

/// Adds a field to a reply, which may have been empty.
pub(super) fn reply_with(reply: Option<Value>, key: &str, value: Value) -> Value {
    let mut fields = if let Some(Value::Object(fields)) = reply { fields } else { serde_json::Map::new() };
    fields.insert(key.into(), value);
    fields.into()
}
