//! What vetsh has seen of a project's policy. It is read here, and written by `manage`.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::version::{Files, Version};
use crate::base::folders;
use crate::base::hash::sha256;

const FORMAT: u32 = 1;
const MOST_SEEN: usize = 64;

/// One for a repository and all of its worktrees.
#[derive(Clone, Serialize, Deserialize)]
pub struct Memory {
    version: u32,
    project: String,
    /// The last good version, then each earlier one that has a restriction which those before it lack.
    pub(super) versions: Vec<Files>,
    /// The digests of the latest versions. A rule whose removal was accepted is not kept again just because a branch
    /// that still has it is checked out.
    seen: Vec<String>,
}

impl Memory {
    pub fn empty(project: &str) -> Self {
        Self { version: FORMAT, project: project.into(), versions: Vec::new(), seen: Vec::new() }
    }

    /// For a project that never had a policy, this costs one failed open.
    pub fn load(project: &str) -> Result<Self> {
        let empty = Self::empty(project);
        let path = empty.path()?;
        // A confined command may not read vetsh's state. The rules that are kept hold for it through its supervisor.
        let out_of_reach = [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::PermissionDenied];
        let bytes = match fs::read(&path) {
            Err(error) if out_of_reach.contains(&error.kind()) => return Ok(empty),
            bytes => bytes,
        };
        let parse = || -> Result<Self> {
            let memory: Self = serde_json::from_slice(&bytes?)?;
            ensure!(memory.version == FORMAT, "it has version {}, and this vetsh reads {FORMAT}", memory.version);
            Ok(memory)
        };
        parse().with_context(|| format!("cannot read {}, which `vetsh policy accept` would replace", path.display()))
    }

    pub fn path(&self) -> Result<PathBuf> {
        Ok(folders::state()?.join(format!("workspaces/{}.json", sha256(&self.project))))
    }

    pub(super) fn has_seen(&self, version: &Version) -> bool {
        self.versions.first() == Some(&version.files) || self.seen.contains(&version.digest())
    }

    /// The memory in which `version` is the last good one, and only `earlier` are kept beside it.
    pub fn with(mut self, version: &Version, earlier: Vec<Files>) -> Self {
        let digest = version.digest();
        self.seen.retain(|seen| *seen != digest);
        self.seen.insert(0, digest);
        self.seen.truncate(MOST_SEEN);
        self.versions = [vec![version.files.clone()], earlier].concat();
        self
    }
}
