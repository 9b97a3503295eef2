//! Compiling the policy's path rules into the trees that the kernel can hold.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use nix::unistd::{AccessFlags, access};

use super::places::{self, Area};
use super::referee::file_part;
use super::terms::Allowances;
use crate::base::folders;
use crate::call::{Call, Evaluation};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Invocation};
use crate::model::schema::Level;
use crate::model::site::Site;
use crate::policy::{Fallback, MatchContext};
use crate::sandbox::{self, Profile};

/// The supervisor can make a few more than this, which the caches that no description names may want.
const MOST_CACHES_MADE_LATER: usize = 4;

pub(super) fn compile(call: &Call, evaluation: &Evaluation, level: Level, allowances: &Allowances) -> Result<Profile> {
    let context = MatchContext::new(&evaluation.policy, &call.request, &call.site);
    let has_unconfined_part = evaluation.verdict.parts.iter().any(|judged| {
        judged.ruling.confine == Some(Level::None) && !evaluation.analysis.requested.covers(&judged.part)
    });
    let state = real(&folders::state()?, &call.site);
    // The kernel holds a whole command alike. Where some of it may write anywhere, the supervisor alone holds the rest.
    let writes_anywhere = has_unconfined_part || evaluation.policy.fallback == Fallback::Allow;
    let for_sockets = allowances.described_writes.iter().filter(|area| area.is_for_sockets());
    let is_finder = |run: &Invocation| built_in::confinement().process_finders.strs().any(|name| run.program == name);
    let mut profile = Profile {
        finds_processes: level == Level::Sealed && evaluation.analysis.invocations().any(is_finder),
        level,
        has_several_levels: level == Level::Sealed || has_unconfined_part,
        writable: if writes_anywhere { vec!["/".into()] } else { writable(&context, allowances) },
        socket_folders: for_sockets.map(|area| area.path.clone()).collect(),
        hidden: vec![state.clone()],
        revealed: allowances.reads.clone(),
        own_folder: state.join("spare"),
    };
    profile.revealed.extend(allowances.described_reads.iter().flat_map(Area::roots));
    hide(&mut profile, &context, allowances);
    // No rule is about the state folder itself, so a need may name it. That must not open the store for undo.
    profile.revealed.retain(|path| *path != state);
    // To grant `~` would be to reveal all that is hidden in it.
    profile.revealed.retain(|path| profile.hidden.iter().any(|hidden| path.starts_with(hidden)));
    Ok(profile)
}

fn writable(context: &MatchContext, allowances: &Allowances) -> Vec<PathBuf> {
    let site = context.site;
    let mut roots: Vec<PathBuf> = site.workspace_roots().map(PathBuf::from).collect();
    roots.extend(site.git_folder().map(PathBuf::from));
    roots.extend(site.temp_roots().map(PathBuf::from));
    // A process sets its own name, priority and user map here. The referee keeps it from the kernel's settings.
    roots.push("/proc".into());
    let areas = [&allowances.caches, &allowances.devices, &allowances.described_writes];
    roots.extend(areas.into_iter().flatten().flat_map(Area::roots));

    let globs = context.allows_of_writes().into_iter().flat_map(|rule| rule.globs(Access::Write));
    let by_rules = globs.flat_map(|glob| glob.fixed_starts(site)).map(PathBuf::from);
    // A file is often replaced by a new one, and what is not there yet can have no rule. The referee draws the finer line.
    for path in by_rules.chain(allowances.writes.iter().cloned()) {
        roots.extend(path.ancestors().find(|folder| folder.is_dir()).map(PathBuf::from));
    }
    roots
}

/// Only a supervisor can make a cache when it is first used, and only a few in one command. Otherwise those that the
/// request's programs need are made now.
pub(super) fn make_missing_caches(allowances: &Allowances, site: &Site) {
    // A folder of logins, such as ~/.azure, is of no use unless the user has made it.
    let is_cache = |area: &&Area| area.is_folder() && !places::any_holds(&allowances.described_reads, &area.path);
    let needed = allowances.described_writes.iter().filter(is_cache).map(|area| area.path.as_path());
    let mut missing: Vec<&Path> = needed.filter(|path| !path.exists()).collect();
    let general = Area::written("~/.cache", site);
    if sandbox::support().supervisor {
        // Where their parent is missing too, to make that one folder is enough for all in it.
        missing.retain(|path| path.parent().is_some_and(Path::exists));
        if missing.len() <= MOST_CACHES_MADE_LATER {
            return;
        }
    } else {
        missing.extend(general.iter().map(|area| area.path.as_path()));
    }
    for path in missing {
        let _ = fs::create_dir_all(path);
    }
}

/// Adds what deny rules hide outside the workspace, and what their `unless` leaves open inside that.
fn hide(profile: &mut Profile, context: &MatchContext, allowances: &Allowances) {
    let site = context.site;
    let is_denied = |path: &Path| {
        context.objection(&file_part(Access::Read, path), |objection| objection.rule.effect == Decision::Deny).is_some()
    };
    let home: Vec<String> = site.disk().list(&site.home).filter_map(|entry| entry.name).collect();
    // A rule with `itself` is about a folder as an archive would read it, and not about the files in it.
    for rule in context.denials_of_reads().into_iter().filter(|rule| !rule.spec.itself) {
        for place in rule.globs(Access::Read).iter().flat_map(|glob| glob.existing_outside_workspace(site, &home)) {
            let is_in_workspace = site.in_workspace(&place);
            let place = PathBuf::from(place);
            let is_needed = places::any_holds(&allowances.described_reads, &place);
            if is_in_workspace || is_needed || access(&place, AccessFlags::R_OK).is_err() {
                continue;
            }
            if !rule.spec.unless.is_empty() && place.is_dir() && is_denied(&place) {
                let entries = fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path());
                profile.revealed.extend(entries.filter(|entry| !entry.is_symlink() && !is_denied(entry)));
            }
            if rule.spec.unless.is_empty() || is_denied(&place) || !site.in_workspace_or_temp(&*place.to_string_lossy())
            {
                profile.hidden.push(place);
            }
        }
    }
}

fn real(path: &Path, site: &Site) -> PathBuf {
    site.resolve("/", &*path.to_string_lossy()).known().map_or(path.into(), PathBuf::from)
}
