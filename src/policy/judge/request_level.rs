//! The level at which a whole request runs, and what becomes of its sealed parts if that is no level at all.

use crate::analysis::needs::needs_of;
use crate::model::analysis::{Analysis, Extra};
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part, Scrutiny};
use crate::model::schema::{Level, Need};
use crate::model::site::Site;
use crate::policy::{Basis, JudgedPart, Policy, Ruling, Verdict};

impl Policy {
    /// The level at which a request runs once it is let through: the strictest among its parts.
    pub fn level(&self, analysis: &Analysis, verdict: &Verdict, site: &Site) -> Level {
        let strictest = of_command(analysis, verdict).filter_map(|judged| judged.ruling.confine).max();
        let strictest = strictest.unwrap_or(Level::None);
        // A part with no level only prints, as `sudo --version` does. That must not free the code beside it.
        let frees_request = |judged: &JudgedPart| judged.ruling.confine.is_some() && self.cannot_confine(&judged.part);
        // Sealed code passes only because it is sealed, so no program beside it lifts the seal.
        if strictest == Level::None
            || verdict.decision() == Decision::Deny
            || is_freed_by_approval(analysis, verdict)
            || (strictest == Level::Work && of_command(analysis, verdict).any(frees_request))
        {
            return Level::None;
        }
        site.confinability.level_for(strictest)
    }

    /// Whether the part starts a program that cannot work confined, such as `sudo`.
    pub(super) fn cannot_confine(&self, part: &Part) -> bool {
        let Action::Run(invocation) = &part.action else { return false };
        part.scrutiny == Scrutiny::Full && needs_of(invocation, &self.catalog).contains(&&Need::Unconfined)
    }
}

/// In `git push && python3 -c …` the code would run unsealed once the push is approved, so the person must see it too.
pub fn ask_about_unsealed_parts(analysis: &Analysis, verdict: &mut Verdict) {
    if !is_freed_by_approval(analysis, verdict) {
        return;
    }
    for JudgedPart { ruling, .. } in verdict.parts.iter_mut().filter(|judged| judged.ruling.rests_on_seal) {
        let reason = "this passes unasked only when it is sealed, and an approved request runs unconfined";
        *ruling = Ruling {
            decision: Decision::Ask,
            basis: Basis::Default,
            rule: "unsealed".into(),
            reason: Some(reason.into()),
            ..ruling.clone()
        };
    }
}

/// What a person approves runs as it would under bash, unless all that they approve is a `# vetsh-needs:` line.
fn is_freed_by_approval(analysis: &Analysis, verdict: &Verdict) -> bool {
    let is_about_extras = || {
        let is_deciding_line =
            |judged: &JudgedPart| judged.ruling == verdict.ruling && analysis.requested.covers(&judged.part);
        verdict.parts.iter().any(is_deciding_line)
    };
    verdict.decision() == Decision::Ask
        && (!is_about_extras()
            || of_command(analysis, verdict).any(|judged| judged.ruling.decision == Decision::Ask)
            || analysis.requested.extras.contains(&Extra::Unconfined))
}

/// The parts without those that stand for `# vetsh-needs:` lines.
fn of_command<'a>(analysis: &'a Analysis, verdict: &'a Verdict) -> impl Iterator<Item = &'a JudgedPart> {
    verdict.parts.iter().filter(|judged| !analysis.requested.covers(&judged.part))
}
