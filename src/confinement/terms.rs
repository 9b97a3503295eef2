//! The terms on which an allowed request runs.

use std::path::PathBuf;

use anyhow::Result;

use super::places::{self, Area};
use super::{daemons, profile, signing};
use crate::analysis::programs::Catalog;
use crate::call::{Call, Evaluation};
use crate::model::analysis::{Analysis, Extra};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Invocation, Scrutiny};
use crate::model::schema::{Level, Need};
use crate::model::site::Site;
use crate::policy::Verdict;
use crate::sandbox::Profile;

/// What the kernel is to hold, and what the referee goes by beside the policy.
pub struct Terms {
    pub profile: Profile,
    /// What is set in the command's environment.
    pub variables: Vec<(&'static str, String)>,
    pub(super) allowances: Allowances,
}

/// What a request may do beyond the policy's rules on files.
#[derive(Default)]
pub(super) struct Allowances {
    pub caches: Vec<Area>,
    pub devices: Vec<Area>,
    /// What its programs' descriptions say that they need. Sealed code gets none of it.
    pub described_writes: Vec<Area>,
    pub described_reads: Vec<Area>,
    /// What its text names or asks for, and a rule or a person has allowed.
    pub writes: Vec<PathBuf>,
    pub reads: Vec<PathBuf>,
    pub commands: Vec<Vec<String>>,
    pub network: bool,
}

impl Terms {
    /// The terms for a request that is to run. `None` if it runs unconfined.
    pub fn of(call: &Call, evaluation: &Evaluation) -> Result<Option<Self>> {
        let Evaluation { analysis, verdict, policy, .. } = evaluation;
        let level = Self::level(analysis, verdict, &call.site, &policy.catalog);
        if level == Level::None {
            return Ok(None);
        }
        let allowances = Allowances::of(analysis, verdict, &call.site, &policy.catalog);
        let profile = profile::compile(call, evaluation, level, &allowances)?;
        Ok(Some(Self { profile, variables: daemons::variables(analysis, &call.site), allowances }))
    }

    /// The level at which a request runs once it is let through: the strictest among its parts.
    pub fn level(analysis: &Analysis, verdict: &Verdict, site: &Site, catalog: &Catalog) -> Level {
        let of_command = || verdict.parts.iter().filter(|judged| !analysis.requested.covers(&judged.part));
        let strictest = of_command().filter_map(|judged| judged.ruling.confine).max().unwrap_or(Level::None);
        if strictest == Level::None || verdict.decision() == Decision::Deny {
            return Level::None;
        }
        // What a person approves runs as it would under bash, unless all that they approved is a `# vetsh-needs:` line.
        let asks_for_extras = verdict
            .parts
            .iter()
            .any(|judged| judged.ruling == verdict.ruling && analysis.requested.covers(&judged.part));
        let is_approved = verdict.decision() == Decision::Ask
            && (!asks_for_extras
                || of_command().any(|judged| judged.ruling.decision == Decision::Ask)
                || analysis.requested.extras.contains(&Extra::Unconfined));
        // A part with no level only prints, as `sudo --version` does. That must not free the code beside it.
        let cannot_be_confined = of_command().any(|judged| match &judged.part.action {
            Action::Run(invocation) if judged.part.scrutiny == Scrutiny::Full && judged.ruling.confine.is_some() => {
                needs_of(invocation, catalog).contains(&&Need::Unconfined)
            }
            _ => false,
        });
        // Sealed code passes only because it is sealed, so no program beside it lifts the seal.
        let is_freed = is_approved || (cannot_be_confined && strictest == Level::Work);
        if is_freed { Level::None } else { site.confinability.level_for(strictest) }
    }
}

impl Allowances {
    fn of(analysis: &Analysis, verdict: &Verdict, site: &Site, catalog: &Catalog) -> Self {
        let lists = built_in::confinement();
        let mut allowances = Self {
            caches: places::all_written(lists.caches.strs(), site),
            devices: places::all_written(lists.devices.strs(), site),
            ..Self::default()
        };
        let mut needs: Vec<&Need> = Vec::new();
        for need in analysis.invocations().flat_map(|invocation| needs_of(invocation, catalog)) {
            if !needs.contains(&need) {
                needs.push(need);
            }
        }
        for need in needs {
            match need {
                Need::Write(place) => allowances.described_writes.extend(Area::written(place, site)),
                Need::Read(place) if place == signing::KEY => signing::allow_key(&mut allowances, analysis, site),
                Need::Read(place) => allowances.described_reads.extend(Area::written(place, site)),
                Need::Run(command) => allowances.commands.extend(shlex::split(command)),
                Need::Network | Need::Unconfined => {}
            }
        }
        for extra in &analysis.requested.extras {
            match extra {
                Extra::Write(path) => allowances.writes.push(path.into()),
                Extra::Read(path) => allowances.reads.push(path.into()),
                Extra::Run(argv) => allowances.commands.push(argv.clone()),
                Extra::Network => allowances.network = true,
                Extra::Unconfined => {}
            }
        }
        // `git worktree add ../topic && cd ../topic && make` was allowed as a whole, so it must work as one.
        for judged in verdict.parts.iter().filter(|judged| judged.ruling.decision == Decision::Allow) {
            if let Action::File(file) = &judged.part.action
                && file.access != Access::Read
                && !site.in_workspace_or_temp(&file.path.real)
            {
                allowances.writes.extend(file.path.real.known().map(PathBuf::from));
            } else if let Action::Run(invocation) = &judged.part.action {
                let new_worktrees = invocation.possible.iter().filter(|it| !it.is_foreign && !it.may_read);
                let outside = new_worktrees.map(|it| &it.path.real).filter(|path| !site.in_workspace_or_temp(*path));
                allowances.writes.extend(outside.filter_map(|path| path.known()).map(PathBuf::from));
            }
        }
        allowances
    }
}

/// The needs in the descriptions of a command's program and of each of its subcommands.
pub(super) fn needs_of<'a>(invocation: &Invocation, catalog: &'a Catalog) -> Vec<&'a Need> {
    let mut name = invocation.program.encoded().to_owned();
    let mut needs = Vec::new();
    if let Some((_, description)) = catalog.find(&name) {
        needs.extend(&description.needs);
        // In `npm --loglevel warn ci`, either word could be the subcommand.
        let doubtful = invocation.operands.iter().take_while(|operand| operand.may_be_value).count();
        let is_given = |name: &str| invocation.operands.iter().take(doubtful + 1).any(|operand| operand.text == name);
        let of_subcommand = description.subcommand_needs.iter().filter(|(names, _)| names.split('|').any(is_given));
        needs.extend(of_subcommand.flat_map(|(_, needs)| needs));
    }
    for operand in &invocation.operands {
        name.push(' ');
        if !catalog.continues(&name) {
            break;
        }
        name.push_str(operand.text.encoded());
        needs.extend(catalog.find(&name).into_iter().flat_map(|(_, description)| &description.needs));
    }
    needs
}
