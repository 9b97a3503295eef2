//! One policy file: its keys, and its errors.

use std::mem;
use std::sync::Arc;

use anyhow::{Error, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::DeTable;

use super::{Overrides, Rule};
use crate::analysis::programs::Catalog;
use crate::base::document::{Document, nearest};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::schema::{
    Description, ENTRY_TABLES, LISTS_TABLE, LITERAL_KEY, ListError, Lists, RuleSpec, Severity, Strings, ToolDescription,
};

const VERSION: u32 = 1;
/// The keys of the file itself. TOML gives one that is written below a table to that table.
const FILE_KEYS: [&str; 8] =
    ["version", "description", "default", "unattended", "extends", "disable", "ask_instead", "soften_up_to"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub description: Option<String>,
    pub default: Option<Fallback>,
    pub unattended: Option<bool>,
    pub extends: Strings,
    pub disable: Strings,
    #[serde(alias = "ask-instead")]
    pub ask_instead: Strings,
    #[serde(alias = "soften-up-to")]
    pub soften_up_to: Option<Severity>,
    pub allow: Vec<Spanned<Box<RuleSpec>>>,
    pub ask: Vec<Spanned<Box<RuleSpec>>>,
    pub deny: Vec<Spanned<Box<RuleSpec>>>,
    program: Vec<Description>,
    tool: Vec<Spanned<ToolDescription>>,
    /// Expanded before the file is decoded.
    #[serde(rename = "lists")]
    _lists: IgnoredAny,
}

/// What happens to a part that no rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "kebab-case")]
pub enum Fallback {
    AllowAll,
    Allow,
    Ask,
    Deny,
    DenyAll,
}

impl PolicyFile {
    pub fn parse(document: &Document) -> Result<Self> {
        let mut table = document.versioned_table(VERSION)?;
        check_layout(table.get_ref(), document)?;
        let mut lists = Lists::new(built_in::list);
        lists.is_text = is_plausible_text;
        let expanded = lists.define(table.get_ref()).and_then(|()| lists.expand(table.get_mut()));
        expanded.map_err(|error| explain(&error, &lists, document))?;
        document.decode(table)
    }

    /// What the file changes about the rules that it inherits.
    pub fn overrides(&self) -> Arc<Overrides> {
        let (disable, ask_instead) = (self.disable.clone(), self.ask_instead.clone());
        Arc::new(Overrides { disable, ask_instead, soften_up_to: self.soften_up_to })
    }

    /// Takes the file's rules, in the order in which they are written.
    pub fn take_rules(&mut self, document: &Document) -> Result<Vec<Rule>> {
        let mut specs = Vec::new();
        specs.extend(self.allow.drain(..).map(|spec| (Decision::Allow, spec)));
        specs.extend(self.ask.drain(..).map(|spec| (Decision::Ask, spec)));
        specs.extend(self.deny.drain(..).map(|spec| (Decision::Deny, spec)));
        specs.sort_by_key(|(_, spec)| spec.span().start);
        let mut rules = Vec::with_capacity(specs.len());
        for (effect, spec) in specs {
            let span = spec.span();
            let rule = Rule::written(effect, spec.into_inner(), span.start);
            rules.push(rule.map_err(|fault| document.error(span, &fault))?);
        }
        Ok(rules)
    }

    /// Takes the file's descriptions of programs and tools.
    pub fn take_catalog(&mut self, document: &Document) -> Result<Catalog> {
        if let Some(nameless) = self.tool.iter().find(|tool| tool.get_ref().name.is_empty()) {
            return Err(document.error(nameless.span(), "this tool has no `name`"));
        }
        let own_tools = self.tool.drain(..).map(Spanned::into_inner).collect();
        Ok(Catalog { own: mem::take(&mut self.program), own_tools })
    }
}

/// Refuses two slips that TOML invites: `[deny]` for `[[deny]]`, and a key of the file that is written below a table.
/// Below `[lists]`, `extends = "standard"` would otherwise be a list, and the policy would lack the deny packs.
fn check_layout(file: &DeTable, document: &Document) -> Result<()> {
    for (key, value) in file {
        let name = key.get_ref().as_ref();
        let tables = match value.get_ref().as_array() {
            _ if name == LISTS_TABLE => std::slice::from_ref(value),
            _ if !ENTRY_TABLES.contains(&name) => continue,
            Some(tables) => tables,
            None => {
                let message = format!("start each of these with `[[{name}]]`, on a line of its own");
                return Err(document.error(key.span(), &message));
            }
        };
        let mut keys = tables.iter().filter_map(|table| table.get_ref().as_table()).flat_map(DeTable::keys);
        if let Some(misplaced) = keys.find(|key| is_file_key(key.get_ref())) {
            let message = format!("`{}` must stand above the first `[[…]]` or `[lists]` table", misplaced.get_ref());
            return Err(document.error(misplaced.span(), &message));
        }
    }
    Ok(())
}

fn is_file_key(key: &str) -> bool {
    // `ask-instead` is a spelling of `ask_instead`.
    FILE_KEYS.iter().any(|file_key| file_key.split('_').eq(key.split(['_', '-'])))
}

/// An unknown list is either a slip or text that happens to start with `@`, so the error offers a way out of each.
fn explain(error: &ListError, lists: &Lists, document: &Document) -> Error {
    let Some(name) = &error.unknown_name else { return document.error(error.span.clone(), &error.message) };
    let mut names: Vec<&str> = built_in::list_names().collect();
    names.extend(lists.names());
    let guess = nearest(name, names).map_or(".".into(), |near| format!("; did you mean `@{near}`?"));
    let message = format!("{}{guess} For the text itself, write `{{ {LITERAL_KEY} = \"@{name}\" }}`", error.message);
    document.error(error.span.clone(), &message)
}

impl Fallback {
    pub const ALL: [Self; 5] = [Self::Ask, Self::Allow, Self::Deny, Self::AllowAll, Self::DenyAll];

    pub fn name(self) -> &'static str {
        match self {
            Self::AllowAll => "allow-all",
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
            Self::DenyAll => "deny-all",
        }
    }

    pub fn decision(self) -> Decision {
        match self {
            Self::AllowAll | Self::Allow => Decision::Allow,
            Self::Ask => Decision::Ask,
            Self::Deny | Self::DenyAll => Decision::Deny,
        }
    }

    /// The nearest default under which rules count.
    pub fn with_rules(self) -> Self {
        self.clamp(Self::Allow, Self::Deny)
    }
}

impl TryFrom<String> for Fallback {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let spelled = name.trim().to_lowercase().replace(['_', ' '], "-");
        let found = Self::ALL.into_iter().find(|fallback| fallback.name() == spelled);
        found.ok_or_else(|| {
            format!("unknown default `{name}`, expected `ask`, `allow`, `deny`, `allow-all` or `deny-all`")
        })
    }
}

/// A file that defines no list can well mean `contains = "@latest"` or `write = "@types"` as they stand. A glob that is
/// nearly a built-in list's name is a slip, which would leave a deny rule matching nothing.
fn is_plausible_text(key: &str, name: &str) -> bool {
    match key {
        "contains" | "regex" | "input" => true,
        "read" | "write" | "delete" | "paths" | "script" => nearest(name, built_in::list_names()).is_none(),
        _ => false,
    }
}
