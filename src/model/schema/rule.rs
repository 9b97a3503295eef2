//! A rule as it is written. `docs/rule-reference.md` explains each key.

use serde::{Deserialize, Serialize};

use super::{DatabasePlace, DatabaseUse, Level, Strings};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSpec {
    pub id: Option<String>,
    pub reason: Option<String>,
    pub severity: Option<Severity>,
    #[serde(alias = "local-severity")]
    pub local_severity: Option<Severity>,
    pub confine: Option<Level>,
    #[serde(rename = "match")]
    pub examples: Strings,
    #[serde(rename = "not_match", alias = "not-match")]
    pub counterexamples: Strings,

    pub workspace: Option<String>,
    pub tool: Strings,
    pub server: Option<String>,
    pub argument: Option<String>,

    pub all: bool,
    #[serde(alias = "computed-words")]
    pub computed_words: bool,

    pub exact: Strings,
    #[serde(alias = "starts-with")]
    pub starts_with: Strings,
    pub contains: Strings,
    pub regex: Strings,
    #[serde(alias = "case-sensitive")]
    pub case_sensitive: bool,
    #[serde(alias = "skip-options")]
    pub skip_options: Option<bool>,

    pub read: Strings,
    pub write: Strings,
    pub delete: Strings,
    pub itself: bool,
    pub existing: bool,
    #[serde(alias = "whole-type")]
    pub whole_type: bool,

    pub command: Strings,
    pub only: Option<Strings>,
    pub paths: Strings,
    pub script: Strings,
    #[serde(alias = "script-arguments")]
    pub script_arguments: Strings,
    #[serde(alias = "in-workspace")]
    pub in_workspace: bool,
    pub recipe: Option<RecipeScope>,
    pub sets: Strings,
    #[serde(alias = "fed-by")]
    pub fed_by: Strings,
    #[serde(alias = "code-from")]
    pub code_from: Strings,
    pub sql: Strings,
    #[serde(alias = "unless-sql")]
    pub unless_sql: Strings,
    pub input: Strings,
    #[serde(alias = "inline-code")]
    pub inline_code: bool,
    pub database: Vec<DatabasePlace>,
    #[serde(alias = "database-use")]
    pub database_use: Option<DatabaseUse>,
    pub own: Option<Own>,
    #[serde(alias = "unknown-program")]
    pub unknown_program: bool,
    pub branch: Strings,

    pub unless: Strings,
    pub recursive: Option<bool>,
    pub loss: Strings,
}

/// How bad it is to run what a deny rule matches. A policy's `soften_up_to` makes the milder rules ask instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// People often do mean it: `git reset --hard`.
    Low,
    #[default]
    High,
}

/// What a rule has to do with the recipes of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecipeScope {
    /// It asks about a command in a recipe, unless an allow rule matches that command.
    Line,
    /// It names commands that start code which vetsh cannot read, so that a recipe with one is not plainly local.
    Handover,
    /// It allows a task only if its recipes are plainly local.
    Local,
    /// It goes by a task's name, and so does not ask if the task's recipes are plainly local.
    Name,
}

/// What of a command is the project's or the command's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Own {
    /// The project declares the program, or has it in `node_modules/.bin`.
    Program,
    /// Every process that it names is a job of this shell.
    Jobs,
}

impl RuleSpec {
    pub fn is_text(&self) -> bool {
        any_given(&[&self.exact, &self.starts_with, &self.contains, &self.regex])
    }

    pub fn is_path(&self) -> bool {
        any_given(&[&self.read, &self.write, &self.delete])
    }

    pub fn is_structured(&self) -> bool {
        any_given(&[&self.command, &self.paths, &self.script, &self.sets, &self.fed_by, &self.code_from])
            || any_given(&[&self.sql, &self.input, &self.branch])
            || !self.database.is_empty()
            || self.own.is_some()
            || self.unknown_program
    }

    /// Why the keys make no sense together, if they do not.
    pub fn fault(&self, is_deny: bool) -> Option<&'static str> {
        let kinds = [self.all, self.computed_words, self.is_text(), self.is_path(), self.is_structured()];
        let patterns = [&self.exact, &self.starts_with, &self.contains, &self.regex, &self.command, &self.script];
        let mut patterns = patterns.into_iter().chain([&self.read, &self.write, &self.delete, &self.paths]);
        let narrows_command = self.only.is_some() || self.in_workspace || !self.unless_sql.is_empty();
        let narrows_files = self.itself || self.recursive.is_some() || !self.unless.is_empty();
        let on_shell = self.server.is_none() && self.tool.strs().all(|tool| tool == "shell");
        let faults = [
            (self.severity.is_some() && !is_deny, "only a deny rule has a `severity`"),
            (
                !kinds.contains(&true),
                "this rule matches nothing; give it `exact`, `starts_with`, `contains`, `regex`, `command`, a path or `all = true`",
            ),
            (
                kinds.iter().filter(|given| **given).count() > 1,
                "text patterns, paths, `command` and `all` cannot share a rule; write one rule for each",
            ),
            (patterns.any(|list| list.strs().any(|text| text.trim().is_empty())), "a pattern of this rule is empty"),
            (narrows_command && !self.is_structured(), "`only`, `in_workspace` and `unless_sql` need `command`"),
            (
                narrows_files && !self.is_structured() && !self.is_path(),
                "`unless`, `itself` and `recursive` need `command` or a path",
            ),
            (
                self.recipe.is_some_and(|scope| (is_deny && scope != RecipeScope::Name) || !self.is_structured()),
                "`recipe` is for an ask or allow rule with `command` or `script`",
            ),
            (!self.loss.is_empty() && !self.is_structured() && !self.is_path(), "`loss` needs `command` or a path"),
            (
                self.loss.strs().any(|level| !["none", "unknown", "found"].contains(&level)),
                "`loss` takes \"none\", \"unknown\" and \"found\"",
            ),
            (self.branch.strs().any(|glob| glob.trim().is_empty()), "a `branch` of this rule is empty"),
            (self.inline_code && self.command.is_empty(), "`inline_code` needs `command`"),
            (
                self.computed_words && (self.confine != Some(Level::Sealed) || !on_shell),
                "`computed_words` is for an allow rule on the shell with `confine = \"sealed\"`",
            ),
            (
                self.workspace.as_ref().is_some_and(|path| !path.starts_with('/') && !path.starts_with("~/")),
                "`workspace` takes a project's folder, as a path that starts with `/` or `~/`",
            ),
            (
                self.workspace.as_ref().is_some_and(|path| path.contains('*')),
                "`workspace` takes one project's folder, and no glob",
            ),
            (self.existing && !self.is_path(), "`existing` needs `read`, `write` or `delete`"),
            (self.local_severity.is_some() && !is_deny, "only a deny rule has a `local_severity`"),
            (self.database_use.is_some() && self.database.is_empty(), "`database_use` needs `database`"),
            (self.whole_type && !self.is_path(), "`whole_type` needs `read`, `write` or `delete`"),
            (!self.script_arguments.is_empty() && self.script.is_empty(), "`script_arguments` needs `script`"),
            (self.is_structured() && !on_shell, "`command` is for the shell; match other tools with a text pattern"),
            (
                self.argument.is_some() && (on_shell || self.is_path()),
                "`argument` needs a `tool` or `server`, and a text pattern or `all`",
            ),
        ];
        faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
    }
}

fn any_given(lists: &[&Strings]) -> bool {
    lists.iter().any(|list| !list.is_empty())
}
