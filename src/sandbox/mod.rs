//! Running a command confined. This layer knows no rules: it gets a [`Profile`] for the kernel to hold, and a [`Referee`] to
//! ask about each [`Attempt`] of the running code.
//!
//! A back end gives the functions that `unsupported` has. Only Linux has one.

#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only a back end reads a profile and asks the referee")
)]

mod attempt;
mod ending;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::path::PathBuf;

pub use attempt::{Actor, Attempt, Listening, Peer, Permission, Referee};
pub use ending::{Ending, forwarded_signals};
#[cfg(target_os = "linux")]
pub use linux::{is_confined, mark_as_own, restrict, supervise, support};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{is_confined, mark_as_own, restrict, supervise, support};

use crate::model::schema::Level;

/// Caps the version of Landlock that vetsh uses, to show how it behaves on an older kernel. 0 stands for none.
pub const ABI_CAP: &str = "VETSH_LANDLOCK_ABI";

/// What this machine can enforce, as a back end has found by trying.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Support {
    /// The version of the kernel's boundary around files, if there is a usable one.
    pub boundary: Option<u8>,
    /// A supervisor can be asked about what running code attempts.
    pub supervisor: bool,
}

/// The terms on which one command runs. Paths are real ones.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The level of the shell, which is the strictest in the request.
    pub level: Level,
    /// The programs of the command have different levels, so the referee gives each its own as it starts.
    pub has_several_levels: bool,
    /// The command must see other processes' open files, which the kernel's boundary would hide. It goes without one.
    pub finds_processes: bool,
    /// The trees and files that may be changed. Some may not exist yet.
    pub writable: Vec<PathBuf>,
    /// The trees in which sockets may be made, and nothing else.
    pub socket_folders: Vec<PathBuf>,
    /// The trees and files that may not be read.
    pub hidden: Vec<PathBuf>,
    /// What may be read although it lies in a hidden tree.
    pub revealed: Vec<PathBuf>,
    /// A private folder in which the back end may keep things between commands.
    pub own_folder: PathBuf,
}

impl Support {
    pub fn can_confine(self) -> bool {
        self.boundary.is_some() || self.supervisor
    }

    pub fn can_seal(self) -> bool {
        self.boundary.is_some() && self.supervisor
    }
}
