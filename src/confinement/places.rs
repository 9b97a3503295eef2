//! The places that `rules/confinement.toml` and programs' needs name.

use std::path::{Path, PathBuf};

use crate::model::site::{Site, is_within};

/// A tree, or the files in a folder whose names start alike.
#[derive(Clone, Debug)]
pub struct Area {
    /// A real path. For files whose names start alike, it ends in that start.
    pub path: PathBuf,
    pub is_prefix: bool,
}

impl Area {
    /// `None` if it starts at a variable that is unset, or at one that would take in the whole home folder.
    pub fn written(text: &str, site: &Site) -> Option<Self> {
        let (text, is_prefix) = text.strip_suffix('*').map_or((text, false), |start| (start, true));
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        let root = match (first, first.strip_prefix('$')) {
            ("~", _) => site.home.clone(),
            ("", _) => "/".into(),
            (".", _) => site.workspace.clone()?,
            (_, Some(variable)) => site.folder_in(variable)?,
            (_, None) => return None,
        };
        let real = site.resolve(root, rest);
        let path = real.known().filter(|path| !is_within(&site.home, path))?;
        Some(Self { path: path.into(), is_prefix })
    }

    pub fn holds(&self, path: &Path) -> bool {
        if !self.is_prefix {
            return path.starts_with(&self.path);
        }
        let rest = path.as_os_str().as_encoded_bytes().strip_prefix(self.path.as_os_str().as_encoded_bytes());
        rest.is_some_and(|rest| !rest.contains(&b'/'))
    }

    /// Whether `path` must be made before the area can be, as `~/.cargo` must for `~/.cargo/registry`.
    pub fn needs_folder(&self, path: &Path) -> bool {
        self.path.parent().is_some_and(|folder| folder.starts_with(path))
    }

    /// The paths that the kernel needs a rule for.
    pub fn roots(&self) -> Vec<PathBuf> {
        if !self.is_prefix {
            return vec![self.path.clone()];
        }
        let beside = self.path.parent().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        beside.map(|entry| entry.path()).filter(|path| self.holds(path)).collect()
    }
}

pub fn all_written<'a>(texts: impl IntoIterator<Item = &'a str>, site: &Site) -> Vec<Area> {
    texts.into_iter().filter_map(|text| Area::written(text, site)).collect()
}

pub fn any_holds(areas: &[Area], path: &Path) -> bool {
    areas.iter().any(|area| area.holds(path))
}
