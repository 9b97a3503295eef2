//! Which workspace files the user trusts: each by its path and its exact content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::document::Document;
use crate::base::folders;
use crate::base::hash::sha256;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Trusted {
    version: u32,
    /// The SHA-256 of each file, by its path.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

pub fn path() -> Result<PathBuf> {
    Ok(folders::config()?.join("trusted.toml"))
}

pub(super) fn holds(document: &Document) -> Result<bool> {
    Ok(Trusted::load()?.files.get(&document.name) == Some(&sha256(&document.text)))
}

/// Whether the file at `path` is trusted as it is now.
pub fn covers(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| Document::read(&path).and_then(|file| holds(&file)).unwrap_or(false))
}

impl Trusted {
    pub fn load() -> Result<Self> {
        match Document::read_if_present(&path()?)? {
            Some(document) => document.parse_versioned(VERSION),
            None => Ok(Self { version: VERSION, files: BTreeMap::new() }),
        }
    }
}
