//! Staying as the command's parent, to log how it ended.

use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use nix::errno::Errno;
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::signal::Signal::{self, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, kill, raise, signal};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;

use super::launch::Launch;
use crate::audit;
use crate::gate::Authorization;
use crate::settings::Settings;

/// Job control goes to the whole process group, and must stop this process too.
const KEPT: [Signal; 7] = [SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU];

/// Runs the command, passes signals on to it, and ends as it ended. An error means that it did not start.
pub fn run(launch: &Launch, authorization: &Authorization, settings: &Settings) -> Result<ExitCode> {
    let forwarded = SigSet::from_iter(Signal::iterator().filter(|signal| !KEPT.contains(signal)));
    let callers_mask = forwarded.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let mut attributes = PosixSpawnAttr::init()?;
    attributes.set_sigmask(&callers_mask)?;
    attributes.set_flags(PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK)?;
    let actions = PosixSpawnFileActions::init()?;
    // While SIGCHLD is ignored, the system throws a child's status away.
    // SAFETY: the default disposition runs no code.
    #[allow(unsafe_code)]
    unsafe { signal(SIGCHLD, SigHandler::SigDfl) }?;
    let child = posix_spawn(launch.path.as_c_str(), &actions, &attributes, &launch.arguments, &launch.environment)?;
    thread::spawn(move || while forwarded.wait().and_then(|signal| kill(child, signal)).is_ok() {});

    let Some((status, signal)) = wait(child) else { return Ok(ExitCode::FAILURE) };
    // The command has run, so its status matters more than a log that has become unwritable.
    let _ = audit::append(&settings.log, &[authorization.result(status)]);
    if let Some(signal) = signal {
        let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
    }
    Ok(u8::try_from(status).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// The child's status as a shell gives it, and the signal that killed it.
fn wait(child: Pid) -> Option<(i32, Option<Signal>)> {
    loop {
        match waitpid(child, None) {
            Ok(WaitStatus::Exited(_, status)) => return Some((status, None)),
            Ok(WaitStatus::Signaled(_, signal, _)) => return Some((128 + signal as i32, Some(signal))),
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
    }
}
