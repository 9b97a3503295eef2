//! The parts for files, and what earlier parts of the same command do to the file system.

use std::cell::Cell;
use std::collections::HashMap;

use super::launch::Launch;
use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning};
use crate::analysis::syntax::Span;
use crate::model::parts::{Access, Action, FileAccess, Path, Scrutiny};
use crate::model::site::Links;
use crate::model::word::{self, BELOW, Word};

/// Starts the origin of text that is a file's content. The file's real path follows.
pub const FROM_FILE: &str = "< ";
/// Names for descriptors and for nothing, which are not files.
const STREAMS: [&str; 8] =
    ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty"];
/// As the last name of a delete, these mean the whole folder.
const EVERYTHING: [&str; 6] = ["*", "**", ".*", ".[!.]*", ".[^.]*", "*.*"];

/// What a whole tree counts against the limit on expansion, since it is compared with every path that a rule protects.
const TREE: usize = 256 * crate::base::limits::STEP;

#[derive(Default)]
pub struct Changes {
    pub links: Links,
    pub folders: Vec<String>,
    /// Everything that the command writes to each file.
    pub written: HashMap<String, Word>,
    /// What the latest process substitution prints.
    pub last_pipe: Word,
    pub entries_listed: Cell<usize>,
}

/// How a file is touched, apart from its name.
#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Access,
    pub recursive: bool,
    pub moves: bool,
    pub writer: Option<usize>,
    pub scrutiny: Scrutiny,
}

pub fn is_stream(path: &str) -> bool {
    STREAMS.contains(&path) || path.strip_prefix("/dev/fd/").is_some_and(|number| number.parse::<u32>().is_ok())
}

impl Reader<'_> {
    /// Every path that `word` can name.
    pub fn locate(&self, word: &Word, follow_last: bool) -> Vec<Path> {
        let directories = self.state.directories.iter().take(if word.text.starts_with('/') { 1 } else { usize::MAX });
        let paths = directories.flat_map(|directory| {
            self.matches(directory, word)
                .into_iter()
                .map(|text| Path::new(&directory.real, &text, follow_last, &self.changes.links))
        });
        paths.collect()
    }

    pub fn exists(&self, word: &Word) -> bool {
        self.locate(word, false).iter().any(|path| std::path::Path::new(&path.real).exists())
    }

    /// Adds the parts for touching `word`, and gives their paths.
    pub fn touch(&mut self, word: &Word, mut touch: Touch, span: &Span) -> Vec<Path> {
        if word.text.is_empty() || (touch.access != Access::Delete && is_stream(&word.text)) {
            return Vec::new();
        }
        let folder = emptied_folder(word).filter(|_| touch.access == Access::Delete);
        touch.recursive |= touch.access == Access::Delete && is_sweeping(word);
        let Touch { access, recursive, moves, writer, scrutiny } = touch;
        let removes = moves || access == Access::Delete;
        let paths = self.locate(folder.as_ref().unwrap_or(word), !removes);
        for path in &paths {
            // Each glob is tried on every folder above the file.
            self.spend(path.real.len() * path.real.split('/').count() + if recursive { TREE } else { 0 });
            self.add(
                span,
                scrutiny,
                Action::File(FileAccess { access, path: path.clone(), recursive, removes, writer }),
            );
        }
        paths
    }

    /// The origins of what these files hold: the files, and whatever the command has written to them.
    pub fn content_origins(&self, paths: &[Path]) -> Vec<String> {
        let written = paths.iter().filter_map(|path| self.changes.written.get(&path.real));
        let files = paths.iter().map(|path| format!("{FROM_FILE}{}", path.real));
        written.flat_map(|content| content.origins.clone()).chain(files).collect()
    }

    pub fn note_written(&mut self, paths: &[Path], content: &Word) {
        for path in paths {
            self.spend(content.text.len());
            self.changes.written.entry(path.real.clone()).or_default().append(content);
        }
    }

    /// Adds the parts for the files that a command's arguments name, and lists those in the command's own part.
    pub fn touch_files(&mut self, launch: &Launch, meaning: &Meaning, part: usize, printed: &Word) {
        let writer = meaning.writer.then_some(part);
        let write = Touch { access: Access::Write, recursive: false, moves: false, writer, scrutiny: launch.scrutiny };
        let mut named = Vec::new();
        for (at, effect) in &meaning.effects {
            let span = launch.span_of(*at);
            let paths = match effect {
                Effect::Path(path) => self.locate(path, true),
                Effect::File { access, path, recursive } => {
                    let paths = self.touch(path, Touch { access: *access, recursive: *recursive, ..write }, span);
                    if *access == Access::Write {
                        self.note_written(&paths, printed);
                    }
                    paths
                }
                Effect::Moved(path) => self.touch(path, Touch { recursive: true, moves: true, ..write }, span),
                Effect::Discards(path) => {
                    let delete = Touch { access: Access::Delete, writer: None, ..write };
                    if self.exists(path) { self.touch(path, delete, span) } else { Vec::new() }
                }
                Effect::Folder(path) => {
                    let paths = self.touch(path, write, span);
                    self.changes.folders.extend(paths.iter().map(|path| path.real.clone()));
                    paths
                }
                Effect::Destination { path, sources, links } => self.deliver(path, sources, *links, write, span),
                _ => Vec::new(),
            };
            named.extend(paths);
        }
        if let Some(Action::Run(invocation)) = self.parts.get_mut(part).map(|part| &mut part.action) {
            invocation.recursive |= meaning.effects.iter().any(
                |(_, effect)| matches!(effect, Effect::File { access: Access::Delete, path, .. } if is_sweeping(path)),
            );
            invocation.paths = named;
        }
    }

    /// Writes `destination`, or the files that `sources` become inside it.
    fn deliver(&mut self, destination: &Word, sources: &[Word], links: bool, write: Touch, span: &Span) -> Vec<Path> {
        let is_made = |path: &Path| self.changes.folders.contains(&path.real) || path.real == self.site.home;
        let is_folder = sources.len() > 1
            || destination.text.ends_with(['/', '.'])
            || sources.iter().any(|source| source.globbed)
            || self
                .locate(destination, true)
                .iter()
                .all(|path| is_made(path) || std::path::Path::new(&path.real).is_dir());
        if sources.is_empty() {
            return self.touch(destination, write, span);
        }
        let mut paths = Vec::new();
        for source in sources {
            if !self.spend(destination.text.len()) {
                break;
            }
            let name = match word::base_name(&source.text) {
                _ if !is_folder => None,
                ".." => Some(Word::new(".")),
                name => Some(Word { globbed: false, ..source.with_text(name) }),
            };
            let target = Word::join([destination].into_iter().chain(&name), "/");
            let written = self.touch(&target, write, span);
            let content =
                self.locate(source, true).iter().find_map(|path| self.changes.written.get(&path.real)).cloned();
            content.iter().for_each(|content| self.note_written(&written, content));
            for link in self.locate(&target, false).into_iter().filter(|_| links) {
                self.changes.links.insert(link.real, source.text.clone());
            }
            paths.extend(written);
        }
        paths
    }
}

/// Deleting all of a folder, or whatever a search finds, is as sweeping as deleting a tree.
fn is_sweeping(word: &Word) -> bool {
    word.text.contains(BELOW) || (word.globbed && word.text.contains("**")) || emptied_folder(word).is_some()
}

/// The folder that deleting `word` would leave empty.
fn emptied_folder(word: &Word) -> Option<Word> {
    let name = word::base_name(&word.text);
    let folder =
        word.text.trim_end_matches('/').strip_suffix(name).filter(|_| word.globbed && EVERYTHING.contains(&name))?;
    let folder = folder.trim_end_matches('/').strip_suffix(BELOW).unwrap_or(folder);
    Some(word.with_text(if folder.is_empty() { "." } else { folder }))
}
