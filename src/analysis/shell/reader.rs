//! The reader's own bookkeeping: the parts so far, the text being read, and the limits.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::Author;
use super::files::Changes;
use super::nested::{Function, Trap};
use super::state::{Directory, POSITIONAL, State};
use crate::analysis::programs::Catalog;
use crate::analysis::syntax::{Doubt, Span};
use crate::base::limits::{self, Limit};
use crate::model::parts::{Action, Part, Scrutiny};
use crate::model::site::Site;
use crate::model::word::{self, NAME, Word};

pub struct Reader<'a> {
    pub site: &'a Site,
    pub catalog: &'a Catalog,
    pub author: Author,
    pub parts: Vec<Part>,
    /// The state if the last command succeeded.
    pub state: State,
    pub source: Source,
    /// The standard input of the command being read.
    pub input: Rc<Word>,
    /// The states in which `break`, `continue` or `return` left the innermost loop or function.
    pub jumped: Option<State>,
    pub functions: BTreeMap<String, Vec<Function>>,
    /// The functions and scripts being read, outermost first.
    pub running: Vec<String>,
    /// For each function being read, the variables that it has declared.
    pub locals: Vec<Vec<String>>,
    pub read_only: HashSet<String>,
    pub traps: Vec<Trap>,
    pub changes: Changes,
    depth: usize,
    spent: Cell<usize>,
    exceeded: Cell<Option<&'static Limit>>,
}

/// A text that is being read: the request's command, or code found inside it.
#[derive(Clone)]
pub struct Source {
    pub text: Rc<str>,
    pub place: Place,
    pub scrutiny: Scrutiny,
}

/// Where a text stands in the request's command.
#[derive(Clone)]
pub enum Place {
    /// Byte for byte, from this offset.
    At(usize),
    /// Somewhere in this span, under quotes or behind a file's name.
    Within(Span),
}

impl Source {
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
    pub fn new(command: &str, site: &'a Site, catalog: &'a Catalog, author: Author) -> Self {
        let directories = [Directory { real: site.cwd.clone(), logical: site.cwd.clone() }].into();
        Self {
            site,
            catalog,
            author,
            parts: Vec::new(),
            state: State { variables: Rc::default(), directories, printed: None, reachable: true },
            source: Source { text: command.into(), place: Place::At(0), scrutiny: Scrutiny::Full },
            input: Rc::new(Word::any()),
            jumped: None,
            functions: BTreeMap::new(),
            running: Vec::new(),
            locals: Vec::new(),
            read_only: HashSet::new(),
            traps: Vec::new(),
            changes: Changes::default(),
            depth: 0,
            spent: Cell::new(0),
            exceeded: Cell::new(None),
        }
    }

    pub fn read(mut self, args: &[&str]) -> Vec<Part> {
        if self.source.text.len() > limits::SIZE.most {
            self.exceed(&limits::SIZE);
            return self.into_parts();
        }
        if args.iter().chain([&&*self.source.text]).any(|text| word::has_holes(text)) {
            self.unknown(&(0..0), "the command holds NUL or a Unicode noncharacter");
        }
        self.state.set("HOME", [Word::new(&self.site.home)]);
        self.state.set("USER", [Word::new(NAME)]);
        if let Some(tmpdir) = &self.site.tmpdir {
            self.state.set("TMPDIR", [Word::new(tmpdir)]);
        }
        self.set_arguments(&args.iter().copied().map(Word::new).collect::<Vec<_>>());
        self.whole_source();
        self.finish_shell(0);
        self.uncalled_functions();
        self.into_parts()
    }

    /// Even in a script a limit needs a person, since the rest of the command goes unread.
    fn into_parts(mut self) -> Vec<Part> {
        if let Some(limit) = self.exceeded.get() {
            let (typed, action) = ("the rest of the command".into(), Action::Unknown(limit.exceeded()));
            self.parts.push(Part { span: 0..0, typed, scrutiny: Scrutiny::Full, action });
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
            self.exceed(&limits::PARTS);
        }
        // Its text is also matched, masked and shown.
        if self.spend(4 * span.len()) {
            let (typed, scrutiny) = (word::shown(self.source.typed(span)), scrutiny.min(self.source.scrutiny));
            self.parts.push(Part { span: self.source.in_command(span), typed, scrutiny, action });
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

    /// Counts work against the limit on expansion. False once any limit is passed.
    pub fn spend(&self, bytes: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(bytes).saturating_add(limits::STEP));
        self.within(&limits::EXPANSION, self.spent.get())
    }

    /// Stops the reading if `count` is past `limit`. False once any limit is passed.
    pub fn within(&self, limit: &'static Limit, count: usize) -> bool {
        if count > limit.most {
            self.exceed(limit);
        }
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.exceeded.get().is_some()
    }

    /// Runs a step that can contain itself, unless a limit is passed.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= limits::NESTING.most {
            self.exceed(&limits::NESTING);
        }
        // Branches copy and compare the variables, so each step costs more when there are many.
        self.spend(self.state.weight()).then(|| {
            self.depth += 1;
            let result = step(self);
            self.depth -= 1;
            result
        })
    }

    pub fn exceed(&self, limit: &'static Limit) {
        self.exceeded.set(self.exceeded.get().or(Some(limit)));
    }
}
