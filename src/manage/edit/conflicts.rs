//! The guard that keeps a tool-wide switch from contradicting the opposite list.

use crate::manage::store::{RuleRow, RuleScope, rows};
use crate::model::decision::Decision;
use crate::policy::load::GUARD_PACK;
use crate::policy::{Policy, Rule};

const MOST_NAMED: usize = 5;

pub fn is_wide(rule: &Rule) -> bool {
    rule.spec.all && rule.spec.argument.is_none()
}

/// Why `rule` cannot be added to `policy`, naming the rules in the way.
pub fn conflict(policy: &Policy, rule: &Rule) -> Option<String> {
    let scopes = RuleScope::of(rule);
    let is_in_the_way = |row: &RuleRow| match (rule.effect, row.effect) {
        (Decision::Allow, Decision::Deny) if is_wide(rule) => row.pack.as_deref() != Some(GUARD_PACK),
        (Decision::Allow, Decision::Deny) => denies_all_of(row, &scopes),
        // Only the user's own allow rules stand in the way of denying a whole tool, not the built-in ones.
        (Decision::Deny, Decision::Allow) => is_wide(rule) && row.pack.is_none(),
        _ => false,
    };
    // A rule for one project is an exception to a rule for all, and has nothing to do with a rule for another.
    let shares_project = |row: &RuleRow| {
        let project = row.conditions.get("workspace").and_then(|project| project.as_str());
        project == rule.spec.workspace.as_deref() || (project.is_none() && row.effect == Decision::Deny)
    };
    let rows = rows(policy).into_iter().filter(|row| row.is_about(&scopes) && shares_project(row));
    let rows: Vec<RuleRow> = rows.filter(is_in_the_way).collect();
    let opposite = rows.first()?.effect;
    let named =
        |row: &RuleRow| if row.pack.is_some() { row.id.clone() } else { format!("{} ({})", row.id, row.summary()) };
    let mut names: Vec<String> = rows.iter().take(MOST_NAMED).map(named).collect();
    names.extend((rows.len() > MOST_NAMED).then(|| format!("and {} more", rows.len() - MOST_NAMED)));
    let scope = scopes.iter().map(RuleScope::to_string).collect::<Vec<_>>().join(", ");
    let what = if is_wide(rule) { "all of" } else { "a pattern for" };
    Some(format!("cannot {} {what} {scope} while these {opposite} rules exist: {}", rule.effect, names.join(", ")))
}

fn denies_all_of(row: &RuleRow, scopes: &[RuleScope]) -> bool {
    let covers = |own: &RuleScope, scope: &RuleScope| {
        own.overlaps(scope)
            && !matches!((own, scope), (RuleScope::Server { tool: Some(_), .. }, RuleScope::Server { tool: None, .. }))
    };
    row.conditions.contains_key("all")
        && !row.conditions.contains_key("argument")
        && scopes.iter().all(|scope| row.scopes.iter().any(|own| covers(own, scope)))
}
