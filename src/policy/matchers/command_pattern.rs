//! A deny or ask rule's text read as a command, so that `rm -rf` also matches `rm -f -r` and `rm --recursive --force`.

use super::shape::{WantedOperand, compare_operands};
use super::text::{Kind, fold};
use crate::analysis::programs::{self, Catalog};
use crate::model::parts::{Flag, Invocation};
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::Word;
use crate::policy::Match;

pub struct CommandPattern {
    operands: Vec<WantedOperand<TextBuf>>,
    flags: Vec<Flag>,
    case_sensitive: bool,
}

impl CommandPattern {
    /// `text` is already folded, unless case matters.
    pub fn read(text: &str, case_sensitive: bool, catalog: &Catalog) -> Self {
        let words: Vec<Word> = text.split(' ').filter(|word| !word.is_empty()).map(Word::new).collect();
        let meaning = programs::interpret(&words, &Word::any(), catalog);
        let operands =
            meaning.operands.into_iter().map(|operand| WantedOperand { term: operand.text, follows_gap: false });
        Self { operands: operands.collect(), flags: meaning.flags, case_sensitive }
    }

    pub fn has_flags(&self) -> bool {
        !self.flags.is_empty()
    }

    pub fn compare(&self, invocation: &Invocation, kind: Kind) -> Match {
        if kind == Kind::Exact && self.is_exceeded_by(invocation) {
            return Match::No;
        }
        let mut found = compare_operands(&self.operands, &invocation.operands, true, |wanted, text| {
            self.compare_text(wanted, text)
        });
        for wanted in &self.flags {
            let among_flags = Match::best(invocation.flags.iter().map(|flag| self.compare_flag(wanted, flag)));
            found = found.min(among_flags.max(Match::maybe(invocation.open_flags)));
        }
        found
    }

    /// Whether the command certainly has an operand or a flag that the pattern lacks.
    fn is_exceeded_by(&self, invocation: &Invocation) -> bool {
        let certain_operands = invocation.operands.iter().filter(|operand| !operand.text.starts_with(Hole::Any));
        let is_extra = |flag| self.flags.iter().all(|wanted| self.compare_flag(wanted, flag) == Match::No);
        certain_operands.count() > self.operands.len() || invocation.flags.iter().any(is_extra)
    }

    fn compare_flag(&self, wanted: &Flag, flag: &Flag) -> Match {
        let is_wanted = |name: &String| wanted.names.iter().any(|wanted| self.cased(wanted) == self.cased(name));
        if !flag.names.iter().any(is_wanted) {
            return Match::No;
        }
        match (&wanted.value, &flag.value) {
            (None, _) => Match::Yes,
            (Some(wanted), Some(value)) => self.compare_text(wanted, value),
            (Some(_), None) => Match::No,
        }
    }

    fn compare_text(&self, wanted: &Text, text: &Text) -> Match {
        let text = TextBuf::from(self.cased(text.encoded()));
        if *text == *wanted {
            return Match::Yes;
        }
        Match::maybe(text.is_computed() && text.could_be(wanted.encoded()))
    }

    fn cased(&self, text: &str) -> String {
        if self.case_sensitive { text.to_owned() } else { fold(text) }
    }
}
