//! The `scripts` of package.json, in one package or across a monorepo.

use std::path::Path;

use super::planner::Document;
use super::{Order, Packages, Planner, members};
use crate::base::wildcard;
use crate::model::site::is_within;

pub const MANIFEST: &str = "package.json";

pub fn read(order: &Order, planner: &mut Planner) -> Option<()> {
    let packages = packages(order, planner)?;
    for name in &order.names {
        // `run-s "build -- --watch"` gives a task its arguments in the same word.
        let (name, own_arguments) = name.split_once(' ').unwrap_or((name, ""));
        let own_arguments = own_arguments.trim_start_matches("-- ");
        let mut is_found = false;
        for package in &packages {
            is_found |= add_scripts(package, name, own_arguments, order, planner);
        }
        if !is_found {
            planner.note_gap();
        }
    }
    Some(())
}

/// Adds the scripts that `pattern` names, such as `build` or `lint:*`. False if there is none.
fn add_scripts(package: &Document, pattern: &str, own_arguments: &str, order: &Order, planner: &mut Planner) -> bool {
    let Some(scripts) = package.root.get("scripts") else { return false };
    let mut is_found = false;
    for (name, _) in scripts.entries().filter(|(name, _)| wildcard::matches(pattern, name)) {
        if !planner.budget.spend(scripts.entries().count()) {
            break;
        }
        is_found = true;
        for prefix in if order.has_hooks { ["pre", "", "post"].as_slice() } else { &[""] } {
            let task = format!("{prefix}{name}");
            let Some(node) = scripts.get(&task) else { continue };
            let code = node.text().unwrap_or_default();
            let code = match (*prefix, own_arguments) {
                ("", "") => order.with_arguments(code),
                ("", _) => order.with_arguments(&format!("{code} {own_arguments}")),
                _ => code.into(),
            };
            planner.add(package.step(&task, node, code));
        }
    }
    is_found
}

fn packages(order: &Order, planner: &mut Planner) -> Option<Vec<Document>> {
    let nearest = planner.find_above(&order.folder, &[MANIFEST]);
    let monorepo = if order.packages == Packages::Nearest { None } else { monorepo(&order.folder, planner) };
    let Some((root, globs)) = monorepo else { return Some(vec![planner.document(nearest?)?]) };
    let mut packages = Vec::new();
    if matches!(order.packages, Packages::Root | Packages::RootAndMembers) {
        packages.extend(planner.document(planner.path(&root, MANIFEST)));
    }
    let filters = match &order.packages {
        Packages::Nearest | Packages::Root => return Some(packages),
        Packages::Members(filters) => filters.as_slice(),
        Packages::RootAndMembers => &[],
    };
    let mut paths = Vec::new();
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        paths.extend(members::manifests(&root, glob, planner));
    }
    // A filter can choose the root by its name too.
    if !filters.is_empty() {
        paths.push(planner.path(&root, MANIFEST));
    }
    for path in paths {
        let Some(member) = planner.document(path) else { continue };
        if filters.is_empty() || filters.iter().any(|filter| chooses(filter, &member, order, planner)) {
            packages.push(member);
        }
    }
    Some(packages)
}

/// The folder of the monorepo around `folder`, and the globs of its members.
fn monorepo(folder: &str, planner: &mut Planner) -> Option<(String, Vec<String>)> {
    let listings: [(&str, &[&str]); 4] = [
        ("pnpm-workspace.yaml", &["packages"]),
        (MANIFEST, &["workspaces", "packages"]),
        (MANIFEST, &["workspaces"]),
        ("lerna.json", &["packages"]),
    ];
    for root in Path::new(folder).ancestors().filter_map(Path::to_str) {
        for (name, keys) in listings {
            let Some(listing) = planner.find_in(root, &[name]).and_then(|path| planner.document(path)) else {
                continue;
            };
            if let Some(globs) = listing.root.at(keys) {
                return Some((root.into(), globs.texts().into_iter().map(String::from).collect()));
            }
        }
    }
    None
}

/// A filter that goes by dependencies or by git's history, such as `web...` or `[main]`, may choose any member.
fn chooses(filter: &str, member: &Document, order: &Order, planner: &Planner) -> bool {
    if filter.contains("...") || filter.contains(['[', '{', '!', '^']) || !filter.is_ascii() {
        return true;
    }
    let name = member.root.text_of("name").unwrap_or_default();
    let unscoped = name.rsplit('/').next().unwrap_or(name);
    let place = planner.folder(&order.folder, filter);
    wildcard::matches(filter, name)
        || wildcard::matches(filter, unscoped)
        || wildcard::matches(&place, member.folder())
        || is_within(member.folder(), &place)
}
