//! `vetsh doctor`: prove that each attached agent comes through vetsh and that confinement holds, and name the fix
//! where one does not.

mod confinement;
mod probes;

use std::collections::HashMap;
use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::agents::setup::{Attachment, Scope, launcher};
use crate::agents::{self, Agent};
use crate::approval::notify;
use crate::audit::{self, History, Mode};
use crate::base::display::one_line;
use crate::model::decision::Decision;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::policy::layers::workspace::Fault;
use crate::redaction::redact;
use crate::settings::Settings;
use crate::ui::style_of;
use crate::undo;

enum Finding {
    Fine(String),
    Note(String),
    Problem(String),
}

/// When each agent last came through, by agent and mode.
type Visits = HashMap<(String, &'static str), Timestamp>;

pub fn run() -> Result<ExitCode> {
    let (scopes, visits) = (Scope::all()?, visits());
    let mut own_findings = policy();
    own_findings.push(undo_store());
    own_findings.extend(push_messages());
    // `policy` has reported settings that do not load.
    if let Err(error) = audit::check_writable(&Settings::load().unwrap_or_default().log) {
        let fix = "Make room or mend its permissions, or point XDG_STATE_HOME elsewhere";
        own_findings.push(Finding::Problem(format!("the log cannot be used: {error:#}. {fix}")));
    }
    if let Err(error) = &visits {
        own_findings.push(Finding::Problem(format!("the log cannot be read: {error:#}")));
    }
    let visits = visits.unwrap_or_default();
    let mut sections = vec![("vetsh", own_findings), ("Confinement", confinement::findings())];
    let mut any_attached = false;
    for agent in agents::ALL {
        match examine(agent, &scopes, &visits).unwrap_or_else(|error| vec![Finding::Problem(format!("{error:#}"))]) {
            findings if !findings.is_empty() => {
                any_attached = true;
                sections.push((agent.title, findings));
            }
            _ if agent.is_present() => {
                sections.push((
                    agent.title,
                    vec![Finding::Note(format!("not attached. Run `vetsh setup {}`", agent.name))],
                ));
            }
            _ => {}
        }
    }
    if !any_attached {
        sections.push(("Agents", vec![Finding::Problem("none is attached. Run `vetsh setup`".into())]));
    }
    let out = &mut anstream::stdout();
    for (title, findings) in &sections {
        writeln!(out, "{title}")?;
        findings.iter().try_for_each(|finding| finding.print(out))?;
    }
    let mut findings = sections.iter().flat_map(|(_, findings)| findings);
    Ok(if findings.any(|finding| matches!(finding, Finding::Problem(_))) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn policy() -> Vec<Finding> {
    let load = || Policy::load(&Settings::load()?.policy_name(None)?, &Site::at(&env::current_dir()?)?);
    let Policy { name, workspace, .. } = match load() {
        Ok(policy) => policy,
        Err(error) => return vec![Finding::Problem(format!("every call is refused until this is mended: {error:#}"))],
    };
    let fault = match &workspace.fault {
        Some(Fault::Error(error)) => Some(format!(
            "the workspace's last good rules count, and nothing runs unasked, until this is mended: {error}"
        )),
        _ => workspace.fault_notice(),
    };
    let mut findings = vec![Finding::Fine(format!("the policy {name} loads"))];
    findings.extend(fault.map(Finding::Problem));
    findings.extend([workspace.trust_notice(), workspace.kept_notice()].into_iter().flatten().map(Finding::Note));
    findings
}

fn undo_store() -> Finding {
    let settings = Settings::load().unwrap_or_default().undo;
    match undo::usage() {
        _ if !settings.enabled => Finding::Note("undo is turned off in the settings, so nothing is saved".into()),
        Ok(bytes) => Finding::Fine(format!(
            "undo holds {} of at most {} MiB, and keeps a save for {} days",
            bytes.div_ceil(1 << 20),
            settings.max_bytes.div_ceil(1 << 20),
            settings.days
        )),
        Err(error) => Finding::Problem(format!(
            "undo cannot save, so a command asks before it loses a file: {error:#}. Make room or mend its permissions"
        )),
    }
}

fn push_messages() -> Option<Finding> {
    Settings::load().ok().filter(|settings| settings.notify.is_on())?;
    Some(match notify::last_failure() {
        Some(cause) => Finding::Problem(format!("the last push message failed: {cause}. `vetsh notify` tries again")),
        None => Finding::Fine("push messages are on. `vetsh notify` sends a test".into()),
    })
}

fn examine(agent: &Agent, scopes: &[Scope], visits: &Visits) -> Result<Vec<Finding>> {
    let mut attached = Vec::new();
    for scope in scopes {
        attached.extend(agent.attachments(scope)?.into_iter().map(|attachment| (scope, attachment)));
    }
    if !attached.iter().any(|(_, attachment)| attachment.mode() == Mode::Wrapper) {
        attached.extend(scopes.first().zip(agent.inherited_shell()));
    }
    let mut findings = Vec::new();
    for (scope, attachment) in &attached {
        findings.extend(check(agent, scope, attachment)?);
        findings.push(last_visit(agent, scope, attachment, visits));
        findings.extend(confinement::of_mode(agent, attachment.mode()));
    }
    if attached.len() > 1 {
        let fix = format!("Keep one: `vetsh setup {} --remove` detaches, with --project for this project", agent.name);
        findings.push(Finding::Problem(format!("attached more than once, so one call can ask twice. {fix}")));
    }
    Ok(findings)
}

fn check(agent: &Agent, scope: &Scope, attachment: &Attachment) -> Result<Vec<Finding>> {
    let mode = attachment.mode();
    let fix = scope.setup_command(agent, if mode == agent.best_mode() { "" } else { " --mode shell" });
    let what = attachment.describe(scope);
    let differs = agent.plan(scope, Some(mode)).map(|plan| plan.changes().next().is_some());
    // Whoever wrote the project wrote these settings, and a probe would run whatever they say.
    if scope.is_project() && !matches!(differs, Ok(false)) {
        let advice = format!("Compare with `{fix} --dry-run`, then run `{fix}`");
        return Ok(vec![Finding::Problem(format!(
            "{what}: not probed, since it is not as `setup` writes it. {advice}"
        ))]);
    }
    if let Err(error) = attachment.probe(agent) {
        return Ok(vec![Finding::Problem(format!("{what}: the probe failed: {error:#}. Run `{fix}`"))]);
    }
    if let Some(obstacle) = agent.obstacle(scope, attachment)? {
        return Ok(vec![Finding::Problem(format!("{what}: {obstacle}"))]);
    }
    let drift = format!(
        "it is not as this vetsh would set it up, and may miss calls or leave commands unconfined. \
         `{fix}` upgrades it, and `--dry-run` shows how"
    );
    let unconfined = agent.confinement_obstacle(scope, attachment)?;
    let notes = differs
        .unwrap_or(false)
        .then_some(drift)
        .into_iter()
        .chain(unconfined.map(|obstacle| format!("commands run unconfined: {obstacle}")))
        .chain(agent.local_obstacle(attachment))
        .map(Finding::Note);
    Ok([Finding::Fine(format!("{what}: vetsh answered a probe"))].into_iter().chain(notes).collect())
}

fn last_visit(agent: &Agent, scope: &Scope, attachment: &Attachment, visits: &Visits) -> Finding {
    let launcher = launcher::path(scope, agent);
    match visits.get(&(agent.name.into(), attachment.mode().name())) {
        Some(time) => {
            Finding::Fine(format!("last came through {}", time.to_zoned_datetime(TimeZone::system()).strftime("%F %T")))
        }
        None if launcher.exists() => {
            Finding::Note(format!("has never come through. Start it with {}", launcher.display()))
        }
        None => Finding::Note("has never come through. Restart it, have it run a command, and look again".into()),
    }
}

fn visits() -> Result<Visits> {
    let calls = History::read()?.calls.into_iter();
    Ok(calls.filter_map(|call| Some(((call.request.agent?, call.request.mode.name()), call.time))).collect())
}

impl Finding {
    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let (label, colour, text) = match self {
            Self::Fine(text) => ("ok", Decision::Allow, text),
            Self::Note(text) => ("note", Decision::Ask, text),
            Self::Problem(text) => ("problem", Decision::Deny, text),
        };
        let lines: Vec<_> = redact(text).lines().map(one_line).collect();
        let style = style_of(colour);
        writeln!(out, "  {style}{label:<8}{style:#} {}", lines.join("\n           "))
    }
}
