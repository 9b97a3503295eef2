//! The process that waits in an intercepted call: its arguments, its memory and its descriptors.

use std::ffi::OsString;
use std::fs;
use std::io::{IoSlice, IoSliceMut};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::Result;
use nix::errno::Errno;
use nix::libc::{self, c_int};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

use super::calls::PathArgument;
use super::resolve::{self, Place};

/// Memory is mapped in pages of this size or a multiple of it, so a read that stays within one succeeds or fails whole.
const PAGE: u64 = 4096;
/// Most texts are shorter, and copying a whole page for each would cost more.
const FIRST_READ: u64 = 256;
/// Linux takes no longer argument or variable, and no more of them than this.
const LONGEST_TEXT: usize = 128 << 10;
const MOST_TEXTS: usize = 1 << 20;

pub struct Caller {
    /// The id of the calling thread, which `/proc` and `prlimit` take for that of its process.
    pub thread: Pid,
    arguments: [u64; 6],
}

/// A container's filter may refuse the call that reads another process, and a chroot may have no `/proc`.
pub fn can_read_own_process() -> bool {
    let (own, probe) = (Caller::new(Pid::this(), [0; 6]), [1_u8]);
    own.bytes(probe.as_ptr() as u64) == Ok(probe) && own.program().is_some()
}

impl Caller {
    pub fn new(thread: Pid, arguments: [u64; 6]) -> Self {
        Self { thread, arguments }
    }

    pub fn argument(&self, position: usize) -> u64 {
        self.arguments.get(position).copied().unwrap_or_default()
    }

    /// An argument that is an `int`, of which the kernel ignores the upper half.
    pub fn integer(&self, position: usize) -> c_int {
        self.argument(position) as c_int
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let remote = RemoteIoVec { base: address as usize, len: into.len() };
        let count = process_vm_readv(self.thread, &mut [IoSliceMut::new(into)], &[remote])?;
        if count == remote.len { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let remote = RemoteIoVec { base: address as usize, len: bytes.len() };
        let count = process_vm_writev(self.thread, &[IoSlice::new(bytes)], &[remote])?;
        if count == remote.len { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn bytes<const LENGTH: usize>(&self, address: u64) -> Result<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        self.read(address, &mut bytes).map(|()| bytes)
    }

    /// A pointer, or another number of 64 bits.
    pub fn word(&self, address: u64) -> Result<u64> {
        self.bytes(address).map(u64::from_ne_bytes)
    }

    /// The string at `address`, without its NUL.
    pub fn text(&self, address: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() <= LONGEST_TEXT {
            let (start, next) = (text.len(), address.wrapping_add(text.len() as u64));
            let length = (PAGE - next % PAGE).min(if start == 0 { FIRST_READ } else { PAGE });
            text.resize(start + length as usize, 0);
            let fresh = text.get_mut(start..).unwrap_or_default();
            self.read(next, fresh)?;
            if let Some(end) = fresh.iter().position(|byte| *byte == 0) {
                text.truncate(start + end);
                return Ok(text);
            }
        }
        Err(Errno::E2BIG)
    }

    /// The strings of an array like `argv`, each with its address.
    pub fn texts(&self, array: u64) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut texts = Vec::new();
        if array == 0 {
            return Ok(texts);
        }
        loop {
            match self.word(array.wrapping_add((texts.len() * size_of::<u64>()) as u64))? {
                0 => break,
                _ if texts.len() >= MOST_TEXTS => return Err(Errno::E2BIG),
                address => texts.push((address, self.text(address)?)),
            }
        }
        Ok(texts)
    }

    /// The absolute path that an argument names, with its links still in it. An empty name means the descriptor itself.
    pub fn path(&self, argument: PathArgument) -> Result<PathBuf> {
        let name = PathBuf::from(OsString::from_vec(self.text(self.argument(argument.name))?));
        if name.is_absolute() {
            return Ok(name);
        }
        Ok(match argument.directory.map(|position| self.integer(position)) {
            None | Some(libc::AT_FDCWD) => self.cwd()?.join(name),
            Some(descriptor) if name.as_os_str().is_empty() => format!("/proc/self/fd/{descriptor}").into(),
            Some(descriptor) => self.descriptor(descriptor)?.join(name),
        })
    }

    /// Where an argument leads. `None` for a descriptor that has no place.
    pub fn place(&self, argument: PathArgument, follows_last: bool) -> Result<Option<Place>> {
        resolve::resolve(&self.path(argument)?, follows_last, self.thread)
    }

    pub fn cwd(&self) -> Result<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.thread)).map_err(|_| Errno::EACCES)
    }

    /// What `/proc` says that a descriptor is open on.
    pub fn descriptor(&self, descriptor: c_int) -> Result<PathBuf> {
        fs::read_link(format!("/proc/{}/fd/{descriptor}", self.thread)).map_err(|_| Errno::EBADF)
    }

    /// The file that a descriptor is open on. `None` if it has no place, as a pipe has none.
    pub fn place_of(&self, descriptor: c_int) -> Result<Option<Place>> {
        Ok(Some(self.descriptor(descriptor)?).filter(|path| resolve::has_place(path)).map(Place::at))
    }

    pub fn appends_to(&self, descriptor: c_int) -> bool {
        let facts = fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", self.thread)).unwrap_or_default();
        let flags = facts.lines().find_map(|line| c_int::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
        flags.is_some_and(|flags| flags & libc::O_APPEND != 0)
    }

    pub fn program(&self) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/exe", self.thread)).ok()
    }
}
