//! Tickets, by which a hook hands a call to the wrapper. A hook starts nothing, so only the wrapper can confine a command.
//!
//! The hook judges, asks, saves and logs. The wrapper that spends the ticket does none of that again. Tickets lie in the
//! state folder, which confined code cannot reach.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::approval::Store;
use crate::audit::{DecidedBy, ToolDispatch};
use crate::base::hash::sha256;
use crate::base::staged::StagedFile;
use crate::model::schema::Level;
use crate::model::site::Strength;

const TICKETS: Store = Store("tickets");
const LIFETIME: SignedDuration = SignedDuration::from_mins(15);
/// A person may come back to the agent's prompt the next morning.
const LIFETIME_AT_PROMPT: SignedDuration = SignedDuration::from_hours(24);
const KEPT_FOR: Duration = LIFETIME_AT_PROMPT.unsigned_abs();

/// How the command of a hook's call gets to the wrapper.
pub struct Handoff {
    /// What the wrapper will look for.
    pub id: String,
    pub command: String,
    /// Where the agent started.
    pub start: PathBuf,
    /// The agent's process, if the wrapper is its shell. Every command then needs a ticket, and otherwise only one that
    /// is to be confined.
    pub holder: Option<String>,
    /// How much confinement the command is certain to get.
    pub strength: fn() -> Strength,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ticket {
    pub command: String,
    pub(super) cwd: String,
    pub start: PathBuf,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub(super) holder: Option<String>,
    pub(super) call_id: String,
    pub(super) issued: Timestamp,
    pub(super) decided_by: DecidedBy,
    pub(super) policy_revision: String,
    pub(super) level: Level,
    /// It was let through only because it would be confined.
    pub(super) must_be_confined: bool,
    /// The event that the hook left to the wrapper, which alone knows that the command starts, and at what level.
    pub(super) dispatch: Option<ToolDispatch>,
}

impl Ticket {
    /// An id that nobody can guess, for a ticket that is named in the command.
    pub fn random_id() -> Result<String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    }

    /// The id of a ticket that only a shell which `holder` itself starts in `cwd` will look for.
    pub fn id_for(holder: &str, cwd: &str, command: &str) -> String {
        [holder, cwd, command].join("\0")
    }

    /// Whether a ticket lets this command through only because it is to be confined.
    pub fn awaits_confinement(command: &str) -> bool {
        let mut tickets = TICKETS.keys().unwrap_or_default().into_iter().filter_map(|name| TICKETS.get::<Self>(&name));
        tickets.any(|ticket| ticket.must_be_confined && ticket.command == command && !ticket.has_expired())
    }

    /// Takes the ticket. Of any number of racing processes, one gets it.
    pub fn spend(id: &str) -> Option<Self> {
        let ticket = TICKETS.get(&file_name(id))?;
        TICKETS.remove(&file_name(id)).ok()?.then_some(ticket)
    }

    /// Removes the tickets of the calls that `holder` was to put to a person. An agent does not say when the answer was no.
    pub fn revoke_unanswered(holder: &str) -> Result<()> {
        for name in TICKETS.keys()? {
            let Some(ticket) = TICKETS.get::<Self>(&name) else { continue };
            if ticket.decided_by == DecidedBy::Delegated && ticket.holder.as_deref() == Some(holder) {
                TICKETS.remove(&name)?;
            }
        }
        Ok(())
    }

    /// Notes that the wrapper is the shell of this agent's process.
    pub fn note_holder(holder: &str) {
        if !Self::knows_holder(holder) {
            let _ = TICKETS.put(&file_name(holder), &holder);
        }
    }

    pub fn knows_holder(holder: &str) -> bool {
        TICKETS.path(&file_name(holder)).is_ok_and(|path| path.exists())
    }

    pub(super) fn has_expired(&self) -> bool {
        let lifetime = if self.decided_by == DecidedBy::Delegated { LIFETIME_AT_PROMPT } else { LIFETIME };
        Timestamp::now().duration_since(self.issued).abs() > lifetime
    }

    pub(super) fn stage(&self, id: &str) -> Result<StagedFile> {
        // Call ids are hashes, so one call in sixteen clears away what was never spent.
        if self.call_id.starts_with('0') {
            remove_old();
        }
        TICKETS.stage(&file_name(id), self)
    }
}

/// A hash, so that a listing of the folder gives no id away.
fn file_name(id: &str) -> String {
    sha256(id)
}

fn remove_old() {
    for name in TICKETS.keys().unwrap_or_default() {
        let Ok(path) = TICKETS.path(&name) else { continue };
        let written = fs::metadata(&path).and_then(|file| file.modified());
        if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_file(path);
        }
    }
}
