//! Finding someone to approve a call: a stored answer, the approver program, a watcher, the agent's prompt, nobody.

use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::grants::{self, Grant, Keys};
use super::{Decided, Question, Recourse, Reply, approver, binding, pending, socket};
use crate::audit::{Outcome, Scope, Source};
use crate::call::{Call, Case, Judge};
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

/// Leaves in `case` the verdict that held at the end.
pub fn ask(call: &Call, case: &mut Case, settings: &Settings, judge: Judge) -> Decided {
    let (deadline, parent) = (deadline(call, settings), parent_id());
    loop {
        let question = Question::new(call, case, deadline.saturating_duration_since(Instant::now()));
        let inquiry = Inquiry { keys: Keys::of(&question), question, call, settings, deadline, parent };
        let answer = match inquiry.answer() {
            Ok(answer) => answer,
            Err(cause) => return inquiry.unanswered(&cause),
        };
        let _ = pending::take(&inquiry.question.id);
        if let Some(unapproved @ Decided { outcome: Outcome::Deny | Outcome::Ask, .. }) = answer {
            return unapproved;
        }
        // Time has passed, so the call is judged afresh just before it runs.
        *case = match Settings::load().and_then(|settings| Case::open(call, &settings, judge)) {
            Ok(case) => case,
            Err(error) => return fail_closed(&error),
        };
        match (answer, case.verdict.decision()) {
            (_, Decision::Deny) => return Decided::new(Outcome::Deny, Source::Policy),
            (Some(approval), _) => return inquiry.objection(case).unwrap_or(approval),
            (None, Decision::Allow) => return Decided::new(Outcome::Allow, Source::Policy),
            (None, Decision::Ask) => {}
        }
    }
}

fn deadline(call: &Call, settings: &Settings) -> Instant {
    let chosen = settings.timeouts.answer_seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
    chosen.into_iter().chain(call.caller.deadline).min().unwrap_or_else(|| Instant::now() + USUAL_WAIT)
}

fn fail_closed(cause: &anyhow::Error) -> Decided {
    Decided::new(Outcome::Deny, Source::FailClosed).because(format!("{cause:#}"))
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
    fn answer(&self) -> Result<Option<Decided>> {
        if let Some(stored) = self.keys.spend() {
            return Ok(Some(stored.into()));
        }
        match &self.settings.approver {
            Approver::Nobody => bail!("the settings name no approver"),
            Approver::Program { program, arguments } => {
                self.wait(approver::start(program, arguments, &self.question)?, Source::Approver)
            }
            Approver::Watch => match socket::put(&self.question) {
                Ok(watcher) => self.wait(watcher, Source::Watch),
                Err(_) if self.call.caller.may_delegate => Ok(Some(Decided::new(Outcome::Ask, Source::Delegated))),
                Err(cause) => Err(cause),
            },
        }
    }

    fn wait(&self, mut conversation: impl Conversation, source: Source) -> Result<Option<Decided>> {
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
            if source == Source::Watch && self.policy_has_changed() {
                return conversation.hang_up().map(|reply| self.accept(reply, source)).transpose();
            }
        }
    }

    fn policy_has_changed(&self) -> bool {
        let policy = Settings::load().and_then(|settings| Policy::load(&settings.policy_name(None)?, &self.call.site));
        policy.is_ok_and(|policy| policy.revision() != self.question.policy_revision)
    }

    fn accept(&self, reply: Reply, source: Source) -> Result<Decided> {
        let answer = reply.answer_to(&self.question)?;
        // A watcher stores its own answers, since it can write where a sandboxed caller cannot.
        if source == Source::Approver && answer.scope() != Some(Scope::Once) {
            let _ = grants::store(&self.question, &answer, self.settings);
        }
        let decided = Decided::new(answer.outcome(), source);
        let recourse = self.keys.denial().map_or(Recourse::None, |denial| Recourse::Lift(denial.id));
        Ok(Decided { scope: answer.scope(), reason: answer.message().map(String::from), recourse, ..decided })
    }

    fn unanswered(&self, cause: &anyhow::Error) -> Decided {
        match pending::save(&self.question, self.settings) {
            Ok(()) => fail_closed(cause).leaving(Recourse::Approve(self.question.id.clone())),
            Err(error) => fail_closed(cause).because(format!("{cause:#}; nor can it be kept for later: {error:#}")),
        }
    }

    /// The refusal, if an approval of the question does not hold for the case as it now stands.
    fn objection(&self, case: &Case) -> Option<Decided> {
        let changed = match self.keys.denial() {
            Some(denial) => return Some(denial.into()),
            // As after "always": it needs no approval any more.
            None if case.verdict.decision() == Decision::Allow => return None,
            None if case.policy.revision() != self.question.policy_revision => "the policy",
            None if binding::digest(&case.verdict) != self.question.binding => "a program, path or script",
            None => return None,
        };
        let refusal = Decided::new(Outcome::Deny, Source::FailClosed).leaving(Recourse::Retry);
        Some(refusal.because(format!("{changed} changed after it was shown")))
    }
}

impl From<Grant> for Decided {
    fn from(grant: Grant) -> Self {
        let recourse = if grant.outcome == Outcome::Deny { Recourse::Lift(grant.id) } else { Recourse::None };
        Self { outcome: grant.outcome, source: Source::Grant, scope: grant.scope, reason: grant.message, recourse }
    }
}
