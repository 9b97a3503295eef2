//! `own`: commands that concern only the project's programs or the shell's jobs.

use std::sync::LazyLock;

use crate::analysis::own_programs;
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::parts::Invocation;
use crate::model::schema::Own;
use crate::model::site::Site;
use crate::policy::Rule;

pub fn holds(own: Own, invocation: &Invocation, site: &Site) -> bool {
    match own {
        Own::Jobs => invocation.names_only_own_jobs,
        Own::Program => !is_well_known(invocation.program.encoded()) && own_programs::runs_one(invocation, site),
    }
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
