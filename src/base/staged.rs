//! Writing a file whole or not at all.
//!
//! The content is first written beside its place, which is where a full disk shows, and then renamed into it. Whoever
//! reads the file meanwhile sees the old content or the new.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// The mode of a file that is for this user alone.
pub const PRIVATE: u32 = 0o600;

/// Content that is on the disk but not yet in its place. Dropping it leaves nothing behind.
pub struct StagedFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl StagedFile {
    /// A file that is at `path` already passes on its permissions, and a new one gets `new_mode`. A link at `path`
    /// is replaced, not followed.
    pub fn new(path: &Path, content: &[u8], new_mode: u32) -> Result<Self> {
        let permissions = match fs::symlink_metadata(path) {
            Ok(old) if old.is_file() => old.permissions(),
            _ => Permissions::from_mode(new_mode),
        };
        let stage = || -> Result<NamedTempFile> {
            let mut file = NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
            file.as_file_mut().write_all(content)?;
            file.as_file().set_permissions(permissions)?;
            Ok(file)
        };
        Ok(Self { file: stage().with_context(|| cannot_write(path))?, path: path.into() })
    }

    /// Waits for the disk, so that a power cut after the commit cannot leave an empty file.
    pub fn synced(self) -> Result<Self> {
        self.file.as_file().sync_all().with_context(|| cannot_write(&self.path))?;
        Ok(self)
    }

    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map_err(|failure| failure.error).with_context(|| cannot_write(&self.path))?;
        Ok(())
    }
}

/// Why the file at `path` must not be replaced, such as that it is read-only. A rename would succeed all the same,
/// since it needs no permission on the file.
pub fn obstacle_at(path: &Path) -> Option<&'static str> {
    match fs::metadata(path) {
        Ok(file) if file.permissions().readonly() => Some("is read-only"),
        Err(_) if path.is_symlink() => Some("is a link that leads nowhere"),
        _ => None,
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
