//! The `branch` key: the branches that a git command would change.

use fast_glob::glob_match;

use crate::analysis::git::Branches;
use crate::model::parts::Invocation;
use crate::model::site::Site;
use crate::policy::Match;

/// A deny or ask rule needs one of the branches to match, and an allow all of them.
pub fn compare(globs: &[String], invocation: &Invocation, is_broad: bool, site: &Site) -> Match {
    if globs.is_empty() {
        return Match::Yes;
    }
    let Branches { changed, possible, is_every, is_open, has_other_refs, .. } = Branches::of(invocation, site);
    let matches = |name: &String| globs.iter().any(|glob| fits(glob, name, is_broad));
    if !is_broad {
        return Match::from(
            !is_open
                && !is_every
                && !has_other_refs
                && !changed.is_empty()
                && changed.iter().chain(&possible).all(matches),
        );
    }
    if is_every || changed.iter().any(matches) {
        Match::Yes
    } else {
        Match::maybe(is_open || possible.iter().any(matches))
    }
}

/// Like a glob for paths, it covers what lies below: `release/*` holds for `release/2/hotfix`.
fn fits(glob: &str, name: &str, ignores_case: bool) -> bool {
    let folded = |text: &str| if ignores_case { text.to_lowercase() } else { text.to_owned() };
    let (glob, name) = (folded(glob.strip_prefix("refs/heads/").unwrap_or(glob)), folded(name));
    glob_match(&glob, &name) || (glob.ends_with('*') && glob_match(format!("{glob}/**"), &name))
}
