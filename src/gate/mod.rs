//! From a request to an authorization: the one way in for the wrapper and for hooks.

mod handing;
mod message;
mod record;
mod saving;
mod ticket;

use std::mem::{self, ManuallyDrop};
use std::num::NonZeroU64;

use anyhow::Result;
use serde_json::Value;

pub use handing::redeem;
pub use message::failure;
pub use record::new_id;
pub use ticket::{Handoff, Ticket};

use crate::approval::{Answerer, Resolution, ask, standing_denial};
use crate::audit::{self, DecidedBy, Event, Mode, Outcome};
use crate::base::staged::StagedFile;
use crate::call::{Call, Caller, Evaluation};
use crate::confinement::{self, PolicyReferee, Terms};
use crate::model::decision::Decision;
use crate::model::schema::Level;
use crate::model::site::Confinability;
use crate::settings::{LogSettings, Settings};
use crate::undo::Report;
use saving::Saves;

pub enum GateResult {
    Authorized(Box<Authorization>),
    /// The agent's own prompt is to ask, and show this text.
    Delegated(String),
    /// The text tells the model why, and what to do next.
    Refused(String),
}

/// Proof that a call was judged, allowed and recorded. Only the gate can make one.
pub struct Authorization {
    call_id: String,
    call: Call,
    evaluation: ManuallyDrop<Evaluation>,
    decided_by: DecidedBy,
    terms: Option<Terms>,
}

/// What has come of a call, once it is recorded.
struct Decided {
    resolution: Resolution,
    evaluation: Evaluation,
    report: Report,
    terms: Option<Terms>,
    has_ticket: bool,
}

/// Judges a call, saves what it would destroy, finds someone to approve it if it needs that, and records the outcome
/// before anyone can act on it.
pub fn pass(call: Call, settings: &Settings) -> GateResult {
    pass_on(call, None, settings).0
}

/// As [`pass`], for a hook that may hand the command to the wrapper. It also tells whether it has left a ticket.
pub fn pass_on(mut call: Call, handoff: Option<&Handoff>, settings: &Settings) -> (GateResult, bool) {
    // A nested command is under the terms of the outer one already, and a hook starts nothing.
    call.site.confinability = match (call.caller.mode, handoff) {
        (Mode::Wrapper, _) if !call.caller.nested => confinement::in_wrapper(settings),
        (Mode::Hook, Some(handoff)) => Confinability { choice: settings.confinement, probe: handoff.strength },
        _ => Confinability::unavailable(settings.confinement),
    };
    let call_id = record::new_id();
    let Decided { resolution, evaluation, report, terms, has_ticket } = match decide(&call_id, &call, handoff, settings)
    {
        Ok(decided) => decided,
        Err(error) => return (GateResult::Refused(failure(&error)), false),
    };
    // The process ends with its call, and freeing a long policy would only delay that.
    let evaluation = ManuallyDrop::new(evaluation);
    let result = match resolution.outcome {
        Outcome::Allow => {
            let decided_by = resolution.decided_by;
            GateResult::Authorized(Box::new(Authorization { call_id, call, evaluation, decided_by, terms }))
        }
        Outcome::Ask => GateResult::Delegated(message::delegation(&evaluation, &report)),
        Outcome::Deny => GateResult::Refused(message::refusal(&evaluation, &resolution)),
    };
    (result, has_ticket)
}

/// Why the policy would not allow a call that is not going to run. Nobody is asked, no grant is spent, and nothing is
/// saved or recorded.
pub fn review(mut call: Call, settings: &Settings) -> Result<Option<String>> {
    call.site.confinability = Confinability::unavailable(settings.confinement);
    let evaluation = Evaluation::of(&call, settings)?;
    if let Some(denial) = standing_denial(&call, &evaluation) {
        return Ok(Some(message::refusal(&evaluation, &denial)));
    }
    Ok((evaluation.verdict.decision() != Decision::Allow).then(|| message::review(&evaluation)))
}

/// Records the refusal of a call that could not be judged, and gives its message.
pub fn turn_away(caller: Caller, input: Value, error: &anyhow::Error) -> String {
    let log = match Settings::load() {
        Ok(settings) => settings.log,
        // Broken settings do not say how many files to keep, so none may be rotated away.
        Err(_) => LogSettings { rotate_bytes: NonZeroU64::MAX, ..LogSettings::default() },
    };
    let _ = audit::append(&log, &record::unjudged(&record::new_id(), caller, input, error));
    failure(error)
}

fn decide(id: &str, call: &Call, handoff: Option<&Handoff>, settings: &Settings) -> Result<Decided> {
    let mut evaluation = Evaluation::of(call, settings).inspect_err(|error| {
        let _ = audit::append(&settings.log, &record::failure(id, call, error));
    })?;
    let mut saves = Saves::make(id, call, &evaluation, settings);
    saves.object_to_losses(&mut evaluation);
    let mut events = record::opening(id, call, &evaluation);
    let mut answerer = Answerer::default();
    let resolution = match evaluation.verdict.decision() {
        Decision::Allow => {
            standing_denial(call, &evaluation).unwrap_or(Resolution::new(Outcome::Allow, DecidedBy::Policy))
        }
        Decision::Deny => Resolution::new(Outcome::Deny, DecidedBy::Policy),
        Decision::Ask => {
            // An answer can take minutes, and this process may not live to hear it.
            audit::append(&settings.log, &mem::take(&mut events)).inspect_err(|_| saves.withdraw())?;
            match ask(call, &mut evaluation, &saves.report(), settings, &mut answerer) {
                approval if approval.outcome == Outcome::Allow => {
                    saves.renew(approval, id, call, &evaluation, settings)
                }
                other => other,
            }
        }
    };
    if resolution.outcome == Outcome::Deny {
        saves.withdraw();
    }
    let terms = match resolution.outcome {
        Outcome::Allow if handoff.is_none() => Terms::of(call, &evaluation).inspect_err(|_| saves.withdraw())?,
        _ => None,
    };
    let level = terms.as_ref().map_or(Level::None, |terms| terms.profile.level);
    let dispatch = record::dispatch(id, &evaluation, &saves, level);
    let ticket = handoff.and_then(|handoff| handoff.ticket(call, &evaluation, &resolution, dispatch.clone()));
    events.extend(record::closing(id, &evaluation, &resolution, &saves));
    if resolution.outcome == Outcome::Allow && ticket.as_ref().is_none_or(|ticket| ticket.dispatch.is_none()) {
        events.push(Event::ToolDispatch(dispatch));
    }
    // The ticket is good only once the call is in the log.
    let staged = ticket.zip(handoff).map(|(ticket, handoff)| ticket.stage(&handoff.id));
    let staged = staged.transpose().inspect_err(|_| saves.withdraw())?;
    audit::append(&settings.log, &events).inspect_err(|_| saves.withdraw())?;
    let has_ticket = staged.map(StagedFile::commit).transpose()?.is_some();
    answerer.tell(&resolution);
    Ok(Decided { resolution, evaluation, report: saves.report(), terms, has_ticket })
}

impl Authorization {
    /// The call as it was judged.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The policy, the analysis and the verdict that held when the call was allowed.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// The terms of its confinement. `None` if it runs unconfined.
    pub fn terms(&self) -> Option<&Terms> {
        self.terms.as_ref()
    }

    /// Who decides on what the command's code attempts under these `terms`.
    pub fn referee<'a>(&'a self, terms: &'a Terms, settings: &'a Settings) -> PolicyReferee<'a> {
        PolicyReferee::new(&self.call_id, &self.call, &self.evaluation, terms, settings)
    }

    /// Whether rules, a grant or a person allowed every part, rather than the policy's default.
    pub fn is_explicit(&self) -> bool {
        self.decided_by != DecidedBy::Policy || self.evaluation().verdict.allowed_by_rules()
    }

    /// The event that says how the command ended.
    pub fn result(&self, exit_status: i32) -> Event {
        record::exit(&self.call_id, exit_status)
    }
}
