//! The reader: where it stands in the text, what it knows of the shell there, and the parts that it has found.
//!
//! It holds bash's semantics alone. The disk is behind a [`FileView`], the limits are in a [`Budget`], and what a program's
//! arguments mean comes from `programs`.

use std::collections::HashSet;
use std::rc::Rc;

use super::Author;
use super::functions::Functions;
use super::launch::Launch;
use super::state::{POSITIONAL, State};
use super::traps::Trap;
use crate::analysis::budget::Budget;
use crate::analysis::file_view::FileView;
use crate::analysis::git;
use crate::analysis::programs::Catalog;
use crate::analysis::recipes::Step;
use crate::analysis::syntax::{Doubt, Span};
use crate::base::limits;
use crate::model::parts::{Action, Part, Scrutiny};
use crate::model::recipe::RecipeLine;
use crate::model::site::{Dialect, Site};
use crate::model::text::{Text, TextBuf};
use crate::model::word::Word;

pub struct Reader<'a> {
    pub site: &'a Site,
    pub catalog: &'a Catalog,
    pub author: Author,
    pub budget: &'a Budget,
    pub files: FileView<'a>,
    pub parts: Vec<Part>,
    pub source: Snippet,
    /// The state if the last command succeeded.
    pub state: State,
    /// The states in which `break`, `continue` or `return` left the innermost loop or function.
    pub jumped: Option<State>,
    /// The standard input of the command being read.
    pub input: Rc<Word>,
    /// What the latest process substitution prints.
    pub last_pipe: Word,
    pub functions: Functions,
    /// The real paths of the scripts being read, outermost first.
    pub open_scripts: Vec<TextBuf>,
    /// The recipes being read, outermost first.
    pub open_steps: Vec<Step>,
    /// How many arms of `case` were passed over so far.
    pub skipped_arms: usize,
    /// An output was made a copy of a descriptor that is computed, as by `>&$log`.
    pub has_computed_output: bool,
    pub read_only: HashSet<String>,
    /// The variables that were given a list. Kept only where the shell may be zsh.
    pub arrays: HashSet<String>,
    /// The variables that the text has exported, and whether `set -a` exports all.
    pub exported: HashSet<String>,
    pub exports_all: bool,
    pub traps: Vec<Trap>,
    /// A loop or a background job may run a part before one that was read earlier.
    pub is_unordered: bool,
}

/// A text that is being read: the request's command, or code found inside it.
#[derive(Clone)]
pub struct Snippet {
    /// Encoded, since code such as that of `eval "ls $x"` has holes.
    pub text: Rc<str>,
    pub place: Place,
    pub dialect: Dialect,
    pub scrutiny: Scrutiny,
    pub recipe: Option<Rc<RecipeLine>>,
}

/// Where a text stands in the request's command.
#[derive(Clone)]
pub enum Place {
    /// Byte for byte, from this offset.
    At(usize),
    /// Somewhere in this span, under quotes or behind a file's name.
    Within(Span),
}

impl Snippet {
    pub fn typed(&self, span: &Span) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    pub fn in_command(&self, span: &Span) -> Span {
        match &self.place {
            Place::At(offset) => offset + span.start..offset + span.end,
            Place::Within(outer) => outer.clone(),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(command: &str, site: &'a Site, catalog: &'a Catalog, author: Author, budget: &'a Budget) -> Self {
        Self {
            site,
            catalog,
            author,
            budget,
            files: FileView::new(site, budget),
            parts: Vec::new(),
            source: Snippet {
                text: command.into(),
                place: Place::At(0),
                dialect: site.dialect,
                scrutiny: Scrutiny::Full,
                recipe: None,
            },
            state: State::at_start(site),
            jumped: None,
            input: Rc::new(Word::any()),
            last_pipe: Word::default(),
            functions: Functions::default(),
            open_scripts: Vec::new(),
            open_steps: Vec::new(),
            skipped_arms: 0,
            has_computed_output: false,
            read_only: HashSet::new(),
            arrays: HashSet::new(),
            exported: HashSet::new(),
            exports_all: false,
            traps: Vec::new(),
            is_unordered: false,
        }
    }

    /// Reads the command as shell text that has `args` as `$0`, `$1` and so on.
    pub fn read(self, args: &[&str]) -> Vec<Part> {
        self.read_with(args, |reader, args| {
            reader.set_arguments(&args);
            reader.whole_source();
        })
    }

    /// Reads a program that is started with `argv`. No word is expanded, and no builtin or keyword applies.
    pub fn read_argv(self, argv: &[&str]) -> Vec<Part> {
        self.read_with(argv, |reader, words| {
            let span = 0..reader.source.text.len();
            let spans = vec![span.clone(); words.len()];
            reader.launch(Launch { in_shell: false, ..Launch::new(words, spans, span) });
        })
    }

    fn read_with(mut self, args: &[&str], start: impl FnOnce(&mut Self, Vec<Word>)) -> Vec<Part> {
        if !self.budget.within(&limits::SIZE, self.source.text.len()) {
            return self.into_parts();
        }
        if args.iter().chain([&&*self.source.text]).any(|text| Text::new(text).has_holes()) {
            self.unknown(&(0..0), "the command holds NUL or a Unicode noncharacter");
        }
        start(&mut self, args.iter().copied().map(Word::new).collect());
        self.finish_shell(0);
        self.uncalled_functions(0);
        git::add_state(&mut self.parts, &self.source.text, self.is_unordered, self.site);
        self.into_parts()
    }

    /// Even in a script a limit needs a person, since the rest of the command goes unread.
    fn into_parts(mut self) -> Vec<Part> {
        if let Some(limit) = self.budget.exceeded() {
            let (typed, action) = ("the rest of the command".into(), Action::Unknown(limit.exceeded()));
            self.parts.push(Part { span: 0..0, typed, scrutiny: Scrutiny::Full, action, recipe: None, loss: None });
        }
        self.parts
    }

    /// Sets `$0` and the positional parameters.
    pub fn set_arguments(&mut self, args: &[Word]) {
        self.state.set("0", [args.first().cloned().unwrap_or_else(|| Word::new("bash"))]);
        self.state.set(POSITIONAL, args.get(1..).unwrap_or_default());
    }

    /// Adds a part, and gives its position.
    pub fn add(&mut self, span: &Span, scrutiny: Scrutiny, action: Action) -> usize {
        if self.parts.len() >= limits::PARTS.most {
            self.budget.exceed(&limits::PARTS);
        }
        // The part's text is copied here, and later matched, masked and shown.
        if self.budget.spend(4 * span.len()) {
            let (typed, scrutiny) = (Text::new(self.source.typed(span)).shown(), scrutiny.min(self.source.scrutiny));
            self.parts.push(Part {
                span: self.source.in_command(span),
                typed,
                scrutiny,
                action,
                recipe: self.source.recipe.clone(),
                loss: None,
            });
        }
        self.parts.len().saturating_sub(1)
    }

    pub fn unknown(&mut self, span: &Span, reason: impl Into<String>) {
        self.add(span, Scrutiny::Full, Action::Unknown(reason.into()));
    }

    /// Notes a doubt of the parser against the line that it arose on.
    pub fn doubt(&mut self, doubt: Option<Doubt>) {
        let Some(Doubt { at, reason }) = doubt else { return };
        let text = self.source.text.trim_end();
        let (before, after) = text.split_at_checked(at).unwrap_or((text, ""));
        let line =
            before.rfind('\n').map_or(0, |newline| newline + 1)..before.len() + after.find('\n').unwrap_or(after.len());
        self.unknown(&line, reason);
    }

    /// Runs a step that can contain itself, unless a limit is passed.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        // Branches copy and compare the variables, so each step costs more when there are many.
        self.budget.nested(self.state.weight(), || step(self))
    }
}
