//! The reasons to allow a part, or a whole request.

use crate::analysis::shell::Author;
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, Scrutiny};
use crate::model::schema::Level;
use crate::model::site::Strength;
use crate::policy::matching::{MatchContext, PreparedPart};
use crate::policy::{Basis, Rule, Ruling, candidates};

/// An allow rule that covers every part: `all`, the exact command, or a pattern on a call that touches one file.
pub fn of_whole_request(context: &MatchContext, analysis: &Analysis) -> Option<Ruling> {
    if context.command.is_some() {
        return first_allow(context, &candidates::positions(None), |rule| context.matches_whole(rule));
    }
    // A tool call's first part is the call, and the rest are its files. A pattern that fits one of several files says
    // nothing of the others.
    let (call, files) = analysis.parts.split_first()?;
    let files = files.iter().filter(|part| part.scrutiny != Scrutiny::Script).count();
    let covers = |rule: &Rule| {
        (files <= 1 || rule.spec.all)
            && context.is_about(rule)
            && rule.matches_call(context.request, &context.policy.catalog)
    };
    first_allow(context, &candidates::positions(Some(&call.action)), covers)
}

/// `earlier` has the rulings on the parts before this one. Without `heeds_built_in`, only the user's own rules count.
pub fn of_part(
    context: &MatchContext,
    prepared: &PreparedPart,
    earlier: &[Option<Ruling>],
    heeds_built_in: bool,
) -> Option<Ruling> {
    if let Action::File(file) = &prepared.part.action {
        if file.path.real.is_computed() {
            return None;
        }
        if file.access == Access::Read && !reads_need_a_rule(context) {
            return Some(Ruling::harmless("plain-read"));
        }
        if let Some(allowed) = through_writer(context, file, earlier) {
            return Some(allowed);
        }
    }
    let positions = if heeds_built_in { prepared.positions.as_slice() } else { &[] };
    first_allow(context, positions, |rule| rule.spec.recipe.is_none() && context.allows(rule, prepared))
}

/// Allowing a program whose purpose is to write, such as `mkdir`, covers its operands in the workspace and the temp
/// folder.
fn through_writer(context: &MatchContext, file: &FileAccess, earlier: &[Option<Ruling>]) -> Option<Ruling> {
    if file.access == Access::Read {
        return None;
    }
    let writer = earlier.get(file.writer?)?.as_ref()?;
    let is_allowed = writer.decision == Decision::Allow && writer.basis == Basis::Rule;
    if is_allowed && context.site.in_workspace_or_temp(&file.path.real) { Some(writer.clone()) } else { None }
}

/// A tool's reads and an agent's housekeeping always do. A shell command's do once the policy has a `read` allow for it.
pub fn reads_need_a_rule(context: &MatchContext) -> bool {
    if context.command.is_none() || context.policy.author == Author::Agent {
        return true;
    }
    first_allow(context, &[], |rule| !rule.spec.read.is_empty() && context.is_about(rule)).is_some()
}

/// A rule with `confine = "sealed"` is left out. It is the last resort, and [`first_sealing`] finds it.
pub fn first_allow(context: &MatchContext, positions: &[usize], matches: impl Fn(&Rule) -> bool) -> Option<Ruling> {
    first_in_force(context, positions, false, matches)
}

pub fn first_sealing(context: &MatchContext, positions: &[usize], matches: impl Fn(&Rule) -> bool) -> Option<Ruling> {
    let counts = |rule: &Rule| matches(rule) && can_be_honoured(context, rule);
    let ruling = first_in_force(context, positions, true, counts)?;
    Some(Ruling { confine: Some(Level::Sealed), rests_on_seal: true, ..ruling })
}

/// A rule that seals counts only where the command will be sealed.
pub fn can_be_honoured(context: &MatchContext, rule: &Rule) -> bool {
    !rule.seals() || (context.command.is_some() && context.site.confinability.strength() == Strength::Full)
}

/// Searches the rules that seal, or all the others.
fn first_in_force(
    context: &MatchContext,
    positions: &[usize],
    seals: bool,
    matches: impl Fn(&Rule) -> bool,
) -> Option<Ruling> {
    let is_searched = |confine| (confine == Some(Level::Sealed)) == seals;
    let allows = context.policy.candidates_by_level(positions, true, &is_searched);
    let mut allows = allows.filter(|allow| is_searched(allow.rule.spec.confine));
    let found = allows.find(|allow| matches(allow.rule) && allow.rule_set.effect_of(allow.rule).is_some())?;
    Some(Ruling::by_rule(found.rule, Decision::Allow))
}
