//! Asking a person: questions, the ways to put them, and the answers that are kept.

mod always;
mod answer;
mod approver;
mod ask;
mod binding;
pub mod grants;
mod hosts;
pub mod pending;
mod question;
mod queue;
mod resolution;
mod server;
mod settle;
pub mod socket;
mod store;

pub use always::Always;
pub use answer::{Answer, Reply};
pub use ask::ask;
pub use question::{Question, Segment};
pub use queue::{Card, Queue};
pub use resolution::{NextStep, Resolution};
pub use server::Server;
pub use settle::settle_pending;
pub use store::Store;
