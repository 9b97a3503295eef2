//! What the model and the log are told when an attempt is stopped.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nix::unistd::{self, AccessFlags};

use crate::audit::{self, Event, Stopped};
use crate::base::display::{one_line, shortened};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::Access;
use crate::model::request::Request;
use crate::model::schema::Level;
use crate::model::site::{Glob, Site};
use crate::policy::{Basis, Objection, Ruling};
use crate::redaction::redact;
use crate::sandbox::{Listening, Peer};
use crate::settings::Settings;
use crate::undo::Report;

/// Code that is stopped often tries again, or goes on to the next file.
const MOST_NOTES: usize = 3;
const MOST_EVENTS: usize = 100;
const LONGEST_TARGET: usize = 400;

/// An attempt that may not go ahead.
pub struct Stop {
    /// `read`, `write`, `delete`, `run`, `connect` or `signal`.
    action: &'static str,
    target: Box<str>,
    /// The path, if it is about one.
    path: Option<PathBuf>,
    /// A rule's id, or a name such as `outside-workspace`.
    rule: Box<str>,
    reason: Option<Box<str>>,
    /// The `# vetsh-needs:` line that would ask for it. What a rule denies has none.
    need: Option<String>,
    is_harmless: bool,
}

pub struct Notes<'a> {
    call_id: &'a str,
    site: &'a Site,
    settings: &'a Settings,
    logged: HashSet<(&'static str, String)>,
    /// The rule and the need of each note so far.
    told: HashSet<(String, Option<String>)>,
}

impl Stop {
    fn new(action: &'static str, target: impl ToString, rule: &str, reason: &str) -> Self {
        let reason = (!reason.is_empty()).then(|| reason.into());
        Self {
            action,
            target: target.to_string().into(),
            path: None,
            rule: rule.into(),
            reason,
            need: None,
            is_harmless: false,
        }
    }

    fn on_file(access: Access, path: &Path, site: &Site, rule: &str, reason: &str) -> Self {
        Self { path: Some(path.into()), ..Self::new(access.name(), from_home(path, site), rule, reason) }
    }

    fn needing(self, need: impl Into<Option<String>>) -> Self {
        Self { need: need.into(), ..self }
    }

    /// A harmless stop gets no note, and is not logged.
    pub fn harmless_if(self, is_harmless: bool) -> Self {
        Self { is_harmless, ..self }
    }

    pub fn by_rule(access: Access, path: &Path, objection: &Objection, site: &Site) -> Self {
        let (rule, kind) = (objection.rule, if access == Access::Read { "read" } else { "write" });
        let need = (objection.decision == Decision::Ask).then(|| format!("{kind} {}", as_need(path, site)));
        Self::on_file(access, path, site, rule.id(), rule.spec.reason.as_deref().unwrap_or_default()).needing(need)
    }

    pub fn outside(access: Access, path: &Path, site: &Site) -> Self {
        let reason = "Confined code changes files only in the workspace, the temp folder and tools' caches.";
        let need = format!("write {}", as_need(path, site));
        // It would fail under bash too, as when a program tries its own folder in /usr first. No need could help.
        let is_harmless =
            !path.exists() && path.parent().is_some_and(|folder| unistd::access(folder, AccessFlags::W_OK).is_err());
        Self { is_harmless, ..Self::on_file(access, path, site, "outside-workspace", reason).needing(need) }
    }

    pub fn hidden(path: &Path, site: &Site) -> Self {
        Self::on_file(Access::Read, path, site, "hidden", "Confined code cannot read vetsh's own state, or keys.")
    }

    pub fn unsaved(path: &Path, cause: &str, site: &Site) -> Self {
        let reason = format!("Git cannot restore it, and it cannot be saved for undo: {cause}.");
        Self::on_file(Access::Write, path, site, "cannot-save", &reason).needing("unconfined".to_owned())
    }

    pub fn command_by_rule(argv: &[&str], Objection { rule, decision, .. }: &Objection) -> Self {
        Self::command(argv, rule.id(), rule.spec.reason.as_deref().unwrap_or_default(), *decision == Decision::Ask)
    }

    pub fn command_not_allowed(argv: &[&str], ruling: &Ruling) -> Self {
        let reason = ruling.reason.as_deref().unwrap_or("Sealed code can start only what the policy allows.");
        Self::command(argv, &ruling.rule, reason, ruling.decision == Decision::Ask || ruling.basis != Basis::Rule)
    }

    pub fn cannot_be_confined(argv: &[&str]) -> Self {
        let reason = "It gains privileges or makes a sandbox of its own, which confined code cannot.";
        Self::command(argv, "cannot-confine", reason, false).needing("unconfined".to_owned())
    }

    fn command(argv: &[&str], rule: &str, reason: &str, may_be_asked_for: bool) -> Self {
        let command = Request::quoted(argv);
        let fits_a_line = !command.contains('\n') && command.len() <= LONGEST_TARGET;
        let need = if fits_a_line { format!("run {command}") } else { "unconfined".into() };
        Self::new("run", command, rule, reason).needing(may_be_asked_for.then_some(need))
    }

    pub fn approver(peer: &Peer) -> Self {
        Self::new("connect", peer, "approver", "Confined code cannot reach vetsh's approver.")
    }

    pub fn connection(peer: &Peer, listening: Listening) -> Self {
        let reason = "Sealed code connects only to processes that were started for this workspace.";
        let path = if let Peer::SocketFile(path) = peer { Some(path.clone()) } else { None };
        let stop = Self::new("connect", peer, "sealed-network", reason).needing("network".to_owned());
        Self { path, is_harmless: listening == Listening::Nobody, ..stop }
    }

    pub fn signal(target: i32) -> Self {
        let reason = "Confined code signals only processes that were started for this workspace.";
        let target = if target > 0 { format!("process {target}") } else { format!("process group {target}") };
        Self::new("signal", target, "other-process", reason).needing("unconfined".to_owned())
    }
}

impl<'a> Notes<'a> {
    pub fn new(call_id: &'a str, site: &'a Site, settings: &'a Settings) -> Self {
        Self { call_id, site, settings, logged: HashSet::new(), told: HashSet::new() }
    }

    /// Logs the stop, and gives the note for the model if it has not had one like it.
    pub fn record(&mut self, stop: &Stop, level: Level) -> Option<String> {
        if stop.is_harmless || stop.path.as_deref().is_some_and(|path| self.is_quiet(path)) {
            return None;
        }
        let target = shortened(&redact(&stop.target), LONGEST_TARGET).to_string();
        if self.logged.len() < MOST_EVENTS && self.logged.insert((stop.action, target.clone())) {
            let (call_id, action, rule) = (self.call_id.into(), stop.action.into(), stop.rule.to_string());
            let event = Stopped { call_id, action, target: target.clone(), rule, confinement: level };
            // The attempt is stopped either way.
            let _ = audit::append(&self.settings.log, &[Event::Stopped(event)]);
        }
        let is_news = self.told.len() < MOST_NOTES && self.told.insert((stop.rule.to_string(), stop.need.clone()));
        is_news.then(|| note(stop, &target))
    }

    /// Logs what was saved while the command ran.
    pub fn log_saves(&self, report: &Report) {
        if let Some(event) = report.event(self.call_id) {
            let _ = audit::append(&self.settings.log, &[event]);
        }
    }

    fn is_quiet(&self, path: &Path) -> bool {
        let path = &*path.to_string_lossy();
        built_in::confinement().quiet.strs().any(|glob| Glob::new(glob, false).covers(path, self.site))
    }
}

fn note(stop: &Stop, target: &str) -> String {
    let mut note =
        format!("vetsh: stopped: {} {}\n  rule:   {}\n", stop.action, one_line(target), one_line(&stop.rule));
    if let Some(reason) = &stop.reason {
        note += &format!("  reason: {}\n", one_line(&redact(reason)));
    }
    note + &match &stop.need {
        Some(need) => {
            format!(
                "If it is needed, send the command again with this first line:\n# vetsh-needs: {}",
                one_line(&redact(need))
            )
        }
        None => "If it is needed, tell the user and let them decide.".into(),
    }
}

fn from_home(path: &Path, site: &Site) -> String {
    path.strip_prefix(&site.home).map_or(path.into(), |rest| Path::new("~").join(rest)).display().to_string()
}

/// The path as a `# vetsh-needs:` line must have it, since quotes and backslashes there are read as a shell's.
fn as_need(path: &Path, site: &Site) -> String {
    let text = from_home(path, site);
    if text.contains(['\'', '"', '\\']) { Request::quoted(&[&*text]) } else { text }
}
