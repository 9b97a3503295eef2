//! pi.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::envelope::Session;
use super::hook::Response;
use super::payload::{Payload, ToolCall};
use super::route::Route;
use super::setup::{HookCommand, Json, Plan, Scope};
use super::{Agent, Hook, Shell, mcp, plugin, variable};

pub static AGENT: Agent = Agent { name: "pi", title: "pi", folder, trusts, hook: Some(&Pi), shell: Some(&Pi) };

struct Pi;

fn folder(scope: &Scope) -> PathBuf {
    scope.folder(".pi/agent", "PI_CODING_AGENT_DIR", ".pi")
}

fn extension(scope: &Scope) -> PathBuf {
    folder(scope).join("extensions/vetsh.js")
}

fn settings(scope: &Scope) -> PathBuf {
    folder(scope).join("settings.json")
}

/// The decision for the nearest folder holds.
fn trusts(root: &Path) -> bool {
    let saved = |key: &str| AGENT.user_setting("trust.json", &[key])?.as_bool();
    let by_default =
        || AGENT.user_setting("settings.json", &["defaultProjectTrust"]).is_some_and(|trust| trust == "always");
    root.ancestors().find_map(|folder| saved(folder.to_str()?)).unwrap_or_else(by_default)
}

impl Hook for Pi {
    fn read(&self, payload: &Payload) -> Result<ToolCall> {
        let call = plugin::read(payload)?;
        let files = [Scope::user()?, Scope::Project(call.start.clone())].map(|scope| folder(&scope).join("mcp.json"));
        let readings = mcp::prefixed_readings(&call.request.tool, || mcp::servers_in(&files));
        let can_ask = payload.get("/attended").is_some_and(|attended| attended == true);
        Ok(ToolCall { can_ask, ..call.read_as(readings) })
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

    fn always_runs_bash(&self) -> bool {
        true
    }

    fn probe(&self, command: &str) -> Value {
        plugin::probe(command)
    }

    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()> {
        plugin::set(plan, &extension(scope), include_str!("plugins/pi.js"), hook)
    }

    fn current_hook(&self, scope: &Scope) -> Result<Option<String>> {
        plugin::command_in(&extension(scope))
    }
}

impl Shell for Pi {
    fn session(&self) -> Option<Session> {
        variable("PI_CODING_AGENT")?;
        Some(Session { id: variable("PI_SESSION_ID"), ..Session::default() })
    }

    fn set_shell(&self, plan: &mut Plan, scope: &Scope, shell: Option<&Path>) -> Result<()> {
        plan.edit_json(&settings(scope), |json| json.set_shell(&["shellPath"], shell))
    }

    fn current_shell(&self, scope: &Scope) -> Result<Option<PathBuf>> {
        Ok(Json::read(&settings(scope))?.own_shell(&["shellPath"]))
    }

    fn shell_obstacle(&self, scope: &Scope, _: &Path) -> Result<Option<String>> {
        let overridden = Json::override_obstacle(Scope::project().iter().map(settings), &["shellPath"]);
        Ok(overridden.or(Json::strictness_obstacle(&settings(scope), &AGENT)?))
    }
}
