//! What any program needs, with no knowledge of commands or policies.

pub mod display;
pub mod document;
pub mod folders;
pub mod hash;
pub mod limits;
pub mod staged;
pub mod sys;
pub mod wildcard;
