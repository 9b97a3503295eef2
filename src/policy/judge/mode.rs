//! How much of the policy applies.

use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Part, Scrutiny};
use crate::policy::Rule;

/// Deny rules apply in every mode. Each method says what else does, so a new mode is one arm in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JudgingMode {
    /// What the agent itself asks for. The whole policy applies.
    Direct,
    /// A line of a script or a recipe that the request runs, such as those of `job.sh` in `bash job.sh`.
    Script,
    /// A request made under a command that was already let through, such as the `sh -c` with which `make` runs a recipe.
    Nested,
}

impl JudgingMode {
    pub fn of_request(is_nested: bool) -> Self {
        if is_nested { Self::Nested } else { Self::Direct }
    }

    /// The mode for one part of a request that is judged in this mode.
    pub(super) fn of_part(self, part: &Part) -> Self {
        match self {
            Self::Direct if part.scrutiny == Scrutiny::Script => Self::Script,
            Self::Direct | Self::Script | Self::Nested => self,
        }
    }

    /// Whether a part needs a reason to be allowed. If not, allow rules, doubts and the default have no say.
    pub(super) fn needs_allow_rules(self) -> bool {
        match self {
            Self::Direct => true,
            Self::Script | Self::Nested => false,
        }
    }

    /// Whether `rule`, which asks, applies to `part`, or without one to the whole request.
    pub(super) fn heeds_ask(self, rule: &Rule, part: Option<&Part>) -> bool {
        match self {
            Self::Direct => true,
            // A deny rule that was softened to ask still applies, except to reads: scripts load `.env` all the time.
            Self::Script if rule.effect == Decision::Deny => !part.is_some_and(is_read),
            Self::Script => rule.spec.recipe.is_some(),
            Self::Nested => false,
        }
    }
}

fn is_read(part: &Part) -> bool {
    matches!(&part.action, Action::File(file) if file.access == Access::Read)
}
