//! The outcome of judging a request.

use std::rc::Rc;

use super::Rule;
use crate::model::decision::Decision;
use crate::model::parts::Part;
use crate::model::schema::Level;

/// What kind of thing decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// Nothing speaks against it and it needs no rule: a plain read.
    Harmless,
    Rule,
    /// No rule matched, so the policy's default applied.
    Default,
    /// The text does not show what would happen.
    Doubt,
}

/// A decision with its cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruling {
    pub decision: Decision,
    pub basis: Basis,
    /// A rule's id, or the name of a fallback such as `default-ask`.
    pub rule: String,
    pub reason: Option<String>,
    /// The level for a command that is allowed. `None` if its text shows all that it does, so that any level suits it.
    pub confine: Option<Level>,
    /// Only a rule that seals allows the part, so it would not pass where it cannot be sealed.
    pub rests_on_seal: bool,
}

#[derive(Clone, Debug)]
pub struct JudgedPart {
    pub part: Rc<Part>,
    pub ruling: Ruling,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    /// The ruling on the whole request: that of its first strictest part, or of a rule that matched all of it.
    pub ruling: Ruling,
    /// The parts that needed a ruling. The analysis has all of them.
    pub parts: Vec<JudgedPart>,
}

impl Verdict {
    pub fn decision(&self) -> Decision {
        self.ruling.decision
    }

    /// The part that the request's ruling came from.
    pub fn deciding_part(&self) -> Option<&Part> {
        self.parts.iter().find(|judged| judged.ruling == self.ruling).map(|judged| &*judged.part)
    }

    /// Whether the request is allowed, and no part of it only by the default.
    pub fn allowed_by_rules(&self) -> bool {
        let by_rule = |ruling: &Ruling| ruling.decision == Decision::Allow && ruling.basis <= Basis::Rule;
        by_rule(&self.ruling) && self.parts.iter().all(|judged| by_rule(&judged.ruling))
    }

    /// For a policy that may not ask.
    pub(super) fn deny_what_asks(&mut self) {
        for ruling in self.parts.iter_mut().map(|judged| &mut judged.ruling).chain([&mut self.ruling]) {
            if ruling.decision == Decision::Ask {
                ruling.decision = Decision::Deny;
            }
        }
    }
}

impl Ruling {
    fn new(decision: Decision, basis: Basis, rule: String, reason: Option<String>) -> Self {
        Self { decision, basis, rule, reason, confine: None, rests_on_seal: false }
    }

    pub(super) fn by_rule(rule: &Rule, decision: Decision) -> Self {
        Self::new(decision, Basis::Rule, rule.id().into(), rule.spec.reason.clone())
    }

    pub(super) fn by_default(decision: Decision, reason: Option<String>) -> Self {
        Self::new(decision, Basis::Default, format!("default-{decision}"), reason)
    }

    pub(super) fn by_doubt(name: &str, reason: String) -> Self {
        Self::new(Decision::Ask, Basis::Doubt, name.into(), Some(reason))
    }

    pub(super) fn harmless(name: &str) -> Self {
        Self::new(Decision::Allow, Basis::Harmless, name.into(), None)
    }

    /// Of several rulings with the same decision, the one with the greatest weight is reported. For an allow that is the
    /// weakest reason, the default before a rule. For an ask or a deny it is the most telling: a rule, then a doubt.
    pub(super) fn weight(&self) -> u8 {
        match (self.decision, self.basis) {
            (_, Basis::Harmless) => 0,
            (Decision::Allow, Basis::Rule) | (Decision::Ask | Decision::Deny, Basis::Default) => 1,
            (Decision::Allow, Basis::Default) | (_, Basis::Doubt) => 2,
            (Decision::Ask | Decision::Deny, Basis::Rule) => 3,
        }
    }
}
