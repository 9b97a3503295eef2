//! Sorting a command's words into subcommands, options and operands.

mod option_words;

use std::collections::BTreeSet;

use super::Catalog;
use super::catalog::without_tag;
use super::negation;
use super::options::{Declared, Options, Takes};
use super::unlisted::Unlisted;
use crate::base::limits;
use crate::base::wildcard;
use crate::model::parts::{Flag, Operand};
use crate::model::schema::{Operands, Role, Variant};
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

#[derive(Default)]
pub struct Scan<'a> {
    pub scope: Options<'a>,
    pub program: String,
    pub operands: Vec<Operand>,
    pub flags: Vec<Flag>,
    /// The names of `flags`, which are looked up again for each operand.
    flag_names: BTreeSet<String>,
    /// The values of options, and assignments.
    pub values: Vec<Value<'a>>,
    /// The positions of the operands that follow the last subcommand.
    pub positions: Vec<usize>,
    /// Where a wrapped command, shell text or script starts. The words from there on are not the program's own.
    pub tail: Option<Tail>,
    pub past_globals: Option<usize>,
    /// The positions of computed words that could be options.
    pub open_flags: Vec<usize>,
    /// A computed word could be a described subcommand.
    pub open_subcommand: bool,
    pub unsafe_option: Option<String>,
    pub unlisted: Vec<Unlisted>,
    /// The words so far, while they may still be the start of a described subcommand.
    path: Option<String>,
    /// The last word was an option that is not described, which may take a value.
    after_unknown: bool,
    harmless_globals: bool,
    options_ended: bool,
}

pub struct Value<'a> {
    pub at: usize,
    pub spellings: &'a str,
    pub role: Role,
    pub word: Word,
}

pub struct Tail {
    pub at: usize,
    pub role: Role,
    /// The first word, without the option that it may be joined to.
    pub first: Word,
    pub by_option: bool,
    /// An option that is not described may have taken a word before it, so that it really starts elsewhere.
    pub is_uncertain: bool,
}

pub fn scan<'a>(name: &str, words: &[Word], catalog: &'a Catalog) -> Scan<'a> {
    let mut scan = Scan { harmless_globals: true, ..Scan::default() };
    match catalog.find_program(name) {
        Some(found) => scan.enter(found),
        None => {
            scan.program = without_tag(name).into();
            scan.path = Some(scan.program.to_lowercase());
        }
    }
    let mut at = 1;
    while let Some(word) = words.get(at).filter(|_| scan.tail.is_none() && scan.flags.len() <= limits::WORDS.most) {
        let text = &*word.text;
        let takes_plus = || scan.scope.any(|own| own.shell) || (at == 1 && scan.scope.find("+").is_some());
        let is_option = text.len() > 1 && (text.starts_with('-') || (text.starts_with('+') && takes_plus()));
        let is_bundle = at == 1 && !text.is_computed() && scan.scope.any(|own| own.bundled_first);
        if !scan.options_ended && (text.starts_with(Hole::Any) || (is_option && option_name(text).is_computed())) {
            scan.open_flags.push(at);
        }
        if scan.options_ended || !(is_option || is_bundle) {
            scan.operand(at, word, catalog);
        } else if text == "--" {
            (scan.options_ended, scan.after_unknown, scan.harmless_globals) = (true, false, false);
            scan.add_flag("--", None, None);
        } else {
            at = scan.option(at, word, words);
        }
        at += 1;
    }
    negation::mark_overridden(&mut scan.flags);
    scan
}

fn option_name(text: &Text) -> &Text {
    text.split_once('=').map_or(text, |(name, _)| name)
}

impl<'a> Scan<'a> {
    pub fn has_flag(&self, alternatives: &str) -> bool {
        alternatives.split('|').any(|wanted| self.flag_names.contains(wanted))
    }

    /// What the first variant that applies has to say.
    pub fn variant<T>(&self, says: impl Fn(&'a Variant) -> Option<T>) -> Option<T> {
        let mut variants = self.scope.current()?.when.iter();
        variants.find_map(|variant| {
            says(variant)
                .filter(|_| variant.flags.strs().flat_map(str::split_whitespace).all(|flag| self.has_flag(flag)))
        })
    }

    pub fn roles(&self) -> Option<&'a Operands> {
        self.variant(|variant| variant.operands.as_ref()).or(self.scope.current().map(|own| &own.operands))
    }

    pub fn has_code(&self) -> bool {
        self.values.iter().any(|value| value.role == Role::Code)
    }

    fn enter(&mut self, (name, description): (&str, &'a crate::model::schema::Description)) {
        let mut names = name.split(' ');
        self.program = names.next().unwrap_or_default().into();
        let doubtful = self.operands.iter().any(|operand| operand.may_be_value);
        self.operands = names.map(|name| Operand { text: name.into(), may_be_value: false }).collect();
        if let Some(first) = self.operands.first_mut() {
            first.may_be_value = doubtful;
        }
        if self.scope.current().is_some_and(|parent| parent.local_options) {
            self.flags.iter_mut().for_each(|flag| flag.is_global = true);
        }
        self.path = Some(name.into());
        self.positions.clear();
        self.scope.descriptions.push(description);
        self.scope.past_operand = false;
    }

    fn operand(&mut self, at: usize, word: &Word, catalog: &'a Catalog) {
        let text = word.text.encoded();
        let after_unknown = std::mem::take(&mut self.after_unknown);
        if self.keyword_operand(at, word) {
            return;
        }
        if self.operands.is_empty() && at > 1 && self.harmless_globals {
            self.past_globals = Some(at);
        }
        let after_computed =
            !self.options_ended && self.operands.last().is_some_and(|last| last.text.starts_with(Hole::Any));
        self.operands.push(Operand { text: text.into(), may_be_value: after_unknown || after_computed });
        self.scope.past_operand = true;
        if self.descend(text, after_unknown, catalog) {
            return;
        }
        match self.next_role(&word.text) {
            Some(Role::Assignment) => {
                self.values.push(Value { at, spellings: "", role: Role::Assignment, word: word.clone() })
            }
            Some(Role::Script) if self.has_code() => self.positions.push(at),
            Some(role @ (Role::Command | Role::Shell | Role::Script)) => {
                let is_uncertain = self.operands.iter().any(|operand| operand.may_be_value);
                self.tail = Some(Tail { at, role, first: word.clone(), by_option: false, is_uncertain });
            }
            _ => self.positions.push(at),
        }
        let implied = self.scope.current().into_iter().flat_map(|own| &own.implies);
        for (_, flag) in implied.filter(|(operand, _)| wildcard::matches(operand, text)) {
            self.add_flag(flag, self.scope.find(flag), None);
        }
    }

    /// Takes an operand such as `of=file` as an option.
    fn keyword_operand(&mut self, at: usize, word: &Word) -> bool {
        let (declared, value) = match word.text.split_once('=') {
            Some((name, value)) if !name.is_computed() => (self.scope.find(&format!("{}=", name.encoded())), value),
            _ if word.text.is_computed() => (self.scope.find_effectful_keyword(), Hole::Any.as_ref()),
            _ => return false,
        };
        let Some(Declared { spellings, takes: Takes::Value(role) }) = declared else { return false };
        self.operands.push(Operand { text: word.text.clone(), may_be_value: false });
        self.values.push(Value { at, spellings, role, word: word.with_text(value) });
        true
    }

    /// Enters the subcommand that `text` completes, if it does.
    fn descend(&mut self, text: &str, after_unknown: bool, catalog: &'a Catalog) -> bool {
        let Some(parent) = self.path.take().map(|path| path + " ").filter(|parent| catalog.continues(parent)) else {
            return false;
        };
        let path = format!("{parent}{text}");
        let fixed = Text::new(&path).around_computed().map(|(start, _)| start.encoded());
        self.open_subcommand |= !after_unknown && fixed.is_some_and(|fixed| catalog.continues(fixed));
        if let Some(found) = catalog.find(&path) {
            self.enter(found);
            return true;
        }
        self.path = Some(if after_unknown && !catalog.continues(&format!("{path} ")) {
            parent.trim_end().into()
        } else {
            path
        });
        false
    }

    /// The role of the next operand, as far as it can be known before the last one is.
    fn next_role(&self, text: &Text) -> Option<Role> {
        let operands = self.roles()?;
        let is_assignment = text.split_once('=').is_some_and(|(name, _)| !name.is_empty() && !name.is_computed());
        if self.options_ended && operands.repeating.is_some() && operands.roles.last() == Some(&Role::Command) {
            return Some(Role::Command);
        }
        let mut position = self.positions.len();
        for (index, role) in operands.roles.iter().enumerate() {
            match role {
                Role::Assignment if position == 0 && is_assignment => return Some(*role),
                Role::Assignment => {}
                _ if position == 0 || operands.repeating == Some(index) => return Some(*role),
                _ => position -= 1,
            }
        }
        None
    }
}
