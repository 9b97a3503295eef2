//! Where a path leads for another process.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::unistd::Pid;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A real path, and what is there.
pub struct Place {
    pub path: PathBuf,
    pub kind: Option<FileType>,
}

impl Place {
    pub fn at(path: PathBuf) -> Self {
        Self { kind: fs::symlink_metadata(&path).ok().map(|found| found.file_type()), path }
    }

    /// Whether nothing is there, and something could be made there.
    pub fn is_vacant(&self) -> bool {
        self.kind.is_none() && self.path.parent().is_some_and(Path::is_dir)
    }
}

/// The place that the absolute `path` means to `process`. `None` if it is a descriptor that the process has open already
/// and that has no place of its own, such as `/dev/stdout` or a pipe's `/dev/fd/63`.
pub fn resolve(path: &Path, follows_last: bool, process: Pid) -> nix::Result<Option<Place>> {
    if is_already_real(path) {
        return Ok(Some(Place::at(path.components().collect())));
    }
    // A slash at the end has a link followed whatever the call.
    let follows_last = follows_last || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let (mut real, mut left, mut links) = (PathBuf::from("/"), names_backwards(path), 0);
    while let Some(name) = left.pop() {
        if name == ".." {
            real.pop();
            continue;
        }
        // Read here, these two would lead to the supervisor.
        let is_self = real == Path::new("/proc") && (name == "self" || name == "thread-self");
        real.push(if is_self { process.to_string().into() } else { name });
        let Some(target) = fs::read_link(&real).ok().filter(|_| follows_last || !left.is_empty()) else { continue };
        if left.is_empty() && is_placeless_descriptor(&real, &target, process) {
            return Ok(None);
        }
        links += 1;
        if links > MOST_LINKS {
            return Err(Errno::ELOOP);
        }
        real.pop();
        if target.is_absolute() {
            real = "/".into();
        }
        left.extend(names_backwards(&target));
    }
    Ok(Some(Place::at(real)))
}

/// Nearly every path has no link and no `..`, and one call shows that.
fn is_already_real(path: &Path) -> bool {
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    !path.components().any(|name| name == Component::ParentDir)
        && matches!(openat2(AT_FDCWD, path, how), Ok(_) | Err(Errno::ENOENT))
}

fn names_backwards(path: &Path) -> Vec<OsString> {
    let names = path.components().filter(|name| matches!(name, Component::Normal(_) | Component::ParentDir));
    names.rev().map(|name| name.as_os_str().into()).collect()
}

fn is_placeless_descriptor(link: &Path, target: &Path, process: Pid) -> bool {
    let Ok(number) = link.strip_prefix(format!("/proc/{process}/fd")) else { return false };
    number == Path::new("1") || number == Path::new("2") || !has_place(target)
}

/// Whether what `/proc` says of a descriptor is a file's path, and not `pipe:[7]` or `/tmp/x (deleted)`.
pub fn has_place(target: &Path) -> bool {
    target.is_absolute() && (!target.as_os_str().as_encoded_bytes().ends_with(b" (deleted)") || target.exists())
}
