//! Codex. It takes its shell from the user database alone, so only its hook is used.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::claude::{self, EVENT};
use super::hook::Response;
use super::payload::{self, Payload, ToolCall};
use super::setup::groups::{self, Handler};
use super::setup::{HookCommand, Json, Plan, Scope};
use super::{Agent, Hook, mcp, process};
use crate::base::hash::sha256;

pub static AGENT: Agent = Agent { name: "codex", title: "Codex", folder, trusts, hook: Some(&Codex), shell: None };

const TRUSTED_EVENT: &str = "pre_tool_use";

struct Codex;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".codex", "CODEX_HOME", ".codex")
}

fn hooks(scope: &Scope) -> PathBuf {
    folder(scope).join("hooks.json")
}

fn config(scope: &Scope) -> PathBuf {
    folder(scope).join("config.toml")
}

fn trusts(root: &Path) -> bool {
    let config = Scope::user().map(|user| read_config(&config(&user))).unwrap_or_default();
    let level = || config.get("projects")?.get(root.to_str()?)?.get("trust_level")?.as_str();
    level() == Some("trusted")
}

impl Hook for Codex {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        payload.expect_event(EVENT)?;
        let tool = payload.text("/tool_name")?;
        let request = payload::native(tool, "Bash", payload.arguments("/tool_input")?)?;
        // `cwd` is the directory that the model picked for this call.
        let start = payload.optional("/transcript_path")?.and_then(first_directory);
        let call = payload.call(request, "/session_id")?;
        let call = call.started_in(start.or_else(|| Some(process::behind_hook(AGENT.name)?.directory)));
        let readings = mcp::prefixed_readings(tool, || servers(&call.start));
        let is_set = |pointer| payload.get(pointer).is_some_and(|flag| flag == true);
        let (is_review, is_remote) = (is_set("/review_only"), is_set("/tool_target_is_remote"));
        Ok(ToolCall { is_review, is_remote, ..call.read_as(readings) })
    }

    /// Codex counts "allow" and "ask" as failures of the hook, and runs the call.
    fn reply(&self, answer: &Response) -> Option<Value> {
        match answer {
            Response::Allow | Response::NoOpinion => None,
            Response::Ask(reason) | Response::Deny(reason) => Some(claude::decision("deny", reason)),
        }
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        let file = hooks(scope);
        let (before, after) = plan.edit_json(&file, |json| {
            let before = groups::handlers(json, EVENT);
            groups::set(json, EVENT, AGENT.name, hook.map(entry))?;
            Ok((before, groups::handlers(json, EVENT)))
        })?;
        plan.edit_toml(&config(&Scope::user()?), |config| record_trust(config, &file, &before, &after))
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        Ok(groups::find(&Json::read(&hooks(scope))?, EVENT, AGENT.name).map(|found| found.command))
    }

    fn hook_obstacle(&self, scope: &Scope) -> Result<Option<String>> {
        let (file, config_file) = (hooks(scope), config(&Scope::user()?));
        let Some(handler) = groups::find(&Json::read(&file)?, EVENT, AGENT.name) else { return Ok(None) };
        let config = read_config(&config_file);
        let setting = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
        let is_off = |keys: &[&str]| setting(keys).and_then(Item::as_bool) == Some(false);
        let key = trust_key(&file, &handler);
        let trusted = setting(&["hooks", "state", &key, "trusted_hash"]).and_then(Item::as_str);

        Ok(if is_off(&["features", "hooks"]) || is_off(&["features", "codex_hooks"]) {
            Some(format!("hooks are turned off under [features] in {}. Remove that line", config_file.display()))
        } else if trusted != Some(&trust_hash(&handler)) || is_off(&["hooks", "state", &key, "enabled"]) {
            let fix = scope.setup_command(&AGENT, "");
            Some(format!("Codex skips a hook that is not trusted and enabled. Run `{fix}`, or /hooks in Codex"))
        } else {
            Json::strictness_obstacle(&file, &AGENT)?.or_else(|| groups::matcher_obstacle(&file, EVENT, &AGENT, scope))
        })
    }
}

fn entry(hook: &HookCommand) -> Value {
    json!({ "type": "command", "command": hook.or_block(), "timeout": hook.timeout, "onFailure": "block" })
}

/// The directory that a session began in, from the first line of its transcript.
fn first_directory(transcript: &str) -> Option<PathBuf> {
    let line = BufReader::new(File::open(transcript).ok()?).lines().next()?.ok()?;
    Some(serde_json::from_str::<Value>(&line).ok()?.pointer("/payload/cwd")?.as_str()?.into())
}

fn servers(start: &Path) -> Vec<String> {
    let projects = start.ancestors().map(|root| Scope::Project(root.into()));
    let names = |scope| {
        let config = read_config(&config(&scope));
        Some(config.get("mcp_servers")?.as_table_like()?.iter().map(|(name, _)| name.to_owned()).collect::<Vec<_>>())
    };
    projects.chain(Scope::user()).filter_map(names).flatten().collect()
}

fn read_config(file: &Path) -> DocumentMut {
    fs::read_to_string(file).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// Codex skips a hook until the user's config.toml has its hash, under its position in its file. This records that
/// trust for vetsh's hook alone, and keeps that of the others with them when their positions change.
fn record_trust(config: &mut DocumentMut, file: &Path, before: &[Handler], after: &[Handler]) -> Result<()> {
    let is_own = |handler: &&Handler| handler.is_for(AGENT.name);
    if !before.iter().chain(after).any(|handler| is_own(&handler)) {
        return Ok(());
    }
    let keys = |handlers: &[Handler], own: bool| -> Vec<String> {
        handlers.iter().filter(|handler| is_own(handler) == own).map(|handler| trust_key(file, handler)).collect()
    };
    let state = table(table(config.as_table_mut(), "hooks")?, "state")?;
    for stale in keys(before, true).iter().filter(|key| !keys(after, true).contains(key)) {
        state.remove(stale);
    }
    let moves = keys(before, false).into_iter().zip(keys(after, false)).filter(|(from, to)| from != to);
    let moved: Vec<_> = moves.filter_map(|(from, to)| Some((to, state.remove(&from)?))).collect();
    for (key, record) in moved {
        state.insert(&key, record);
    }
    if let Some(handler) = after.iter().find(is_own) {
        let (record, hash) = (table(state, &trust_key(file, handler))?, trust_hash(handler));
        if record.get("enabled").and_then(Item::as_bool) == Some(false) {
            record.remove("enabled");
        }
        if record.get("trusted_hash").and_then(Item::as_str) != Some(&hash) {
            record.insert("trusted_hash", toml_edit::value(hash));
        }
    }
    Ok(())
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("`{key}` is not a table"))
}

fn trust_key(file: &Path, handler: &Handler) -> String {
    format!("{}:{TRUSTED_EVENT}:{}:{}", file.display(), handler.group, handler.index)
}

/// Codex hashes the entry with its defaults filled in, as compact JSON with sorted keys.
fn trust_hash(handler: &Handler) -> String {
    let mut entry = handler.entry.as_object().cloned().unwrap_or_default();
    entry.entry("async").or_insert(false.into());
    entry.entry("timeout").or_insert(Codex.default_timeout().into());
    let identity = [("event_name", json!(TRUSTED_EVENT)), ("hooks", json!([entry]))];
    let mut identity: Value =
        identity.into_iter().chain(handler.matcher.clone().map(|text| ("matcher", text))).collect();
    identity.sort_all_objects();
    format!("sha256:{}", sha256(identity.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trust_hash_is_the_one_that_codex_reports() {
        let entry = json!({ "type": "command", "command": "a", "timeout": 900 });
        let handler = Handler { group: 0, index: 0, matcher: Some("*".into()), command: "a".into(), entry };
        assert_eq!(trust_hash(&handler), "sha256:796af63fe2ad27603aa430bf3d32331c40478ffc338bc230aea78fe1af6569e2");
    }
}
