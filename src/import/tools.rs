//! Names of native and MCP tools, as vetsh rules.

use super::entry::{Reach, Translation};
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};

const UNCERTAIN_NAME: &str = "vetsh cannot tell that this name means only the tools that it means to the agent";

/// Every call of the native tools that fit `name`. `shell` is what the agent calls its shell tool.
pub fn native(effect: Decision, name: &str, shell: &str) -> Translation {
    let mut rule = RuleSpec { tool: Strings::one(name), all: true, ..RuleSpec::default() };
    let described = built_in::tool(name);
    let runs_commands = name == SHELL || described.is_some_and(|tool| !tool.shell.is_empty());
    let translation = |tool, rule| Translation::new(Reach::new(tool, "*"), [rule]);
    if described.is_some_and(|tool| tool.beside_shell) {
        return match effect {
            Decision::Allow => Translation::none(Reach::new(name, "*"), "the rules on commands decide for this tool"),
            Decision::Ask | Decision::Deny => translation(name, rule),
        };
    } else if runs_commands {
        return translation(SHELL, rule).asking(effect, "vetsh takes this tool for the shell");
    } else if effect == Decision::Allow && name != "*" && !is_plain(name) {
        return Translation::none(Reach::new(name, "*"), UNCERTAIN_NAME);
    } else if name != "*" && wildcard::matches(name, shell) {
        rule.tool.0.push(SHELL.into());
        return Translation::new(Reach::within("*", "*"), [rule]);
    }
    translation(name, rule)
}

/// Every call of the tools that fit `tool`, on the servers that fit `server`.
pub fn mcp(effect: Decision, server: &str, tool: &str) -> Translation {
    let reach = Reach::new(&format!("mcp {server} {tool}"), "*");
    if effect == Decision::Allow && ![server, tool].iter().all(|name| is_plain(&name.replace('*', "_"))) {
        return Translation::none(reach, UNCERTAIN_NAME);
    }
    Translation::new(reach, [on_server(effect, server, tool)])
}

/// The rules for a name such as `git_hub_push`, which joins a server and a tool with `_`. Either may hold a `_` itself,
/// so an allow takes only the first way to split it, and a deny or ask takes every way.
pub fn joined(effect: Decision, name: &str) -> Vec<RuleSpec> {
    let reading = |(at, mark): (usize, &str)| {
        let (server, tool) = (name.get(..at)?, name.get(at + 1..)?);
        match mark {
            "*" if effect != Decision::Allow => Some(on_server(effect, &format!("{server}*"), &format!("*{tool}"))),
            "_" if !server.is_empty() && !tool.is_empty() => Some(on_server(effect, server, tool)),
            _ => None,
        }
    };
    let readings = name.match_indices(['_', '*']).filter_map(reading);
    match effect {
        Decision::Allow => readings.take(usize::from(is_plain(&name.replace('*', "_")))).collect(),
        Decision::Ask | Decision::Deny => readings.collect(),
    }
}

fn on_server(effect: Decision, server: &str, tool: &str) -> RuleSpec {
    // In an agent's rules `_` also stands for a dot or a space in the server's name, and vetsh sees the name itself.
    let server = if effect == Decision::Allow { server.into() } else { server.replace('_', "*").replace("**", "*") };
    let tool = Some(Strings::one(tool)).filter(|_| tool != "*").unwrap_or_default();
    RuleSpec { server: Some(server), tool, all: true, ..RuleSpec::default() }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || "_-.: ".contains(character))
}
