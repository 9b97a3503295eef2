//! What a command prints, as far as its text shows.

use std::rc::Rc;

use super::builtins::split_options;
use super::reader::Reader;
use crate::analysis::programs::{Effect, Meaning, filtered};
use crate::analysis::syntax::{Span, decode_escapes};
use crate::model::parts::Access;
use crate::model::schema::Prints;
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::{Origin, Word};

/// How many operands join the program's name in an origin: `gh auth token`.
const ORIGIN_OPERANDS: usize = 3;

impl Reader<'_> {
    pub fn print(&mut self, text: &Word) {
        let length = self.state.printed.as_ref().map(|printed| printed.text.len() + text.text.len());
        if length.is_some_and(|length| self.budget.spend(length))
            && let Some(printed) = &mut self.state.printed
        {
            Rc::make_mut(printed).append(text);
        }
    }

    /// Notes that a command has run, and may have taken any amount of the input that later ones share.
    pub fn consume_input(&mut self) {
        let is_vague = self.input.is_any() || self.input.text.is_guess();
        let is_found = || self.input.text.contains(Hole::Below) && is_listing(&self.input);
        if !is_vague && !is_found() {
            self.input = Rc::new(surrounded(&self.input));
        }
    }

    pub fn output(&mut self, words: &[Word], meaning: &Meaning, installed: bool) -> Word {
        let operands = meaning.operands.iter().take(ORIGIN_OPERANDS).map(|operand| &operand.text);
        let name = [&meaning.program].into_iter().chain(operands.filter(|text| text.len() < 64));
        let mut unknown = Word::from_origin(Origin::Output(TextBuf::join(name, " ")));
        // A program that is handed a secret variable seldom prints it; one that gets it as input does.
        let given = words.iter().flat_map(|word| &word.origins).filter(|origin| !origin.is_variable());
        unknown.add_origins(&given.chain(&self.input.origins).cloned().collect::<Vec<_>>());
        let known = installed.then(|| self.described_output(words, meaning, &unknown)).flatten();
        known.unwrap_or(unknown)
    }

    fn described_output(&mut self, words: &[Word], meaning: &Meaning, unknown: &Word) -> Option<Word> {
        let path = || match (words, meaning.operands.len()) {
            ([.., last], 1) if !last.text.is_computed() => Some(last),
            _ => None,
        };
        let line = match meaning.prints {
            // The programs of these names, which a wrapper runs in place of the builtins.
            _ if meaning.program == "echo" => return Some(marked(echo(words.get(1..)?), "echo")),
            _ if meaning.program == "printf" => return Some(marked(printf(words.get(1..)?), "printf")),
            _ if meaning.program == "print" && self.may_be_zsh() => {
                return Some(marked(surrounded(&Word::join(split_options(words.get(1..)?, "").1, " ")), "echo"));
            }
            _ if super::jobs::lists_process_ids(words) => super::jobs::process_id(),
            Prints::Unknown => return None,
            Prints::Input => return self.passed_input(words, meaning, unknown),
            Prints::Number => Word::new(Hole::Number),
            Prints::Word => unknown.with_text(Hole::Name),
            Prints::Location => {
                unknown.with_text(TextBuf::from("/opt/") + Hole::Name + "/" + Hole::Name + "/" + Hole::Name)
            }
            Prints::Paths => {
                let mut paths = unknown.with_text("");
                paths.append(&Word::join(&meaning.found, "\n"));
                paths
            }
            Prints::Directory => self.lookup("PWD").first()?.clone(),
            Prints::Workspace => {
                let root = self.site.workspace.as_deref()?;
                self.state
                    .directories
                    .iter()
                    .all(|directory| crate::model::site::is_within(&directory.real, root))
                    .then(|| Word::new(root))?
            }
            Prints::TempPath => self.new_temp_path(meaning)?,
            Prints::Basename => match words {
                [_, path, suffix] if meaning.flags.is_empty() && !path.text.is_computed() => {
                    let name = path.text.base_name();
                    path.with_text(name.strip_suffix(suffix.known()?).filter(|rest| !rest.is_empty()).unwrap_or(name))
                }
                _ => path().filter(|_| words.len() == 2).map(|path| path.with_text(path.text.base_name()))?,
            },
            Prints::Dirname => path().map(|path| path.with_text(parent(&path.text)))?,
            Prints::Realpath => match self
                .locate(path().filter(|_| meaning.flags.iter().all(|flag| flag.value.is_none()))?, true)
                .as_slice()
            {
                [only] => Word::new(&only.real),
                _ => return None,
            },
        };
        Some(line.with_text(line.text.clone() + "\n"))
    }

    /// The output of a filter. Only `cat` and `tee` pass all of it; paths that a search found stay such paths.
    fn passed_input(&mut self, words: &[Word], meaning: &Meaning, unknown: &Word) -> Option<Word> {
        let files = meaning.effects.iter().flat_map(|(_, effect)| match effect {
            Effect::File { access: Access::Read, path, .. } => self.locate(path, true),
            _ => Vec::new(),
        });
        let files: Vec<_> = files.collect();
        if !files.is_empty() {
            let mut content = unknown.clone();
            content.add_origins(&self.files.content_origins(&files));
            return Some(content);
        }
        let input = Rc::clone(&self.input);
        self.budget.spend(input.text.len());
        if let Some(search) = meaning.reading.as_ref().and_then(|reading| reading.line_filter.as_ref())
            && is_listing(&input)
        {
            return Some(filtered(&input, search));
        }
        let is_copy = (meaning.program == "cat" && words.len() == 1) || meaning.program == "tee";
        Some(match is_copy || is_listing(&input) {
            true => Word::clone(&input),
            false => Word { origins: unknown.origins.clone(), ..surrounded(&input) },
        })
    }

    fn new_temp_path(&mut self, meaning: &Meaning) -> Option<Word> {
        let places = meaning.effects.iter().filter_map(|(_, effect)| match effect {
            Effect::Folder(path) | Effect::Path(path) | Effect::File { path, .. } => Some(path),
            _ => None,
        });
        let in_temp = |path: &Word| {
            path.known().is_some()
                && self.locate(path, true).iter().all(|path| self.site.temp_root_of(&path.real).is_some())
        };
        if !places.into_iter().all(in_temp)
            || self.state.variables.get("TMPDIR").is_some_and(|value| !value.iter().all(in_temp))
        {
            return None;
        }
        self.files.new_temp_path().map(Word::new)
    }

    pub fn print_builtin(&mut self, builtin: &str, args: &[Word], span: &Span) {
        if builtin == "echo" {
            return self.print(&marked(echo(args), builtin));
        }
        let (options, operands) = split_options(args, "v");
        let text = printf(operands);
        let format = operands.first().map(|format| &*format.text).unwrap_or_default();
        if format.contains("%n") || (format.starts_with(Hole::Any) && operands.iter().any(|arg| arg.text.contains('[')))
        {
            self.unknown(span, "this format could assign to a variable");
        }
        match options.into_iter().find_map(|(_, target)| target) {
            None => self.print(&marked(text, builtin)),
            Some(target) => {
                if let Some(name) = self.variable_name(&target, span) {
                    self.assign_and_judge(name, self.with_first(name, text, false, target.text != name), span);
                }
            }
        }
    }
}

/// Whether it is a listing like that of `find`, whose lines are all holes. Passed through `head` or `sort`, it looks the same.
fn is_listing(text: &Word) -> bool {
    !text.text.is_computed() && text.text.lines().all(|line| line.contains([Hole::Below, Hole::Name, Hole::Number]))
}

/// Output always has an origin, which tells a pipe from a here-doc.
fn marked(mut text: Word, builtin: &str) -> Word {
    text.add_origins(&[Origin::Output(builtin.into())]);
    text
}

/// Unknown text in which deny rules can still find `known`.
fn surrounded(known: &Word) -> Word {
    if !known.text.has_known_part() {
        return known.obscured();
    }
    known.obscured().with_text(known.text.to_guess())
}

fn echo(args: &[Word]) -> Word {
    let is_option = |word: &&Word| {
        word.text
            .strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.encoded().chars().all(|letter| "neE".contains(letter)))
    };
    let (options, operands) = args.split_at(args.iter().take_while(is_option).count());
    let mut text = Word::join(operands, " ");
    let could_be_option = |first: &Word| {
        first.text.is_computed()
            && is_option(&&first.with_text(first.text.encoded().replace(Hole::Any.mark(), "") + "n"))
    };
    if operands.first().is_some_and(could_be_option) {
        return surrounded(&text);
    }
    // Whether `echo` decodes backslashes depends on the shell.
    if text.text.contains('\\') {
        return surrounded(&text.with_text(decode_escapes(text.text.encoded())));
    }
    if !options.iter().any(|option| option.text.contains('n')) {
        text.text.push("\n");
    }
    text
}

/// Follows a format that has only `%s`, `\n` and `\t`.
fn printf(operands: &[Word]) -> Word {
    let Some((format, args)) = operands.split_first() else { return Word::default() };
    let plain = format.text.encoded().replace("\\n", "\n").replace("\\t", "\t");
    let fixed: Vec<&str> = plain.split("%s").collect();
    let is_small = plain.len().saturating_mul(args.len()) <= crate::base::limits::SIZE.most;
    // An unquoted `$x` among the arguments is any number of words, so nobody knows which `%s` gets which.
    let is_uncounted = fixed.len() > 2
        && args.windows(2).any(
            |pair| matches!(pair, [one, next] if one.text.ends_with(Hole::Any) && next.text.starts_with(Hole::Any)),
        );
    if format.known().is_none() || !is_small || is_uncounted || fixed.iter().any(|text| text.contains(['%', '\\'])) {
        return surrounded(&Word::join([&format.with_text(plain.as_str())].into_iter().chain(args), " "));
    }
    let (mut text, mut args) = (format.with_text(""), args.iter().peekable());
    loop {
        for (position, piece) in fixed.iter().enumerate() {
            args.next_if(|_| position > 0).into_iter().for_each(|arg| text.append(arg));
            text.text.push(piece);
        }
        if fixed.len() == 1 || args.peek().is_none() {
            return text;
        }
    }
}

fn parent(path: &Text) -> &Text {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some((parent, _)) if !parent.is_empty() => parent,
        _ if path.starts_with('/') => Text::new("/"),
        _ => Text::new("."),
    }
}
