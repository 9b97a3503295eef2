//! The two files that add to whichever policy is active: the workspace's and the machine's.

mod managed;
pub mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{Fallback, Policy, PolicyFile, Rules, Source, Verdict};
use crate::base::document::{self, Document};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::site::Site;

pub const WORKSPACE_FILE: &str = ".vetsh.toml";

/// One layer's file, read as a policy of its own.
pub struct Layer {
    policy: Policy,
    /// Only a default that the file itself states counts.
    default: Option<Fallback>,
    disable: Vec<String>,
    ask_instead: Vec<String>,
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
        let mut layer = Layer::read("workspace", document.clone())?;
        let loosening = layer.loosening(self.fallback);
        if loosening.is_empty() || !trust::holds(&document)? {
            layer.policy.sources.iter_mut().for_each(|source| source.only_restricts = true);
            self.fallback = layer.default.map_or(self.fallback, |default| default.max(self.fallback));
            self.withheld = loosening;
        } else {
            for source in self.sources.iter_mut().filter(|source| !source.is_guard()) {
                source.disabled.push(Arc::from(&*layer.disable));
                source.softened.push(Arc::from(&*layer.ask_instead));
            }
            self.fallback = layer.default.unwrap_or(self.fallback);
            self.catalog.own.splice(0..0, layer.policy.catalog.own);
        }
        self.sources.extend(layer.policy.sources);
        self.documents.push(document);
        Ok(self)
    }

    /// It comes last, so that no `disable` or `ask_instead` reaches it.
    fn with_managed(mut self, document: Document) -> Result<Self> {
        let layer = Layer::managed(document.clone())?;
        if !self.catalog.own.is_empty() {
            let managed_only = Self { fallback: Fallback::AllowAll, ..Layer::managed(document.clone())?.policy };
            self.managed_only = Some(Box::new(managed_only));
        }
        self.fallback = layer.default.map_or(self.fallback, |default| default.max(self.fallback));
        self.catalog.own.splice(0..0, layer.policy.catalog.own);
        self.sources.splice(0..0, layer.policy.sources);
        self.documents.push(document);
        Ok(self)
    }

    /// A user's description of a program could hide a command from a managed rule, so where there are any, the managed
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
        let rulings = verdict.parts.iter_mut().map(|judged| &mut judged.ruling).chain([&mut verdict.ruling]);
        for ruling in rulings.filter(|ruling| ruling.decision == Decision::Ask && !self.may_ask()) {
            ruling.decision = Decision::Deny;
        }
        verdict
    }

    /// Where to look for the rule with this id: in a layer's file, or else in the active policy.
    pub fn holder_of(&self, id: &str) -> &str {
        let holds =
            |source: &&Source| matches!(&source.rules, Rules::Own(rules) if rules.iter().any(|rule| rule.id() == id));
        let layer = self.sources.iter().find(holds).filter(|source| source.is_layer);
        layer.and_then(|source| source.file.as_deref()).unwrap_or(&self.name)
    }

    /// Tells the user what an untrusted workspace file would change.
    pub fn trust_notice(&self) -> Option<String> {
        let withheld = (!self.withheld.is_empty()).then(|| self.withheld.join(", "))?;
        Some(format!("{WORKSPACE_FILE} is not trusted, so this is ignored: {withheld}. See `vetsh policy trust`."))
    }
}

impl Layer {
    /// Another file could change without the checks on this one noticing, so a layer extends only built-in policies.
    pub fn read(origin: &str, document: Document) -> Result<Self> {
        let file = PolicyFile::parse(&document)?;
        if let Some(parent) = file.extends.strs().find(|parent| built_in::policy_names().all(|own| own != *parent)) {
            let message = format!("the {origin} policy can extend only built-in policies, and `{parent}` is not one");
            return Err(document.error(document.span_of("extends"), &message));
        }
        let (default, disable, ask_instead) = (file.default, file.disable.0.clone(), file.ask_instead.0.clone());
        let mut policy = Policy::parsed(origin, document, file, &[])?;
        for source in &mut policy.sources {
            (source.origin, source.is_layer, source.is_own_file) = (origin.into(), true, false);
        }
        Ok(Self { policy, default, disable, ask_instead })
    }

    /// Extending `standard` is meant to bind its deny rules, not to allow its work under `read-only`.
    fn managed(document: Document) -> Result<Self> {
        let mut layer = Self::read("managed", document)?;
        for source in &mut layer.policy.sources {
            (source.binding, source.only_restricts) = (true, matches!(source.rules, Rules::Packs(_)));
        }
        Ok(layer)
    }

    /// What in it could let more through than a policy with the default `under`.
    pub fn loosening(&self, under: Fallback) -> Vec<&'static str> {
        let allows = |source: &Source| match &source.rules {
            Rules::Own(rules) => rules.iter().any(|rule| rule.effect == Decision::Allow),
            Rules::Packs(prefix) => prefix.starts_with("allow/"),
        };
        let keys = [
            (self.policy.sources.iter().any(allows), "its allow rules"),
            (!self.disable.is_empty(), "`disable`"),
            (!self.ask_instead.is_empty(), "`ask_instead`"),
            (!self.policy.catalog.own.is_empty(), "its program descriptions"),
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
