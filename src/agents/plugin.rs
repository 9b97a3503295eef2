//! The plugins through which OpenCode and pi, which have no command hooks, call `vetsh hook`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::route::{self, Route};
use super::setup::{self, HookCommand, Plan};
use crate::confinement;

const BRIDGE: &str = include_str!("plugins/bridge.js");
const IMPORT: &str = "import { judge } from \"./bridge.js\";\n";
const COMMAND: &str = "const COMMAND = ";
const TICKET_LINE: &str = "\"exec vetsh hook --ticket\"";

/// Plans one file that holds the plugin, the bridge that it imports, and the command that the bridge runs.
pub fn set(plan: &mut Plan, file: &Path, source: &str, hook: Option<&HookCommand>) -> Result<()> {
    let line_start = hook.map(HookCommand::ticket_line_start).transpose()?;
    let source = source.replace(TICKET_LINE, &json!(line_start).to_string());
    let text = hook.map(|hook| {
        let line = |line: &str| match line.starts_with(COMMAND) {
            true => format!("{COMMAND}{};\n", json!(hook.words())),
            // OpenCode takes every export for a plugin.
            false => format!("{}\n", line.trim_start_matches("export ")),
        };
        let bridge: String = BRIDGE.lines().map(line).collect();
        format!("// {}\n{bridge}\n{}", setup::SIGNATURE, source.replace(IMPORT, "").trim_start())
    });
    plan.write_own(file, text)
}

/// The command that the plugin in `file` runs, as shell text.
pub fn command_in(file: &Path) -> Result<Option<String>> {
    let text = setup::read(file)?.unwrap_or_default();
    let words = text.lines().find_map(|line| line.strip_prefix(COMMAND)?.strip_suffix(';'));
    let words: Option<Vec<String>> = words.and_then(|words| serde_json::from_str(words).ok());
    Ok(words.and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok()))
}

pub fn read(payload: &Payload) -> Result<ToolCall> {
    payload.call(payload::native(payload.text("/tool")?, "bash", payload.arguments("/arguments")?)?, "/session")
}

pub fn reply(answer: &Response) -> Value {
    match answer {
        Response::Allow | Response::NoOpinion => json!({ "decision": "allow" }),
        Response::Ask(reason) => json!({ "decision": "ask", "reason": reason }),
        Response::Deny(reason) => json!({ "decision": "deny", "reason": reason }),
    }
}

/// A plugin from an earlier `setup` would not apply the rewrite.
pub fn route(payload: &Payload) -> Route {
    let rewrites = payload.get("/rewrites").is_some_and(|flag| flag == true);
    if rewrites { Route::Line { strength: confinement::of_machine } } else { Route::Direct }
}

pub fn rewrite(reply: Option<Value>, command: &str) -> Value {
    route::reply_with(reply, "command", command.into())
}

pub fn probe(command: &str) -> Value {
    json!({ "tool": "bash", "arguments": { "command": command } })
}
