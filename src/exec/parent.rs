//! Staying as an unconfined command's parent, to learn how it ends.

use std::convert::Infallible;
use std::thread;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::signal::{SigmaskHow, Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;

use crate::base::sys;
use crate::sandbox::{Ending, forwarded_signals};

/// Calls `exec` in a child process, and passes signals on to the child until it ends.
/// If `exec` fails, it is the child that returns the error, and the parent sees it exit.
pub fn run(exec: impl FnOnce() -> Result<Infallible>) -> Result<Ending> {
    let forwarded = forwarded_signals();
    let callers_mask = forwarded.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    // While SIGCHLD is ignored, the system throws a child's status away.
    let ignored_children = sys::set_ignored(Signal::SIGCHLD, false)?;
    let Some(child) = sys::fork().context("cannot start a process")? else {
        sys::set_ignored(Signal::SIGCHLD, ignored_children)?;
        callers_mask.thread_set_mask()?;
        match exec()? {}
    };
    thread::spawn(move || while forwarded.wait().and_then(|signal| kill(child, signal)).is_ok() {});
    Ok(wait(child))
}

fn wait(child: Pid) -> Ending {
    loop {
        match waitpid(child, None) {
            Ok(WaitStatus::Exited(_, status)) => return Ending::Exited(status),
            Ok(WaitStatus::Signaled(_, signal, _)) => return Ending::Killed(signal as i32),
            Ok(_) | Err(Errno::EINTR) => {}
            // It has run, and the system does not tell how that ended.
            Err(_) => return Ending::Exited(1),
        }
    }
}
