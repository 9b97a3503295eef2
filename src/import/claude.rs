//! Claude Code's `permissions`: deny beats ask beats allow, as in vetsh.

mod sandbox;

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::common::Ranged;

use super::entry::{Found, Origin, Rank, Reach, Translation};
use super::json::{self, Json};
use super::{commands, tools};
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};

const READERS: [&str; 3] = ["Read", "Grep", "Glob"];
const EDITORS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/// A deny or ask for `Read` holds for these too.
const OTHER_READERS: [&str; 5] = ["LSP", "LS", "NotebookRead", "Artifact", "SendUserFile"];
/// No allow rule lifts Claude Code's prompt for a write to these.
const PROTECTED_PATHS: [&str; 7] = [
    ".{git,vscode,idea,husky,cargo,devcontainer,yarn,mvn,config/git}",
    // All of `.claude` but `worktrees`.
    ".claude/{[!w]*,w[!o]*,wo[!r]*,wor[!k]*,work[!t]*}",
    ".{gitconfig,gitmodules,mcp.json,claude.json,devcontainer.json,ripgreprc,envrc,profile}",
    ".{bashrc,bash_profile,bash_login,bash_aliases,bash_logout,zshrc,zprofile,zshenv,zlogin,zlogout}",
    ".{npmrc,yarnrc,yarnrc.yml,pnp.cjs,pnp.loader.mjs,pnpmfile.cjs,bunfig.toml,bazelrc,bazelversion,bazeliskrc}",
    "{.pre-commit-config.yaml,lefthook.yml,lefthook.yaml,.lefthook.yml,.lefthook.yaml}",
    "{bunfig.toml,pyrightconfig.json,gradle-wrapper.properties,maven-wrapper.properties}",
];
/// Options of a Bash call that a rule can name in place of a command.
const SHELL_OPTIONS: [&str; 2] = ["run_in_background:", "dangerouslyDisableSandbox:"];

pub fn read(document: &Document, found: &mut Found) -> Result<()> {
    let json = Json(document);
    let root = json.root()?;
    let anchor = anchor(Path::new(&document.name))?;
    if let Some(settings) = json::get(&root, "sandbox") {
        sandbox::read(&json, settings, &anchor, found)?;
    }
    let Some(permissions) = json::get(&root, "permissions") else { return Ok(()) };
    for property in json.object(permissions)? {
        let (key, value) = (property.name.as_str(), &property.value);
        let Some(effect) = Decision::named(key) else {
            let origin = Origin::new(document, property.start(), key);
            let is_on = value.as_boolean_lit().is_some_and(|switch| switch.value);
            match (key, value.as_string_lit().map(|text| text.value.as_ref())) {
                ("defaultMode", Some("dontAsk")) => found.refuses_the_rest = true,
                ("blockWritesOutsideWorkingDirectories", _) if is_on => {
                    let rule = RuleSpec { unless: Strings::one("./"), ..edits(&EDITORS, "/") };
                    let translation = Translation::new(Reach::within("outside", "*"), [rule]);
                    found.add(origin, Decision::Deny, Rank::default(), translation);
                }
                ("defaultMode", Some("default")) => {}
                ("defaultMode", _) => found.leave_out(origin, "vetsh has no modes; what no rule matches asks"),
                _ => found.leave_out(origin, "vetsh has no such setting"),
            }
            continue;
        };
        for item in json.list(value)? {
            let rule = json.text(item)?.trim();
            let translation = translate(effect, rule, &anchor);
            let translation = translation.ok_or_else(|| json.expected(item, "`Tool` or `Tool(pattern)`"))?;
            found.add(
                Origin::new(document, item.start(), format!("{effect} {rule}")),
                effect,
                Rank::default(),
                translation,
            );
        }
    }
    Ok(())
}

/// Where a path with one leading slash starts: at the project for its settings, and else beside the file.
fn anchor(file: &Path) -> Result<String> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().context("the settings are not in a folder")?;
    let home = crate::base::folders::home()?;
    let project = folder.parent().filter(|parent| folder.ends_with(".claude") && *parent != home);
    Ok(project.unwrap_or(folder).to_string_lossy().replace(['*', '?', '[', '{'], "\0"))
}

fn translate(effect: Decision, rule: &str, anchor: &str) -> Option<Translation> {
    let (tool, pattern) = match rule.split_once('(') {
        Some((tool, rest)) => (tool.trim(), rest.strip_suffix(')')?.trim().replace(r"\(", "(").replace(r"\)", ")")),
        None => (rule, String::new()),
    };
    if tool.is_empty() || tool.contains(char::is_whitespace) {
        return None;
    }
    Some(match (tool, pattern.as_str()) {
        (_, "" | "*") | ("WebFetch", "domain:*") => whole_tool(effect, tool),
        ("Bash", pattern) => command(effect, pattern),
        (_, pattern) if READERS.contains(&tool) || EDITORS.contains(&tool) => files(effect, tool, pattern, anchor),
        ("WebFetch", pattern) if pattern.starts_with("domain:") => {
            domain(effect, pattern.trim_start_matches("domain:"))
        }
        (_, pattern) => argument(effect, tool, pattern),
    })
}

fn whole_tool(effect: Decision, tool: &str) -> Translation {
    let all = |tools: &[&str]| RuleSpec { tool: Strings::several(tools), all: true, ..RuleSpec::default() };
    match (tool, tool.strip_prefix("mcp__").map(|name| name.split_once("__").unwrap_or((name, "*")))) {
        _ if effect == Decision::Allow && tool.split("__").take(2).any(|name| name.contains('*')) => {
            Translation::none(Reach::within(tool, "*"), "Claude Code ignores an allow with a wildcard in this place")
        }
        (_, Some((server, tool))) => tools::mcp(effect, server, tool),
        ("Bash", _) => Translation::new(Reach::new(SHELL, "*"), [all(&[])]),
        ("Read", _) if effect == Decision::Allow => Translation::new(Reach::new(tool, "*"), [all(&READERS)]),
        ("Read", _) => Translation::new(Reach::new(tool, "*"), [all(&[&READERS[..], &OTHER_READERS].concat())]),
        _ if effect == Decision::Allow && EDITORS.contains(&tool) => {
            let tools = if tool == "Edit" { &EDITORS[..] } else { &[tool] };
            Translation::new(Reach::new(tool, "*"), [edits(tools, "/")])
        }
        ("Edit", _) => Translation::new(Reach::new(tool, "*"), [all(&EDITORS)]),
        ("Agent" | "Task", _) => Translation::new(Reach::new("Agent", "*"), [all(&["Agent", "Task"])]),
        _ => {
            let mut translation = tools::native(effect, tool, "Bash");
            translation.rules.extend(
                (tool != "*" && tool.starts_with('*')).then(|| tools::joined(effect, tool)).into_iter().flatten(),
            );
            translation
        }
    }
}

fn command(effect: Decision, pattern: &str) -> Translation {
    match (effect, pattern.strip_suffix(":*")) {
        _ if SHELL_OPTIONS.iter().any(|option| pattern.starts_with(option)) => {
            commands::every(effect).asking(effect, "vetsh does not see this option of a call")
        }
        (Decision::Allow, Some(words)) => commands::prefix(effect, words),
        (Decision::Allow, None) if pattern.contains(r"\*") => commands::exact(&pattern.replace(r"\*", "*")),
        (_, Some(words)) => commands::wildcard(effect, &format!("{words} *"), false),
        (_, None) => commands::wildcard(effect, &pattern.replace(r"\*", "*"), false),
    }
}

/// Paths are gitignore patterns. A deny or ask holds for every tool, the shell too.
fn files(effect: Decision, tool: &str, pattern: &str, anchor: &str) -> Translation {
    let (reach, reads) = (Reach::within(tool, pattern), READERS.contains(&tool));
    let pattern = pattern.replace('{', r"\{").replace('}', r"\}");
    if pattern.starts_with('!') {
        return Translation::none(reach, "vetsh has no exceptions to other rules");
    } else if effect != Decision::Allow {
        let glob = Strings::one(broad_glob(&pattern));
        let read = if reads { glob.clone() } else { Default::default() };
        // What Claude Code may not read it may not edit either.
        let write = if reads && effect == Decision::Ask { Default::default() } else { glob };
        return Translation::new(reach, [RuleSpec { read, write, ..RuleSpec::default() }]);
    }
    let rule = match (tool, narrow_glob(&pattern, anchor)) {
        ("Read", Some(glob)) => {
            RuleSpec { tool: Strings::several(&READERS), read: Strings::one(glob), ..RuleSpec::default() }
        }
        ("Edit", Some(glob)) => edits(&EDITORS, &glob),
        (_, Some(_)) => return Translation::none(reach, "Claude Code heeds paths only in Read(…) and Edit(…)"),
        (_, None) => return Translation::none(reach, "vetsh cannot tell where this path starts"),
    };
    Translation::new(reach, [rule])
}

/// The writes of `tools` to what `glob` covers, less the protected paths.
fn edits(tools: &[&str], glob: &str) -> RuleSpec {
    let (tool, unless) = (Strings::several(tools), Strings::several(&PROTECTED_PATHS));
    RuleSpec { tool, write: Strings::one(glob), unless, ..RuleSpec::default() }
}

/// A relative path is taken at any depth, since the agent may start anywhere in the workspace.
fn broad_glob(pattern: &str) -> String {
    let pattern = pattern.strip_suffix("**").filter(|folder| folder.ends_with('/')).unwrap_or(pattern);
    if pattern.starts_with("//") || pattern.starts_with("~/") {
        return pattern.strip_prefix('/').unwrap_or(pattern).into();
    }
    let names: Vec<&str> = pattern.split('/').skip_while(|name| ["", ".", "..", "**"].contains(name)).collect();
    if names.is_empty() { "./".into() } else { names.join("/") }
}

fn narrow_glob(pattern: &str, anchor: &str) -> Option<String> {
    let glob = match pattern.strip_prefix('/') {
        Some(rest) if rest.starts_with('/') => rest.into(),
        Some(rest) => format!("{anchor}/{rest}"),
        None if pattern.starts_with("~/") || pattern.starts_with("./") => pattern.into(),
        None if pattern.trim_end_matches('/').contains('/') => format!("./{pattern}"),
        None => format!("./**/{pattern}"),
    };
    (!glob.contains('\0') && !glob.split('/').any(|name| name == "..")).then_some(glob)
}

fn domain(effect: Decision, host: &str) -> Translation {
    let names = commands::wildcard_regex(host.trim().trim_end_matches('.'), false);
    let regex = match effect {
        Decision::Allow => format!("^https?://{}(:[0-9]+)?([/?#]|$)", names.replace(".*", "[a-z0-9-]+")),
        Decision::Ask | Decision::Deny => format!(r"(^|[/\\@.:]){names}\.?([/\\?#:]|$)"),
    };
    let rule = RuleSpec {
        tool: Strings::one("WebFetch"),
        argument: Some("url".into()),
        regex: Strings::one(regex),
        ..RuleSpec::default()
    };
    Translation::new(Reach::new("WebFetch", host), [rule])
}

/// `Agent(Explore)`, `Skill(deploy *)`, `Agent(model:opus)`: whatever the pattern is about, the call holds its last word.
fn argument(effect: Decision, tool: &str, pattern: &str) -> Translation {
    let mut translation = whole_tool(effect, tool);
    if let Some(word) = pattern.split([':', '*', ' ']).rfind(|word| !word.is_empty()) {
        translation.rules.iter_mut().for_each(|rule| (rule.all, rule.contains) = (false, Strings::one(word)));
    }
    translation.unconditional(effect, "vetsh does not know which argument of the call this is about")
}
