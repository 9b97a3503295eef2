//! Whose settings are meant: the user's, or one project's.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::agents::Agent;
use crate::base::folders;
use crate::model::site::Site;

pub enum Scope {
    /// With the home folder.
    User(PathBuf),
    /// With the workspace.
    Project(PathBuf),
}

impl Scope {
    pub fn user() -> Result<Self> {
        folders::home().map(Self::User)
    }

    /// The project around the working directory.
    pub fn project() -> Result<Self> {
        let workspace = Site::at(&env::current_dir()?)?.workspace;
        Ok(Self::Project(workspace.context("this is not a project's folder")?.into()))
    }

    /// The user's, then the project's if there is one here.
    pub fn all() -> Result<Vec<Self>> {
        Ok([Self::user()?].into_iter().chain(Self::project()).collect())
    }

    pub fn root(&self) -> &Path {
        let (Self::User(root) | Self::Project(root)) = self;
        root
    }

    pub fn project_root(&self) -> Option<&Path> {
        self.is_project().then(|| self.root())
    }

    pub fn is_project(&self) -> bool {
        matches!(self, Self::Project(_))
    }

    /// An agent's folder. `variable` moves the user's.
    pub fn folder(&self, in_home: &str, variable: &str, in_project: &str) -> PathBuf {
        match self {
            Self::User(home) => folders::absolute(variable).unwrap_or_else(|| home.join(in_home)),
            Self::Project(root) => root.join(in_project),
        }
    }

    /// The `vetsh setup` command for this scope. Each of `options` starts with a space.
    pub fn setup_command(&self, agent: &Agent, options: &str) -> String {
        format!("vetsh setup {}{options}{}", agent.name, if self.is_project() { " --project" } else { "" })
    }
}
