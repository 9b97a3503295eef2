//! What `vetsh doctor` says of confinement: which protections hold, which this machine lacks, and what follows.

use anyhow::Result;

use super::Finding;
use super::probes::{PROBES, Trial};
use crate::agents::{Agent, Hook};
use crate::audit::Mode;
use crate::model::site::ConfinementChoice;
use crate::sandbox::{self, Support};
use crate::settings::Settings;

pub fn findings() -> Vec<Finding> {
    // Settings that do not load are reported with the policy.
    let settings = Settings::load().unwrap_or_default();
    if settings.confinement == ConfinementChoice::Off {
        let text = "it is turned off in the settings, so code runs with all your powers, and inline code asks";
        return vec![Finding::Note(text.into())];
    }
    let support = sandbox::support();
    let mut findings = lacks(support, settings.confinement);
    if support.can_confine() {
        let failure = |error| vec![Finding::Note(format!("it could not be probed: {error:#}"))];
        findings.extend(probed(support, &settings).unwrap_or_else(failure));
    }
    findings
}

pub fn of_mode(agent: &Agent, mode: Mode) -> Option<Finding> {
    let text = "this hook does not confine: only the agent's own sandbox limits the code that it lets run, and inline code asks";
    (mode == Mode::Hook && !agent.hook.is_some_and(Hook::can_hand_over)).then(|| Finding::Note(text.into()))
}

fn lacks(support: Support, choice: ConfinementChoice) -> Vec<Finding> {
    let mut notes = Vec::new();
    if !cfg!(target_os = "linux") {
        notes.push("vetsh confines only on Linux");
    } else if support.boundary.is_none() {
        notes.push("Landlock is missing. It takes Linux 5.19, with `landlock` among the kernel's security modules");
    }
    if cfg!(target_os = "linux") && !support.supervisor {
        notes.push(
            "there can be no supervisor. It takes Linux 5.19 on x86-64 or ARM64, a `ptrace_scope` below 2, \
             and no other seccomp listener, such as an outer vetsh's or WSL's",
        );
    }
    match choice {
        _ if support.can_seal() => {}
        ConfinementChoice::Required => notes.push("the settings require confinement, so the project's code asks"),
        _ if support.can_confine() => notes.push("nothing can be sealed, so inline code and `kill` ask"),
        _ => notes.push("nothing is confined, so code runs with all your powers, and inline code and `kill` ask"),
    }
    notes.into_iter().map(|note| Finding::Note(note.into())).collect()
}

fn probed(support: Support, settings: &Settings) -> Result<Vec<Finding>> {
    let trial = Trial::prepare(settings)?;
    let mut findings = Vec::new();
    for probe in PROBES.iter().filter(|probe| support.can_seal() || !probe.is_sealed) {
        let promise = probe.promise;
        findings.push(if trial.proves(probe)? {
            Finding::Fine(promise.into())
        } else if support.can_seal() {
            Finding::Problem(format!("a probe got through, although this should hold here: {promise}"))
        } else {
            Finding::Note(format!("this does not hold here: {promise}"))
        });
    }
    Ok(findings)
}
