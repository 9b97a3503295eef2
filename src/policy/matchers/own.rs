//! `own` and `unknown_program`: whose program a command runs, and whether vetsh knows of it.

use std::sync::LazyLock;

use crate::analysis::own_programs;
use crate::base::wildcard;
use crate::model::built_in;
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
    let is_named_in = |shape: &str| {
        let programs = shape.split(' ').next().unwrap_or_default();
        programs.split('|').any(|pattern| wildcard::matches(pattern, program))
    };
    let has_rule = || {
        let positions = built_in::rules_under_any_subcommand(program);
        let mut rules = positions.iter().filter_map(|position| built_in::rules().get(*position));
        rules.any(|packed| Rule::packed(packed).spec.command.strs().any(is_named_in))
    };
    let is_listed = || {
        static NAMES: LazyLock<Vec<String>> =
            LazyLock::new(|| built_in::list("not-an-own-program").unwrap_or_default());
        NAMES.iter().any(|pattern| wildcard::matches(pattern, program))
    };
    built_in::program_name(program).is_some() || has_rule() || is_listed()
}
