//! The parts for files that a command reads, writes and deletes.

use std::rc::Rc;

use super::launch::Launch;
use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning};
use crate::analysis::syntax::Span;
use crate::model::parts::{Access, Action, Delivery, FileAccess, FilePath, Scrutiny, Writing};
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

/// Names for descriptors and for nothing, which are not files.
const STREAMS: [&str; 8] =
    ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty"];
/// As the last name of a delete, these mean the whole folder.
const EVERYTHING: [&str; 6] = ["*", "**", ".*", ".[!.]*", ".[^.]*", "*.*"];

/// What a whole tree counts against the limit on expansion, since it is compared with every path that a rule protects.
const TREE: usize = 256 * crate::base::limits::STEP;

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
    pub fn locate(&self, word: &Word, follow_last: bool) -> Vec<FilePath> {
        let directories = self.state.directories.iter().take(if word.text.starts_with('/') { 1 } else { usize::MAX });
        directories.flat_map(|directory| self.files.locate(&directory.real, word, follow_last)).collect()
    }

    pub fn exists(&self, word: &Word) -> bool {
        self.locate(word, false).iter().any(|path| self.site.kind_at(&path.real).is_some())
    }

    /// Adds the parts for touching `word`, and gives their paths.
    pub fn touch(&mut self, word: &Word, mut touch: Touch, span: &Span) -> Vec<FilePath> {
        if word.text.is_empty() || (touch.access != Access::Delete && word.text.known().is_some_and(is_stream)) {
            return Vec::new();
        }
        let sweeps = touch.access == Access::Delete && self.is_sweeping(word, touch.recursive);
        let folder = emptied_folder(word).filter(|_| sweeps);
        touch.recursive |= sweeps;
        let Touch { access, recursive, moves, writer, scrutiny } = touch;
        let removes = moves || access == Access::Delete;
        let paths = self.locate(folder.as_ref().unwrap_or(word), !removes);
        for path in &paths {
            // Each glob is tried on every folder above the file.
            self.budget.spend(path.real.len() * path.real.split('/').count() + if recursive { TREE } else { 0 });
            self.add(
                span,
                scrutiny,
                Action::File(FileAccess { recursive, removes, writer, ..FileAccess::new(access, path.clone()) }),
            );
        }
        paths
    }

    /// Deleting all of a folder, or whatever a search finds, is as sweeping as deleting a tree.
    fn is_sweeping(&self, word: &Word, recursive: bool) -> bool {
        if word.text.contains(Hole::Below) || (word.globbed && word.text.contains("**")) {
            return true;
        }
        let Some(folder) = emptied_folder(word) else { return false };
        // A project's own `cd out; rm -f *.*` takes no folder and no hidden file, so its matches are judged one by one.
        let takes_only_files = !recursive && word.text.base_name() == "*.*" && self.source.scrutiny == Scrutiny::Script;
        !(takes_only_files && self.locate(&folder, true).iter().all(|path| self.site.in_workspace(&path.real)))
    }

    /// Says how the writes and deletes from the part `first` on come about, where that has not been said.
    pub fn note_writing(&mut self, first: usize, writing: &Writing) {
        for part in self.parts.iter_mut().skip(first) {
            if let Action::File(file) = &mut part.action
                && file.writing == Writing::Replaces
            {
                file.writing = writing.clone();
            }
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
                    let first_part = self.parts.len();
                    let paths = self.touch(path, Touch { access: *access, recursive: *recursive, ..write }, span);
                    if *access == Access::Write {
                        self.files.note_written(&paths, printed);
                    } else if *access == Access::Read {
                        self.note_reaches(first_part, path, Some((meaning, *at)));
                    }
                    paths
                }
                Effect::Moved(path) => self.touch(path, Touch { recursive: true, moves: true, ..write }, span),
                Effect::Discards(path) => {
                    // `git checkout .` overwrites the workspace's files, and leaves the checkout itself there.
                    let is_root = |path: &FilePath| self.site.workspace_roots().any(|root| path.real == root);
                    let access =
                        if self.locate(path, true).iter().any(is_root) { Access::Write } else { Access::Delete };
                    let discard = Touch { access, writer: None, ..write };
                    if self.exists(path) { self.touch(path, discard, span) } else { Vec::new() }
                }
                Effect::ExpressionOrFile { word, is_last } => {
                    let is_unseen = !self.site.disk().shows(&self.site.cwd);
                    let may_be_file = word.known().is_none() || (*is_last && is_unseen) || self.exists(word);
                    if may_be_file {
                        self.touch(word, Touch { access: Access::Read, ..write }, span)
                    } else {
                        Vec::new()
                    }
                }
                Effect::Folder(path) => {
                    let first_part = self.parts.len();
                    let paths = self.touch(path, write, span);
                    self.note_writing(first_part, &Writing::Fills);
                    self.files.note_folders(&paths);
                    paths
                }
                Effect::Destination { path, sources, links } => self.deliver(path, sources, *links, write, span),
                _ => Vec::new(),
            };
            named.extend(paths);
        }
        self.note_writing(part, &Writing::Operand);
        let sweeps = meaning.effects.iter().any(|(_, effect)| match effect {
            Effect::File { access: Access::Delete, path, recursive } => self.is_sweeping(path, *recursive),
            _ => false,
        });
        if let Some(Action::Run(invocation)) = self.parts.get_mut(part).map(|part| &mut part.action) {
            invocation.recursive |= sweeps;
            invocation.paths = named;
        }
    }

    /// Writes `destination`, or the files that `sources` become inside it.
    fn deliver(
        &mut self,
        destination: &Word,
        sources: &[Word],
        links: bool,
        write: Touch,
        span: &Span,
    ) -> Vec<FilePath> {
        let is_surely_folder = sources.len() > 1
            || destination.text.ends_with(['/', '.'])
            || self.locate(destination, true).iter().all(|path| self.files.is_folder(&path.real));
        // A glob mostly matches several files. If it matches one, the destination may be a file.
        let is_folder = is_surely_folder || sources.iter().any(|source| source.globbed);
        if sources.is_empty() {
            return self.touch(destination, write, span);
        }
        let mut paths = Vec::new();
        for source in sources {
            if !self.budget.spend(destination.text.len()) {
                break;
            }
            let name = match source.text.base_name().encoded() {
                _ if !is_folder => None,
                ".." => Some(Word::new(".")),
                name => Some(Word { globbed: false, ..source.with_text(name) }),
            };
            let target = Word::join([destination].into_iter().chain(&name), "/");
            let real_paths = |word| self.locate(word, false).into_iter().map(|path| path.real).collect();
            let delivery = Delivery {
                sources: real_paths(source),
                destinations: real_paths(destination),
                is_into_folder: is_surely_folder,
                names_contents: source.text.ends_with(['/', '.']),
            };
            let first_part = self.parts.len();
            let written = self.touch(&target, write, span);
            self.note_writing(first_part, &Writing::Delivers(Rc::new(delivery)));
            let content = self.locate(source, true).iter().find_map(|path| self.files.written_to(&path.real)).cloned();
            content.iter().for_each(|content| self.files.note_written(&written, content));
            for link in self.locate(&target, false).into_iter().filter(|_| links) {
                self.files.note_link(link.real, source.text.clone());
            }
            paths.extend(written);
        }
        paths
    }
}

/// The folder that deleting `word` would leave empty.
fn emptied_folder(word: &Word) -> Option<Word> {
    let name = word.text.base_name();
    let folder = word
        .text
        .trim_end_matches('/')
        .strip_suffix(name)
        .filter(|_| word.globbed && EVERYTHING.contains(&name.encoded()))?;
    let folder = folder.trim_end_matches('/').strip_suffix(Hole::Below).unwrap_or(folder);
    Some(word.with_text(if folder.is_empty() { Text::new(".") } else { folder }))
}
