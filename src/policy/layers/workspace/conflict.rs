//! Reading both sides of a merge conflict, so that no deny or ask rule of either is lost while it lasts.

use super::version::{Version, text_on_disk};

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Ours,
    /// What both sides started from. Git shows it under `merge.conflictStyle = diff3`.
    Base,
    Theirs,
}

/// The workspace's policy as each side would have it. `None` if its fault is not just a conflict.
pub fn sides(root: &str) -> Option<[Version; 2]> {
    let read = |side| Version::read(root, &mut |name| Ok(resolved(&text_on_disk(root, name)?, side))).ok();
    Some([read(Side::Ours)?, read(Side::Theirs)?])
}

/// A conflict that never ends is left as it is, so that the rest of the file is not taken for one side.
fn resolved(text: &str, wanted: Side) -> String {
    let (mut kept, mut side) = (String::new(), None);
    for line in text.split_inclusive('\n') {
        match (line.trim_start_matches('\u{feff}').get(..7), side) {
            (Some("<<<<<<<"), None) => side = Some(Side::Ours),
            (Some("|||||||"), Some(Side::Ours)) => side = Some(Side::Base),
            (Some("======="), Some(Side::Ours | Side::Base)) => side = Some(Side::Theirs),
            (Some(">>>>>>>"), Some(Side::Theirs)) => side = None,
            _ if side.is_none_or(|side| side == wanted) => kept.push_str(line),
            _ => {}
        }
    }
    if side.is_none() { kept } else { text.into() }
}
