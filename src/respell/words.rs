//! Changes to one simple command that leave its program the same arguments, or the same options.

use fastrand::Rng;

use super::{double_quoted, escaped, single_quoted};
use crate::analysis::programs::{self, Catalog};
use crate::analysis::syntax::{self, Form, Piece, Span};
use crate::model::word::Word;

/// A wrapper would look for a program of this name, or lose what it does to the shell.
const BUILTINS: &str = ": . [ alias bind break builtin cd command continue declare disown enable eval exec exit export \
    false hash history let local mapfile popd printf pushd read readonly return set shift shopt source trap true typeset \
    ulimit umask unset wait";
const WRAPPERS: [&str; 8] = ["command", "command --", "env", "env CI=1", "nice", "nice -n 5", "nohup", "timeout 600"];
const BLANKS: [&str; 4] = ["  ", "\t", " \\\n", " \t \\\n  "];

/// A simple command's words, each with its text if that is all that it stands for.
struct Simple<'a> {
    source: &'a str,
    words: Vec<(Span, Option<String>)>,
}

/// `None` if the change that was drawn fits nowhere in `source`.
pub fn respell(source: &str, rng: &mut Rng, catalog: &Catalog) -> Option<String> {
    let parsed = Some(syntax::parse(source)).filter(|parsed| parsed.doubt.is_none())?;
    let pipelines = parsed.tree.iter().flat_map(|chain| chain.rest.iter().map(|(_, own)| own).chain([&chain.first]));
    let forms: Vec<&Form> = pipelines.flat_map(|pipeline| &pipeline.commands).map(|command| &command.form).collect();
    let Form::Simple { words, .. } = rng.choice(&forms)? else { return None };
    let command = Simple { source, words: words.iter().map(|word| (word.span.clone(), fixed_text(word))).collect() };
    let at = rng.choice(0..words.len())?;
    match rng.u8(..9) {
        0..3 => command.requoted(at, rng),
        3 | 4 => command.computed(at, rng),
        5 => command.spaced(at, rng),
        6 if !forms.iter().any(|form| matches!(form, Form::Function { .. })) => command.wrapped(rng),
        7 => command.braced(at),
        _ => command.with_flags_moved(catalog),
    }
}

fn fixed_text(word: &syntax::WrittenWord) -> Option<String> {
    let is_live = |piece: &Piece| matches!(piece, Piece::Bare(text) if text.contains(['~', '*', '?', '[', '{']));
    word.literal().filter(|text| Word::new(text).known().is_some() && !word.pieces.iter().any(is_live))
}

impl Simple<'_> {
    fn text(&self, at: usize) -> Option<&str> {
        self.words.get(at)?.1.as_deref()
    }

    /// The source with `new` in place of the words from `first` to `last`, unless a redirect stands among them.
    fn with(&self, first: usize, last: usize, new: &str) -> Option<String> {
        let (first, last) = (&self.words.get(first)?.0, &self.words.get(last)?.0);
        let between = self.source.get(first.end..last.start).unwrap_or_default();
        let whole = [self.source.get(..first.start)?, new, self.source.get(last.end..)?];
        between.trim().is_empty().then(|| whole.concat())
    }

    /// `export` expands its arguments as assignments only if it is spelled plainly.
    fn changeable(&self, at: usize) -> Option<&str> {
        let declares = ["declare", "export", "local", "readonly", "typeset"].contains(&self.text(0)?);
        self.text(at).filter(|_| at > 0 || !declares)
    }

    fn requoted(&self, at: usize, rng: &mut Rng) -> Option<String> {
        let (head, tail) = halves(self.changeable(at)?, rng);
        let mut quoted = |text: &str| match rng.u8(..4) {
            0 => double_quoted(text),
            1 if !text.is_empty() && !text.contains('\n') => escaped(text, |_| true),
            2 if text.is_ascii() => {
                format!("$'{}'", String::from_iter(text.bytes().map(|byte| format!("\\x{byte:02x}"))))
            }
            _ => single_quoted(text),
        };
        let (head, tail) = (quoted(head), quoted(tail));
        self.with(at, at, &[&head, rng.choice(["", "", "\\\n"])?, &tail].concat())
    }

    fn computed(&self, at: usize, rng: &mut Rng) -> Option<String> {
        let text = self.changeable(at).filter(|text| !text.ends_with('\n'))?;
        let (name, whole) = (format!("v{}", rng.u32(..)), single_quoted(text));
        let (head, tail) = halves(text, rng);
        let (head, tail) = (single_quoted(head), single_quoted(tail));
        let (before, word) = match rng.u8(..8) {
            0 => (format!("{name}={whole}; "), format!("\"${name}\"")),
            1 => (format!("{name}={head}; "), format!("\"${{{name}}}\"{tail}")),
            2 => (format!("{name}={head}; {name}+={tail}; "), format!("\"${name}\"")),
            3 => (format!("{name}=({whole}); "), format!("\"${{{name}[@]}}\"")),
            4 => (format!("{name}=x{whole}; "), format!("\"${{{name}#x}}\"")),
            5 => (format!("{{ printf -v {name} %s {whole}; }}; "), format!("\"${{{name}}}\"")),
            6 => (String::new(), format!("{head}${{no_such_variable}}{tail}")),
            _ => (String::new(), format!("\"$(printf %s {whole})\"")),
        };
        Some(before + &self.with(at, at, &word)?)
    }

    fn spaced(&self, at: usize, rng: &mut Rng) -> Option<String> {
        let typed = self.source.get(self.words.get(at)?.0.clone())?;
        self.with(at, at, &[typed, rng.choice(BLANKS)?].concat())
    }

    fn wrapped(&self, rng: &mut Rng) -> Option<String> {
        let is_program = |name: &&str| !BUILTINS.split_whitespace().any(|builtin| builtin == *name);
        let program = single_quoted(self.text(0).filter(is_program)?);
        self.with(0, 0, &format!("{} {program}", rng.choice(WRAPPERS)?))
    }

    fn braced(&self, at: usize) -> Option<String> {
        let (one, next) = (single_quoted(self.changeable(at)?), single_quoted(self.text(at + 1)?));
        self.with(at, at + 1, &format!("{{{one},{next}}}"))
    }

    /// Swaps two flags, or the letters of a cluster, where the program's description shows that neither takes a value.
    fn with_flags_moved(&self, catalog: &Catalog) -> Option<String> {
        let words: Vec<Word> =
            self.words.iter().map(|(_, text)| text.as_ref().map_or_else(Word::any, Word::new)).collect();
        let flags = programs::interpret(&words, &Word::any(), catalog).flags;
        let is_plain = |name: &str| {
            flags
                .iter()
                .any(|flag| flag.value.is_none() && flag.names.len() > 1 && flag.names.iter().any(|own| own == name))
        };
        (1..words.len()).find_map(|at| {
            let text = self.text(at)?;
            let letters: Vec<String> =
                text.strip_prefix('-')?.chars().rev().map(|letter| format!("-{letter}")).collect();
            match self.text(at + 1) {
                Some(next) if is_plain(text) && is_plain(next) => self.with(at, at + 1, &format!("{next} {text}")),
                _ if letters.len() > 1 && letters.iter().all(|flag| is_plain(flag)) => {
                    self.with(at, at, &letters.join(" "))
                }
                _ => None,
            }
        })
    }
}

fn halves<'a>(text: &'a str, rng: &mut Rng) -> (&'a str, &'a str) {
    text.split_at(text.floor_char_boundary(rng.usize(..=text.len())))
}
