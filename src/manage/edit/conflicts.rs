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
    // A server can be allowed except for some of its tools, whichever rule is added first.
    let is_in_the_way = |row: &RuleRow| match (rule.effect, row.effect) {
        (Decision::Allow, Decision::Deny) if is_wide(rule) => {
            row.pack.as_deref() != Some(GUARD_PACK) && !(row.is_wide() && are_tools_of(&row.scopes, &scopes))
        }
        (Decision::Allow, Decision::Deny) => row.is_switch_for(rule),
        // Only the user's own allow rules stand in the way of denying a whole tool, not the built-in ones.
        (Decision::Deny, Decision::Allow) => is_wide(rule) && row.pack.is_none() && !are_tools_of(&scopes, &row.scopes),
        _ => false,
    };
    // A rule for one project is an exception to a rule for all, and has nothing to do with a rule for another.
    let shares_project = |row: &RuleRow| {
        row.project() == rule.spec.workspace.as_deref() || (row.project().is_none() && row.effect == Decision::Deny)
    };
    let rows = rows(policy).into_iter().filter(|row| row.is_about(&scopes) && shares_project(row));
    let rows: Vec<RuleRow> = rows.filter(is_in_the_way).collect();
    let opposite = rows.first()?.effect;
    let named =
        |row: &RuleRow| if row.pack.is_some() { row.id.clone() } else { format!("{} ({})", row.id, row.summary()) };
    let mut names: Vec<String> = rows.iter().take(MOST_NAMED).map(named).collect();
    names.extend((rows.len() > MOST_NAMED).then(|| format!("and {} more", rows.len() - MOST_NAMED)));
    let scope = RuleScope::listed(&scopes);
    let what = if is_wide(rule) { "all of" } else { "a pattern for" };
    Some(format!("cannot {} {what} {scope} while these {opposite} rules exist: {}", rule.effect, names.join(", ")))
}

/// Why an allow rule would do nothing under the workspace's or the machine's policy, which `policy` includes.
pub fn with_layers(policy: &Policy, rule: &Rule) -> Option<String> {
    if rule.effect != Decision::Allow {
        return None;
    }
    let is_layers = |row: &RuleRow| !row.own && !row.inherited;
    let denier = rows(policy)
        .into_iter()
        .find(|row| is_layers(row) && row.effect == Decision::Deny && row.is_switch_for(rule))?;
    let (scope, file) = (RuleScope::listed(&RuleScope::of(rule)), policy.holder_of(&denier.id));
    Some(format!("cannot allow {scope}, since the rule {} in {file} denies every call of it", denier.id))
}

/// Whether `tools` are single tools of a server, and `server` is that server as a whole.
fn are_tools_of(tools: &[RuleScope], server: &[RuleScope]) -> bool {
    let is_one_tool = |scope: &RuleScope| matches!(scope, RuleScope::Server { tool: Some(_), .. });
    tools.iter().all(is_one_tool) && matches!(server, [RuleScope::Server { tool: None, .. }])
}
