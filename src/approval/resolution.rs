//! What came of a verdict, once whoever had a say has had it.

use super::grants::Grant;
use crate::audit::{DecidedBy, GrantScope, Outcome};

/// The final outcome of a call, and who or what decided it.
pub struct Resolution {
    pub outcome: Outcome,
    pub decided_by: DecidedBy,
    pub scope: Option<GrantScope>,
    pub reason: Option<String>,
    pub next_step: NextStep,
}

/// What can still be done about a refusal.
pub enum NextStep {
    None,
    Retry,
    /// A person can approve the pending request with this id.
    Approve(String),
    /// A person can lift the denial with this id.
    Lift(String, Lasts),
}

/// How long a denial holds if nobody lifts it.
#[derive(Clone, Copy)]
pub enum Lasts {
    AWhile,
    Session,
    Forever,
}

impl Resolution {
    pub fn new(outcome: Outcome, decided_by: DecidedBy) -> Self {
        Self { outcome, decided_by, scope: None, reason: None, next_step: NextStep::None }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn with_next_step(self, next_step: NextStep) -> Self {
        Self { next_step, ..self }
    }
}

impl From<Grant> for Resolution {
    fn from(grant: Grant) -> Self {
        let next_step = match (grant.outcome, grant.scope, grant.expires) {
            (Outcome::Deny, _, None) => NextStep::Lift(grant.id, Lasts::Forever),
            (Outcome::Deny, Some(_), _) => NextStep::Lift(grant.id, Lasts::Session),
            (Outcome::Deny, None, _) => NextStep::Lift(grant.id, Lasts::AWhile),
            _ => NextStep::None,
        };
        let (outcome, scope, reason) = (grant.outcome, grant.scope, grant.message);
        Self { outcome, decided_by: DecidedBy::Grant, scope, reason, next_step }
    }
}
