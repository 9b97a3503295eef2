//! The deny and ask rules that bear on a part.

use super::JudgingMode;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::schema::RecipeScope;
use crate::policy::candidates::Candidate;
use crate::policy::matching::{MatchContext, PreparedPart};
use crate::policy::{Layer, Match, Rule, Ruling};

/// The first rule of each kind, in the order in which rules are reported.
#[derive(Default)]
pub struct Restrictions<'a> {
    pub deny: Option<&'a Rule>,
    pub ask: Option<&'a Rule>,
    /// The deny and ask rules that a computed word could complete, as `$flag` could in `git push $flag`.
    pub possible: Vec<Candidate<'a>>,
}

/// `is_lifted` says whether an ask does not count for this part. It has no say on a managed rule.
pub fn find<'a>(
    context: &MatchContext<'a>,
    prepared: &'a PreparedPart,
    mode: JudgingMode,
    is_lifted: impl Fn(&Rule) -> bool,
) -> Restrictions<'a> {
    let mut found = Restrictions::default();
    // `rm -rf /` also takes `/dev/sda`, but the rule on `/` says more, so these are reported only for want of another.
    let (mut deny_inside, mut ask_inside) = (None, None);
    for candidate in context.policy.candidates(&prepared.positions, false) {
        let rule = candidate.rule;
        let in_scope =
            |scope| scope == RecipeScope::Name || (scope == RecipeScope::Line && prepared.part.recipe.is_some());
        if !rule.spec.recipe.is_none_or(in_scope) {
            continue;
        }
        let matched = context.restricts(rule, prepared);
        if matched == Match::No {
            continue;
        }
        // A disabled rule has no effect. Looking that up costs more than matching, so it comes second.
        let Some(effect) = candidate.rule_set.effect_on(rule, prepared.part) else { continue };
        if matched == Match::Maybe {
            // A policy that hides no file of its own must not ask about every `cat "$f"` for the sake of undo's store.
            if candidate.rule_set.layer != Layer::Guard || rule.spec.read.is_empty() {
                found.possible.push(candidate);
            }
        } else if effect == Decision::Deny && context.protects_only_inside(rule, prepared) {
            deny_inside.get_or_insert(rule);
        } else if effect == Decision::Deny {
            found.deny = Some(rule);
            break;
        } else if mode.heeds_ask(rule, Some(prepared.part)) {
            let is_managed = candidate.rule_set.layer == Layer::Managed;
            if is_managed || !is_lifted(rule) {
                let first = if context.protects_only_inside(rule, prepared) { &mut ask_inside } else { &mut found.ask };
                first.get_or_insert(rule);
            }
        }
    }
    found.deny = found.deny.or(deny_inside);
    found.ask = found.ask.or(ask_inside);
    let is_restricted = found.deny.is_some() || found.ask.is_some();
    if is_restricted && super::reach::is_searched_in_vain(prepared.part, context.site) {
        return Restrictions::default();
    }
    found
}

impl Restrictions<'_> {
    /// The ruling that asks because the text does not show enough of `part`.
    pub fn doubt_about(&self, part: &Part) -> Option<Ruling> {
        if let Some(Candidate { rule, .. }) = self.possible.first() {
            let reason = format!("what is computed here could match the rule {}", rule.id());
            return Some(Ruling::by_doubt("computed-word", reason));
        }
        match &part.action {
            Action::Unknown(reason) => Some(Ruling::by_doubt("unknown", reason.clone())),
            Action::Run(_) | Action::File(_) | Action::Call => None,
        }
    }
}
