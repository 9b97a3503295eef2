//! Spellings that bash accepts and that mean something else to zsh. `shell/zsh.rs` has what depends on values.

use super::{Parser, Piece, is_name_byte};
use crate::model::site::Dialect;

/// What may follow the colon in `$file:h`.
const MODIFIERS: &[u8] = b"aAcehlPqQrsStuFW&";
/// These repeat the modifier after them.
const MODIFIER_PREFIXES: &[u8] = b"fgw";

impl Parser<'_> {
    /// Doubts what stands here if the shell may be zsh and `difference` gives a reason.
    pub fn doubt_in_zsh(&mut self, difference: impl FnOnce(&mut Self) -> Option<&'static str>) {
        if self.dialect == Dialect::Zsh
            && let Some(reason) = self.look(difference)
        {
            self.doubt(reason);
        }
    }

    /// After the operator of a redirection.
    pub fn zsh_redirect(&mut self, operator: &str) -> Option<&'static str> {
        if operator.contains('>') && self.sees("!") {
            return Some("zsh takes this `!` for part of the operator, and writes the file after it; leave it out");
        }
        self.take_token(|byte| byte.is_ascii_digit());
        let has_dash = self.eat("-");
        self.take_token(|byte| byte.is_ascii_digit());
        (operator == "<" && has_dash && self.sees(">")).then_some("zsh takes `<1-9>` for a pattern of file names")
    }

    /// After a `$` that opens nothing in bash.
    pub fn zsh_flags(&mut self) -> Option<&'static str> {
        let flags = self.take_token(|byte| b"~=^+".contains(&byte));
        let names_parameter = self.peek().is_some_and(|byte| is_name_byte(byte) || b"@*#?-$!{".contains(&byte));
        (!flags.is_empty() && names_parameter)
            .then_some("zsh expands `$~name` and its kin, which can run code; put text in single quotes")
    }

    /// After `$name`, without braces.
    pub fn zsh_suffix(&mut self, name: &str) -> Option<&'static str> {
        let next = self.peek()?;
        let is_position = name.starts_with(|first: char| first.is_ascii_digit());
        if (name == "#" && (is_name_byte(next) || b"@*".contains(&next))) || (is_position && next.is_ascii_digit()) {
            return Some("zsh reads a longer name here than bash does; use braces");
        }
        if next == b'[' {
            return Some("zsh takes the `[` after `$name` for a subscript; write `${name}[`");
        }
        self.eat(":").then_some(())?;
        self.take_token(|byte| MODIFIER_PREFIXES.contains(&byte));
        MODIFIERS.contains(&self.peek()?).then_some("zsh takes `:h` and its kin for a modifier; write `${name}:`")
    }

    /// After the colon of `${name:offset}`.
    pub fn zsh_slice(&mut self) -> Option<&'static str> {
        let next = self.peek()?;
        (next.is_ascii_alphabetic() || b"&:#|*^/".contains(&next))
            .then_some("zsh takes what follows this colon for a modifier, and bash for an offset")
    }
}

pub fn word_difference(pieces: &[Piece]) -> Option<&'static str> {
    if let Some(Piece::Bare(first)) = pieces.first()
        && let Some(reason) = start_difference(first, pieces.len() == 1)
    {
        return Some(reason);
    }
    // Quoted text and expansions open and close nothing, so one character stands for each.
    let outline: String = pieces.iter().map(|piece| if let Piece::Bare(text) = piece { text } else { "$" }).collect();
    if outline.contains("(#") || outline.contains("***/") {
        return Some("this pattern means more to zsh than to bash");
    }
    let mut groups = outline.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    groups.any(is_zsh_range).then_some("zsh expands this range, and bash does not; use seq")
}

/// The operand of an unquoted `${name:-operand}`, which zsh globs with its qualifiers: `${x:-*(e:command:)}`.
pub fn operand_difference(pieces: &[Piece]) -> Option<&'static str> {
    let has_group = pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(['(', '<'])));
    has_group.then_some("zsh takes this for a pattern, which can run code; quote it").or(word_difference(pieces))
}

/// For unquoted `text` at the start of a word. `is_whole` if nothing else follows it.
pub fn start_difference(text: &str, is_whole: bool) -> Option<&'static str> {
    if let Some(program) = text.strip_prefix('=') {
        // No program is called `=` or `~`, so `echo ===` and `[ a == b ]` can only fail.
        let could_be_program = if program.is_empty() { !is_whole } else { !program.starts_with(['=', '~']) };
        return could_be_program.then_some("zsh replaces `=name` with the path of that program; quote it");
    }
    let rest = text.strip_prefix('~')?;
    let is_named = rest.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '[');
    let is_unfinished = !is_whole && !rest.contains('/');
    (is_named || is_unfinished).then_some("zsh also looks for a folder among its variables after `~`; write the path")
}

/// Bash counts only between plain numbers or letters. zsh also takes `{1..$n}` and `{.../}`.
fn is_zsh_range(group: &str) -> bool {
    let is_plain = |end: &str| {
        let unsigned = end.trim_start_matches('-');
        let is_number = !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit());
        is_number || (!end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let has_two_ends = group.contains("..") && group.len() >= "a..b".len();
    has_two_ends && !group.contains(',') && !group.split("..").all(is_plain)
}
