//! The lists of `rules/redaction.toml` and `rules/agent-variables.toml`: a module for each file, a static for each key.

include!(concat!(env!("OUT_DIR"), "/word_lists.rs"));
