//! Saving the workspace's files before they are lost, and bringing them back. `docs/undo.md` describes the store.

mod arrivals;
mod contents;
mod git_files;
mod history;
mod journal;
mod plan;
mod report;
mod restore;
mod saver;
mod scope;
mod search;
mod store;

pub use history::{FileState, History, Loss, LostFile, SavedRequest};
pub use plan::{Plan, title};
pub use report::Report;
pub use restore::{Restored, restore};
pub use saver::{Fate, Saver, Saving};
pub use store::usage;
