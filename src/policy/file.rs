//! One policy file: its keys, and its errors.

use std::sync::Arc;

use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::DeTable;

use super::{Overrides, Rule};
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::model::schema::{Description, RuleSpec, Severity, Strings};

const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub description: Option<String>,
    pub default: Option<Fallback>,
    pub extends: Strings,
    pub disable: Strings,
    #[serde(alias = "ask-instead")]
    pub ask_instead: Strings,
    #[serde(alias = "soften-up-to")]
    pub soften_up_to: Option<Severity>,
    pub allow: Vec<Spanned<Box<RuleSpec>>>,
    pub ask: Vec<Spanned<Box<RuleSpec>>>,
    pub deny: Vec<Spanned<Box<RuleSpec>>>,
    pub program: Vec<Description>,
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
        document.parse_versioned(VERSION).map_err(|error| misplaced(document).unwrap_or(error))
    }

    /// What the file changes about the rules that it inherits.
    pub fn overrides(&self) -> Arc<Overrides> {
        let (disable, ask_instead) = (self.disable.clone(), self.ask_instead.clone());
        Arc::new(Overrides { disable, ask_instead, soften_up_to: self.soften_up_to })
    }

    /// Takes the file's rules, in the order in which they are written.
    pub fn take_rules(&mut self, document: &Document) -> Result<Vec<Rule>> {
        let lists =
            [(Decision::Allow, &mut self.allow), (Decision::Ask, &mut self.ask), (Decision::Deny, &mut self.deny)];
        let mut specs: Vec<_> =
            lists.into_iter().flat_map(|(effect, list)| list.drain(..).map(move |spec| (effect, spec))).collect();
        specs.sort_by_key(|(_, spec)| spec.span().start);
        let compile = |(effect, spec): (Decision, Spanned<Box<RuleSpec>>)| {
            let span = spec.span();
            Rule::written(effect, spec.into_inner(), span.start).map_err(|fault| document.error(span, &fault))
        };
        specs.into_iter().map(compile).collect()
    }
}

/// Explains two slips that TOML invites: single brackets, and a key of the file that is written below a rule.
fn misplaced(document: &Document) -> Option<Error> {
    let file = DeTable::parse(&document.text).ok()?;
    file.get_ref().iter().find_map(|(list, rules)| {
        let name = ["allow", "ask", "deny", "program"].into_iter().find(|name| name == list.get_ref())?;
        let Some(rules) = rules.get_ref().as_array() else {
            return Some(
                document.error(list.span(), &format!("start each of these with `[[{name}]]`, on a line of its own")),
            );
        };
        let mut keys = rules.iter().filter_map(|rule| rule.get_ref().as_table()).flat_map(|rule| rule.keys());
        let key = keys.find(|key| {
            ["default", "extends", "disable", "ask_instead", "soften_up_to"].contains(&key.get_ref().as_ref())
        })?;
        Some(document.error(key.span(), &format!("`{}` must stand above the first `[[…]]` table", key.get_ref())))
    })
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
