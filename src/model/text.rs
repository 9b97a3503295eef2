//! Text with holes. What only running a command could tell, such as the value of `$x` in `/tmp/$x.log`, is a hole.
//!
//! [`Text`] and [`TextBuf`] are a pair like `Path` and `PathBuf`. Neither can be printed or handed to the system as it
//! is: [`Text::known`] gives a plain string only if there is no hole, and [`Text::shown`] draws the holes for a person.

use std::borrow::Borrow;
use std::ops::Deref;

use ref_cast::{RefCastCustom, ref_cast_custom};

use crate::base::wildcard;

/// What may stand in a hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    /// Anything at all. Text with such a hole is called *computed*.
    Any,
    /// One plain name, as `*` in `src/*.rs` gives: no option, no `..`, no blanks.
    Name,
    /// Digits, as `$$` gives.
    Number,
    /// The way down from a folder to something that a search such as `find` found in it.
    Below,
}

/// Inside, each hole is one character that no command can hold: NUL or a Unicode noncharacter. So text with holes can be
/// sliced, compared and parsed again (`eval "ls $x"`) as fast as any string.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, RefCastCustom)]
#[repr(transparent)]
pub struct Text(str);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextBuf(String);

const MARKS: [char; 4] = [Hole::Any.mark(), Hole::Name.mark(), Hole::Number.mark(), Hole::Below.mark()];
/// An unquoted `$x` may be any number of words. It becomes two holes that end one word and start the next.
const SPREAD: &str = "\0 \0";
/// These enclose a guess. See [`Text::to_guess`].
const GUESS_START: &str = "\0\n";
const GUESS_END: &str = "\n\0";

impl Hole {
    /// The character that stands for it in [`Text::encoded`].
    pub const fn mark(self) -> char {
        match self {
            Self::Any => '\0',
            Self::Name => '\u{fdd0}',
            Self::Number => '\u{fdd1}',
            Self::Below => '\u{fdd2}',
        }
    }

    pub fn is_mark(character: char) -> bool {
        MARKS.contains(&character)
    }
}

impl Text {
    /// Reads plain text, or a piece of what [`Self::encoded`] gave.
    #[ref_cast_custom]
    pub const fn new(encoded: &str) -> &Self;

    /// The text itself, if it has no hole.
    pub fn known(&self) -> Option<&str> {
        (!self.has_holes()).then_some(&self.0)
    }

    /// The text with a mark for each hole, for code that scans it. A mark equals no character that can be typed.
    pub fn encoded(&self) -> &str {
        &self.0
    }

    /// The text with its holes drawn for a person.
    pub fn shown(&self) -> String {
        if !self.has_holes() {
            return self.0.into();
        }
        let names = [Hole::Name.mark(), Hole::Number.mark()];
        self.0.replace(Hole::Any.mark(), "…").replace(names, "*").replace(Hole::Below.mark(), "**")
    }

    pub fn has_holes(&self) -> bool {
        self.is_computed() || (!self.0.is_ascii() && self.0.contains(MARKS))
    }

    /// Whether it has a hole that may hold anything.
    pub fn is_computed(&self) -> bool {
        self.contains(Hole::Any)
    }

    /// Whether anything is known of it. False for an empty text too.
    pub fn has_known_part(&self) -> bool {
        self.0.contains(|character| character != Hole::Any.mark())
    }

    /// Whether nothing at all is known of it.
    pub fn is_any(&self) -> bool {
        !self.is_empty() && !self.has_known_part()
    }

    pub fn is_number(&self) -> bool {
        !self.is_empty() && self.0.chars().all(|digit| digit.is_ascii_digit() || digit == Hole::Number.mark())
    }

    /// Whether filling its holes could give `other`.
    pub fn could_be(&self, other: &str) -> bool {
        match self.around_computed() {
            // The text between two holes may be only a guess (see `to_guess`), so just the start and the end are
            // compared.
            Some((start, end)) => wildcard::matches_pieces(start.0.split(MARKS).chain(end.0.split(MARKS)), other),
            None => wildcard::matches_pieces(self.0.split(MARKS), other),
        }
    }

    pub fn starts_with_hole(&self) -> bool {
        self.starts_with(MARKS)
    }

    /// What stands before the first computed stretch and after the last. `None` if nothing is computed.
    pub fn around_computed(&self) -> Option<(&Self, &Self)> {
        let ((start, _), (_, end)) = (self.0.split_once(Hole::Any.mark())?, self.0.rsplit_once(Hole::Any.mark())?);
        Some((Self::new(start), Self::new(end)))
    }

    /// The text with `filling` in every hole.
    pub fn filled_with(&self, filling: &str) -> String {
        self.0.replace(MARKS, filling)
    }

    /// The text as it is if all that is computed in it turns out empty.
    pub fn emptied(&self) -> TextBuf {
        TextBuf(self.0.replace(SPREAD, "").replace(Hole::Any.mark(), ""))
    }

    /// The text as an unquoted word. A variable's value may hold blanks, so each computed stretch gets one, at which
    /// the word is later split.
    pub fn spread(&self) -> TextBuf {
        TextBuf(self.0.replace(Hole::Any.mark(), SPREAD))
    }

    /// Unknown text that may well hold this in some form, like the output of `echo 'DROP TABLE t' | sort`. Deny rules can
    /// still find it there, but nothing may rely on it.
    pub fn to_guess(&self) -> TextBuf {
        TextBuf([GUESS_START, &self.0, GUESS_END].concat())
    }

    pub fn is_guess(&self) -> bool {
        self.starts_with(GUESS_START) && self.ends_with(GUESS_END)
    }

    pub fn holds_guess(&self) -> bool {
        self.contains(GUESS_START) && self.contains(GUESS_END)
    }
}

/// The usual operations on strings. They look at what is known: a hole equals only a hole of its kind.
impl Text {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, needle: impl Needle) -> bool {
        needle.occurs_in(&self.0)
    }

    pub fn starts_with(&self, needle: impl Needle) -> bool {
        self.strip_prefix(needle).is_some()
    }

    pub fn ends_with(&self, needle: impl Needle) -> bool {
        self.strip_suffix(needle).is_some()
    }

    pub fn strip_prefix(&self, needle: impl Needle) -> Option<&Self> {
        needle.strip_from_start(&self.0).map(Self::new)
    }

    pub fn strip_suffix(&self, needle: impl Needle) -> Option<&Self> {
        needle.strip_from_end(&self.0).map(Self::new)
    }

    pub fn trim_end_matches(&self, character: char) -> &Self {
        Self::new(self.0.trim_end_matches(character))
    }

    pub fn split(&self, separator: char) -> impl DoubleEndedIterator<Item = &Self> + Clone {
        self.0.split(separator).map(Self::new)
    }

    pub fn split_once(&self, separator: char) -> Option<(&Self, &Self)> {
        self.0.split_once(separator).map(|(before, after)| (Self::new(before), Self::new(after)))
    }

    pub fn rsplit_once(&self, separator: char) -> Option<(&Self, &Self)> {
        self.0.rsplit_once(separator).map(|(before, after)| (Self::new(before), Self::new(after)))
    }

    pub fn lines(&self) -> impl Iterator<Item = &Self> {
        self.0.lines().map(Self::new)
    }

    /// The last name of a path.
    pub fn base_name(&self) -> &Self {
        let path = self.trim_end_matches('/');
        path.rsplit_once('/').map_or(path, |(_, name)| name)
    }
}

impl TextBuf {
    pub fn join(texts: impl IntoIterator<Item: AsRef<Text>>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, text) in texts.into_iter().enumerate() {
            joined.push(if position == 0 { "" } else { separator });
            joined.push(text);
        }
        joined
    }

    /// A command's words as they are if all that is computed in them turns out empty. `--for${x}ce` is then one word again.
    pub fn emptied_words(words: &[Self]) -> Vec<Self> {
        let is_one_word = |left: &Self, right: &Self| left.ends_with(Hole::Any) && right.starts_with(Hole::Any);
        words.chunk_by(is_one_word).map(|pieces| Self::join(pieces, "").emptied()).collect()
    }

    /// A shell glob with a hole for each wildcard: what `src/*.rs` names when its files cannot be listed.
    pub fn from_glob(glob: &Text) -> Self {
        let (mut text, mut rest) = (Self::default(), glob.encoded());
        while let Some(start) = rest.find(['*', '?', '[']) {
            let (plain, wildcard) = rest.split_at(start);
            let class = wildcard.strip_prefix('[').and_then(|class| class.split_once(']'));
            text = text + plain + Hole::Name;
            rest = match class {
                Some((members, after)) if !members.contains('/') => after,
                _ => wildcard.get(1..).unwrap_or_default(),
            };
        }
        text + rest
    }

    pub fn push(&mut self, more: impl AsRef<Text>) {
        self.0.push_str(more.as_ref().encoded());
    }
}

/// What text can be searched for: a string, a character, a hole, or any of several.
pub trait Needle {
    fn occurs_in(self, encoded: &str) -> bool;
    fn strip_from_start(self, encoded: &str) -> Option<&str>;
    fn strip_from_end(self, encoded: &str) -> Option<&str>;
}

macro_rules! needle {
    ($([$($generics:tt)*] $type:ty, $as_pattern:expr;)*) => {$(
        impl<$($generics)*> Needle for $type {
            fn occurs_in(self, encoded: &str) -> bool {
                encoded.contains($as_pattern(self))
            }

            fn strip_from_start(self, encoded: &str) -> Option<&str> {
                encoded.strip_prefix($as_pattern(self))
            }

            fn strip_from_end(self, encoded: &str) -> Option<&str> {
                encoded.strip_suffix($as_pattern(self))
            }
        }
    )*};
}

needle! {
    [] &str, std::convert::identity;
    [] char, std::convert::identity;
    [const N: usize] [char; N], std::convert::identity;
    [] &Text, Text::encoded;
    [] Hole, Hole::mark;
    [const N: usize] [Hole; N], |holes: [Hole; N]| holes.map(Hole::mark);
}

impl Deref for TextBuf {
    type Target = Text;

    fn deref(&self) -> &Text {
        Text::new(&self.0)
    }
}

impl Borrow<Text> for TextBuf {
    fn borrow(&self) -> &Text {
        self
    }
}

impl<T: AsRef<Text>> std::ops::Add<T> for TextBuf {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.push(more);
        self
    }
}

impl Default for &Text {
    fn default() -> Self {
        Text::new("")
    }
}

impl AsRef<Text> for Text {
    fn as_ref(&self) -> &Text {
        self
    }
}

impl AsRef<Text> for TextBuf {
    fn as_ref(&self) -> &Text {
        self
    }
}

impl AsRef<Text> for str {
    fn as_ref(&self) -> &Text {
        Text::new(self)
    }
}

impl AsRef<Text> for String {
    fn as_ref(&self) -> &Text {
        Text::new(self)
    }
}

impl AsRef<Text> for Hole {
    fn as_ref(&self) -> &Text {
        Text::new(match self {
            Self::Any => "\0",
            Self::Name => "\u{fdd0}",
            Self::Number => "\u{fdd1}",
            Self::Below => "\u{fdd2}",
        })
    }
}

impl<T: AsRef<Text> + ?Sized> From<&T> for TextBuf {
    fn from(text: &T) -> Self {
        Self(text.as_ref().0.into())
    }
}

impl From<String> for TextBuf {
    fn from(encoded: String) -> Self {
        Self(encoded)
    }
}

impl From<Hole> for TextBuf {
    fn from(hole: Hole) -> Self {
        Self::from(&hole)
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.0 == *other
    }
}

impl PartialEq<&str> for TextBuf {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_with_any_kind_of_hole_is_not_known() {
        assert_eq!(Text::new("/tmp/é").known(), Some("/tmp/é"));
        for (hole, shown) in [(Hole::Any, "/…"), (Hole::Name, "/*"), (Hole::Number, "/*"), (Hole::Below, "/**")] {
            let text = TextBuf::from("/") + hole;
            assert_eq!((text.known(), text.shown().as_str()), (None, shown));
            assert!(text.ends_with(hole));
            assert_eq!(text.is_computed(), hole == Hole::Any);
        }
    }

    #[test]
    fn emptying_undoes_spreading() {
        assert_eq!((TextBuf::from("--for") + Hole::Any + "ce").spread().emptied(), "--force");
    }

    #[test]
    fn each_wildcard_of_a_glob_is_one_hole() {
        for (glob, shown) in [("src/*.rs", "src/*.rs"), ("a[0-9]?", "a**"), ("[a/b]", "*a/b]")] {
            assert_eq!(TextBuf::from_glob(Text::new(glob)).shown(), shown);
        }
    }
}
