//! The restrictions that other versions of a workspace's policy have, and the present one lacks.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::WORKSPACE_FILE;
use super::version::Version;
use crate::model::decision::Decision;
use crate::model::schema::Strings;
use crate::policy::{Fallback, Layer, Overrides, RuleSet, Rules};

/// A rule that has more entries under one of these keys matches more.
const PATTERN_KEYS: [&str; 8] = ["exact", "starts_with", "contains", "regex", "command", "read", "write", "delete"];

#[derive(Default)]
pub struct Kept {
    pub rule_sets: Vec<RuleSet>,
    pub default: Option<Fallback>,
    /// What to call each thing that is kept: mostly a rule's id.
    pub names: Vec<String>,
    /// All that is in force so far, kept or not.
    in_force: Vec<Restriction>,
}

enum Restriction {
    Rule { effect: Decision, conditions: Map<String, Value> },
    Packs { prefix: String, overrides: Vec<Arc<Overrides>> },
    Default(Fallback),
}

impl Kept {
    /// Nothing is kept yet. `present` is in force by itself.
    pub fn beside(present: Option<&Version>) -> Self {
        let mut in_force = Vec::from_iter(present.and_then(|version| version.layer.default).map(Restriction::Default));
        for rule_set in present.iter().flat_map(|version| &version.layer.policy.rule_sets) {
            in_force.extend(restrictions(rule_set).into_iter().flatten());
        }
        Self { in_force, ..Self::default() }
    }

    /// Keeps each restriction of `version` that is not in force yet, and says whether there was one.
    pub fn add(&mut self, version: Version) -> bool {
        let count = self.in_force.len();
        if let Some(default) = version.layer.default.filter(|default| *default != Fallback::AllowAll)
            && self.admit(Some(Restriction::Default(default)))
        {
            self.default = Some(default);
            self.name(format!("the default `{}`", default.name()));
        }
        for mut rule_set in version.layer.policy.rule_sets {
            let admitted: Vec<bool> = restrictions(&rule_set).into_iter().map(|own| self.admit(own)).collect();
            if !admitted.contains(&true) {
                continue;
            }
            match &mut rule_set.rules {
                Rules::Packs(_) => self.name("the built-in rules that it extended".into()),
                Rules::Own(rules) => {
                    let mut admitted = admitted.into_iter();
                    rules.retain(|_| admitted.next() == Some(true));
                    rules.iter().for_each(|rule| self.name(rule.id().into()));
                }
            }
            rule_set.layer = Layer::KeptWorkspace;
            rule_set.origin = "workspace, kept".into();
            rule_set.file = Some(format!("an earlier {WORKSPACE_FILE}"));
            self.rule_sets.push(rule_set);
        }
        self.in_force.len() > count
    }

    fn admit(&mut self, restriction: Option<Restriction>) -> bool {
        let new = restriction.filter(|new| !self.in_force.iter().any(|own| own.covers(new)));
        new.map(|new| self.in_force.push(new)).is_some()
    }

    fn name(&mut self, name: String) {
        if !self.names.contains(&name) {
            self.names.push(name);
        }
    }
}

/// An entry for each rule of a file, or one for a set of packs. It is `None` for what restricts nothing.
fn restrictions(rule_set: &RuleSet) -> Vec<Option<Restriction>> {
    match &rule_set.rules {
        Rules::Packs(prefix) if prefix.starts_with("allow/") => Vec::new(),
        Rules::Packs(prefix) => {
            vec![Some(Restriction::Packs { prefix: prefix.clone(), overrides: rule_set.overrides.clone() })]
        }
        Rules::Own(rules) => Vec::from_iter(rules.iter().map(|rule| {
            let effect = rule_set.effect_of(rule).filter(|effect| *effect != Decision::Allow)?;
            Some(Restriction::Rule { effect, conditions: rule.conditions() })
        })),
    }
}

impl Restriction {
    /// Whether it plainly restricts all that `other` does. In doubt it does not, and `other` is kept.
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Default(own), Self::Default(other)) => own >= other,
            (Self::Rule { effect, conditions }, Self::Rule { effect: other_effect, conditions: others }) => {
                let is_as_wide = |(key, own): (&String, &Value)| match (own, others.get(key)) {
                    (Value::Array(own), Some(Value::Array(other))) if PATTERN_KEYS.contains(&key.as_str()) => {
                        other.iter().all(|pattern| own.contains(pattern))
                    }
                    (own, other) => Some(own) == other,
                };
                effect >= other_effect && conditions.len() == others.len() && conditions.iter().all(is_as_wide)
            }
            (Self::Packs { prefix, overrides }, Self::Packs { prefix: other_prefix, overrides: others }) => {
                prefix == other_prefix && overrides.iter().all(|own| lifts_no_more(own, others))
            }
            _ => false,
        }
    }
}

fn lifts_no_more(own: &Overrides, others: &[Arc<Overrides>]) -> bool {
    let are_among_others = |list: fn(&Overrides) -> &Strings| {
        list(own).iter().all(|id| others.iter().any(|other| list(other).contains(id)))
    };
    are_among_others(|overrides| &overrides.disable)
        && are_among_others(|overrides| &overrides.ask_instead)
        && others.iter().any(|other| own.soften_up_to <= other.soften_up_to)
}
