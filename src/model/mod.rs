//! The values that every later layer speaks of: a request, its parts, where it runs, and the built-in data.

pub mod analysis;
pub mod built_in;
pub mod decision;
pub mod edits;
pub mod loss;
pub mod parts;
pub mod reach;
pub mod recipe;
pub mod request;
pub mod schema;
pub mod site;
pub mod text;
pub mod word;
pub mod word_lists;
