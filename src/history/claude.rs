//! Claude Code's transcripts: a message on each line, with the tool calls among its blocks.

use std::path::PathBuf;

use serde_json::Value;

use super::{Past, Place, Unreadable, text};
use crate::model::request::Request;

/// How releases that do not mark a refusal word it to the model.
const REFUSAL: &str = "The user doesn't want to";

#[derive(Default)]
pub struct Transcript {
    start: Option<PathBuf>,
}

impl Transcript {
    pub fn calls(&mut self, line: &Value) -> Result<Vec<Past>, Unreadable> {
        let cwd = text(line, "/cwd").map(PathBuf::from);
        self.start = self.start.take().or(cwd.clone());
        let call = |block: &Value| {
            let place =
                Place { cwd: cwd.clone().or(self.start.clone())?, start: self.start.clone()?, is_wrapped: false };
            let request = request(text(block, "/name")?, block.get("input")?)?;
            Some(Past { id: text(block, "/id").unwrap_or_default().into(), request, place, logged: None })
        };
        blocks(line, "tool_use").map(|block| call(block).ok_or(Unreadable)).collect()
    }
}

/// The ids of the calls that, on this line, the person turned down at Claude Code's own prompt.
pub fn refusals(line: &Value) -> impl Iterator<Item = &str> {
    let is_marked = text(line, "/toolDenialKind") == Some("user-rejected");
    let is_worded = |block: &Value| {
        text(block, "/content").or(text(block, "/content/0/text")).is_some_and(|result| result.starts_with(REFUSAL))
    };
    let refused = blocks(line, "tool_result").filter(move |block| is_marked || is_worded(block));
    refused.filter_map(|block| text(block, "/tool_use_id"))
}

fn blocks<'a>(line: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let blocks = line.pointer("/message/content").and_then(Value::as_array).into_iter().flatten();
    blocks.filter(move |block| text(block, "/type") == Some(kind))
}

pub fn request(name: &str, arguments: &Value) -> Option<Request> {
    if name == "Bash" {
        return text(arguments, "/command").map(Request::shell);
    }
    let on_server = name.strip_prefix("mcp__").and_then(|name| name.split_once("__"));
    let (server, tool) = on_server.map_or((None, name), |(server, tool)| (Some(server.into()), tool));
    Some(Request { arguments: arguments.clone(), server, tool: tool.into() })
}
