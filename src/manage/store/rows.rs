//! A policy's rules as people see them listed: resolved, each with its origin and scope.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::policy::candidates::Candidate;
use crate::policy::{Layer, Policy, PolicyFile, Rule, Rules};

#[derive(Clone, Debug, Serialize)]
pub struct RuleRow {
    pub id: String,
    /// What it does now. A softened deny asks.
    pub effect: Decision,
    pub softened: bool,
    /// It does not count, and `effect` is what it would do.
    pub disabled: bool,
    /// The entry of the policy's own `disable` or `ask_instead` that changes it.
    pub overridden_by: Option<String>,
    /// The policy that holds it, or `guard`, `managed` or `workspace`.
    pub origin: String,
    /// The built-in pack that it comes from.
    pub pack: Option<String>,
    /// It stands in the policy's own file, so it can be edited there.
    pub own: bool,
    /// It comes from what the policy extends, so it can be softened and disabled.
    pub inherited: bool,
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
    listed_rules(policy).into_iter().map(|(_, row)| row).filter(|row| !row.disabled).collect()
}

/// Like [`rows`], with the disabled rules too, and each rule beside its row.
pub fn listed_rules(policy: &Policy) -> Vec<(&Rule, RuleRow)> {
    with_rows(policy, policy.every_rule())
}

/// The rules that count under the policy's default, each with its row.
pub fn rows_in_force(policy: &Policy) -> Vec<(&Rule, RuleRow)> {
    with_rows(policy, policy.all_rules()).into_iter().filter(|(_, row)| !row.disabled).collect()
}

fn with_rows<'a>(policy: &Policy, rules: Vec<(Candidate<'a>, &str)>) -> Vec<(&'a Rule, RuleRow)> {
    let own_file = own_file(policy).unwrap_or_default();
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    for (Candidate { rule, rule_set }, place) in rules {
        let effect = rule_set.effect_of(rule);
        let is_withheld = rule.effect == Decision::Allow && rule_set.only_restricts();
        // Two parents may extend the same policy.
        if is_withheld || !seen.insert((place, rule.id(), rule.offset, effect)) {
            continue;
        }
        let inherited = rule_set.layer == Layer::Inherited;
        let entries = if effect.is_none() { &own_file.disable } else { &own_file.ask_instead };
        let naming = entries.strs().filter(|entry| wildcard::matches(entry, rule.id()));
        let entry = naming.min_by_key(|entry| entry.contains('*')).filter(|_| inherited && effect != Some(rule.effect));
        let row = RuleRow {
            id: rule.id().into(),
            effect: effect.unwrap_or(rule.effect),
            softened: effect.is_some_and(|effect| effect != rule.effect),
            disabled: effect.is_none(),
            overridden_by: entry.map(String::from),
            origin: rule_set.origin.clone(),
            pack: matches!(rule_set.rules, Rules::Packs(_)).then(|| place.into()),
            own: rule_set.layer == Layer::OwnFile,
            inherited,
            scopes: RuleScope::of(rule),
            conditions: rule.conditions(),
            reason: rule.spec.reason.clone(),
        };
        rows.push((rule, row));
    }
    rows
}

fn own_file(policy: &Policy) -> Option<PolicyFile> {
    let own = policy.rule_sets.iter().find(|rule_set| rule_set.layer == Layer::OwnFile)?;
    PolicyFile::parse(policy.document_of(own)?).ok()
}

impl RuleRow {
    /// Whether it is about every call of its tools.
    pub fn is_wide(&self) -> bool {
        self.conditions.contains_key("all") && !self.conditions.contains_key("argument")
    }

    /// Whether it is about every call that `rule` could match, wherever `rule` counts.
    pub fn is_switch_for(&self, rule: &Rule) -> bool {
        let is_covered = |scope: &RuleScope| self.scopes.iter().any(|own| own.covers(scope, self.effect));
        let counts_there = self.project().is_none_or(|project| Some(project) == rule.spec.workspace.as_deref());
        self.is_wide() && counts_there && RuleScope::of(rule).iter().all(is_covered)
    }

    /// The one project that it counts in.
    pub fn project(&self) -> Option<&str> {
        self.conditions.get("workspace")?.as_str()
    }

    pub fn is_about(&self, scopes: &[RuleScope]) -> bool {
        self.scopes.iter().any(|own| scopes.iter().any(|scope| scope.overlaps(own)))
    }

    /// What it matches, on one line: `starts_with "just test", "just lint"`.
    pub fn summary(&self) -> String {
        let said_elsewhere = ["tool", "server", "case_sensitive"];
        let mut shown =
            Vec::from_iter(self.conditions.iter().filter(|(key, _)| !said_elsewhere.contains(&key.as_str())));
        // A table cuts a long line short, and the project must not be what is lost.
        shown.sort_by_key(|(key, _)| *key != "workspace");
        let clause = |(key, value): (&String, &Value)| match value {
            Value::Bool(true) => key.clone(),
            Value::Array(items) if !items.is_empty() => {
                format!("{key} {}", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => format!("{key} {value}"),
        };
        shown.into_iter().map(clause).collect::<Vec<_>>().join("; ")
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

    pub fn listed(scopes: &[Self]) -> String {
        scopes.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }

    /// Whether a rule with this scope and `effect` is about every call of `other`. Only an allow tells case apart.
    pub fn covers(&self, other: &Self, effect: Decision) -> bool {
        let same =
            |one: &str, other: &str| one == other || (effect != Decision::Allow && one.eq_ignore_ascii_case(other));
        match (self, other) {
            (Self::Global, _) => true,
            (Self::Tool { tool }, Self::Tool { tool: other }) => same(tool, other),
            (Self::Server { server, tool }, Self::Server { server: other, tool: other_tool }) => {
                let is_its_tool = |tool: &String| other_tool.as_ref().is_some_and(|other| same(tool, other));
                same(server, other) && tool.as_ref().is_none_or(is_its_tool)
            }
            _ => false,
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
