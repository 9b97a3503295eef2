//! Gemini CLI.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use serde_json::{Value, json};

use super::envelope::{Contents, Session, arguments_to, assigned, certain_tree, sole_command};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::route::{self, Route};
use super::setup::{COMMAND_TIMEOUT_SECONDS, HookCommand, Json, Plan, SIGNATURE, Scope, groups, launcher};
use super::{Agent, Hook, Shell, mcp, process, variable};
use crate::analysis::syntax::Form;
use crate::base::folders;
use crate::confinement;
use crate::model::site::Strength;

pub static AGENT: Agent =
    Agent { name: "gemini", title: "Gemini CLI", folder, trusts, hook: Some(&Gemini), shell: Some(&Gemini) };

const EVENT: &str = "BeforeTool";
const TIMEOUT_KEY: [&str; 3] = ["tools", "shell", "inactivityTimeout"];
const SANDBOX_KEY: [&str; 2] = ["security", "toolSandboxing"];
const SYSTEM_SETTINGS: &str = "/etc/gemini-cli/settings.json";
const DEFAULT_COMMAND_SECONDS: u32 = 300;

struct Gemini;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder("", "GEMINI_CLI_HOME", "").join(".gemini")
}

fn settings(scope: &Scope) -> PathBuf {
    folder(scope).join("settings.json")
}

fn line_policy(scope: &Scope) -> PathBuf {
    folder(scope).join("policies/vetsh.toml")
}

/// Gemini judges each command of a call by itself, so with this the user's rules decide as if there were no ticket line.
/// Yolo mode needs no rule, and with one Gemini would refuse a redirect there.
fn rule_for_line(hook: &HookCommand) -> Result<String> {
    let start = toml_edit::Value::from(hook.ticket_line_start()?);
    Ok(format!(
        r#"# {SIGNATURE}
[[rule]]
toolName = "run_shell_command"
commandPrefix = {start}
decision = "allow"
priority = 999
modes = ["default", "autoEdit"]
"#
    ))
}

/// Without its rule the ticket line would make Gemini ask, and in Gemini's own sandbox no ticket can be spent.
fn strength() -> Strength {
    static FOUND: OnceLock<Strength> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let project = folders::absolute("GEMINI_PROJECT_DIR").map(Scope::Project);
        let scopes = Vec::from_iter(Scope::user().into_iter().chain(project));
        let has_rule = scopes.iter().any(|scope| line_policy(scope).exists());
        let mut files = scopes.iter().map(settings).chain([SYSTEM_SETTINGS.into()]);
        let has_sandbox = files.any(|file| Json::read(&file).is_ok_and(|json| json.is(&SANDBOX_KEY, true)));
        if has_rule && !has_sandbox { confinement::of_machine() } else { Strength::Nothing }
    })
}

fn trusts(root: &Path) -> bool {
    AGENT.user_setting("settings.json", &["security", "folderTrust", "enabled"]) == Some(false.into())
        || lists_as_trusted(&AGENT, root)
}

/// Qwen Code keeps the same list.
pub(super) fn lists_as_trusted(agent: &Agent, root: &Path) -> bool {
    let levels = agent.user_setting("trustedFolders.json", &[]).unwrap_or_default();
    let covers = |(folder, level): (&String, &Value)| match level.as_str() {
        Some("TRUST_FOLDER") => root.starts_with(folder),
        Some("TRUST_PARENT") => Path::new(folder).parent().is_some_and(|parent| root.starts_with(parent)),
        _ => false,
    };
    levels.get(&*root.to_string_lossy()).is_none_or(|level| level != "DO_NOT_TRUST")
        && levels.as_object().into_iter().flatten().any(covers)
}

impl Hook for Gemini {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, "run_shell_command", payload.arguments("/tool_input")?)?;
        let call = payload.call(request, "/session_id")?.started_in(folders::absolute("GEMINI_PROJECT_DIR"));
        let readings = if payload.get("/mcp_context").is_some() {
            vec![(payload.text("/mcp_context/server_name")?.into(), payload.text("/mcp_context/tool_name")?.into())]
        } else {
            tool.strip_prefix("mcp_").map(|name| mcp::readings(name, "_", &[])).unwrap_or_default()
        };
        let directory = if call.request.is_shell() { payload.optional("/tool_input/dir_path")? } else { None };
        Ok(call.read_as(readings).within(directory))
    }

    /// Headless, Gemini hangs on "ask", and it does not tell a hook which mode it is in.
    fn reply(&self, answer: &Response) -> Option<Value> {
        match answer {
            Response::Allow => Some(json!({ "decision": "allow" })),
            Response::NoOpinion => None,
            Response::Ask(reason) | Response::Deny(reason) => Some(json!({ "decision": "deny", "reason": reason })),
        }
    }

    fn can_hand_over(&self) -> bool {
        true
    }

    fn route(&self, _: &Payload) -> Route {
        Route::Line { strength }
    }

    fn rewrite(&self, reply: Option<Value>, payload: &Payload, command: &str) -> Result<Value> {
        let input = route::arguments_with(payload, "/tool_input", command)?;
        Ok(route::reply_with(reply, "hookSpecificOutput", json!({ "hookEventName": EVENT, "tool_input": input })))
    }

    fn always_runs_bash(&self) -> bool {
        true
    }

    fn shell_tool(&self) -> &'static str {
        "run_shell_command"
    }

    fn default_timeout(&self) -> u32 {
        60
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let handler = |hook: &HookCommand| {
            let command = hook.or_block_aloud();
            json!({ "type": "command", "name": "vetsh", "command": command, "timeout": u64::from(hook.timeout) * 1000 })
        };
        plan.write_own(&line_policy(scope), hook.map(rule_for_line).transpose()?)?;
        plan.edit_json(&settings(scope), |json| groups::set(json, EVENT, AGENT.name, hook.map(handler)))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(groups::find(&Json::read(&settings(scope))?, EVENT, AGENT.name).map(|found| found.command))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        let disables = |json: Json| {
            let disabled = json.get(&["hooksConfig", "disabled"]).unwrap_or_default();
            json.is(&["hooksConfig", "enabled"], false) || disabled.to_string().contains("vetsh")
        };
        let file = Scope::all()?.iter().map(settings).find(|file| Json::read(file).is_ok_and(disables));
        let disabled =
            file.map(|file| format!("`hooksConfig` turns the hook off. Remove that from {}", file.display()));
        Ok(disabled.or_else(|| groups::matcher_obstacle(&settings(scope), EVENT, &AGENT, scope)))
    }

    fn needs_trusted_folder(&self) -> bool {
        true
    }
}

impl Shell for Gemini {
    fn session(&self) -> Option<Session> {
        variable("GEMINI_CLI")?;
        let configured = || AGENT.user_setting("settings.json", &TIMEOUT_KEY)?.as_u64()?.try_into().ok();
        let timeout = Some(configured().unwrap_or(DEFAULT_COMMAND_SECONDS)).filter(|seconds| *seconds > 0);
        Some(Session { id: None, start: process::directory_of(AGENT.name, None), timeout })
    }

    /// `shopt …; file=…; ( trap … ⏎ COMMAND ⏎ ); status=$?; exit $status`. The command is pasted in unquoted, so it can
    /// close the subshell. What it then adds makes the script longer than this shape.
    fn open(&self, text: &str) -> Option<Contents> {
        let script = certain_tree(text)?;
        let commands = script.iter().map(sole_command).collect::<Option<Vec<_>>>()?;
        let [options, file, subshell, status, exit] = commands.as_slice() else { return None };
        arguments_to("shopt", options).and(assigned(file)).and(assigned(status)).and(arguments_to("exit", exit))?;
        let (Form::Subshell(body), []) = (&subshell.form, subshell.redirects.as_slice()) else { return None };
        let trap = sole_command(body.first()?)?;
        arguments_to("trap", trap)?;
        let command = text.get(trap.span.end..subshell.span.end)?.strip_prefix('\n')?.strip_suffix("\n)")?;
        let span = trap.span.end + 1..trap.span.end + 1 + command.len();
        // Alone, a last backslash is part of a word. Here it would join the next line.
        (!command.ends_with('\\')).then(|| Contents::Command { text: command.into(), span })
    }

    /// Gemini runs the first `bash` on PATH, and no setting changes PATH.
    fn set_shell(&self, plan: &mut Plan, scope: &Scope, shell: Option<&Path>) -> Result<()> {
        if shell.is_some() || self.current_shell(scope)?.is_some() {
            let timeout = COMMAND_TIMEOUT_SECONDS.into();
            plan.edit_json(&settings(scope), |json| json.raise(&TIMEOUT_KEY, timeout, shell.is_some()))?;
        }
        launcher::set(plan, scope, &AGENT, shell, r#"PATH="${shell%/*}:$PATH""#)
    }

    fn current_shell(&self, scope: &Scope) -> Result<Option<PathBuf>> {
        launcher::shell_of(scope, &AGENT)
    }
}
