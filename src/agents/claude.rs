//! Claude Code.

mod beside;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

pub use beside::is_sandboxed_beside_hook;

use super::envelope::{Contents, Session, arguments_to, assigned, certain_tree, sole_command, unpiped};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::route::{Route, is_beside_hook};
use super::setup::{COMMAND_TIMEOUT_SECONDS, HookCommand, Json, Plan, Scope, groups};
use super::{Agent, Hook, Shell, mcp, process, variable};
use crate::analysis::syntax::{Chain, Connector, Form, Piece, WrittenWord};
use crate::base::folders;

pub static AGENT: Agent =
    Agent { name: "claude", title: "Claude Code", folder, trusts: |_| true, hook: Some(&Claude), shell: Some(&Claude) };

pub(super) const EVENT: &str = "PreToolUse";
const SHELL_VARIABLE: &str = "CLAUDE_CODE_SHELL";
const SHELL_KEY: [&str; 2] = ["env", SHELL_VARIABLE];
const TIMEOUT_VARIABLE: &str = "BASH_DEFAULT_TIMEOUT_MS";
const DEFAULT_COMMAND_SECONDS: u32 = 120;

struct Claude;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".claude", "CLAUDE_CONFIG_DIR", ".claude")
}

/// A project's entry goes in its uncommitted settings, since it names a path on this machine.
fn settings(scope: &Scope) -> PathBuf {
    folder(scope).join(if scope.is_project() { "settings.local.json" } else { "settings.json" })
}

impl Hook for Claude {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let server = payload.optional("/mcp_server/name")?;
        let request = payload::native(tool, "Bash", payload.arguments("/tool_input")?)?;
        let call = payload
            .call(request, "/session_id")?
            .started_in(folders::absolute("CLAUDE_PROJECT_DIR"))
            .read_as(mcp::prefixed_readings(tool, || server.into_iter().map(String::from).collect()));
        let keeps_prompt = payload.get("/tool_input/dangerouslyDisableSandbox").is_some_and(|flag| flag != false)
            || payload.optional("/permission_mode")? == Some("plan")
            || matches!(tool, "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode");
        // Unattended, "ask" blocks too, but leaves no request that the user could approve later.
        let is_attended = variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0");
        // In auto mode the user may have walked away, and a prompt would hold up the whole session until they return.
        let can_ask = is_attended && !matches!(payload.optional("/permission_mode")?, Some("auto" | "dontAsk"));
        Ok(ToolCall { can_ask, keeps_prompt, ..call })
    }

    fn reply(&self, answer: &Response) -> Option<Value> {
        answer.permission().map(|(word, reason)| decision(word, reason))
    }

    fn can_hand_over(&self) -> bool {
        true
    }

    fn route(&self, payload: &Payload) -> Route {
        beside::route(payload).unwrap_or(Route::Direct)
    }

    fn wants_shell_beside(&self) -> bool {
        cfg!(target_os = "linux")
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        plan.edit_json(&settings(scope), |json| groups::set(json, EVENT, AGENT.name, hook.map(handler)))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(groups::find(&Json::read(&settings(scope))?, EVENT, AGENT.name).map(|found| found.command))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        let shared = Scope::all()?.into_iter().map(|scope| folder(&scope).join("settings.json"));
        Ok(Json::disabling_obstacle(shared.chain(Scope::all()?.iter().map(settings)))
            .or(Json::strictness_obstacle(&settings(scope), &AGENT)?)
            .or_else(|| groups::matcher_obstacle(&settings(scope), EVENT, &AGENT, scope)))
    }
}

pub(super) fn decision(decision: &str, reason: &str) -> Value {
    let output = json!({ "hookEventName": EVENT, "permissionDecision": decision, "permissionDecisionReason": reason });
    json!({ "hookSpecificOutput": output })
}

/// For the agents of this dialect that cannot be relied on to ask.
pub(super) fn reply_without_asking(answer: &Response) -> Option<Value> {
    answer.permission().map(|(word, reason)| decision(if word == "ask" { "deny" } else { word }, reason))
}

fn handler(hook: &HookCommand) -> Value {
    // Cursor runs this entry too, and may append the call as a here-document. The braces give that to the whole line.
    let command = format!("{{ {}; }}", hook.or_block());
    json!({ "type": "command", "command": command, "timeout": hook.timeout, "onFailure": "block" })
}

impl Shell for Claude {
    fn session(&self) -> Option<Session> {
        variable("CLAUDECODE")?;
        let number = |name| variable(name)?.parse::<u32>().ok();
        Some(Session {
            id: variable("CLAUDE_CODE_SESSION_ID"),
            start: process::directory_of(AGENT.name, number("CLAUDE_PID")),
            timeout: Some(number(TIMEOUT_VARIABLE).map_or(DEFAULT_COMMAND_SECONDS, |ms| ms / 1000)),
        })
    }

    fn open(&self, text: &str) -> Option<Contents> {
        let script = certain_tree(text)?;
        let last = script.last()?;
        let names_snapshot =
            || script.iter().filter_map(sole_command).any(|line| assigned(line) == Some("SNAPSHOT_FILE"));
        evaluated_command(last)
            .or_else(|| prints_environment(last).then_some(Contents::Housekeeping("environment")))
            .or_else(|| names_snapshot().then_some(Contents::Housekeeping("snapshot")))
    }

    fn set_shell(&self, plan: &mut Plan, scope: &Scope, shell: Option<&Path>) -> Result<()> {
        let timeout = (COMMAND_TIMEOUT_SECONDS * 1000).to_string();
        plan.edit_json(&settings(scope), |json| {
            // Beside the hook, the shell does not wait for a person.
            let waits = shell.is_some_and(|shell| !is_beside_hook(shell));
            if waits || json.own_shell(&SHELL_KEY).is_some_and(|former| !is_beside_hook(&former)) {
                json.raise(&["env", TIMEOUT_VARIABLE], timeout.into(), waits)?;
            }
            json.set_shell(&SHELL_KEY, shell)
        })
    }

    fn current_shell(&self, scope: &Scope) -> Result<Option<PathBuf>> {
        Ok(Json::read(&settings(scope))?.own_shell(&SHELL_KEY))
    }

    fn variable(&self) -> Option<&'static str> {
        Some(SHELL_VARIABLE)
    }

    fn shell_obstacle(&self, scope: &Scope, shell: &Path) -> Result<Option<String>> {
        if shell.to_string_lossy().contains("bash") {
            let local =
                Scope::project().into_iter().flat_map(|own| [settings(&own), folder(&own).join("settings.json")]);
            return Ok(
                Json::override_obstacle(local, &SHELL_KEY).or(Json::strictness_obstacle(&settings(scope), &AGENT)?)
            );
        }
        let fix = scope.setup_command(&AGENT, " --mode shell");
        Ok(Some(format!("Claude Code passes over a shell whose path has no `bash` in it. Run `{fix}`")))
    }
}

/// `… && eval 'COMMAND' && pwd …`: the command, and then a note of the directory that it left the shell in.
fn evaluated_command(chain: &Chain) -> Option<Contents> {
    let (before, (Connector::And, note)) = chain.rest.split_last().map(|(last, before)| (before, last))? else {
        return None;
    };
    arguments_to("pwd", unpiped(note)?)?;
    let words = arguments_to("eval", unpiped(before.last().map_or(&chain.first, |(_, pipeline)| pipeline))?)?;
    let text = words.iter().map(unexpanded).collect::<Option<Vec<_>>>()?.join(" ");
    Some(Contents::Command { text, span: words.first()?.span.start..words.last()?.span.end })
}

/// The text of a word that bash hands to `eval` as it stands.
fn unexpanded(word: &WrittenWord) -> Option<String> {
    let expands = |piece: &Piece| matches!(piece, Piece::Bare(text) if text.contains(['*', '?', '[', '{', '~']));
    word.literal().filter(|_| !word.pieces.iter().any(expands))
}

/// `{ … } && env`.
fn prints_environment(chain: &Chain) -> bool {
    let last = chain.rest.last().and_then(|(_, pipeline)| unpiped(pipeline));
    unpiped(&chain.first).is_some_and(|first| matches!(first.form, Form::Group(_)))
        && last.and_then(|command| arguments_to("env", command)).is_some_and(<[WrittenWord]>::is_empty)
}
