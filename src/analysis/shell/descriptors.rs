//! The descriptor from which bash reads a script.
//!
//! A script that reads from it moves bash's place in the text: after `read -n 1 -u 255`, the line `#rm -rf x` is a command.

use super::reader::Reader;
use crate::analysis::syntax::Span;
use crate::model::parts::{Action, Scrutiny};
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

const OWN_TEXT: u32 = 255;

/// The origin of a descriptor that bash chose. No variable can have this name.
const CHOSEN: &str = "{}";

/// The value that `exec {fd}<file` gives `fd`. Bash chooses a free descriptor, so it is not that of its own text.
pub fn newly_opened() -> Word {
    Word { origins: vec![Origin::Variable(CHOSEN.into())], ..Word::new(Hole::Number) }
}

impl Reader<'_> {
    /// For the descriptor in `read -u N`, `mapfile -u N` or `<&N`.
    pub fn note_input_descriptor(&mut self, descriptor: &Word, span: &Span) {
        let is_output = matches!(number(descriptor), Some(1 | 2));
        if may_be_own_text(descriptor) || (is_output && self.has_computed_output) {
            self.doubt_script_text(span);
        }
    }

    /// For `target>&source`. A copy can be read from, whichever way the arrow points.
    pub fn note_output_copy(&mut self, target: Option<&str>, source: &Word, span: &Span) {
        let is_output = matches!(target, None | Some("1" | "2"));
        if is_output && source.known().is_none() {
            // `echo x >&$log` is ordinary, so this counts only once something reads from the output.
            self.has_computed_output = true;
        } else if may_be_own_text(source) {
            self.doubt_script_text(span);
        }
    }

    /// For the descriptor that a redirection replaces. If that is bash's own, bash moves its text to another.
    pub fn note_replaced_descriptor(&mut self, descriptor: &str, span: &Span) {
        if descriptor.parse() == Ok(OWN_TEXT) {
            self.doubt_script_text(span);
        }
    }

    /// Other doubts do not count in a script. This one must, since it puts all of the script's text in doubt.
    fn doubt_script_text(&mut self, span: &Span) {
        if self.open_scripts.is_empty() {
            return;
        }
        let reason = "the script may read from bash's descriptor for its own text, which changes what runs next";
        let part = self.add(span, Scrutiny::Full, Action::Unknown(reason.into()));
        if let Some(part) = self.parts.get_mut(part) {
            part.scrutiny = Scrutiny::Full;
        }
    }
}

fn number(descriptor: &Word) -> Option<u32> {
    descriptor.known()?.trim().trim_end_matches('-').parse().ok()
}

fn may_be_own_text(descriptor: &Word) -> bool {
    let is_chosen = descriptor.text == TextBuf::from(Hole::Number) && descriptor.comes_only_from(CHOSEN);
    (descriptor.known().is_none() && !is_chosen) || number(descriptor) == Some(OWN_TEXT)
}
