//! Looking after policies: storing, editing, searching, trusting and checking them, and proposing rules.

mod breadth;
pub mod edit;
pub mod examples;
pub mod lint;
pub mod propose;
pub mod search;
pub mod store;
pub mod trust;
