//! Expanding globs against the file system.

use std::fs;

use fast_glob::glob_match;

use super::reader::Reader;
use super::state::Directory;
use crate::base::limits;
use crate::model::site;
use crate::model::word::{HOLES, Word, with_holes};

/// With more matches than this, or more entries to look at, a glob is judged as a pattern.
const MOST_MATCHES: usize = 1000;
const MOST_ENTRIES: usize = 20_000;
/// What each name in a path counts against the limit on expansion, for the disk and the rules that it meets.
const LOOK_UP: usize = 4 * limits::STEP;

impl Reader<'_> {
    /// The paths that `word` names from `directory`: a glob's matches, or else the glob with holes for its wildcards.
    pub fn matches(&self, directory: &Directory, word: &Word) -> Vec<String> {
        let length = word.text.len() + if word.text.starts_with('/') { 0 } else { directory.real.len() };
        let names = || word.text.matches('/').count() + directory.real.matches('/').count();
        if !self.within(&limits::PATH, length) || !self.spend(length + names() * LOOK_UP) {
            return Vec::new();
        } else if !word.globbed {
            return vec![word.text.clone()];
        }
        let mut entries_left = MOST_ENTRIES.saturating_sub(self.changes.entries_listed.get());
        let found =
            (!word.text.contains(HOLES)).then(|| existing(&directory.real, &word.text, &mut entries_left)).flatten();
        self.changes.entries_listed.set(MOST_ENTRIES - entries_left);
        found.filter(|found| !found.is_empty()).unwrap_or_else(|| vec![with_holes(&word.text)])
    }
}

fn existing(base: &str, pattern: &str, entries_left: &mut usize) -> Option<Vec<String>> {
    let mut found = vec![String::new()];
    for step in pattern.split_inclusive('/') {
        let name = step.trim_end_matches('/');
        if !name.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| path.push_str(step));
            continue;
        }
        // The matcher has no named classes, and braces, `!` and backslashes mean more to it than to bash.
        if name.contains("[:") {
            return None;
        }
        let escaped = name.replace('\\', "\\\\").replace('{', "\\{");
        let glob = if escaped.starts_with('!') { format!("\\{escaped}") } else { escaped };
        let mut deeper = Vec::new();
        for folder in &found {
            for entry in
                fs::read_dir(site::resolve(base, folder, true, &site::Links::new())).into_iter().flatten().flatten()
            {
                *entries_left = entries_left.checked_sub(1)?;
                let entry = entry.file_name().into_string().ok()?;
                if (name.starts_with('.') || !entry.starts_with('.')) && (entry == name || glob_match(&glob, &entry)) {
                    deeper.push(format!("{folder}{entry}{}", step.strip_prefix(name)?));
                }
            }
        }
        found = Some(deeper).filter(|deeper| deeper.len() <= MOST_MATCHES)?;
    }
    found.sort();
    Some(found)
}
