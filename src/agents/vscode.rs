//! VS Code's own agent, from its documented protocol. It has not been run against VS Code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::claude::{self, EVENT};
use super::hook::Response;
use super::kept_directory::Terminal;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, flat};
use super::{Agent, Hook, mcp};

pub static AGENT: Agent =
    Agent { name: "vscode", title: "VS Code", folder, trusts: |_| true, hook: Some(&VsCode), shell: None };

/// Copilot CLI reads the same folders, so the entry is in its format, which VS Code also takes.
const ENTRY_EVENT: &str = "preToolUse";
const SHELL_TOOL: &str = "run_in_terminal";
/// How much of a server's name goes into the names of its tools.
const SERVER_NAME_LENGTH: usize = 13;

struct VsCode;

fn folder(scope: &Scope) -> PathBuf {
    if cfg!(target_os = "macos") && !scope.is_project() {
        return scope.root().join("Library/Application Support/Code/User");
    }
    scope.folder(".config", "XDG_CONFIG_HOME", "").join(if scope.is_project() { ".vscode" } else { "Code/User" })
}

/// As the setting `chat.hookFilesLocations` spells it.
fn hook_folder(scope: &Scope) -> &'static str {
    if scope.is_project() { ".github/hooks" } else { "~/.copilot/hooks" }
}

fn hooks(scope: &Scope) -> PathBuf {
    scope.root().join(hook_folder(scope).trim_start_matches("~/")).join("vetsh-vscode.json")
}

impl Hook for VsCode {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, SHELL_TOOL, payload.arguments("/tool_input")?)?;
        let session = if payload.get("/session_id").is_some() { "/session_id" } else { "/sessionId" };
        let call = payload.call(request, session)?;
        let is_background = payload.get("/tool_input/isBackground").is_some_and(|flag| flag != false)
            || payload.get("/tool_input/mode").is_some_and(|mode| mode != "sync");
        let terminal = if is_background { Terminal::Either } else { Terminal::Kept };
        let terminal = if call.request.is_shell() { terminal } else { Terminal::Fresh };
        let readings = tool.strip_prefix("mcp_").map(|name| readings(name, &call.start)).unwrap_or_default();
        Ok(ToolCall { terminal, ..call.read_as(readings) })
    }

    /// Nothing tells a hook whether VS Code is set to answer its own prompts, so it is never left to ask.
    fn reply(&self, answer: &Response) -> Option<Value> {
        claude::reply_without_asking(answer)
    }

    fn shell_tool(&self) -> &'static str {
        SHELL_TOOL
    }

    fn default_timeout(&self) -> u32 {
        30
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let entry = hook.map(|hook| json!({ "type": "command", "bash": hook.or_block(), "timeoutSec": hook.timeout }));
        plan.edit_json(&hooks(scope), |json| flat::set(json, AGENT.name, [(ENTRY_EVENT, entry)]))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(flat::find(&Json::read(&hooks(scope))?, ENTRY_EVENT, AGENT.name))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        for file in Scope::all()?.iter().map(|scope| folder(scope).join("settings.json")) {
            for keys in [&["chat.useHooks"][..], &["chat.hookFilesLocations", hook_folder(scope)]] {
                if Json::read(&file).is_ok_and(|json| json.is(keys, false)) {
                    let setting = keys.join(": ");
                    return Ok(Some(format!("`{setting}` turns the hook off. Remove it from {}", file.display())));
                }
            }
        }
        Ok(None)
    }
}

/// `name` is the start of the server's name in lower case, `_`, and the tool.
fn readings(name: &str, start: &Path) -> Vec<(String, String)> {
    let scopes = Scope::user().into_iter().chain([Scope::Project(start.into())]);
    let files = Vec::from_iter(scopes.map(|scope| folder(&scope).join("mcp.json")));
    let mut readings = Vec::new();
    for server in mcp::names_under("servers", &files) {
        let shortened: String = server.to_lowercase().chars().take(SERVER_NAME_LENGTH).collect();
        let tools = mcp::configured_readings(name, "_", &[shortened]).into_iter();
        readings.extend(tools.map(|(_, tool)| (server.clone(), tool)));
    }
    if readings.is_empty() { mcp::readings(name, "_", &[]) } else { readings }
}
