//! The audit trail: events and the chained log that holds them.

mod chain;
mod event;
mod history;
mod log;
mod parts;
mod read;
mod verify;

pub use event::{
    ApprovalDecision, ApprovalRequest, DecidedBy, Event, GrantChange, GrantScope, HOUSEKEEPING, Mode, Outcome,
    PartSummary, PolicyChange, Stopped, ToolDispatch, ToolRequest, ToolResult, UNJUDGED, UndoRestore, UndoSave,
};
pub use history::{History, LoggedCall, Standing};
pub use log::{append, append_held, check_writable};
pub use parts::Masker;
pub use read::{Line, Lines, Record};
pub use verify::{Verification, verify};
