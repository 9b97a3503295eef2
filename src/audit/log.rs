//! The log's files: appending under a lock, and rotation.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Event, chain};
use crate::base::folders;
use crate::settings::LogSettings;

const CURRENT: &str = "audit.jsonl";
/// A writer holds the lock for microseconds, so only a stopped one outlasts this.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// Appends the events with one write. Sandboxes make the log unwritable, so that is an error only if the settings
/// require the log.
pub fn append(settings: &LogSettings, events: &[Event]) -> Result<()> {
    match folders::state().and_then(|folder| append_in(&folder, settings, events)) {
        Err(error) if settings.required => Err(error.context("the settings require the log, and it cannot be written")),
        _ => Ok(()),
    }
}

/// Fails if no file can be made where the log is or would be. It leaves nothing behind.
pub fn check_writable() -> Result<()> {
    let folder = folders::state()?;
    let nearest = folder.ancestors().find(|own| own.exists()).unwrap_or(&folder);
    tempfile::tempfile_in(nearest).map(drop).with_context(|| format!("cannot write in {}", nearest.display()))
}

fn append_in(folder: &Path, settings: &LogSettings, events: &[Event]) -> Result<()> {
    let _lock = lock(folder)?;
    let path = folder.join(CURRENT);
    let (mut file, mut length) = open(&path)?;
    if length >= settings.rotate_bytes.get() {
        rotate(folder, settings)?;
        (file, length) = open(&path)?;
    }
    let lines = match hash_at_end(&file, length) {
        Some(previous) => chain::lines(events, previous)?,
        None if length == 0 => chain::lines(events, last_intact_hash(folder)?)?,
        // The last line is torn. It stays, on a line of its own.
        None => [b"\n".into(), chain::lines(events, last_intact_hash(folder)?)?].concat(),
    };
    file.write_all(&lines).with_context(|| {
        let _ = file.set_len(length);
        format!("cannot write {}", path.display())
    })
}

/// Locks the folder rather than the file, which rotation renames.
pub(super) fn lock(folder: &Path) -> Result<File> {
    let handle = match File::open(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            folders::create_private(folder).map(|()| File::open(folder))?
        }
        opened => opened,
    };
    let handle = handle.with_context(|| format!("cannot open {}", folder.display()))?;
    let (mut waited, mut pause) = (Duration::ZERO, Duration::from_micros(100));
    while waited < LOCK_PATIENCE {
        match handle.try_lock() {
            Ok(()) => return Ok(handle),
            Err(TryLockError::WouldBlock) => sleep(pause),
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the log"),
        }
        waited += pause;
        pause = (pause * 2).min(Duration::from_millis(20));
    }
    bail!("another process keeps {} locked", folder.display())
}

fn open(path: &Path) -> Result<(File, u64)> {
    let opened = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path);
    let file = opened.with_context(|| format!("cannot open {}", path.display()))?;
    let length = file.metadata()?.len();
    Ok((file, length))
}

fn hash_at_end(file: &File, length: u64) -> Option<String> {
    let mut tail = [0; chain::SEAL_LENGTH + 1];
    file.read_exact_at(&mut tail, length.checked_sub(chain::SEAL_LENGTH as u64 + 1)?).ok()?;
    Some(chain::unseal(tail.strip_suffix(b"\n")?)?.1.into())
}

fn last_intact_hash(folder: &Path) -> io::Result<String> {
    for path in files(folder)?.iter().rev() {
        if let Some((_, hash)) = fs::read(path)?.rsplit(|byte| *byte == b'\n').find_map(chain::unseal) {
            return Ok(hash.into());
        }
    }
    Ok(chain::START.into())
}

fn rotate(folder: &Path, settings: &LogSettings) -> io::Result<()> {
    let rotated = rotated(folder)?;
    let next = rotated.last().map_or(1, |(number, _)| number.saturating_add(1));
    fs::rename(folder.join(CURRENT), folder.join(format!("audit.{next}.jsonl")))?;
    let kept = settings.keep.get() as usize - 1;
    rotated.iter().rev().skip(kept).try_for_each(|(_, path)| fs::remove_file(path))
}

/// The files of the log, oldest first.
pub(super) fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let current = Some(folder.join(CURRENT)).filter(|path| path.exists());
    Ok(rotated(folder)?.into_iter().map(|(_, path)| path).chain(current).collect())
}

/// Whether a log that begins with this file has lost nothing to rotation.
pub(super) fn may_be_first(file: &Path) -> bool {
    file.ends_with(CURRENT) || file.ends_with("audit.1.jsonl")
}

fn rotated(folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let numbered = |entry: fs::DirEntry| {
        let number = entry.file_name().to_str()?.strip_prefix("audit.")?.strip_suffix(".jsonl")?.parse().ok()?;
        Some((number, entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(numbered).collect();
    files.sort();
    Ok(files)
}
