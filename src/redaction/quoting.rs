//! Following a text's quotes, far enough to know whether what stands between two of them is data.

use super::signs::Signs;

#[derive(Clone, Copy, Default)]
pub struct Quoting {
    /// The quote that is open here.
    pub open: Option<u8>,
    /// The command here reads its arguments as commands.
    rereads: bool,
    /// A comment or a here-doc has begun, and in those a quote opens nothing.
    has_prose: bool,
    /// Bash may pair the quotes otherwise than this does, as after `$'` or `"$(`, so no quoted text counts as data.
    is_lost: bool,
}

impl Quoting {
    /// The rest of this command is read again as commands, as after `eval`.
    pub fn expect_rereading(&mut self) {
        self.rereads = true;
    }

    /// Takes the punctuation at the start of `rest`, and returns its length.
    pub fn punctuation(&mut self, rest: &[u8]) -> usize {
        match (rest, self.open) {
            ([b'\\', b'"' | b'\'' | b'\\', ..], None | Some(b'"')) | ([b'\\', b'\n', ..], None) => return 2,
            ([quote @ (b'"' | b'\''), ..], None) => self.open = Some(*quote),
            ([quote, ..], Some(open)) if *quote == open => self.open = None,
            ([b'#', ..] | [b'<', b'<', ..], None) => self.has_prose = true,
            ([b'\n', ..], Some(_)) => self.is_lost |= self.has_prose,
            ([b'$', b'\'', ..], None) | ([b'$', b'(', ..] | [b'`', ..], Some(b'"')) => self.is_lost = true,
            ([b';' | b'|' | b'\n', ..] | [b'&', b'&', ..], None) => self.rereads = false,
            _ => {}
        }
        1
    }

    /// The state after `text`.
    pub fn after(mut self, text: &str) -> Self {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            rest = rest.get(self.punctuation(rest)..).unwrap_or_default();
        }
        self
    }

    /// Whether `quoted`, between quotes that open here, is sure to be data and not commands.
    pub fn shields(self, quoted: &str) -> bool {
        !self.rereads && !self.is_lost && !quoted.bytes().any(|byte| Some(byte) == self.open)
    }
}

/// Whether some output in `text` goes to a program that runs it.
pub fn pipes_into_shell(signs: Signs, text: &str) -> bool {
    let is_rereader = |word: &str| !word.starts_with('-') && word.rsplit('/').take(1).any(|name| signs.rereads(name));
    text.split('|').skip(1).any(|stage| stage.split_whitespace().take(2).any(is_rereader))
}
