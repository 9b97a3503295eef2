//! The places on the disk that a glob stands for, from which a confinement profile is made.

use fast_glob::glob_match;

use super::Site;
use super::glob::WILDCARDS;

/// The real paths below `root` that `pattern` matches now. `**` stands for no folder here, since no tree is walked.
/// `listed` has the names in `root`, or is empty if they are not known.
pub fn existing(root: &str, listed: &[String], pattern: &str, site: &Site) -> Vec<String> {
    let root = root.trim_end_matches('/');
    let mut found = Vec::new();
    for alternative in alternatives(pattern) {
        let mut names = alternative.split('/').filter(|name| !name.is_empty() && *name != "**").peekable();
        let mut paths =
            match names.next_if(|first| !listed.is_empty() && first.is_ascii() && !matches!(*first, "." | "..")) {
                Some(first) => among(listed, first).iter().map(|name| [root, "/", name].concat()).collect(),
                None => vec![root.to_owned()],
            };
        for name in names {
            paths = paths.iter().flat_map(|folder| matching(folder, name, site)).collect();
        }
        let present = paths.iter().filter(|path| site.disk().kind(path).is_some());
        found.extend(present.filter_map(|path| site.resolve("/", path).known().map(String::from)));
    }
    found
}

/// The names that `wanted` stands for. A plain one is left for the disk to decide on, since that may ignore case.
fn among<'a>(listed: &'a [String], wanted: &'a str) -> Vec<&'a str> {
    let mut names = listed.iter().map(String::as_str);
    if wanted.contains(WILDCARDS) {
        return names.filter(|name| glob_match(wanted, name)).collect();
    }
    Vec::from_iter(names.any(|name| name.eq_ignore_ascii_case(wanted)).then_some(wanted))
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
        return vec![[folder, "/", name].concat()];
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
            Some(((before, listed), after)) => open.extend(listed.split(',').map(|it| [before, it, after].concat())),
            None => done.push(glob),
        }
    }
    done
}
