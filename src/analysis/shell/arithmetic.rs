//! Arithmetic, in which bash evaluates variables' values again and runs any `$(…)` that a subscript in them holds.

use super::Author;
use super::parameters::is_counter;
use super::reader::Reader;
use crate::analysis::syntax::{self, Piece, Span, is_name};
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

/// How far a variable may name another.
const LONGEST_CHAIN: usize = 8;
const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

impl Reader<'_> {
    pub fn arithmetic(&mut self, expression: &[Piece], span: &Span) {
        let expression = self.expand_unsplit(expression, span);
        self.calculate(&expression, span);
    }

    /// A subscript is arithmetic unless its array is associative, so it may not have been evaluated.
    pub fn subscript(&mut self, subscript: &[Piece], span: &Span) {
        let skipped = self.state.clone();
        self.arithmetic(subscript, span);
        self.state.merge(&skipped);
    }

    pub fn calculate(&mut self, expression: &Word, span: &Span) {
        if !self.follow(expression, span, 0) {
            self.unknown(span, "arithmetic on text that is not known to be a number can run code");
        }
    }

    /// Notes what `expression` assigns. False if it could run code.
    fn follow(&mut self, expression: &Word, span: &Span, depth: usize) -> bool {
        let text = expression.text.encoded();
        let from_environment =
            self.author == Author::Agent || expression.origins.iter().all(|origin| origin.is_variable());
        let is_unreadable = expression.globbed
            || text.contains(['$', '`'])
            || expression.text.contains([Hole::Name, Hole::Below])
            || (expression.text.is_computed() && !from_environment);
        // A value that is no expression makes bash skip the rest of the line.
        let is_malformed = depth > 0 && text.contains(['{', '}', '.', '@', '\\', '\'', '"', ';']);
        if is_unreadable || is_malformed || depth > LONGEST_CHAIN || !self.budget.spend(text.len()) {
            return false;
        }
        let is_conditional = text.contains('?') || text.contains("&&") || text.contains("||") || depth > 0;
        let in_name = |next: char| {
            next.is_ascii_alphanumeric() || ['_', '#', Hole::Any.mark(), Hole::Number.mark()].contains(&next)
        };
        let mut rest = text;
        while let Some(start) = rest.find(in_name) {
            let (before, from_name) = rest.split_at(start);
            let (name, after) = from_name.split_at(from_name.find(|next| !in_name(next)).unwrap_or(from_name.len()));
            rest = after;
            if name.starts_with(|first: char| first.is_ascii_digit() || first == Hole::Number.mark())
                || Text::new(name) == Hole::Any.as_ref()
            {
                continue;
            }
            let change = change(before, after);
            let is_read = change != Change::Replaces;
            if !is_name(name) || (is_read && !self.lookup(name).iter().all(|value| self.follow(value, span, depth + 1)))
            {
                return false;
            }
            if change != Change::None && !is_counter(name) {
                let (earlier, value) = (self.state.clone(), after.split([';', ',']).next().unwrap_or_default());
                if !self.budget.spend(value.len() + earlier.weight()) {
                    return false;
                }
                match change {
                    Change::Element => {
                        self.assign_and_judge(name, vec![Word::new(Hole::Number), Word::new(Hole::Any)], span)
                    }
                    _ => self.store(name, Word::new(Hole::Number), span),
                }
                if is_conditional || change == Change::Element {
                    self.state.merge(&earlier);
                }
                // `x = x + 1` reads the old value, after this point in the text.
                if !is_read && names_a_variable(value) {
                    let old = earlier.get(name);
                    if !old.iter().all(|value| self.follow(value, span, depth + 1)) {
                        return false;
                    }
                }
            }
        }
        true
    }

    pub fn double_bracket_test(&mut self, words: &[syntax::WrittenWord]) {
        let skipped = self.state.clone();
        let is_comparison =
            |at: Option<usize>| at.and_then(|at| words.get(at)?.bare()).is_some_and(|text| COMPARISONS.contains(&text));
        for (at, word) in words.iter().enumerate() {
            let value = self.expand_unsplit(&word.pieces, &word.span);
            let operator = at.checked_sub(1);
            if is_comparison(operator) || is_comparison(Some(at + 1)) {
                self.calculate(&value, &word.span);
            } else if operator.and_then(|at| words.get(at)?.bare()) == Some("-v") {
                self.variable_name(&value, &word.span);
            }
        }
        self.state.merge(&skipped);
    }

    /// The variable that a builtin is told to use. Bash evaluates a subscript in it.
    pub fn variable_name<'w>(&mut self, word: &'w Word, span: &Span) -> Option<&'w str> {
        let text = word.text.encoded();
        let (name, subscript) = text.split_at(text.find('[').unwrap_or(text.len()));
        if !is_name(name) || name.is_empty() {
            self.unknown(span, "the name of a variable is computed, and a subscript in it can run code");
            return None;
        }
        let skipped = self.state.clone();
        self.calculate(&Word { globbed: false, ..word.with_text(subscript) }, span);
        self.state.merge(&skipped);
        Some(name)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    /// `x = …`
    Replaces,
    /// `x += …`, `x++`
    Updates,
    /// `x[…]` with an assignment somewhere after it.
    Element,
}

/// What happens to the variable between these texts.
fn change(before: &str, after: &str) -> Change {
    let (before, after) = (before.trim_end(), after.trim_start());
    let assigns = |text: &str| text.starts_with('=') && !text.starts_with("==");
    let operators = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
    if ["++", "--"].iter().any(|step| before.ends_with(step) || after.starts_with(step)) {
        if after.starts_with('[') { Change::Element } else { Change::Updates }
    } else if assigns(after) {
        Change::Replaces
    } else if operators.iter().any(|operator| after.strip_prefix(operator).is_some_and(assigns)) {
        Change::Updates
    } else if after.starts_with('[') {
        Change::Element
    } else {
        Change::None
    }
}

fn names_a_variable(expression: &str) -> bool {
    expression.contains(|next: char| next.is_ascii_alphabetic() || next == '_')
}
