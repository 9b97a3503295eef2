//! The programs that a project declares, or has installed in `node_modules/.bin`.

use serde_json::Value;

use crate::model::parts::Invocation;
use crate::model::site::Site;

const LARGEST_MANIFEST: usize = 1 << 20;
/// A console script's launcher is a few lines.
const LARGEST_LAUNCHER: usize = 4096;
/// These download a package of the program's name unless the project's JavaScript side has it.
const PACKAGE_RUNNERS: [&str; 4] = ["npx", "npm", "bunx", "bun"];

/// Whether the command runs such a program, in every directory that it may run in. It reads manifests, so ask last.
pub fn runs_one(invocation: &Invocation, site: &Site) -> bool {
    let Some(typed) = invocation.words.first().and_then(|program| program.known()) else { return false };
    let wrapped = invocation.spellings.last().and_then(|whole| whole.text.encoded().get(..whole.wrapper_length));
    let mut wrapper_words = wrapped.unwrap_or_default().split(' ').map(|word| word.rsplit('/').next().unwrap_or(word));
    let may_download = wrapper_words.any(|word| PACKAGE_RUNNERS.contains(&word));
    let is_own = |directory: &str| match typed.rsplit_once('/') {
        None => is_own_name(typed, directory, may_download, site),
        Some((folder, name)) => {
            site.resolve(directory, folder).known().is_some_and(|folder| is_own_file(name, folder, site))
        }
    };
    invocation.installed && invocation.directories.iter().all(|directory| directory.known().is_some_and(is_own))
}

fn is_own_file(name: &str, folder: &str, site: &Site) -> bool {
    if folder.ends_with("/node_modules/.bin") {
        return site.in_workspace(folder);
    }
    folders_up(folder, site).any(|project| python_module(name, project, site).is_some())
}

fn is_own_name(name: &str, directory: &str, may_download: bool, site: &Site) -> bool {
    for project in folders_up(directory, site) {
        if site.kind_at(format!("{project}/node_modules/.bin/{name}")).is_some() || is_package_bin(name, project, site)
        {
            return may_download || outside_on_path(name, site).is_none();
        }
        if !may_download && let Some(module) = python_module(name, project, site) {
            // Declaring a script named `shutdown` does not make the system's one the project's. One that pip installed
            // for the project imports its module.
            let imports_module = |path: String| {
                let launcher = site.disk().read(&path, LARGEST_LAUNCHER).unwrap_or_default();
                String::from_utf8_lossy(&launcher).contains(&format!("from {module} import"))
            };
            return outside_on_path(name, site).is_none_or(imports_module);
        }
    }
    false
}

/// The real path of what `PATH` finds under this name, if that is not in the workspace.
fn outside_on_path(name: &str, site: &Site) -> Option<String> {
    let path = site.variable("PATH")?;
    let found = path
        .split(':')
        .map(|folder| site.resolve(&site.cwd, format!("{folder}/{name}")))
        .find(|file| site.kind_at(file).is_some())?;
    (!site.in_workspace(&found)).then(|| found.encoded().into())
}

/// `folder`, then each one above it in the workspace.
fn folders_up<'a>(folder: &'a str, site: &'a Site) -> impl Iterator<Item = &'a str> {
    let folders = std::iter::successors(Some(folder), |folder| folder.rsplit_once('/').map(|(parent, _)| parent));
    folders.take_while(|folder| site.in_workspace(*folder))
}

fn is_package_bin(name: &str, project: &str, site: &Site) -> bool {
    let manifest = read(project, "package.json", site).and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let Some(manifest) = manifest else { return false };
    match manifest.get("bin") {
        Some(Value::Object(programs)) => programs.contains_key(name),
        // A lone path is named after the package, without its scope.
        Some(Value::String(_)) => {
            manifest.get("name").and_then(Value::as_str).is_some_and(|package| package.rsplit('/').next() == Some(name))
        }
        _ => false,
    }
}

/// The module of the console script `name`: `shop.cli` for `shop = "shop.cli:main"`.
fn python_module(name: &str, project: &str, site: &Site) -> Option<String> {
    let entry = in_pyproject(name, project, site).or_else(|| in_setup_cfg(name, project, site))?;
    entry.split(':').next().map(|module| module.trim().into())
}

fn in_pyproject(name: &str, project: &str, site: &Site) -> Option<String> {
    let manifest: toml::Value = toml::from_str(&read(project, "pyproject.toml", site)?).ok()?;
    let entry_in =
        |table: &&str| table.split('.').chain([name]).try_fold(&manifest, |value, key| value.get(key))?.as_str();
    ["project.scripts", "project.gui-scripts", "tool.poetry.scripts"].iter().find_map(entry_in).map(String::from)
}

/// The entries are the indented lines after `console_scripts =`.
fn in_setup_cfg(name: &str, project: &str, site: &Site) -> Option<String> {
    let settings = read(project, "setup.cfg", site)?;
    let (_, after_key) = settings.split_once("\nconsole_scripts")?;
    let mut lines = after_key.trim_start().strip_prefix('=')?.lines();
    let entries = lines.next().into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
    entries
        .filter_map(|line| line.split_once('='))
        .find(|(script, _)| script.trim() == name)
        .map(|(_, entry)| entry.into())
}

fn read(project: &str, file: &str, site: &Site) -> Option<String> {
    let bytes = site.disk().read(&format!("{project}/{file}"), LARGEST_MANIFEST)?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}
