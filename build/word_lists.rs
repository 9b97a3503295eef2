//! Turns the files of plain word lists into static tables, which cost a run nothing to load.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, bail};
use toml::{Table, Value};

/// The files' names under `rules/`.
pub const FILES: [&str; 3] = ["agent-variables", "redaction", "zsh"];

/// The source that `src/model/word_lists.rs` includes: a module for each file, and in it a static for each key.
/// So a misspelt key is a missing or an unused static, which the compiler reports.
pub fn compile() -> Result<String> {
    let mut code = String::new();
    for name in FILES {
        let path = format!("rules/{name}.toml");
        let statics = statics_of(&path).with_context(|| format!("in {path}"))?;
        writeln!(code, "pub mod {} {{\n{statics}}}", name.replace('-', "_"))?;
    }
    Ok(code)
}

fn statics_of(path: &str) -> Result<String> {
    let mut code = String::new();
    for (key, value) in fs::read_to_string(path)?.parse::<Table>()? {
        let name = key.to_uppercase();
        match &value {
            Value::Array(items) => {
                let words = items.iter().map(word).collect::<Result<Vec<_>>>()?;
                writeln!(code, "pub static {name}: &[&str] = &{words:?};")?;
            }
            Value::Table(table) => {
                let pairs = table.iter().map(|(key, value)| Ok((key, word(value)?))).collect::<Result<Vec<_>>>()?;
                writeln!(code, "pub static {name}: &[(&str, &str)] = &{pairs:?};")?;
            }
            _ => bail!("`{key}` must be a list or a table"),
        }
    }
    Ok(code)
}

fn word(value: &Value) -> Result<&str> {
    value.as_str().filter(|word| !word.is_empty()).with_context(|| format!("{value} is not a word"))
}
