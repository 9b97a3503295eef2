//! The layers of `docs/architecture.md` hold: each module imports only those in earlier rows of its table.

#![cfg(test)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// These tie the layers together, so they stand above all of them.
const ROOTS: [&str; 3] = ["main", "lib", "fuzzing"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The first column of the table under "Layers".
fn layers() -> Vec<String> {
    let page = fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    row.captures_iter(section).map(|found| found[1].to_owned()).collect()
}

/// Each source file below `src/`, with the top-level module that it belongs to.
fn sources() -> Vec<(PathBuf, String)> {
    let src = in_repository("src");
    let files = walkdir::WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let module_of = |path: &Path| {
        let top = path.strip_prefix(&src).unwrap().iter().next().unwrap();
        top.to_str().unwrap().trim_end_matches(".rs").to_owned()
    };
    files.map(|path| (path.clone(), module_of(&path))).filter(|(_, module)| !ROOTS.contains(&&**module)).collect()
}

/// The top-level modules in `crate::a::b` and in `crate::{a, b::c}`.
fn imports(source: &str) -> BTreeSet<String> {
    let single = Regex::new(r"\bcrate::(\w+)").unwrap();
    let group = Regex::new(r"\bcrate::\{([^;]*)\};").unwrap();
    let inner_paths = Regex::new(r"::\{[^}]*\}|::\w+").unwrap();
    let mut modules: BTreeSet<String> = single.captures_iter(source).map(|found| found[1].to_owned()).collect();
    for found in group.captures_iter(source) {
        let names = inner_paths.replace_all(&found[1], "");
        modules.extend(names.split(',').map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()));
    }
    modules
}

#[test]
fn imports_are_found_in_both_spellings() {
    let found = imports("use crate::{a, b::{c, d}, e::f};\nlet x = crate::g::h();");
    assert_eq!(Vec::from_iter(found), ["a", "b", "e", "g"]);
}

#[test]
fn the_table_lists_exactly_the_modules() {
    let modules: BTreeSet<String> = sources().into_iter().map(|(_, module)| module).collect();
    assert_eq!(modules, BTreeSet::from_iter(layers()));
}

#[test]
fn a_layer_imports_only_earlier_layers() {
    let layers = layers();
    let mut upward = Vec::new();
    for (path, module) in sources() {
        let permitted = layers.split_inclusive(|layer| *layer == module).next().unwrap();
        for import in imports(&fs::read_to_string(&path).unwrap()) {
            if !permitted.contains(&import) {
                upward.push(format!("{} imports {import}", path.display()));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}
