//! The gate's two ends of a ticket: issuing it in the hook, and honouring it in the wrapper.

use std::mem::ManuallyDrop;

use anyhow::Result;
use jiff::Timestamp;

use super::ticket::{Handoff, Ticket};
use super::{Authorization, GateResult, failure, pass};
use crate::approval::{Resolution, standing_denial};
use crate::audit::{self, DecidedBy, Event, Outcome, ToolDispatch};
use crate::call::{Call, Evaluation};
use crate::confinement::{self, Terms};
use crate::model::decision::Decision;
use crate::model::schema::Level;
use crate::model::site::ConfinementChoice;
use crate::settings::Settings;

impl Handoff {
    /// The ticket for a call that the hook has decided, if it needs one.
    pub(super) fn ticket(
        &self,
        call: &Call,
        evaluation: &Evaluation,
        resolution: &Resolution,
        dispatch: ToolDispatch,
    ) -> Option<Ticket> {
        let level = level_of(call, evaluation);
        if resolution.outcome == Outcome::Deny || (level == Level::None && self.holder.is_none()) {
            return None;
        }
        let is_required = call.site.confinability.choice == ConfinementChoice::Required;
        Some(Ticket {
            command: self.command.clone(),
            cwd: call.site.cwd.clone(),
            start: self.start.clone(),
            agent: call.caller.agent.clone(),
            session: call.caller.session.clone(),
            holder: self.holder.clone(),
            call_id: dispatch.call_id.clone(),
            issued: Timestamp::now(),
            decided_by: resolution.decided_by,
            policy_revision: evaluation.policy.revision(),
            level,
            must_be_confined: level == Level::Sealed || (level == Level::Work && is_required),
            dispatch: (level != Level::None || resolution.outcome == Outcome::Ask).then_some(dispatch),
        })
    }
}

/// Authorizes the call that a spent ticket is for. Where the ticket no longer holds, it passes the gate like any other.
pub fn redeem(ticket: Ticket, mut call: Call, settings: &Settings) -> GateResult {
    call.site.confinability = confinement::in_wrapper(settings);
    let evaluation = match Evaluation::of(&call, settings) {
        Ok(evaluation) if holds(&ticket, &call, &evaluation) && standing_denial(&call, &evaluation).is_none() => {
            evaluation
        }
        _ => return pass(call, settings),
    };
    match dispatch(&ticket, &call, &evaluation, settings) {
        Ok(terms) => {
            let (call_id, decided_by, evaluation) = (ticket.call_id, ticket.decided_by, ManuallyDrop::new(evaluation));
            GateResult::Authorized(Box::new(Authorization { call_id, call, evaluation, decided_by, terms }))
        }
        Err(error) => GateResult::Refused(failure(&error)),
    }
}

fn holds(ticket: &Ticket, call: &Call, evaluation: &Evaluation) -> bool {
    if ticket.has_expired() || call.request.command() != Some(&ticket.command) || call.site.cwd != ticket.cwd {
        return false;
    }
    match evaluation.verdict.decision() {
        Decision::Allow => true,
        // A person who approved a `# vetsh-needs:` line did not approve running unconfined.
        Decision::Ask => {
            ticket.decided_by != DecidedBy::Policy
                && ticket.policy_revision == evaluation.policy.revision()
                && (ticket.level == Level::None || ticket.level == level_of(call, evaluation))
        }
        Decision::Deny => false,
    }
}

/// Compiles the terms, and logs the level if the hook has not.
fn dispatch(ticket: &Ticket, call: &Call, evaluation: &Evaluation, settings: &Settings) -> Result<Option<Terms>> {
    let terms = if ticket.level == Level::None { None } else { Terms::of(call, evaluation)? };
    if let Some(dispatch) = ticket.dispatch.clone() {
        let confinement = terms.as_ref().map_or(Level::None, |terms| terms.profile.level);
        audit::append(&settings.log, &[Event::ToolDispatch(ToolDispatch { confinement, ..dispatch })])?;
    }
    Ok(terms)
}

fn level_of(call: &Call, evaluation: &Evaluation) -> Level {
    evaluation.policy.level(&evaluation.analysis, &evaluation.verdict, &call.site)
}
