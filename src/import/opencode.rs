//! OpenCode's `permission` table, and the `permissions` list of its version 2: the last match wins.

use anyhow::Result;
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::entry::{Found, Origin, Rank, Reach, Translation};
use super::json::{self, Json};
use super::{commands, tools};
use crate::base::document::Document;
use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};

/// The permission for paths outside the workspace.
const OUTSIDE: &str = "external_directory";
const EDITORS: [&str; 5] = ["edit", "write", "multiedit", "patch", "apply_patch"];
/// Tools that search from a folder. Their patterns are about what is sought.
const SEARCHERS: [&str; 4] = ["grep", "glob", "list", "lsp"];
/// The argument that a tool's patterns are about.
const SUBJECTS: [(&str, &str); 4] =
    [("webfetch", "url"), ("websearch", "query"), ("task", "subagent_type"), ("skill", "name")];

/// A rule as it is written.
struct Written<'a> {
    offset: usize,
    tool: &'a str,
    pattern: &'a str,
    effect: Decision,
}

pub fn read(document: &Document, found: &mut Found) -> Result<()> {
    let json = Json(document);
    let root = json.root()?;
    add(&json, &root, None, found)?;
    for agents in ["agent", "agents", "mode"].into_iter().filter_map(|key| json::get(&root, key)) {
        for agent in json.object(agents)? {
            add(&json, json.object(&agent.value)?, Some(agent.name.as_str()), found)?;
        }
    }
    Ok(())
}

/// Adds the rules of one table, as a group of their own. Only within a table is it certain that the last match wins, so
/// between tables the stricter rule is taken.
fn add<'a>(json: &Json<'a>, settings: &[ObjectProp<'a>], agent: Option<&str>, found: &mut Found) -> Result<()> {
    let group = found.entries.len();
    let mut rules = rules(json, settings)?;
    if agent.is_none() {
        spell_out_outside(&mut rules);
    }
    for (priority, Written { offset, tool, pattern, effect }) in rules.into_iter().enumerate() {
        let mut origin = Origin::new(json.0, offset, format!("{effect} {tool} {pattern}"));
        if tool == "doom_loop" {
            found.leave_out(origin, "vetsh does not watch for repeated calls");
            continue;
        }
        let mut translation = translate(effect, tool, pattern);
        if let Some(agent) = agent {
            origin.text = format!("{} (agent {agent})", origin.text);
            let why = "it holds for one agent, and vetsh cannot tell who makes a call";
            // The default agent's denies stay denies.
            translation = match agent {
                "build" => translation.unconditional(effect, why),
                _ => translation.asking(effect, why),
            };
        }
        found.add(origin, effect, Rank { group, priority }, translation);
    }
    Ok(())
}

/// Adds the rule that OpenCode has built in: a path outside the workspace asks, unless a rule says otherwise. In
/// OpenCode an allow for `cat *` does not lift that. In vetsh it would beat the policy's default, so this must be a
/// rule.
fn spell_out_outside(rules: &mut Vec<Written>) {
    let decides = |rule: &Written| rule.pattern == "*" && wildcard::matches(rule.tool, OUTSIDE);
    let last = rules.iter().enumerate().rfind(|(_, rule)| decides(rule));
    let (position, offset, effect) = match (last, rules.first()) {
        (Some((_, rule)), _) if rule.tool == OUTSIDE || rule.effect == Decision::Allow => return,
        (Some((position, rule)), _) => (position + 1, rule.offset, rule.effect),
        (None, Some(first)) => (0, first.offset, Decision::Ask),
        (None, None) => return,
    };
    rules.insert(position, Written { offset, tool: OUTSIDE, pattern: "*", effect });
}

fn rules<'v, 'a>(json: &Json<'a>, settings: &'v [ObjectProp<'a>]) -> Result<Vec<Written<'v>>> {
    let written = |tool, pattern, value: &Value<'a>| {
        let effect =
            Decision::named(json.text(value)?).ok_or_else(|| json.expected(value, "`allow`, `ask` or `deny`"))?;
        anyhow::Ok(Written { offset: value.start(), tool, pattern, effect })
    };
    let mut rules = Vec::new();
    for switch in json::get(settings, "tools").map(|tools| json.object(tools)).transpose()?.unwrap_or_default() {
        let is_on = switch.value.as_boolean_lit().ok_or_else(|| json.expected(&switch.value, "true or false"))?.value;
        let effect = if is_on { Decision::Allow } else { Decision::Deny };
        rules.push(Written { offset: switch.start(), tool: switch.name.as_str(), pattern: "*", effect });
    }
    for value in ["permission", "permissions"].into_iter().filter_map(|key| json::get(settings, key)) {
        match value {
            Value::StringLit(_) => rules.push(written("*", "*", value)?),
            Value::Array(list) => {
                for item in &list.elements {
                    let keys = json.object(item)?;
                    let field = |key| json::get(keys, key).ok_or_else(|| json.expected(item, &format!("`{key}` here")));
                    rules.push(written(
                        json.text(field("action")?)?,
                        json.text(field("resource")?)?,
                        field("effect")?,
                    )?);
                }
            }
            _ => {
                for ObjectProp { name, value, .. } in json.object(value)? {
                    match value {
                        Value::Object(_) => json.object(value)?.iter().try_for_each(|inner| {
                            written(name.as_str(), inner.name.as_str(), &inner.value).map(|rule| rules.push(rule))
                        })?,
                        _ => rules.push(written(name.as_str(), "*", value)?),
                    }
                }
            }
        }
    }
    Ok(rules)
}

fn translate(effect: Decision, tool: &str, pattern: &str) -> Translation {
    match tool {
        "bash" | "shell" if effect == Decision::Allow && pattern.contains(['|', '&', ';']) => {
            Translation::none(Reach::within(SHELL, pattern), "OpenCode tries a pattern on one command at a time")
        }
        "bash" | "shell" => commands::wildcard(effect, pattern, true),
        "read" | "edit" => files(effect, tool, pattern),
        // These are older names for `edit`. They may mean nothing now, so they override nothing.
        "write" | "patch" | "multiedit" if effect != Decision::Allow => {
            Translation { reach: Reach::within("edit", "*"), ..files(effect, "edit", pattern) }
        }
        OUTSIDE => outside(effect, pattern),
        "subagent" => calls(effect, "task", pattern),
        _ => calls(effect, tool, pattern),
    }
}

fn calls(effect: Decision, tool: &str, pattern: &str) -> Translation {
    let name = if effect == Decision::Allow { tool.into() } else { tool.replace('?', "*") };
    let mut translation = tools::native(effect, &name, "bash");
    let on_servers = if tool == "*" { Vec::new() } else { tools::joined(effect, &name) };
    if !on_servers.is_empty() {
        translation.remark = None;
        translation.rules.extend(on_servers);
    }
    translation.reach.is_exact &= !tool.contains('?');
    if effect == Decision::Allow && (SEARCHERS.contains(&tool) || EDITORS.contains(&tool)) {
        // Outside the workspace OpenCode asks.
        let (read, write) = if SEARCHERS.contains(&tool) {
            (Strings::one("./"), Strings::several(&[]))
        } else {
            (Strings::several(&[]), Strings::one("./"))
        };
        translation.rules = vec![RuleSpec { tool: Strings::one(tool), read, write, ..RuleSpec::default() }];
    }
    let argument = SUBJECTS.iter().find(|(name, _)| *name == tool).map(|(_, argument)| (*argument).to_owned());
    if pattern == "*" {
        return translation;
    } else if effect == Decision::Allow && argument.is_none() {
        return translation.unconditional(effect, "vetsh does not know which argument of the call this is about");
    }
    let regex = Strings::one(format!("(?s)^{}$", commands::wildcard_regex(pattern, true)));
    let narrowed =
        |rule| RuleSpec { all: false, regex: regex.clone(), argument: argument.clone(), case_sensitive: true, ..rule };
    let mut reach = commands::wildcard_reach(&translation.reach.tool, pattern, true);
    reach.is_exact &= translation.reach.is_exact;
    Translation::new(reach, translation.rules.into_iter().map(narrowed))
}

fn files(effect: Decision, tool: &str, pattern: &str) -> Translation {
    let reach = commands::wildcard_reach(tool, pattern, true);
    let tools = if tool == "read" { Strings::one(tool) } else { Strings::several(&EDITORS) };
    let rule = match (effect, pattern) {
        (Decision::Allow, "*") => RuleSpec { tool: tools, ..on_paths(tool, "./") },
        (Decision::Allow, _) if pattern.starts_with(['/', '~', '$']) || pattern.contains("..") => {
            return Translation::none(reach, "outside the workspace this also depends on `external_directory`");
        }
        (Decision::Allow, _) => {
            RuleSpec { tool: tools, itself: true, ..on_paths(tool, &format!("./{}", glob(pattern, false))) }
        }
        (_, "*") => RuleSpec { tool: tools, all: true, ..RuleSpec::default() },
        _ => on_paths(tool, &glob(pattern, true)),
    };
    Translation::new(reach, [rule])
}

fn on_paths(tool: &str, glob: &str) -> RuleSpec {
    match tool {
        "read" => RuleSpec { read: Strings::one(glob), ..RuleSpec::default() },
        _ => RuleSpec { write: Strings::one(glob), ..RuleSpec::default() },
    }
}

/// OpenCode checks this beside a tool's own rules, so no rule for another tool overrides it.
fn outside(effect: Decision, pattern: &str) -> Translation {
    let reach = commands::wildcard_reach(OUTSIDE, pattern, true);
    if effect == Decision::Allow {
        return Translation::none(reach, "it allows nothing by itself; add `read` or `write` rules for this folder");
    }
    let glob = Strings::one(if pattern == "*" { "/".into() } else { glob(pattern, true) });
    Translation::new(
        reach,
        [RuleSpec { read: glob.clone(), write: glob, unless: Strings::one("./"), ..RuleSpec::default() }],
    )
}

/// OpenCode's `*` runs across folders, and vetsh's does not. A broad glob that is relative holds at any depth.
fn glob(pattern: &str, is_broad: bool) -> String {
    let pattern = if is_broad { pattern.trim_start_matches("./").trim_start_matches("../") } else { pattern };
    let (mut glob, mut characters) = (String::new(), pattern.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '*' => {
                while characters.next_if_eq(&'*').is_some() {}
                glob.push_str(match (glob.is_empty() || glob.ends_with('/'), characters.peek()) {
                    (true, None) => "**",
                    (true, Some(_)) => "**/*",
                    (false, Some(_)) if is_broad => "{*,*/**/*}",
                    (false, _) => "*",
                });
            }
            '[' | ']' | '{' | '}' | '!' => glob.extend(['\\', character]),
            '\\' => glob.push('/'),
            _ => glob.push(character),
        }
    }
    // The folder itself too, so that a search of it is seen.
    glob.strip_suffix("**").filter(|folder| is_broad && !folder.is_empty()).unwrap_or(&glob).into()
}
