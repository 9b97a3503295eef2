//! Deciding, by the policy, on what confined code attempts.

mod files;
mod notes;
mod programs;
mod scratch_git;

use std::collections::HashSet;
use std::path::Path;

pub use files::file_part;

use super::Terms;
use super::terms::Allowances;
use crate::analysis::git::Rebuilt;
use crate::approval::socket;
use crate::call::{Call, Evaluation};
use crate::model::analysis::Analysis;
use crate::model::schema::Level;
use crate::model::site::Site;
use crate::policy::{Fallback, MatchContext};
use crate::redaction;
use crate::sandbox::{Actor, Attempt, Listening, Peer, Permission, Profile, Referee};
use crate::settings::Settings;
use crate::undo::{self, Saver};
use notes::{Notes, Stop};

pub struct PolicyReferee<'a> {
    context: MatchContext<'a>,
    site: &'a Site,
    analysis: &'a Analysis,
    rebuilt: Rebuilt<'a>,
    profile: &'a Profile,
    allowances: &'a Allowances,
    /// An `exact` allow names the task, so only deny rules hold inside it.
    lifts_asks: bool,
    /// Hashes of the paths that this command has made. Losing those loses nothing from before it.
    made: HashSet<u64>,
    saver: Saver<'a>,
    notes: Notes<'a>,
}

impl<'a> PolicyReferee<'a> {
    pub fn new(
        call_id: &'a str,
        call: &'a Call,
        evaluation: &'a Evaluation,
        terms: &'a Terms,
        settings: &'a Settings,
    ) -> Self {
        let context = MatchContext::new(&evaluation.policy, &call.request, &call.site);
        Self {
            lifts_asks: context.has_exact_task(&evaluation.analysis),
            context,
            site: &call.site,
            analysis: &evaluation.analysis,
            rebuilt: Rebuilt::new(&call.site),
            profile: &terms.profile,
            allowances: &terms.allowances,
            made: HashSet::new(),
            saver: Saver::new(&settings.undo, &call.site, call_id, undo::title(&call.request)),
            notes: Notes::new(call_id, &call.site, settings),
        }
    }

    fn connect(&self, actor: &Actor, peer: &Peer, listening: Listening) -> Result<(), Stop> {
        let is_approver = |path: &Path| {
            socket::folder().is_ok_and(|folder| folder.canonicalize().is_ok_and(|it| path.starts_with(it)))
        };
        match peer {
            _ if actor.level == Level::None => Ok(()),
            Peer::SocketFile(path) if path.ends_with(socket::NAME) && is_approver(path) => Err(Stop::approver(peer)),
            _ if actor.level == Level::Work || self.allowances.network || listening == Listening::OwnProcess => Ok(()),
            _ => Err(Stop::connection(peer, listening)),
        }
    }

    fn signal(&self, actor: &Actor, target: i32) -> Result<(), Stop> {
        let is_open = actor.level == Level::Work && self.context.policy.fallback == Fallback::Allow;
        if actor.level == Level::None || is_open { Ok(()) } else { Err(Stop::signal(target)) }
    }
}

impl Drop for PolicyReferee<'_> {
    fn drop(&mut self) {
        self.notes.log_saves(self.saver.report());
    }
}

impl Referee for PolicyReferee<'_> {
    fn decide(&mut self, actor: &Actor, attempt: &Attempt) -> Permission {
        let decided = match *attempt {
            Attempt::Read(path) => self.read(actor, path),
            Attempt::Create(path) => self.create(actor, path),
            Attempt::Overwrite(path) => self.overwrite(actor, path),
            Attempt::Change(path) => self.change(actor, path),
            Attempt::Delete(path) => self.delete(actor, path),
            Attempt::Move { from, to } => self.rename(actor, from, to),
            Attempt::Link { from, to } => self.link(actor, from, to),
            Attempt::Connect { peer, listening } => self.connect(actor, peer, listening),
            Attempt::Signal { target } => self.signal(actor, target),
            Attempt::Start { program, argv, cwd } => match self.start(actor, program, argv, cwd) {
                Ok(Some(level)) => return Permission::StartAt(level),
                other => other.map(drop),
            },
        };
        match decided {
            Ok(()) => Permission::Proceed,
            Err(stop) => Permission::Stop(self.notes.record(&stop, actor.level)),
        }
    }

    fn is_secret(&self, name: &str, value: &str) -> bool {
        redaction::is_secret_variable(name, value)
    }
}
