//! The socket that feeds the queue. It takes in questions and nothing else, so nothing sent to it can approve.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Queue, socket};
use crate::base::folders;

const LARGEST_QUESTION: u64 = 128 << 20;

/// Listens for as long as it lives.
pub struct Server {
    path: PathBuf,
    /// Held by the one watcher, and released however that ends.
    _lock: File,
}

impl Server {
    pub fn start(queue: &Queue) -> Result<Self> {
        let folder = socket::folder()?;
        folders::create_private(&folder)?;
        socket::ensure_private(&folder)?;
        let lock = File::open(&folder)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another `vetsh watch` is running, and it gets the questions"),
            locked => locked?,
        }
        let path = folder.join(socket::NAME);
        // With the lock held, a socket here is one that a killed watcher left.
        let _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path).with_context(|| format!("cannot listen at {}", path.display()))?;
        let queue = queue.clone();
        thread::spawn(move || accept(&listener, &queue));
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn accept(listener: &UnixListener, queue: &Queue) {
    for connection in listener.incoming() {
        let queue = queue.clone();
        let serving = connection.and_then(|stream| thread::Builder::new().spawn(move || serve(stream, &queue)));
        if serving.is_err() {
            // Out of descriptors or threads, until some request is answered.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Keeps the connection's question in the queue until the caller has had its last word, or either side closes it.
fn serve(stream: UnixStream, queue: &Queue) -> Result<()> {
    let stream = Arc::new(stream);
    let mut input = BufReader::new((&*stream).take(LARGEST_QUESTION));
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    let (sender, last_word) = mpsc::channel();
    queue.admit(serde_json::from_slice(&line)?, &stream, last_word);
    line.clear();
    let word = input.read_until(b'\n', &mut line).ok().and_then(|_| serde_json::from_slice(&line).ok());
    let is_settled = word.map(|word| sender.send(word)).is_some();
    queue.dismiss(&stream, is_settled);
    Ok(())
}
