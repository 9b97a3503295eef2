//! Gemini CLI's policy files: the highest priority wins, across files.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::entry::{Found, Origin, Rank, Reach, Translation};
use super::{commands, tools};
use crate::base::document::Document;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};
use crate::policy::LazyRegex;

const SHELL_TOOL: &str = "run_shell_command";
const AGENT_TOOL: &str = "invoke_agent";
/// Its name, and its former name.
const SEARCH_TOOL: [&str; 2] = ["grep_search", "search_file_content"];
const WORKING_MODES: [&str; 3] = ["default", "autoEdit", "yolo"];
const ON_JSON: &str = "this regex is about the call's JSON, in a way that vetsh cannot follow";

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Rule {
    decision: Spanned<String>,
    priority: usize,
    #[serde(default)]
    tool_name: Strings,
    mcp_name: Option<String>,
    #[serde(default)]
    command_prefix: Strings,
    command_regex: Option<String>,
    args_pattern: Option<String>,
    #[serde(alias = "deny_message")]
    deny_message: Option<String>,
    #[serde(default)]
    modes: Strings,
    subagent: Option<String>,
    interactive: Option<bool>,
    tool_annotations: Option<IgnoredAny>,
    #[serde(default, alias = "allow_redirection")]
    allow_redirection: bool,
    #[serde(default, alias = "allow_command_substitution")]
    allow_command_substitution: bool,
}

pub fn read(document: &Document, found: &mut Found) -> Result<()> {
    for key in document.parse_toml::<BTreeMap<Spanned<String>, IgnoredAny>>()?.keys() {
        match key.get_ref().as_str() {
            "rule" => {}
            "safety_checker" => {
                found.leave_out(Origin::new(document, key.span().start, key.get_ref()), "it is a program")
            }
            other => return Err(document.error(key.span(), &format!("unknown key `{other}`, expected `[[rule]]`"))),
        }
    }
    for spanned in document.parse_toml::<File>()?.rule {
        let (span, rule) = (spanned.span(), spanned.into_inner());
        let name = rule.decision.get_ref().to_lowercase().replace('-', "_");
        let effect = Decision::named(name.trim().trim_end_matches("_user"))
            .ok_or_else(|| document.error(rule.decision.span(), "expected `allow`, `ask_user` or `deny`"))?;
        let tools = rule.tools().ok_or_else(|| document.error(span.clone(), "this rule has no `toolName`"))?;
        if rule.is_on_command()
            && (rule.mcp_name.is_some() || tools.iter().any(|tool| ![SHELL_TOOL, "*"].contains(tool)))
        {
            return Err(
                document.error(span, &format!("`commandPrefix` and `commandRegex` need `toolName = \"{SHELL_TOOL}\"`"))
            );
        }
        let origin = |text| Origin::new(document, span.start, text);
        for (text, translation) in tools.iter().flat_map(|tool| rule.translations(effect, tool)) {
            let translation = rule.conditioned(effect, translation).because(rule.deny_message.as_deref());
            found.add(
                origin(format!("{effect} {text}")),
                effect,
                Rank { group: 0, priority: rule.priority },
                translation,
            );
        }
        if rule.allow_redirection || rule.allow_command_substitution {
            let text = if rule.allow_redirection { "allowRedirection" } else { "allowCommandSubstitution" };
            found.leave_out(origin(text.into()), "vetsh judges each redirect and substitution by itself");
        }
    }
    Ok(())
}

impl Rule {
    fn tools(&self) -> Option<Vec<&str>> {
        match self.tool_name.as_ref() {
            [] if self.mcp_name.is_some() => Some(vec!["*"]),
            [] if self.is_on_command() => Some(vec![SHELL_TOOL]),
            [] => None,
            _ => Some(self.tool_name.strs().collect()),
        }
    }

    fn is_on_command(&self) -> bool {
        !self.command_prefix.is_empty() || self.command_regex.is_some()
    }

    /// The translations of this rule for one tool, each with a text by which the report names it.
    fn translations(&self, effect: Decision, tool: &str) -> Vec<(String, Translation)> {
        let regex = self.command_regex.as_ref().or(self.args_pattern.as_ref());
        let name = self.mcp_name.iter().map(String::as_str).chain([tool]).chain(regex.map(String::as_str));
        let name = name.collect::<Vec<_>>().join(" ");
        let is_narrowed = self.is_on_command() || regex.is_some();
        let on_shell = self.mcp_name.is_none() && (tool == SHELL_TOOL || (tool == "*" && is_narrowed));
        let mut translations = match (&self.command_regex, &self.args_pattern) {
            _ if !on_shell => Vec::new(),
            _ if !self.command_prefix.is_empty() => {
                self.command_prefix.strs().map(|words| (words.into(), commands::prefix(effect, words))).collect()
            }
            (Some(regex), _) => vec![(name.clone(), command_regex(effect, regex, true))],
            (None, Some(regex)) => vec![(name.clone(), shell_arguments(effect, regex))],
            (None, None) => vec![(name.clone(), commands::every(effect))],
        };
        if !on_shell || (tool == "*" && !self.is_on_command()) {
            let calls = self.calls(effect, tool);
            translations.push((name, if is_narrowed { with_arguments(effect, calls, self) } else { calls }));
        }
        translations
    }

    fn calls(&self, effect: Decision, tool: &str) -> Translation {
        match (&self.mcp_name, tool.strip_prefix("mcp_")) {
            (Some(server), _) => tools::mcp(effect, server, tool),
            (None, Some(name)) => {
                let (server, tool) = name.split_once('_').unwrap_or((name, "*"));
                let first = tools::mcp(effect, server, tool);
                if name.contains('_') { Translation { rules: tools::joined(effect, name), ..first } } else { first }
            }
            // Only MCP tools have annotations.
            (None, None) if tool == "*" && self.tool_annotations.is_some() => tools::mcp(effect, "*", "*"),
            (None, None) if tool == "*" && effect == Decision::Allow => Translation::none(
                Reach::within("*", "*"),
                "Gemini still asks about redirects, and an allow for every tool would not",
            ),
            (None, None) => native(effect, tool),
        }
    }

    /// Accounts for the rule's conditions on modes and subagents, which vetsh cannot test. The imported policy allows
    /// what the main agent may do in the default mode, and keeps the denies and asks of the other modes too.
    fn conditioned(&self, effect: Decision, mut translation: Translation) -> Translation {
        let holds_in = |mode: &str| self.modes.is_empty() || self.modes.strs().any(|own| own == mode);
        translation.reach.is_exact &= WORKING_MODES.into_iter().all(holds_in);
        if self.subagent.is_some() {
            translation.asking(effect, "it holds for one subagent, and vetsh cannot tell who makes a call")
        } else if !WORKING_MODES.into_iter().any(holds_in) {
            translation.asking(effect, "it holds in plan mode, and vetsh has no modes")
        } else if !holds_in("default") || self.interactive.is_some() {
            translation.unconditional(effect, "it holds in some modes, and vetsh has none")
        } else if self.tool_annotations.is_some() {
            translation.unconditional(effect, "vetsh does not see a tool's annotations")
        } else {
            translation
        }
    }
}

/// Gemini also tries a rule on a tool's former name, and on the name of the subagent that a call starts.
fn native(effect: Decision, tool: &str) -> Translation {
    if SEARCH_TOOL.contains(&tool) {
        let rule = RuleSpec { tool: Strings::several(&SEARCH_TOOL), all: true, ..RuleSpec::default() };
        return Translation::new(Reach::new(SEARCH_TOOL[0], "*"), [rule]);
    }
    let mut translation = tools::native(effect, tool, SHELL_TOOL);
    let could_be_subagent = tool != AGENT_TOOL && !tool.contains('*') && built_in::tool(tool).is_none();
    if could_be_subagent && !translation.rules.is_empty() {
        translation.rules.push(RuleSpec {
            tool: Strings::one(AGENT_TOOL),
            argument: Some("agent_name".into()),
            exact: Strings::one(tool),
            case_sensitive: effect == Decision::Allow,
            ..RuleSpec::default()
        });
    }
    translation
}

fn shell_arguments(effect: Decision, regex: &str) -> Translation {
    let unmarked = regex.trim_start_matches(r"\x00").replace("\\\"", "\"");
    match unmarked.strip_prefix(r#""command":""#) {
        // An alternative outside of brackets is not tied to the start of the command.
        Some(rest) if !has_open_alternative(rest) => command_regex(effect, rest, true),
        _ if effect == Decision::Allow => Translation::none(Reach::within(SHELL, "*"), ON_JSON),
        _ => command_regex(effect, &unmarked.replace(r#""command":""#, ""), false),
    }
}

fn has_open_alternative(regex: &str) -> bool {
    let (mut depth, mut characters) = (0, regex.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' => drop(characters.find(|close| *close == ']')),
            '(' => depth += 1,
            ')' => depth -= 1,
            '|' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

/// Gemini tries it on the command inside JSON: there a `"` ends the command, and `^` and `$` never match.
fn command_regex(effect: Decision, regex: &str, is_at_start: bool) -> Translation {
    let body =
        regex.strip_suffix('"').filter(|body| !body.ends_with('\\')).map_or(regex.into(), |body| format!("{body}$"));
    let whole = if is_at_start { format!("^(?:{body})") } else { body.clone() };
    let sees_json = ["\"", r"\\", r"\x00", r"\t", "  "].iter().any(|mark| body.contains(mark));
    let has_anchor = regex.replace("[^", "").contains(['^', '$']);
    if !is_valid(&whole) {
        return commands::every(effect)
            .asking(effect, "vetsh cannot read this regex; it has no look-around or back-references");
    } else if sees_json || (effect == Decision::Allow && has_anchor) {
        return commands::every(effect).asking(effect, ON_JSON);
    }
    let start = if is_at_start && !has_open_alternative(regex) { fixed_start(regex) } else { "" };
    commands::regex(Reach::within(SHELL, &format!("{start}*")), whole)
}

/// Text that every match starts with.
fn fixed_start(regex: &str) -> &str {
    let end = regex.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != ' ').unwrap_or(regex.len());
    let is_optional = regex.get(end..).is_some_and(|rest| rest.starts_with(['?', '*', '{']));
    regex.get(..end.saturating_sub(usize::from(is_optional))).unwrap_or_default()
}

/// vetsh tries a deny or ask regex on the call's JSON too, but that has no marks between arguments and another order.
fn with_arguments(effect: Decision, mut calls: Translation, rule: &Rule) -> Translation {
    let regex = rule.args_pattern.as_ref().filter(|_| effect != Decision::Allow);
    let regex = regex.map(|regex| regex.replace(r"[^\x00]", ".").replace(r"\x00", ""));
    let is_portable = |regex: &String| regex.matches("\":").count() <= 1 && !regex.is_empty() && is_valid(regex);
    let Some(regex) = regex.filter(is_portable) else {
        let takes_all = calls.reach.tool == "*";
        return if takes_all { calls.asking(effect, ON_JSON) } else { calls.unconditional(effect, ON_JSON) };
    };
    // The rule on a subagent's name has its one pattern already, and so holds whatever the other arguments are.
    calls
        .rules
        .iter_mut()
        .filter(|rule| rule.all)
        .for_each(|rule| (rule.all, rule.regex) = (false, Strings::one(&regex)));
    calls.reach.is_exact = false;
    calls
}

fn is_valid(regex: &str) -> bool {
    LazyRegex::new(regex, true).validate().is_ok()
}
