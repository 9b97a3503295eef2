//! The one way to write policies, settings and trust: under a lock, and each file whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::base::folders;
use crate::marker;

/// While one exists, no other vetsh of this user changes anything.
pub struct Writer {
    _lock: File,
}

impl Writer {
    /// `command` is what the user would type for this change, such as `vetsh rule add`.
    pub fn open(command: &str) -> Result<Self> {
        marker::refuse_under_agent(command)?;
        let folder = folders::config()?;
        folders::create_private(&folder)?;
        let lock = File::open(&folder).and_then(|lock| lock.lock().map(|()| lock));
        Ok(Self { _lock: lock.with_context(|| format!("cannot lock {}", folder.display()))? })
    }

    /// Replacing a file needs no permission on it, so a locked one must be looked for, before a change's first step.
    pub fn ensure_writable(&self, path: &Path) -> Result<()> {
        let obstacle = match fs::metadata(path) {
            Ok(file) if file.permissions().readonly() => "is read-only",
            Err(_) if path.is_symlink() => "is a link that leads nowhere",
            _ => return Ok(()),
        };
        bail!("{} {obstacle}, so nothing was changed", path.display())
    }

    /// A symlink is written through, and a file keeps its permissions.
    pub fn write(&self, path: &Path, text: &str) -> Result<()> {
        self.ensure_writable(path)?;
        let write = || -> Result<()> {
            let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = target.parent().context("it is not a file")?;
            folders::create_private(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            if let Ok(old) = fs::metadata(&target) {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.as_file().sync_all()?;
            file.persist(&target)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    }

    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        to.parent().map(folders::create_private).transpose()?;
        fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
    }
}
