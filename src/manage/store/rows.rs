//! A policy's rules as people see them listed: resolved, each with its origin and scope.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::policy::candidates::Candidate;
use crate::policy::{Layer, Policy, Rule, Rules};

#[derive(Clone, Debug, Serialize)]
pub struct RuleRow {
    pub id: String,
    /// What it does now. A softened deny asks.
    pub effect: Decision,
    pub softened: bool,
    /// The policy that holds it, or `guard`, `managed` or `workspace`.
    pub origin: String,
    /// The built-in pack that it comes from.
    pub pack: Option<String>,
    /// It stands in the policy's own file, so it can be edited there.
    pub own: bool,
    pub scopes: Vec<RuleScope>,
    /// The keys that say what it matches, as in a policy file. A key that takes a list is always a list.
    pub conditions: Map<String, Value>,
    pub reason: Option<String>,
}

/// What a rule is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum RuleScope {
    /// The shell or another native tool.
    Tool {
        tool: String,
    },
    Server {
        server: String,
        tool: Option<String>,
    },
    /// Every tool. A path rule that names no tool is here too.
    Global,
}

/// The policy's rules whatever its default, in the order in which they are reported.
pub fn rows(policy: &Policy) -> Vec<RuleRow> {
    with_rows(policy.every_rule()).into_iter().map(|(_, row)| row).collect()
}

/// The rules that count under the policy's default, each with its row.
pub fn rows_in_force(policy: &Policy) -> Vec<(&Rule, RuleRow)> {
    with_rows(policy.all_rules())
}

fn with_rows<'a>(rules: Vec<(Candidate<'a>, &str)>) -> Vec<(&'a Rule, RuleRow)> {
    let mut seen = HashSet::new();
    let rows = rules.into_iter().filter_map(|(candidate, place)| {
        let (rule, rule_set) = (candidate.rule, candidate.rule_set);
        let effect = rule_set.effect_of(rule)?;
        // Two parents may extend the same policy.
        let row = seen.insert((place, rule.id(), rule.offset, effect)).then(|| RuleRow {
            id: rule.id().into(),
            effect,
            softened: effect != rule.effect,
            origin: rule_set.origin.clone(),
            pack: matches!(rule_set.rules, Rules::Packs(_)).then(|| place.into()),
            own: rule_set.layer == Layer::OwnFile,
            scopes: RuleScope::of(rule),
            conditions: rule.conditions(),
            reason: rule.spec.reason.clone(),
        })?;
        Some((rule, row))
    });
    rows.collect()
}

impl RuleRow {
    pub fn is_about(&self, scopes: &[RuleScope]) -> bool {
        self.scopes.iter().any(|own| scopes.iter().any(|scope| scope.overlaps(own)))
    }

    /// What it matches, on one line: `starts_with "just test", "just lint"`.
    pub fn summary(&self) -> String {
        let said_elsewhere = ["tool", "server", "case_sensitive"];
        let shown = self.conditions.iter().filter(|(key, _)| !said_elsewhere.contains(&key.as_str()));
        let clause = |(key, value): (&String, &Value)| match value {
            Value::Bool(true) => key.clone(),
            Value::Array(items) if !items.is_empty() => {
                format!("{key} {}", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => format!("{key} {value}"),
        };
        shown.map(clause).collect::<Vec<_>>().join("; ")
    }
}

impl RuleScope {
    pub fn of(rule: &Rule) -> Vec<Self> {
        let (spec, tools) = (&rule.spec, rule.spec.tool.iter().cloned());
        match &spec.server {
            Some(server) if spec.tool.is_empty() => vec![Self::Server { server: server.clone(), tool: None }],
            Some(server) => tools.map(|tool| Self::Server { server: server.clone(), tool: Some(tool) }).collect(),
            None if rule.is_global() || (spec.tool.is_empty() && spec.is_path()) => vec![Self::Global],
            None if spec.tool.is_empty() => vec![Self::Tool { tool: SHELL.into() }],
            None => tools.map(|tool| Self::Tool { tool }).collect(),
        }
    }

    /// Whether the two are one entry, or one is a server and the other a tool of it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let same = |one: &str, other: &str| one.eq_ignore_ascii_case(other);
        match (self, other) {
            (Self::Tool { tool }, Self::Tool { tool: other }) => same(tool, other),
            (Self::Server { server, tool }, Self::Server { server: other, tool: other_tool }) => {
                same(server, other)
                    && tool.as_ref().zip(other_tool.as_ref()).is_none_or(|(one, other)| same(one, other))
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for RuleScope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool { tool } => formatter.write_str(tool),
            Self::Server { server, tool: None } => write!(formatter, "server {server}"),
            Self::Server { server, tool: Some(tool) } => write!(formatter, "{server}/{tool}"),
            Self::Global => formatter.write_str("Global"),
        }
    }
}
