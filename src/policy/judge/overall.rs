//! From the rulings on the parts to the ruling on the request.

use std::collections::HashSet;

use super::JudgingMode;
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::policy::matching::MatchContext;
use crate::policy::{Basis, Fallback, JudgedPart, Policy, Ruling, Verdict, candidates};

/// The request gets the strictest of the rulings on its parts and on its whole text.
pub fn verdict(context: &MatchContext, mut parts: Vec<JudgedPart>, mode: JudgingMode) -> Verdict {
    let mut on_whole = restrictions_on_whole_text(context, mode);
    if parts.is_empty() {
        on_whole.push(without_parts(context.policy, mode));
    }
    remove_repeats(&mut parts);
    let may_ask = context.policy.may_ask();
    let rulings = parts.iter().map(|judged| &judged.ruling).chain(&on_whole);
    // `max_by_key` takes the last of equals, and the first is the one to report.
    let strictest = rulings.rev().max_by_key(|ruling| strictness(ruling, may_ask)).cloned();
    let ruling = strictest.unwrap_or_else(|| without_parts(context.policy, mode));
    let mut verdict = Verdict { ruling, parts };
    if !may_ask {
        verdict.deny_what_asks();
    }
    verdict
}

/// A deny rule ranks first: for `unknown-tool; rm -rf ~` under `default = "deny"`, the rule on `rm` says more than the
/// default does. Where nobody can be asked, an ask is a denial too, and so an ask rule's advice comes before the default.
fn strictness(ruling: &Ruling, may_ask: bool) -> (bool, Decision, u8) {
    let is_deny_rule = ruling.decision == Decision::Deny && ruling.basis == Basis::Rule;
    let decision = if ruling.decision == Decision::Ask && !may_ask { Decision::Deny } else { ruling.decision };
    (is_deny_rule, decision, ruling.weight())
}

/// Deny and ask patterns are also tried on the command as typed, where they can span parts: `contains = "| sh"`.
fn restrictions_on_whole_text(context: &MatchContext, mode: JudgingMode) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for candidate in context.policy.candidates(&candidates::positions(None), false) {
        let rule = candidate.rule;
        if context.matches_whole(rule)
            && let Some(effect) = candidate.rule_set.effect_of(rule)
            && (effect == Decision::Deny || mode.heeds_ask(rule, None))
        {
            rulings.push(Ruling::by_rule(rule, effect));
        }
    }
    rulings
}

/// The ruling when no part has one: the request is empty, or it is nested and no deny rule matches.
fn without_parts(policy: &Policy, mode: JudgingMode) -> Ruling {
    if policy.fallback == Fallback::DenyAll {
        Ruling::by_default(Decision::Deny, None)
    } else if policy.fallback == Fallback::AllowAll || !mode.needs_allow_rules() {
        Ruling::by_default(Decision::Allow, None)
    } else {
        Ruling::harmless("nothing-to-run")
    }
}

/// Loops and functions give the same part many times.
fn remove_repeats(parts: &mut Vec<JudgedPart>) {
    if parts.len() < 2 {
        return;
    }
    let mut seen = HashSet::new();
    parts.retain(|JudgedPart { part, ruling }| {
        let words = if let Action::Run(run) = &part.action { run.words.clone() } else { vec![part.resolved().into()] };
        seen.insert((part.span.clone(), part.kind(), words, ruling.decision))
    });
}
