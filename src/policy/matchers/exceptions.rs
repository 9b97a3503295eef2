//! `only` and `unless`: the arguments that keep a structured rule from matching a command of its shape.

use super::shape::Arguments;
use super::terms::{FlagTerm, WordTerm, is_flag};
use crate::model::parts::{Flag, Invocation};
use crate::model::schema::Strings;
use crate::model::site::Site;
use crate::model::text::Text;
use crate::policy::Match;

/// All that a command may have beyond its shape.
pub struct Only {
    words: WordTerm,
    flags: FlagTerm,
    admits_any_flag: bool,
}

/// What a command must not have.
pub struct Unless {
    words: WordTerm,
    flags: FlagTerm,
    has_flags: bool,
    is_broad: bool,
}

impl Only {
    pub fn new(terms: &Strings) -> Self {
        Self {
            words: WordTerm::any_of(terms.strs().filter(|term| !is_flag(term)), false),
            flags: FlagTerm::any_of(terms.strs().filter(|term| is_flag(term))),
            admits_any_flag: terms.strs().any(|term| term == "-*"),
        }
    }

    /// Whether each of the command's flags and operands is listed here or belongs to the shape.
    pub fn admits(&self, invocation: &Invocation, shape: &Arguments) -> bool {
        if invocation.open_flags && !self.admits_any_flag {
            return false;
        }
        let admits_flag = |flag| shape.flags.iter().chain([&self.flags]).any(|term| term.compare(flag) == Match::Yes);
        let admits_operand =
            |text: &Text| self.words.matches(text) || (is_flag(text.encoded()) && self.flags.matches_operand(text));
        subcommand_flags(invocation).all(admits_flag)
            && invocation.operands.iter().skip(shape.operand_count).all(|operand| admits_operand(&operand.text))
    }
}

impl Unless {
    pub fn new(terms: &Strings, is_broad: bool) -> Self {
        Self {
            words: WordTerm::any_of(terms.strs().filter(|term| !is_flag(term)), true),
            flags: FlagTerm::any_of(terms.strs().filter(|term| is_flag(term))),
            has_flags: terms.strs().any(is_flag),
            is_broad,
        }
    }

    /// A deny or ask rule is lifted only by a term that is certainly there. An allow is lifted by one that could be.
    pub fn lifts_rule(&self, invocation: &Invocation, site: &Site) -> bool {
        let needed = if self.is_broad { Match::Yes } else { Match::Maybe };
        let lifts = |flag: &Flag| match (self.is_broad, flag.is_global) {
            (true, is_global) => !is_global && self.flags.holds(flag),
            // `-C` means one thing to git and another to `git branch`, but `--file=prod.yml` is meant wherever it stands.
            (false, true) => self.flags.compare_values(flag) >= needed,
            (false, false) => self.flags.compare(flag) >= needed,
        };
        if invocation.flags.iter().any(lifts) {
            return true;
        }
        let operands = invocation.operands.iter().map(|operand| &*operand.text);
        let mut words = operands.chain(script_names(invocation, site));
        let is_listed = |text: &Text| self.words.compare(text) >= needed;
        if self.is_broad {
            return words.any(is_listed) || invocation.assignments.iter().any(|assignment| is_listed(assignment));
        }
        // The flags of a script or a wrapped command are among the operands: `--force` in `node reset.js --force`.
        (self.has_flags && invocation.open_flags)
            || words.any(|text| is_listed(text) || self.flags.matches_operand(text))
    }
}

/// The flags without those that are the program's own, such as `-C` in `git -C dir branch`.
fn subcommand_flags(invocation: &Invocation) -> impl Iterator<Item = &Flag> {
    invocation.flags.iter().filter(|flag| !flag.is_global)
}

/// The base name of the script that the command runs, and its path from the workspace.
fn script_names<'a>(invocation: &'a Invocation, site: &Site) -> Vec<&'a Text> {
    let Some(script) = &invocation.script else { return Vec::new() };
    let mut names = vec![script.real.base_name()];
    if let Some(relative) = site.workspace_roots().find_map(|root| script.real.strip_prefix(root)) {
        names.push(relative.strip_prefix('/').unwrap_or(relative));
    }
    names
}
