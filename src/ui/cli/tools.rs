//! `vetsh tools`: the tools that agents have called, each with its rules.

use std::collections::BTreeMap;
use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::output::{BOLD, DIM, counted};
use crate::analysis::programs::Catalog;
use crate::audit::History;
use crate::base::display::one_line;
use crate::manage::store::{self, RuleRow};
use crate::model::request::SHELL;
use crate::model::site::Site;
use crate::policy::{Policy, Rule};
use crate::redaction::redact;
use crate::settings::Settings;
use crate::ui::style_of;

/// List the tools that agents have called, with their rules
#[derive(clap::Args)]
pub struct Tools {
    /// Show only the tools and rules that have this text
    search: Option<String>,
    /// The policy's name or path, in place of the active one
    #[arg(long)]
    policy: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Native,
    Server(String),
    Global,
}

/// How often each tool was called, by group.
type Calls = BTreeMap<Group, BTreeMap<String, usize>>;

/// A rule that is in force.
struct Entry<'a> {
    rule: &'a Rule,
    row: RuleRow,
    catalog: &'a Catalog,
}

impl Tools {
    pub fn run(self) -> Result<ExitCode> {
        let name = Settings::load()?.policy_name(self.policy.as_deref())?;
        let policy = Policy::load(&name, &Site::at(&env::current_dir()?)?)?;
        let entries = Vec::from_iter(store::rows_in_force(&policy).into_iter().map(|(rule, row)| Entry {
            rule,
            row,
            catalog: &policy.catalog,
        }));
        let wanted = self.search.as_deref().unwrap_or_default().to_lowercase();
        let is_wanted = |text: &str| text.to_lowercase().contains(&wanted);
        let mut report = String::new();
        for (group, tools) in calls(&entries)? {
            let mut section = String::new();
            for (tool, count) in tools {
                let about: Vec<_> = entries.iter().filter(|entry| entry.is_listed_under(&group, &tool)).collect();
                let is_named = is_wanted(&format!("{} {tool}", group.title()));
                let rules = if is_named { summary(&about, &policy) } else { found(&about, is_wanted) };
                if is_named || !rules.is_empty() {
                    section += &format!("  {}\n{rules}", heading(&tool, count));
                }
            }
            if !section.is_empty() {
                report += &format!("{BOLD}{}{BOLD:#}\n{section}", one_line(&group.title()));
            }
        }
        let nothing = match self.search {
            Some(_) => "No tool or rule has that text.\n",
            None => "No tool has been called yet. `vetsh setup` attaches an agent.\n",
        };
        write!(anstream::stdout(), "{}", if report.is_empty() { nothing } else { &report })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The tools in the log, and those that only the user's rules name so far: a misspelt name shows as never called.
fn calls(entries: &[Entry]) -> Result<Calls> {
    let mut calls = Calls::new();
    for request in History::read()?.calls.into_iter().map(|call| call.request) {
        if request.is_tool_call() {
            let group = request.server.map_or(Group::Native, Group::Server);
            *calls.entry(group).or_default().entry(request.tool).or_default() += 1;
        }
    }
    for entry in entries.iter().filter(|entry| entry.row.pack.is_none()) {
        let is_seen = |(group, tools): (&Group, &BTreeMap<String, usize>)| {
            tools.keys().any(|tool| entry.is_listed_under(group, tool))
        };
        if !calls.iter().any(is_seen) {
            let (group, tool) = entry.place();
            calls.entry(group).or_default().entry(tool.into()).or_default();
        }
    }
    Ok(calls)
}

fn heading(tool: &str, count: usize) -> String {
    let (name, calls) = match (tool, count) {
        ("*", 0) => return "every tool".into(),
        (tool, 0) => (tool, "never called".into()),
        (tool, count) => (tool, counted(count, "call")),
    };
    format!("{}  {DIM}{calls}{DIM:#}", one_line(name))
}

/// The shell has hundreds of built-in rules, so those are only counted.
fn summary(entries: &[&Entry], policy: &Policy) -> String {
    let (built_in, listed): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|entry| entry.is_built_in());
    let note = match (built_in.len(), listed.len()) {
        (0, 0) => format!("    {DIM}no rule of its own; the default is {}{DIM:#}\n", policy.fallback.name()),
        (0, _) => String::new(),
        (count, _) => format!("    {DIM}built-in rules on commands and paths: {count}{DIM:#}\n"),
    };
    listed.into_iter().map(Entry::line).chain([note]).collect()
}

fn found(entries: &[&Entry], is_wanted: impl Fn(&str) -> bool) -> String {
    let matching = entries.iter().filter(|entry| is_wanted(entry.rule.id()) || is_wanted(&entry.row.summary()));
    // A built-in rule on commands can fill a screen.
    let (built_in, own): (Vec<&Entry>, Vec<&Entry>) = matching.partition(|entry| entry.is_built_in());
    let ids = Vec::from_iter(built_in.iter().map(|entry| entry.rule.id())).join(", ");
    let note = (!ids.is_empty()).then(|| format!("    {DIM}built-in rules: {ids}{DIM:#}\n"));
    own.into_iter().map(Entry::line).chain(note).collect()
}

impl Group {
    fn title(&self) -> String {
        match self {
            Self::Native => "Native".into(),
            Self::Server(name) => format!("MCP server {name}"),
            Self::Global => "Global".into(),
        }
    }
}

impl Entry<'_> {
    /// A built-in rule on commands or paths, as opposed to one on a named tool.
    fn is_built_in(&self) -> bool {
        self.row.pack.is_some() && self.rule.spec.tool.is_empty()
    }

    fn is_listed_under(&self, group: &Group, tool: &str) -> bool {
        match group {
            _ if self.rule.is_global() => *group == Group::Global,
            Group::Native => self.rule.is_about(None, tool) && self.rule.can_touch(tool, self.catalog),
            Group::Server(server) => self.rule.is_about(Some(server), tool),
            Group::Global => false,
        }
    }

    /// The group and the tool that the rule itself names.
    fn place(&self) -> (Group, &str) {
        let tool = self.rule.spec.tool.strs().next();
        match &self.rule.spec.server {
            Some(server) => (Group::Server(server.clone()), tool.unwrap_or("*")),
            None if self.rule.is_global() => (Group::Global, "*"),
            None => (Group::Native, tool.unwrap_or(SHELL)),
        }
    }

    fn line(&self) -> String {
        let (style, conditions) = (style_of(self.row.effect), one_line(&redact(&self.row.summary())));
        format!("    {style}{:<5}{style:#} {conditions}  {DIM}{}{DIM:#}\n", self.row.effect, one_line(self.rule.id()))
    }
}
