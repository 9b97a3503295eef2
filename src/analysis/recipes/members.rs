//! Finding the members of a monorepo by a glob such as `packages/*` or `{apps,libs}/**`.

use fast_glob::glob_match;

use super::Planner;
use super::package::MANIFEST;
use crate::model::site::FileKind;

/// The package.json of each folder that `glob` names from `root`. Dependencies and hidden folders hold no members.
pub fn manifests(root: &str, glob: &str, planner: &Planner) -> Vec<String> {
    let names: Vec<&str> = glob.split('/').filter(|name| !["", "."].contains(name)).collect();
    let plain = names.iter().take_while(|name| !name.contains(['*', '?', '[', '{'])).count();
    let (fixed, open) = names.split_at(plain);
    let pattern = [open, &[MANIFEST]].concat().join("/");
    let is_any_depth = pattern.contains("**");
    // The matcher tries each combination of the alternatives in braces.
    let tries = pattern.split('{').fold(1_usize, |tries, piece| tries.saturating_mul(piece.split(',').count()));

    let top = planner.folder(root, &fixed.join("/"));
    let (mut found, mut waiting) = (Vec::new(), vec![String::new()]);
    while let Some(below) = waiting.pop().filter(|_| planner.budget.spend(tries.saturating_mul(pattern.len()))) {
        let manifest = format!("{below}{MANIFEST}");
        if glob_match(&pattern, &manifest) {
            found.extend(Some(planner.path(&top, &manifest)).filter(|path| planner.is_file(path)));
        }
        if !is_any_depth && below.matches('/').count() >= open.len() {
            continue;
        }
        for entry in planner.site.disk().list(&format!("{top}/{below}")) {
            // Links could lead `**` round in a circle.
            let may_be_folder = entry.kind == FileKind::Folder || (entry.kind == FileKind::Link && !is_any_depth);
            let name = entry.name.filter(|name| may_be_folder && !name.starts_with('.') && name != "node_modules");
            waiting.extend(name.map(|name| format!("{below}{name}/")));
        }
    }
    found.sort();
    found
}
