//! What a process needs that waits for a command in order to end as it does.

use std::process::ExitCode;

use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal::{self, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
use nix::sys::signal::{SigSet, raise};

use crate::base::sys;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Exited(i32),
    /// By the signal with this number.
    Killed(i32),
}

/// SIGKILL and SIGSTOP cannot be caught, and SIGCHLD is meant for a parent. The signals of job control go to the whole
/// process group, so bash gets them anyway, and they must stop this process too.
pub fn forwarded_signals() -> SigSet {
    let kept = [SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU];
    Signal::iterator().filter(|signal| !kept.contains(signal)).collect()
}

impl Ending {
    /// The number that a shell would show in `$?`.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(status) => status,
            Self::Killed(signal) => 128 + signal,
        }
    }

    /// Ends this process as the command ended: by the same signal, or else with the code that this returns.
    pub fn repeat(self) -> ExitCode {
        if let Self::Killed(number) = self
            && let Ok(signal) = Signal::try_from(number)
        {
            // The command has left its own core file, if any.
            let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
            let _ = sys::set_ignored(signal, false);
            let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
        }
        u8::try_from(self.status()).map_or(ExitCode::FAILURE, ExitCode::from)
    }
}
