//! From a request to all that it does.

pub mod programs;
pub mod shell;
pub mod syntax;
pub mod tools;
