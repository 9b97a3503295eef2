//! git's pathspecs, which are paths, globs that git matches itself, or exclusions.

use crate::model::reach::{Choice, Filter, Selection};
use crate::model::schema::GlobStyle;
use crate::model::word::Word;

const EXCLUSIONS: [&str; 3] = [":!", ":^", ":(exclude)"];

/// Whether git looks through the whole working directory for these, and not only where they point.
pub fn need_search(pathspecs: &[&Word]) -> bool {
    let only_exclude = !pathspecs.is_empty() && pathspecs.iter().all(|pathspec| excluded(pathspec).is_some());
    only_exclude || pathspecs.iter().any(|pathspec| is_pattern(pathspec))
}

pub fn narrow(selection: &mut Selection, pathspecs: &[&Word]) {
    let filter = |glob: String, choice| Filter { glob, style: GlobStyle::Path, kind: None, choice };
    selection.filters.extend(pathspecs.iter().filter_map(|own| Some(filter(excluded(own)?.into(), Choice::Skip))));
    let wanted: Vec<_> = pathspecs.iter().filter(|pathspec| excluded(pathspec).is_none()).collect();
    let is_plain =
        |text: &&str| !text.starts_with([':', '/']) && !text.split('/').any(|name| name == "." || name == "..");
    let globs: Option<Vec<&str>> = wanted.iter().map(|pathspec| pathspec.text.known().filter(is_plain)).collect();
    if let Some(globs) = globs.filter(|_| wanted.iter().any(|pathspec| is_pattern(pathspec))) {
        let with_contents =
            globs.iter().map(|glob| glob.trim_end_matches('/')).flat_map(|glob| [glob.into(), format!("{glob}/*")]);
        selection.filters.extend(with_contents.map(|glob| filter(glob, Choice::Keep)));
        selection.needs_filter = true;
    }
}

pub fn excluded(pathspec: &Word) -> Option<&str> {
    EXCLUSIONS.iter().find_map(|mark| pathspec.text.known()?.strip_prefix(mark))
}

fn is_pattern(pathspec: &Word) -> bool {
    excluded(pathspec).is_none() && (pathspec.text.contains(['*', '?', '[']) || pathspec.text.starts_with(":("))
}
