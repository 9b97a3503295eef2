//! The shapes of policy files and of the data under `rules/`.
//!
//! The build script includes this module to check the built-in data, so it depends on serde alone.

mod index_key;
mod program;
mod rule;
mod strings;

pub use index_key::IndexKey;
pub use program::{Appends, Description, Environment, Operands, Prints, Role, ToolDescription, Variant};
pub use rule::{RuleSpec, Severity};
pub use strings::Strings;
