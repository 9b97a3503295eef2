//! The store's folder: what its files are called, and keeping it within its size and age.
//!
//! Each saver has a journal, `STEM.journal`, and a file `STEM.N` for each large content. Nothing else writes to those,
//! so no lock is needed. Equal contents are hard links to one file, which `shared.HASH` finds.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::base::folders;
use crate::base::hash::sha256;
use crate::base::staged::PRIVATE;
use crate::settings::UndoSettings;

/// The format's version is the name of its folder, so another version's files are never misread.
const FOLDER: &str = "undo/1";
pub const JOURNAL: &str = "journal";
const SHARED: &str = "shared";
/// It grows by a byte for each block that is saved. Appending needs no lock, and its length tells when to prune.
const TALLY: &str = "tally";
/// Its time is that of the last pruning.
const PRUNED: &str = "pruned";
const BLOCK: u64 = 4096;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub fn folder() -> Result<PathBuf> {
    Ok(folders::state()?.join(FOLDER))
}

/// The start of the names of a workspace's files.
pub fn key_of(workspace: &str) -> String {
    format!("{:.16}", sha256(workspace))
}

pub fn shared(folder: &Path, hash: &str) -> PathBuf {
    folder.join(format!("{SHARED}.{hash}"))
}

pub fn create(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(PRIVATE).open(path)
}

/// The files of the store, in no order.
pub fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => Ok(entries?.flatten().map(|entry| entry.path()).collect()),
    }
}

/// Notes that `bytes` were saved. Only once a day, or after an eighth of the store's size, does this read the folder.
pub fn account_for(folder: &Path, bytes: u64, settings: &UndoSettings) -> io::Result<()> {
    let mut tally = OpenOptions::new().append(true).create(true).mode(PRIVATE).open(folder.join(TALLY))?;
    let blocks = bytes.div_ceil(BLOCK);
    let is_full = (tally.metadata()?.len() + blocks) * BLOCK > settings.max_bytes / 8;
    let pruned = fs::metadata(folder.join(PRUNED)).and_then(|stamp| stamp.modified());
    if !is_full && pruned.is_ok_and(|time| age(time) < DAY) {
        return tally.write_all(&vec![b'.'; blocks as usize]);
    }
    tally.set_len(0)?;
    let stamp = OpenOptions::new().append(true).create(true).mode(PRIVATE).open(folder.join(PRUNED));
    // On a full disk there may be no room for the stamp, and pruning matters all the more.
    let _ = stamp.and_then(|stamp| stamp.set_modified(SystemTime::now()));
    prune(folder, settings)
}

/// One saver's files.
struct Group {
    written: SystemTime,
    /// The inode and size of each.
    sizes: Vec<(u64, u64)>,
    paths: Vec<PathBuf>,
}

/// The savers' files, newest first, and the shared names.
fn survey(folder: &Path) -> io::Result<(Vec<Group>, Vec<PathBuf>)> {
    let (mut groups, mut shared) = (HashMap::new(), Vec::new());
    for path in files(folder)? {
        let (Some(stem), Some(extension)) = (path.file_stem(), path.extension()) else { continue };
        if stem == SHARED {
            shared.push(path);
        } else if let Ok(file) = path.symlink_metadata() {
            let new = || Group { written: SystemTime::UNIX_EPOCH, sizes: Vec::new(), paths: Vec::new() };
            let group = groups.entry(stem.to_owned()).or_insert_with(new);
            if extension == JOURNAL {
                group.written = file.modified()?;
            }
            group.sizes.push((file.ino(), file.len().next_multiple_of(BLOCK)));
            group.paths.push(path);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| std::cmp::Reverse(group.written));
    Ok((groups, shared))
}

/// Removes the oldest saves, until the rest leaves room for what is saved before the next pruning.
fn prune(folder: &Path, settings: &UndoSettings) -> io::Result<()> {
    let (groups, shared) = survey(folder)?;
    let (mut counted, mut total) = (HashSet::new(), 0);
    for group in groups {
        total += group.new_bytes(&mut counted);
        // A saver that began during the survey may show contents and no journal yet.
        let has_journal = group.written != SystemTime::UNIX_EPOCH;
        if !has_journal && group.paths.iter().any(|path| path.with_extension(JOURNAL).exists()) {
            continue;
        }
        if total > settings.max_bytes / 8 * 7 || age(group.written) > DAY * settings.days.get() {
            for path in group.paths {
                let _ = fs::remove_file(path);
            }
        }
    }
    for path in shared {
        if path.symlink_metadata().is_ok_and(|file| file.nlink() == 1) {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

impl Group {
    fn new_bytes(&self, counted: &mut HashSet<u64>) -> u64 {
        self.sizes.iter().filter(|(inode, _)| counted.insert(*inode)).map(|(_, size)| size).sum()
    }
}

fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

/// How many bytes the store holds. It fails if nothing could be saved now.
pub fn usage() -> Result<u64> {
    let folder = folder()?;
    let nearest = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder);
    let probe = tempfile::tempfile_in(nearest).and_then(|mut probe| probe.write_all(&[0; BLOCK as usize]));
    probe.with_context(|| format!("cannot write in {}", nearest.display()))?;
    let mut counted = HashSet::new();
    Ok(survey(&folder)?.0.iter().map(|group| group.new_bytes(&mut counted)).sum())
}
