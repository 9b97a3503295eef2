//! Finding the workspace, and the other worktrees of its repository.

use std::path::Path;

use super::{Disk, Links, resolve};

/// A file in git's folder that holds one path is far shorter than this.
const LONGEST_POINTER: usize = 8 << 10;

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
