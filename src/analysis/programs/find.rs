//! `find`, whose arguments are an expression and not options.

use std::rc::Rc;

use super::find_expression::Expression;
use super::walks::note_listing;
use super::{Effect, Meaning, Repeats, below, substituted};
use crate::model::parts::{Access, Flag, Operand, Standing};
use crate::model::reach::Selection;
use crate::model::schema::Prints;
use crate::model::text::{Hole, TextBuf};
use crate::model::word::{Origin, Word};

pub const NAMES: [&str; 2] = ["find", "gfind"];

/// Options that may stand before the starting points, GNU and BSD.
const LEADING: [&str; 9] = ["-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x", "--"];
/// Primaries that narrow nothing that matters for a delete.
const UNSELECTIVE: [&str; 8] = ["-type", "-mindepth", "-maxdepth", "-depth", "-xdev", "-print", "-print0", "-a"];
const RUNNING: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
const WITH_VALUE: [&str; 38] = [
    "-name",
    "-iname",
    "-path",
    "-ipath",
    "-wholename",
    "-iwholename",
    "-regex",
    "-iregex",
    "-regextype",
    "-lname",
    "-ilname",
    "-type",
    "-xtype",
    "-maxdepth",
    "-mindepth",
    "-size",
    "-perm",
    "-user",
    "-group",
    "-uid",
    "-gid",
    "-links",
    "-inum",
    "-samefile",
    "-fstype",
    "-mtime",
    "-atime",
    "-ctime",
    "-mmin",
    "-amin",
    "-cmin",
    "-newer",
    "-anewer",
    "-cnewer",
    "-newermt",
    "-newerat",
    "-newerct",
    "-printf",
];

/// What the tests say about the files that are found.
#[derive(Default)]
struct Names {
    names: Vec<Word>,
    /// The `-name` tests since the last `-o`.
    branch_names: usize,
    /// Some alternative has no `-name`.
    unnamed_branch: bool,
    pruned_branch: bool,
    selective: bool,
    /// The depth of parentheses at which a `!` was met, while it lasts.
    negated_at: Option<usize>,
    depth: usize,
}

/// `None` if its roots, names and actions multiply past the limit on expansion.
pub fn interpret(words: &[Word]) -> Option<Meaning> {
    let mut meaning = Meaning { program: "find".into(), prints: Prints::Paths, recursive: true, ..Meaning::default() };
    let mut rest = words.iter().enumerate().skip(1 + leading_options(words)).peekable();
    let mut roots = Vec::new();
    while let Some((at, root)) = rest.next_if(|(_, word)| !word.text.starts_with(['-', '(', '!'])) {
        meaning.open_flags |= root.text == TextBuf::from(Hole::Any);
        meaning.operands.push(Operand { text: root.text.clone(), may_be_value: false });
        meaning.effects.push((at, Effect::Path(root.clone())));
        roots.push(root.clone());
    }
    if roots.is_empty() {
        roots.push(Word::new("."));
    }
    let (mut names, budget) = (Names::default(), &mut Repeats::new());
    let mut expression = Expression::default();
    for option in words.iter().skip(1).take_while(|word| LEADING.contains(&word.text.encoded())) {
        expression.set_option(option.text.encoded(), None);
    }
    while let Some((at, primary)) = rest.next() {
        let name = primary.text.encoded();
        let value = rest
            .next_if(|_| WITH_VALUE.contains(&name) || name.starts_with("-f") && name != "-false" && name != "-follow");
        let value = value.map(|(_, value)| value);
        let runs_command = RUNNING.contains(&name);
        let command = if runs_command { command_of(&mut rest.by_ref().map(|(_, word)| word)) } else { Vec::new() };
        meaning.flags.push(flag(name, value, &command, names.negated_at.is_some()));
        match name {
            _ if runs_command => {
                let mut found = names.found(&roots, Some(expression.for_next_action()), budget)?;
                // As with `find | xargs`, the command's arguments come from find.
                found.iter_mut().for_each(|path| path.add_origins(&[Origin::Output("find".into())]));
                let commands = substituted(&command, "{}", &found, budget)?.into_iter();
                meaning.effects.extend(commands.map(|words| (at + 1, Effect::Command { words, covered: false })));
                meaning.prints = Prints::Unknown;
            }
            "-delete" => {
                let deletes = names.found(&roots, None, budget)?.into_iter();
                meaning
                    .effects
                    .extend(deletes.map(|path| (at, Effect::File { access: Access::Delete, path, recursive: true })));
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                meaning.effects.extend(value.map(|path| (at + 1, Effect::file(Access::Write, path.clone()))));
            }
            "-f" | "-files0-from" => roots.push(Word::any()),
            "-printf" | "-ls" => meaning.prints = Prints::Unknown,
            _ if primary.text.is_computed() && primary.text.emptied().starts_with('-') => {
                meaning.open_flags = true;
                meaning.effects.push((at, Effect::Unknown("a test or an action of find is computed".into())));
            }
            _ if primary.text.starts_with(Hole::Any) => meaning.open_flags = true,
            _ => names.add(name, value),
        }
        expression.add(name, value);
    }
    if meaning.open_flags {
        meaning.caveat = Some("a computed word could be an action that writes or runs".into());
    }
    // Without `-print`, a pruned folder is printed too; it is a folder, and is as good as found.
    Some(Meaning { found: names.found(&roots, Some(expression.printed()), budget)?, ..meaning })
}

/// How many words stand between the program and its starting points: `-L`, `-EX`, `-O2`, `-D tree`, `--`.
fn leading_options(words: &[Word]) -> usize {
    let mut count = 0;
    while let Some(option) = words.get(1 + count).map(|word| word.text.encoded()) {
        let is_leading = |letter: char| LEADING.contains(&format!("-{letter}").as_str());
        let is_cluster =
            option.strip_prefix('-').is_some_and(|letters| !letters.is_empty() && letters.chars().all(is_leading));
        match option {
            "-D" => count += 2,
            _ if is_cluster || option.starts_with("-O") => count += 1,
            _ => break,
        }
    }
    count
}

/// A primary as rules see it: `! -name x` is also `-not-name=x`, and `-exec rm {} +` is `-exec=rm`.
fn flag(name: &str, value: Option<&Word>, command: &[Word], is_negated: bool) -> Flag {
    let mut names = vec![name.to_owned()];
    if is_negated {
        names.push(format!("-not{name}"));
    }
    let program = command.first().map(|program| program.text.base_name().into());
    Flag { names, value: value.map(|value| value.text.clone()).or(program), is_global: false, standing: Standing::On }
}

/// The words up to `;`, or up to a `+` that follows `{}`.
fn command_of<'a>(words: &mut impl Iterator<Item = &'a Word>) -> Vec<Word> {
    let mut command: Vec<Word> = Vec::new();
    for word in words {
        if word.text == ";" || (word.text == "+" && command.last().is_some_and(|last| last.text == "{}")) {
            break;
        }
        command.push(word.clone());
    }
    command
}

impl Names {
    /// More names than this are not told apart.
    const MOST_NAMES: usize = 32;

    fn add(&mut self, primary: &str, value: Option<&Word>) {
        match (primary, value) {
            ("(", _) => self.depth += 1,
            (")", _) => self.depth = self.depth.saturating_sub(1),
            ("!" | "-not", _) => return self.negated_at = self.negated_at.or(Some(self.depth)),
            ("-o" | "-or" | ",", _) if self.negated_at.is_none() => {
                self.unnamed_branch |= self.branch_names == 0 && !self.pruned_branch;
                (self.branch_names, self.pruned_branch) = (0, false);
            }
            ("-prune", _) => self.pruned_branch = true,
            ("-name" | "-iname", Some(name)) if self.negated_at.is_none() => {
                self.names.push(Word { globbed: true, ..name.clone() });
                self.branch_names += 1;
            }
            _ => self.selective |= !UNSELECTIVE.contains(&primary),
        }
        self.negated_at = self.negated_at.filter(|depth| *depth < self.depth);
    }

    /// Stand-ins for the files that have passed the tests so far.
    fn found(&self, roots: &[Word], selection: Option<Selection>, budget: &mut Repeats) -> Option<Vec<Word>> {
        let is_named = self.branch_names > 0 && !self.unnamed_branch && self.names.len() <= Self::MOST_NAMES;
        let everything = [Word { globbed: true, ..Word::new("*") }];
        let names = if self.names.is_empty() && !self.selective { everything.as_slice() } else { &self.names };
        let names = names.get(..Self::MOST_NAMES).unwrap_or(names);
        budget.repeat(roots, names.len() + 1)?;
        budget.repeat(names, roots.len())?;
        let mut found = Vec::new();
        let selection = selection.map(Rc::new);
        for root in roots {
            let anything = below(root);
            let mut stand_ins: Vec<Word> = names.iter().map(|name| Word::join([&anything, name], "/")).collect();
            stand_ins.extend((!is_named).then_some(anything));
            if let Some(selection) = &selection {
                note_listing(&mut stand_ins, root, selection);
            }
            found.extend(stand_ins);
        }
        Some(found)
    }
}
