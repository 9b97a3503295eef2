//! The system calls that no crate offers safely. Apart from C's `main`, all of vetsh's `unsafe` is in this module.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
pub mod linux;

use std::ffi::c_int;
use std::fs;
use std::os::fd::{BorrowedFd, RawFd};

use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::{self, ForkResult, Pid, alarm, write};

/// Starts a copy of this process. The parent gets the child's id, and the child `None`.
pub fn fork() -> nix::Result<Option<Pid>> {
    // SAFETY: vetsh forks only while no other thread of its own runs, so the child finds no lock held.
    Ok(match unsafe { unistd::fork() }? {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => None,
    })
}

/// Closes the descriptors above the standard three that a program started from here would inherit.
pub fn close_inherited() {
    let folder = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let descriptors: Vec<RawFd> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: neither call takes a pointer, and every descriptor that a value of ours owns closes on `exec`.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
}

/// Has a signal ignored, or else act as it does by default. Tells whether it was ignored.
pub fn set_ignored(which: Signal, ignores: bool) -> nix::Result<bool> {
    let disposition = if ignores { SigHandler::SigIgn } else { SigHandler::SigDfl };
    // SAFETY: neither disposition runs code, and the one that it replaces is only compared.
    Ok(matches!(unsafe { signal(which, disposition) }?, SigHandler::SigIgn))
}

/// Ends the process with `STATUS` after `seconds`, whatever it is doing then.
pub fn refuse_after<const STATUS: u8>(seconds: u32) -> nix::Result<()> {
    extern "C" fn refuse<const STATUS: u8>(_: c_int) {
        // SAFETY: standard error stays open, and `_exit` runs no code of ours.
        unsafe {
            let stderr = BorrowedFd::borrow_raw(libc::STDERR_FILENO);
            let _ = write(stderr, b"vetsh: denied: no verdict before the deadline. Nothing was run.\n");
            libc::_exit(STATUS.into())
        }
    }
    // SAFETY: the handler makes only calls that are safe in one.
    unsafe { signal(Signal::SIGALRM, SigHandler::Handler(refuse::<STATUS>)) }?;
    SigSet::from(Signal::SIGALRM).thread_unblock()?;
    alarm::set(seconds.max(1));
    Ok(())
}
