//! A disk that holds only what a case file describes.

use std::collections::BTreeMap;

use super::disk::{Disk, FileKind, FolderEntry, Link};
use super::repository::{Committed, DescribedRepository, Repository};
use super::{DESCRIBED_WORKSPACE, Links, Site, is_within, resolve};

/// Every machine has these, and commands change into them.
const SYSTEM_FOLDERS: [&str; 8] = ["/", "/dev", "/etc", "/opt", "/tmp", "/usr", "/var", "/var/tmp"];

#[derive(Clone, Debug, Default)]
pub struct DescribedDisk {
    /// By absolute path, with every folder above each.
    entries: BTreeMap<String, Described>,
    committed: Option<Committed>,
}

#[derive(Clone, Debug)]
pub enum Described {
    /// A file with this content.
    File(String),
    Folder,
    /// A symbolic link with this target.
    Link(String),
}

impl DescribedDisk {
    pub fn add(&mut self, path: &str, entry: Described) {
        let folders = path.match_indices('/').skip(1).filter_map(|(end, _)| path.get(..end));
        for folder in folders {
            self.entries.entry(folder.into()).or_insert(Described::Folder);
        }
        self.entries.insert(path.into(), entry);
    }

    /// Makes the workspace a repository, and checks its files out.
    pub fn commit(&mut self, committed: Committed) {
        self.add(&format!("{DESCRIBED_WORKSPACE}/.git"), Described::Folder);
        committed.files.iter().for_each(|(path, content)| self.add(path, Described::File(content.clone())));
        self.committed = Some(committed);
    }

    fn at(&self, path: &str) -> Option<&Described> {
        self.entries.get(path).or(SYSTEM_FOLDERS.contains(&path).then_some(&Described::Folder))
    }

    fn real(&self, path: &str) -> Option<String> {
        resolve(self, "/", path, true, &Links::new()).known().map(String::from)
    }
}

impl Disk for DescribedDisk {
    fn kind(&self, path: &str) -> Option<FileKind> {
        self.at(&self.real(path)?).map(Described::kind)
    }

    fn link(&self, path: &str) -> Link {
        match self.at(path) {
            Some(Described::Link(target)) => Link::To(target.clone()),
            Some(_) => Link::Plain,
            None => Link::Missing,
        }
    }

    fn list<'a>(&'a self, folder: &str) -> Box<dyn Iterator<Item = FolderEntry> + 'a> {
        let folder = self.real(folder).map(|real| format!("{}/", real.trim_end_matches('/')));
        Box::new(self.entries.iter().filter_map(move |(path, entry)| {
            let name = path.strip_prefix(folder.as_ref()?).filter(|name| !name.contains('/'))?;
            Some(FolderEntry { name: Some(name.into()), kind: entry.kind() })
        }))
    }

    fn read(&self, path: &str, most: usize) -> Option<Vec<u8>> {
        match self.at(&self.real(path)?)? {
            Described::File(content) => Some(content.bytes().take(most).collect()),
            Described::Folder | Described::Link(_) => None,
        }
    }

    fn repository<'a>(&'a self, root: &str, _: &Site) -> Option<Box<dyn Repository + 'a>> {
        let committed = self.committed.as_ref().filter(|_| root == DESCRIBED_WORKSPACE)?;
        Some(Box::new(DescribedRepository { committed, disk: self }))
    }

    /// Nobody describes a whole machine, so the system's own files are always taken to be there.
    fn shows(&self, root: &str) -> bool {
        root != "/" && self.entries.keys().any(|path| is_within(path, root))
    }
}

impl Described {
    fn kind(&self) -> FileKind {
        match self {
            Self::File(_) => FileKind::File,
            Self::Folder => FileKind::Folder,
            Self::Link(_) => FileKind::Link,
        }
    }
}
