//! Structured rules: `command` and the keys that narrow it.

use super::exceptions::{Only, Unless};
use super::lazy_regex::LazyRegex;
use super::shape::{Arguments, Shape};
use super::sql::SqlMatcher;
use super::{branch, own, paths, script_arguments, text};
use crate::base::wildcard;
use crate::model::parts::{FilePath, Invocation};
use crate::model::schema::{DatabasePlace, DatabaseUse, Own, RuleSpec};
use crate::model::site::{Glob, Site};
use crate::model::text::TextBuf;
use crate::model::word::Origin;
use crate::policy::Match;

/// The fields are the rule's keys, parsed. An empty list sets no condition.
pub struct StructuredMatcher {
    shapes: Vec<Shape>,
    only: Option<Only>,
    unless: Unless,
    paths: Vec<Glob>,
    script: Vec<Glob>,
    script_arguments: Vec<Arguments>,
    recursive: Option<bool>,
    in_workspace: bool,
    inline_code: bool,
    sets: Vec<String>,
    fed_by: Vec<String>,
    code_from: Vec<String>,
    sql: Option<SqlMatcher>,
    input: Vec<LazyRegex>,
    database: Vec<DatabasePlace>,
    database_use: Option<DatabaseUse>,
    own: Option<Own>,
    unknown_program: bool,
    branch: Vec<String>,
    is_broad: bool,
}

impl StructuredMatcher {
    pub fn new(spec: &RuleSpec, is_broad: bool) -> Self {
        Self {
            shapes: spec.command.strs().map(|shape| Shape::new(shape, is_broad)).collect(),
            only: spec.only.as_ref().map(Only::new),
            unless: Unless::new(&spec.unless, is_broad),
            paths: paths::globs(&spec.paths, is_broad),
            script: paths::globs(&spec.script, is_broad),
            script_arguments: spec.script_arguments.strs().map(|shape| Arguments::parse(shape, is_broad)).collect(),
            recursive: spec.recursive,
            in_workspace: spec.in_workspace,
            inline_code: spec.inline_code,
            sets: spec.sets.to_vec(),
            fed_by: with_any_arguments(&spec.fed_by),
            code_from: with_any_arguments(&spec.code_from),
            sql: SqlMatcher::new(spec),
            database: spec.database.clone(),
            database_use: spec.database_use,
            own: spec.own,
            unknown_program: spec.unknown_program,
            input: spec.input.strs().map(|pattern| LazyRegex::new(pattern, false)).collect(),
            branch: spec.branch.to_vec(),
            is_broad,
        }
    }

    pub fn regexes(&self) -> &[LazyRegex] {
        &self.input
    }

    pub fn matches(&self, invocation: &Invocation, site: &Site) -> Match {
        let mut found = self.compare_shapes(invocation);
        if found == Match::No {
            return Match::No;
        }
        found = found.min(self.compare_paths(&self.paths, &invocation.paths, site));
        found = found.min(self.compare_paths(&self.script, invocation.script.as_slice(), site));
        found = found.min(self.compare_script_arguments(invocation));
        if found == Match::No || self.unless.lifts_rule(invocation, site) {
            return Match::No;
        }
        found = found.min(branch::compare(&self.branch, invocation, self.is_broad, site));
        if found == Match::No || self.holds_for_known_text(invocation, site) {
            return found;
        }
        // `psql -c "DR${x}OP TABLE t"` drops the table if `$x` is empty.
        let holds_if_emptied = || invocation.emptied().is_some_and(|emptied| self.holds_for_known_text(&emptied, site));
        Match::maybe(self.is_broad && holds_if_emptied())
    }

    /// `command`, with `only`.
    fn compare_shapes(&self, invocation: &Invocation) -> Match {
        let admits =
            |command: &Invocation, shape: &Arguments| self.only.as_ref().is_none_or(|only| only.admits(command, shape));
        if self.shapes.is_empty() {
            return admits(invocation, &Arguments::default()).into();
        }
        let mut best = Match::No;
        for shape in &self.shapes {
            let found = shape.compare(invocation);
            if found > best && admits(invocation, shape.arguments()) {
                best = found;
            } else if found == Match::Yes && self.is_broad && invocation.open_flags {
                // What `only` does not list may be a listed option that is partly computed, or that option's value.
                best = best.max(Match::Maybe);
            } else if found > best && self.is_broad {
                // An unquoted `de${x}ny` counts as two words, one more than `only` admits, but it is one if `$x` is empty.
                let fits =
                    |emptied: &Invocation| shape.compare(emptied) == Match::Yes && admits(emptied, shape.arguments());
                best = best.max(Match::maybe(invocation.emptied().is_some_and(|emptied| fits(&emptied))));
            }
        }
        best
    }

    fn compare_script_arguments(&self, invocation: &Invocation) -> Match {
        if self.script_arguments.is_empty() {
            return Match::Yes;
        }
        let Some(given) = script_arguments::of(invocation) else { return Match::No };
        Match::best(self.script_arguments.iter().map(|wanted| wanted.compare(&given, self.is_broad)))
    }

    /// A deny or ask rule needs one of the `named` paths to match, and an allow all of them.
    fn compare_paths(&self, globs: &[Glob], named: &[FilePath], site: &Site) -> Match {
        if globs.is_empty() {
            Match::Yes
        } else if self.is_broad {
            Match::best(named.iter().map(|path| paths::broadly(globs, path, false, site)))
        } else {
            Match::from(!named.is_empty() && named.iter().all(|path| paths::certainly(globs, path, false, site)))
        }
    }

    /// The keys that answer only yes or no. The regexes come last, because they cost most.
    fn holds_for_known_text(&self, invocation: &Invocation, site: &Site) -> bool {
        self.recursive.is_none_or(|wanted| wanted == invocation.recursive)
            && (!self.inline_code || invocation.runs_inline_code)
            && (self.fed_by.is_empty() || has_origin(&invocation.input.origins, &self.fed_by))
            && (self.code_from.is_empty() || has_origin(&invocation.code_from, &self.code_from))
            && (self.sets.is_empty() || self.sets_variable(invocation))
            && (!self.in_workspace || self.stays_in_workspace(invocation, site))
            && (self.database.is_empty() || self.uses_database(invocation))
            && self.own.is_none_or(|wanted| own::holds(wanted, invocation, site))
            && (!self.unknown_program || own::is_unknown_program(invocation))
            && self.sql.as_ref().is_none_or(|sql| sql.matches(invocation))
            && (self.input.is_empty() || self.has_input(invocation))
    }

    /// A client that is not described may do anything anywhere.
    fn uses_database(&self, invocation: &Invocation) -> bool {
        let place = invocation.database.map_or(DatabasePlace::Remote, |database| database.place);
        let usage = invocation.database.map_or(DatabaseUse::Anything, |database| database.usage);
        self.database.contains(&place) && self.database_use.is_none_or(|most| usage <= most)
    }

    fn sets_variable(&self, invocation: &Invocation) -> bool {
        invocation.assignments.iter().any(|assignment| {
            let assignment = assignment.encoded();
            let name = assignment.split('=').next().unwrap_or(assignment);
            let matches =
                |pattern: &str| wildcard::matches(pattern, if pattern.contains('=') { assignment } else { name });
            self.sets.iter().any(|pattern| matches(pattern))
        })
    }

    fn stays_in_workspace(&self, invocation: &Invocation, site: &Site) -> bool {
        let is_inside = |directory: &TextBuf| !directory.is_computed() && site.in_workspace_or_temp(directory);
        // A rule with `script` says itself where that may lie.
        let runs_foreign_script =
            self.script.is_empty() && invocation.script.as_ref().is_some_and(|script| !is_inside(&script.real));
        invocation.directories.iter().all(is_inside)
            && (self.is_broad || !(invocation.reaches_out || runs_foreign_script))
    }

    fn has_input(&self, invocation: &Invocation) -> bool {
        let arguments = TextBuf::join(invocation.words.iter().skip(1), "\n");
        let needed = if self.is_broad { Match::Maybe } else { Match::Yes };
        [&arguments, &invocation.input.text].into_iter().any(|text| {
            let text = text.filled_with("_");
            let folded = text::fold(&text);
            self.input.iter().any(|regex| regex.search(&text, &folded) >= needed)
        })
    }
}

/// Wildcards for each of `commands`, alone or with more words after it.
fn with_any_arguments(commands: &[String]) -> Vec<String> {
    commands.iter().flat_map(|command| [command.clone(), format!("{command} *")]).collect()
}

fn has_origin(origins: &[Origin], wanted: &[String]) -> bool {
    origins.iter().map(Origin::spelled).any(|origin| wanted.iter().any(|pattern| wildcard::matches(pattern, &origin)))
}
