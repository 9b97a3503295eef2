//! The two files that add to whichever policy is active: the workspace's and the machine's.

mod managed;
pub mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::load::is_built_in;
use super::{Fallback, Layer, Overrides, Policy, PolicyFile, RuleSet, Rules, Verdict};
use crate::base::document::{self, Document};
use crate::model::decision::Decision;
use crate::model::site::Site;

pub const WORKSPACE_FILE: &str = ".vetsh.toml";

/// One layer's file, read as a policy of its own.
pub struct LayerFile {
    policy: Policy,
    /// Only a default that the file itself states counts.
    default: Option<Fallback>,
    overrides: Arc<Overrides>,
}

impl Policy {
    pub fn layered(self, site: &Site) -> Result<Self> {
        let policy = match workspace_file(site)? {
            Some(document) => self.with_workspace(document)?,
            None => self,
        };
        match managed::read(Path::new(managed::PATH), managed::ROOT)? {
            Some(document) => policy.with_managed(document),
            None => Ok(policy),
        }
    }

    fn with_workspace(mut self, document: Document) -> Result<Self> {
        let mut file = LayerFile::workspace(document.clone())?;
        let loosening = file.loosening(self.fallback);
        // A file that only tightens needs no trust, so the list of trusted files is not even read.
        let may_loosen = !loosening.is_empty() && trust::holds(&document)?;
        if may_loosen {
            for rule_set in &mut file.policy.rule_sets {
                rule_set.layer = Layer::TrustedWorkspace;
            }
            for rule_set in self.rule_sets.iter_mut().filter(|rule_set| rule_set.layer != Layer::Guard) {
                rule_set.overrides.push(Arc::clone(&file.overrides));
            }
            self.fallback = file.default.unwrap_or(self.fallback);
            self.catalog.overlay(file.policy.catalog);
        } else {
            self.fallback = file.stricter_default(self.fallback);
            self.withheld = loosening;
        }
        self.rule_sets.extend(file.policy.rule_sets);
        self.documents.push(document);
        Ok(self)
    }

    /// The managed layer is added last, so that no other file's overrides reach it.
    fn with_managed(mut self, document: Document) -> Result<Self> {
        let file = LayerFile::managed(document.clone())?;
        if self.catalog.has_own() {
            let managed_only = Self { fallback: Fallback::AllowAll, ..LayerFile::managed(document.clone())?.policy };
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
            (Layer::UntrustedWorkspace | Layer::TrustedWorkspace | Layer::Managed, Some(file)) => file,
            _ => &self.name,
        }
    }

    /// Tells the user what an untrusted workspace file would change.
    pub fn trust_notice(&self) -> Option<String> {
        let withheld = (!self.withheld.is_empty()).then(|| self.withheld.join(", "))?;
        Some(format!("{WORKSPACE_FILE} is not trusted, so this is ignored: {withheld}. See `vetsh policy trust`."))
    }
}

impl LayerFile {
    pub fn workspace(document: Document) -> Result<Self> {
        Self::read("workspace", Layer::UntrustedWorkspace, document)
    }

    fn managed(document: Document) -> Result<Self> {
        Self::read("managed", Layer::Managed, document)
    }

    /// Trust and ownership are checked for this file alone, so it may not extend another file, which could change.
    fn read(origin: &str, layer: Layer, document: Document) -> Result<Self> {
        let file = PolicyFile::parse(&document)?;
        if let Some(parent) = file.extends.strs().find(|parent| !is_built_in(parent)) {
            let message = format!("the {origin} policy can extend only built-in policies, and `{parent}` is not one");
            return Err(document.error(document.span_of("extends"), &message));
        }
        let (default, overrides) = (file.default, file.overrides());
        let mut policy = Policy::parsed(origin, document, file, &[])?;
        for rule_set in &mut policy.rule_sets {
            rule_set.origin = origin.into();
            rule_set.layer = layer;
        }
        Ok(Self { policy, default, overrides })
    }

    fn stricter_default(&self, other: Fallback) -> Fallback {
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
            (!self.overrides.disable.is_empty(), "`disable`"),
            (!self.overrides.ask_instead.is_empty(), "`ask_instead`"),
            (self.overrides.soften_up_to.is_some(), "`soften_up_to`"),
            (!self.policy.catalog.own.is_empty(), "its program descriptions"),
            (!self.policy.catalog.own_tools.is_empty(), "its tool descriptions"),
            (self.default.is_some_and(|default| default < under), "its default"),
        ];
        keys.into_iter().filter_map(|(is_used, key)| is_used.then_some(key)).collect()
    }
}

pub fn workspace_path(site: &Site) -> Option<PathBuf> {
    site.workspace.as_ref().map(|root| Path::new(root).join(WORKSPACE_FILE))
}

/// The file may come from a stranger. As a link, it could have an error quote any file of the user's.
pub fn workspace_file(site: &Site) -> Result<Option<Document>> {
    let Some(path) = workspace_path(site) else { return Ok(None) };
    let Some(entry) = document::entry_at(&path)? else { return Ok(None) };
    ensure!(entry.is_file(), "{} must be a plain file, not a link or a folder", path.display());
    Document::read(&path).map(Some)
}

#[cfg(test)]
mod tests;
