//! Scripts that a command names or feeds to a shell.

use std::mem;
use std::rc::Rc;

use super::Author;
use super::expansion::PIPE_PATH;
use super::launch::Launch;
use super::reader::{Place, Reader, Snippet};
use super::state::{Directory, POSITIONAL, State};
use crate::analysis::syntax::Span;
use crate::base::limits;
use crate::model::parts::{Action, FilePath, Part, Scrutiny};
use crate::model::site::Dialect;
use crate::model::text::{Text, TextBuf};
use crate::model::word::{self, Origin, Word};

impl Reader<'_> {
    /// Reads what a shell gets on its standard input. Only a here-doc shows all of that.
    pub fn shell_on_input(&mut self, launch: &Launch) {
        let code = mem::replace(&mut self.input, Rc::new(Word::any()));
        if !code.origins.is_empty() || code.known().is_none() {
            self.unknown(&launch.span, "the shell runs whatever its input holds");
        }
        if code.text.has_known_part() {
            let (args, exported) = ([Word::new("bash"), Word::any()], &launch.assigned.names);
            self.in_new_shell(&args, exported, |reader| reader.evaluate(&code, &launch.span, launch.scrutiny));
        }
        for file in code.origins.iter().filter_map(Origin::file) {
            self.run_script(launch, &Word::new(file), &[Word::any()], true);
        }
        self.input = code;
    }

    /// Reads a script that runs in a shell of its own. Without `shell`, its first line decides whether it is one.
    /// False if there was none to read.
    pub fn run_script(&mut self, launch: &Launch, path: &Word, args: &[Word], shell: bool) -> bool {
        let args = [std::slice::from_ref(path), args].concat();
        let texts = self.script_texts(path, shell, &launch.span);
        for (real, text) in &texts {
            self.in_new_shell(&args, &launch.assigned.names, |reader| {
                reader.script(real, text, &launch.span, Self::whole_shell)
            });
        }
        !texts.is_empty()
    }

    /// Reads a script that runs in this shell. It may set any variable, and may leave the shell where it went.
    pub fn source_script(&mut self, path: &Word, args: &[Word], span: &Span) {
        if self.author == Author::Agent {
            return;
        }
        let mut directories = self.state.directories.to_vec();
        let (before, texts) = (self.state.clone(), self.script_texts(path, true, span));
        // A script's arguments choose its `case` branch, and it often loads a library first.
        let mut keeps_arguments = self.source.scrutiny == Scrutiny::Script && !texts.is_empty();
        for (real, text) in texts {
            self.in_subshell(|reader| {
                reader.state.set("0", [path.clone()]);
                if !args.is_empty() {
                    reader.state.set(POSITIONAL, args);
                }
                let failed = reader.script(&real, &text, span, Self::whole_source);
                keeps_arguments &= !args.is_empty() || reader.state.get(POSITIONAL) == before.get(POSITIONAL);
                directories.extend_from_slice(&reader.state.directories);
                failed
            });
        }
        self.state.directories = Directory::any_of(directories);
        self.state.forget();
        if keeps_arguments {
            self.state.restore(POSITIONAL, &before);
        }
    }

    /// Reads the current source as all that its shell runs, with its traps and the functions that it never calls.
    fn whole_shell(&mut self) -> State {
        let (parts, traps, functions, skipped_arms) =
            (self.parts.len(), self.traps.len(), self.functions.count(), self.skipped_arms);
        let failed = self.whole_source();
        self.finish_shell(traps);
        // A function that only an unchosen arm calls does not run, unless its name is computed or it is exported.
        let runs_computed = |part: &Part| match &part.action {
            Action::Run(run) => {
                run.words.iter().take(if run.program == "eval" { usize::MAX } else { 1 }).any(|word| word.has_holes())
            }
            _ => false,
        };
        let exports = ["export -f", "declare -f", "typeset -f", "command_not_found_handle"];
        if self.skipped_arms == skipped_arms
            || self.parts.iter().skip(parts).any(runs_computed)
            || exports.iter().any(|export| self.source.text.contains(export))
        {
            let end = self.state.clone();
            self.uncalled_functions(functions);
            self.state = end;
        }
        self.functions.forget_from(functions);
        failed
    }

    /// Reads a script's text for the deny rules. It is the project's own code, so it needs no allow rules.
    fn script(&mut self, path: &Text, text: &Text, span: &Span, read: fn(&mut Self) -> State) -> State {
        // A script that calls itself, as in `all) "$0" lint`, may choose another arm of its `case`.
        match self.open_scripts.iter().filter(|open| ***open == *path).count() {
            0 => {}
            1 if text.contains("esac") => {}
            2 => self.state.set(POSITIONAL, [Word::any()]),
            _ => return self.state.clone(),
        }
        self.open_scripts.push(path.into());
        let place = Place::Within(self.source.in_command(span));
        let source = Snippet {
            text: text.encoded().into(),
            place,
            dialect: Dialect::Bash,
            scrutiny: Scrutiny::Script,
            recipe: self.source.recipe.clone(),
        };
        let failed = self.in_source(source, read);
        self.open_scripts.pop();
        failed
    }

    /// The texts that a script may have when it runs, with its real path.
    fn script_texts(&mut self, script: &Word, shell: bool, span: &Span) -> Vec<(TextBuf, TextBuf)> {
        if shell && (script.text.starts_with("/dev/") || script.text.is_computed()) {
            self.unknown(span, "the script that the shell runs is computed");
        }
        if script.text == PIPE_PATH {
            return vec![(PIPE_PATH.into(), self.last_pipe.text.clone())];
        }
        let mut texts = Vec::new();
        for FilePath { real, .. } in self.locate(script, true) {
            let written = self.files.written_to(&real).map(|content| content.text.clone());
            let written = written.filter(|text| shell || self.is_shell_script(text.encoded()));
            for text in written.into_iter().chain(self.read_script(&real, shell)) {
                if text.len() > limits::SCRIPT_SIZE.most {
                    self.unknown(span, limits::SCRIPT_SIZE.exceeded());
                } else {
                    texts.push((real.clone(), text));
                }
            }
        }
        texts
    }

    fn read_script(&self, path: &Text, shell: bool) -> Option<TextBuf> {
        /// Enough to tell a script from a compiled program.
        const HEAD: usize = 256;
        let (disk, path) = (self.site.disk(), path.known()?);
        if !shell && !self.is_shell_script(&String::from_utf8_lossy(&disk.read(path, HEAD)?)) {
            return None;
        }
        let bytes = disk.read(path, limits::SCRIPT_SIZE.most + 1)?;
        self.budget.spend(bytes.len()).then(|| String::from_utf8_lossy(&bytes).into_owned().into())
    }

    /// Whether executing a file with this text runs a shell, as it does when there is no `#!` line.
    fn is_shell_script(&self, text: &str) -> bool {
        let first_line = text.lines().next().unwrap_or_default();
        let is_shell =
            |word: &str| self.catalog.find(word::base_name(word)).is_some_and(|(_, description)| description.shell);
        first_line.strip_prefix("#!").map_or(!first_line.contains('\0'), |line| line.split_whitespace().any(is_shell))
    }
}
