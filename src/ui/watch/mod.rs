//! The approver that a person leaves open: two ways to show its queue in a terminal.

pub mod details;
mod invitation;
pub mod picker;
pub mod plain;
pub mod terminal;

pub use invitation::Invitation;

/// How long a request is shown before any key can answer it.
pub const SETTLING: std::time::Duration = std::time::Duration::from_millis(600);
