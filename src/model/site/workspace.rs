//! Finding the workspace, and the other worktrees of its repository.

use std::path::Path;

use super::{Disk, Links, Site, resolve};

/// A file in git's folder that holds one path is far shorter than this.
const LONGEST_POINTER: usize = 8 << 10;
/// How the folders of bare repositories are named.
const BARE_ENDINGS: [&str; 2] = [".git", "/.bare"];

impl Site {
    /// Whether the folder `root` is the main checkout or a linked worktree of this site's project.
    pub fn shares_project_with(&self, root: &str) -> bool {
        let is_of = |project| root == project || main_checkout_of(root, self.disk()).as_deref() == Some(project);
        self.workspace.as_deref() == Some(root) || self.project().is_some_and(is_of)
    }
}

/// The root of the repository around `start`, or else `start` itself. The home folder and those above it are never one.
pub fn root_around(start: &str, home: &str, disk: &dyn Disk) -> Option<String> {
    let below_home = |folder: &&Path| !Path::new(home).starts_with(folder);
    let mut candidates = Path::new(start).ancestors().take_while(below_home).filter_map(Path::to_str).peekable();
    let first = *candidates.peek()?;
    Some(candidates.find(|folder| disk.kind(&format!("{folder}/.git")).is_some()).unwrap_or(first).into())
}

/// The main checkout and the linked worktrees of the repository at `root`.
pub fn worktrees_of(root: &str, disk: &dyn Disk) -> Vec<String> {
    let Some(repository) = common_git_folder(root, disk) else { return Vec::new() };
    let registry = format!("{repository}/worktrees");
    let linked =
        disk.list(&registry).filter_map(|entry| follow(&format!("{registry}/{}", entry.name?), "gitdir", disk));
    let present = linked.chain([repository]).filter(|git_entry| disk.kind(git_entry).is_some());
    present.filter_map(|git_entry| git_entry.strip_suffix("/.git").map(String::from)).collect()
}

/// The main checkout of the repository, if `root` is one of its linked worktrees. A bare repository stands for itself.
///
/// Anybody can write a `.git` file that names another's repository. So the repository must have registered this very
/// folder, in its own `worktrees` folder.
pub fn main_checkout_of(root: &str, disk: &dyn Disk) -> Option<String> {
    let registration = follow(root, ".git", disk)?;
    let repository = registration.rsplit_once('/')?.0.strip_suffix("/worktrees")?;
    if follow(&registration, "gitdir", disk)? != format!("{root}/.git") {
        return None;
    }
    match repository.strip_suffix("/.git") {
        Some(checkout) => Some(checkout.into()),
        // An ordinary project may have a folder named `worktrees` too, and an agent may write there.
        None => BARE_ENDINGS.iter().any(|ending| repository.ends_with(ending)).then(|| repository.into()),
    }
}

/// The `.git` folder that all worktrees share. In a linked worktree, `.git` is a file that leads there in two steps.
pub fn common_git_folder(root: &str, disk: &dyn Disk) -> Option<String> {
    match follow(root, ".git", disk) {
        Some(own_folder) => follow(&own_folder, "commondir", disk).or(Some(own_folder)),
        None => real(root, ".git", disk),
    }
}

/// Where the file `name` in `folder` points.
fn follow(folder: &str, name: &str, disk: &dyn Disk) -> Option<String> {
    let pointer = String::from_utf8(disk.read(&format!("{folder}/{name}"), LONGEST_POINTER)?).ok()?;
    real(folder, pointer.strip_prefix("gitdir:").unwrap_or(&pointer).trim(), disk)
}

fn real(base: &str, path: &str, disk: &dyn Disk) -> Option<String> {
    resolve(disk, base, path, true, &Links::new()).known().map(String::from)
}

#[cfg(test)]
mod tests {
    use super::super::{Described, DescribedDisk};
    use super::*;

    /// The main checkout of `/w`, whose `.git` file names `registration`, which names `back_link`.
    fn main_checkout(registration: &str, back_link: &str) -> Option<String> {
        let mut disk = DescribedDisk::default();
        disk.add("/w/.git", Described::File(format!("gitdir: {registration}\n")));
        let folder = real("/w", registration, &disk).unwrap();
        disk.add(&format!("{folder}/gitdir"), Described::File(format!("{back_link}\n")));
        disk.add(&format!("{folder}/commondir"), Described::File("/app/.git\n".into()));
        main_checkout_of("/w", &disk)
    }

    #[test]
    fn a_linked_worktree_belongs_to_the_repository_that_registered_it() {
        assert_eq!(main_checkout("/app/.git/worktrees/w", "/w/.git").as_deref(), Some("/app"));
        assert_eq!(main_checkout("../app/.git/worktrees/w", "../../../../w/.git").as_deref(), Some("/app"));
        assert_eq!(main_checkout("/app.git/worktrees/w", "/w/.git").as_deref(), Some("/app.git"));
    }

    #[test]
    fn a_folder_cannot_join_a_repository_by_saying_so() {
        assert_eq!(main_checkout("/app/.git/worktrees/other", "/other/.git"), None);
        assert_eq!(main_checkout("/w/forged", "/w/.git"), None);
        assert_eq!(main_checkout("/app/worktrees/w", "/w/.git"), None);
        assert_eq!(main_checkout("/app/.git/modules/w", "/w/.git"), None);
    }

    #[test]
    fn a_link_to_a_real_worktrees_git_file_joins_nothing() {
        let mut disk = DescribedDisk::default();
        disk.add("/w/.git", Described::File("gitdir: /app/.git/worktrees/w".into()));
        disk.add("/app/.git/worktrees/w/gitdir", Described::File("/w/.git".into()));
        disk.add("/other/.git", Described::Link("/w/.git".into()));
        assert_eq!(main_checkout_of("/other", &disk), None);
    }
}
