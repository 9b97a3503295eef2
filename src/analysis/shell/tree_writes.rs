//! Writes that reach a protected file without naming it: through a folder, or through what `find` finds.

use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning};
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::parts::{Access, Action, FilePath, Flag, PossibleAccess};
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::{Origin, Word, base_name};

impl Reader<'_> {
    /// The guarded files of `rules/environment.toml` that the command's writes may reach.
    pub fn guarded_files_reached(&self, meaning: &Meaning) -> Vec<PossibleAccess> {
        let mut reached = Vec::new();
        for (_, effect) in &meaning.effects {
            match effect {
                Effect::File { access: Access::Write, path, .. } if path.text.contains(Hole::Below) => {
                    reached.extend(self.found_by_find(path));
                }
                Effect::File { access: Access::Write, path, recursive: true } => {
                    reached.extend(self.inside_guarded_folder(path));
                    reached.extend(guarded().flat_map(|name| self.existing(path, name)));
                }
                Effect::Folder(folder) if meaning.recursive || meaning.program != "mkdir" => {
                    reached.extend(self.inside_guarded_folder(folder));
                }
                Effect::Destination { path, sources, .. } => {
                    for source in sources {
                        reached.extend(self.delivered(source, path, meaning));
                    }
                }
                _ => {}
            }
        }
        reached.retain(|path| self.site.temp_root_of(&path.real).is_none());
        let cause = meaning.program.shown();
        let possible = |path| PossibleAccess { cause: cause.clone(), path, is_foreign: false, may_read: false };
        reached.into_iter().map(possible).collect()
    }

    /// What anything put into a folder such as `.git` may replace, as in `tar x -C .git`.
    fn inside_guarded_folder(&self, folder: &Word) -> Vec<FilePath> {
        let mut reached = Vec::new();
        for located in self.locate(folder, true) {
            let own_name = located.real.base_name();
            if own_name.starts_with('.') {
                let inside = guarded().filter_map(|name| name.strip_prefix(own_name.encoded())?.strip_prefix('/'));
                reached.extend(inside.flat_map(|name| self.locate(&joined(&Word::new(&located.real), name), true)));
            }
        }
        reached
    }

    /// What copying or moving `source` to `destination` may replace.
    fn delivered(&self, source: &Word, destination: &Word, meaning: &Meaning) -> Vec<FilePath> {
        let name = source.text.base_name();
        let is_flat = meaning.flags.iter().any(|flag| flag.names.iter().any(|name| name == "--no-target-directory"));
        let gives_content = name == "." || source.text.ends_with('/') || is_flat;
        let mut reached = Vec::new();
        if !self.exists(destination) || gives_content {
            reached.extend(self.inside_guarded_folder(destination));
        }
        if name.starts_with('.') && name != "." {
            reached.extend(self.inside_guarded_folder(&joined(destination, name.encoded())));
        }
        if !meaning.recursive {
            return reached;
        }
        let target = if gives_content { destination.clone() } else { joined(destination, name.encoded()) };
        let is_root = |path: &FilePath| self.site.workspace_roots().any(|root| path.real == root);
        let fills_workspace = self.locate(&target, true).iter().any(is_root);
        // A folder that an earlier part of the command makes may hold anything: `git clone x /tmp/x && cp -r /tmp/x/. .`.
        let is_unseen = !self.exists(source);
        for name in guarded() {
            if is_unseen && fills_workspace {
                reached.extend(self.existing(&target, name));
            } else if !self.existing(source, name).is_empty() {
                let path = joined(&target, name);
                reached.extend(if fills_workspace { self.locate(&path, true) } else { self.existing(&target, name) });
            }
        }
        reached
    }

    /// The guarded files among those that `path` stands for, if it comes from `find`.
    fn found_by_find(&self, path: &Word) -> Vec<FilePath> {
        let is_find = |origin: &Origin| matches!(origin, Origin::Output(command) if command.split(' ').next().is_some_and(|name| name == "find"));
        let tests = self.parts.iter().rev().find_map(|part| match &part.action {
            Action::Run(invocation) if invocation.program == "find" => Some(&invocation.flags),
            _ => None,
        });
        let (Some(tests), true) = (tests, path.origins.iter().any(is_find)) else { return Vec::new() };
        let Some((root, rest)) = path.text.split_once(Hole::Below.mark()) else { return Vec::new() };
        let pattern = rest.strip_prefix('/').map_or("*".into(), |name| name.filled_with("*"));
        let picked = guarded().filter(|name| wildcard::matches(&pattern, base_name(name)));
        let reached = picked.filter(|name| !is_left_out(root, name, tests));
        reached.flat_map(|name| self.existing(&Word::new(TextBuf::from(root) + "."), name)).collect()
    }

    fn existing(&self, folder: &Word, name: &str) -> Vec<FilePath> {
        let mut paths = self.locate(&joined(folder, name), true);
        paths.retain(|path| self.site.kind_at(&path.real).is_some());
        paths
    }
}

fn guarded() -> impl Iterator<Item = &'static str> {
    built_in::environment().guarded_files.strs()
}

fn joined(folder: &Word, name: &str) -> Word {
    folder.with_text(folder.text.clone() + "/" + name)
}

/// Whether find's `tests` keep it from the file `name` below `root`, as `-not -path './.git/*'` does.
fn is_left_out(root: &Text, name: &str, tests: &[Flag]) -> bool {
    let has = |flag: &Flag, wanted: &[&str]| flag.names.iter().any(|name| wanted.contains(&name.as_str()));
    let any_has = |wanted: &[&str]| tests.iter().any(|flag| has(flag, wanted));
    let (prunes, has_alternatives) = (any_has(&["-prune"]), any_has(&["-o", "-or"]));
    let top = name.split('/').next().unwrap_or(name);
    let (whole, whole_top) = (format!("{}{name}", root.encoded()), format!("{}{top}", root.encoded()));
    tests.iter().any(|test| {
        let Some(value) = test.value.as_ref().map(|value| value.encoded()) else { return false };
        let is_negated = test.names.iter().any(|name| name.starts_with("-not-"));
        let fits = |text: &str| wildcard::matches(value, text);
        if has(test, &["-maxdepth"]) {
            value.parse().is_ok_and(|depth: usize| depth < name.split('/').count())
        } else if has(test, &["-path", "-ipath", "-wholename"]) {
            let is_required = !is_negated && !has_alternatives;
            (is_negated && fits(&whole))
                || (prunes && (fits(&whole_top) || fits(&whole)))
                || (is_required && !fits(&whole))
        } else if has(test, &["-name", "-iname"]) {
            (is_negated && fits(base_name(name))) || (prunes && fits(top))
        } else if has(test, &["-regex", "-iregex"]) {
            // A regex picks by extension, or names the folder that it leaves out.
            if is_negated || prunes { value.contains(top) } else { value.contains("\\.") && !value.contains(top) }
        } else {
            false
        }
    })
}
