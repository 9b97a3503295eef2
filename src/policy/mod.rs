//! Rules, and the judgement of a request against them.

pub mod candidates;
mod file;
mod judge;
pub mod layers;
pub mod load;
mod matchers;
mod matching;
mod rule;
mod verdict;

use std::sync::Arc;

pub use file::{Fallback, PolicyFile};
pub use matchers::text;
pub use rule::Rule;
pub use verdict::{Basis, JudgedPart, Ruling, Verdict};

use crate::analysis::programs::Catalog;
use crate::analysis::shell::Author;
use crate::base::document::Document;
use crate::base::hash::sha256;
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::decision::Decision;

/// Everything in force for a request.
pub struct Policy {
    /// The name or path that chose it.
    pub name: String,
    pub description: Option<String>,
    pub fallback: Fallback,
    /// In the order in which their rules are reported.
    pub sources: Vec<Source>,
    pub catalog: Catalog,
    /// Whose text it judges.
    pub author: Author,
    /// The files that it was read from.
    pub documents: Vec<Document>,
    /// What the workspace's file would loosen if it were trusted.
    withheld: Vec<&'static str>,
    /// The managed layer alone, if others describe programs.
    managed_only: Option<Box<Policy>>,
}

/// The rules of one file or pack, with what the policies that extend it have changed.
pub struct Source {
    /// The policy that holds the rules.
    pub origin: String,
    pub rules: Rules,
    /// A list of ids from each policy that extends it.
    pub disabled: Vec<Arc<[String]>>,
    pub softened: Vec<Arc<[String]>>,
    /// Its deny and ask rules hold even under `allow-all`.
    pub binding: bool,
    /// Its allow rules do not count.
    pub only_restricts: bool,
    /// The name of the document that holds its rules.
    pub file: Option<String>,
    /// It comes from the workspace's file or the managed one.
    pub is_layer: bool,
    /// It is the file that the policy's name leads to.
    pub is_own_file: bool,
}

pub enum Rules {
    /// The built-in packs whose names start with this.
    Packs(String),
    Own(Vec<Rule>),
}

/// Whether a rule applies. Ordered, so that "and" is `min` and "or" is `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// It would if a computed word turned out a certain way.
    Maybe,
    Yes,
}

impl Policy {
    /// A hash of everything in force.
    pub fn revision(&self) -> String {
        let texts = self.documents.iter().map(|document| sha256(&document.text));
        let origins = self.sources.iter().map(|source| format!("{} {}", source.origin, source.only_restricts));
        sha256(
            [built_in::HASH.into(), self.fallback.name().into()]
                .into_iter()
                .chain(origins)
                .chain(texts)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    /// The rules of the file that the policy's name leads to. A built-in policy has none.
    pub fn own_rules(&self) -> &[Rule] {
        match self.sources.iter().find(|source| source.is_own_file).map(|source| &source.rules) {
            Some(Rules::Own(rules)) => rules,
            Some(Rules::Packs(_)) | None => &[],
        }
    }

    pub fn document_of(&self, source: &Source) -> Option<&Document> {
        self.documents.iter().find(|document| source.file.as_ref() == Some(&document.name))
    }

    /// False for unattended runs, in which whatever would ask is refused.
    pub fn may_ask(&self) -> bool {
        !matches!(self.fallback, Fallback::Deny | Fallback::DenyAll)
    }
}

impl Source {
    pub fn new(origin: &str, rules: Rules) -> Self {
        Self {
            origin: origin.into(),
            rules,
            disabled: Vec::new(),
            softened: Vec::new(),
            binding: false,
            only_restricts: false,
            file: None,
            is_layer: false,
            is_own_file: false,
        }
    }

    pub fn is_guard(&self) -> bool {
        matches!(&self.rules, Rules::Packs(pack) if pack == load::GUARD_PACK)
    }

    /// What `rule`, one of its own, does now. `None` if it is disabled.
    pub fn effect_of(&self, rule: &Rule) -> Option<Decision> {
        let is_in = |lists: &[Arc<[String]>]| {
            lists.iter().flat_map(|list| list.iter()).any(|pattern| wildcard::matches(pattern, rule.id()))
        };
        let is_softened = rule.effect == Decision::Deny && is_in(&self.softened);
        let is_off = is_in(&self.disabled) || (self.only_restricts && rule.effect == Decision::Allow);
        (!is_off).then_some(if is_softened { Decision::Ask } else { rule.effect })
    }
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Match {
    fn maybe(holds: bool) -> Self {
        if holds { Self::Maybe } else { Self::No }
    }

    fn best(matches: impl IntoIterator<Item = Self>) -> Self {
        matches.into_iter().max().unwrap_or(Self::No)
    }
}
