//! Where a request runs: the working directory, the workspace, home and the temp folders, all as real paths.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::folders;

mod glob;
mod resolve;
mod sketch;

pub use glob::Glob;
pub use resolve::{Links, is_within, lexical, resolve};
pub use sketch::Sketch;

const TEMP_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];

#[derive(Clone, Debug)]
pub struct Site {
    pub cwd: String,
    pub home: String,
    /// `None` when the agent started in `/`, the home folder or above it.
    pub workspace: Option<String>,
    /// The value of `$TMPDIR`.
    pub tmpdir: Option<String>,
    worktrees: OnceCell<Vec<String>>,
    own_files: OnceCell<Vec<String>>,
}

impl Site {
    /// The site of a request that runs in `cwd`, from an agent that started in `start`. Neither need exist.
    pub fn new(cwd: &Path, start: &Path) -> Result<Self> {
        let home = real(&folders::home()?)?;
        let real_cwd = real(cwd)?;
        let start = if start == cwd { real_cwd.clone() } else { real(start)? };
        let tmpdir = folders::absolute("TMPDIR").map(|path| real(&path)).transpose()?;
        let workspace = workspace_of(&start, &home);
        Ok(Self { cwd: real_cwd, home, workspace, tmpdir, worktrees: OnceCell::new(), own_files: OnceCell::new() })
    }

    /// The site of a request that runs where its agent started.
    pub fn at(cwd: &Path) -> Result<Self> {
        Self::new(cwd, cwd)
    }

    /// The checkout that examples and case files are judged in.
    pub fn imaginary() -> Self {
        Self {
            cwd: "/home/dev/project".into(),
            home: "/home/dev".into(),
            workspace: Some("/home/dev/project".into()),
            tmpdir: None,
            worktrees: OnceCell::from(Vec::new()),
            own_files: OnceCell::from(vec!["/home/dev/.config/vetsh".into(), "/home/dev/.local/state/vetsh".into()]),
        }
    }

    /// The workspace, then the other worktrees of its repository, which are looked up only if they are reached.
    pub fn workspace_roots(&self) -> impl Iterator<Item = &str> {
        let others = std::iter::once_with(|| {
            self.worktrees.get_or_init(|| {
                let mut roots = self.workspace.as_deref().map(worktrees_of).unwrap_or_default();
                roots.retain(|root| !is_within(&self.home, root));
                roots
            })
        });
        self.workspace.iter().chain(others.flatten()).map(String::as_str)
    }

    pub fn temp_roots(&self) -> impl Iterator<Item = &str> {
        self.tmpdir.as_deref().filter(|tmpdir| !is_within(&self.home, tmpdir)).into_iter().chain(TEMP_FOLDERS)
    }

    /// The temp folder that holds `path`. A home folder or workspace that lies in one is not scratch space.
    pub fn temp_root_of(&self, path: &str) -> Option<&str> {
        self.temp_roots().find(|root| {
            let takes_from = |kept: &str| {
                is_within(kept, root) && (is_within(path, kept) || (path != *root && is_within(kept, path)))
            };
            is_within(path, root) && !takes_from(&self.home) && !self.workspace.as_deref().is_some_and(takes_from)
        })
    }

    pub fn in_workspace(&self, path: &str) -> bool {
        self.workspace_roots().any(|root| is_within(path, root))
    }

    pub fn in_workspace_or_temp(&self, path: &str) -> bool {
        self.in_workspace(path) || self.temp_root_of(path).is_some()
    }

    /// The folder that a variable of the environment names.
    fn folder_in(&self, variable: &str) -> Option<String> {
        real(&folders::absolute(variable)?).ok()
    }

    /// vetsh's settings, state and executable.
    pub fn own_files(&self) -> &[String] {
        self.own_files.get_or_init(|| {
            let paths = [folders::config().ok(), folders::state().ok(), std::env::current_exe().ok()];
            paths.iter().flatten().filter_map(|path| real(path).ok()).collect()
        })
    }
}

fn real(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).with_context(|| format!("cannot locate {}", path.display()))?;
    let text = absolute.to_str().with_context(|| format!("the path {} is not UTF-8", absolute.display()))?;
    Ok(resolve("/", text, true, &Links::new()))
}

fn workspace_of(start: &str, home: &str) -> Option<String> {
    let below_home = |folder: &&Path| !Path::new(home).starts_with(folder);
    let mut candidates = Path::new(start).ancestors().take_while(below_home).peekable();
    let first = *candidates.peek()?;
    let root = candidates.find(|folder| folder.join(".git").exists()).unwrap_or(first);
    root.to_str().map(String::from)
}

/// The main checkout and the linked worktrees of the repository at `root`.
fn worktrees_of(root: &str) -> Vec<String> {
    let root = Path::new(root);
    let linked = fs::read_to_string(root.join(".git")).ok().and_then(|pointer| {
        let own_folder = root.join(pointer.strip_prefix("gitdir:")?.trim());
        Some(own_folder.join(fs::read_to_string(own_folder.join("commondir")).ok()?.trim()))
    });
    let Ok(repository) = linked.unwrap_or_else(|| root.join(".git")).canonicalize() else { return Vec::new() };
    let registered = fs::read_dir(repository.join("worktrees"))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Some(entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim())));
    let git_entries: Vec<PathBuf> = registered.chain([repository.clone()]).collect();
    let present = git_entries.iter().filter(|entry| entry.ends_with(".git") && entry.exists());
    present.filter_map(|entry| real(entry.parent()?).ok()).collect()
}
