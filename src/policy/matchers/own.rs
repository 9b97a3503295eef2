//! `own` and `unknown_program`: whose program a command runs, and whether vetsh knows of it.

use std::sync::LazyLock;

use crate::analysis::own_programs;
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::Invocation;
use crate::model::schema::Own;
use crate::model::site::Site;
use crate::policy::Rule;

const BUILTINS: &str = ". : [ alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs \
    disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd \
    printf pushd pwd read readarray readonly return set shift shopt source suspend test times trap true type typeset ulimit \
    umask unalias unset wait";

pub fn holds(own: Own, invocation: &Invocation, site: &Site) -> bool {
    match own {
        Own::Jobs => invocation.names_only_own_jobs,
        Own::Program => !is_well_known(invocation.program.encoded()) && own_programs::runs_one(invocation, site),
    }
}

/// Whether the shell does the command itself, as it does `cd` or an assignment.
pub fn is_builtin(invocation: &Invocation) -> bool {
    invocation.program.is_empty() || BUILTINS.split_whitespace().any(|name| invocation.program == name)
}

/// Whether the command starts a program, by a name that the text shows, of which the packs say nothing.
pub fn is_unknown_program(invocation: &Invocation) -> bool {
    invocation.program.known().is_some_and(|name| !is_builtin(invocation) && !is_well_known(name))
}

/// A tool that the packs know, such as `prisma`, is left to the rules about it, wherever it is installed.
pub fn is_well_known(program: &str) -> bool {
    built_in::program_name(program).is_some() || rules_on(program).next().is_some() || is_listed(program)
}

/// Whether the packs see no use of a program as worse than another: no rule restricts it, or picks among its subcommands.
pub fn is_plain_tool(program: &str) -> bool {
    let has_subcommand = |shape: &str| shape.split(' ').nth(1).is_some_and(|term| !term.starts_with('-'));
    let picks =
        |rule: &Rule| rule.spec.command.strs().any(|shape| is_named_in(shape, program) && has_subcommand(shape));
    !is_listed(program) && rules_on(program).all(|rule| rule.effect == Decision::Allow && !picks(rule))
}

/// The built-in rules whose `command` names the program.
fn rules_on(program: &str) -> impl Iterator<Item = &'static Rule> {
    let positions = built_in::rules_under_any_subcommand(program);
    let rules = positions.into_iter().filter_map(|position| built_in::rules().get(position)).map(Rule::packed);
    rules.filter(move |rule| rule.spec.command.strs().any(|shape| is_named_in(shape, program)))
}

fn is_named_in(shape: &str, program: &str) -> bool {
    let programs = shape.split(' ').next().unwrap_or_default();
    programs.split('|').any(|pattern| wildcard::matches(pattern, program))
}

fn is_listed(program: &str) -> bool {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| built_in::list("not-an-own-program").unwrap_or_default());
    NAMES.iter().any(|pattern| wildcard::matches(pattern, program))
}
