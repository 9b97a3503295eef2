//! The two ways in which an agent reaches vetsh: as its shell, and as its hook.

pub mod hook;
pub mod tickets;
pub mod wrapper;
