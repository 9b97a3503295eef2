//! Git in a repository that lies, with its remotes, in the temp folder or a cache. Test suites, cargo and pre-commit
//! force-push, reset and clean in those all day.

use std::fs;
use std::path::{Path, PathBuf};

use super::PolicyReferee;
use super::files::Zone;
use crate::model::parts::{Action, Invocation, Part};

impl PolicyReferee<'_> {
    pub(super) fn is_scratch_git(&self, part: &Part) -> bool {
        let Action::Run(invocation) = &part.action else { return false };
        let has_flag = |name: &str| invocation.flags.iter().any(|flag| flag.names.iter().any(|it| it == name));
        if invocation.program != "git" || has_flag("--global") || has_flag("--system") {
            return false;
        }
        let mut directories = invocation.directories.iter().map(|directory| Path::new(directory.encoded()));
        directories.all(|directory| {
            repository_of(invocation, directory).is_some_and(|repository| {
                self.is_scratch(&repository)
                    && (!pushes(invocation) || self.pushes_to_scratch(invocation, directory, &repository))
            })
        })
    }

    fn is_scratch(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.zone_of(&real) == Zone::Scratch || self.is_in_made_folder(&real))
    }

    /// Whether the remote that the command names, or else every remote, is a scratch folder.
    fn pushes_to_scratch(&self, invocation: &Invocation, directory: &Path, repository: &Path) -> bool {
        let is_scratch_url = |url: &str| self.is_scratch(&directory.join(url.strip_prefix("file://").unwrap_or(url)));
        let named = invocation.operands.get(1).map(|operand| operand.text.encoded());
        let config = fs::read_to_string(repository.join("config")).unwrap_or_default();
        let settings = config.lines().filter_map(|line| line.split_once('='));
        let mut urls =
            settings.filter(|(key, _)| key.trim().to_lowercase().ends_with("url")).map(|(_, url)| url.trim());
        match named {
            Some(url) if url.contains(['/', ':']) => is_scratch_url(url),
            _ => urls.all(|url| is_scratch_url(url.trim_matches('"'))),
        }
    }
}

fn pushes(invocation: &Invocation) -> bool {
    invocation.operands.first().is_some_and(|subcommand| subcommand.text == "push")
}

/// The folder that holds the repository's refs. For a linked worktree, that is its main checkout's.
fn repository_of(invocation: &Invocation, directory: &Path) -> Option<PathBuf> {
    let given = invocation.flags.iter().find(|flag| flag.names.iter().any(|name| name == "--git-dir"));
    let own = match given {
        Some(flag) => directory.join(flag.value.as_ref()?.known()?),
        None => directory.ancestors().find_map(git_folder_in)?,
    };
    Some(fs::read_to_string(own.join("commondir")).map_or(own.clone(), |shared| own.join(shared.trim())))
}

fn git_folder_in(folder: &Path) -> Option<PathBuf> {
    let entry = folder.join(".git");
    match fs::read_to_string(&entry) {
        Ok(pointer) => Some(folder.join(pointer.strip_prefix("gitdir:")?.trim())),
        Err(_) if entry.is_dir() => Some(entry),
        Err(_) => (folder.join("HEAD").is_file() && folder.join("objects").is_dir()).then(|| folder.into()),
    }
}
