//! Cursor, from its documented protocol. It has not been run against Cursor.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, flat};
use super::{Agent, Hook};
use crate::model::request::Request;

pub static AGENT: Agent =
    Agent { name: "cursor", title: "Cursor", folder, trusts: |_| true, hook: Some(&Cursor), shell: None };

const SHELL_EVENT: &str = "beforeShellExecution";
const MCP_EVENT: &str = "beforeMCPExecution";
const TOOL_EVENT: &str = "preToolUse";
/// The tools that have no event of their own. One call must not ask twice.
const OTHER_TOOLS: &str = "^(?!Shell$|MCP:)";

struct Cursor;

fn folder(scope: &Scope) -> PathBuf {
    scope.root().join(".cursor")
}

fn hooks(scope: &Scope) -> PathBuf {
    folder(scope).join("hooks.json")
}

/// Cursor also runs the hooks in Claude Code's settings, with payloads of its own.
pub fn sent(payload: &Payload) -> bool {
    payload.get("/cursor_version").is_some()
}

impl Hook for Cursor {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        let request = request(payload)?;
        let picked = match request.is_shell() {
            true => payload.optional("/tool_input/working_directory")?.or(payload.optional("/tool_input/cwd")?),
            false => None,
        };
        let mut call = payload.call(request, "/conversation_id")?;
        if let Some(root) = payload.optional("/workspace_roots/0")? {
            call.start = root.into();
            call.cwd = call.start.join(&call.cwd);
        }
        Ok(call.within(picked))
    }

    /// Cursor does not enforce "ask" for every event, and takes silence for a failure.
    fn reply(&self, answer: &Response) -> Option<Value> {
        Some(match answer {
            Response::Allow => json!({ "permission": "allow" }),
            Response::NoOpinion => json!({}),
            Response::Ask(reason) | Response::Deny(reason) => {
                json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
            }
        })
    }

    fn probe(&self, command: &str) -> Value {
        json!({ "hook_event_name": SHELL_EVENT, "command": command })
    }

    fn default_timeout(&self) -> u32 {
        30
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let entry = |matcher: Option<&str>| {
            let fields =
                [("command", json!(hook?.text())), ("timeout", json!(hook?.timeout)), ("failClosed", json!(true))];
            Some(fields.into_iter().chain(matcher.map(|matcher| ("matcher", json!(matcher)))).collect())
        };
        let entries = [(SHELL_EVENT, entry(None)), (MCP_EVENT, entry(None)), (TOOL_EVENT, entry(Some(OTHER_TOOLS)))];
        plan.edit_json(&hooks(scope), |json| flat::set(json, AGENT.name, entries))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(flat::find(&Json::read(&hooks(scope))?, SHELL_EVENT, AGENT.name))
    }
}

fn request(payload: &Payload) -> Result<Request> {
    match payload.text("/hook_event_name")? {
        SHELL_EVENT => Ok(Request::shell(payload.text("/command")?)),
        MCP_EVENT => {
            // Older releases know a server only by its address or its command.
            let server = ["/mcp_server_name", "/url", "/command"].into_iter().find_map(|key| payload.text(key).ok());
            let server = Some(server.context("the hook's input names no MCP server")?.into());
            Ok(Request {
                arguments: payload.arguments("/tool_input")?,
                server,
                tool: payload.text("/tool_name")?.into(),
            })
        }
        TOOL_EVENT | "PreToolUse" => {
            payload::native(payload.text("/tool_name")?, "Shell", payload.arguments("/tool_input")?)
        }
        "beforeReadFile" => payload::native("Read", "Shell", json!({ "file_path": payload.text("/file_path")? })),
        event => bail!("this hook is not for {event}"),
    }
}
