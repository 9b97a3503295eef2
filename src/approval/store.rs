//! A private folder of JSON files, each written whole or not at all.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::folders;
use crate::base::staged::{PRIVATE, StagedFile};

/// The version of grants, questions and replies. Reading any other fails.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Version;

/// The folder with this name in the state folder.
pub struct Store(pub &'static str);

impl Store {
    pub fn put(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.stage(key, value)?.commit()
    }

    pub fn stage(&self, key: &str, value: &impl Serialize) -> Result<StagedFile> {
        folders::create_private(&self.folder()?)?;
        StagedFile::new(&self.path(key)?, &serde_json::to_vec(value)?, PRIVATE)
    }

    /// `None` if it is absent, damaged or of another version.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key).ok()?).ok()?).ok()
    }

    /// Whether this call removed it. Of any number of racing processes, one is told so.
    pub fn remove(&self, key: &str) -> Result<bool> {
        let path = self.path(key)?;
        match fs::remove_file(&path) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    pub fn rename(&self, old_key: &str, new_key: &str) -> Result<()> {
        Ok(fs::rename(self.path(old_key)?, self.path(new_key)?)?)
    }

    /// Waits for the folder's lock, which lasts as long as the file. `None` if there is no folder to lock.
    pub fn lock(&self) -> Option<File> {
        File::open(self.folder().ok()?).ok().filter(|folder| folder.lock().is_ok())
    }

    pub fn keys(&self) -> Result<Vec<String>> {
        let folder = self.folder()?;
        let key = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        match fs::read_dir(&folder) {
            Ok(entries) => Ok(entries.flatten().filter_map(key).collect()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", folder.display())),
        }
    }

    pub fn path(&self, key: &str) -> Result<PathBuf> {
        ensure!(key.bytes().all(|byte| byte.is_ascii_hexdigit()), "{key:?} is not an id");
        Ok(self.folder()?.join(format!("{key}.json")))
    }

    pub fn folder(&self) -> Result<PathBuf> {
        Ok(folders::state()?.join(self.0))
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == u32::from(Self) { Ok(Self) } else { Err(format!("version {version} needs another vetsh")) }
    }
}
