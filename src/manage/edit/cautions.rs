//! What to tell someone whose new rule will not have the effect that they expect, given the rules around it.

use super::conflicts::is_wide;
use crate::manage::examples::example_request;
use crate::manage::lint;
use crate::manage::store::{Changed, RuleRow, RuleScope, rows};
use crate::model::decision::Decision;
use crate::model::site::Site;
use crate::policy::{Basis, Policy, Rule};

/// `policy` has `rule` already, and the layers over it.
pub fn add_to(changed: &mut Changed, policy: &Policy, rule: &Rule) {
    let rows = rows(policy);
    if let Some(switch) = rows.iter().find(|row| makes_needless(row, rule)) {
        let remedy = if switch.own { "remove" } else { "disable" };
        changed.warn(&format!(
            "this changes nothing yet: {} in `{}` already says {} for every call of {}. For only the new rule to count, \
             {remedy} that one.",
            switch.id,
            switch.origin,
            switch.effect,
            RuleScope::listed(&switch.scopes)
        ));
    }
    match rule.effect {
        Decision::Ask if !policy.may_ask() => changed.warn(&format!(
            "under the default `{}` nobody is asked, so what this rule matches is denied.",
            policy.fallback.name()
        )),
        Decision::Ask => warn_if_outranked(changed, policy, rule, &rows),
        Decision::Allow if is_wide(rule) => tell_exceptions(changed, rule, &rows),
        Decision::Allow | Decision::Deny => {}
    }
}

/// Whether `row` is another rule, which already has the effect of `rule` on every call that `rule` is about.
fn makes_needless(row: &RuleRow, rule: &Rule) -> bool {
    let is_itself = row.own && row.conditions == rule.conditions();
    // A level of confinement is something that the wider rule may not give.
    !is_itself && row.effect == rule.effect && rule.spec.confine.is_none() && row.is_switch_for(rule)
}

fn warn_if_outranked(changed: &mut Changed, policy: &Policy, rule: &Rule, rows: &[RuleRow]) {
    let judged = |text: &String| policy.judge(&example_request(policy, rule, text), &Site::imaginary()).ruling;
    let rulings = Vec::from_iter(lint::sample_texts(rule).iter().map(judged));
    let is_denied = rulings.iter().all(|ruling| ruling.decision == Decision::Deny && ruling.basis == Basis::Rule);
    let denier = rulings.first().filter(|_| is_denied).and_then(|first| rows.iter().find(|row| row.id == first.rule));
    let Some(RuleRow { id, inherited, .. }) = denier else { return };
    let remedy = if *inherited { " Have that rule ask instead." } else { "" };
    changed.warn(&format!("this will not ask, because the deny rule {id} outranks it.{remedy}"));
    changed.hints.extend(inherited.then(|| format!("`vetsh rule soften {id}` does that.")));
}

/// A server can be allowed except for some of its tools.
fn tell_exceptions(changed: &mut Changed, rule: &Rule, rows: &[RuleRow]) {
    let scopes = RuleScope::of(rule);
    let switches = rows.iter().filter(|row| row.effect == Decision::Deny && row.is_wide());
    let denied = switches.flat_map(|row| &row.scopes).filter(|own| scopes.iter().any(|scope| scope.overlaps(own)));
    let denied = Vec::from_iter(denied.cloned());
    changed.notices.extend((!denied.is_empty()).then(|| format!("This stays denied: {}.", RuleScope::listed(&denied))));
}
