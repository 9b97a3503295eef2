//! Finds the commands in a sed script that read, write or run.

use super::Effect;
use crate::base::limits;
use crate::model::parts::Access;
use crate::model::text::Hole;
use crate::model::word::Word;

/// The effects of `script`, or why they cannot be known.
pub fn effects(script: &Word) -> Result<Vec<Effect>, String> {
    if script.text.is_computed() {
        return Err("part of the sed script is computed".into());
    }
    // Implementations differ on whether `[/]` ends a pattern, so both readings count.
    let mut effects = Vec::new();
    let mut understood = false;
    for brackets_quote in [true, false] {
        let mut reader = SedScript { rest: script.text.encoded(), brackets_quote, effects: &mut effects };
        understood |= reader.script().is_some();
    }
    effects.dedup();
    if understood { Ok(effects) } else { Err("vetsh cannot read this sed script".into()) }
}

struct SedScript<'a> {
    rest: &'a str,
    brackets_quote: bool,
    effects: &'a mut Vec<Effect>,
}

impl<'a> SedScript<'a> {
    fn script(&mut self) -> Option<()> {
        loop {
            self.skip(|next| next.is_whitespace() || next == ';');
            if self.rest.is_empty() {
                return Some(());
            }
            if self.effects.len() > limits::PARTS.most {
                self.effects.push(Effect::Exceeds(&limits::PARTS));
                return Some(());
            }
            self.addresses()?;
            self.command()?;
        }
    }

    fn addresses(&mut self) -> Option<()> {
        loop {
            self.skip(|next| next.is_ascii_digit() || next == Hole::Number.mark() || "$,~+! \t".contains(next));
            let delimiter = match self.rest.chars().next()? {
                '/' => self.next()?,
                '\\' => self.next().and_then(|_| self.next())?,
                _ => return Some(()),
            };
            self.delimited(delimiter, true)?;
            self.skip(|flag| matches!(flag, 'I' | 'M'));
        }
    }

    fn command(&mut self) -> Option<()> {
        match self.next()? {
            '{' | '}' | '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' | 'z' => {}
            'l' | 'q' | 'Q' => drop(self.skip(|next| next.is_ascii_digit() || next == ' ')),
            ':' | 'b' | 't' | 'T' | 'v' => {
                self.skip(|next| next == ' ');
                self.skip(|next| !next.is_whitespace() && next != ';');
            }
            '#' => drop(self.line()),
            'a' | 'i' | 'c' => self.text(),
            'r' | 'R' => self.file(Access::Read),
            'w' | 'W' => self.file(Access::Write),
            'e' => {
                let code = Some(self.line()).filter(|code| !code.is_empty()).map_or_else(Word::any, Word::new);
                self.effects.push(Effect::runs(code));
            }
            command @ ('s' | 'y') => self.substitution(command == 's')?,
            _ => return None,
        }
        Some(())
    }

    fn substitution(&mut self, is_regex: bool) -> Option<()> {
        let delimiter = self.next()?;
        self.delimited(delimiter, is_regex)?;
        self.delimited(delimiter, false)?;
        // A `w` flag is then read as the command of that name.
        if self.skip(|flag| flag.is_ascii_digit() || "gpiImMe \t".contains(flag)).contains('e') {
            self.effects.push(Effect::runs(Word::any()));
        }
        self.rest.chars().next().is_none_or(|next| "w;}#\n".contains(next)).then_some(())
    }

    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Option<()> {
        loop {
            match self.next()? {
                next if next == delimiter => return Some(()),
                '\\' => drop(self.next()?),
                '[' if is_regex && self.brackets_quote => self.bracket()?,
                _ => {}
            }
        }
    }

    fn bracket(&mut self) -> Option<()> {
        self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        loop {
            match self.next()? {
                ']' => return Some(()),
                '[' if self.rest.starts_with([':', '.', '=']) => self.rest = self.rest.split_once(']')?.1,
                _ => {}
            }
        }
    }

    /// Skips the text of `a`, `i` or `c`, which a backslash continues.
    fn text(&mut self) {
        while let Some(next) = self.next().filter(|next| *next != '\n') {
            if next == '\\' {
                self.next();
            }
        }
    }

    fn file(&mut self, access: Access) {
        let path = Word::new(self.line());
        self.effects.push(Effect::file(access, path));
    }

    fn line(&mut self) -> &'a str {
        self.skip(|next| next != '\n').trim_start()
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|next| !skipped(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next()?;
        self.rest = characters.as_str();
        Some(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(script: &str) -> Result<Vec<Effect>, String> {
        effects(&Word::new(script))
    }

    #[test]
    fn printing_and_replacing_have_no_effects() {
        for script in
            ["1,20p", "/^w/,/e$/{p;d}", "s/w/e/g;s|a|b|2", "$!N;/a/Ib x;:x", "1i\\\nw out", "s/[^/]*$//", "y/w/e/"]
        {
            assert_eq!(of(script), Ok(vec![]), "{script}");
        }
    }

    #[test]
    fn files_and_commands_are_found_wherever_they_stand() {
        let write = || Ok(vec![Effect::file(Access::Write, Word::new("out"))]);
        for script in ["w out", "s/a/b/gw out", "/a/{p;W out", "b x;w out", "1a text\nw out"] {
            assert_eq!(of(script), write(), "{script}");
        }
        assert_eq!(of("1e date"), Ok(vec![Effect::runs(Word::new("date"))]));
        assert_eq!(of("s/a/b/ e"), Ok(vec![Effect::runs(Word::any())]));
    }

    #[test]
    fn a_script_that_cannot_be_read_is_a_caveat() {
        for script in ["s/a/b", "k", "1,\0p"] {
            assert!(of(script).is_err(), "{script}");
        }
    }
}
