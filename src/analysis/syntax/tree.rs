//! The syntax tree. A word is a list of typed pieces, so that quoting survives.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

pub type Span = Range<usize>;

#[derive(Clone, Debug)]
pub struct Doubt {
    pub at: usize,
    pub reason: String,
}

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub span: Span,
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

/// One branch of a `case`.
#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<WrittenWord>,
    pub body: List,
    /// It ends in `;&` or `;;&`, so later arms may run too.
    pub goes_on: bool,
}

#[derive(Debug)]
pub enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<WrittenWord>,
    },
    Subshell(List),
    Group(List),
    If {
        branches: Vec<(List, List)>,
        otherwise: List,
    },
    /// `while` and `until`.
    While {
        condition: List,
        body: List,
    },
    /// Without `words` it goes over the positional parameters.
    For {
        name: String,
        words: Option<Vec<WrittenWord>>,
        body: List,
        select: bool,
    },
    ArithmeticFor {
        header: Vec<Piece>,
        body: List,
    },
    Case {
        subject: WrittenWord,
        arms: Vec<Arm>,
    },
    Arithmetic(Vec<Piece>),
    /// The words between `[[` and `]]`.
    Test(Vec<WrittenWord>),
    Function {
        name: String,
        body: Rc<Command>,
    },
    Coprocess(Box<Command>),
}

#[derive(Debug)]
pub struct Assignment {
    pub span: Span,
    pub name: String,
    pub subscript: Option<Vec<Piece>>,
    pub appends: bool,
    pub value: Vec<Piece>,
}

#[derive(Debug)]
pub struct Redirect {
    pub span: Span,
    /// The digits, or the name in `{name}`, before the operator.
    pub descriptor: Option<String>,
    pub target: Target,
}

#[derive(Debug)]
pub enum Target {
    Read(WrittenWord),
    Write(WrittenWord),
    Append(WrittenWord),
    ReadWrite(WrittenWord),
    /// `<&`
    CopyInput(WrittenWord),
    /// `>&`, which writes a file when its word is no descriptor.
    CopyOutput(WrittenWord),
    HereString(WrittenWord),
    /// Filled in when the parser reaches the end of the line.
    HereDoc(Rc<OnceCell<HereDoc>>),
}

#[derive(Debug)]
pub struct HereDoc {
    pub span: Span,
    pub text: String,
    pub expands: bool,
}

#[derive(Debug)]
pub struct WrittenWord {
    pub span: Span,
    pub pieces: Vec<Piece>,
}

#[derive(Debug)]
pub enum Piece {
    /// Unquoted text, in which braces, tildes and wildcards are live.
    Bare(String),
    Quoted(String),
    Parameter {
        parameter: Box<Parameter>,
        quoted: bool,
    },
    Substitution {
        body: List,
        quoted: bool,
    },
    /// The body is unescaped but not parsed, since bash too parses it only when it runs.
    Backticks {
        body: String,
        span: Span,
        quoted: bool,
    },
    /// `<(…)` and `>(…)`.
    Process {
        body: List,
        writes: bool,
    },
    Arithmetic(Vec<Piece>),
    /// The elements of `name=(…)`, each with its subscript.
    Array(Vec<(Option<Vec<Piece>>, WrittenWord)>),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub subscript: Option<Vec<Piece>>,
    pub operation: Operation,
}

#[derive(Debug)]
pub enum Operation {
    Value,
    Length,
    /// `${!name[@]}` and `${!prefix*}`.
    Names,
    /// `${!name}`, with nothing more.
    Indirect,
    /// `-`, `=`, `?` or `+`; with a `colon`, empty counts as unset.
    Fallback {
        operator: u8,
        colon: bool,
        operand: Vec<Piece>,
    },
    /// `#`, `##`, `%` and `%%`.
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Vec<Piece>,
    },
    /// `:offset:length`, which are arithmetic.
    Slice(Vec<Piece>),
    /// Replacement, case changes and quoting.
    Rewrite(Vec<Piece>),
}

impl WrittenWord {
    /// The text of a word that has no quotes and no expansions.
    pub fn bare(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// The text of a word that has no expansions, with its quotes removed.
    pub fn literal(&self) -> Option<String> {
        self.pieces.iter().map(Piece::text).collect()
    }
}

impl Piece {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Bare(text) | Self::Quoted(text) => Some(text),
            _ => None,
        }
    }
}
