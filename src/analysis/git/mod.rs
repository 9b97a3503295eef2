//! What a request comes to in git's present state: the work that it would destroy, and the branches that it would change.
//!
//! [`add_state`] goes over the finished parts. It asks git only about a recursive delete or a discard in the workspace.
//! Branches are looked up later, and only if a rule has the `branch` key.

mod branches;
mod command;
mod deletes;
mod discard;
mod discarded;
mod hooks;
mod other_parts;
mod push;
mod pushed;
mod rebuilt;
mod stashed;
mod switches;

use std::rc::Rc;

pub use branches::Branches;
pub use hooks::runs_project_hook;
pub use pushed::{Pushed, Update};
pub use rebuilt::{Rebuilt, globs};

use crate::model::loss::Loss;
use crate::model::parts::{Access, Action, FileAccess, Invocation, Part, Scrutiny};
use crate::model::site::Site;
use command::GitCommand;
use discard::Discard;
use other_parts::OtherParts;

/// Each look starts git a few times, so a loop of a thousand deletes is not followed to its end.
const MOST_LOOKS: usize = 64;
/// Each deleted path is compared with each other part.
const MOST_COMPARISONS: usize = 100_000;

/// Fills in each part's `loss`, and the `switches` before each git command. `text` is the request's command. With
/// `is_unordered`, a loop or a background job may run a later part before an earlier one.
pub fn add_state(parts: &mut [Part], text: &str, is_unordered: bool, site: &Site) {
    add_losses(parts, text, is_unordered, site);
    switches::add(parts, text, is_unordered, site);
}

/// Whether the command's words could make it a discard.
pub fn is_discard(invocation: &Invocation) -> bool {
    Discard::of(invocation, &[]).is_some()
}

fn add_losses(parts: &mut [Part], text: &str, is_unordered: bool, site: &Site) {
    let mut looks = 0;
    for at in 0..parts.len() {
        // What `ssh` or `docker exec` runs meets other files than ours.
        if parts.get(at).is_none_or(|part| part.loss.is_some() || part.scrutiny == Scrutiny::Covered) {
            continue;
        }
        let end = end_of_command(parts, at);
        let (Some(earlier), Some(own), Some(later)) = (parts.get(..at), parts.get(at..end), parts.get(end..)) else {
            continue;
        };
        let may_look = !is_unordered && looks < MOST_LOOKS;
        let stashed = parts.get(..=at).filter(|_| may_look).and_then(|run| stashed::before_discard(run, text, site));
        let earlier = stashed.as_ref().map_or(earlier, |stashed| stashed.earlier);
        let others = OtherParts { earlier, later: if is_unordered { later } else { &[] }, site };
        let Some(mut loss) = loss_of(own, &others, &mut looks, site) else { continue };
        if let Some(stashed) = stashed {
            loss.files.retain(|file| !stashed.saved.contains(&file.standing));
        }
        let loss = Rc::new(loss);
        for part in parts.iter_mut().take(end).skip(at) {
            if matches!(part.action, Action::Run(_)) || deleted(part).is_some() {
                part.loss = Some(Rc::clone(&loss));
            }
        }
    }
}

/// A command's part is followed by those for its files.
fn end_of_command(parts: &[Part], at: usize) -> usize {
    let Some(Part { span, action: Action::Run(_), .. }) = parts.get(at) else { return at + 1 };
    let is_own_file = |part: &&Part| {
        matches!(part.action, Action::File(_)) && span.start <= part.span.start && part.span.end <= span.end
    };
    at + 1 + parts.iter().skip(at + 1).take_while(is_own_file).count()
}

/// `own` is a command with its files.
fn loss_of(own: &[Part], others: &OtherParts, looks: &mut usize, site: &Site) -> Option<Loss> {
    let Action::Run(invocation) = &own.first()?.action else { return None };
    if let Some(discard) = Discard::of(invocation, others.earlier) {
        *looks += 1;
        return discarded::loss(&discard, invocation, others, *looks <= MOST_LOOKS, site);
    }
    let targets: Vec<&FileAccess> = own.iter().filter_map(deleted).collect();
    let takes_tree = |file: &&FileAccess| file.recursive && site.in_workspace(&file.path.real);
    if !targets.iter().any(takes_tree) || GitCommand::of(invocation).is_some() {
        return None;
    }
    *looks += 1;
    let comparisons = targets.len() * (others.earlier.len() + others.later.len());
    (*looks <= MOST_LOOKS && comparisons <= MOST_COMPARISONS).then(|| deletes::loss(&targets, others, site))
}

fn deleted(part: &Part) -> Option<&FileAccess> {
    match &part.action {
        Action::File(file) if file.access == Access::Delete => Some(file),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::programs::Catalog;
    use crate::analysis::shell::Author;
    use crate::model::loss::Standing;
    use crate::model::request::Request;
    use crate::model::site::{Committed, Described, DescribedDisk, Site};

    #[test]
    fn the_analysis_lists_every_destroyed_file_but_what_a_tool_rebuilds() {
        let path = |name: &str| format!("/home/dev/project/{name}");
        let mut disk = DescribedDisk::default();
        let files = ["app/kept.py", "app/edited.py"].map(|name| (path(name), "1".to_owned())).into();
        disk.commit(Committed { branch: "main".into(), files });
        for name in ["app/edited.py", "app/new.py", "app/__pycache__/kept.pyc"] {
            disk.add(&path(name), Described::File("2".into()));
        }
        let site = Site::described(disk, Default::default());
        let destroyed = |command| {
            let analysis =
                crate::analysis::of_request(&Request::shell(command), &site, &Catalog::default(), Author::Model);
            analysis.destroyed_files().map(|file| (file.path.clone(), file.standing)).collect::<Vec<_>>()
        };
        let (edited, new) = ((path("app/edited.py"), Standing::Edited), (path("app/new.py"), Standing::Untracked));
        assert_eq!(destroyed("rm -r app"), [edited.clone(), (path("app/kept.py"), Standing::Restorable), new.clone()]);
        assert_eq!(destroyed("git reset --hard; git clean -fd"), [edited, new]);
    }
}
