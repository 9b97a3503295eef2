//! The watcher's socket, from the asking side. A connection carries one question in and one reply out, and then
//! the caller's last word, each a line of JSON.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::geteuid;

use super::ask::Conversation;
use super::receipt::LastWord;
use super::{Question, Reply};
use crate::base::folders;
use crate::base::hash::sha256;

pub const NAME: &str = "watch.sock";
/// A watcher reads at once, unless it is stopped.
const SEND_TIMEOUT: Duration = Duration::from_secs(2);

/// The socket's folder: in the state folder, unless that makes too long an address.
pub fn folder() -> Result<PathBuf> {
    let folder = folders::state()?.join("run");
    if SocketAddr::from_pathname(folder.join(NAME)).is_ok() {
        return Ok(folder);
    }
    Ok(format!("/tmp/vetsh-{}-{:.16}", geteuid(), sha256(folder.as_os_str().as_bytes())).into())
}

/// Whoever can write in the folder can pose as the watcher.
pub fn ensure_private(folder: &Path) -> Result<()> {
    let metadata = fs::symlink_metadata(folder)?;
    let shown = folder.display();
    ensure!(metadata.uid() == geteuid().as_raw(), "the socket's folder {shown} belongs to another user");
    ensure!(metadata.is_dir(), "the socket's folder {shown} is a link or a file");
    ensure!(metadata.mode() & 0o077 == 0, "the socket's folder {shown} is open to other users; its mode must be 700");
    Ok(())
}

pub(super) struct Watcher {
    stream: BufReader<UnixStream>,
    line: Vec<u8>,
}

/// Puts the question to the running watcher.
pub(super) fn put(question: &Question) -> Result<Watcher> {
    const ABSENT: &str = "no `vetsh watch` is running";
    let folder = folder()?;
    ensure!(folder.exists(), ABSENT);
    ensure_private(&folder)?;
    let mut stream = match UnixStream::connect(folder.join(NAME)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => bail!(ABSENT),
        connected => connected.context("`vetsh watch` cannot be reached from here")?,
    };
    stream.set_write_timeout(Some(SEND_TIMEOUT))?;
    let line = serde_json::to_string(question)? + "\n";
    stream.write_all(line.as_bytes()).context("`vetsh watch` does not take the question")?;
    Ok(Watcher { stream: BufReader::new(stream), line: Vec::new() })
}

impl Watcher {
    pub fn tell(self, last_word: &LastWord) {
        let line = serde_json::to_string(last_word).unwrap_or_default() + "\n";
        let _ = self.stream.get_ref().write_all(line.as_bytes());
    }

    fn read(&mut self) -> Result<Option<Reply>> {
        match self.stream.read_until(b'\n', &mut self.line) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(None),
            Ok(1..) => serde_json::from_slice(&self.line).context("the watcher's answer is not well formed").map(Some),
            _ => bail!("`vetsh watch` ended before it answered"),
        }
    }
}

impl Conversation for Watcher {
    fn listen(&mut self, timeout: Duration) -> Result<Option<Reply>> {
        // macOS refuses this once the watcher has closed, and then the read does not wait.
        let _ = self.stream.get_ref().set_read_timeout(Some(timeout));
        self.read()
    }

    /// From here on the watcher's write fails, so it stores its answer as a grant instead.
    fn hang_up(&mut self) -> Option<Reply> {
        self.stream.get_ref().shutdown(Shutdown::Both).ok()?;
        self.read().ok()?
    }
}
