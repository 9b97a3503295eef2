//! Finding someone to approve a call: a stored answer, the approver program, a watcher, the agent's prompt, nobody.

use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::binding::Binding;
use super::grants::{self, Grant, Keys};
use super::{NextStep, Question, Reply, Resolution, approver, pending, socket};
use crate::audit::{DecidedBy, GrantScope, Outcome};
use crate::call::{Call, Evaluation};
use crate::model::decision::Decision;
use crate::policy::Policy;
use crate::settings::{Approver, Settings};

/// Under the two minutes after which several agents give up on a command.
const USUAL_WAIT: Duration = Duration::from_secs(100);
/// How often a waiting call looks for an answer that was given elsewhere.
const GLANCE: Duration = Duration::from_millis(200);

/// A question that has been put to someone.
pub(super) trait Conversation {
    /// The reply, if it comes within `patience`. An error ends the wait.
    fn listen(&mut self, patience: Duration) -> Result<Option<Reply>>;

    /// Stops listening, and returns a reply that came at the last moment.
    fn hang_up(&mut self) -> Option<Reply> {
        None
    }
}

/// Leaves in `evaluation` the verdict that held at the end.
pub fn ask(call: &Call, evaluation: &mut Evaluation, settings: &Settings) -> Resolution {
    let (deadline, parent) = (deadline(call, settings), parent_id());
    loop {
        let question = Question::new(call, evaluation, deadline.saturating_duration_since(Instant::now()));
        let inquiry = Inquiry { keys: Keys::of(&question), question, call, settings, deadline, parent };
        let answer = match inquiry.answer() {
            Ok(answer) => answer,
            Err(cause) => return inquiry.unanswered(&cause),
        };
        let _ = pending::remove(&inquiry.question.id);
        if let Some(unapproved @ Resolution { outcome: Outcome::Deny | Outcome::Ask, .. }) = answer {
            return unapproved;
        }
        // Time has passed, so the call is judged afresh just before it runs.
        *evaluation = match Settings::load().and_then(|settings| Evaluation::of(call, &settings)) {
            Ok(evaluation) => evaluation,
            Err(error) => return fail_closed(&error),
        };
        match (answer, evaluation.verdict.decision()) {
            (_, Decision::Deny) => return Resolution::new(Outcome::Deny, DecidedBy::Policy),
            (Some(approval), _) => return inquiry.objection(evaluation).unwrap_or(approval),
            (None, Decision::Allow) => return Resolution::new(Outcome::Allow, DecidedBy::Policy),
            (None, Decision::Ask) => {}
        }
    }
}

fn deadline(call: &Call, settings: &Settings) -> Instant {
    let chosen = settings.timeouts.answer_seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
    chosen.into_iter().chain(call.caller.deadline).min().unwrap_or_else(|| Instant::now() + USUAL_WAIT)
}

fn fail_closed(cause: &anyhow::Error) -> Resolution {
    Resolution::new(Outcome::Deny, DecidedBy::FailClosed).because(format!("{cause:#}"))
}

struct Inquiry<'a> {
    question: Question,
    keys: Keys,
    call: &'a Call,
    settings: &'a Settings,
    deadline: Instant,
    parent: u32,
}

impl Inquiry<'_> {
    /// `None` if a change of the policy has made the question obsolete. An error says why there is no answer.
    fn answer(&self) -> Result<Option<Resolution>> {
        if let Some(stored) = self.keys.spend() {
            return Ok(Some(stored.into()));
        }
        match &self.settings.approver {
            Approver::Nobody => bail!("the settings name no approver"),
            Approver::Program { program, arguments } => {
                self.wait(approver::start(program, arguments, &self.question)?, DecidedBy::Approver)
            }
            Approver::Watch => match socket::put(&self.question) {
                Ok(watcher) => self.wait(watcher, DecidedBy::Watch),
                Err(_) if self.call.caller.may_delegate => {
                    Ok(Some(Resolution::new(Outcome::Ask, DecidedBy::Delegated)))
                }
                Err(cause) => Err(cause),
            },
        }
    }

    fn wait(&self, mut conversation: impl Conversation, source: DecidedBy) -> Result<Option<Resolution>> {
        // Saved first, so that the request outlives a process that is killed while it waits.
        let _ = pending::save(&self.question, self.settings);
        loop {
            let left = self.deadline.saturating_duration_since(Instant::now());
            let reply = if left.is_zero() { conversation.hang_up() } else { conversation.listen(left.min(GLANCE))? };
            ensure!(parent_id() == self.parent, "the agent has gone");
            if let Some(reply) = reply {
                return self.accept(reply, source).map(Some);
            }
            if let Some(stored) = self.keys.spend() {
                return Ok(Some(stored.into()));
            }
            ensure!(!left.is_zero(), "no answer came in time");
            // "Always" for one request changes the policy of all that wait beside it.
            if source == DecidedBy::Watch && self.policy_has_changed() {
                return conversation.hang_up().map(|reply| self.accept(reply, source)).transpose();
            }
        }
    }

    fn policy_has_changed(&self) -> bool {
        let policy = Settings::load().and_then(|settings| Policy::load(&settings.policy_name(None)?, &self.call.site));
        policy.is_ok_and(|policy| policy.revision() != self.question.policy_revision)
    }

    fn accept(&self, reply: Reply, source: DecidedBy) -> Result<Resolution> {
        let answer = reply.answer_to(&self.question)?;
        // A watcher stores its own answers, since it can write where a sandboxed caller cannot.
        if source == DecidedBy::Approver && answer.scope() != Some(GrantScope::Once) {
            let _ = grants::store(&self.question, &answer, self.settings);
        }
        let resolution = Resolution::new(answer.outcome(), source);
        let next_step = self.keys.denial().map_or(NextStep::None, |denial| NextStep::Lift(denial.id));
        Ok(Resolution { scope: answer.scope(), reason: answer.message().map(String::from), next_step, ..resolution })
    }

    fn unanswered(&self, cause: &anyhow::Error) -> Resolution {
        match pending::save(&self.question, self.settings) {
            Ok(()) => fail_closed(cause).with_next_step(NextStep::Approve(self.question.id.clone())),
            Err(error) => fail_closed(cause).because(format!("{cause:#}; nor can it be kept for later: {error:#}")),
        }
    }

    /// The refusal, if an approval of the question does not hold for the evaluation as it now stands.
    fn objection(&self, evaluation: &Evaluation) -> Option<Resolution> {
        let changed = match self.keys.denial() {
            Some(denial) => return Some(denial.into()),
            // As after "always": it needs no approval any more.
            None if evaluation.verdict.decision() == Decision::Allow => return None,
            None if evaluation.policy.revision() != self.question.policy_revision => "the policy",
            None if Binding::of(evaluation).digest() != self.question.binding => "a program, path or script",
            None => return None,
        };
        let refusal = Resolution::new(Outcome::Deny, DecidedBy::FailClosed).with_next_step(NextStep::Retry);
        Some(refusal.because(format!("{changed} changed after it was shown")))
    }
}

impl From<Grant> for Resolution {
    fn from(grant: Grant) -> Self {
        let next_step = if grant.outcome == Outcome::Deny { NextStep::Lift(grant.id) } else { NextStep::None };
        Self {
            outcome: grant.outcome,
            decided_by: DecidedBy::Grant,
            scope: grant.scope,
            reason: grant.message,
            next_step,
        }
    }
}
