//! Words as a program will receive them: text with holes, and where that text comes from.

use std::borrow::Cow;
use std::rc::Rc;

use super::reach::Listing;
use super::text::{Hole, Text, TextBuf};

/// An argument, the value of a variable, or what flows through a pipe.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: TextBuf,
    /// What produced it. Rules use this to see that a secret reaches `curl`, or that a download reaches `sh`.
    pub origins: Vec<Origin>,
    /// Its wildcards were not quoted, so it stands for the files that they match.
    pub globbed: bool,
}

/// Where some text comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Unknown,
    /// The variable of the environment with this name.
    Variable(String),
    /// The content of the file at this real path.
    File(TextBuf),
    /// The output of a program, which is given with its first operands: `gh auth token`.
    Output(TextBuf),
    /// The paths that a program such as `find` prints.
    Listing(Rc<Listing>),
}

impl Origin {
    /// What the patterns of `fed_by` and `code_from` are matched against.
    pub fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Unknown | Self::Listing(_) => "?".into(),
            Self::Variable(name) => format!("${name}").into(),
            Self::File(path) => format!("< {}", path.encoded()).into(),
            Self::Output(command) => command.encoded().into(),
        }
    }

    pub fn file(&self) -> Option<&Text> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// The path or the command, which may have holes of its own.
    pub fn text(&self) -> Option<&TextBuf> {
        match self {
            Self::File(text) | Self::Output(text) => Some(text),
            Self::Unknown | Self::Variable(_) | Self::Listing(_) => None,
        }
    }

    /// See [`Text::emptied`].
    pub fn emptied(&self) -> Self {
        match self {
            Self::File(path) => Self::File(path.emptied()),
            Self::Output(command) => Self::Output(command.emptied()),
            Self::Unknown | Self::Variable(_) | Self::Listing(_) => self.clone(),
        }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self, Self::Variable(_))
    }
}

impl Word {
    /// Enough for any real pipeline, and keeps a long one linear.
    const MOST_ORIGINS: usize = 32;

    pub fn new(text: impl Into<TextBuf>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn any() -> Self {
        Self::from_origin(Origin::Unknown)
    }

    /// Text of which only the origin is known.
    pub fn from_origin(origin: Origin) -> Self {
        Self { text: Hole::Any.into(), origins: vec![origin], globbed: false }
    }

    /// Unknown text with the same origins as this word, such as the output of a filter that it is piped through.
    pub fn obscured(&self) -> Self {
        let mut unknown = Self::any();
        unknown.add_origins(&self.origins);
        unknown
    }

    pub fn join<'a>(words: impl IntoIterator<Item = &'a Word>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, word) in words.into_iter().enumerate() {
            joined.text.push(if position == 0 { "" } else { separator });
            joined.append(word);
        }
        joined
    }

    /// Other text with the same origins.
    pub fn with_text(&self, text: impl Into<TextBuf>) -> Self {
        Self { text: text.into(), origins: self.origins.clone(), globbed: self.globbed }
    }

    /// The word as a plain string, if it has no hole and no wildcard that bash would expand.
    pub fn known(&self) -> Option<&str> {
        self.text.known().filter(|_| !self.globbed)
    }

    /// Whether nothing at all is known of the text.
    pub fn is_any(&self) -> bool {
        self.text.is_any()
    }

    pub fn is_number(&self) -> bool {
        self.text.is_number()
    }

    /// Whether all that is unknown in it is the value that the environment gives the variable `name`.
    pub fn comes_only_from(&self, name: &str) -> bool {
        matches!(self.origins.as_slice(), [Origin::Variable(only)] if only == name)
    }

    /// The listings that this word is a path of, as `$f` is in `for f in $(find src)`. A word that was changed on the
    /// way, such as `$f.bak`, has none. Nor has one with so many origins that some may have been dropped.
    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        let is_complete = self.origins.len() < Self::MOST_ORIGINS;
        self.origins.iter().filter_map(move |origin| match origin {
            Origin::Listing(listing) if is_complete && listing.stand_ins.contains(&self.text) => Some(&**listing),
            _ => None,
        })
    }

    pub fn append(&mut self, other: &Word) {
        self.text.push(&other.text);
        self.add_origins(&other.origins);
        self.globbed |= other.globbed;
    }

    pub fn add_origins(&mut self, origins: &[Origin]) {
        for origin in origins {
            if self.origins.len() < Self::MOST_ORIGINS && !self.origins.contains(origin) {
                self.origins.push(origin.clone());
            }
        }
    }
}

pub fn base_name(path: &str) -> &str {
    Text::new(path).base_name().encoded()
}
