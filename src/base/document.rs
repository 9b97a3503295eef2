//! Errors that point at a line of a file.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::display;

const LARGEST_FILE: u64 = 16 << 20;

/// A text that a person wrote, and what to call it in an error.
#[derive(Clone, Debug)]
pub struct Document {
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        let read = File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        let length = read.with_context(|| format!("cannot read {name}"))?;
        ensure!(length as u64 <= LARGEST_FILE, "{name} is past vetsh's limit of {LARGEST_FILE} bytes in such a file");
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
            anyhow!("{name}:{line}: this is not UTF-8; save the file in that encoding")
        })?;
        Ok(Self { name, text })
    }

    /// `None` if there is no such file, which costs one failed open.
    pub fn read_if_present(path: &Path) -> Result<Option<Self>> {
        match Self::read(path) {
            Err(error) if error.downcast_ref().is_some_and(is_absence) => Ok(None),
            read => read.map(Some),
        }
    }

    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| self.toml_error(&error))
    }

    /// Parses a format whose optional `version` key must be `known`.
    pub fn parse_versioned<T: DeserializeOwned>(&self, known: u32) -> Result<T> {
        self.decode(self.versioned_table(known)?)
    }

    /// The first half of [`Self::parse_versioned`], for a format whose table is changed before it is decoded.
    pub fn versioned_table(&self, known: u32) -> Result<Spanned<DeTable<'_>>> {
        let table = DeTable::parse(&self.text).map_err(|error| self.toml_error(&error))?;
        // A newer file may well have keys that are unknown here; its version is the better thing to report.
        if let Some(version) = table.get_ref().get("version")
            && let Some(number) = version.get_ref().as_integer().filter(|number| number.as_str() != known.to_string())
        {
            let message = format!("this file has version {number}, and this vetsh reads version {known}");
            return Err(self.error(version.span(), &message));
        }
        Ok(table)
    }

    pub fn decode<T: DeserializeOwned>(&self, table: Spanned<DeTable<'_>>) -> Result<T> {
        T::deserialize(Deserializer::from(table)).map_err(|error| self.toml_error(&error))
    }

    fn toml_error(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let message = self.look_alike(span.start).unwrap_or_else(|| with_suggestion(error.message()));
        self.error(span, &message)
    }

    /// Names a character that text from a web page or a word processor brings, if one breaks the syntax at `offset`.
    fn look_alike(&self, offset: usize) -> Option<String> {
        let line = self.text.trim_start_matches('\u{feff}').lines().nth(self.line_of(offset) - 1)?;
        // Such characters are fine in a string or a comment, so only the text before the first of those is searched.
        let bare = line.split(['"', '\'', '#']).next()?;
        let at_fault = self.text.get(offset..).and_then(|rest| rest.chars().next());
        bare.chars().chain(at_fault).find_map(|character| {
            let (name, mend) = match character {
                '\u{a0}' | '\u{202f}' => ("a no-break space", "type a plain space"),
                '“' | '”' | '„' | '‘' | '’' => ("a curly quote", "type a straight one"),
                '\u{200b}' | '\u{feff}' => ("an invisible character", "delete it"),
                _ if character.is_whitespace() && !character.is_ascii() => ("an unusual space", "type a plain space"),
                _ => return None,
            };
            Some(format!("this line holds {name} (U+{:04X}); {mend}", u32::from(character)))
        })
    }

    /// Where the value of a key above all tables stands.
    pub fn span_of(&self, key: &str) -> Range<usize> {
        let table = DeTable::parse(&self.text).ok();
        table.and_then(|table| Some(table.get_ref().get(key)?.span())).unwrap_or_default()
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(AnnotationKind::Primary.span(span));
        let report = [Level::ERROR.no_name().primary_title(message).element(snippet)];
        anyhow!(display::escaped(&Renderer::plain().render(&report)))
    }

    /// The number of the line that holds byte `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        line_of(self.text.as_bytes(), offset)
    }
}

fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// What is at `path` itself, without following a link. Absence costs one failed call.
pub fn entry_at(path: &Path) -> Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Err(error) if is_absence(&error) => Ok(None),
        entry => entry.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Replaces serde's list of every expected name with the one that was probably meant.
fn with_suggestion(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = names.next().filter(|_| message.starts_with("unknown "));
    match unknown.and_then(|unknown| Some((unknown, nearest(unknown, names)?))) {
        Some((unknown, near)) if message.starts_with("unknown field") => {
            format!("unknown key `{unknown}`; did you mean `{near}`?")
        }
        Some((unknown, near)) => format!("unknown value `{unknown}`; did you mean `{near}`?"),
        None => message.replacen("unknown field", "unknown key", 1),
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace('-', "_");
    let scored =
        candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&typed, &candidate.replace('-', "_")), candidate));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, candidate)| candidate)
}
