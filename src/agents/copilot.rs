//! GitHub Copilot CLI. It always runs /bin/bash, so only its hook is used.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::route::{self, Route};
use super::setup::{HookCommand, Json, Plan, Scope, flat};
use super::{Agent, Hook, mcp, process, variable};
use crate::base::folders;
use crate::confinement;
use crate::model::site::Strength;

pub static AGENT: Agent =
    Agent { name: "copilot", title: "Copilot CLI", folder, trusts, hook: Some(&Copilot), shell: None };

const EVENT: &str = "preToolUse";
const BUILT_IN_SERVER: &str = "github-mcp-server";
/// The oldest version that is known to run a rewritten command, and in a shell of its own.
const REWRITES_SINCE: &[u32] = &[1, 0, 102];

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
        let arguments = process::behind_hook(AGENT.name).map(|agent| agent.arguments).unwrap_or_default();
        let is_headless = arguments.iter().any(is_prompt);
        // A hook's "allow" would lift Copilot's own deny rules.
        let keeps_prompt = call.request.command().is_some_and(|command| may_deny(&arguments, command));
        // Copilot drops a rewrite when it asks, and a command that asks for one more thing must stay confined.
        let asks_for_extras = call.request.command().is_some_and(|command| command.contains("vetsh-needs"));
        Ok(ToolCall { can_ask: !is_headless && !asks_for_extras, keeps_prompt, ..call.read_as(readings) })
    }

    fn reply(&self, answer: &Response) -> Option<Value> {
        let (decision, reason) = answer.permission()?;
        Some(json!({ "permissionDecision": decision, "permissionDecisionReason": reason }))
    }

    fn can_hand_over(&self) -> bool {
        true
    }

    fn route(&self, payload: &Payload) -> Route {
        let numbers =
            |version: String| Vec::from_iter(version.split(['.', '-']).map_while(|it| it.parse::<u32>().ok()));
        let rewrites =
            variable("COPILOT_CLI_BINARY_VERSION").is_some_and(|version| *numbers(version) >= *REWRITES_SINCE);
        let is_shell = payload.get("/toolName").is_some_and(|tool| tool == "bash");
        if rewrites && is_shell { Route::Line { strength } } else { Route::Direct }
    }

    fn rewrite(&self, reply: Option<Value>, payload: &Payload, command: &str) -> Result<Value> {
        Ok(route::reply_with(reply, "modifiedArgs", route::arguments_with(payload, "/toolArgs", command)?))
    }

    fn always_runs_bash(&self) -> bool {
        true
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
        let mut files = vec![user.join("settings.json"), user.join("config.json")];
        // A repository's switch turns off the user's hooks too.
        if let Ok(project) = Scope::project() {
            for folder in [".github/copilot", ".claude"].map(|folder| project.root().join(folder)) {
                files.extend([folder.join("settings.json"), folder.join("settings.local.json")]);
            }
        }
        Ok(Json::disabling_obstacle(files))
    }
}

/// Whether Copilot was started with a rule, such as `--deny-tool 'shell(git push)'`, whose words are all in the command.
fn may_deny(arguments: &[String], command: &str) -> bool {
    let mut is_denial = false;
    for argument in arguments {
        if argument.starts_with('-') {
            is_denial = argument.starts_with("--deny-tool");
        }
        for rule in argument.trim_start_matches("--deny-tool=").split(',').filter(|_| is_denial) {
            let Some(pattern) = rule.trim().strip_prefix("shell") else { continue };
            if pattern.split(['(', ')', ':', '*', ' ']).all(|word| command.contains(word)) {
                return true;
            }
        }
    }
    false
}

/// In Copilot's own sandbox the wrapper could not spend its ticket.
fn strength() -> Strength {
    static FOUND: OnceLock<Strength> = OnceLock::new();
    let has_sandbox = |file| AGENT.user_setting(file, &["sandbox", "enabled"]) == Some(true.into());
    *FOUND.get_or_init(|| {
        let is_sandboxed = has_sandbox("settings.json") || has_sandbox("config.json");
        if is_sandboxed { Strength::Nothing } else { confinement::of_machine() }
    })
}

fn servers(start: &Path) -> Result<Vec<String>> {
    let files =
        [folder(&Scope::user()?).join("mcp-config.json"), start.join(".mcp.json"), start.join(".github/mcp.json")];
    Ok([mcp::servers_in(&files), vec![BUILT_IN_SERVER.into()]].concat())
}
