//! A layer's file, read as a policy of its own.

use std::sync::Arc;

use anyhow::Result;

use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::policy::load::is_built_in;
use crate::policy::{Fallback, Layer, Overrides, Policy, PolicyFile, RuleSet, Rules};

pub struct LayerFile {
    pub policy: Policy,
    /// Only a default that a file states counts, not that of a built-in policy that it extends.
    pub default: Option<Fallback>,
    /// Those of the file, and of each file that it extends.
    pub overrides: Vec<Arc<Overrides>>,
}

impl LayerFile {
    /// `read_parent` is given each entry of `extends` that is not built in.
    pub fn read(
        origin: &str,
        layer: Layer,
        document: Document,
        mut read_parent: impl FnMut(&Document, &str) -> Result<Self>,
    ) -> Result<Self> {
        let file = PolicyFile::parse(&document)?;
        let (mut parents, mut inherited_default, mut overrides) = (Vec::new(), None, vec![file.overrides()]);
        for name in file.extends.strs() {
            if is_built_in(name) {
                parents.push(Policy::unguarded(name)?);
            } else {
                let parent = read_parent(&document, name)?;
                inherited_default = inherited_default.max(parent.default);
                overrides.extend(parent.overrides);
                parents.push(parent.policy);
            }
        }
        let default = file.default.or(inherited_default);
        let mut policy = Policy::over(parents, origin, document, file)?;
        for rule_set in &mut policy.rule_sets {
            rule_set.origin = origin.into();
            rule_set.layer = layer;
        }
        Ok(Self { policy, default, overrides })
    }

    pub fn stricter_default(&self, other: Fallback) -> Fallback {
        self.default.map_or(other, |default| default.max(other))
    }

    /// What in it could let more through than a policy with the default `under`.
    pub fn loosening(&self, under: Fallback) -> Vec<&'static str> {
        let allows = |rule_set: &RuleSet| match &rule_set.rules {
            Rules::Own(rules) => rules.iter().any(|rule| rule.effect == Decision::Allow),
            Rules::Packs(prefix) => prefix.starts_with("allow/"),
        };
        let keys = [
            (self.policy.rule_sets.iter().any(allows), "its allow rules"),
            (self.overrides.iter().any(|own| !own.disable.is_empty()), "`disable`"),
            (self.overrides.iter().any(|own| !own.ask_instead.is_empty()), "`ask_instead`"),
            (self.overrides.iter().any(|own| own.soften_up_to.is_some()), "`soften_up_to`"),
            (!self.policy.catalog.own.is_empty(), "its program descriptions"),
            (!self.policy.catalog.own_tools.is_empty(), "its tool descriptions"),
            (self.default.is_some_and(|default| default < under), "its default"),
        ];
        keys.into_iter().filter_map(|(is_used, key)| is_used.then_some(key)).collect()
    }
}
