//! The places on the disk that a glob stands for, from which a confinement profile is made.

use fast_glob::glob_match;

use super::Site;
use super::glob::WILDCARDS;

/// The real paths below `root` that `pattern` matches now. `**` stands for no folder here, since no tree is walked.
pub fn existing(root: &str, pattern: &str, site: &Site) -> Vec<String> {
    let mut found = Vec::new();
    for alternative in alternatives(pattern) {
        // Most have no wildcard, and so take one look.
        let first_wildcard = alternative.find(WILDCARDS);
        let fixed_length = first_wildcard.map_or(Some(alternative.len()), |at| alternative.get(..at)?.rfind('/'));
        let (fixed, rest) = alternative.split_at(fixed_length.unwrap_or(0));
        let mut paths = vec![[root.trim_end_matches('/'), if fixed.is_empty() { "" } else { "/" }, fixed].concat()];
        for name in rest.split('/').filter(|name| !name.is_empty() && *name != "**") {
            paths = paths.iter().flat_map(|folder| matching(folder, name, site)).collect();
        }
        let present = paths.iter().filter(|path| site.disk().kind(path).is_some());
        found.extend(present.filter_map(|path| site.resolve("/", path).known().map(String::from)));
    }
    found
}

/// The real paths that hold all that `pattern` can ever match: each alternative, up to its first wildcard.
pub fn fixed_starts(root: &str, pattern: &str, site: &Site) -> Vec<String> {
    let start_of = |alternative: &String| {
        let fixed: Vec<&str> = alternative.split('/').take_while(|name| !name.contains(WILDCARDS)).collect();
        site.resolve(root, fixed.join("/")).known().map(String::from)
    };
    alternatives(pattern).iter().filter_map(start_of).collect()
}

fn matching(folder: &str, name: &str, site: &Site) -> Vec<String> {
    if !name.contains(WILDCARDS) {
        return vec![format!("{folder}/{name}")];
    }
    let names = site.disk().list(&format!("{folder}/")).filter_map(|entry| entry.name);
    names.filter(|entry| glob_match(name, entry)).map(|entry| format!("{folder}/{entry}")).collect()
}

/// The pattern with its braces multiplied out. A glob was checked when its rule was read, so they are few.
fn alternatives(pattern: &str) -> Vec<String> {
    const MOST: usize = 4096;
    let (mut open, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(glob) = open.pop().filter(|_| done.len() < MOST) {
        match glob.split_once('}').and_then(|(head, after)| Some((head.rsplit_once('{')?, after))) {
            Some(((before, listed), after)) => open.extend(listed.split(',').map(|it| format!("{before}{it}{after}"))),
            None => done.push(glob),
        }
    }
    done
}
