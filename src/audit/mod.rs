//! The audit trail: events and the chained log that holds them.

mod chain;
mod event;
mod history;
mod log;
mod parts;
mod read;
mod verify;

use anyhow::Result;

pub use event::{
    ApprovalDecision, ApprovalRequest, DecidedBy, Event, GrantChange, GrantScope, HOUSEKEEPING, Mode, Outcome,
    PartSummary, PolicyChange, ToolDispatch, ToolRequest, ToolResult, UNJUDGED,
};
pub use history::{History, LoggedCall};
pub use log::{append, check_writable};
pub use parts::Masker;
pub use read::{Line, Lines, Record};
pub use verify::{Verification, verify};

use crate::redaction::redact;
use crate::settings::Settings;

/// Logs a change to a policy, before it is made: `action` is a verb such as `rule add`, and `detail` says what changed.
/// It fails only if the settings require the log.
pub fn policy_changed(policy: &str, action: &str, detail: &str) -> Result<()> {
    let change = PolicyChange { policy: policy.into(), action: action.into(), detail: redact(detail).into() };
    append(&Settings::load()?.log, &[Event::PolicyChange(change)])
}
