//! The places that `rules/confinement.toml` and programs' needs name.

use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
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
    /// The sockets in the tree. ssh keeps those of shared connections among its keys.
    Sockets,
    /// All in the folder but these. rustup may add a toolchain, and nothing may change one that is installed.
    NewEntries {
        existing: Vec<OsString>,
    },
}

impl Area {
    /// `None` if it starts at a variable that is unset, or at one that would take in the whole home folder.
    pub fn written(text: &str, site: &Site) -> Option<Self> {
        let ending = ["*", "/+", "/="].into_iter().find(|ending| text.ends_with(ending)).unwrap_or_default();
        let plain = text.strip_suffix(ending)?;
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
        let extent = match ending {
            "*" => Extent::Prefix,
            "/=" => Extent::Sockets,
            "/+" => Extent::NewEntries { existing: names_in(&path).filter(|name| !is_dot_file(name)).collect() },
            _ => Extent::Tree,
        };
        Some(Self { path, extent })
    }

    /// Whether its path is that of a folder which is to take files.
    pub fn is_folder(&self) -> bool {
        matches!(self.extent, Extent::Tree | Extent::NewEntries { .. })
    }

    pub fn is_for_sockets(&self) -> bool {
        self.extent == Extent::Sockets
    }

    pub fn holds(&self, path: &Path) -> bool {
        match &self.extent {
            Extent::Tree => path.starts_with(&self.path),
            Extent::Prefix => path.as_os_str().as_encoded_bytes().starts_with(self.path.as_os_str().as_encoded_bytes()),
            Extent::Sockets => {
                path.starts_with(&self.path) && path.symlink_metadata().is_ok_and(|it| it.file_type().is_socket())
            }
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
        match (&self.extent, self.path.parent()) {
            (Extent::Sockets, _) => Vec::new(),
            (Extent::Prefix, Some(folder)) => {
                names_in(folder).map(|name| folder.join(name)).filter(|path| self.holds(path)).collect()
            }
            _ => vec![self.path.clone()],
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
