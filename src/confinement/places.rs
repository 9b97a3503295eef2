//! The places that `rules/confinement.toml` and programs' needs name.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::model::site::{Site, is_within};

/// A tree, or some of the entries of a folder with all that is below them.
#[derive(Clone, Debug)]
pub struct Area {
    /// A real path.
    pub path: PathBuf,
    extent: Extent,
}

#[derive(Clone, Debug, PartialEq)]
enum Extent {
    Tree,
    /// The path ends in the start of the entries' names.
    Prefix,
    /// All in the folder but these. rustup may add a toolchain, and nothing may change one that is installed.
    NewEntries {
        existing: Vec<OsString>,
    },
}

impl Area {
    /// `None` if it starts at a variable that is unset, or at one that would take in the whole home folder.
    pub fn written(text: &str, site: &Site) -> Option<Self> {
        let (prefix, folder) = (text.strip_suffix('*'), text.strip_suffix("/+"));
        let plain = prefix.or(folder).unwrap_or(text);
        let (first, rest) = plain.split_once('/').unwrap_or((plain, ""));
        let root = match (first, first.strip_prefix('$')) {
            ("~", _) => site.home.clone(),
            ("", _) => "/".into(),
            (".", _) => site.workspace.clone()?,
            (_, Some(variable)) => site.folder_in(variable)?,
            (_, None) => return None,
        };
        let real = site.resolve(root, rest);
        let path = PathBuf::from(real.known().filter(|path| !is_within(&site.home, path))?);
        let extent = match (prefix, folder) {
            (Some(_), _) => Extent::Prefix,
            (_, Some(_)) => {
                Extent::NewEntries { existing: names_in(&path).filter(|name| !is_dot_file(name)).collect() }
            }
            _ => Extent::Tree,
        };
        Some(Self { path, extent })
    }

    /// Whether its path names no file of its own, only the start of some names.
    pub fn is_prefix(&self) -> bool {
        self.extent == Extent::Prefix
    }

    pub fn holds(&self, path: &Path) -> bool {
        match &self.extent {
            Extent::Tree => path.starts_with(&self.path),
            Extent::Prefix => path.as_os_str().as_encoded_bytes().starts_with(self.path.as_os_str().as_encoded_bytes()),
            Extent::NewEntries { existing } => {
                path.strip_prefix(&self.path).is_ok_and(|rest| match rest.iter().next() {
                    Some(entry) => !existing.iter().any(|name| name == entry),
                    // Otherwise the folder could be moved away, and a changed copy put in its place.
                    None => existing.is_empty(),
                })
            }
        }
    }

    /// Whether `path` must be made before the area can be, as `~/.cargo` must for `~/.cargo/registry`.
    pub fn needs_folder(&self, path: &Path) -> bool {
        self.path.parent().is_some_and(|folder| folder.starts_with(path))
    }

    /// The paths that the kernel needs a rule for. It cannot tell new entries from old ones, so the referee does.
    pub fn roots(&self) -> Vec<PathBuf> {
        match self.path.parent().filter(|_| self.is_prefix()) {
            Some(folder) => names_in(folder).map(|name| folder.join(name)).filter(|path| self.holds(path)).collect(),
            None => vec![self.path.clone()],
        }
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// Installers keep their locks and downloads under such names.
fn is_dot_file(name: &OsString) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub fn all_written<'a>(texts: impl IntoIterator<Item = &'a str>, site: &Site) -> Vec<Area> {
    texts.into_iter().filter_map(|text| Area::written(text, site)).collect()
}

pub fn any_holds(areas: &[Area], path: &Path) -> bool {
    areas.iter().any(|area| area.holds(path))
}
