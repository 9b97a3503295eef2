//! Putting a saved version back. It deletes nothing, saves what it replaces, and follows no link on its way.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, open, openat, renameat, symlinkat, unlinkat};

use super::history::{LostFile, SavedRequest};
use super::journal::{StoredVersion, Version};
use super::saver::{Fate, Saver, Saving};
use crate::audit::{self, Event, UndoRestore};
use crate::model::site::Site;
use crate::settings::{Settings, UndoSettings};

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// What came of a restore.
pub struct Restored {
    /// How many files are back, without folders.
    pub count: usize,
    /// Why each of the others was left as it is.
    pub left: BTreeMap<PathBuf, String>,
    /// The id under which the replaced files are saved, if there were any.
    pub way_back: Option<String>,
}

/// Logs a restore under the new `id`, and restores these files of `request`.
pub fn restore(
    id: String,
    request: &SavedRequest,
    files: &[&LostFile],
    site: &Site,
    settings: &Settings,
) -> Result<Restored> {
    let count = files.iter().filter(|file| !file.is_folder()).count();
    let event =
        UndoRestore { id: id.clone(), request_id: request.id.clone(), files: count, workspace: site.workspace.clone() };
    audit::append(&settings.log, &[Event::UndoRestore(event)])?;
    // What a restore replaces is saved even if the settings have turned saving off since.
    let undo_settings = UndoSettings { enabled: true, ..settings.undo.clone() };
    let mut saver = Saver::new(&undo_settings, site, &id, format!("vetsh undo {}", request.id));
    let mut restored = Restored { count: 0, left: BTreeMap::new(), way_back: None };
    for file in files {
        match restore_one(file, request, site, &mut saver) {
            Ok(()) => restored.count += usize::from(!file.is_folder()),
            Err(error) => _ = restored.left.insert(file.path.clone(), format!("{error:#}")),
        }
    }
    restored.way_back = (saver.report().saved.count > 0).then_some(id);
    Ok(restored)
}

/// An error says why the file was left as it is.
fn restore_one(file: &LostFile, request: &SavedRequest, site: &Site, saver: &mut Saver) -> Result<()> {
    let LostFile { path, saved, .. } = file;
    ensure!(!saved.is_altered(), "it was changed in place after it was saved, and the saved content changed with it");
    let root = site.workspace_roots().find(|root| path.starts_with(root)).context("it is not in the workspace")?;
    let (below_root, name) = (path.strip_prefix(root)?, path.file_name().context("it has no name")?);
    let folder = enter(Path::new(root), below_root.parent().context("it is the workspace itself")?)?;
    if file.is_folder() {
        mkdirat(&folder, name, Mode::RWXU).context("a file is in its place")?;
        // Its files come next, so its owner must be able to write there.
        return adopt(&openat(&folder, name, FOLDER, Mode::empty())?.into(), &saved.version, 0o700);
    }
    ensure!(!path.symlink_metadata().is_ok_and(|file| file.is_dir()), "a folder is in its place");
    let log = PathBuf::from(OsStr::from_bytes(&[path.as_os_str().as_bytes(), b"-wal"].concat()));
    let has_newer_log = log.metadata().is_ok_and(|log| log.len() > 0) && !request.has_saved(&log);
    ensure!(!has_newer_log, "SQLite would apply a newer -wal file to it. Close the database first");

    let staged = format!(".vetsh-undo-{:016x}", fastrand::u64(..));
    let mut replace = || {
        stage(saved, &folder, &staged)?;
        if let Saving::Impossible(reason) = saver.save(path, Fate::Unlinked) {
            bail!("what is there now cannot be saved: {reason}");
        }
        Ok(renameat(&folder, &staged, &folder, name)?)
    };
    replace().inspect_err(|_| _ = unlinkat(&folder, &staged, AtFlags::empty()))
}

/// Opens a folder of the workspace name by name, and makes those that are missing.
fn enter(root: &Path, below_root: &Path) -> Result<OwnedFd> {
    let mut folder = open(root, FOLDER, Mode::empty()).context("cannot open the workspace")?;
    for step in below_root.components() {
        let Component::Normal(name) = step else { bail!("it is not in the workspace") };
        // If this fails for any reason but that the folder is there, so does the next call.
        let _ = mkdirat(&folder, name, Mode::from_raw_mode(0o777));
        let entered = openat(&folder, name, FOLDER, Mode::empty());
        folder = entered.with_context(|| format!("{} is no longer a plain folder", name.display()))?;
    }
    Ok(folder)
}

/// Writes the version beside its place, so that a kill or a full disk leaves the present file whole.
fn stage(saved: &StoredVersion, folder: &OwnedFd, name: &str) -> Result<()> {
    if saved.version.file_type().is_symlink() {
        return Ok(symlinkat(OsStr::from_bytes(&saved.bytes()?), folder, name)?);
    }
    let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(openat(folder, name, new, Mode::RUSR | Mode::WUSR)?);
    saved.write_to(&mut file)?;
    adopt(&file, &saved.version, 0)
}

/// Gives the file its owner and mode. One that must stay this user's does not get a set-user-id bit.
fn adopt(file: &File, version: &Version, added_bits: u32) -> Result<()> {
    let (user, group) = version.owner;
    let kept_bits = if fchown(file, Some(user), Some(group)).is_ok() { 0o7777 } else { 0o777 };
    Ok(file.set_permissions(Permissions::from_mode(version.mode & kept_bits | added_bits))?)
}
