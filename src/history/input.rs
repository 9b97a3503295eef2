//! Files of JSON Lines, read one line at a time. Each line's shape tells whose it is.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::progress::Progress;
use super::{Past, Unreadable, claude, codex, log};
use crate::agents;
use crate::agents::setup::Scope;
use crate::audit::{Lines, Record};

/// Transcripts hold whole images and outputs. A longer line is skipped.
const LONGEST_LINE: u64 = 64 << 20;
/// The agents whose transcripts can be read, with where they keep them.
const TRANSCRIPTS: [(&str, &[&str]); 2] = [("claude", &["projects"]), ("codex", &["sessions", "archived_sessions"])];
/// Codex compresses its older rollouts.
const ENDINGS: [&str; 2] = [".jsonl", ".jsonl.zst"];

pub enum Input {
    Log,
    Files(Vec<PathBuf>),
}

/// Lines that are torn, or of no format that vetsh knows.
#[derive(Default)]
pub struct Skipped {
    pub count: usize,
    /// Its file and number.
    pub first: Option<String>,
}

/// What earlier lines of a file say about later ones.
#[derive(Default)]
struct Reader {
    log: log::Opened,
    claude: claude::Transcript,
    codex: codex::Rollout,
}

impl Input {
    /// Each source is an agent's name, a file, or a folder to search. With none it is the log.
    pub fn new(sources: &[PathBuf]) -> Result<Self> {
        let mut files = Vec::new();
        for source in sources {
            let folders = transcript_folders(source)?.unwrap_or_else(|| vec![source.clone()]);
            let present = folders.iter().filter(|folder| folder.exists());
            let found = present.map(|folder| files_in(folder)).collect::<Result<Vec<_>>>()?.concat();
            let places: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            ensure!(!found.is_empty(), "found no transcript or log at {}", places.join(" or "));
            files.extend(found);
        }
        Ok(if sources.is_empty() { Self::Log } else { Self::Files(files) })
    }

    /// Visits each request once, although a resumed session repeats the calls of the one before it.
    pub fn read(&self, shows_progress: bool, mut visit: impl FnMut(Past) -> Result<()>) -> Result<Skipped> {
        let (mut progress, mut skipped) = (Progress::new(shows_progress), Skipped::default());
        let (mut seen, hasher, mut count) = (HashSet::new(), RandomState::new(), 0);
        let mut take = |calls: Vec<Past>, position: &dyn Fn() -> String| {
            progress.step(|| format!("Replaying: {count} requests{}", position()));
            let mut new = calls.into_iter().filter(|past| {
                past.id.is_empty() || seen.insert(hasher.hash_one((&past.id, past.request.fingerprint())))
            });
            new.try_for_each(|past| visit(past).map(|()| count += 1))
        };
        let mut reader = Reader::default();
        let Self::Files(files) = self else {
            for line in Lines::open()? {
                let line = line?;
                match line.record()? {
                    Some(record) => take(Vec::from_iter(reader.log.add(&record.event)), &String::new)?,
                    None => skipped.add(|| line.to_string()),
                }
            }
            return Ok(skipped);
        };
        for (index, file) in files.iter().enumerate() {
            reader = Reader { log: reader.log, ..Reader::default() };
            each_line(file, |number, line| match line.ok_or(Unreadable).and_then(|line| reader.calls(&line)) {
                Ok(calls) => take(calls, &|| format!(", file {} of {}", index + 1, files.len())),
                Err(Unreadable) => {
                    skipped.add(|| format!("{}:{number}", file.display()));
                    Ok(())
                }
            })?;
        }
        Ok(skipped)
    }
}

impl Skipped {
    pub(super) fn add(&mut self, place: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(place);
    }

    /// A sentence for the user, if any line was skipped.
    pub fn notice(&self) -> Option<String> {
        let (count, first) = (self.count, crate::base::display::one_line(self.first.as_ref()?));
        Some(format!(
            "Skipped {count} torn or foreign {}, the first at {first}.",
            if count == 1 { "line" } else { "lines" }
        ))
    }
}

impl Reader {
    fn calls(&mut self, line: &Value) -> Result<Vec<Past>, Unreadable> {
        match (line.get("type"), line.get("payload")) {
            (Some(_), Some(payload)) => self.codex.call(line, payload).map(Vec::from_iter),
            (Some(_), None) => self.claude.calls(line),
            (None, _) => Ok(Vec::from_iter(self.log.add(&Record::deserialize(line).map_err(|_| Unreadable)?.event))),
        }
    }
}

/// Where the agent of this name keeps its transcripts, if it is one.
pub(super) fn transcript_folders(name: &Path) -> Result<Option<Vec<PathBuf>>> {
    let known = TRANSCRIPTS.iter().find(|(agent, _)| name.as_os_str() == *agent);
    let Some((agent, folders)) = known.and_then(|(agent, folders)| Some((agents::named(agent)?, folders))) else {
        return Ok(None);
    };
    let root = (agent.folder)(&Scope::user()?);
    Ok(Some(folders.iter().map(|folder| root.join(folder)).collect()))
}

/// The file itself, or the files of JSON Lines below a folder.
pub(super) fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path()));
    let mut files = entries.collect::<Result<Vec<PathBuf>>>()?;
    files.retain(|file| ENDINGS.iter().any(|ending| file.to_string_lossy().ends_with(ending)) && file.is_file());
    Ok(files)
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if path.extension().is_some_and(|extension| extension == "zst") {
        return Ok(Box::new(Decompressed {
            file: BufReader::new(file),
            frame: FrameDecoder::new(),
            is_in_frame: false,
        }));
    }
    Ok(Box::new(file))
}

/// A Zstandard file. One that was appended to has several frames.
struct Decompressed {
    file: BufReader<File>,
    frame: FrameDecoder,
    is_in_frame: bool,
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if self.is_in_frame {
                let next_block = BlockDecodingStrategy::UptoBlocks(1);
                self.is_in_frame = !self.frame.decode_blocks(&mut self.file, next_block).map_err(io::Error::other)?;
            } else if self.file.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.file).map_err(io::Error::other)?;
                self.is_in_frame = true;
            }
        }
        self.frame.read(buffer)
    }
}

/// Visits each line that is not blank, with its number and its JSON if it is that.
pub(super) fn each_line(file: &Path, mut visit: impl FnMut(usize, Option<Value>) -> Result<()>) -> Result<()> {
    let unreadable = || format!("cannot read {}", file.display());
    let (mut reader, mut line) = (BufReader::new(open(file).with_context(unreadable)?), Vec::new());
    for number in 1.. {
        line.clear();
        if reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).with_context(unreadable)? == 0 {
            break;
        } else if !line.ends_with(b"\n") {
            reader.skip_until(b'\n').with_context(unreadable)?;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !text.is_empty() {
            visit(number, serde_json::from_slice(text).ok())?;
        }
    }
    Ok(())
}
