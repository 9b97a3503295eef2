//! Push messages, which tell the user that a request waits.
//!
//! The caller only starts a courier, `vetsh notify --deliver`, which leaves the agent's processes and pipes at once.
//! The courier waits a moment for more requests, asks the [`Pace`] whether a message is due, and sends it.

mod channels;
mod message;
mod pace;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::Result;
use jiff::Timestamp;
use nix::sys::signal::Signal;
use nix::unistd::setsid;

pub use channels::Channel;
pub use message::Message;
pub(super) use message::Waiting;

use super::{Question, page, pending};
use crate::base::sys;
use crate::settings::Settings;
use message::Notice;
use pace::Pace;

/// Has the user told of a request, if the settings say how. No failure here has any bearing on the request.
pub(super) fn announce(question: &Question, waiting: Waiting, settings: &Settings) {
    if settings.notify.is_on() {
        let _ = start_courier(&Notice::new(question, waiting, &settings.notify));
    }
}

fn start_courier(notice: &Notice) -> Result<()> {
    let mut command = Command::new(env::current_exe()?);
    // Under the name `bash`, vetsh would take the arguments for a shell's.
    command.arg0("vetsh").args(["notify", "--deliver"]).current_dir("/").process_group(0);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        let _ = input.write_all(&serde_json::to_vec(notice)?);
    }
    // This process ends as soon as it has forked, so the command that may follow inherits no child.
    Ok(child.wait().map(drop)?)
}

/// The courier's work. The notice is on standard input.
pub fn deliver() -> Result<()> {
    sys::close_inherited();
    if sys::fork()?.is_some() {
        return Ok(());
    }
    setsid()?;
    // An agent that ignores this signal passes that on, and no channel's exit status could then be read.
    sys::set_ignored(Signal::SIGCHLD, false)?;
    let (notice, settings): (Notice, _) = (serde_json::from_reader(io::stdin().lock())?, Settings::load()?);
    let pending_ids = || pending::list(&settings).unwrap_or_default().into_iter().map(|question| question.id).collect();

    let Some(pause) = Pace::update(|pace| pace.arrive(notice, Timestamp::now(), pending_ids))? else { return Ok(()) };
    thread::sleep(pause);
    let due = Pace::update(|pace| {
        let pending: BTreeSet<String> = pending_ids();
        pace.depart(Timestamp::now(), &pending).map(|due| (due, pending.len()))
    })?;
    let Some((due, pending)) = due else { return Ok(()) };
    let link = page::link(&settings, &due.notice.id);
    let message = Message::about(&due.notice, pending, due.is_last, link);
    let failures = Channel::all(&settings.notify).filter_map(|channel| channel.send(&message).err());
    let failure = Vec::from_iter(failures).first().map(|error| format!("{error:#}"));
    Pace::update(|pace| pace.failure = failure)
}

/// Sends a message that is about no request, at once. It gives the name of each channel, and what came of it.
pub fn send_trial(settings: &Settings) -> Vec<(&'static str, Result<()>)> {
    let message = Message::trial(page::address(settings));
    let results =
        Vec::from_iter(Channel::all(&settings.notify).map(|channel| (channel.name(), channel.send(&message))));
    if results.iter().all(|(_, result)| result.is_ok()) {
        let _ = Pace::update(|pace| pace.failure = None);
    }
    results
}

/// Why the latest message was not delivered, if it was not.
pub fn last_failure() -> Option<String> {
    Pace::update(|pace| pace.failure.clone()).ok()?
}
