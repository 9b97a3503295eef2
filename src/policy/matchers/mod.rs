//! The matchers: each compares one kind of rule with a command, a file or a tool call.
//!
//! A deny or ask rule is *broad*: it matches any spelling, and says "maybe" where a computed word could complete it. An
//! allow rule matches only what is certain.

mod branch;
mod command_pattern;
mod exceptions;
pub mod lazy_regex;
pub mod own;
pub mod paths;
pub mod project;
mod script_arguments;
mod shape;
mod sql;
pub mod structured;
mod terms;
pub mod text;
pub mod tools;
