//! What a program's arguments mean: its options, the commands that it wraps and the files that it touches.

pub mod addresses;
mod arguments;
mod awk;
mod catalog;
mod effects;
pub mod environment;
pub mod filters;
mod find;
mod find_expression;
mod jq;
mod negation;
mod options;
pub(super) mod orders;
mod pathspecs;
mod sed;
mod unlisted;
mod walks;

pub use catalog::Catalog;
pub use walks::{Reading, filtered};

use crate::base::limits::{self, Limit};
use crate::model::parts::{Access, Flag, Operand};
use crate::model::schema::Prints;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::Word;

/// A command as its program will understand it.
#[derive(Debug, Default)]
pub struct Meaning {
    pub program: TextBuf,
    pub operands: Vec<Operand>,
    pub flags: Vec<Flag>,
    /// Each effect with the position of the word that causes it.
    pub effects: Vec<(usize, Effect)>,
    /// The position of the subcommand, if harmless global options stand before it.
    pub past_globals: Option<usize>,
    /// The position of a module that is not described, and so may be a package of the project.
    pub module: Option<usize>,
    pub open_flags: bool,
    pub caveat: Option<String>,
    /// It has a caveat that would stand even if all its words were known, and that is not about inline code.
    pub has_lasting_caveat: bool,
    /// It has an awk or sed script that cannot be read.
    pub has_unread_script: bool,
    /// Why no built-in rule can allow it.
    pub unvouched: Option<String>,
    pub recursive: bool,
    pub writer: bool,
    /// It only passes control to the command or shell text in its effects.
    pub neutral: bool,
    /// The command that it wraps may be a package, which it downloads.
    pub runs_packages: bool,
    /// The variable from which it takes more options.
    pub options_variable: Option<String>,
    pub prints: Prints,
    pub database: Option<crate::model::schema::DatabaseKind>,
    /// The paths that it prints, if that is what it prints.
    pub found: Vec<Word>,
    /// How it goes through its operands, if its description says.
    pub reading: Option<Reading>,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    File {
        access: Access,
        path: Word,
        recursive: bool,
    },
    /// A path that is named and not touched.
    Path(Word),
    /// An expression, or a file to read if one has that name. `is_last` if no operand follows that names a file.
    ExpressionOrFile {
        word: Word,
        is_last: bool,
    },
    /// A tree that is taken from its place.
    Moved(Word),
    /// A path whose changes are thrown away, if the word names one that exists.
    Discards(Word),
    Folder(Word),
    /// The folder of a new git worktree.
    Worktree(Word),
    /// What may be the value of an option that is not described.
    Unexplained {
        option: String,
        value: Word,
    },
    /// A file to write, or a folder that receives the sources. With `links`, they become symlinks.
    Destination {
        path: Word,
        sources: Vec<Word>,
        links: bool,
    },
    Chdir(Word),
    Assignment(Word),
    /// With `covered`, the wrapper's own allow rule answers for the command.
    Command {
        words: Vec<Word>,
        covered: bool,
    },
    Shell {
        code: Word,
        args: Vec<Word>,
        covered: bool,
    },
    Script {
        path: Word,
        args: Vec<Word>,
        shell: bool,
    },
    /// Code in another language.
    Code(Word),
    /// It runs its standard input.
    RunsInput {
        shell: bool,
    },
    Unknown(String),
    Exceeds(&'static Limit),
}

impl Effect {
    fn file(access: Access, path: Word) -> Self {
        Self::File { access, path, recursive: false }
    }

    /// Shell text that a program runs on the side, and that needs allowing like any other command.
    fn runs(code: Word) -> Self {
        Self::Shell { code, args: Vec::new(), covered: false }
    }
}

/// Reads `words`, a program and its arguments, which gets `input` on its standard input.
pub fn interpret(words: &[Word], input: &Word, catalog: &Catalog) -> Meaning {
    let name = words.first().map(|program| program.text.base_name().encoded()).unwrap_or_default();
    if find::NAMES.contains(&name) {
        let too_many = || Meaning { effects: vec![(0, Effect::Exceeds(&limits::EXPANSION))], ..Meaning::default() };
        return find::interpret(words).unwrap_or_else(too_many);
    }
    let mut meaning = effects::meaning(arguments::scan(name, words, catalog), words, input, catalog);
    if catalog::without_tag(name) != name {
        meaning.caveat.get_or_insert_with(|| "a package runner downloads the version after `@`".into());
        meaning.has_lasting_caveat = true;
    }
    meaning
}

/// How much text a command may still make by repeating some of its words for each of the others.
struct Repeats(usize);

impl Repeats {
    fn new() -> Self {
        Self(limits::EXPANSION.most)
    }

    fn repeat<'a>(&mut self, words: impl IntoIterator<Item = &'a Word>, times: usize) -> Option<()> {
        let size = |word: &Word| word.text.len() + (2 + word.origins.len()) * limits::STEP;
        self.0 = self.0.checked_sub(words.into_iter().map(size).sum::<usize>().checked_mul(times)?)?;
        Some(())
    }
}

/// Puts each of `items` in place of `placeholder`, giving one command for each.
fn substituted(command: &[Word], placeholder: &str, items: &[Word], budget: &mut Repeats) -> Option<Vec<Vec<Word>>> {
    budget.repeat(command, items.len())?;
    budget.repeat(items, command.iter().map(|word| word.text.encoded().matches(placeholder).count()).sum())?;
    let fill = |word: &Word, item: &Word| {
        let kept: Vec<Word> = word.text.encoded().split(placeholder).map(|text| word.with_text(text)).collect();
        let mut filled = Word::join(&kept, item.text.encoded());
        if kept.len() > 1 {
            filled.append(&item.with_text(""));
        }
        filled
    };
    Some(items.iter().map(|item| command.iter().map(|word| fill(word, item)).collect()).collect())
}

/// Something that a search found below `root`.
fn below(root: &Word) -> Word {
    root.with_text(TextBuf::from(root.text.trim_end_matches('/')) + "/" + Hole::Below)
}
