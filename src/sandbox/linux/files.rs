//! The calls on files. Each becomes an attempt for the referee.
//!
//! A call that would fail anyway goes straight to the kernel, so that `mkdir -p /home/me/project/out` hears "it exists" of
//! `/home`, and not "permission denied".
//!
//! The referee may allow what no Landlock rule can say, such as a cache that does not exist yet or a lock file beside
//! `~/.cargo/bin`. The supervisor then makes the call itself.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::Result;
use nix::errno::Errno;
use nix::fcntl::{self, AT_FDCWD, OFlag, RenameFlags};
use nix::libc::{self, c_int};
use nix::sys::stat::Mode;
use nix::unistd::{UnlinkatFlags, mkdir, unlinkat};

use super::boundary::Boundary;
use super::calls::{LastLink, PathArgument};
use super::filter::CHANGING_OPEN_FLAGS;
use super::resolve::Place;
use super::supervisor::{Interception, Reply};
use crate::sandbox::Attempt;

impl Interception<'_> {
    pub fn open(&mut self, path: PathArgument, flags: c_int, mode: u64) -> Result<Reply> {
        let has = |wanted: c_int| flags & wanted == wanted;
        let is_exclusive = has(libc::O_CREAT | libc::O_EXCL);
        let Some(place) = self.caller.place(path, !has(libc::O_NOFOLLOW) && !is_exclusive)? else {
            return Ok(Reply::Continue);
        };
        // `flock` opens its file to read with `O_CREAT`, which does nothing to one that is there.
        let changes = flags & CHANGING_OPEN_FLAGS & !libc::O_CREAT != 0;
        let is_in_reach = match place.kind {
            _ if has(libc::O_PATH) => return Ok(Reply::Continue),
            None if has(libc::O_CREAT) && place.is_vacant() => {
                self.put(&Attempt::Create(&place.path))?;
                self.is_in_reach(Boundary::covers_entry, &place.path)
            }
            // A file with no name is made in this folder. It is judged if it is given a name.
            Some(kind) if kind.is_dir() => return Ok(Reply::Continue),
            Some(kind) if !is_exclusive && !kind.is_symlink() => {
                if self.watches_reads && !has(libc::O_WRONLY) {
                    self.put(&Attempt::Read(&place.path))?;
                }
                if !changes {
                    return Ok(Reply::Continue);
                }
                let keeps_content = !kind.is_file() || (has(libc::O_APPEND) && !has(libc::O_TRUNC));
                self.put(&if keeps_content { Attempt::Change(&place.path) } else { Attempt::Overwrite(&place.path) })?;
                // Opening a named pipe could hold up the supervisor for ever.
                !kind.is_file() || self.is_in_reach(Boundary::covers, &place.path)
            }
            _ => return Ok(Reply::Continue),
        };
        if is_in_reach {
            return Ok(Reply::Continue);
        }
        let own_flags = OFlag::from_bits_retain(flags) | OFlag::O_CLOEXEC | OFlag::O_NOFOLLOW;
        let file = fcntl::open(&place.path, own_flags, Mode::from_bits_truncate(mode as libc::mode_t))?;
        Ok(Reply::File { file, closes_on_exec: has(libc::O_CLOEXEC) })
    }

    pub fn truncate(&mut self, path: PathArgument) -> Result<Reply> {
        if let Some(Place { path, kind: Some(_) }) = self.caller.place(path, true)? {
            self.put(&Attempt::Overwrite(&path))?;
        }
        Ok(Reply::Continue)
    }

    pub fn truncate_descriptor(&mut self, descriptor: c_int) -> Result<Reply> {
        // Any other file that is open for writing was put to the referee as one that may lose its content.
        if self.caller.appends_to(descriptor)
            && let Some(Place { path, kind: Some(_) }) = self.caller.place_of(descriptor)?
        {
            self.put(&Attempt::Overwrite(&path))?;
        }
        Ok(Reply::Continue)
    }

    /// With a `folder_mode`, it is a folder that is made.
    pub fn make(&mut self, path: PathArgument, folder_mode: Option<u64>) -> Result<Reply> {
        let Some(place) = self.caller.place(path, false)?.filter(Place::is_vacant) else { return Ok(Reply::Continue) };
        self.put(&Attempt::Create(&place.path))?;
        let (Some(mode), Some(boundary)) = (folder_mode, &mut self.boundary) else { return Ok(Reply::Continue) };
        if boundary.covers_entry(&place.path) {
            return Ok(Reply::Continue);
        }
        if boundary.take_spare(&place.path) {
            let _ = fs::set_permissions(&place.path, Permissions::from_mode(mode as u32 & 0o755));
        } else {
            // The spares are used up, or lie on another file system. The supervisor then makes each change in the folder.
            mkdir(&place.path, Mode::from_bits_truncate(mode as libc::mode_t))?;
        }
        Ok(Reply::Done)
    }

    pub fn delete(&mut self, path: PathArgument, wants_folder: bool) -> Result<Reply> {
        let Some(Place { path, kind: Some(kind) }) = self.caller.place(path, false)? else {
            return Ok(Reply::Continue);
        };
        // Programs try `unlink` on a folder and `rmdir` on a file to learn which it is.
        if kind.is_dir() != wants_folder {
            return Ok(Reply::Continue);
        }
        self.put(&Attempt::Delete(&path))?;
        if self.is_in_reach(Boundary::covers_entry, &path) {
            return Ok(Reply::Continue);
        }
        unlinkat(AT_FDCWD, &path, if wants_folder { UnlinkatFlags::RemoveDir } else { UnlinkatFlags::NoRemoveDir })?;
        self.boundary.iter_mut().for_each(|boundary| boundary.forget(&path));
        Ok(Reply::Done)
    }

    pub fn rename(&mut self, from: PathArgument, to: PathArgument, flags: RenameFlags) -> Result<Reply> {
        let (Some(from), Some(to)) = (self.caller.place(from, false)?, self.caller.place(to, false)?) else {
            return Err(Errno::EXDEV);
        };
        let is_blocked = to.kind.is_some() && flags.contains(RenameFlags::RENAME_NOREPLACE);
        if from.kind.is_none() || is_blocked || (to.kind.is_none() && !to.is_vacant()) {
            return Ok(Reply::Continue);
        }
        let (from, to) = (from.path, to.path);
        self.put(&Attempt::Move { from: &from, to: &to })?;
        if flags.contains(RenameFlags::RENAME_EXCHANGE) {
            self.put(&Attempt::Move { from: &to, to: &from })?;
        }
        if [&from, &to].iter().all(|path| self.is_in_reach(Boundary::covers_entry, path)) {
            return Ok(Reply::Continue);
        }
        fcntl::renameat2(AT_FDCWD, &from, AT_FDCWD, &to, flags)?;
        self.boundary.iter_mut().for_each(|boundary| [&from, &to].iter().for_each(|path| boundary.forget(path)));
        Ok(Reply::Done)
    }

    pub fn link(&mut self, from: PathArgument, to: PathArgument, flags: c_int) -> Result<Reply> {
        let follows = flags & (libc::AT_SYMLINK_FOLLOW | libc::AT_EMPTY_PATH) != 0;
        let Some(to) = self.caller.place(to, false)?.filter(Place::is_vacant) else { return Ok(Reply::Continue) };
        match self.caller.place(from, follows)? {
            Some(Place { kind: None, .. }) => {}
            // On this error, which is also Landlock's, programs such as `git clone` and pnpm copy the file.
            Some(from) => self.put(&Attempt::Link { from: &from.path, to: &to.path }).map_err(|_| Errno::EXDEV)?,
            None => self.put(&Attempt::Create(&to.path))?,
        }
        Ok(Reply::Continue)
    }

    pub fn change_attributes(&mut self, path: PathArgument, last_link: LastLink) -> Result<Reply> {
        let follows_last = match last_link {
            LastLink::Followed => true,
            LastLink::Kept => false,
            LastLink::ByFlags(position) => {
                let flags = self.caller.integer(position);
                flags & libc::AT_SYMLINK_NOFOLLOW == 0 || flags & libc::AT_EMPTY_PATH != 0
            }
        };
        if let Some(Place { path, kind: Some(_) }) = self.caller.place(path, follows_last)? {
            self.put(&Attempt::Change(&path))?;
        }
        Ok(Reply::Continue)
    }

    pub fn change_attributes_of(&mut self, descriptor: c_int) -> Result<Reply> {
        if let Some(Place { path, kind: Some(_) }) = self.caller.place_of(descriptor)? {
            self.put(&Attempt::Change(&path))?;
        }
        Ok(Reply::Continue)
    }

    /// Whether the caller can make the change itself.
    fn is_in_reach(&self, covers: fn(&Boundary, &Path) -> bool, path: &Path) -> bool {
        self.boundary.as_ref().is_none_or(|boundary| covers(boundary, path))
    }
}
