//! What came of a verdict, once whoever had a say has had it.

use crate::audit::{Outcome, Scope, Source};

/// What came of a verdict.
pub struct Decided {
    pub outcome: Outcome,
    pub source: Source,
    pub scope: Option<Scope>,
    pub reason: Option<String>,
    pub recourse: Recourse,
}

/// What can still be done about a refusal.
pub enum Recourse {
    None,
    Retry,
    /// A person can approve the pending request with this id.
    Approve(String),
    /// A person can lift the denial with this id.
    Lift(String),
}

impl Decided {
    pub fn new(outcome: Outcome, source: Source) -> Self {
        Self { outcome, source, scope: None, reason: None, recourse: Recourse::None }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn leaving(self, recourse: Recourse) -> Self {
        Self { recourse, ..self }
    }
}
