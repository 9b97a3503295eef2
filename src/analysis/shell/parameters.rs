//! The values of `$name` and `${…}`.

use super::Author;
use super::expansion::Fields;
use super::reader::Reader;
use super::state::{POSITIONAL, Value, either};
use crate::analysis::syntax::{Operation, Parameter, Piece, Span, is_name};
use crate::base::wildcard;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::Word;
use crate::model::word_lists::zsh::MISSING_VARIABLES;
use std::iter::repeat_n;

/// Variables that bash keeps at a number, whatever is assigned.
const COUNTERS: [&str; 16] = [
    "?",
    "$",
    "!",
    "#",
    "RANDOM",
    "SRANDOM",
    "SECONDS",
    "LINENO",
    "PIPESTATUS",
    "BASHPID",
    "PPID",
    "UID",
    "EUID",
    "OPTIND",
    "EPOCHSECONDS",
    "HISTCMD",
];
/// Variables that bash sets as a side effect.
const VOLATILE: [&str; 9] = ["_", "-", "REPLY", "MAPFILE", "OPTARG", "FUNCNAME", "DIRSTACK", "COPROC", "GROUPS"];
/// Trimming takes quadratic time, so longer values count as computed.
const LONGEST_TRIMMED: usize = 1024;

pub fn is_counter(name: &str) -> bool {
    COUNTERS.contains(&name)
}

impl Reader<'_> {
    pub fn lookup(&self, name: &str) -> Value {
        let one = |word| Value::from([word]);
        match (name, &*self.state.directories) {
            _ if self.may_be_zsh() && MISSING_VARIABLES.contains(&name) => self.state.get(name),
            ("!", _) => one(super::jobs::process_id()),
            _ if is_counter(name) => one(Word::new(Hole::Number)),
            ("@" | "*", _) => self.state.get(POSITIONAL),
            ("BASH_SOURCE", _) => self.state.get("0"),
            _ if VOLATILE.contains(&name) || name.starts_with("BASH_") => one(Word::any()),
            ("PWD", [only]) if !self.state.variables.contains_key(name) => one(Word::new(&only.logical)),
            ("PWD" | "OLDPWD", _) if !self.state.variables.contains_key(name) => one(Word::any()),
            _ => match name.parse::<usize>() {
                Ok(0) => self.state.get("0"),
                Ok(position) => one(element(&self.state.get(POSITIONAL), position - 1)),
                Err(_) => self.state.get(name),
            },
        }
    }

    pub fn parameter(&mut self, parameter: &Parameter, quoted: bool, span: &Span, fields: &mut Fields) {
        let Parameter { name, subscript, operation } = parameter;
        let selector = match subscript.as_deref() {
            Some([Piece::Bare(text)]) => text.as_str(),
            Some(_) => "",
            None => name,
        };
        if matches!(operation, Operation::Fallback { operator: b'=', .. }) && (subscript.is_some() || !is_name(name)) {
            self.unknown(span, "this assignment can fail, which makes bash skip the rest of the line");
        }
        let whole = self.lookup(name);
        let selected = match (selector, subscript) {
            ("@" | "*", _) => whole.to_vec(),
            (_, None) => vec![element(&whole, 0)],
            (_, Some(subscript)) => {
                self.subscript(subscript, span);
                let unknown = || {
                    if is_counter(name) && !self.may_be_zsh() {
                        Word::new(Hole::Number)
                    } else {
                        Word::join(whole.iter(), "").obscured()
                    }
                };
                let position = selector
                    .parse()
                    .ok()
                    .filter(|_| !is_counter(name) && (selector == "0" || !selector.starts_with('0')));
                vec![position.map_or_else(unknown, |position| element(&whole, position))]
            }
        };
        let may_be_none =
            selected.is_empty() || (selected.iter().all(Word::is_any) && !matches!(operation, Operation::Value));
        fields.may_vanish |= selector == "@" && quoted && may_be_none;
        let mut values = self.operate(name, selected, operation, quoted, span);
        self.budget.spend(values.iter().map(|value| value.text.len() + size_of::<Word>()).sum());
        self.check_zsh_parameter(parameter, &whole, &values, span);
        if !quoted && fields.splits {
            self.check_zsh_splitting(&values, span);
        }
        if selector == "*" && quoted {
            let joined = Word::join(&values, " ");
            values = vec![if self.state.variables.contains_key("IFS") { joined.obscured() } else { joined }];
        } else if selector == "@" && quoted {
            let spread = |value: &Word| repeat_n(value.clone(), if value.is_any() { 2 } else { 1 });
            values = values.iter().flat_map(spread).collect();
        }
        // In `x"${list[@]}"`, the `x` joins the first known element if the unknown ones before it are none.
        if fields.has_begun_word()
            && let Some(known) = values.iter().position(|value| !value.is_any()).filter(|at| *at > 0)
        {
            values.iter_mut().skip(known).take(1).for_each(|value| value.text = TextBuf::from(Hole::Any) + &value.text);
        }
        for (position, value) in values.iter().enumerate() {
            if position > 0 {
                fields.separate();
            }
            fields.push_value(value, quoted);
        }
    }

    fn operate(
        &mut self,
        name: &str,
        values: Vec<Word>,
        operation: &Operation,
        quoted: bool,
        span: &Span,
    ) -> Vec<Word> {
        let value = Word::join(&values, " ");
        match operation {
            Operation::Value => values,
            Operation::Length => vec![Word::new(Hole::Number)],
            Operation::Names => vec![Word::any(), Word::any()],
            Operation::Indirect => {
                if self.author == Author::Model {
                    self.unknown(span, "`${!name}` evaluates the variable's value, which can run code");
                }
                vec![value.obscured()]
            }
            Operation::Slice(bounds) => {
                self.arithmetic(bounds, span);
                vec![value.obscured()]
            }
            Operation::Rewrite(operand) => {
                self.optional(operand, span);
                vec![value.obscured()]
            }
            Operation::Trim { suffix, longest, pattern } => {
                let is_bare = pattern.iter().all(|piece| matches!(piece, Piece::Bare(_)));
                let pattern = self.optional(pattern, span);
                let pattern = pattern
                    .known()
                    .filter(|text| !text.contains(['?', '[', '(', '\\', '\'']) && (is_bare || !text.contains('*')));
                let is_affordable = |value: &Word| {
                    let length = value.text.len();
                    length <= LONGEST_TRIMMED && self.budget.spend(length * (8 + length / 16))
                };
                let trim = |value: &Word| trimmed(value, pattern.filter(|_| is_affordable(value))?, *suffix, *longest);
                values.iter().map(|value| trim(value).unwrap_or_else(|| value.obscured())).collect()
            }
            Operation::Fallback { operator, colon, operand } => {
                let is_plain = operand.iter().all(|piece| match piece {
                    Piece::Bare(text) => !quoted || !text.contains('~'),
                    _ => quoted,
                });
                let operand = self.optional(operand, span);
                // Inside double quotes, what a backslash escapes depends on the quotes within the operand.
                let is_plain = is_plain && !(quoted && operand.text.contains('\\'));
                let is_one_word = !operand.text.is_empty() && !operand.text.contains([' ', '\t', '\n', '*', '?', '[']);
                let operand = if is_plain || is_one_word && !quoted { operand } else { operand.obscured() };
                // An empty value may be an unset one, which only the forms with a colon treat alike.
                // An unknown `"$@"` is two holes with a blank between them. That blank does not show that it is set.
                let is_filler =
                    |character: char| character == Hole::Any.mark() || (character == ' ' && value.text.is_computed());
                let is_set = match value.text.encoded().chars().find(|character| !is_filler(*character)) {
                    Some(_) => (values.len() == 1).then_some(true),
                    None if value.comes_only_from("TMPDIR") && self.site.tmpdir.is_none() => Some(false),
                    None => (value.text.is_empty() && *colon).then_some(false),
                };
                let result = match (operator, is_set) {
                    (b'+', Some(false)) => Word::default(),
                    (b'+', None) => either(&operand, &Word::default()),
                    (b'+', Some(true)) | (b'-' | b'=', Some(false)) => operand,
                    (b'-' | b'=', None) => either(&value, &operand),
                    _ => return values,
                };
                if *operator == b'=' {
                    self.assign_and_judge(name, vec![either(&value, &result)], span);
                }
                vec![result]
            }
        }
    }

    /// Expands an operand that bash may skip.
    fn optional(&mut self, operand: &[Piece], span: &Span) -> Word {
        let skipped = self.state.clone();
        let value = self.expand_unsplit(operand, span);
        self.state.merge(&skipped);
        value
    }
}

/// The element at `position`. A glob or a computed word before it may be any number of elements, which makes it unknown.
fn element(values: &[Word], position: usize) -> Word {
    match values.iter().take(position).find(|earlier| earlier.known().is_none()) {
        Some(uncertain) => uncertain.obscured(),
        None => {
            let mut value = values.get(position).cloned().unwrap_or_default();
            // In `"${list[@]}"x`, the `x` joins this element if the unknown ones after it are none.
            let later = values.get(position + 1..).unwrap_or_default();
            let suffix = later.iter().find(|own| !own.is_any()).filter(|own| own.text.starts_with(Hole::Any));
            if suffix.is_some() && later.first().is_some_and(Word::is_any) {
                value.append(&Word::any());
            }
            value
        }
    }
}

fn trimmed(value: &Word, pattern: &str, suffix: bool, longest: bool) -> Option<Word> {
    let text = value.text.encoded();
    if value.text.is_computed() {
        return None;
    }
    let cuts = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let mut kept = cuts.filter_map(|(head, tail)| match suffix {
        true => wildcard::matches(pattern, tail).then_some(head),
        false => wildcard::matches(pattern, head).then_some(tail),
    });
    let kept = if suffix == longest { kept.next() } else { kept.next_back() };
    match value.known() {
        Some(_) => Some(value.with_text(kept.unwrap_or(text))),
        // In `for f in *.md; do … ${f%.md}`, the result is some plain name, and no longer a file that the glob finds.
        None => Some(Word { globbed: false, ..value.with_text(kept?.replace('*', &Hole::Name.mark().to_string())) }),
    }
}
