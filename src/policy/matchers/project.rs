//! `workspace`: a rule that counts only in one project and its git worktrees.

use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::site::{Site, is_within};
use crate::policy::Rule;

/// Whether the rule counts for a request at `site`. An allow rule needs that very project. A deny or ask rule also
/// counts below it, as in a submodule, and for an agent that has come there from elsewhere.
pub fn counts_at(rule: &Rule, site: &Site) -> bool {
    let Some(project) = named_by(rule, site) else { return true };
    let mut own = site.workspace.as_deref().into_iter().chain(site.project());
    match rule.effect {
        Decision::Allow => own.any(|own| own == project),
        Decision::Ask | Decision::Deny => own.chain([&*site.cwd]).any(|own| is_within(own, &project)),
    }
}

/// [`counts_at`] for one part, which may have changed its directory. An allow for `acme migrate` in one project says
/// nothing of `cd ../other && acme migrate`.
pub fn counts_for(rule: &Rule, part: &Part, site: &Site) -> bool {
    let Some(project) = named_by(rule, site) else { return true };
    let Action::Run(invocation) = &part.action else { return counts_at(rule, site) };
    let mut directories = invocation.directories.iter();
    match rule.effect {
        Decision::Allow => {
            counts_at(rule, site)
                && directories.all(|folder| !folder.is_computed() && site.in_workspace_or_temp(folder))
        }
        Decision::Ask | Decision::Deny => {
            counts_at(rule, site) || directories.any(|folder| is_within(folder, &project))
        }
    }
}

/// [`counts_at`] for a command as it is typed, which starts in the site's directory.
pub fn counts_for_whole(rule: &Rule, site: &Site) -> bool {
    let may_start_here = || rule.effect != Decision::Allow || site.in_workspace_or_temp(&site.cwd);
    rule.spec.workspace.is_none() || (counts_at(rule, site) && may_start_here())
}

/// The real path of the rule's project, if it has one.
fn named_by(rule: &Rule, site: &Site) -> Option<String> {
    let written = rule.spec.workspace.as_deref()?;
    Some(site.resolve(&site.home, written.strip_prefix("~/").unwrap_or(written)).encoded().into())
}
