//! Ending a hook that is stuck. An agent whose own timeout passes goes ahead with the call.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::os::fd::BorrowedFd;

use anyhow::Result;
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::{alarm, write};

use crate::agents::hook::BLOCK;

/// Blocks the call after `seconds`, whatever the process is doing then. A thread would cost more than the judging does.
pub fn block_after(seconds: u32) -> Result<()> {
    // SAFETY: the handler makes only calls that are safe in one.
    unsafe { signal(Signal::SIGALRM, SigHandler::Handler(block)) }?;
    SigSet::from(Signal::SIGALRM).thread_unblock()?;
    alarm::set(seconds.max(1));
    Ok(())
}

extern "C" fn block(_: c_int) {
    // SAFETY: standard error stays open, and `_exit` runs no code of ours.
    unsafe {
        let stderr = BorrowedFd::borrow_raw(libc::STDERR_FILENO);
        let _ = write(stderr, b"vetsh: denied: no verdict before the deadline. Nothing was run.\n");
        libc::_exit(BLOCK.into())
    }
}
