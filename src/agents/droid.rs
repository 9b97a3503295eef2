//! Factory Droid. Its hooks are in Claude Code's dialect.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::claude::{self, EVENT};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, groups};
use super::{Agent, Hook, mcp};
use crate::base::folders;

pub static AGENT: Agent =
    Agent { name: "droid", title: "Factory Droid", folder, trusts: |_| true, hook: Some(&Droid), shell: None };

const SHELL_TOOL: &str = "Execute";
const MCP_SEPARATOR: &str = "___";
const OFF_SWITCH: &str = "hooksDisabled";

struct Droid;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder("", "FACTORY_HOME_OVERRIDE", "").join(".factory")
}

/// Droid reads the older `hooks/hooks.json` only while there is no `hooks.json`.
fn hooks(scope: &Scope) -> PathBuf {
    let (current, older) = (folder(scope).join("hooks.json"), folder(scope).join("hooks/hooks.json"));
    if !current.exists() && older.exists() { older } else { current }
}

fn settings(scope: &Scope) -> PathBuf {
    folder(scope).join("settings.json")
}

/// The file and the keys of the list that Droid reads. A new list in hooks.json would hide the user's in settings.json.
fn list(scope: &Scope) -> Result<(PathBuf, &'static [&'static str])> {
    let (in_hooks, in_settings): (&[&str], &[&str]) = (&[EVENT], &["hooks", EVENT]);
    if Json::read(&hooks(scope))?.get(in_hooks).is_none() && Json::read(&settings(scope))?.get(in_settings).is_some() {
        return Ok((settings(scope), in_settings));
    }
    Ok((hooks(scope), in_hooks))
}

impl Hook for Droid {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, SHELL_TOOL, payload.arguments("/tool_input")?)?;
        let mut call = payload.call(request, "/session_id")?.started_in(folders::absolute("FACTORY_PROJECT_DIR"));
        call.keeps_prompt =
            payload.optional("/permission_mode")? == Some("spec") || matches!(tool, "AskUser" | "ExitSpecMode");
        if !tool.contains(MCP_SEPARATOR) {
            return Ok(call);
        }
        let readings = mcp::readings(tool, MCP_SEPARATOR, &servers(&call.start));
        Ok(call.read_as(readings))
    }

    /// Droid takes "ask" for no opinion, and then runs what its own autonomy level allows.
    fn reply(&self, answer: &Response) -> Option<Value> {
        claude::reply_without_asking(answer)
    }

    fn shell_tool(&self) -> &'static str {
        SHELL_TOOL
    }

    fn default_timeout(&self) -> u32 {
        60
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let handler =
            hook.map(|hook| json!({ "type": "command", "command": hook.or_block(), "timeout": hook.timeout }));
        let (file, keys) = list(scope)?;
        plan.edit_json(&file, |json| groups::set_under(json, keys, AGENT.name, handler))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(own_handler(scope)?.map(|found| found.command))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        for scope in Scope::all()? {
            for (file, keys) in [(hooks(&scope), &[OFF_SWITCH][..]), (settings(&scope), &["hooks", OFF_SWITCH])] {
                if Json::read(&file).is_ok_and(|json| json.is(keys, true)) {
                    return Ok(Some(format!("`{OFF_SWITCH}` turns the hook off. Remove it from {}", file.display())));
                }
            }
        }
        Ok(own_handler(scope)?.and_then(|handler| handler.matcher_obstacle(&AGENT, scope)))
    }
}

fn own_handler(scope: &Scope) -> Result<Option<groups::Handler>> {
    let (file, keys) = list(scope)?;
    Ok(groups::find_under(&Json::read(&file)?, keys, AGENT.name))
}

fn servers(start: &Path) -> Vec<String> {
    let scopes = start.ancestors().map(|root| Scope::Project(root.into())).chain(Scope::user());
    mcp::servers_in(&Vec::from_iter(scopes.map(|scope| folder(&scope).join("mcp.json"))))
}
