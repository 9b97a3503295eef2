//! What a command may do beyond what its description shows. The built-in allow rules do not answer for that.

use super::{JudgingMode, restrict};
use crate::model::parts::{Access, Action, FileAccess, Part, PossibleAccess};
use crate::policy::matching::{MatchContext, PreparedPart};

/// Why no built-in rule may allow `part`. The user's own rules still can.
pub fn objection(context: &MatchContext, part: &Part, mode: JudgingMode) -> Option<String> {
    let Action::Run(invocation) = &part.action else { return None };
    if invocation.unvouched.is_some() {
        return invocation.unvouched.clone();
    }
    invocation.possible.iter().find_map(|possible| {
        let why = match protecting_rule(context, part, possible, mode) {
            Some(rule) => format!("which the rule {rule} protects"),
            None if possible.is_foreign => "which is outside the workspace".into(),
            None => return None,
        };
        Some(format!("{} may reach {}, {why}", possible.cause, possible.path.real.shown()))
    })
}

/// The id of a deny or ask rule that would match if the access took place.
fn protecting_rule(
    context: &MatchContext,
    part: &Part,
    possible: &PossibleAccess,
    mode: JudgingMode,
) -> Option<String> {
    let accesses = possible.may_read.then_some(Access::Read).into_iter().chain([Access::Write]);
    accesses.into_iter().find_map(|access| {
        let file = FileAccess::new(access, possible.path.clone());
        let supposed = Part {
            span: part.span.clone(),
            typed: String::new(),
            scrutiny: part.scrutiny,
            recipe: None,
            loss: None,
            action: Action::File(file),
        };
        let prepared = PreparedPart::new(&supposed);
        let restrictions = restrict::find(context, &prepared, mode, |_| false);
        restrictions.deny.or(restrictions.ask).map(|rule| rule.id().to_string())
    })
}
