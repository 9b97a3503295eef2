//! The spellings that lead to one file on macOS. Deny and ask rules go by them everywhere, since any machine can mount such a disk.

use std::borrow::Cow;

use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use crate::model::text::Hole;

/// Below each of these, macOS shows the root's folders again, with no link to follow.
const SECOND_ROOTS: [&str; 2] = ["/system/volumes/data", "/.nofollow"];

/// The one text for all names that a disk which ignores case takes for the same: `ſ` is `s`, and `é` is `e` with an accent.
pub fn folded(text: &str) -> Cow<'_, str> {
    if !is_plain(text) {
        let decomposed: String = text.chars().filter(|character| !is_ignored(*character)).nfd().collect();
        return UniCase::unicode(decomposed).to_folded_case().nfc().collect::<String>().into();
    }
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

/// Whether folding can change nothing in `text` but its ASCII capitals.
pub(super) fn is_plain(text: &str) -> bool {
    text.is_ascii() || text.chars().all(|character| character.is_ascii() || Hole::is_mark(character))
}

/// HFS+ skips these joiners and marks of direction when it compares names.
fn is_ignored(character: char) -> bool {
    matches!(character, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}')
}

/// A folded path as it is seen from the real root: `/users/dev` for `/system/volumes/data/users/dev`.
pub fn without_volume(mut path: &str) -> &str {
    let is_whole_name = |rest: &&str| rest.is_empty() || rest.starts_with('/');
    while let Some(rest) = SECOND_ROOTS.iter().find_map(|root| path.strip_prefix(root).filter(is_whole_name)) {
        path = if rest.is_empty() { "/" } else { rest };
    }
    path
}
