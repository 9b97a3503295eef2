//! Staying as the command's parent, to learn how it ends.

use std::convert::Infallible;
use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::signal::Signal::{self, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, kill, raise, signal};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};

/// SIGKILL and SIGSTOP cannot be caught, and SIGCHLD is meant for the parent. The signals of job control go to the
/// whole process group, so the command gets them anyway, and they must stop this process too.
const NOT_FORWARDED: [Signal; 7] = [SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU];

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(i32),
    Killed(Signal),
    /// The system did not tell.
    Unknown,
}

/// Calls `exec` in a child process, and passes signals on to the child until it ends.
/// If `exec` fails, it is the child that returns the error, and the parent sees it exit.
#[allow(unsafe_code)]
pub fn run(exec: impl FnOnce() -> Result<Infallible>) -> Result<Ending> {
    let forwarded = SigSet::from_iter(Signal::iterator().filter(|signal| !NOT_FORWARDED.contains(signal)));
    let callers_mask = forwarded.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    // While SIGCHLD is ignored, the system throws a child's status away.
    // SAFETY: the default disposition runs no code.
    let callers_disposition = unsafe { signal(SIGCHLD, SigHandler::SigDfl) }?;

    // SAFETY: the child only allocates, which the C library makes safe after a fork, and then execs or reports why not.
    match unsafe { fork() }.context("cannot start a process")? {
        ForkResult::Child => {
            // SAFETY: vetsh sets no handler for SIGCHLD, so this is "ignore" or the default, and runs no code.
            unsafe { signal(SIGCHLD, callers_disposition) }?;
            callers_mask.thread_set_mask()?;
            match exec()? {}
        }
        ForkResult::Parent { child } => {
            thread::spawn(move || while forwarded.wait().and_then(|signal| kill(child, signal)).is_ok() {});
            Ok(wait(child))
        }
    }
}

fn wait(child: Pid) -> Ending {
    loop {
        match waitpid(child, None) {
            Ok(WaitStatus::Exited(_, status)) => return Ending::Exited(status),
            Ok(WaitStatus::Signaled(_, signal, _)) => return Ending::Killed(signal),
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return Ending::Unknown,
        }
    }
}

impl Ending {
    /// The number that a shell would show in `$?`.
    pub fn status(self) -> Option<i32> {
        match self {
            Self::Exited(status) => Some(status),
            Self::Killed(signal) => Some(128 + signal as i32),
            Self::Unknown => None,
        }
    }

    /// Ends this process as the command ended: by the same signal, or else with the code that this returns.
    pub fn repeat(self) -> ExitCode {
        if let Self::Killed(signal) = self {
            let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
        }
        let status = self.status().and_then(|status| u8::try_from(status).ok());
        status.map_or(ExitCode::FAILURE, ExitCode::from)
    }
}
