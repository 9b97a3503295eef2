//! A summary of a path that rules out most globs in one step.

use crate::model::text::Hole;

/// A bit for each pair of neighbouring bytes, whatever their case. Many pairs share a bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sketch(u128);

impl Sketch {
    /// A name beyond ASCII may fold into any letters, so its path could match every glob.
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a str> + Clone) -> Self {
        let is_plain = |path: &str| path.is_ascii() || path.chars().all(|own| own.is_ascii() || Hole::is_mark(own));
        if paths.clone().into_iter().all(is_plain) { Self::of_pairs(paths) } else { Self(u128::MAX) }
    }

    fn of_pairs<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let pairs = texts.into_iter().flat_map(|text| text.bytes().zip(text.bytes().skip(1)));
        let bit = |(first, second): (u8, u8)| 1 << ((u32::from(first | 0x20) * 37 + u32::from(second | 0x20)) % 128);
        Self(pairs.map(bit).fold(0, |bits, bit: u128| bits | bit))
    }

    /// Of the text that every match of `glob` holds.
    pub fn of_glob(glob: &str) -> Self {
        let mut depth = 0_usize;
        let is_open = move |character: char| {
            depth += usize::from(matches!(character, '{' | '['));
            let is_open = depth > 0 || matches!(character, '*' | '?' | '/' | '!');
            depth = depth.saturating_sub(usize::from(matches!(character, '}' | ']')));
            is_open
        };
        // An escape or a leading `]` in a class would put the brackets out of step.
        let is_plain = !["\\", "[]", "[!]", "[^]"].iter().any(|odd| glob.contains(odd));
        if is_plain && glob.is_ascii() { Self::of_pairs(glob.split(is_open)) } else { Self(0) }
    }

    pub fn could_hold(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_ruled_out_only_for_what_it_lacks() {
        let could_match = |glob, path| Sketch::of([path]).could_hold(Sketch::of_glob(glob));
        for (glob, path) in [
            (".ssh/id_{rsa,dsa}", "/home/dev/.SSH/id_dsa"),
            ("**/dist", "dist"),
            ("*.{pem,k{ey,db}}", "/a.kdb"),
            ("file?[0-9].txt", "/file-1.txt"),
            ("[]ab]c", "/ac"),
            (r"\[id\].ts", "/[id].ts"),
        ] {
            assert!(could_match(glob, path), "{glob} {path}");
        }
        assert!(!could_match(".aws/credentials", "/home/dev/project/src/main.rs"));
    }
}
