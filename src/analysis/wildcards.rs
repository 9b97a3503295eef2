//! Expanding a glob against the disk, as bash does.

use std::cell::Cell;

use fast_glob::glob_match;

use crate::model::site::Site;
use crate::model::text::Text;

/// With more matches than this, a glob is judged as a pattern.
const MOST_MATCHES: usize = 1000;
/// The same once a request's globs have looked at this many entries.
const MOST_ENTRIES: usize = 20_000;

/// The paths that `pattern` matches from `base`, in order. `None` if they cannot all be listed.
pub fn existing(site: &Site, base: &Text, pattern: &str, entries_listed: &Cell<usize>) -> Option<Vec<String>> {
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
            for entry in site.resolve(base, folder).known().into_iter().flat_map(|real| site.disk().list(real)) {
                if entries_listed.get() >= MOST_ENTRIES {
                    return None;
                }
                entries_listed.update(|count| count + 1);
                let entry = entry.name?;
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
