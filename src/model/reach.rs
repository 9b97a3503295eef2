//! The files that a read reaches without naming them: those in a folder, a long glob or another program's list.
//!
//! The analysis only describes them. Which of them matter depends on the policy, so the walk waits for the verdict.

use std::rc::Rc;

use super::schema::{GlobStyle, Syntax};
use super::site::FileKind;
use super::text::TextBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    /// The real path at which the first program starts.
    pub root: String,
    /// The root as the command spells it, which tests such as `find -path` see.
    pub typed: String,
    /// One for each program in `find . | xargs grep x`. Each starts from what the one before it took.
    pub stages: Vec<Rc<Selection>>,
    pub purpose: Purpose,
    /// A wildcard found the root, so the command did not single it out.
    pub by_wildcard: bool,
}

/// What becomes of the files' content.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// It is printed, packed or sent.
    Show,
    /// The tree is copied to this real path, or with `keeps_name` into it.
    Copy { to: String, keeps_name: bool },
    /// It is printed where it differs from the tree at this real path.
    Compare { with: String },
}

/// The paths that a program such as `find` prints from one starting point.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// The real paths are not known during the analysis, so the program is taken to print these texts with holes, such
    /// as `src/**/*.py`.
    pub stand_ins: Vec<TextBuf>,
    pub root: TextBuf,
    pub is_root_globbed: bool,
    pub stages: Vec<Rc<Selection>>,
}

/// Which entries one program takes from a starting point. The default takes every file, at any depth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The starting point is at depth 0.
    pub most_depth: Option<usize>,
    pub least_depth: usize,
    /// It takes folders and links as well as files, as `find` does.
    pub takes_any_kind: bool,
    pub follows_links: bool,
    pub skips_hidden: bool,
    /// It takes only what git tracks.
    pub skips_untracked: bool,
    /// The files in which it looks for paths to ignore, the weakest first.
    pub ignore_files: Vec<String>,
    /// The first that matches an entry decides.
    pub filters: Vec<Filter>,
    /// A file that no filter matches is left out.
    pub needs_filter: bool,
    /// A glob of the shell, cut at its slashes: for `src/*/*.rs`, the names at depth 1 must match `*`, and those at
    /// depth 2 `*.rs`.
    pub steps: Vec<String>,
    pub expression: Option<Test>,
    /// What a file's name, its printed path or a line in it must match.
    pub name: Option<Search>,
    pub path: Option<Search>,
    pub content: Option<Search>,
    /// How to tell the program to leave out the file named `{}`.
    pub leave_out: Option<String>,
    /// The option in `leave_out` holds only for the operands after it, so it must be put before them.
    pub is_positional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub glob: String,
    pub style: GlobStyle,
    /// The one kind of entry that it is about, if not all.
    pub kind: Option<FileKind>,
    pub choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Skip,
    /// Take it even if it is hidden.
    Keep,
    /// Take it even if it is hidden or ignored.
    Force,
}

/// An expression of `find`.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Name {
        glob: String,
        ignores_case: bool,
    },
    Path {
        glob: String,
        ignores_case: bool,
    },
    Regex(Search),
    Kind(FileKind),
    Prune,
    /// The point at which `find` prints the entry or passes it to a command.
    Take,
    True,
    /// A test that names alone cannot answer, such as `-mtime`.
    Unknown,
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// The patterns of a search, of which a line must match one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    pub patterns: Vec<String>,
    pub syntax: Syntax,
    pub ignores_case: bool,
    pub whole_words: bool,
    pub whole_lines: bool,
    pub is_inverted: bool,
    pub spans_lines: bool,
}

impl Reach {
    pub fn new(root: &str, typed: &str) -> Self {
        Self { root: root.into(), typed: typed.into(), stages: Vec::new(), purpose: Purpose::Show, by_wildcard: false }
    }
}

impl Selection {
    /// The selection of a program such as `cat`, which reads only the files that it is given.
    pub fn of_operands() -> Self {
        Self { most_depth: Some(0), ..Self::default() }
    }

    pub fn nothing() -> Self {
        Self { least_depth: 1, ..Self::of_operands() }
    }

    /// This selection as a program's own settings file might widen it, for example to hidden and ignored files.
    pub fn widened(&self) -> Self {
        let content = self.content.clone().filter(|search| !search.is_inverted);
        let content = content.map(|search| Search { ignores_case: true, ..search });
        Self { follows_links: true, skips_hidden: false, ignore_files: Vec::new(), content, ..self.clone() }
    }

    pub fn enters_folders(&self) -> bool {
        self.most_depth != Some(0)
    }
}

impl Listing {
    /// The same paths after they have passed one more program.
    pub fn followed_by(&self, stage: &Rc<Selection>) -> Self {
        let mut longer = self.clone();
        longer.stages.push(Rc::clone(stage));
        longer
    }
}
