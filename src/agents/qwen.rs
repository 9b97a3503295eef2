//! Qwen Code. Its hooks are in Claude Code's dialect, and its tools have Gemini CLI's names.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::claude::{self, EVENT};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::{HookCommand, Json, Plan, Scope, groups};
use super::{Agent, Hook, gemini, mcp};

pub static AGENT: Agent = Agent { name: "qwen", title: "Qwen Code", folder, trusts, hook: Some(&Qwen), shell: None };

const SHELL_TOOL: &str = "run_shell_command";

struct Qwen;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".qwen", "QWEN_HOME", ".qwen")
}

fn settings(scope: &Scope) -> PathBuf {
    folder(scope).join("settings.json")
}

/// Every folder is trusted until the user turns the feature on.
fn trusts(root: &Path) -> bool {
    AGENT.user_setting("settings.json", &["security", "folderTrust", "enabled"]) != Some(true.into())
        || gemini::lists_as_trusted(&AGENT, root)
}

impl Hook for Qwen {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, SHELL_TOOL, payload.arguments("/tool_input")?)?;
        let mut call = payload.call(request, "/session_id")?;
        if matches!(tool, SHELL_TOOL | "monitor") {
            call.cwd.extend(payload.optional("/tool_input/directory")?);
        }
        call.keeps_prompt = payload.optional("/permission_mode")? == Some("plan")
            || matches!(tool, "ask_user_question" | "enter_plan_mode" | "exit_plan_mode");
        let readings = mcp::prefixed_readings(tool, || servers(&call.start));
        Ok(call.read_as(readings))
    }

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
        let handler = |hook: &HookCommand| {
            // Every release reads a timeout of 1000 or more as milliseconds.
            let timeout = u64::from(hook.timeout) * 1000;
            json!({ "type": "command", "name": "vetsh", "command": hook.or_block_aloud(), "timeout": timeout })
        };
        plan.edit_json(&settings(scope), |json| groups::set(json, EVENT, AGENT.name, hook.map(handler)))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(groups::find(&Json::read(&settings(scope))?, EVENT, AGENT.name).map(|found| found.command))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(Json::disabling_obstacle(Scope::all()?.iter().map(settings))
            .or_else(|| groups::matcher_obstacle(&settings(scope), EVENT, &AGENT, scope)))
    }
}

fn servers(start: &Path) -> Vec<String> {
    let scopes = Scope::user().into_iter().chain([Scope::Project(start.into())]);
    let files = scopes.map(|scope| settings(&scope)).chain([start.join(".mcp.json")]);
    mcp::servers_in(&Vec::from_iter(files))
}
