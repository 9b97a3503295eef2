//! The mark by which a process is known as a workspace's own, and which holds its level.
//!
//! It is the soft limit on file locks, which Linux has not enforced since 2.4. Unlike a variable, a limit passes to every
//! descendant whatever becomes of its parent or its environment, and the supervisor can read and set it in one call.

use std::hash::{DefaultHasher, Hasher};

use nix::libc;
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::Pid;

use crate::base::sys::linux::swap_lock_limit;
use crate::model::schema::Level;

/// The top byte of every mark. Below it come a hash of the workspace, and in the lowest two bits a level.
const SIGNATURE: u64 = 0x76 << 56;
const WORKSPACE_BITS: u64 = ((1 << 56) - 1) & !LEVEL_BITS;
/// They are 0 in a process that is not confined.
const LEVEL_BITS: u64 = 0b11;
const THIS_PROCESS: Pid = Pid::from_raw(0);

#[derive(Clone, Copy, PartialEq)]
pub struct Mark(u64);

/// Marks this process, and so all that it goes on to start, as the workspace's own.
pub fn mark_as_own(workspace: &str) {
    let mut hash = DefaultHasher::new();
    hash.write(workspace.as_bytes());
    if !is_confined() {
        let _ = Mark(SIGNATURE | (hash.finish() & WORKSPACE_BITS)).put_on(THIS_PROCESS);
    }
}

/// Whether this process is confined by another vetsh.
pub fn is_confined() -> bool {
    Mark::of(THIS_PROCESS).is_some_and(|mark| mark.level().is_some())
}

pub fn can_be_set() -> bool {
    getrlimit(Resource::RLIMIT_LOCKS).is_ok_and(|(_, hard)| hard == libc::RLIM_INFINITY)
}

/// Takes the mark off the supervisor, which no confined code may signal.
pub fn remove_own() -> nix::Result<()> {
    Mark(libc::RLIM64_INFINITY).put_on(THIS_PROCESS)
}

impl Mark {
    pub fn of(process: Pid) -> Option<Self> {
        swap_lock_limit(process, None)
            .ok()
            .filter(|limit| limit & !(WORKSPACE_BITS | LEVEL_BITS) == SIGNATURE)
            .map(Self)
    }

    /// The mark that [`mark_as_own`] has given this process, or else one of no workspace.
    pub fn own() -> Self {
        Self::of(THIS_PROCESS).unwrap_or(Self(SIGNATURE))
    }

    pub fn put_on(self, process: Pid) -> nix::Result<()> {
        swap_lock_limit(process, Some(self.0)).map(drop)
    }

    pub fn level(self) -> Option<Level> {
        match self.0 & LEVEL_BITS {
            0 => None,
            1 => Some(Level::None),
            2 => Some(Level::Work),
            _ => Some(Level::Sealed),
        }
    }

    pub fn at(self, level: Level) -> Self {
        let bits = match level {
            Level::None => 1,
            Level::Work => 2,
            Level::Sealed => 3,
        };
        Self((self.0 & !LEVEL_BITS) | bits)
    }

    /// Whether `process` belongs to the same workspace, at whatever level.
    pub fn is_shared_by(self, process: Pid) -> bool {
        Self::of(process).is_some_and(|other| other.0 & WORKSPACE_BITS == self.0 & WORKSPACE_BITS)
    }
}
