//! Whether a checkout would run the project's own code, as a `post-checkout` hook.
//!
//! Without such a hook a checkout stays unconfined, so that Git LFS and a partial clone can use the keys for their remote.

use super::command::GitCommand;
use super::other_parts::is_listed;
use crate::base::limits;
use crate::model::built_in;
use crate::model::parts::Invocation;
use crate::model::site::Site;

pub fn runs_project_hook(invocation: &Invocation, site: &Site) -> bool {
    let checks_out = match GitCommand::of(invocation) {
        Some(git) => is_listed(git, &built_in::list("git-checking-out").unwrap_or_default()),
        None => {
            ["gh", "glab"].contains(&invocation.program.encoded())
                && invocation.words.iter().any(|it| *it == "checkout")
        }
    };
    if !checks_out {
        return false;
    }
    // A repository inside the workspace has hooks of its own.
    let roots = invocation.directories.iter().filter_map(|directory| site.repository_root(directory.known()?));
    let mut folders = roots.map(|root| format!("{root}/.git")).chain(site.git_folder().map(String::from));
    folders.any(|folder| has_hook(&folder, site))
}

fn has_hook(git_folder: &str, site: &Site) -> bool {
    let text_of = |name: &str| {
        let bytes = site.disk().read(&format!("{git_folder}/{name}"), limits::SCRIPT_SIZE.most).unwrap_or_default();
        String::from_utf8_lossy(&bytes).to_lowercase()
    };
    // The branch may bring a hook into a tracked folder of hooks, such as husky's.
    text_of("config").contains("hookspath") || text_of("hooks/post-checkout").lines().any(is_project_code)
}

/// Not a comment, nor a line of the hook that Git LFS installs.
fn is_project_code(line: &str) -> bool {
    let is_of_lfs = line.starts_with("command -v git-lfs ") || line == r#"git lfs post-checkout "$@""#;
    !line.trim().is_empty() && !line.starts_with('#') && !is_of_lfs
}
