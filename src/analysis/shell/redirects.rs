//! Redirections: the files that they open, and the input and output that they give a command.

use std::mem;
use std::rc::Rc;

use super::expansion::PIPE_PATH;
use super::files::Touch;
use super::reader::Reader;
use super::state::State;
use crate::analysis::syntax::{self, HereDoc, Redirect, Span, Target, is_name};
use crate::model::parts::{Access, FilePath, Scrutiny, Writing};
use crate::model::word::Word;

/// Where a command's standard output goes.
enum Output {
    Inherited,
    /// These files; none for `/dev/null` or another descriptor.
    Files(Vec<FilePath>),
    /// Where it would have gone, with other text mixed in.
    Mixed,
}

impl Reader<'_> {
    pub fn redirected(&mut self, redirects: &[Redirect], command: impl FnOnce(&mut Self) -> State) -> State {
        if redirects.is_empty() {
            return command(self);
        }
        let (outer_input, first_part) = (Rc::clone(&self.input), self.parts.len());
        let mut output = Output::Inherited;
        redirects.iter().for_each(|redirect| self.redirect(redirect, &mut output));
        let (before, opens_files) = (self.state.clone(), self.parts.len() > first_part);
        if let Output::Files(_) = output {
            self.state.printed = Some(Rc::default());
        }
        let mut failed = command(self);
        match output {
            Output::Files(paths) => {
                let content = mem::replace(&mut self.state.printed, before.printed.clone());
                failed.printed.clone_from(&before.printed);
                self.files.note_written(&paths, &content.unwrap_or_default());
            }
            Output::Mixed => self.print(&Word::any()),
            Output::Inherited => {}
        }
        self.input = outer_input;
        // A file that cannot be opened keeps the command from running at all.
        if opens_files || redirects.iter().any(copies_doubtful_descriptor) {
            if self.state.printed == failed.printed {
                self.state.merge_printed(&before);
            }
            failed.merge(&before);
        }
        failed
    }

    fn redirect(&mut self, redirect: &Redirect, output: &mut Output) {
        let Redirect { span, descriptor, target } = redirect;
        let descriptor = descriptor.as_deref();
        if let Some(name) = descriptor.filter(|name| is_name(name)) {
            self.store(name, super::descriptors::newly_opened(), span);
        }
        descriptor.inspect(|descriptor| self.note_replaced_descriptor(descriptor, span));
        let is_output = descriptor.is_none_or(|number| number.parse() == Ok(1));
        let input = match target {
            Target::HereDoc(body) => body.get().map(|body| self.here_doc(body)),
            Target::HereString(word) => {
                Some(Word::join([&self.expand_unsplit(&word.pieces, span), &Word::new("\n")], ""))
            }
            Target::Read(word) => {
                let files = self.expand(word);
                let paths = self.open(&files, Access::Read, span);
                let mut content = Word::any();
                content.add_origins(&self.files.content_origins(&paths));
                let is_pipe = matches!(files.as_slice(), [file] if file.text == PIPE_PATH);
                Some(if is_pipe { self.last_pipe.clone() } else { content })
            }
            Target::CopyInput(word) => {
                let source = Word::join(&self.expand(word), "");
                self.note_input_descriptor(&source, span);
                Some(source.obscured())
            }
            Target::ReadWrite(word) => {
                let files = self.expand(word);
                self.open(&files, Access::Read, span);
                self.open(&files, Access::Write, span);
                Some(Word::any())
            }
            Target::Write(word) | Target::Append(word) | Target::CopyOutput(word) => {
                let mut files = self.expand(word);
                let copies = matches!(target, Target::CopyOutput(_));
                let mixes = copies && files.iter().all(|file| file.text == "1");
                if copies {
                    self.note_output_copy(descriptor, &Word::join(&files, ""), span);
                    self.keep_files(&mut files, span);
                }
                let first_part = self.parts.len();
                let paths = self.open(&files, Access::Write, span);
                if matches!(target, Target::Append(_)) {
                    self.note_writing(first_part, &Writing::Appends);
                }
                match (is_output, mixes, &output) {
                    (true, false, _) => *output = Output::Files(paths),
                    (false, true, Output::Inherited) => *output = Output::Mixed,
                    _ => {}
                }
                None
            }
        };
        if let Some(input) = input.filter(|_| descriptor.is_none_or(|number| number.parse() == Ok(0))) {
            self.input = Rc::new(input);
        }
    }

    /// Drops the words after `>&` that are descriptors.
    fn keep_files(&mut self, words: &mut Vec<Word>, span: &Span) {
        words.retain(|word| word.text != "-" && !word.text.trim_end_matches('-').is_number());
        if words
            .iter()
            .any(|word| word.known().is_none_or(|text| text.contains(['$', '`', '<', '>', '~', '\\', '"', '\''])))
        {
            self.unknown(span, "bash expands the word after `>&` a second time");
        }
    }

    fn open(&mut self, files: &[Word], access: Access, span: &Span) -> Vec<FilePath> {
        let mut paths = Vec::new();
        for file in files {
            // Bash opens a connection for these, whichever way the arrow points.
            let is_socket = file.text.starts_with("/dev/tcp/") || file.text.starts_with("/dev/udp/");
            let access = if is_socket { Access::Write } else { access };
            let first_part = self.parts.len();
            paths.extend(self.touch(
                file,
                Touch { access, recursive: false, moves: false, writer: None, scrutiny: Scrutiny::Full },
                span,
            ));
            if access == Access::Read {
                self.note_reaches(first_part, file, None);
            }
        }
        paths
    }

    fn here_doc(&mut self, body: &HereDoc) -> Word {
        if !self.budget.spend(body.text.len()) || !body.expands {
            return Word::new(&body.text);
        }
        self.in_source(self.inner_source(&body.text, &body.span, Scrutiny::Full), |reader| {
            let parsed = syntax::parse_here_doc(reader.source.dialect, &body.text);
            let text = reader.expand_unsplit(&parsed.tree, &(0..body.text.len()));
            reader.doubt(parsed.doubt);
            text
        })
    }
}

fn copies_doubtful_descriptor(redirect: &Redirect) -> bool {
    let is_open = |word: &syntax::WrittenWord| matches!(word.bare(), Some("0" | "1" | "2" | "-"));
    matches!(&redirect.target, Target::CopyInput(word) | Target::CopyOutput(word) if !is_open(word))
}
