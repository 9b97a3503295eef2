//! Confinement on Linux, with no privilege and no namespace.
//!
//! Landlock is the outer boundary around files, which the kernel holds. A seccomp filter hands the calls that change a file,
//! start a program, connect or signal to a supervisor, which puts them to the referee.

mod boundary;
mod caller;
mod calls;
mod files;
mod filter;
mod launch;
mod mark;
mod peers;
mod resolve;
mod stand_in;
mod supervisor;

use std::sync::OnceLock;
use std::{env, fs, thread};

use nix::sys::prctl;

pub use launch::{restrict, supervise};
pub use mark::{is_confined, mark_as_own};

use super::{ABI_CAP, Support};
use crate::base::sys::linux as sys;

/// Under version 1 no file can move to another folder, which builds do all the time.
const OLDEST_USABLE_ABI: u8 = 2;

pub fn support() -> Support {
    static FOUND: OnceLock<Support> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let cap = env::var(ABI_CAP).ok().and_then(|cap| cap.parse().ok()).unwrap_or(u8::MAX);
        let abi = sys::landlock_abi().min(cap);
        Support { boundary: (abi >= OLDEST_USABLE_ABI).then_some(abi), supervisor: can_supervise() }
    })
}

fn can_supervise() -> bool {
    filter::is_written_for_this_processor()
        && sys::knows_listeners()
        && mark::can_be_set()
        && can_read_descendants()
        && (!sys::has_filter() || can_add_listener())
}

/// The supervisor reads the arguments of a call from the caller's memory, and its directory from `/proc`.
fn can_read_descendants() -> bool {
    // Yama's scope 1 lets a process read its descendants. The higher ones do not.
    let scope = fs::read("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    matches!(scope.first(), None | Some(b'0' | b'1')) && caller::can_read_own_process()
}

/// A process can have only one listener, and an outer vetsh or WSL may have taken that. The trial is made in a thread
/// because a filter cannot be removed.
fn can_add_listener() -> bool {
    let trial = || prctl::set_no_new_privs().and_then(|()| sys::install_filter(&filter::allowing_all())).is_ok();
    thread::Builder::new().spawn(trial).is_ok_and(|trial| trial.join().unwrap_or(false))
}
