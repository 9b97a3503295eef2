//! Rules, and the judgement of a request against them.

pub mod candidates;
mod file;
mod judge;
pub mod layers;
pub mod load;
mod matchers;
mod matching;
mod rule;
mod rule_set;
mod verdict;

pub use file::{Fallback, PolicyFile};
pub use judge::{JudgingMode, Objection};
pub use matchers::lazy_regex::LazyRegex;
pub use matchers::own::is_unknown_program;
pub use matchers::own::{is_plain_tool, is_well_known};
pub use matchers::text;
pub use matching::MatchContext;
pub use rule::{Rule, tool_name};
pub use rule_set::{Layer, Overrides, RuleSet, Rules};
pub use verdict::{Basis, JudgedPart, Ruling, Verdict};

use crate::analysis::programs::Catalog;
use crate::analysis::shell::Author;
use crate::base::document::Document;
use crate::base::hash::sha256;
use crate::model::built_in;
use crate::model::decision::Decision;

/// Everything in force for a request.
pub struct Policy {
    /// The name or path that chose it.
    pub name: String,
    pub description: Option<String>,
    pub fallback: Fallback,
    /// Nobody is there to answer, so what asks is refused at once and left pending.
    pub is_unattended: bool,
    /// In the order in which their rules are reported.
    pub rule_sets: Vec<RuleSet>,
    pub catalog: Catalog,
    /// Whose text it judges.
    pub author: Author,
    /// The files that it was read from.
    pub documents: Vec<Document>,
    /// How the workspace's layer differs from what its files say.
    pub workspace: layers::workspace::Standing,
    /// The managed layer as a policy of its own. It is set if the user describes programs or tools, which could hide a
    /// command or a file from a managed rule.
    managed_only: Option<Box<Policy>>,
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
        let mut facts = vec![built_in::HASH.to_owned(), self.fallback.name().into()];
        for rule_set in &self.rule_sets {
            facts.push(format!("{} {}", rule_set.origin, rule_set.only_restricts()));
        }
        facts.extend(self.documents.iter().map(|document| sha256(&document.text)));
        facts.extend(self.workspace.kept.iter().cloned());
        sha256(facts.join("\n"))
    }

    /// The rules of the file that the policy's name leads to. A built-in policy has none.
    pub fn own_rules(&self) -> &[Rule] {
        match self.rule_sets.iter().find(|rule_set| rule_set.layer == Layer::OwnFile).map(|rule_set| &rule_set.rules) {
            Some(Rules::Own(rules)) => rules,
            Some(Rules::Packs(_)) | None => &[],
        }
    }

    pub fn document_of(&self, rule_set: &RuleSet) -> Option<&Document> {
        self.documents.iter().find(|document| rule_set.file.as_ref() == Some(&document.name))
    }

    /// Makes an allowed request ask, for a reason that no rule can see. The default `allow-all` never asks.
    pub fn object(&self, verdict: &mut Verdict, name: &str, reason: String) {
        if verdict.decision() == Decision::Allow && self.fallback != Fallback::AllowAll {
            verdict.ruling = Ruling::by_doubt(name, reason);
            if !self.may_ask() {
                verdict.deny_what_asks();
            }
        }
    }

    /// False under a default that denies: whatever would ask is then denied, and no approval can change that.
    pub fn may_ask(&self) -> bool {
        !matches!(self.fallback, Fallback::Deny | Fallback::DenyAll)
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
