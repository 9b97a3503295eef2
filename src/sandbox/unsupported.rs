//! The back end of a system on which vetsh cannot confine.

use std::convert::Infallible;

use anyhow::{Result, bail};

use super::{Ending, Profile, Referee, Support};

pub fn support() -> Support {
    Support::default()
}

pub fn is_confined() -> bool {
    false
}

pub fn mark_as_own(_workspace: &str) {}

pub fn restrict(_profile: &Profile) -> Result<()> {
    bail!("vetsh cannot confine on this system")
}

pub fn supervise<R: Referee>(
    _profile: &Profile,
    _referee: impl FnOnce() -> R,
    _exec: impl FnOnce() -> Result<Infallible>,
) -> Result<Ending> {
    bail!("vetsh cannot confine on this system")
}
