//! A summary of a path that rules out most globs in one step.

use super::folding::{folded, is_plain};

/// A bit for each pair of neighbouring bytes, whatever their case. Many pairs share a bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sketch(u128);

impl Sketch {
    /// A name beyond ASCII may fold into other letters, so its pairs count in both spellings.
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut sketch = Self(0);
        for path in paths {
            sketch.add_pairs(path);
            if !is_plain(path) {
                sketch.add_pairs(&folded(path));
            }
        }
        sketch
    }

    fn add_pairs(&mut self, text: &str) {
        text.bytes().zip(text.bytes().skip(1)).for_each(|(first, second)| self.add(first, second));
    }

    fn add(&mut self, first: u8, second: u8) {
        self.0 |= 1 << ((u32::from(first | 0x20) * 37 + u32::from(second | 0x20)) % 128);
    }

    /// Of the text that every match of `glob` holds.
    pub fn of_glob(glob: &str) -> Self {
        let (mut sketch, mut depth, mut previous) = (Self(0), 0_usize, None);
        let mut rest = glob.as_bytes();
        while let [byte, after @ ..] = rest {
            match rest {
                // An escape or a leading `]` in a class would put the brackets out of step.
                [b'\\' | 0x80.., ..] | [b'[', b']', ..] | [b'[', b'!' | b'^', b']', ..] => return Self(0),
                [b'{' | b'[', ..] => (depth, previous) = (depth + 1, None),
                [b'}' | b']', ..] if depth > 0 => depth -= 1,
                [b'*' | b'?' | b'/' | b'!', ..] => previous = None,
                _ if depth > 0 => {}
                _ => {
                    if let Some(previous) = previous.replace(*byte) {
                        sketch.add(previous, *byte);
                    }
                }
            }
            rest = after;
        }
        sketch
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
            (".ssh", "/home/dev/.ſ\u{200c}sh"),
        ] {
            assert!(could_match(glob, path), "{glob} {path}");
        }
        assert!(!could_match(".aws/credentials", "/home/dev/project/src/main.rs"));
    }
}
