//! The globs of programs' filters, which differ in what they are held against.

use fast_glob::glob_match;

use crate::model::reach::{Choice, Filter};
use crate::model::schema::GlobStyle;
use crate::model::site::FileKind;
use crate::model::word::base_name;

/// Whether `glob` matches as `fnmatch` has it, where braces and `!` are plain. `None` if it has a named class.
pub fn matches(glob: &str, text: &str) -> Option<bool> {
    if glob.contains("[:") {
        return None;
    }
    if !glob.contains(['{', '!']) {
        return Some(glob_match(glob, text));
    }
    let escaped = glob.replace('{', "\\{");
    Some(glob_match(if escaped.starts_with('!') { format!("\\{escaped}") } else { escaped }, text))
}

/// The same where `*` also matches slashes, as in `find -path`.
pub fn matches_across(glob: &str, path: &str) -> Option<bool> {
    matches(&glob.replace('/', "\0"), &path.replace('/', "\0"))
}

/// Whether the filter applies to the entry at `typed`, which lies at `below` from its starting point.
pub fn applies(filter: &Filter, typed: &str, below: &str, kind: FileKind) -> bool {
    let is_folder = kind == FileKind::Folder;
    let glob = filter.glob.trim_end_matches('/');
    let wants_folder = filter.kind == Some(FileKind::Folder) || glob.len() < filter.glob.len();
    if (wants_folder && !is_folder) || (filter.kind == Some(FileKind::File) && is_folder) {
        return false;
    }
    let takes = filter.choice != Choice::Skip;
    let plain = typed.trim_start_matches("./");
    let mut tails = typed.match_indices('/').filter_map(|(slash, _)| typed.get(slash + 1..)).chain([typed]);
    let found = match filter.style {
        GlobStyle::Name => matches(glob, base_name(typed)),
        GlobStyle::Path => matches_across(glob.trim_start_matches("./"), plain),
        GlobStyle::Tail => match glob.strip_prefix('/') {
            Some(anchored) if !typed.starts_with(glob) => matches(anchored, below),
            _ => Some(tails.any(|tail| matches(glob, tail).unwrap_or(takes))),
        },
        GlobStyle::Gitignore if glob.contains("[:") => None,
        GlobStyle::Gitignore if !glob.contains('/') => Some(glob_match(glob, base_name(typed))),
        // A starting point may be spelled from the root, while the glob starts at the working directory.
        GlobStyle::Gitignore if takes && typed.starts_with('/') => {
            Some(tails.any(|tail| glob_match(glob.trim_start_matches('/'), tail)))
        }
        GlobStyle::Gitignore => Some(glob_match(glob.trim_start_matches('/'), plain.trim_start_matches('/'))),
    };
    found.unwrap_or(takes)
}
