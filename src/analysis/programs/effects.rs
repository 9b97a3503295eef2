//! From the roles of a command's words to what the command does.

use std::rc::Rc;

use super::arguments::{Scan, Tail};
use super::walks::{self, Given};
use super::{
    Catalog, Effect, Meaning, Repeats, awk, below, environment, filters, jq, pathspecs, sed, substituted, unlisted,
};
use crate::base::limits;
use crate::model::parts::{Access, Operand};
use crate::model::reach::Selection;
use crate::model::schema::{Appends, Description, Prints, Role, Walk};
use crate::model::text::{Hole, Text};
use crate::model::word::Word;

struct Argument {
    at: usize,
    role: Role,
    word: Word,
}

pub fn meaning(mut scan: Scan, words: &[Word], input: &Word, catalog: &Catalog) -> Meaning {
    let is_unheard_of =
        |tail: &&Tail| tail.role == Role::Module && catalog.name_of(tail.first.text.encoded()).is_none();
    let module = scan.tail.as_ref().filter(is_unheard_of).map(|tail| tail.at);
    scan.tail = scan.tail.take().map(|tail| as_script(tail, &scan, catalog));
    let open_flags = !scan.open_flags.is_empty();
    let mut meaning = Meaning { open_flags, past_globals: scan.past_globals, module, ..Meaning::default() };
    if let Some(description) = scan.scope.current() {
        describe(&mut meaning, &scan, description, words, input);
    }
    unlisted::note(&mut meaning, &scan, words);
    if scan.flags.len() > limits::WORDS.most {
        meaning.effects.push((0, Effect::Exceeds(&limits::WORDS)));
    }
    if scan.open_subcommand {
        meaning
            .effects
            .push((0, Effect::Unknown(format!("the subcommand of {} is computed", Text::new(&scan.program).shown()))));
    }
    if let Some(tail) = &scan.tail {
        let rest = words.iter().skip(tail.at + usize::from(!tail.by_option));
        scan.operands.extend(rest.map(|word| Operand { text: word.text.clone(), may_be_value: false }));
    }
    Meaning { program: scan.program.into(), operands: scan.operands, flags: scan.flags, ..meaning }
}

/// Recasts a module or a command that is really a file of the project: `python -m app.main`, `uv run main.py`.
fn as_script(tail: Tail, scan: &Scan, catalog: &Catalog) -> Tail {
    let name = tail.first.text.encoded();
    let is_runner = scan.scope.any(|own| own.runs_scripts);
    match tail.role {
        Role::Module
            if catalog.find(name).is_none() && name.contains('.') && !catalog.continues(&format!("{name} ")) =>
        {
            Tail { role: Role::Script, first: tail.first.with_text(name.replace('.', "/")), ..tail }
        }
        Role::Module => Tail { role: Role::Command, ..tail },
        Role::Command if is_runner && name.contains('.') && catalog.find_program(name).is_none() => {
            Tail { role: Role::Script, ..tail }
        }
        _ => tail,
    }
}

fn describe(meaning: &mut Meaning, scan: &Scan, description: &Description, words: &[Word], input: &Word) {
    meaning.writer = description.writer;
    meaning.database = description.database;
    meaning.runs_packages = description.runs_packages;
    meaning.options_variable = scan.scope.descriptions.iter().find_map(|own| own.options_variable.clone());
    meaning.prints = scan.variant(|variant| variant.prints).unwrap_or(description.prints);
    let mut recursing = description.recursive.strs().flat_map(|flags| flags.split(' '));
    meaning.recursive = recursing.any(|flag| flag == "always" || scan.has_flag(flag));
    if let Some(option) = &scan.unsafe_option {
        meaning.caveat = Some(format!("{option} can run or change something that vetsh cannot follow"));
        meaning.has_lasting_caveat = true;
    } else if meaning.open_flags && scan.scope.has_effectful_option() {
        let reason = "a computed word could be an option that writes or runs";
        // What is computed before the dash may be empty.
        let is_dashed = |word: &Word| word.text.emptied().starts_with('-');
        let is_option = scan.open_flags.iter().filter_map(|at| words.get(*at)).any(is_dashed);
        meaning.effects.extend(is_option.then(|| (0, Effect::Unknown(reason.into()))));
        meaning.caveat = Some(reason.into());
    }
    let mut arguments = arguments(scan, description, words);
    if let Some(walk) = &description.walk {
        let given = Given { scan, words };
        meaning.reading = given.reading(description);
        if given.may_have_spaced_context(description) && given.has(&walk.when) {
            add_working_directory(&mut arguments, scan);
        }
        if place_operands(&mut arguments, walk, &given).is_none() {
            return meaning.effects.push((0, Effect::Exceeds(&limits::EXPANSION)));
        }
    }
    if description.takes_jq {
        for operand in scan.positions.iter().filter_map(|at| words.get(*at)).filter(|word| !jq::is_file_name(word)) {
            noting_caveat(meaning, jq::effects(operand));
        }
    }
    let destinations = arguments.iter().filter(|argument| argument.role == Role::Destination).count();
    if Repeats::new().repeat(words, destinations).is_none() {
        return meaning.effects.push((0, Effect::Exceeds(&limits::EXPANSION)));
    }
    for argument in &arguments {
        add_effects(meaning, argument, &arguments);
    }
    if meaning.prints == Prints::Paths || description.appends == Some(Appends::Paths) {
        meaning.found = found(meaning, &arguments);
    }
    match &scan.tail {
        Some(tail) => add_tail(meaning, scan, tail, description, words, input),
        None if runs_input(scan) => meaning.effects.push((0, Effect::RunsInput { shell: description.shell })),
        None => {}
    }
    let passes_control = meaning.effects.iter().any(|(_, effect)| match effect {
        Effect::Command { covered, .. } | Effect::Shell { covered, .. } => !covered,
        _ => matches!(effect, Effect::RunsInput { shell: true }),
    });
    let runs_more = meaning.effects.iter().any(|(_, effect)| matches!(effect, Effect::Code(_) | Effect::Script { .. }));
    meaning.neutral = description.neutral && passes_control && !runs_more;
}

/// In `grep -r --context 3 KEY`, what seems the only path is the pattern to GNU's grep, which then searches `.`.
fn add_working_directory(arguments: &mut Vec<Argument>, scan: &Scan) {
    let mut paths = arguments.iter().filter(|own| scan.positions.binary_search(&own.at).is_ok());
    if let (Some(only), None) = (paths.next(), paths.next()) {
        arguments.push(Argument { at: 0, role: only.role, word: Word::new(".") });
    }
}

/// Applies the options that change what the operands after them are: `tar -C ~ .ssh`, and `zip -x a b`.
fn place_operands(arguments: &mut Vec<Argument>, walk: &Walk, given: &Given) -> Option<()> {
    for (at, _) in given.values(&walk.lists) {
        let last = given.continuing(at).last().unwrap_or(at);
        arguments.retain(|argument| argument.at <= at || argument.at > last);
    }
    if walk.pathspecs && given.has(&walk.when) {
        let operands: Vec<_> =
            arguments.iter().filter(|own| given.scan.positions.binary_search(&own.at).is_ok()).collect();
        let words: Vec<_> = operands.iter().map(|operand| &operand.word).collect();
        if let Some(first) = operands.first().filter(|_| pathspecs::need_search(&words)) {
            arguments.push(Argument { at: first.at, role: first.role, word: Word::new(".") });
        }
        arguments.retain(|argument| pathspecs::excluded(&argument.word).is_none());
    }
    let mut budget = Repeats::new();
    for (at, folder) in given.values(&walk.from).into_iter().rev() {
        budget.repeat([folder], arguments.len())?;
        for argument in arguments.iter_mut().filter(|argument| argument.at > at) {
            let is_operand = given.scan.positions.binary_search(&argument.at).is_ok();
            if is_operand && !argument.word.text.starts_with('/') && !argument.word.text.starts_with(Hole::Any) {
                argument.word = Word::join([folder, &argument.word], "/");
            }
        }
    }
    Some(())
}

/// Stand-ins for the paths that a program prints.
fn found(meaning: &Meaning, arguments: &[Argument]) -> Vec<Word> {
    let here = Argument { at: 0, role: Role::Path, word: Word::new(".") };
    let mut roots: Vec<_> =
        arguments.iter().filter(|argument| matches!(argument.role, Role::Path | Role::Read)).collect();
    let names_root = roots.iter().any(|root| root.at > 0 && root.role == Role::Path);
    if roots.is_empty() {
        roots.push(&here);
    }
    let mut found = Vec::new();
    for root in roots {
        // A program without a `walk`, such as `git diff --name-only`, takes its list from elsewhere than the disk.
        let reading = meaning.reading.as_ref().filter(|_| root.at > 0 || !names_root);
        let selection = reading.map_or_else(|| Rc::new(Selection::nothing()), |own| Rc::clone(&own.selection));
        let mut stand_in = [below(&root.word)];
        walks::note_listing(&mut stand_in, &root.word, &selection);
        found.extend(stand_in);
    }
    found
}

fn runs_input(scan: &Scan) -> bool {
    let Some(description) = scan.scope.current() else { return false };
    let wants_script = scan.roles().is_some_and(|operands| operands.roles.contains(&Role::Script));
    let has_program = scan.values.iter().any(|value| matches!(value.role, Role::Code | Role::Script | Role::Shell));
    (wants_script || description.shell) && !has_program && !scan.has_flag("--version|--help")
}

/// Every word that has a role, and those that the program implies.
fn arguments(scan: &Scan, description: &Description, words: &[Word]) -> Vec<Argument> {
    let values = scan.values.iter().map(|value| {
        let is_this = |option: &str| option.split(' ').any(|name| value.spellings.split(' ').any(|own| own == name));
        let recast = scan.variant(|variant| variant.options.iter().find(|(_, options)| options.strs().any(is_this)));
        Argument { at: value.at, role: recast.map_or(value.role, |(role, _)| *role), word: value.word.clone() }
    });
    let mut arguments: Vec<Argument> = values.collect();
    if let Some(operands) = scan.roles() {
        let count = scan.positions.len();
        let is_positional = |role: &Role| !matches!(role, Role::Assignment | Role::Command);
        let fixed = operands.roles.iter().filter(|role| is_positional(role)).count().saturating_sub(1);
        // With too few operands the repeating role still gets one, as in `ln -s target`.
        let repeats = count.saturating_sub(fixed).max(usize::from(operands.repeating.is_some_and(|at| at < count)));
        let roles =
            operands.roles.iter().enumerate().filter(|(_, role)| is_positional(role)).flat_map(|(index, role)| {
                std::iter::repeat_n(*role, if operands.repeating == Some(index) { repeats } else { 1 })
            });
        let with_words = scan.positions.iter().zip(roles).filter_map(|(at, role)| Some((*at, role, words.get(*at)?)));
        arguments.extend(with_words.map(|(at, role, word)| Argument { at, role, word: word.clone() }));
        let default = scan.variant(|variant| variant.default_operand.as_ref()).or(description.default_operand.as_ref());
        let repeating = operands.repeating.and_then(|index| operands.roles.get(index)).filter(|_| repeats == 0);
        arguments.extend(repeating.zip(default).map(|(role, text)| Argument {
            at: 0,
            role: *role,
            word: Word::new(text),
        }));
    }
    for (role, paths) in scan.variant(|variant| variant.implicit.as_ref()).unwrap_or(&description.implicit) {
        arguments.extend(paths.strs().map(|path| Argument { at: 0, role: *role, word: Word::new(path) }));
    }
    arguments.retain(|argument| argument.role != Role::Text && !(argument.role == Role::Script && scan.has_code()));
    arguments
}

fn add_effects(meaning: &mut Meaning, argument: &Argument, all: &[Argument]) {
    let Argument { at, role, word } = argument;
    let file = |access, recursive| Effect::File { access, path: word.clone(), recursive };
    let effects = match role {
        Role::Read | Role::Write | Role::Edit if word.text == "-" => vec![],
        Role::Text | Role::Placeholder | Role::Command | Role::Module => vec![],
        Role::Branch => vec![Effect::Discards(word.clone())],
        Role::Path | Role::Link => vec![Effect::Path(word.clone())],
        Role::Read => vec![file(Access::Read, meaning.recursive)],
        Role::Write => vec![file(Access::Write, meaning.recursive)],
        Role::Delete => vec![file(Access::Delete, meaning.recursive)],
        Role::Edit => vec![file(Access::Read, meaning.recursive), file(Access::Write, meaning.recursive)],
        Role::Move => vec![file(Access::Read, false), Effect::Moved(word.clone())],
        Role::Worktree => vec![Effect::Path(word.clone()), Effect::Worktree(word.clone())],
        Role::Expression => {
            let is_last = !all.iter().any(|other| other.role == Role::Read && other.at > *at);
            vec![Effect::ExpressionOrFile { word: word.clone(), is_last }]
        }
        Role::Folder => vec![Effect::Folder(word.clone())],
        Role::Destination => {
            let sources = all.iter().filter(|source| matches!(source.role, Role::Read | Role::Move | Role::Link));
            let links = all.iter().any(|source| source.role == Role::Link);
            vec![Effect::Destination {
                path: word.clone(),
                sources: sources.map(|source| source.word.clone()).collect(),
                links,
            }]
        }
        Role::Upload => Vec::from_iter(uploaded(word).map(|path| Effect::file(Access::Read, path))),
        Role::Filter => match filters::picked(word.known().unwrap_or_default()) {
            Some(globs) => globs.into_iter().map(|glob| Effect::file(Access::Read, word.with_text(glob))).collect(),
            None => vec![Effect::Exceeds(&limits::PATH)],
        },
        Role::Revision => {
            let path = word.text.split_once(':').map_or(&*word.text, |(_, path)| path);
            let is_exclusion =
                word.text.starts_with(":!") || word.text.starts_with(":^") || word.text.starts_with(":(");
            Vec::from_iter((!is_exclusion).then(|| Effect::file(Access::Read, word.with_text(path))))
        }
        Role::Chdir => vec![Effect::Chdir(word.clone())],
        Role::Assignment => vec![Effect::Assignment(word.clone())],
        Role::Shell => vec![Effect::runs(word.clone())],
        Role::Script => vec![Effect::Script { path: word.clone(), args: Vec::new(), shell: false }],
        Role::Code => vec![Effect::Code(word.clone())],
        Role::Setting => noting_caveat(meaning, environment::setting(word)),
        Role::Override => Vec::from_iter(unlisted::overridden(word)),
        Role::Sed => noting_unread_script(meaning, word, sed::effects(word)),
        Role::Jq => noting_caveat(meaning, jq::effects(word)),
        Role::Awk => noting_unread_script(meaning, word, awk::effects(word)),
        Role::Unsafe => noting_caveat(meaning, Err(format!("vetsh cannot follow `{}`", word.text.shown()))),
    };
    meaning.effects.extend(effects.into_iter().map(|effect| (*at, effect)));
}

fn noting_caveat(meaning: &mut Meaning, effects: Result<Vec<Effect>, String>) -> Vec<Effect> {
    effects.unwrap_or_else(|caveat| {
        meaning.caveat.get_or_insert(caveat);
        meaning.has_lasting_caveat = true;
        Vec::new()
    })
}

/// A computed script may well be readable once it is known, so it does not count as unread.
fn noting_unread_script(meaning: &mut Meaning, script: &Word, effects: Result<Vec<Effect>, String>) -> Vec<Effect> {
    effects.unwrap_or_else(|caveat| {
        meaning.caveat.get_or_insert(caveat);
        meaning.has_unread_script |= !script.text.is_computed();
        Vec::new()
    })
}

/// The file in `@file`, `name=@file;type=…`, `name=<file` or `name@file`.
fn uploaded(data: &Word) -> Option<Word> {
    let is_field = |letter: char| letter.is_alphanumeric() || "_-.[]".contains(letter);
    let after_name = Text::new(data.text.encoded().trim_start_matches(is_field));
    let value = after_name.strip_prefix('=').unwrap_or(after_name);
    let path = value.strip_prefix(['@', '<']).or(value.starts_with(Hole::Any).then_some(value))?;
    Some(data.with_text(path.split(';').next()?)).filter(|path| path.text != "-")
}

fn add_tail(meaning: &mut Meaning, scan: &Scan, tail: &Tail, description: &Description, words: &[Word], input: &Word) {
    let first = tail.first.clone();
    let args = words.get(tail.at + 1..).unwrap_or_default().to_vec();
    let covered = !description.neutral && !tail.by_option;
    let joins = scan.roles().is_some_and(|own| own.repeating.and_then(|at| own.roles.get(at)) == Some(&Role::Shell));
    let mut effects = match tail.role {
        Role::Script if ["-", "/dev/stdin", "/dev/fd/0"].contains(&first.text.encoded()) => {
            vec![Effect::RunsInput { shell: description.shell }]
        }
        Role::Script => vec![Effect::Script { path: first, args, shell: description.shell }],
        Role::Shell if joins => {
            vec![Effect::Shell { code: Word::join([&first].into_iter().chain(&args), " "), args: Vec::new(), covered }]
        }
        Role::Shell => vec![Effect::Shell { code: first, args, covered }],
        _ => {
            let command: Vec<Word> = [first].into_iter().chain(args).collect();
            let commands = match description.appends {
                None => Some(vec![command]),
                Some(Appends::Paths) => {
                    let others = ["{/}", "{//}", "{.}", "{/.}"];
                    let unified = |word: &Word| {
                        word.with_text(
                            others.iter().fold(word.text.encoded().to_owned(), |text, other| text.replace(other, "{}")),
                        )
                    };
                    with_items(command.iter().map(unified).collect(), Some("{}"), &meaning.found, true)
                }
                Some(Appends::Input) => with_input(command, scan, input),
            };
            match commands {
                Some(commands) => commands.into_iter().map(|words| Effect::Command { words, covered }).collect(),
                None => vec![Effect::Exceeds(&limits::EXPANSION)],
            }
        }
    };
    if tail.is_uncertain && description.neutral && tail.role == Role::Command {
        effects.push(Effect::Unknown(format!(
            "an option of {} is not described, so its command is uncertain",
            scan.program
        )));
    }
    meaning.effects.extend(effects.into_iter().map(|effect| (tail.at, effect)));
}

/// The commands that a program like xargs makes of its input.
fn with_input(command: Vec<Word>, scan: &Scan, input: &Word) -> Option<Vec<Vec<Word>>> {
    let named = scan.values.iter().find(|value| value.role == Role::Placeholder).map(|value| value.word.text.encoded());
    let reads_elsewhere = scan.values.iter().any(|value| value.role == Role::Read);
    // Quotes, blanks and the choice of delimiter all change how text is cut up; only plain lines are certain.
    let is_plain = !input.text.is_computed()
        && !input.text.contains([' ', '\t', '"', '\'', '\\'])
        && !reads_elsewhere
        && !scan.has_flag("-d");
    let items: Vec<Word> = if is_plain {
        Repeats::new().repeat([&input.with_text("")], input.text.lines().count())?;
        input.text.lines().map(|line| input.with_text(line)).collect()
    } else {
        vec![input.obscured(), input.obscured()]
    };
    let replaces = named.or(scan.has_flag("-i|--replace").then_some("{}"));
    with_items(command, replaces, &items, named.is_none())
}

fn with_items(
    mut command: Vec<Word>,
    placeholder: Option<&str>,
    items: &[Word],
    appends: bool,
) -> Option<Vec<Vec<Word>>> {
    match placeholder.filter(|mark| !mark.is_empty() && command.iter().any(|word| word.text.contains(*mark))) {
        Some(mark) if !items.is_empty() => substituted(&command, mark, items, &mut Repeats::new()),
        _ => {
            command.extend(items.iter().filter(|_| appends).cloned());
            Some(vec![command])
        }
    }
}
