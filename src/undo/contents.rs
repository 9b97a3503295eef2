//! Putting a large content into the store, and reading any content out of it with proof that it is what was saved.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::libc::{O_NOFOLLOW, O_NONBLOCK};
use sha2::{Digest, Sha256};

use super::journal::{Content, StoredVersion};
use super::store;
use crate::base::hash::sha256;

/// Opens a plain file. What has become a link or a named pipe meanwhile is neither followed nor waited for.
pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(path)
}

/// Makes `place` a copy of `source`, or a link to an equal copy. Gives the size and the hash.
pub fn copy(source: &Path, place: &Path, deadline: Option<Instant>) -> io::Result<(u64, String)> {
    let (mut source, folder) = (open(source)?, place.parent().unwrap_or(place));
    let (size, hash) = pour(&mut source, &mut io::sink(), deadline)?;
    // A power cut can leave a shared file short, and no later save may rely on that one.
    let shared = store::shared(folder, &hash);
    if shared.metadata().is_ok_and(|file| file.len() == size) && fs::hard_link(shared, place).is_ok() {
        return Ok((size, hash));
    }
    source.rewind()?;
    let (size, hash) = pour(&mut source.take(size), &mut store::create(place)?, deadline)?;
    let _ = fs::hard_link(place, store::shared(folder, &hash));
    Ok((size, hash))
}

/// Makes `place` share the blocks of `source` until either changes, as Btrfs and XFS can.
#[cfg(target_os = "linux")]
pub fn clone(source: &Path, place: &Path) -> io::Result<()> {
    let cloned = rustix::fs::ioctl_ficlone(store::create(place)?, open(source)?);
    Ok(cloned.inspect_err(|_| drop(fs::remove_file(place)))?)
}

#[cfg(target_os = "macos")]
pub fn clone(source: &Path, place: &Path) -> io::Result<()> {
    Ok(rustix::fs::fclonefileat(open(source)?, rustix::fs::CWD, place, rustix::fs::CloneFlags::empty())?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn clone(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn modified(file: &Metadata) -> (i64, i64) {
    (file.mtime(), file.mtime_nsec())
}

/// The hash of the file at `path`, or of a link's target.
pub fn hash_at(path: &Path) -> io::Result<String> {
    match fs::read_link(path) {
        Ok(target) => Ok(sha256(target.as_os_str().as_bytes())),
        Err(_) => Ok(pour(&mut open(path)?, &mut io::sink(), None)?.1),
    }
}

/// Copies all of `source`, and gives its size and hash.
fn pour(source: &mut impl Read, sink: &mut impl Write, deadline: Option<Instant>) -> io::Result<(u64, String)> {
    let (mut hasher, mut size, mut chunk) = (Sha256::new(), 0, Vec::with_capacity(64 << 10));
    loop {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Err(ErrorKind::TimedOut.into());
        }
        chunk.clear();
        if source.by_ref().take(64 << 10).read_to_end(&mut chunk)? == 0 {
            return Ok((size, hex::encode(hasher.finalize())));
        }
        hasher.update(&chunk);
        sink.write_all(&chunk)?;
        size += chunk.len() as u64;
    }
}

impl StoredVersion {
    /// Writes the content to `sink`. If this fails, what was written must not be used.
    pub fn write_to(&self, sink: &mut impl Write) -> Result<()> {
        let mut file = File::open(&self.file).context("its saved content is gone")?;
        file.seek(SeekFrom::Start(self.offset))?;
        let (size, found) = pour(&mut file.take(self.version.size), sink, None)?;
        let is_intact = match &self.version.content {
            Content::Inline { hash } | Content::Copy { hash, .. } => found == *hash,
            Content::Unread { .. } => !self.is_altered(),
        };
        ensure!(is_intact && size == self.version.size, "its saved content is damaged");
        Ok(())
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// Whether it is a hard link to a file that was changed in place afterwards.
    pub fn is_altered(&self) -> bool {
        let Content::Unread { modified: saved, .. } = self.version.content else { return false };
        self.file.metadata().is_ok_and(|file| modified(&file) != saved || file.len() != self.version.size)
    }

    /// Whether it is a hard link to `file`, which then was not deleted after all.
    pub fn is_link_to(&self, file: &Metadata) -> bool {
        self.file.metadata().is_ok_and(|own| (own.dev(), own.ino()) == (file.dev(), file.ino()))
    }

    /// Whether the file at `path` is this version with more after it.
    pub fn is_start_of(&self, path: &Path) -> bool {
        let start = open(path).and_then(|file| pour(&mut file.take(self.version.size), &mut io::sink(), None));
        start.is_ok_and(|(_, hash)| self.hash() == Some(hash))
    }

    pub fn hash(&self) -> Option<String> {
        match &self.version.content {
            Content::Inline { hash } | Content::Copy { hash, .. } => Some(hash.clone()),
            Content::Unread { .. } => hash_at(&self.file).ok(),
        }
    }
}
