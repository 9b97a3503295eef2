//! GitHub Copilot CLI. It always runs /bin/bash, so only its hook is used.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, flat};
use super::{Agent, Hook, mcp, process};
use crate::base::folders;

pub static AGENT: Agent =
    Agent { name: "copilot", title: "Copilot CLI", folder, trusts, hook: Some(&Copilot), shell: None };

const EVENT: &str = "preToolUse";
const BUILT_IN_SERVER: &str = "github-mcp-server";

struct Copilot;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".copilot", "COPILOT_HOME", ".github")
}

fn hooks(scope: &Scope) -> PathBuf {
    folder(scope).join("hooks/vetsh.json")
}

fn trusts(root: &Path) -> bool {
    let lists = ["trustedFolders", "trusted_folders"].map(|key| AGENT.user_setting("config.json", &[key]));
    let mut folders = lists.iter().flatten().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    folders.any(|folder| root.starts_with(folder))
}

impl Hook for Copilot {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        let tool = payload.text("/toolName")?;
        let request = payload::native(tool, "bash", payload.arguments("/toolArgs")?)?;
        let call = payload.call(request, "/sessionId")?.started_in(folders::absolute("COPILOT_PROJECT_DIR"));
        let readings = if tool.contains('-') { mcp::readings(tool, "-", &servers(&call.start)?) } else { Vec::new() };
        // Headless, "ask" blocks too, but leaves no request that the user could approve later.
        let is_prompt = |word: &String| word == "-p" || word.starts_with("--prompt");
        let is_headless = process::behind_hook(AGENT.name).is_some_and(|agent| agent.arguments.iter().any(is_prompt));
        Ok(ToolCall { can_ask: !is_headless, ..call.read_as(readings) })
    }

    fn reply(&self, answer: &Response) -> Option<Value> {
        let (decision, reason) = answer.permission()?;
        Some(json!({ "permissionDecision": decision, "permissionDecisionReason": reason }))
    }

    fn probe(&self, command: &str) -> Value {
        json!({ "toolName": "bash", "toolArgs": { "command": command } })
    }

    fn default_timeout(&self) -> u32 {
        30
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let entry = hook.map(|hook| json!({ "type": "command", "bash": hook.text(), "timeoutSec": hook.timeout }));
        plan.edit_json(&hooks(scope), |json| flat::set(json, AGENT.name, [(EVENT, entry)]))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(flat::find(&Json::read(&hooks(scope))?, EVENT, AGENT.name))
    }

    fn hook_obstacle(&self, _: &Scope) -> Result<Option<String>> {
        let user = folder(&Scope::user()?);
        Ok(Json::disabling_obstacle(["settings.json", "config.json"].map(|name| user.join(name))))
    }
}

fn servers(start: &Path) -> Result<Vec<String>> {
    let files =
        [folder(&Scope::user()?).join("mcp-config.json"), start.join(".mcp.json"), start.join(".github/mcp.json")];
    Ok([mcp::servers_in(&files), vec![BUILT_IN_SERVER.into()]].concat())
}
