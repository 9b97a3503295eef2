//! The two layers that add to whichever policy is active: the workspace's and the machine's.

mod file;
mod managed;
pub mod trust;
pub mod workspace;

use std::path::Path;

use anyhow::Result;

use super::{Fallback, Layer, Policy, RuleSet, Rules, Verdict};
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::model::site::Site;
use file::LayerFile;

impl Policy {
    pub fn layered(self, site: &Site) -> Result<Self> {
        let policy = self.with_workspace(site)?;
        match managed::read(Path::new(managed::PATH), managed::ROOT)? {
            Some(document) => policy.with_managed(document),
            None => Ok(policy),
        }
    }

    /// The managed layer is added last, so that no other file's overrides reach it.
    fn with_managed(mut self, document: Document) -> Result<Self> {
        let file = managed_file(document.clone())?;
        if self.catalog.has_own() {
            let managed_only = Self { fallback: Fallback::AllowAll, ..managed_file(document.clone())?.policy };
            self.managed_only = Some(Box::new(managed_only));
        }
        self.fallback = file.stricter_default(self.fallback);
        self.catalog.overlay(file.policy.catalog);
        self.rule_sets.splice(0..0, file.policy.rule_sets);
        self.documents.push(document);
        Ok(self)
    }

    /// A user's description could hide a command or a file from a managed rule, so where there are any, the managed
    /// rules also judge the request without them.
    pub(super) fn with_managed_only_verdict(&self, mut verdict: Verdict, judge: impl Fn(&Self) -> Verdict) -> Verdict {
        let Some(managed_only) = self.managed_only.as_deref().map(judge) else { return verdict };
        let rank = |verdict: &Verdict| (verdict.decision(), verdict.ruling.weight());
        if managed_only.decision() != Decision::Allow && rank(&managed_only) > rank(&verdict) {
            verdict.ruling = managed_only.ruling;
        }
        for judged in managed_only.parts.into_iter().filter(|judged| judged.ruling.decision != Decision::Allow) {
            if !verdict.parts.iter().any(|own| own.part.span == judged.part.span && own.ruling == judged.ruling) {
                verdict.parts.push(judged);
            }
        }
        if !self.may_ask() {
            verdict.deny_what_asks();
        }
        verdict
    }

    /// Where to look for the rule with this id: in a layer's file, or else in the active policy.
    pub fn holder_of(&self, id: &str) -> &str {
        let holds = |rule_set: &&RuleSet| match &rule_set.rules {
            Rules::Own(rules) => rules.iter().any(|rule| rule.id() == id),
            Rules::Packs(_) => false,
        };
        let Some(holder) = self.rule_sets.iter().find(holds) else { return &self.name };
        match (holder.layer, &holder.file) {
            (
                Layer::UntrustedWorkspace | Layer::TrustedWorkspace | Layer::KeptWorkspace | Layer::Managed,
                Some(file),
            ) => file,
            _ => &self.name,
        }
    }
}

/// Ownership is checked for this file alone, so it may not extend another file, which could change.
fn managed_file(document: Document) -> Result<LayerFile> {
    LayerFile::read("managed", Layer::Managed, document, |document, parent| {
        let message = format!("the managed policy can extend only built-in policies, and `{parent}` is not one");
        Err(document.error(document.span_of("extends"), &message))
    })
}

#[cfg(test)]
mod tests;
