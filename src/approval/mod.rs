//! Asking a person: questions, the ways to put them, and the answers that are kept.

mod always;
mod answer;
mod approver;
mod ask;
mod binding;
mod denials;
mod denied_parts;
mod git_effects;
pub mod grants;
mod grounds;
mod hosts;
pub mod notify;
pub mod page;
pub mod pending;
pub mod preview;
mod question;
mod queue;
mod receipt;
mod resolution;
mod server;
mod settle;
pub mod socket;
mod store;

pub use always::{Always, Offer};
pub use answer::{Answer, Reply};
pub use ask::ask;
pub use denials::standing_denial;
pub use question::{Question, Segment};
pub use queue::{Card, Queue};
pub use receipt::{Answerer, NotRun, unanswered};
pub use resolution::{Lasts, NextStep, Resolution};
pub use server::Server;
pub use settle::settle_pending;
pub use store::Store;
