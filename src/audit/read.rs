//! Reading the log, line by line, across its rotated files.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Event, chain, log};
use crate::base::folders;

/// The lines that the log held when it was opened, oldest first.
pub struct Lines {
    files: VecDeque<(Rc<PathBuf>, BufReader<Take<File>>)>,
    number: usize,
    end: Option<Position>,
}

#[derive(Clone, Copy)]
struct Position {
    inode: u64,
    offset: u64,
}

pub struct Line {
    pub file: Rc<PathBuf>,
    pub number: usize,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Deserialize)]
pub struct Record {
    version: u32,
    pub time: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

impl Lines {
    pub fn open() -> Result<Self> {
        Self::after(None)
    }

    /// Like [`Self::open`], without the files that were last written before `time`.
    pub fn since(time: Timestamp) -> Result<Self> {
        let mut lines = Self::open()?;
        // A file's time can lag the clock by a tick.
        let written =
            |file: &File| Timestamp::try_from(file.metadata().ok()?.modified().ok()? + Duration::from_secs(2)).ok();
        lines.files.retain(|(_, reader)| written(reader.get_ref().get_ref()).is_none_or(|written| written >= time));
        Ok(lines)
    }

    /// The records whose line holds `text`. Only those are parsed, since parsing a full log would take seconds.
    pub fn records_with(text: &str) -> impl Iterator<Item = Record> {
        let holds = move |line: &Line| str::from_utf8(&line.bytes).is_ok_and(|line| line.contains(text));
        let lines = Self::open().into_iter().flatten().map_while(Result::ok).filter(holds);
        lines.filter_map(|line| line.record().ok()?)
    }

    /// The lines that have been added since these were opened.
    pub fn newer(&self) -> Result<Self> {
        Self::after(self.end)
    }

    fn after(start: Option<Position>) -> Result<Self> {
        let folder = folders::state()?;
        let mut lines = Self { files: VecDeque::new(), number: 0, end: start };
        if !folder.exists() {
            return Ok(lines);
        }
        // Under the lock no write is half done and no file is being renamed.
        let _lock = log::lock(&folder)?;
        for path in log::files(&folder)? {
            let mut file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let metadata = file.metadata()?;
            let mut unread = metadata.len();
            if let Some(start) = start.filter(|start| start.inode == metadata.ino() && start.offset <= unread) {
                lines.files.clear();
                unread -= file.seek(SeekFrom::Start(start.offset))?;
            }
            lines.files.push_back((Rc::new(path), BufReader::new(file.take(unread))));
            lines.end = Some(Position { inode: metadata.ino(), offset: metadata.len() });
        }
        Ok(lines)
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Result<Line>> {
        loop {
            let (file, reader) = self.files.front_mut()?;
            if let Some(bytes) = reader.split(b'\n').next() {
                self.number += 1;
                let line = bytes.map(|bytes| Line { file: Rc::clone(file), number: self.number, bytes });
                return Some(line.with_context(|| format!("cannot read {}", file.display())));
            }
            self.files.pop_front();
            self.number = 0;
        }
    }
}

impl Line {
    /// `None` for a line that is torn or damaged, which is for `verify` to report.
    pub fn record(&self) -> Result<Option<Record>> {
        let Ok(record) = serde_json::from_slice::<Record>(&self.bytes) else { return Ok(None) };
        let version = record.version;
        ensure!(version <= chain::VERSION, "{self} is version {version}, which needs a newer vetsh");
        Ok(Some(record))
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.number)
    }
}
