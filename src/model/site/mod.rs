//! Where a request runs: its directories as real paths, with the disk and the environment that judging may look at.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::text::{Text, TextBuf};
use crate::base::folders;

mod confinability;
mod described;
mod dialect;
mod disk;
mod folding;
mod glob;
mod places;
mod repository;
mod resolve;
mod sketch;
mod workspace;

pub use confinability::{Confinability, ConfinementChoice, Strength};
pub use described::{Described, DescribedDisk};
pub use dialect::Dialect;
pub use disk::{Disk, FileKind, FolderEntry, Link, RealDisk};
pub use folding::{folded, without_volume};
pub use glob::Glob;
pub use repository::{Commits, Committed, Head, Pathspecs, Repository, TrackedFile};
pub use resolve::{Links, is_within, lexical, resolve};
pub use sketch::Sketch;

const TEMP_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];
pub const DESCRIBED_HOME: &str = "/home/dev";
pub const DESCRIBED_WORKSPACE: &str = "/home/dev/project";

/// The analysis and the rules learn about the machine through this alone.
#[derive(Clone, Debug)]
pub struct Site {
    pub cwd: String,
    /// `cwd` is only where the shell once was, so nothing is known of where a relative path leads.
    pub cwd_is_unknown: bool,
    /// Where else a command may start, by the paths that `cd` was given.
    pub other_cwds: Vec<String>,
    pub home: String,
    /// `None` when the agent started in `/`, the home folder or above it.
    pub workspace: Option<String>,
    /// The other folders that the user has opened together with the workspace.
    pub other_roots: Vec<String>,
    /// The value of `$TMPDIR`.
    pub tmpdir: Option<String>,
    /// Nothing can be confined unless whoever starts the command says otherwise.
    pub confinability: Confinability,
    /// The shell that will read the request's command.
    pub dialect: Dialect,
    disk: Arc<dyn Disk>,
    environment: Variables,
    worktrees: OnceCell<Vec<String>>,
    main_checkout: OnceCell<Option<String>>,
    git_folder: OnceCell<Option<String>>,
    own_files: OnceCell<Vec<String>>,
}

/// The environment that the request would run with.
#[derive(Clone, Debug)]
enum Variables {
    OfThisProcess,
    Described(BTreeMap<String, String>),
}

impl Site {
    /// The site of a request that runs in `cwd`, from an agent that started in `start`. Neither need exist.
    pub fn new(cwd: &Path, start: &Path) -> Result<Self> {
        let home = real(&folders::home()?)?;
        let real_cwd = real(cwd)?;
        let start = if start == cwd { real_cwd.clone() } else { real(start)? };
        Ok(Self {
            cwd: real_cwd,
            cwd_is_unknown: false,
            other_cwds: Vec::new(),
            other_roots: Vec::new(),
            workspace: workspace::root_around(&start, &home, &RealDisk),
            home,
            tmpdir: folders::absolute("TMPDIR").map(|path| real(&path)).transpose()?,
            disk: Arc::new(RealDisk),
            environment: Variables::OfThisProcess,
            confinability: Confinability::unavailable(ConfinementChoice::Auto),
            dialect: Dialect::Bash,
            worktrees: OnceCell::new(),
            main_checkout: OnceCell::new(),
            git_folder: OnceCell::new(),
            own_files: OnceCell::new(),
        })
    }

    /// The site of a request that runs where its agent started.
    pub fn at(cwd: &Path) -> Result<Self> {
        Self::new(cwd, cwd)
    }

    /// A checkout that has these files and variables, and nothing of this machine's.
    pub fn described(disk: DescribedDisk, variables: BTreeMap<String, String>) -> Self {
        let own_files = [".config", ".local/state"].map(|folder| format!("{DESCRIBED_HOME}/{folder}/vetsh"));
        Self {
            cwd: DESCRIBED_WORKSPACE.into(),
            cwd_is_unknown: false,
            other_cwds: Vec::new(),
            other_roots: Vec::new(),
            home: DESCRIBED_HOME.into(),
            workspace: Some(DESCRIBED_WORKSPACE.into()),
            tmpdir: variables.get("TMPDIR").cloned(),
            disk: Arc::new(disk),
            environment: Variables::Described(variables),
            confinability: Confinability::unavailable(ConfinementChoice::Auto),
            dialect: Dialect::Bash,
            worktrees: OnceCell::new(),
            main_checkout: OnceCell::new(),
            git_folder: OnceCell::new(),
            own_files: OnceCell::from(own_files.to_vec()),
        }
    }

    /// The checkout that rules' examples are judged in. Nothing is known of its files.
    pub fn imaginary() -> Self {
        Self::described(DescribedDisk::default(), BTreeMap::new())
    }

    /// The same site, for a program that starts in the real directory `cwd`.
    pub fn in_directory(&self, cwd: &str) -> Self {
        Self { cwd: cwd.into(), cwd_is_unknown: false, other_cwds: Vec::new(), ..self.clone() }
    }

    /// The same site with no file to look at, for an analysis of a command's words alone.
    pub fn without_files(self) -> Self {
        Self { disk: Arc::new(DescribedDisk::default()), ..self }
    }

    /// The project that the workspace belongs to: the main checkout if it is a linked git worktree, and else itself.
    pub fn project(&self) -> Option<&str> {
        let root = self.workspace.as_deref()?;
        Some(
            self.main_checkout
                .get_or_init(|| workspace::main_checkout_of(root, self.disk()))
                .as_deref()
                .unwrap_or(root),
        )
    }

    /// The folder that holds the repository's objects and refs. That of a submodule lies outside the workspace.
    pub fn git_folder(&self) -> Option<&str> {
        self.git_folder.get_or_init(|| workspace::common_git_folder(self.workspace.as_ref()?, self.disk())).as_deref()
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    /// What `path` leads to. `None` if nothing is there, or if the path has a hole.
    pub fn kind_at(&self, path: impl AsRef<Text>) -> Option<FileKind> {
        self.disk.kind(path.as_ref().known()?)
    }

    /// The value of a variable of the environment.
    pub fn variable(&self, name: &str) -> Option<String> {
        match &self.environment {
            Variables::OfThisProcess => env::var(name).ok(),
            Variables::Described(variables) => variables.get(name).cloned(),
        }
    }

    /// The real path of the folder that a variable names. A relative one would move with `cd`, so it counts as unset.
    pub fn folder_in(&self, variable: &str) -> Option<String> {
        let folder = self.variable(variable).filter(|folder| folder.starts_with('/'))?;
        self.resolve("/", folder).known().map(String::from)
    }

    /// The real path of `path` seen from the real directory `base`.
    pub fn resolve(&self, base: impl AsRef<Text>, path: impl AsRef<Text>) -> TextBuf {
        resolve(self.disk(), base, path, true, &Links::new())
    }

    /// The workspace and the folders opened with it, then the other worktrees of its repository, which are looked up only if they are reached.
    pub fn workspace_roots(&self) -> impl Iterator<Item = &str> {
        let others = std::iter::once_with(|| {
            self.worktrees.get_or_init(|| {
                let roots = self.workspace.iter().flat_map(|root| workspace::worktrees_of(root, self.disk()));
                roots.filter(|root| !is_within(&self.home, root)).collect()
            })
        });
        self.workspace.iter().chain(&self.other_roots).chain(others.flatten()).map(String::as_str)
    }

    pub fn temp_roots(&self) -> impl Iterator<Item = &str> {
        self.tmpdir.as_deref().filter(|tmpdir| !is_within(&self.home, tmpdir)).into_iter().chain(TEMP_FOLDERS)
    }

    /// The temp folder that holds `path`. A home folder or workspace that lies in one is not scratch space.
    pub fn temp_root_of(&self, path: impl AsRef<Text>) -> Option<&str> {
        let path = path.as_ref();
        self.temp_roots().find(|root| {
            let takes_from = |kept: &str| {
                is_within(kept, root) && (is_within(path, kept) || (path != *root && is_within(kept, path)))
            };
            let mut projects = self.workspace.iter().chain(&self.other_roots);
            is_within(path, root) && !takes_from(&self.home) && !projects.any(|project| takes_from(project))
        })
    }

    pub fn in_workspace(&self, path: impl AsRef<Text>) -> bool {
        self.workspace_roots().any(|root| is_within(&path, root))
    }

    pub fn in_workspace_or_temp(&self, path: impl AsRef<Text>) -> bool {
        self.in_workspace(&path) || self.temp_root_of(&path).is_some()
    }

    /// vetsh's settings, state and executable.
    pub fn own_files(&self) -> &[String] {
        self.own_files.get_or_init(|| {
            let paths = [folders::config().ok(), folders::state().ok(), env::current_exe().ok()];
            paths.iter().flatten().filter_map(|path| real(path).ok()).collect()
        })
    }
}

fn real(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).with_context(|| format!("cannot locate {}", path.display()))?;
    let text = absolute.to_str().with_context(|| format!("the path {} is not UTF-8", absolute.display()))?;
    Ok(resolve(&RealDisk, "/", text, true, &Links::new()).encoded().into())
}
