//! Finding someone to approve a call: a stored answer, the approver program, a watcher, the agent's prompt, nobody.

use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::binding::Binding;
use super::denials::Denials;
use super::grants::{self, Approvals};
use super::grounds::Grounds;
use super::notify::{self, Waiting};
use super::{Answerer, NextStep, Question, Reply, Resolution, approver, pending, socket};
use crate::audit::{DecidedBy, GrantScope, Outcome};
use crate::call::{Call, Evaluation};
use crate::model::decision::Decision;
use crate::policy::Policy;
use crate::settings::{Approver, Settings};
use crate::undo::Report;

/// Under the two minutes after which several agents give up on a command.
const USUAL_WAIT: Duration = Duration::from_secs(100);
/// How often a waiting call looks for an answer that was given elsewhere.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// A question that has been put to someone.
pub(super) trait Conversation {
    /// The reply, if it comes within `timeout`. An error ends the wait.
    fn listen(&mut self, timeout: Duration) -> Result<Option<Reply>>;

    /// Stops listening, and returns a reply that came at the last moment.
    fn hang_up(&mut self) -> Option<Reply> {
        None
    }
}

/// How the wait for an answer ended.
enum Heard {
    Answer(Resolution),
    /// The question is obsolete, since the new policy may not ask it.
    PolicyChanged,
}

/// Gets an answer for a call that the policy asks about. `evaluation` is updated to the one that held at the end.
pub fn ask(
    call: &Call,
    evaluation: &mut Evaluation,
    undo: &Report,
    settings: &Settings,
    answerer: &mut Answerer,
) -> Resolution {
    let (deadline, parent) = (deadline(call, settings), parent_id());
    loop {
        let question = Question::new(call, evaluation, undo, deadline.saturating_duration_since(Instant::now()));
        let open = OpenQuestion { approvals: Approvals::of(&question), question, call, settings, deadline, parent };
        let heard = open.seek_answer(&evaluation.policy, answerer);
        if !matches!(heard, Ok(Heard::Answer(_))) {
            *answerer = Answerer::default();
        }
        let heard = match heard {
            Ok(heard) => heard,
            Err(cause) => return open.leave_pending(&cause),
        };
        let _ = pending::remove(&open.question.id);
        let approval = match heard {
            Heard::Answer(answer) if answer.outcome != Outcome::Allow => return answer,
            Heard::Answer(approval) => Some(approval),
            Heard::PolicyChanged => None,
        };
        // Time has passed, so the call is judged afresh just before it runs.
        *evaluation = match Settings::load().and_then(|settings| Evaluation::of(call, &settings)) {
            Ok(evaluation) => evaluation,
            Err(error) => return fail_closed(&error),
        };
        match (approval, evaluation.verdict.decision()) {
            (_, Decision::Deny) => return Resolution::new(Outcome::Deny, DecidedBy::Policy),
            (Some(approval), _) => return open.confirm(approval, evaluation),
            (None, Decision::Allow) => {
                return open.denial().unwrap_or(Resolution::new(Outcome::Allow, DecidedBy::Policy));
            }
            (None, Decision::Ask) => {}
        }
    }
}

/// The earlier of the limits that the settings and the agent set.
fn deadline(call: &Call, settings: &Settings) -> Instant {
    let now = Instant::now();
    let chosen = settings.timeouts.answer_seconds.map(|seconds| now + Duration::from_secs(seconds.into()));
    match (chosen, call.caller.deadline) {
        (Some(chosen), Some(agents)) => chosen.min(agents),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => now + USUAL_WAIT,
    }
}

fn fail_closed(cause: &anyhow::Error) -> Resolution {
    Resolution::new(Outcome::Deny, DecidedBy::FailClosed).because(format!("{cause:#}"))
}

/// A question, while its caller waits for the answer.
struct OpenQuestion<'a> {
    question: Question,
    approvals: Approvals,
    call: &'a Call,
    settings: &'a Settings,
    deadline: Instant,
    /// The process id of the agent. The parent changes when the agent dies.
    parent: u32,
}

impl OpenQuestion<'_> {
    /// An error says why there is no answer.
    fn seek_answer(&self, policy: &Policy, answerer: &mut Answerer) -> Result<Heard> {
        if let Some(stored) = Denials::of(&self.question).search().or_else(|| self.stored_answer()) {
            return Ok(Heard::Answer(stored));
        }
        ensure!(!policy.is_unattended, "the policy waits for nobody");
        match &self.settings.approver {
            Approver::Nobody => bail!("the settings name no approver"),
            Approver::Program { program, arguments } => {
                self.wait(&mut approver::start(program, arguments, &self.question)?, DecidedBy::Approver)
            }
            Approver::Watch => match socket::put(&self.question) {
                Ok(watcher) => self.wait(answerer.0.insert(watcher), DecidedBy::Watch),
                Err(_) if self.call.caller.may_delegate => {
                    notify::announce(&self.question, Waiting::AtPrompt, self.settings);
                    Ok(Heard::Answer(Resolution::new(Outcome::Ask, DecidedBy::Delegated)))
                }
                Err(cause) => Err(cause),
            },
        }
    }

    fn denial(&self) -> Option<Resolution> {
        Denials::of(&self.question).look_up()
    }

    fn stored_answer(&self) -> Option<Resolution> {
        self.denial().or_else(|| self.approvals.spend().map(Resolution::from))
    }

    fn wait(&self, conversation: &mut impl Conversation, asked: DecidedBy) -> Result<Heard> {
        // Saved first, so that the request outlives a process that is killed while it waits.
        let _ = self.keep_pending(Waiting::Live);
        loop {
            let left = self.deadline.saturating_duration_since(Instant::now());
            let reply =
                if left.is_zero() { conversation.hang_up() } else { conversation.listen(left.min(POLL_INTERVAL))? };
            ensure!(parent_id() == self.parent, "the agent has gone");
            if let Some(reply) = reply {
                return self.accept(reply, asked);
            }
            if let Some(stored) = self.stored_answer() {
                return Ok(Heard::Answer(stored));
            }
            ensure!(!left.is_zero(), "no answer came in time");
            // "Always" for one request changes the policy of all that wait beside it.
            if asked == DecidedBy::Watch && self.policy_has_changed() {
                return match conversation.hang_up() {
                    Some(reply) => self.accept(reply, asked),
                    None => Ok(Heard::PolicyChanged),
                };
            }
        }
    }

    fn policy_has_changed(&self) -> bool {
        let policy = Settings::load().and_then(|settings| Policy::load(&settings.policy_name(None)?, &self.call.site));
        policy.is_ok_and(|policy| policy.revision() != self.question.policy_revision)
    }

    fn accept(&self, reply: Reply, decided_by: DecidedBy) -> Result<Heard> {
        let answer = reply.answer_to(&self.question)?;
        // A watcher stores its own answers, since it can write where a sandboxed caller cannot.
        if decided_by == DecidedBy::Approver && answer.scope() != Some(GrantScope::Once) {
            let _ = grants::store(&self.question, &answer, Grounds::of(&self.question), self.settings);
        }
        let denial = self.denial().filter(|_| !answer.is_approval());
        Ok(Heard::Answer(Resolution {
            outcome: answer.outcome(),
            decided_by,
            scope: answer.scope().or(denial.as_ref().and_then(|denial| denial.scope)),
            reason: answer.message().map(String::from),
            next_step: denial.map_or(NextStep::None, |denial| denial.next_step),
        }))
    }

    /// The user is told of a request once, and not of its retries.
    fn keep_pending(&self, waiting: Waiting) -> Result<()> {
        let is_news = self.settings.notify.is_on() && pending::find(&self.question.id, self.settings).is_err();
        pending::save(&self.question, self.settings)?;
        if is_news {
            notify::announce(&self.question, waiting, self.settings);
        }
        Ok(())
    }

    fn leave_pending(&self, cause: &anyhow::Error) -> Resolution {
        match self.keep_pending(Waiting::Pending) {
            Ok(()) => fail_closed(cause).with_next_step(NextStep::Approve(self.question.id.clone())),
            Err(error) => fail_closed(cause).because(format!("{cause:#}; nor can it be kept for later: {error:#}")),
        }
    }

    /// The approval if it still holds for the call as it now evaluates, and otherwise a refusal.
    fn confirm(&self, approval: Resolution, evaluation: &Evaluation) -> Resolution {
        if let Some(denial) = self.denial() {
            return denial;
        }
        // After "always" the policy has changed, but the call needs no approval any more.
        if evaluation.verdict.decision() == Decision::Allow {
            return approval;
        }
        let changed = if evaluation.policy.revision() != self.question.policy_revision {
            "the policy"
        } else if Binding::of(evaluation).digest() != self.question.binding {
            "a program, path or script"
        } else {
            return approval;
        };
        let refusal = Resolution::new(Outcome::Deny, DecidedBy::FailClosed).with_next_step(NextStep::Retry);
        refusal.because(format!("{changed} changed after it was shown"))
    }
}
