//! Other tools' permission rules, as a vetsh policy that is no looser than they are.

mod claude;
mod codex;
mod commands;
mod entry;
mod gemini;
mod json;
mod list;
mod opencode;
mod precedence;
mod starlark;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use entry::{Fate, Remark};
pub use precedence::Imported;

use crate::agents;
use crate::agents::setup::Scope;
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::policy::Rule;

const LARGEST_FILE: u64 = 1 << 20;
/// Precedence compares every rule with every other.
const MOST_RULES: usize = 5000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Claude Code's settings.json
    Claude,
    /// Codex's .rules files
    Codex,
    /// Gemini CLI's policy files
    Gemini,
    /// OpenCode's opencode.json
    Opencode,
    /// One command pattern a line
    List,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::List => "list",
        }
    }

    /// The files that `paths` name or hold. With no paths, the user's own.
    pub fn files(self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if paths.is_empty() {
            let agent = agents::named(self.name()).context("name the file that holds the list")?;
            let folder = (agent.folder)(&Scope::user()?);
            return match self {
                // A `settings.local.json` beside it holds only for sessions in the home folder.
                Self::Claude => files_in(&folder, "settings.json"),
                Self::Codex => self.files_in(&folder.join("rules")),
                Self::Gemini => self.files_in(&folder.join("policies")),
                Self::Opencode | Self::List => self.files_in(&folder),
            };
        }
        let files = |path: &PathBuf| if path.is_dir() { self.files_in(path) } else { Ok(vec![path.clone()]) };
        Ok(paths.iter().map(files).collect::<Result<Vec<_>>>()?.concat())
    }

    fn files_in(self, folder: &Path) -> Result<Vec<PathBuf>> {
        let names = match self {
            Self::Claude => "settings{,.local}.json",
            Self::Codex => "*.rules",
            Self::Gemini => "*.toml",
            Self::Opencode => "opencode.{json,jsonc}",
            Self::List => bail!("{} is a folder; name the file that holds the list", folder.display()),
        };
        files_in(folder, names)
    }

    /// `effect` is what a plain list's patterns do.
    pub fn import(self, files: &[PathBuf], effect: Option<Decision>, inherits_allows: bool) -> Result<Imported> {
        let mut found = entry::Found::default();
        for file in files {
            let document = read(file)?;
            match self {
                Self::Claude => claude::read(&document, &mut found),
                Self::Codex => codex::read(&document, &mut found),
                Self::Gemini => gemini::read(&document, &mut found),
                Self::Opencode => opencode::read(&document, &mut found),
                Self::List => list::read(&document, effect, &mut found),
            }?;
            ensure!(found.entries.len() <= MOST_RULES, "vetsh imports at most {MOST_RULES} rules at once");
        }
        let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        ensure!(!found.entries.is_empty(), "found no {} rules in {}", self.name(), names.join(" or "));
        for entry in &found.entries {
            for rule in &entry.translation.rules {
                if let Err(fault) = Rule::written(entry.effect, rule.clone(), 0) {
                    bail!("{}: {}", entry.origin.place, crate::base::display::one_line(&fault));
                }
            }
        }
        Ok(precedence::settle(found, inherits_allows))
    }
}

fn files_in(folder: &Path, names: &str) -> Result<Vec<PathBuf>> {
    let missing = || format!("found no {names} in {}; name the file to import", folder.display());
    let entries = fs::read_dir(folder).with_context(missing)?.collect::<Result<Vec<_>, _>>()?;
    let fitting = entries.iter().filter(|entry| fast_glob::glob_match(names, entry.file_name().as_encoded_bytes()));
    let mut files: Vec<PathBuf> = fitting.map(fs::DirEntry::path).collect();
    ensure!(!files.is_empty(), missing());
    files.sort();
    Ok(files)
}

fn read(file: &Path) -> Result<Document> {
    let is_small = fs::metadata(file).map_or(true, |metadata| metadata.len() <= LARGEST_FILE);
    ensure!(is_small, "{} is past the limit of {LARGEST_FILE} bytes for a file of rules", file.display());
    let Document { name, text } = Document::read(file)?;
    Ok(Document { name, text: text.trim_start_matches('\u{feff}').into() })
}
