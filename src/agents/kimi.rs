//! Kimi Code. Its hooks are in Claude Code's dialect, and only the user's config.toml lists them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::claude::{self, EVENT};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::{self, HookCommand, Plan, Scope};
use super::{Agent, Hook, mcp};

pub static AGENT: Agent =
    Agent { name: "kimi", title: "Kimi Code", folder, trusts: |_| true, hook: Some(&Kimi), shell: None };

/// Kimi Code drops every hook if one has another key, or a longer timeout.
const KEYS: [&str; 4] = ["event", "matcher", "command", "timeout"];
const LONGEST_TIMEOUT: u32 = 600;

struct Kimi;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".kimi-code", "KIMI_CODE_HOME", ".kimi-code")
}

fn config(scope: &Scope) -> PathBuf {
    folder(scope).join("config.toml")
}

impl Hook for Kimi {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, "Bash", payload.arguments("/tool_input")?)?;
        let mut call = payload.call(request, "/session_id")?;
        if let Some(command) = call.request.command()
            && let Some(picked) = payload.optional("/tool_input/cwd")?
        {
            if may_outrun_cd(command) {
                call.other_cwds.push(call.cwd.clone());
            }
            call.cwd.push(picked);
        }
        let readings = mcp::prefixed_readings(tool, || servers(&call.start));
        Ok(call.read_as(readings))
    }

    /// Kimi Code runs the call after any answer but "deny", even after "ask".
    fn reply(&self, answer: &Response) -> Option<Value> {
        claude::reply_without_asking(answer)
    }

    fn default_timeout(&self) -> u32 {
        30
    }

    fn longest_timeout(&self) -> u32 {
        LONGEST_TIMEOUT
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        if scope.is_project() {
            ensure!(hook.is_none(), "Kimi Code reads no hooks from a project. Leave out --project");
            return Ok(());
        }
        plan.edit_toml(&config(scope), |config| set_entry(config, hook))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        let own = entries(scope)?.into_iter().find(is_own);
        Ok(own.and_then(|entry| text(&entry, "command").map(String::from)))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        let entries = entries(scope)?;
        if !entries.iter().all(is_valid) {
            return Ok(Some(format!(
                "Kimi Code drops every hook, since one in {} is not valid. Each takes only the keys {}, \
                 and a timeout of at most {LONGEST_TIMEOUT}",
                config(scope).display(),
                KEYS.join(", ")
            )));
        }
        let matcher = entries.iter().find(|entry| is_own(entry)).and_then(|entry| text(entry, "matcher"));
        let narrow = matcher.filter(|matcher| !matches!(*matcher, "" | ".*"));
        let fix = scope.setup_command(&AGENT, "");
        Ok(narrow.map(|matcher| format!("its `matcher` {matcher:?} lets other tools by. Run `{fix}`")))
    }
}

/// Kimi Code runs `cd DIRECTORY && COMMAND`. In `a; b` and `a & b`, the `b` then runs even where the `cd` has not.
fn may_outrun_cd(command: &str) -> bool {
    let separators = command.replace("&&", "").replace(">&", "");
    separators.contains([';', '&', '\n']) || separators.contains("||")
}

fn servers(start: &Path) -> Vec<String> {
    let scopes = Scope::user().into_iter().chain([Scope::Project(start.into())]);
    let own = scopes.map(|scope| folder(&scope).join("mcp.json"));
    mcp::servers_in(&Vec::from_iter(own.chain(start.ancestors().map(|root| root.join(".mcp.json")))))
}

fn entries(scope: &Scope) -> Result<Vec<Table>> {
    if scope.is_project() {
        return Ok(Vec::new());
    }
    let file = config(scope);
    let text = setup::read(&file)?.unwrap_or_default();
    let unreadable = || format!("cannot read {}", file.display());
    let mut config: DocumentMut = text.trim_start_matches('\u{feff}').parse().with_context(unreadable)?;
    Ok(take_entries(&mut config).with_context(unreadable)?.into_iter().collect())
}

/// The list may be written as `[[hooks]]` tables or as `hooks = [...]`.
fn take_entries(config: &mut DocumentMut) -> Result<ArrayOfTables> {
    match config.remove("hooks") {
        Some(list) if !list.as_array().is_some_and(toml_edit::Array::is_empty) => {
            list.into_array_of_tables().ok().context("`hooks` is not a list of tables")
        }
        _ => Ok(ArrayOfTables::new()),
    }
}

fn set_entry(config: &mut DocumentMut, hook: Option<&HookCommand>) -> Result<()> {
    let mut edited = config.clone();
    let mut entries = take_entries(&mut edited)?;
    let own = Vec::from_iter(entries.iter().filter(|entry| is_own(entry)));
    let is_settled = match (hook, own.as_slice()) {
        (None, []) => true,
        (Some(hook), [entry]) => {
            text(entry, "command") == Some(&hook.or_block())
                && entry.get("timeout").and_then(Item::as_integer) == Some(hook.timeout.into())
                && entry.len() == 3
        }
        _ => false,
    };
    if is_settled {
        return Ok(());
    }
    entries.retain(|entry| !is_own(entry));
    if let Some(hook) = hook {
        let mut entry = Table::new();
        entry.insert("event", toml_edit::value(EVENT));
        entry.insert("command", toml_edit::value(hook.or_block()));
        entry.insert("timeout", toml_edit::value(i64::from(hook.timeout)));
        entries.push(entry);
    }
    edited.insert("hooks", Item::ArrayOfTables(entries));
    *config = edited;
    Ok(())
}

fn text<'a>(entry: &'a Table, key: &str) -> Option<&'a str> {
    entry.get(key)?.as_str()
}

fn is_own(entry: &Table) -> bool {
    text(entry, "event") == Some(EVENT) && HookCommand::is_in(text(entry, "command").unwrap_or_default(), AGENT.name)
}

fn is_valid(entry: &Table) -> bool {
    let fits =
        |timeout: &Item| timeout.as_integer().is_some_and(|seconds| (1..=LONGEST_TIMEOUT.into()).contains(&seconds));
    entry.iter().all(|(key, _)| KEYS.contains(&key))
        && ["event", "command"].iter().all(|key| text(entry, key).is_some_and(|value| !value.is_empty()))
        && entry.get("timeout").is_none_or(fits)
}
