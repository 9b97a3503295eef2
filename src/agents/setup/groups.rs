//! Hooks as Claude Code, Codex and Gemini CLI list them: `hooks.EVENT` holds groups, each a matcher with its handlers.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{HookCommand, Json, Scope};
use crate::agents::Agent;

pub struct Handler {
    pub group: usize,
    pub index: usize,
    pub matcher: Option<Value>,
    pub command: String,
    pub entry: Value,
}

impl Handler {
    pub fn is_for(&self, agent: &str) -> bool {
        is_own(&self.entry, agent)
    }

    /// Says so if it is called for only some tools.
    pub fn matcher_obstacle(&self, agent: &Agent, scope: &Scope) -> Option<String> {
        let matcher = self.matcher.as_ref().filter(|matcher| !matches!(matcher.as_str(), Some("" | "*" | ".*")))?;
        Some(format!("its `matcher` {matcher} lets other tools by. Run `{}`", scope.setup_command(agent, "")))
    }
}

pub fn handlers(json: &Json, event: &str) -> Vec<Handler> {
    handlers_under(json, &["hooks", event])
}

fn handlers_under(json: &Json, keys: &[&str]) -> Vec<Handler> {
    let groups = json.get(keys).unwrap_or_default();
    let mut handlers = Vec::new();
    for (group, fields) in groups.as_array().into_iter().flatten().enumerate() {
        for (index, entry) in entries(fields).iter().enumerate() {
            let (matcher, command) = (fields.get("matcher").cloned(), command(entry).into());
            handlers.push(Handler { group, index, matcher, command, entry: entry.clone() });
        }
    }
    handlers
}

pub fn find(json: &Json, event: &str, agent: &str) -> Option<Handler> {
    find_under(json, &["hooks", event], agent)
}

pub fn find_under(json: &Json, keys: &[&str], agent: &str) -> Option<Handler> {
    handlers_under(json, keys).into_iter().find(|handler| handler.is_for(agent))
}

/// Says so if vetsh's handler in `file` is called for only some tools.
pub fn matcher_obstacle(file: &Path, event: &str, agent: &Agent, scope: &Scope) -> Option<String> {
    find(&Json::read(file).ok()?, event, agent.name)?.matcher_obstacle(agent, scope)
}

/// Gives vetsh's handler a group of its own that matches every tool, or with `None` removes it.
pub fn set(json: &Json, event: &str, agent: &str, handler: Option<Value>) -> Result<()> {
    set_under(json, &["hooks", event], agent, handler)
}

/// The same for a list that stands under other keys.
pub fn set_under(json: &Json, keys: &[&str], agent: &str, handler: Option<Value>) -> Result<()> {
    let is_own_group =
        |group: &Value| !entries(group).is_empty() && entries(group).iter().all(|entry| is_own(entry, agent));
    if find_under(json, keys, agent).is_some() {
        let groups = json.list(keys)?.elements().into_iter();
        let shared = groups.filter(|group| !group.to_serde_value().is_some_and(|group| is_own_group(&group)));
        let members =
            shared.filter_map(|group| group.as_object()?.array_value("hooks")).flat_map(|list| list.elements());
        members
            .filter(|node| node.to_serde_value().is_some_and(|entry| is_own(&entry, agent)))
            .for_each(|node| node.remove());
    }
    json.put(keys, is_own_group, handler.map(|handler| json!({ "matcher": "*", "hooks": [handler] })).as_ref())
}

fn entries(group: &Value) -> &[Value] {
    group.get("hooks").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn command(entry: &Value) -> &str {
    entry.get("command").and_then(Value::as_str).unwrap_or_default()
}

fn is_own(entry: &Value, agent: &str) -> bool {
    HookCommand::is_in(command(entry), agent)
}
