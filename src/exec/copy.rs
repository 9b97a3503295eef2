//! A copy of some text that has no name and cannot be changed, for bash to read.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::RawFd;

use anyhow::{Context, Result, ensure};
use nix::fcntl::{FcntlArg, fcntl};
use nix::unistd::close;

/// Scripts name descriptors up to 9 themselves.
const FIRST_FREE_DESCRIPTOR: RawFd = 10;

/// Opens a descriptor that stays open across `exec`. It reads as the text that `text_for` gives for its number.
pub fn open(text_for: impl FnOnce(RawFd) -> String) -> Result<RawFd> {
    // The number must be known before the file is written, so a duplicate of another descriptor reserves it.
    let descriptor = fcntl(io::stderr(), FcntlArg::F_DUPFD_CLOEXEC(FIRST_FREE_DESCRIPTOR))?;
    let file = unchangeable_file(&text_for(descriptor)).context("cannot make a copy of the script")?;
    close(descriptor)?;
    let duplicate = fcntl(&file, FcntlArg::F_DUPFD(descriptor))?;
    ensure!(duplicate == descriptor, "descriptor {descriptor} was taken");
    Ok(descriptor)
}

/// The file is sealed, because any process of the same user could open it for writing through `/proc/PID/fd`.
#[cfg(target_os = "linux")]
fn unchangeable_file(text: &str) -> Result<File> {
    use std::io::Seek;

    use nix::fcntl::SealFlag;
    use nix::sys::memfd::{MFdFlags, memfd_create};

    let mut file = File::from(memfd_create(c"vetsh-script", MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING)?);
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    fcntl(&file, FcntlArg::F_ADD_SEALS(SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK))?;
    Ok(file)
}

/// The file is opened again for reading only, and loses its name when this returns.
#[cfg(not(target_os = "linux"))]
fn unchangeable_file(text: &str) -> Result<File> {
    let mut named = tempfile::NamedTempFile::new()?;
    named.write_all(text.as_bytes())?;
    Ok(File::open(named.path())?)
}
