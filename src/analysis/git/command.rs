//! Reading the words of a git command.

use crate::model::parts::{Flag, Invocation};
use crate::model::text::Text;

/// Options before the subcommand that leave the repository and the meaning of paths as they are. The folder of `-C` is
/// already among the command's directories.
const PLAIN_GLOBALS: &str = "-C|-c|--no-pager|--paginate|--no-optional-locks|--no-advice|--no-lazy-fetch";

#[derive(Clone, Copy)]
pub struct GitCommand<'a> {
    pub invocation: &'a Invocation,
    pub subcommand: &'a str,
}

impl<'a> GitCommand<'a> {
    pub fn of(invocation: &'a Invocation) -> Option<Self> {
        let subcommand = invocation.operands.first().filter(|_| invocation.program == "git")?;
        Some(Self { invocation, subcommand: subcommand.text.encoded() })
    }

    /// The subcommand's own options.
    pub fn flags(&self) -> impl Iterator<Item = &'a Flag> + use<'a> {
        self.invocation.flags.iter().filter(|flag| !flag.is_global)
    }

    /// Whether it has one of `names`, which are separated by `|`.
    pub fn has(&self, names: &str) -> bool {
        self.flags().any(|flag| is_named(flag, names))
    }

    pub fn value(&self, names: &str) -> Option<&'a Text> {
        self.flags().filter(|flag| is_named(flag, names)).last()?.value.as_deref()
    }

    /// Whether it has no option but these, and no computed word that could be one.
    pub fn has_only(&self, names: &str) -> bool {
        !self.invocation.open_flags && self.flags().all(|flag| is_named(flag, names) || is_named(flag, "--|-q|--quiet"))
    }

    /// The operands after the subcommand.
    pub fn operands(&self) -> Vec<&'a Text> {
        self.invocation.operands.iter().skip(1).map(|operand| &*operand.text).collect()
    }

    /// The operands before `--`, and those after it.
    pub fn operands_around_dashes(&self) -> (Vec<&'a Text>, Vec<&'a Text>) {
        let after_dashes = self.invocation.words.iter().skip_while(|word| **word != "--").skip(1).count();
        let mut before = self.operands();
        let after = before.split_off(before.len().saturating_sub(after_dashes));
        (before, after)
    }

    /// Whether it works on the repository around its directory, unlike `git --git-dir=x` or `GIT_INDEX_FILE=x git`.
    pub fn is_in_plain_repository(&self) -> bool {
        let mut globals = self.invocation.flags.iter().filter(|flag| flag.is_global);
        globals.all(|flag| is_named(flag, PLAIN_GLOBALS))
            && self.invocation.caveat.is_none()
            && !redirects_git(self.invocation)
    }
}

pub fn is_named(flag: &Flag, names: &str) -> bool {
    names.split('|').any(|name| flag.names.iter().any(|own| own == name))
}

/// Whether the command sets a variable that could give git another repository, index or configuration.
pub fn redirects_git(invocation: &Invocation) -> bool {
    const PLAIN: [&str; 6] = ["EDITOR", "PAGER", "SEQUENCE_EDITOR", "AUTHOR_", "COMMITTER_", "TERMINAL_PROMPT"];
    invocation.assignments.iter().any(|assignment| match assignment.strip_prefix("GIT_") {
        Some(rest) => !PLAIN.iter().any(|plain| rest.starts_with(*plain)),
        None => assignment.starts_with("HOME=") || assignment.starts_with("XDG_CONFIG_HOME="),
    })
}
