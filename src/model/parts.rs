//! The things that a request would do, each judged on its own.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::loss::Loss;
use super::reach::Reach;
use super::recipe::{RecipeLine, TaskRun};
use super::schema::{DatabasePlace, DatabaseUse};
use super::site::{self, Disk, Links};
use super::text::{Text, TextBuf};
use super::word::{Origin, Word};

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Where the part stands in the command, in bytes. A part inside a string or a script has the span of that string,
    /// or of the command that runs the script.
    pub span: Range<usize>,
    /// The part as it was written.
    pub typed: String,
    pub scrutiny: Scrutiny,
    pub action: Action,
    /// The line of a task's recipe that it comes from.
    pub recipe: Option<Rc<RecipeLine>>,
    /// What a recursive delete or a git discard in the workspace destroys. The command shares it with its deletes.
    pub loss: Option<Rc<Loss>>,
}

/// Which rules a part must face, from the fewest to all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    /// The part is in a script that the command names, or in a recipe. It faces only deny rules that certainly match.
    Script,
    /// The part needs no allow rule, because another is judged in its place: `sudo` for the `ls` in `sudo ls`, and `ls`
    /// for the `timeout` in `timeout 5 ls`.
    Covered,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Run(Box<Invocation>),
    File(FileAccess),
    /// The call of a native or MCP tool.
    Call,
    /// Something may run that cannot be read from the text; the reason says why.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileAccess {
    pub access: Access,
    pub path: FilePath,
    /// It reaches everything below the path.
    pub recursive: bool,
    /// Afterwards the path is gone: it is deleted, or moved away.
    pub removes: bool,
    /// For an operand of a program whose purpose is to write, such as `cp`, the position of that program's part.
    pub writer: Option<usize>,
    pub writing: Writing,
    /// For a read, the other files that it takes in.
    pub reaches: Vec<Reach>,
}

/// How a write or a delete comes about, which tells what it does to a file that is there already.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Writing {
    /// A redirect such as `>`, or a native tool.
    #[default]
    Replaces,
    /// The redirect `>>`.
    Appends,
    /// The path is an operand, as in `sed -i s/a/b/ f`. For this variant and those below, what happens to the file
    /// depends on the command, which is the part before this one.
    Operand,
    /// A folder that the command makes, or puts files into.
    Fills,
    Delivers(Rc<Delivery>),
}

/// One source of a program such as `cp`, with its destination. Links are resolved in each path except for its last
/// name, since the program may copy or replace the link itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub sources: Vec<TextBuf>,
    /// One for each directory that the command may run in.
    pub destinations: Vec<TextBuf>,
    pub is_into_folder: bool,
    /// The source ends in `/` or `.`, which to some programs means what is in the folder.
    pub names_contents: bool,
}

/// An absolute path, which may have holes.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePath {
    /// Where it leads, through `..` and symlinks.
    pub real: TextBuf,
    /// The path by which the command names it, if that differs from `real` because of a symlink.
    pub alias: Option<TextBuf>,
    /// A summary of both names, which rules out most globs in one step.
    pub sketch: site::Sketch,
}

/// One simple command, unquoted and read with its program's description.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    /// The program and its arguments.
    pub words: Vec<TextBuf>,
    /// The program's base name, or the name that this is an alias of.
    pub program: TextBuf,
    /// The program is given as `git` or `/usr/bin/git`, and not by a path such as `./git`, which could be anything.
    pub installed: bool,
    /// Subcommands, under their described names, then the other operands.
    pub operands: Vec<Operand>,
    pub flags: Vec<Flag>,
    /// The texts that an allow pattern is tried on.
    pub spellings: Vec<Spelling>,
    /// `NAME=value` for each variable that it sets.
    pub assignments: Vec<TextBuf>,
    /// The directories that it may run in.
    pub directories: Vec<TextBuf>,
    pub paths: Vec<FilePath>,
    /// An argument of unknown purpose names a place beyond the workspace, as in `make DESTDIR=~/x`, so it may write there.
    pub reaches_out: bool,
    /// Files that it may touch although no description says so.
    pub possible: Vec<PossibleAccess>,
    /// Why no built-in rule can allow it, such as an unlisted option of a program whose options can run code.
    pub unvouched: Option<String>,
    /// The file that it runs.
    pub script: Option<FilePath>,
    /// The tasks that it runs, if it is a runner such as `make`.
    pub task: Option<TaskRun>,
    /// The parts after it show all that it does: it is a neutral wrapper, or a shell script that was read.
    pub is_followed: bool,
    pub recursive: bool,
    /// Its standard input. For `fed_by`, the origins of its arguments are gathered here too.
    pub input: Word,
    /// The origins of what it runs as code.
    pub code_from: Vec<Origin>,
    /// What a database client works on.
    pub database: Option<Database>,
    /// Every process that it names is a job of this shell, as in `kill %1 $!`.
    pub names_only_own_jobs: bool,
    /// It runs code in another language that stands in its words or comes on its input, and that vetsh does not read.
    pub runs_inline_code: bool,
    /// A computed word stands where an option could, as in `git push $x`, so the command may have any flag.
    pub open_flags: bool,
    /// Why only an `exact` pattern can allow it, such as an option that runs code which vetsh cannot follow.
    pub caveat: Option<String>,
    /// The caveat is only that a word is computed or that inline code cannot be read. A rule that seals the command may
    /// then still allow it.
    pub seal_covers_caveat: bool,
    /// The caveat comes from a wrapper around the command, so an `exact` pattern must spell out the wrappers too.
    pub has_doubtful_wrapper: bool,
    /// Why only a pattern that spells out its assignments can allow it, as for `LD_PRELOAD=x ls`.
    pub unsafe_assignment: Option<String>,
    /// For a git command, the changes of branch that the request makes before it.
    pub switches: Vec<Switch>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    /// The branch that is switched to. `None` if the text does not show which.
    pub branch: Option<String>,
    /// The next command runs only if the switch has succeeded: true after `git switch x &&`, and false after `git
    /// switch x;`.
    pub is_certain: bool,
}

/// A file that a command may write: one that is given to an option of unknown purpose, or lies in a tree that it writes.
#[derive(Clone, Debug, PartialEq)]
pub struct PossibleAccess {
    /// The option, variable or program that leads there.
    pub cause: String,
    pub path: FilePath,
    /// The path lies in a place that ordinary work does not write to, such as `~/Documents`, even if no rule protects
    /// it.
    pub is_foreign: bool,
    pub may_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Database {
    pub place: DatabasePlace,
    pub usage: DatabaseUse,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub text: TextBuf,
    /// It follows an option that is not described, and may be that option's value.
    pub may_be_value: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// Every spelling of the option.
    pub names: Vec<String>,
    pub value: Option<TextBuf>,
    /// It is the program's and not the subcommand's: `-C` in `git -C dir branch`.
    pub is_global: bool,
    pub standing: Standing,
}

/// Whether a flag is in effect. Programs differ in what they take for "off". So a flag that seems to be off still makes
/// a deny rule match, but never completes an allow rule or lifts a deny.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    On,
    /// Its own value turns it off, or could: `-check=false`.
    Off,
    /// A later flag takes it back: `--dry-run --no-dry-run`.
    Overridden,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    pub text: TextBuf,
    /// How many bytes at the start of `text` are neutral wrappers such as `timeout 5`. A pattern must reach past them,
    /// so that an allow for `timeout` does not allow every command.
    pub wrapper_length: usize,
    /// It leaves out the program's own options (`git -C api log`), or a wrapper that changes the directory (`env -C api`).
    pub skips_options: bool,
}

impl Part {
    pub fn new(span: Range<usize>, typed: &str, scrutiny: Scrutiny, action: Action) -> Self {
        Self { span, typed: typed.into(), scrutiny, action, recipe: None, loss: None }
    }

    /// `run`, `read`, `write`, `delete`, `call` or `unknown`.
    pub fn kind(&self) -> &'static str {
        match &self.action {
            Action::Run(_) => "run",
            Action::File(file) => file.access.name(),
            Action::Call => "call",
            Action::Unknown(_) => "unknown",
        }
    }

    /// Whether only running could tell one of a command's words, its directory, or a file's path.
    pub fn has_computed_word(&self) -> bool {
        match &self.action {
            Action::Run(invocation) => {
                invocation.words.iter().chain(&invocation.directories).any(|it| it.is_computed())
            }
            Action::File(file) => file.path.real.is_computed(),
            Action::Call | Action::Unknown(_) => false,
        }
    }

    /// What the part comes to: a command's words, a file's real path.
    pub fn resolved(&self) -> String {
        match &self.action {
            Action::Run(invocation) => TextBuf::join(&invocation.words, " ").shown(),
            Action::File(file) => file.path.real.shown(),
            Action::Call | Action::Unknown(_) => self.typed.clone(),
        }
    }
}

impl Invocation {
    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.holds_as(name))
    }

    /// The last value of the option.
    pub fn value_of(&self, name: &str) -> Option<&Text> {
        self.flags.iter().rfind(|flag| flag.holds_as(name))?.value.as_deref()
    }

    /// The command as it is if all that is computed in it turns out empty, so that `rm -r${x}f` is seen as `rm -rf`.
    /// `None` if no text of it mixes what is computed with what is known.
    pub fn emptied(&self) -> Option<Self> {
        let origin_texts = self.input.origins.iter().filter_map(Origin::text);
        let mut texts = self.words.iter().chain(&self.assignments).chain(origin_texts).chain([&self.input.text]);
        texts.find(|text| text.is_computed() && text.has_known_part())?;
        let origins = self.input.origins.iter().map(Origin::emptied).collect();
        let operands =
            TextBuf::emptied_words(&Vec::from_iter(self.operands.iter().map(|operand| operand.text.clone())));
        Some(Self {
            words: TextBuf::emptied_words(&self.words),
            operands: operands.into_iter().map(|text| Operand { text, may_be_value: false }).collect(),
            assignments: self.assignments.iter().map(|assignment| assignment.emptied()).collect(),
            input: Word { origins, ..Word::new(self.input.text.emptied()) },
            open_flags: false,
            ..self.clone()
        })
    }
}

impl Flag {
    fn holds_as(&self, name: &str) -> bool {
        self.standing == Standing::On && self.names.iter().any(|own| own == name)
    }
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
        }
    }
}

impl FileAccess {
    /// An access to one file, by no program in particular.
    pub fn new(access: Access, path: FilePath) -> Self {
        Self {
            access,
            path,
            recursive: false,
            removes: access == Access::Delete,
            writer: None,
            writing: Writing::Replaces,
            reaches: Vec::new(),
        }
    }
}

impl FilePath {
    /// A path that is known to be real.
    pub fn real(path: &str) -> Self {
        Self { real: path.into(), alias: None, sketch: site::Sketch::of([path]) }
    }

    /// `text` seen from the real directory `base`.
    pub fn new(
        disk: &dyn Disk,
        base: impl AsRef<Text>,
        text: impl AsRef<Text>,
        follow_last: bool,
        links: &Links,
    ) -> Self {
        let real = site::resolve(disk, &base, &text, follow_last, links);
        let alias = Some(site::lexical(base, text)).filter(|alias| *alias != real);
        Self { sketch: site::Sketch::of(alias.iter().chain([&real]).map(|name| name.encoded())), real, alias }
    }

    /// The real path, then the alias.
    pub fn names(&self) -> impl Iterator<Item = &Text> {
        std::iter::once(&*self.real).chain(self.alias.as_deref())
    }
}
