//! Codex's rollouts. A call stands there as the model made it, and again as an item once it is done. What the model's
//! scripts call stands there only as an item.

use std::collections::HashSet;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Past, Place, Unreadable, claude, text};
use crate::model::request::Request;
use crate::model::word;

/// Tools that never come to the hook: the scripts themselves, and typing into a process.
const UNSEEN: [&str; 2] = ["exec", "write_stdin"];

#[derive(Default)]
pub struct Rollout {
    place: Option<Place>,
    ids: HashSet<String>,
}

/// A request, with the directory that the model picked for it.
type Call = (Request, Option<String>);

impl Rollout {
    pub fn call(&mut self, line: &Value, payload: &Value) -> Result<Option<Past>, Unreadable> {
        if let (Some("session_meta" | "turn_context"), Some(cwd)) = (text(line, "/type"), text(payload, "/cwd")) {
            let start = self.place.take().map_or(cwd.into(), |place| place.start);
            self.place = Some(Place { cwd: cwd.into(), start, is_wrapped: false });
        }
        let item = payload.get("item").filter(|_| text(payload, "/type") == Some("item_completed")).unwrap_or(payload);
        let call = match text(item, "/type").unwrap_or_default() {
            _ if text(item, "/name").is_some_and(|name| UNSEEN.contains(&name)) && server(item).is_none() => {
                return Ok(None);
            }
            "function_call" => function_call(item),
            "custom_tool_call" => custom_call(item),
            "local_shell_call" => item.get("action").and_then(|action| command(action, "/working_directory")),
            "CommandExecution" => command(item, "/cwd"),
            "McpToolCall" => mcp_call(item),
            "FileChange" => file_change(item),
            _ => return Ok(None),
        };
        let id = text(item, "/call_id").or(text(item, "/id")).unwrap_or_default();
        if !id.is_empty() && !self.ids.insert(id.into()) {
            return Ok(None);
        }
        let ((request, directory), mut place) = call.zip(self.place.clone()).ok_or(Unreadable)?;
        place.cwd.extend(directory.as_deref().map(folder));
        Ok(Some(Past { id: id.into(), request, place, logged: None }))
    }
}

fn server(item: &Value) -> Option<&str> {
    Some(text(item, "/namespace")?.strip_prefix("mcp__")?.trim_end_matches("__"))
}

fn function_call(item: &Value) -> Option<Call> {
    let (name, arguments): (_, Value) = (text(item, "/name")?, serde_json::from_str(text(item, "/arguments")?).ok()?);
    match (server(item), name) {
        (Some(server), _) => Some((Request { arguments, server: Some(server.into()), tool: name.into() }, None)),
        (None, "exec_command" | "shell" | "shell_command" | "container.exec") => command(&arguments, "/workdir"),
        (None, _) => Some((claude::request(name, &arguments)?, None)),
    }
}

fn custom_call(item: &Value) -> Option<Call> {
    Some((native(text(item, "/name")?, text(item, "/input")?), None))
}

fn native(tool: &str, input: &str) -> Request {
    Request { arguments: json!({ "command": input }), server: None, tool: tool.into() }
}

fn command(call: &Value, directory: &str) -> Option<Call> {
    let request = match call.get("cmd").or(call.get("command"))? {
        Value::String(command) => Request::shell(command),
        Value::Array(words) => match words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.as_slice() {
            [shell, "-c" | "-lc", script] if ["bash", "sh", "zsh"].contains(&word::base_name(shell)) => {
                Request::shell(script)
            }
            ["apply_patch", patch] => native("apply_patch", patch),
            words => Request::shell(&shlex::try_join(words.iter().copied()).ok()?),
        },
        _ => return None,
    };
    Some((request, text(call, directory).map(String::from)))
}

fn mcp_call(item: &Value) -> Option<Call> {
    let arguments = item.get("arguments").cloned().unwrap_or_else(|| json!({}));
    Some((Request { arguments, server: Some(text(item, "/server")?.into()), tool: text(item, "/tool")?.into() }, None))
}

/// The headers of the patch that made these changes, which is all that rules see of a patch's files.
fn file_change(item: &Value) -> Option<Call> {
    let header = |(path, change): (&String, &Value)| match (text(change, "/type"), text(change, "/move_path")) {
        (Some("delete"), _) => format!("*** Delete File: {path}\n"),
        (_, Some(target)) => format!("*** Update File: {path}\n*** Move to: {target}\n"),
        _ => format!("*** Update File: {path}\n"),
    };
    Some((native("apply_patch", &item.get("changes")?.as_object()?.iter().map(header).collect::<String>()), None))
}

fn folder(path_or_url: &str) -> PathBuf {
    let decoded = path_or_url.strip_prefix("file://").map(|path| percent_decode_str(path).decode_utf8_lossy());
    decoded.as_deref().unwrap_or(path_or_url).into()
}
