//! The log's files: appending under a lock, and rotation.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Event, chain};
use crate::base::folders;
use crate::settings::LogSettings;

const CURRENT: &str = "audit.jsonl";
/// A writer holds the lock for microseconds, so only a stopped one outlasts this.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
/// More than the records of an ordinary call, and a whole block on most file systems.
const PROBE_BYTES: usize = 4096;

/// Records that were just appended. The log stays locked until this is dropped, so vetsh has neither read them nor
/// chained another record to them yet.
pub struct Held(Option<Appended>);

struct Appended {
    file: File,
    length_before: u64,
    _lock: File,
}

impl Held {
    /// Takes the records out again, because the change that they announce has failed.
    pub fn withdraw(self) {
        if let Some(appended) = self.0 {
            let _ = appended.file.set_len(appended.length_before);
        }
    }
}

/// Appends the events with one write. Sandboxes make the log unwritable, so that is an error only if the settings
/// require the log.
pub fn append(settings: &LogSettings, events: &[Event]) -> Result<()> {
    append_held(settings, events).map(drop)
}

/// [`append`], for a change that is made next and may still fail. Every other vetsh waits meanwhile, so prepare the
/// change first and leave only a rename or a removal.
pub fn append_held(settings: &LogSettings, events: &[Event]) -> Result<Held> {
    if settings.is_out_of_reach {
        return Ok(Held(None));
    }
    match folders::state().and_then(|folder| append_in(&folder, settings, events)) {
        Err(error) if settings.required => Err(error.context("the settings require the log, and it cannot be written")),
        appended => Ok(Held(appended.ok())),
    }
}

/// Fails if the log could not take a call's records now. It leaves nothing behind, and does not write to the log.
pub fn check_writable(settings: &LogSettings) -> Result<()> {
    let folder = folders::state()?;
    let path = folder.join(CURRENT);
    let mut end = 0;
    if path.exists() {
        let (file, length) = open(&path)?;
        ensure!(file.metadata()?.is_file(), "{} is not a regular file, so it keeps no record", path.display());
        end = if length < settings.rotate_bytes.get() { length } else { 0 };
    }
    let nearest = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder);
    let probe = tempfile::tempfile_in(nearest).with_context(|| format!("cannot write in {}", nearest.display()))?;
    // Writing at the log's own length meets a limit on the size of files, as well as a full disk or quota.
    let written = probe.write_all_at(&[b'\n'; PROBE_BYTES], end).and_then(|()| probe.sync_data());
    written.with_context(|| format!("{} has no room for another record", path.display()))
}

fn append_in(folder: &Path, settings: &LogSettings, events: &[Event]) -> Result<Appended> {
    let lock = lock(folder)?;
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
    })?;
    Ok(Appended { file, length_before: length, _lock: lock })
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
