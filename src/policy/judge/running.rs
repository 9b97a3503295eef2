//! What the policy says to one thing that running code does. Its words are the real ones, so nothing is in doubt.

use super::{allow, recipes};
use crate::model::analysis::Analysis;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::schema::{IndexKey, RecipeScope};
use crate::policy::matching::{MatchContext, PreparedPart};
use crate::policy::{Basis, Layer, Match, Rule, Rules};

/// A deny or ask rule that matches.
#[derive(Clone, Copy)]
pub struct Objection<'a> {
    pub rule: &'a Rule,
    /// What the rule does now, which is to ask if it was softened.
    pub decision: Decision,
    pub is_built_in: bool,
    pub is_managed: bool,
}

impl<'a> MatchContext<'a> {
    /// The strictest objection to `part` among those that the caller `heeds`.
    pub fn objection(&self, part: &Part, heeds: impl Fn(&Objection) -> bool) -> Option<Objection<'a>> {
        let (prepared, mut asking) = (PreparedPart::new(part), None);
        for candidate in self.policy.candidates(&prepared.positions, false) {
            let rule = candidate.rule;
            if self.restricts(rule, &prepared) != Match::Yes {
                continue;
            }
            // What may not stand in a recipe, such as `npm publish`, may not be started by code either.
            let applies = match rule.spec.recipe {
                None | Some(RecipeScope::Name) => true,
                Some(RecipeScope::Line) => allow::of_part(self, &prepared, &[], true).is_none(),
                Some(RecipeScope::Handover | RecipeScope::Local) => false,
            };
            let Some(decision) = candidate.rule_set.effect_of(rule).filter(|_| applies) else { continue };
            let is_built_in =
                matches!(candidate.rule_set.rules, Rules::Packs(_)) || candidate.rule_set.layer == Layer::Guard;
            let objection =
                Objection { rule, decision, is_built_in, is_managed: candidate.rule_set.layer == Layer::Managed };
            match decision {
                _ if !heeds(&objection) => {}
                Decision::Deny => return Some(objection),
                _ => asking = asking.or(Some(objection)),
            }
        }
        asking
    }

    /// Whether an allow rule matches the part by itself.
    pub fn has_allow_for(&self, part: &Part) -> bool {
        allow::of_part(self, &PreparedPart::new(part), &[], true).is_some_and(|ruling| ruling.basis == Basis::Rule)
    }

    /// Whether an `exact` allow names one of the request's tasks, which lifts the asks from inside it.
    pub fn has_exact_task(&self, analysis: &Analysis) -> bool {
        let runs_task = |part: &Part| matches!(&part.action, Action::Run(invocation) if invocation.task.is_some());
        analysis.parts.iter().any(|part| runs_task(part) && recipes::is_vouched_for(self, part))
    }

    /// The deny rules on reading that are in force, softened ones included.
    pub fn denials_of_reads(&self) -> Vec<&'a Rule> {
        let candidates = self.policy.candidates(built_in::rules_under(IndexKey::Read), false);
        let denials = candidates.filter(|it| it.rule.effect == Decision::Deny && !it.rule.spec.read.is_empty());
        denials
            .filter(|it| self.is_about(it.rule) && it.rule_set.effect_of(it.rule).is_some())
            .map(|it| it.rule)
            .collect()
    }

    /// The allow rules on writing that users wrote.
    pub fn allows_of_writes(&self) -> Vec<&'a Rule> {
        let allows = self.policy.candidates(&[], true).filter(|it| !it.rule.spec.write.is_empty());
        allows
            .filter(|it| self.is_about(it.rule) && it.rule_set.effect_of(it.rule).is_some())
            .map(|it| it.rule)
            .collect()
    }
}
