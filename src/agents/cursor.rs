//! Cursor, from its documented protocol. It has not been run against Cursor.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::hook::Response;
use super::kept_directory::Terminal;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, flat};
use super::{Agent, Hook, mcp};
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

impl Hook for Cursor {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        let mut call = payload.call(request(payload)?, "/conversation_id")?;
        let roots = payload.get("/workspace_roots").and_then(Value::as_array).into_iter().flatten();
        let mut roots = roots.filter_map(Value::as_str).filter(|root| !root.is_empty()).map(PathBuf::from);
        if let Some(first) = roots.next() {
            call.cwd = first.join(&call.cwd);
            call.start = first;
            call.other_roots = roots.collect();
        }
        if let Some(tool) = call.request.tool.strip_prefix("MCP:") {
            call.other_readings = on_each_server(tool, &call);
        }
        if !call.request.is_shell() {
            return Ok(call);
        }
        // Unless the model picks a directory, Cursor names none, and the shell is where the last command left it.
        let picked = payload.optional("/tool_input/working_directory")?.or(payload.optional("/tool_input/cwd")?);
        let names_directory = picked.is_some() || payload.optional("/cwd")?.is_some();
        call.terminal = if names_directory { Terminal::Moved } else { Terminal::Kept };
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

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        let json = Json::read(&hooks(scope))?;
        let missing = [MCP_EVENT, TOOL_EVENT].into_iter().find(|event| flat::find(&json, event, AGENT.name).is_none());
        let fix = scope.setup_command(&AGENT, "");
        Ok(missing.map(|event| format!("it has no entry for {event}, and lets those calls by. Run `{fix}`")))
    }
}

/// Claude Code's entry gets an MCP call as `MCP:query`, without the server. It may be any of the configured ones.
fn on_each_server(tool: &str, call: &ToolCall) -> Vec<Request> {
    let projects = call.other_roots.iter().chain([&call.start]).map(|root| Scope::Project(root.clone()));
    let files = Vec::from_iter(projects.chain(Scope::user()).map(|scope| folder(&scope).join("mcp.json")));
    let request =
        |server| Request { arguments: call.request.arguments.clone(), server: Some(server), tool: tool.into() };
    mcp::servers_in(&files).into_iter().map(request).collect()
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
