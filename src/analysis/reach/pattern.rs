//! Trying a search's pattern on a file. Where its meaning is in doubt, it could match.

use std::cell::OnceCell;
use std::iter::Peekable;
use std::str::Chars;

use regex::bytes::{Regex, RegexBuilder};

use crate::base::limits;
use crate::model::reach::Search;
use crate::model::schema::Syntax;
use crate::model::site::{Site, is_within};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
/// The starts of UTF-16 and gzip, which some searchers decode first.
const ENCODED: [&[u8]; 3] = [b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b"];

pub struct Pattern<'a> {
    search: &'a Search,
    for_bytes: OnceCell<Option<Regex>>,
    for_unicode: OnceCell<Option<Regex>>,
}

impl<'a> Pattern<'a> {
    pub fn new(search: &'a Search) -> Self {
        Self { search, for_bytes: OnceCell::new(), for_unicode: OnceCell::new() }
    }

    pub fn could_print_from(&self, path: &str, site: &Site) -> bool {
        // What the kernel shows there depends on who reads it, and when.
        if is_within(path, "/proc") {
            return true;
        }
        let Some(content) = site.disk().read(path, limits::SEARCHED_SIZE.most + 1) else { return true };
        if content.len() > limits::SEARCHED_SIZE.most || ENCODED.iter().any(|start| content.starts_with(start)) {
            return true;
        }
        if self.search.spans_lines && self.selects(&content) != Some(false) {
            return true;
        }
        content.split_inclusive(|byte| *byte == b'\n').any(|line| {
            // Searchers differ in whether a byte order mark and a carriage return belong to the line.
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let bare = line.strip_prefix(UTF8_MARK).unwrap_or(line);
            let bare = bare.strip_suffix(b"\r").unwrap_or(bare);
            self.selects(line) != Some(false) || (bare != line && self.selects(bare) != Some(false))
        })
    }

    /// Whether the search selects `line`. `None` if that cannot be told.
    pub fn selects(&self, line: &[u8]) -> Option<bool> {
        let as_bytes = self.for_bytes.get_or_init(|| self.compile(false)).as_ref();
        let as_unicode = || self.for_unicode.get_or_init(|| self.compile(true)).as_ref();
        let selects = |regex: &Regex| regex.is_match(line) != self.search.is_inverted;
        match as_bytes {
            Some(regex) if line.is_ascii() => Some(selects(regex)),
            // The locale decides which of the two readings holds.
            Some(regex) => Some(selects(regex) || selects(as_unicode()?)),
            None => as_unicode().map(selects),
        }
    }

    fn compile(&self, unicode: bool) -> Option<Regex> {
        let mut alternatives = Vec::new();
        for pattern in self.search.patterns.iter().flat_map(|pattern| pattern.split('\n')) {
            let translated = match self.search.syntax {
                Syntax::Fixed => regex::escape(pattern),
                Syntax::Basic => from_posix(pattern, true)?,
                Syntax::Extended => from_posix(pattern, false)?,
                // These are characters to Perl, and a word's edges or operators on classes to the regex crate.
                Syntax::Perl if [r"\<", r"\>", "&&", "~~"].iter().any(|odd| is_ambiguous(pattern, odd)) => return None,
                Syntax::Perl => pattern.into(),
            };
            alternatives.push(format!("(?:{translated})"));
        }
        let mut whole = alternatives.join("|");
        if self.search.whole_lines {
            whole = format!("^(?:{whole})$");
        } else if self.search.whole_words {
            whole = format!(r"(?:^|\W)(?:{whole})(?:\W|$)");
        }
        RegexBuilder::new(&whole)
            .multi_line(self.search.spans_lines)
            .case_insensitive(self.search.ignores_case)
            .unicode(unicode)
            .build()
            .ok()
    }
}

fn is_ambiguous(pattern: &str, odd: &str) -> bool {
    pattern.contains(odd) && (odd.starts_with('\\') || pattern.contains('['))
}

/// A POSIX pattern, with GNU's additions, in the regex crate's syntax. `None` for what that lacks, such as `\1`.
fn from_posix(pattern: &str, is_basic: bool) -> Option<String> {
    let (mut regex, mut rest) = (String::new(), pattern.chars().peekable());
    let (mut at_start, mut in_count) = (true, false);
    while let Some(first) = rest.next() {
        let is_escaped = first == '\\';
        let character = if is_escaped { rest.next()? } else { first };
        // A basic pattern writes these operators with a backslash, and an extended one without.
        let is_operator = is_escaped == is_basic;
        let was_at_start = std::mem::take(&mut at_start);
        match character {
            '(' | '|' if is_operator => {
                regex.push(character);
                at_start = true;
            }
            '+' | '?' if is_operator && was_at_start => return None,
            ')' | '+' | '?' if is_operator => regex.push(character),
            '{' if is_operator && rest.peek().is_some_and(|next| next.is_ascii_digit() || *next == ',') => {
                regex.push_str("{0");
                in_count = true;
            }
            '}' if std::mem::take(&mut in_count) => regex.push('}'),
            '[' if !is_escaped => regex.push_str(&bracket(&mut rest)?),
            '.' if !is_escaped => regex.push('.'),
            '*' if !is_escaped && !was_at_start => regex.push('*'),
            '*' if !is_escaped && !is_basic => return None,
            '^' if !is_escaped && (was_at_start || !is_basic) => {
                regex.push('^');
                at_start = true;
            }
            '$' if !is_escaped && (!is_basic || ends_branch(rest.clone())) => regex.push('$'),
            'w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>' if is_escaped => regex.extend(['\\', character]),
            // A letter to GNU's grep, and a class or a control character to BSD's.
            'd' | 'D' | 't' | 'n' | 'r' if is_escaped => regex.extend(['[', character, '\\', character, ']']),
            _ if is_escaped && (character.is_alphanumeric() || "`'".contains(character)) => return None,
            _ => regex.push_str(&regex::escape(&character.to_string())),
        }
    }
    Some(regex)
}

fn ends_branch(mut rest: Peekable<Chars>) -> bool {
    matches!((rest.next(), rest.next()), (None, _) | (Some('\\'), Some(')' | '|')))
}

/// The class whose `[` has just been read. In it a backslash is a plain character, and so is a leading `]`.
fn bracket(rest: &mut Peekable<Chars>) -> Option<String> {
    let mut class = String::from("[");
    class.extend(rest.next_if_eq(&'^'));
    if rest.next_if_eq(&']').is_some() {
        class.push_str(r"\]");
    }
    loop {
        match rest.next()? {
            ']' => return Some(class + "]"),
            '[' if rest.peek() == Some(&':') => {
                let name: String = rest.by_ref().take_while(|next| *next != ']').collect();
                // BSD's `[[:<:]]` is the edge of a word.
                if name.contains(['<', '>']) {
                    return None;
                }
                class.push_str(&format!("[{name}]"));
            }
            '[' if matches!(rest.peek(), Some('.' | '=')) => return None,
            '-' if rest.peek() == Some(&'-') => return None,
            plain @ ('\\' | '[' | '&' | '~') => class.extend(['\\', plain]),
            other => class.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_has_its_own_operators() {
        use Syntax::{Basic, Extended, Fixed, Perl};
        for (syntax, pattern, line, expected) in [
            (Basic, r"a\|b", "b", Some(true)),
            (Basic, "a|b", "b", Some(false)),
            (Basic, "f(x) {", "f(x) {", Some(true)),
            (Basic, r"^a\{2,3\}$", "aa", Some(true)),
            (Basic, r"^a\{,1\}$", "aa", Some(false)),
            (Basic, "*a^b$c", "*a^b$c", Some(true)),
            (Basic, r"[]\]", r"\", Some(true)),
            (Basic, "[[:upper:]]=", "A=", Some(true)),
            (Basic, r"\(a\)\1", "b", None),
            (Extended, "a|b", "b", Some(true)),
            (Extended, r"a\|b", "b", Some(false)),
            (Extended, r"\<ab+\>", "x abb", Some(true)),
            (Fixed, "a.c", "abc", Some(false)),
            (Perl, r"\d+", "a1", Some(true)),
            (Perl, "a(?=b)", "c", None),
        ] {
            let search = Search { patterns: vec![pattern.into()], syntax, ..Search::default() };
            assert_eq!(Pattern::new(&search).selects(line.as_bytes()), expected, "{pattern} on {line}");
        }
    }
}
