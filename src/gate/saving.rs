//! Saving what a call would destroy, before anyone can act on its authorization.

use std::time::{Duration, Instant};

use crate::approval::Resolution;
use crate::audit::{DecidedBy, Outcome};
use crate::call::{Call, Evaluation};
use crate::model::decision::Decision;
use crate::redaction::redact;
use crate::settings::Settings;
use crate::undo::{Plan, Report, Saver};

/// The rule that a verdict names when it asks for this reason alone.
const CANNOT_SAVE: &str = "cannot-save";
/// Agents give a command about two minutes, and a person may still have to be asked.
const LONGEST_SAVING: Duration = Duration::from_secs(30);
/// The log names this many of the files that a call makes or appends to.
const MOST_ADDED: usize = 100;

/// What has been saved for one call.
#[derive(Default)]
pub(super) struct Saves<'a> {
    saver: Option<Saver<'a>>,
    /// The files that the call makes or appends to, with secrets masked.
    pub added: Vec<String>,
}

impl<'a> Saves<'a> {
    /// This comes before any question, so that the question can say what is saved.
    pub fn make(id: &str, call: &'a Call, evaluation: &Evaluation, settings: &'a Settings) -> Self {
        let left = call.caller.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Self::make_within(
            left.map_or(LONGEST_SAVING, |left| LONGEST_SAVING.min(left / 2)),
            id,
            call,
            evaluation,
            settings,
        )
    }

    fn make_within(time: Duration, id: &str, call: &'a Call, evaluation: &Evaluation, settings: &'a Settings) -> Self {
        // A shell that is nested in a confined command leaves the saving to its supervisor.
        if evaluation.verdict.decision() == Decision::Deny
            || call.housekeeping.is_some()
            || settings.log.is_out_of_reach
        {
            return Self::default();
        }
        let (deadline, plan) = (Instant::now() + time, Plan::of(&evaluation.analysis, &call.site, &settings.undo));
        let added = plan.added().take(MOST_ADDED).map(|path| redact(&path.to_string_lossy()).into()).collect();
        Self { added, saver: plan.save(&settings.undo, id, &call.request, deadline) }
    }

    pub fn report(&self) -> Report {
        self.saver.as_ref().map(|saver| saver.report().clone()).unwrap_or_default()
    }

    /// A call that would lose a file for good does not run unasked.
    pub fn object_to_losses(&self, evaluation: &mut Evaluation) {
        if let Some(files) = self.report().unsaved.listed() {
            let reason = format!("Git could not restore these, and they cannot be saved for undo: {files}.");
            evaluation.policy.object(&mut evaluation.verdict, CANNOT_SAVE, reason);
        }
    }

    /// Saves again, since files may have changed while the call waited. A loss that nobody approved refuses the call.
    pub fn renew(
        &mut self,
        approval: Resolution,
        id: &str,
        call: &'a Call,
        evaluation: &Evaluation,
        settings: &'a Settings,
    ) -> Resolution {
        let is_loss_approved = self.report().unsaved.count > 0 && approval.decided_by != DecidedBy::Policy;
        // A hook that runs out of time here refuses the call by itself.
        let mut renewed = Self::make_within(LONGEST_SAVING, id, call, evaluation, settings);
        let Some(files) = renewed.report().unsaved.listed() else {
            std::mem::swap(self, &mut renewed);
            renewed.withdraw();
            return approval;
        };
        if is_loss_approved {
            return approval;
        }
        renewed.withdraw();
        Resolution::new(Outcome::Deny, DecidedBy::FailClosed)
            .because(format!("these cannot be saved for undo: {files}"))
    }

    /// For a call that will not run.
    pub fn withdraw(&mut self) {
        if let Some(saver) = self.saver.take() {
            saver.withdraw();
        }
    }
}
