//! The terms on which an allowed request runs.

use std::path::PathBuf;

use anyhow::Result;

use super::places::{self, Area};
use super::{daemons, profile, signing};
use crate::analysis::needs::needs_of;
use crate::analysis::programs::Catalog;
use crate::call::{Call, Evaluation};
use crate::model::analysis::{Analysis, Extra};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action};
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
        let terms = Self::preview(call, evaluation)?;
        if let Some(terms) = &terms {
            profile::make_missing_caches(&terms.allowances, &call.site);
        }
        Ok(terms)
    }

    /// Like [`Self::of`], but nothing on the disk is made ready for it.
    pub fn preview(call: &Call, evaluation: &Evaluation) -> Result<Option<Self>> {
        let Evaluation { analysis, verdict, policy, .. } = evaluation;
        let level = policy.level(analysis, verdict, &call.site);
        if level == Level::None {
            return Ok(None);
        }
        let allowances = Allowances::of(analysis, verdict, &call.site, &policy.catalog);
        let profile = profile::compile(call, evaluation, level, &allowances)?;
        Ok(Some(Self { profile, variables: daemons::variables(analysis, &call.site), allowances }))
    }

    /// Whether its sealed code may connect to anything.
    pub fn has_network(&self) -> bool {
        self.allowances.network
    }

    /// The commands that its code may start whatever the rules say.
    pub fn commands(&self) -> &[Vec<String>] {
        &self.allowances.commands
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
