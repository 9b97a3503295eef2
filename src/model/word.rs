//! Words as a program will receive them. What only running could tell is left as a hole in the text.

use crate::base::wildcard;

/// A hole that may hold anything. No argument can contain NUL, so it cannot be typed.
pub const ANY: char = '\0';
/// A hole that holds one plain name: no option, no `..`, no spaces.
pub const NAME: char = '\u{fdd0}';
/// A hole that holds digits.
pub const NUMBER: char = '\u{fdd1}';
/// A hole that holds the way down from a folder to something that a search found in it.
pub const BELOW: char = '\u{fdd2}';
pub const HOLES: [char; 4] = [ANY, NAME, NUMBER, BELOW];
pub const UNKNOWN_ORIGIN: &str = "?";

/// Text with holes, and where the holes come from. It stands for an argument, a variable's value or a stream.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// The commands (`gh auth token`) and environment variables (`$TOKEN`) that produced it.
    pub origins: Vec<String>,
    /// Its wildcards were not quoted, so it stands for the files that they match.
    pub globbed: bool,
}

impl Word {
    /// Enough for any real pipeline, and keeps a long one linear.
    const MOST_ORIGINS: usize = 32;

    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn any() -> Self {
        Self::from_origin(UNKNOWN_ORIGIN)
    }

    /// Unknown text from a command or a variable of the environment.
    pub fn from_origin(origin: impl Into<String>) -> Self {
        Self { text: ANY.into(), origins: vec![origin.into()], globbed: false }
    }

    /// Unknown text made from this.
    pub fn obscured(&self) -> Self {
        let mut unknown = Self::any();
        unknown.add_origins(&self.origins);
        unknown
    }

    pub fn join<'a>(words: impl IntoIterator<Item = &'a Word>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, word) in words.into_iter().enumerate() {
            joined.text.push_str(if position == 0 { "" } else { separator });
            joined.append(word);
        }
        joined
    }

    /// Other text with the same origins.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), origins: self.origins.clone(), globbed: self.globbed }
    }

    pub fn known(&self) -> Option<&str> {
        (!self.globbed && !has_holes(&self.text)).then_some(&self.text)
    }

    /// Whether nothing at all is known of the text.
    pub fn is_any(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|character| character == ANY)
    }

    pub fn is_number(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|digit| digit.is_ascii_digit() || digit == NUMBER)
    }

    pub fn append(&mut self, other: &Word) {
        self.text.push_str(&other.text);
        self.add_origins(&other.origins);
        self.globbed |= other.globbed;
    }

    pub fn add_origins(&mut self, origins: &[String]) {
        for origin in origins {
            if self.origins.len() < Self::MOST_ORIGINS && !self.origins.contains(origin) {
                self.origins.push(origin.clone());
            }
        }
    }
}

pub fn has_holes(text: &str) -> bool {
    is_computed(text) || (!text.is_ascii() && text.contains(HOLES))
}

pub fn is_computed(text: &str) -> bool {
    text.contains(ANY)
}

/// The text with its holes drawn for a person.
pub fn shown(text: &str) -> String {
    if !has_holes(text) {
        return text.into();
    }
    text.replace(ANY, "…").replace([NAME, NUMBER], "*").replace(BELOW, "**")
}

/// A shell glob as text with holes: `src/*.rs` has a hole for the name.
pub fn with_holes(glob: &str) -> String {
    let mut text = String::new();
    let mut rest = glob;
    while let Some(start) = rest.find(['*', '?', '[']) {
        let (plain, wildcard) = rest.split_at(start);
        let class_end = wildcard.strip_prefix('[').and_then(|class| class.find([']', '/']));
        text.push_str(plain);
        text.push(NAME);
        rest = wildcard
            .get(1 + class_end.filter(|end| wildcard.as_bytes().get(end + 1) == Some(&b']')).map_or(0, |end| end + 1)..)
            .unwrap_or_default();
    }
    text + rest
}

pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Whether filling the holes of `word` could give `text`.
pub fn could_be(word: &str, text: &str) -> bool {
    // What stands between two computed stretches may be a guess.
    match (word.split_once(ANY), word.rsplit_once(ANY)) {
        (Some((start, _)), Some((_, end))) => {
            wildcard::matches_pieces(start.split(HOLES).chain(end.split(HOLES)), text)
        }
        _ => wildcard::matches_pieces(word.split(HOLES), text),
    }
}
