//! The lists of `rules/redaction.toml`, `agent-variables.toml` and `zsh.toml`: a module for each file, a static for each key.

include!(concat!(env!("OUT_DIR"), "/word_lists.rs"));
