//! The file system as judging sees it. Nothing here writes.

use std::fmt::Debug;
use std::fs::{self, File, FileType};
use std::io::{ErrorKind, Read};

use super::Site;
use super::repository::{RealRepository, Repository};

/// All that the analysis and the rules know of files. Paths are absolute.
///
/// A request is judged on the [`RealDisk`]. A case file brings a described one, so that it means the same on every machine.
pub trait Disk: Debug + Send + Sync {
    /// What `path` leads to, through any links. `None` if nothing is there.
    fn kind(&self, path: &str) -> Option<FileKind>;

    /// Whether `path` itself is a symbolic link.
    fn link(&self, path: &str) -> Link;

    /// The entries of a folder, in no order. One that cannot be read has none.
    fn list<'a>(&'a self, folder: &str) -> Box<dyn Iterator<Item = FolderEntry> + 'a>;

    /// Up to `most` bytes from the start of a plain file.
    fn read(&self, path: &str, most: usize) -> Option<Vec<u8>>;

    /// The git repository whose working tree starts at `root`, if it can be read.
    fn repository<'a>(&'a self, root: &str, site: &Site) -> Option<Box<dyn Repository + 'a>>;

    /// Whether this disk knows what lies below `root`. It does not when `check` or `replay` is given a directory that
    /// exists only on another machine. Every folder and protected file is then assumed to be there.
    fn shows(&self, root: &str) -> bool {
        self.kind(root).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    /// Only a folder's entry can be this, since [`Disk::kind`] follows links.
    Link,
    /// A device, a socket or a named pipe.
    Special,
}

#[derive(Debug, PartialEq)]
pub enum Link {
    To(String),
    /// Its target is not UTF-8.
    Unreadable,
    /// Something is there, and it is no link.
    Plain,
    Missing,
}

#[derive(Debug, PartialEq)]
pub struct FolderEntry {
    /// `None` if it is not UTF-8.
    pub name: Option<String>,
    pub kind: FileKind,
}

#[derive(Debug)]
pub struct RealDisk;

impl Disk for RealDisk {
    fn repository<'a>(&'a self, root: &str, site: &Site) -> Option<Box<dyn Repository + 'a>> {
        Some(Box::new(RealRepository::at(root, site)?))
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        Some(fs::metadata(path).ok()?.file_type().into())
    }

    fn link(&self, path: &str) -> Link {
        match fs::read_link(path) {
            Ok(target) => target.into_os_string().into_string().map_or(Link::Unreadable, Link::To),
            Err(error) if error.kind() == ErrorKind::InvalidInput => Link::Plain,
            Err(_) => Link::Missing,
        }
    }

    fn list<'a>(&'a self, folder: &str) -> Box<dyn Iterator<Item = FolderEntry> + 'a> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        Box::new(entries.map(|entry| FolderEntry {
            name: entry.file_name().into_string().ok(),
            kind: entry.file_type().map_or(FileKind::Special, FileKind::from),
        }))
    }

    fn read(&self, path: &str, most: usize) -> Option<Vec<u8>> {
        // Opening a named pipe would wait for ever.
        if self.kind(path)? != FileKind::File {
            return None;
        }
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(most as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

impl From<FileType> for FileKind {
    fn from(file_type: FileType) -> Self {
        match file_type {
            _ if file_type.is_file() => Self::File,
            _ if file_type.is_dir() => Self::Folder,
            _ if file_type.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}
