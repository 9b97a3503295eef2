//! The folders that hold other people's packages, whose fixtures and certificates are nobody's secrets.

use std::sync::LazyLock;

use crate::model::built_in;
use crate::model::site::{Site, is_within};

static FOLDERS: LazyLock<Vec<Ending>> = LazyLock::new(|| endings("dependency-folders"));
static MARKERS: LazyLock<Vec<Ending>> = LazyLock::new(|| endings("dependency-markers"));

/// The end of a path: `vendor/autoload.php` is that name in any folder whose path ends in `/vendor`.
struct Ending {
    folder: String,
    name: String,
}

fn endings(list: &str) -> Vec<Ending> {
    let ending = |path: &String| match path.rsplit_once('/') {
        Some((folder, name)) => Ending { folder: format!("/{folder}"), name: name.into() },
        None => Ending { folder: String::new(), name: path.clone() },
    };
    built_in::list(list).unwrap_or_default().iter().map(ending).collect()
}

/// Whether the entry `name` of `folder` is one by its name.
pub fn is_named(folder: &str, name: &str) -> bool {
    FOLDERS.iter().any(|own| own.name == name && folder.ends_with(&own.folder))
}

/// Whether `folder`, of which `holds` tells the entries, is one by what it holds.
pub fn is_marked(folder: &str, holds: impl Fn(&str) -> bool) -> bool {
    MARKERS.iter().any(|own| folder.ends_with(&own.folder) && holds(&own.name))
}

/// Whether `path` is or lies in one. What the workspace itself lies in says nothing about the files in it.
pub fn is_in_dependency(path: &str, site: &Site) -> bool {
    let start = site.workspace.as_deref().filter(|root| is_within(path, root)).map_or(0, str::len);
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    ends.filter(|end| *end > start).filter_map(|end| path.get(..end)).any(|folder| {
        let holds = |name: &str| site.kind_at(format!("{folder}/{name}")).is_some();
        folder.rsplit_once('/').is_some_and(|(parent, name)| is_named(parent, name)) || is_marked(folder, holds)
    })
}
