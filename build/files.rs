//! Reads the files under `rules/`, checks which tables they hold, and expands their lists.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::Deserialize;
use toml::de::{DeTable, Deserializer};
use toml::{Table, Value};

use crate::schema::{ENTRY_TABLES, LISTS_TABLE, ListError, Lists};

/// Where rules and descriptions stand. Each other file has a format of its own, which its reader checks.
const PACKS: [&str; 5] = ["agents", "allow", "deny", "programs", "tools"];

pub struct File {
    /// The path below `rules/`, without its extension.
    pub name: String,
    pub text: String,
    /// Its content, with every reference to a list expanded.
    pub table: Table,
}

pub fn read_all() -> Result<Vec<File>> {
    let mut files = Vec::new();
    for path in paths(Path::new("rules"))? {
        let text = fs::read_to_string(&path)?;
        let table = text.parse().with_context(|| path.display().to_string())?;
        let file = File { name: path.strip_prefix("rules")?.with_extension("").display().to_string(), text, table };
        file.check_tables()?;
        files.push(file);
    }
    expand_lists(&mut files)?;
    Ok(files)
}

fn paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(paths(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// A pack may use the lists of any other, so all are defined before the first is expanded.
fn expand_lists(files: &mut [File]) -> Result<()> {
    let mut lists = Lists::new(|_| None);
    for pack in files.iter().filter(|file| file.is_pack()) {
        lists.define(DeTable::parse(&pack.text)?.get_ref()).map_err(|error| pack.locate(&error))?;
    }
    for pack in files.iter_mut().filter(|file| file.is_pack()) {
        let mut parsed = DeTable::parse(&pack.text)?;
        lists.expand(parsed.get_mut()).map_err(|error| pack.locate(&error))?;
        pack.table = Table::deserialize(Deserializer::from(parsed))?;
    }
    Ok(())
}

impl File {
    pub fn is_pack(&self) -> bool {
        self.name.split('/').next().is_some_and(|top| PACKS.contains(&top))
    }

    /// Rules in a misspelled or misplaced table would be left out in silence.
    fn check_tables(&self) -> Result<()> {
        let name = &self.name;
        for (key, value) in &self.table {
            let is_array_of_tables = value.as_array().is_some_and(|items| items.iter().all(Value::is_table));
            let holds_entries = is_array_of_tables && ENTRY_TABLES.contains(&key.as_str());
            if self.is_pack() {
                let known = format!("[{LISTS_TABLE}] and [[{}]]", ENTRY_TABLES.join("]], [["));
                ensure!(
                    holds_entries || key == LISTS_TABLE,
                    "rules/{name}.toml: unknown `{key}`; a pack holds {known}"
                );
            } else {
                ensure!(!holds_entries, "rules/{name}.toml is not a pack, so its `[[{key}]]` would not count");
            }
        }
        Ok(())
    }

    fn locate(&self, error: &ListError) -> Error {
        // An error inside a list may lie in the pack that defines it, so the message's name is surer than a line.
        anyhow!("in rules/{}.toml or a list that it uses: {}", self.name, error.message)
    }
}
