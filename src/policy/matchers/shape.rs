//! Shapes, as in a rule's `command`: a program, operands in order, and flags in any order.

use std::sync::OnceLock;

use super::terms::{FlagTerm, WordTerm, is_flag};
use crate::model::parts::{Invocation, Operand};
use crate::model::text::{Hole, Text};
use crate::policy::Match;

/// In a shape, any number of operands.
const GAP: &str = "...";

pub struct Shape {
    program: WordTerm,
    /// What follows the program. Most rules are about other programs, so it is parsed only once this one is met.
    written_arguments: String,
    arguments: OnceLock<Arguments>,
    is_broad: bool,
}

/// What a shape asks of a command's arguments.
#[derive(Default)]
pub struct Arguments {
    operands: Vec<WantedOperand<WordTerm>>,
    /// How many operands the shape accounts for. A gap counts as one.
    pub operand_count: usize,
    pub flags: Vec<FlagTerm>,
}

pub struct WantedOperand<T> {
    pub term: T,
    /// Any number of other operands may come before it.
    pub follows_gap: bool,
}

impl Shape {
    pub fn new(written: &str, is_broad: bool) -> Self {
        let written = written.trim();
        let (program, arguments) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        Self {
            program: WordTerm::any_of([program], is_broad),
            written_arguments: arguments.into(),
            arguments: OnceLock::new(),
            is_broad,
        }
    }

    pub fn arguments(&self) -> &Arguments {
        self.arguments.get_or_init(|| Arguments::parse(&self.written_arguments, self.is_broad))
    }

    pub fn compare(&self, invocation: &Invocation) -> Match {
        // An allow for `git` is not one for `./git`, which could be anything.
        if !self.program.matches(&invocation.program) || !(self.is_broad || invocation.installed) {
            return Match::No;
        }
        self.arguments().compare(invocation, self.is_broad)
    }
}

impl Arguments {
    pub fn compare(&self, invocation: &Invocation, is_broad: bool) -> Match {
        // In `tool --unknown status push`, `status` may be the option's value and `push` the subcommand.
        let has_unsure_subcommand = matches!(invocation.operands.as_slice(), [first, _, ..] if first.may_be_value);
        if has_unsure_subcommand && self.operand_count > 0 && !is_broad {
            return Match::No;
        }
        let operands = compare_operands(&self.operands, &invocation.operands, is_broad, WordTerm::compare);
        if operands == Match::No || (!is_broad && self.flags.iter().any(|flag| flag.is_taken_back_in(invocation))) {
            return Match::No;
        }
        self.flags.iter().map(|flag| flag.find_in(invocation)).fold(operands, Match::min)
    }

    pub fn parse(written: &str, ignores_case: bool) -> Self {
        let mut arguments = Self::default();
        let mut follows_gap = false;
        for term in written.split_whitespace() {
            if is_flag(term) {
                arguments.flags.push(FlagTerm::any_of([term]));
                continue;
            }
            if term != GAP {
                arguments.operands.push(WantedOperand { term: WordTerm::any_of([term], ignores_case), follows_gap });
            }
            follows_gap = term == GAP;
            arguments.operand_count += 1;
        }
        arguments
    }
}

/// Whether `operands` start with those that are `wanted`. A broad rule may skip any that could be an option's value.
pub fn compare_operands<T>(
    wanted: &[WantedOperand<T>],
    operands: &[Operand],
    is_broad: bool,
    compare: impl Fn(&T, &Text) -> Match,
) -> Match {
    // Skipping gives several ways to line the two lists up, and all are followed at once. For each wanted operand,
    // this holds how surely those before it have been found.
    let mut reached = vec![Match::No; wanted.len()];
    let Some(first) = reached.first_mut() else { return Match::Yes };
    *first = Match::Yes;
    let mut best = Match::No;
    for operand in operands {
        let mut previous_found = Match::No;
        for (wanted, reached) in wanted.iter().zip(&mut reached) {
            let found = match *reached {
                Match::No => Match::No,
                so_far => so_far.min(compare(&wanted.term, &operand.text)),
            };
            let can_skip = if wanted.follows_gap || (is_broad && operand.may_be_value) {
                Match::Yes
            } else {
                // The `$x` in `git $x push` may be an option, or nothing at all.
                Match::maybe(operand.text.starts_with(Hole::Any))
            };
            *reached = can_skip.min(*reached).max(previous_found);
            previous_found = found;
        }
        best = best.max(previous_found);
        if best == Match::Yes || reached.iter().all(|reached| *reached == Match::No) {
            break;
        }
    }
    best
}
