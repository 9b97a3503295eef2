//! Which workspace policies the user trusts: each by its project and the exact content of its files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::workspace::{Version, WORKSPACE_FILE};
use crate::base::document::Document;
use crate::base::folders;
use crate::model::site::Site;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Trusted {
    version: u32,
    /// The digest of each trusted version, by the path of the `.vetsh.toml` that it was trusted at.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    None,
    /// It was given to another version.
    Lapsed,
    Holds,
}

pub fn path() -> Result<PathBuf> {
    Ok(folders::config()?.join("trusted.toml"))
}

/// The path of the policy of the workspace at `root`.
pub fn file_in(root: &str) -> String {
    format!("{root}/{WORKSPACE_FILE}")
}

impl Trusted {
    pub fn load() -> Result<Self> {
        match Document::read_if_present(&path()?)? {
            Some(document) => document.parse_versioned(VERSION),
            None => Ok(Self { version: VERSION, files: BTreeMap::new() }),
        }
    }

    /// Trust that was given in one worktree of a repository holds in all of them.
    pub(super) fn in_version(&self, version: &Version, site: &Site) -> Trust {
        let digest = version.digest();
        if self.files.iter().any(|(file, trusted)| *trusted == digest && is_of_project(file, site)) {
            Trust::Holds
        } else if self.files.keys().any(|file| is_of_project(file, site)) {
            Trust::Lapsed
        } else {
            Trust::None
        }
    }

    pub fn grant(&mut self, root: &str, version: &Version) {
        self.files.insert(file_in(root), version.digest());
    }

    /// Ends the trust that was given in any worktree of the site's project, and says whether there was some.
    pub fn revoke(&mut self, site: &Site) -> bool {
        let count = self.files.len();
        self.files.retain(|file, _| !is_of_project(file, site));
        self.files.len() < count
    }
}

fn is_of_project(file: &str, site: &Site) -> bool {
    file.rsplit_once('/').is_some_and(|(root, _)| site.shares_project_with(root))
}
