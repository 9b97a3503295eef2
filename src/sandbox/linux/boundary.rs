//! The profile as Landlock rules.
//!
//! Landlock only grants, and a rule belongs to a file or folder that exists. So a hidden place is left out by granting all
//! that stands beside it, and a folder that does not exist yet is covered by a spare one: see [`Boundary::take_spare`].

use std::ffi::OsStr;
use std::fs::{self, File};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use nix::fcntl::{AT_FDCWD, OFlag, RenameFlags, open, openat, renameat2};
use nix::sys::stat::Mode;
use rustix::fs::{FileType, RawDir};

use crate::base::folders;
use crate::base::sys::linux::add_landlock_rule;
use crate::sandbox::Profile;

/// One command seldom makes more caches than this from nothing.
const SPARE_FOLDERS: usize = 6;
/// Later versions add rights over the network, signals and devices, which must stay open or are the supervisor's.
const NEWEST_NEEDED_ABI: u8 = 3;
const ONLY_NAME_IT: OFlag = OFlag::O_PATH.union(OFlag::O_CLOEXEC);

/// What the supervisor needs to know of the rules once they are in force.
#[derive(Default)]
pub struct Boundary {
    /// The places that have a rule for changes.
    writable: Vec<PathBuf>,
    /// Empty folders that have such a rule, each with its inode.
    spares: Vec<(PathBuf, u64)>,
}

/// Rules that are not yet in force. They are kept in the kernel, so after a fork one process can add to them for another.
pub struct Rules {
    ruleset: RulesetCreated,
    all_rights: BitFlags<AccessFs>,
}

/// The hidden places that Landlock can hide. In a tree where files come and go, the new ones could not be read.
pub fn can_hide(profile: &Profile, place: &Path) -> bool {
    !profile.writable.iter().any(|root| place.starts_with(root))
}

fn name(path: &Path) -> Option<OwnedFd> {
    open(path, ONLY_NAME_IT, Mode::empty()).ok()
}

fn grant_reading(ruleset: &OwnedFd, place: &OwnedFd) -> Result<()> {
    Ok(add_landlock_rule(ruleset.as_fd(), place.as_fd(), AccessFs::ReadFile as u64)?)
}

/// Lets all in `folder` be read but `hidden`, which lie below it.
fn grant_reading_around(ruleset: &OwnedFd, folder: &Path, hidden: &[&Path]) -> Result<()> {
    if hidden.is_empty() {
        return name(folder).map_or(Ok(()), |place| grant_reading(ruleset, &place));
    }
    let mut next_names: Vec<&OsStr> =
        hidden.iter().filter_map(|place| place.strip_prefix(folder).ok()?.iter().next()).collect();
    next_names.sort_unstable();
    next_names.dedup();
    grant_reading_entries(ruleset, folder, &next_names)?;
    for inner in next_names.iter().map(|name| folder.join(name)).filter(|inner| !hidden.contains(&&**inner)) {
        let below: Vec<&Path> = hidden.iter().copied().filter(|place| place.starts_with(&inner)).collect();
        grant_reading_around(ruleset, &inner, &below)?;
    }
    Ok(())
}

fn grant_reading_entries(ruleset: &OwnedFd, folder: &Path, left_out: &[&OsStr]) -> Result<()> {
    let Ok(directory) = open(folder, OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty()) else { return Ok(()) };
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(&directory, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        // A link is judged by where it leads.
        if name == "." || name == ".." || left_out.contains(&name) || entry.file_type() == FileType::Symlink {
            continue;
        }
        if let Ok(place) = openat(&directory, entry.file_name(), ONLY_NAME_IT | OFlag::O_NOFOLLOW, Mode::empty()) {
            grant_reading(ruleset, &place)?;
        }
    }
    Ok(())
}

impl Rules {
    /// Rules that grant nothing.
    pub fn new(abi: u8) -> Result<Self> {
        let all_rights = AccessFs::from_write(ABI::from(i32::from(abi.min(NEWEST_NEEDED_ABI)))) | AccessFs::ReadFile;
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(all_rights)?;
        // From here on, the rights that only a folder can have are dropped from a file's rule.
        Ok(Self { ruleset: ruleset.create()?.set_compatibility(CompatLevel::BestEffort), all_rights })
    }

    /// Spare folders are of use only to a supervisor.
    pub fn grant_changes(&mut self, profile: &Profile, with_spares: bool) -> Result<Boundary> {
        let mut boundary = Boundary::default();
        for path in &profile.writable {
            if let Some(place) = name(path) {
                self.grant(place, self.all_rights)?;
                boundary.writable.push(path.clone());
            }
        }
        for folder in profile.socket_folders.iter().filter_map(|path| name(path)) {
            self.grant(folder, AccessFs::MakeSock.into())?;
        }
        self.grant_standard_streams();
        if with_spares {
            boundary.spares = self.grant_spares(&profile.own_folder)?;
        }
        Ok(boundary)
    }

    /// This takes a rule for each entry of the home folder, so it is the slow part.
    pub fn grant_reads(&self, profile: &Profile) -> Result<()> {
        let ruleset = Option::<OwnedFd>::from(self.ruleset.try_clone()?).context("Landlock has no rules")?;
        let hidden: Vec<&Path> =
            profile.hidden.iter().map(PathBuf::as_path).filter(|it| can_hide(profile, it)).collect();
        grant_reading_around(&ruleset, Path::new("/"), &hidden)?;
        profile.revealed.iter().filter_map(|path| name(path)).try_for_each(|place| grant_reading(&ruleset, &place))
    }

    /// Puts this process, and all that it starts, under the rules for good.
    pub fn enforce(self) -> Result<()> {
        self.ruleset.restrict_self().context("cannot confine the command").map(drop)
    }

    fn grant(&mut self, place: impl AsFd, rights: BitFlags<AccessFs>) -> Result<()> {
        (&mut self.ruleset).add_rule(PathBeneath::new(place, rights))?;
        Ok(())
    }

    /// `echo x > /dev/stderr` opens the agent's file or terminal afresh, wherever that lies.
    fn grant_standard_streams(&mut self) {
        // A pipe needs no rule, and can have none.
        let _ = self.grant(std::io::stdout(), self.all_rights);
        let _ = self.grant(std::io::stderr(), self.all_rights);
    }

    fn grant_spares(&mut self, folder: &Path) -> Result<Vec<(PathBuf, u64)>> {
        let mut spares = Vec::new();
        for path in (0..SPARE_FOLDERS).map(|number| folder.join(number.to_string())) {
            let made = || folders::create_private(&path).ok().and_then(|()| name(&path));
            if let Some(spare) = name(&path).or_else(made).map(File::from) {
                spares.push((path, spare.metadata()?.ino()));
                self.grant(spare, self.all_rights)?;
            }
        }
        Ok(spares)
    }
}

impl Boundary {
    /// Whether Landlock lets `path` be written to.
    pub fn covers(&self, path: &Path) -> bool {
        self.writable.iter().any(|root| path.starts_with(root))
    }

    /// Whether Landlock lets `path` be made or removed, which are rights of its folder.
    pub fn covers_entry(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.covers(folder))
    }

    /// Makes the folder `path`, such as `~/.npm` in a new home, by moving a spare there. Its rule moves with it.
    pub fn take_spare(&mut self, path: &Path) -> bool {
        while let Some((spare, inode)) = self.spares.pop() {
            // Another command may have taken it, and put a new one in its place.
            let is_ours = fs::symlink_metadata(&spare).is_ok_and(|found| found.ino() == inode);
            if is_ours && renameat2(AT_FDCWD, &spare, AT_FDCWD, path, RenameFlags::RENAME_NOREPLACE).is_ok() {
                self.writable.push(path.into());
                return true;
            }
        }
        false
    }

    /// Notes that a place is gone, and its rule with it.
    pub fn forget(&mut self, path: &Path) {
        self.writable.retain(|root| root != path);
    }
}
