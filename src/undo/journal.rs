//! A saver's journal: a line of JSON for the request, then one for each version, followed by its content if that is small.
//!
//! A version is appended with one write, and only its own saver writes there, so a kill can tear only the last.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use super::store::{self, JOURNAL};
use crate::base::folders;

const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, Serialize, Deserialize)]
pub struct Heading {
    pub request: String,
    /// With its secrets masked.
    pub command: String,
}

/// A file, link or folder as it was when it was saved. A link's content is its target.
#[derive(Clone, Serialize, Deserialize)]
pub struct Version {
    /// Percent-encoded, since it need not be UTF-8.
    path: String,
    pub time: Timestamp,
    /// With the bits for its type.
    pub mode: u32,
    pub owner: (u32, u32),
    pub size: u64,
    pub content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// It follows in the journal.
    Inline {
        hash: String,
    },
    Copy {
        number: u32,
        hash: String,
    },
    /// A clone of the file or a hard link to it, which was never read. It is intact while it has this time of change.
    Unread {
        number: u32,
        modified: (i64, i64),
    },
}

/// A version that was read from a journal.
#[derive(Clone)]
pub struct StoredVersion {
    pub version: Version,
    /// The file that holds its content, from `offset` on.
    pub file: PathBuf,
    pub offset: u64,
}

pub struct Journal {
    path: PathBuf,
    file: File,
    length: u64,
    large_contents: u32,
}

impl Version {
    pub fn new(path: &Path, file: &Metadata, size: u64, content: Content) -> Self {
        let path = percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string();
        Self { path, time: Timestamp::now(), mode: file.mode(), owner: (file.uid(), file.gid()), size, content }
    }

    pub fn path(&self) -> PathBuf {
        OsString::from_vec(percent_decode_str(&self.path).collect()).into()
    }

    pub fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }
}

impl Journal {
    pub fn create(workspace: &str, heading: &Heading) -> Result<Self> {
        let folder = store::folder()?;
        let unique = format!("{:x}-{:x}", Timestamp::now().as_nanosecond(), std::process::id());
        let path = folder.join(format!("{}-{unique}.{JOURNAL}", store::key_of(workspace)));
        let file = match store::create(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                folders::create_private(&folder)?;
                store::create(&path)?
            }
            created => created?,
        };
        let mut journal = Self { path, file, length: 0, large_contents: 0 };
        match journal.append(heading, &[]) {
            Ok(()) => Ok(journal),
            Err(error) => {
                journal.remove();
                Err(error.into())
            }
        }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Another process may prune a journal that has long been idle.
    pub fn was_pruned(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.nlink() == 0)
    }

    pub fn append(&mut self, line: &impl Serialize, content: &[u8]) -> io::Result<()> {
        let mut record = Vec::with_capacity(content.len() + 512);
        serde_json::to_writer(&mut record, line)?;
        record.push(b'\n');
        record.extend_from_slice(content);
        if let Err(error) = self.file.write_all_at(&record, self.length) {
            let _ = self.file.set_len(self.length);
            return Err(error);
        }
        self.length += record.len() as u64;
        Ok(())
    }

    /// The number and the place for one more large content.
    pub fn next_content(&mut self) -> (u32, PathBuf) {
        self.large_contents += 1;
        (self.large_contents, content_path(&self.path, self.large_contents))
    }

    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
        for number in 1..=self.large_contents {
            let _ = fs::remove_file(content_path(&self.path, number));
        }
    }
}

fn content_path(journal: &Path, number: u32) -> PathBuf {
    journal.with_extension(number.to_string())
}

/// All that a journal holds before its first torn record.
pub fn read(path: &Path) -> Option<(Heading, Vec<StoredVersion>)> {
    let file = File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let mut offset = reader.read_until(b'\n', &mut line).ok()? as u64;
    let heading = serde_json::from_slice(&line).ok()?;
    let next = || {
        line.clear();
        offset += reader.read_until(b'\n', &mut line).ok()? as u64;
        let version: Version = serde_json::from_slice(line.strip_suffix(b"\n")?).ok()?;
        if let Content::Copy { number, .. } | Content::Unread { number, .. } = version.content {
            return Some(StoredVersion { version, file: content_path(path, number), offset: 0 });
        }
        let start = offset;
        offset = offset.checked_add(version.size).filter(|end| *end <= length)?;
        reader.seek_relative(version.size.try_into().ok()?).ok()?;
        Some(StoredVersion { version, file: path.into(), offset: start })
    };
    Some((heading, std::iter::from_fn(next).collect()))
}
