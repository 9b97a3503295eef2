//! Policies' names, and the files that they lead to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::document::Document;
use crate::base::folders;
use crate::policy::Policy;
pub use crate::policy::load::{is_built_in, user_names};

const LONGEST_NAME: usize = 64;
/// File systems take 255 bytes for a name, and `.toml` needs five.
const LONGEST_NAME_IN_BYTES: usize = 250;

/// The file for a new policy of this name.
pub fn vacant(name: &str) -> Result<PathBuf> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
        && name.chars().count() <= LONGEST_NAME
        && name.len() <= LONGEST_NAME_IN_BYTES;
    ensure!(is_plain, "`{name}` cannot be a policy's name: use up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`");
    ensure!(!Policy::is_path(name), "`{name}` would be taken for a path; leave out the `.toml`");
    ensure!(!is_built_in(&name.to_lowercase()), "`{name}` is the name of a built-in policy");
    let path = Policy::path_of(name, Path::new(""))?;
    ensure!(path.symlink_metadata().is_err(), "there is already a policy named `{name}`");
    Ok(path)
}

/// The file of one of the user's policies.
pub fn stored(name: &str) -> Result<PathBuf> {
    ensure!(!is_built_in(name), "`{name}` is built in and read-only; duplicate it to get a copy that you can change");
    ensure!(user_names()?.iter().any(|own| own == name), "you have no policy named `{name}`; see `vetsh policy list`");
    Policy::path_of(name, Path::new(""))
}

/// The user's policies that extend `name`, each with the way that it spells that.
pub fn children_of(name: &str) -> Result<Vec<(String, String)>> {
    #[derive(serde::Deserialize)]
    struct Child {
        extends: crate::model::schema::Strings,
    }
    let (folder, mut children) = (folders::policies()?, Vec::new());
    for child in user_names()? {
        let file = Document::read(&Policy::path_of(&child, &folder)?).and_then(|file| file.parse_toml::<Child>());
        let parents = file.map(|file| file.extends.0).unwrap_or_default().into_iter();
        let naming = parents.filter(|parent| anchored(parent, &folder).is_ok_and(|parent| is_same(&parent, name)));
        children.extend(naming.map(|parent| (child.clone(), parent)));
    }
    Ok(children)
}

pub fn reads(policy: &Policy, path: &Path) -> bool {
    policy.documents.iter().any(|document| is_same(&document.name, &path.to_string_lossy()))
}

/// Whether two names or paths lead to one policy.
pub fn is_same(one: &str, other: &str) -> bool {
    let file =
        |name: &str| Policy::path_of(name, Path::new("")).ok().filter(|_| !is_built_in(name))?.canonicalize().ok();
    one == other || file(one).is_some_and(|path| Some(path) == file(other))
}

/// A name as it is, or a path made to mean the same from anywhere.
pub fn anchored(name: &str, folder: &Path) -> Result<String> {
    if !Policy::is_path(name) || name.starts_with("~/") {
        return Ok(name.into());
    }
    Ok(std::path::absolute(folder.join(name))?.to_str().context("the policy's path is not UTF-8")?.into())
}
