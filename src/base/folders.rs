//! Where vetsh keeps its own files.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub fn home() -> Result<PathBuf> {
    absolute("HOME").context("HOME is not set to an absolute path")
}

/// Holds `config.toml` and `policies/`.
pub fn config() -> Result<PathBuf> {
    below("XDG_CONFIG_HOME", ".config")
}

pub fn policies() -> Result<PathBuf> {
    Ok(config()?.join("policies"))
}

/// Holds the log, grants, pending requests and the files that undo has saved.
pub fn state() -> Result<PathBuf> {
    below("XDG_STATE_HOME", ".local/state")
}

fn below(variable: &str, in_home: &str) -> Result<PathBuf> {
    let base = match absolute(variable) {
        Some(base) => base,
        None => home()?.join(in_home),
    };
    Ok(base.join("vetsh"))
}

/// A relative value would move with the agent's working directory, so it counts as unset.
pub fn absolute(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Creates a folder and its parents, for this user alone.
pub fn create_private(folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("cannot create {}", folder.display()))
}

/// The files along `PATH` that a bare `name` could stand for, in order.
pub fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").filter(|_| !name.contains('/'));
    let folders: Vec<PathBuf> = path.iter().flat_map(env::split_paths).collect();
    folders.into_iter().map(move |folder| folder.join(name)).filter(|file| file.is_file())
}
