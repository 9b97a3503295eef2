//! OpenCode.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::envelope::Session;
use super::hook::Response;
use super::payload::{Payload, ToolCall};
use super::route::Route;
use super::setup::{HookCommand, Json, Plan, Scope};
use super::{Agent, Hook, Shell, mcp, plugin, process, variable};

pub static AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    folder,
    trusts: |_| true,
    hook: Some(&OpenCode),
    shell: Some(&OpenCode),
};

/// No setting raises it.
const COMMAND_SECONDS: u32 = 120;

struct OpenCode;

fn folder(scope: &Scope) -> PathBuf {
    match scope {
        Scope::User(_) => scope.folder(".config", "XDG_CONFIG_HOME", "").join("opencode"),
        Scope::Project(root) => root.join(".opencode"),
    }
}

fn plugin_file(scope: &Scope) -> PathBuf {
    folder(scope).join("plugins/vetsh.js")
}

/// Where both exist, the one with comments has the last word.
fn settings(scope: &Scope) -> PathBuf {
    let folder = scope.project_root().map_or_else(|| folder(scope), Path::to_owned);
    Some(folder.join("opencode.jsonc")).filter(|file| file.exists()).unwrap_or_else(|| folder.join("opencode.json"))
}

impl Hook for OpenCode {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        let call = plugin::read(payload)?;
        let directory = if call.request.is_shell() { payload.optional("/arguments/workdir")? } else { None };
        let servers = payload.get("/servers").map(Vec::<String>::deserialize).transpose();
        let servers = servers.context("the hook's input has no list of names in `servers`")?.unwrap_or_default();
        // Nothing marks an MCP tool but its server's name in front.
        let readings = mcp::configured_readings(&call.request.tool, "_", &servers);
        Ok(call.read_as(readings).within(directory))
    }

    fn reply(&self, answer: &Response) -> Option<Value> {
        Some(plugin::reply(answer))
    }

    fn can_hand_over(&self) -> bool {
        true
    }

    fn route(&self, payload: &Payload) -> Route {
        plugin::route(payload)
    }

    fn rewrite(&self, reply: Option<Value>, _: &Payload, command: &str) -> Result<Value> {
        Ok(plugin::rewrite(reply, command))
    }

    fn probe(&self, command: &str) -> Value {
        plugin::probe(command)
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        plugin::set(plan, &plugin_file(scope), include_str!("plugins/opencode.js"), hook)
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        plugin::command_in(&plugin_file(scope))
    }
}

impl Shell for OpenCode {
    fn session(&self) -> Option<Session> {
        variable("OPENCODE")?;
        let id = variable("OPENCODE_PID").and_then(|id| id.parse().ok());
        Some(Session { id: None, start: process::directory_of(AGENT.name, id), timeout: Some(COMMAND_SECONDS) })
    }

    fn set_shell(&self, plan: &mut Plan, scope: &Scope, shell: Option<&Path>) -> Result<()> {
        plan.edit_json(&settings(scope), |json| json.set_shell(&["shell"], shell))
    }

    fn current_shell(&self, scope: &Scope) -> Result<Option<PathBuf>> {
        Ok(Json::read(&settings(scope))?.own_shell(&["shell"]))
    }

    fn shell_obstacle(&self, _: &Scope, _: &Path) -> Result<Option<String>> {
        Ok(Json::override_obstacle(Scope::project().iter().map(settings), &["shell"]))
    }
}
