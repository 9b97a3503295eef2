//! The shapes of policy files and of the data under `rules/`.
//!
//! The build script includes this module to check the built-in data, so it depends on serde and toml alone.

mod confinement;
mod database;
mod index_key;
mod lists;
mod program;
mod rule;
mod strings;
mod tasks;
mod walk;

pub use confinement::{ConfinementLists, Daemon, Level, Need};
pub use database::{DatabaseKind, DatabasePlace, DatabaseUse};
pub use index_key::IndexKey;
pub use lists::{ENTRY_TABLES, LISTS_TABLE, LITERAL_KEY, ListError, Lists, referenced_list};
pub use program::{
    Appends, Description, Environment, Operands, Prints, Role, ToolDescription, UnlistedOptions, ValueLists, Variant,
};
pub use rule::{Own, RecipeScope, RuleSpec, Severity};
pub use strings::Strings;
pub use tasks::{TaskFormat, Tasks};
pub use walk::{GlobStyle, Searching, Syntax, Walk};
