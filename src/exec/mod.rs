//! Starting bash with the text that was authorized.

pub mod argv;
pub mod bash;
mod copy;
mod handover;
mod launch;
mod parent;

pub use launch::run;

/// What a shell returns for a command that it found and may not run.
pub const REFUSED: u8 = 126;
/// Names the directory where the agent started. The wrapper sets it for what it runs, so that `cd` moves no workspace.
pub const WORKSPACE: &str = "VETSH_WORKSPACE";
