//! The rules of one file or pack, where they stand in a policy, and what other files have changed about them.

use std::sync::Arc;

use super::Rule;
use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::schema::{DatabasePlace, Severity, Strings};

pub struct RuleSet {
    /// The name that its rules are listed under: a policy's, or `guard`, `workspace`, `workspace, kept` or `managed`.
    pub origin: String,
    pub layer: Layer,
    pub rules: Rules,
    /// One from each file that reaches these rules.
    pub overrides: Vec<Arc<Overrides>>,
    /// The name of the document that holds its rules.
    pub file: Option<String>,
}

pub enum Rules {
    /// The built-in packs whose names start with this.
    Packs(String),
    Own(Vec<Rule>),
}

/// Where a set of rules comes from, which decides who can change them and whether its allow rules count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The file that the policy's name leads to, which is the one that `vetsh rule` edits.
    OwnFile,
    /// A built-in pack, or a policy that the own file extends.
    Inherited,
    /// The rules that protect vetsh itself. No override reaches them.
    Guard,
    /// The workspace's file, while it can only tighten the policy.
    UntrustedWorkspace,
    TrustedWorkspace,
    /// Deny and ask rules that only an earlier version of the workspace's file has.
    KeptWorkspace,
    /// The machine's file. Its deny and ask rules hold even under `allow-all`.
    Managed,
}

/// The keys by which a policy file changes rules that are written elsewhere.
#[derive(Default)]
pub struct Overrides {
    pub disable: Strings,
    pub ask_instead: Strings,
    pub soften_up_to: Option<Severity>,
}

impl RuleSet {
    pub fn new(origin: &str, layer: Layer, rules: Rules) -> Self {
        Self { origin: origin.into(), layer, rules, overrides: Vec::new(), file: None }
    }

    /// Whether its allow rules are ignored.
    pub fn only_restricts(&self) -> bool {
        match self.layer {
            Layer::UntrustedWorkspace | Layer::KeptWorkspace => true,
            // A managed file extends `standard` to enforce its deny rules, not to allow its work under `read-only`.
            Layer::Managed => matches!(self.rules, Rules::Packs(_)),
            Layer::OwnFile | Layer::Inherited | Layer::Guard | Layer::TrustedWorkspace => false,
        }
    }

    /// What `rule`, one of this set, does now. `None` if it does not count.
    pub fn effect_of(&self, rule: &Rule) -> Option<Decision> {
        self.effect_at(rule, rule.spec.severity)
    }

    /// [`Self::effect_of`] for one part, for which the rule is milder if it works on a database of this machine.
    pub fn effect_on(&self, rule: &Rule, part: &Part) -> Option<Decision> {
        let is_local = matches!(&part.action, Action::Run(run) if run.database.is_some_and(|database| database.place != DatabasePlace::Remote));
        self.effect_at(rule, rule.spec.local_severity.filter(|_| is_local).or(rule.spec.severity))
    }

    fn effect_at(&self, rule: &Rule, severity: Option<Severity>) -> Option<Decision> {
        if self.overrides.iter().any(|overrides| names(&overrides.disable, rule)) {
            return None;
        }
        match rule.effect {
            Decision::Allow if self.only_restricts() => None,
            Decision::Deny
                if self.overrides.iter().any(|overrides| overrides.softens(rule, severity.unwrap_or_default())) =>
            {
                Some(Decision::Ask)
            }
            effect => Some(effect),
        }
    }
}

impl Overrides {
    fn softens(&self, rule: &Rule, severity: Severity) -> bool {
        self.soften_up_to.is_some_and(|highest| severity <= highest) || names(&self.ask_instead, rule)
    }
}

fn names(id_patterns: &Strings, rule: &Rule) -> bool {
    id_patterns.strs().any(|pattern| wildcard::matches(pattern, rule.id()))
}
