//! From a task runner's words to the tasks that it is asked to run.

use super::{Catalog, Meaning};
use crate::analysis::recipes::{Order, Packages};
use crate::model::parts::Operand;
use crate::model::schema::{Strings, Tasks};
use crate::model::word::Word;

/// The order, without its folder, and whether running it is all that the command does. `None` if it runs no task.
pub fn of(tasks: &Tasks, meaning: &Meaning, words: &[Word], catalog: &Catalog) -> Option<(Order, bool)> {
    let Some((own, length)) = up_to_task(tasks, meaning, words, catalog) else {
        return of_own_words(tasks, meaning, words, catalog);
    };
    let (own_words, rest) = words.split_at_checked(length)?;
    let (mut order, is_all) = of_own_words(tasks, &own, own_words, catalog)?;
    order.arguments = rest.iter().filter(|word| word.text != "--").map(|word| word.text.encoded().into()).collect();
    Some((order, is_all))
}

/// In `just run -n` the `-n` is the recipe's. Gives the meaning and the number of the words that are the runner's own.
fn up_to_task(tasks: &Tasks, meaning: &Meaning, words: &[Word], catalog: &Catalog) -> Option<(Meaning, usize)> {
    /// An option's value can equal the task's name, as in `pnpm --filter docs docs`.
    const MOST_NAMESAKES: usize = 8;
    let operands: Vec<&str> = meaning.operands.iter().map(|operand| operand.text.encoded()).collect();
    let start = first_task(tasks, meaning, &operands, catalog).filter(|_| tasks.takes_options)?;
    let name = meaning.operands.get(start).filter(|name| !name.may_be_value)?;
    let namesakes = words.iter().enumerate().skip(1).filter(|(_, word)| word.text == name.text);
    namesakes.take(MOST_NAMESAKES).find_map(|(at, _)| {
        let own = super::interpret(words.get(..=at)?, &Word::any(), catalog);
        (own.operands.len() > start).then_some((own, at + 1))
    })
}

fn of_own_words(tasks: &Tasks, meaning: &Meaning, words: &[Word], catalog: &Catalog) -> Option<(Order, bool)> {
    if is_on(meaning, &tasks.idle) {
        return None;
    }
    let operands: Vec<&str> = meaning.operands.iter().map(|operand| operand.text.encoded()).collect();
    let mut order = Order {
        files: values(meaning, &tasks.file),
        packages: packages(tasks, meaning, &operands),
        has_hooks: tasks.hooks && !is_on(meaning, &tasks.no_hooks),
        is_rehearsal: is_on(meaning, &tasks.rehearsal),
        is_uncertain: meaning.operands.iter().any(|operand| operand.may_be_value),
        ..Order::default()
    };
    let first = operands.first().copied().unwrap_or_default();
    if let Some(implied) = tasks.implied.get(first) {
        if tasks.everywhere.strs().any(|own| own == first) && order.packages == Packages::Members(Vec::new()) {
            order.packages = Packages::RootAndMembers;
        }
        let names = implied.split(' ').map(String::from).collect();
        return (!is_on(meaning, &tasks.no_hooks)).then_some((Order { names, has_hooks: false, ..order }, false));
    }
    let by_option = values(meaning, &tasks.option);
    if !by_option.is_empty() {
        order.names = by_option.iter().flat_map(|names| names.split(',')).map(String::from).collect();
        order.arguments = after_dashes(words);
    } else if !tasks.prefixes.is_empty() {
        let unprefixed =
            |operand: &&str| tasks.prefixes.strs().find_map(|prefix| operand.strip_prefix(prefix)).map(String::from);
        order.names = operands.iter().filter_map(unprefixed).collect();
    } else {
        let start = first_task(tasks, meaning, &operands, catalog)?;
        if let Some(at) = tasks
            .run
            .strs()
            .filter(|run| starts_with(&operands, run))
            .find_map(|run| run.split(' ').position(|word| word == "*"))
        {
            order.packages = Packages::Members(operands.get(at).map(|name| (*name).to_owned()).into_iter().collect());
        }
        name_tasks(&mut order, tasks, meaning.operands.get(start..)?, words);
    }
    let is_all = !tasks.partial && !order.is_uncertain && !meaning.open_flags && !has(meaning, &tasks.unclear);
    Some((order, is_all))
}

/// The position of the operand that names the first task.
fn first_task(tasks: &Tasks, meaning: &Meaning, operands: &[&str], catalog: &Catalog) -> Option<usize> {
    let first = operands.first().copied().unwrap_or_default();
    if tasks.direct.strs().any(|own| own == first) {
        return Some(0);
    }
    let subcommands = tasks.run.strs().filter(|run| !run.is_empty() && starts_with(operands, run));
    if let Some(length) = subcommands.map(|run| run.split(' ').count()).max() {
        // `yarn workspace web add x` is yarn's own command, like `yarn add x`.
        let is_bare = tasks
            .run
            .strs()
            .any(|run| run.ends_with('*') && starts_with(operands, run) && run.split(' ').count() == length);
        let is_own = is_bare && operands.get(length).is_some_and(|name| is_subcommand(name, tasks, meaning, catalog));
        return (!is_own).then_some(length);
    }
    (tasks.run.strs().any(str::is_empty) && !is_subcommand(first, tasks, meaning, catalog)).then_some(0)
}

/// The runner's own commands win over a script of the same name: `pnpm publish` publishes.
fn is_subcommand(name: &str, tasks: &Tasks, meaning: &Meaning, catalog: &Catalog) -> bool {
    let is_described = || catalog.name_of(&format!("{} {name}", meaning.program.encoded())).is_some();
    !tasks.direct.strs().any(|own| own == name) && (tasks.own.strs().any(|own| own == name) || is_described())
}

fn name_tasks(order: &mut Order, tasks: &Tasks, operands: &[Operand], words: &[Word]) {
    let mut texts: Vec<String> = operands.iter().map(|operand| operand.text.encoded().into()).collect();
    if tasks.several {
        order.arguments = after_dashes(words);
        texts.truncate(texts.len().saturating_sub(order.arguments.len()));
        order.names = texts;
        return;
    }
    // In `npm run --unknown a b`, the task may be `a` or `b`.
    let count = operands.iter().take_while(|operand| operand.may_be_value).count() + 1;
    order.arguments = texts.split_off(count.min(texts.len()));
    order.names = texts;
}

fn packages(tasks: &Tasks, meaning: &Meaning, operands: &[&str]) -> Packages {
    let filters = values(meaning, &tasks.members);
    let is_everywhere = tasks.everywhere.strs().any(|start| start == "*" || starts_with(operands, start));
    if !filters.is_empty() || is_everywhere || is_on(meaning, &tasks.all_members) {
        Packages::Members(filters)
    } else if is_on(meaning, &tasks.root) {
        Packages::Root
    } else {
        Packages::Nearest
    }
}

fn starts_with(operands: &[&str], start: &str) -> bool {
    let mut wanted = start.split(' ').enumerate();
    wanted.all(|(at, word)| operands.get(at).map_or(word.is_empty(), |operand| word == "*" || word == *operand))
}

fn after_dashes(words: &[Word]) -> Vec<String> {
    words.iter().skip_while(|word| word.text != "--").skip(1).map(|word| word.text.encoded().into()).collect()
}

fn values(meaning: &Meaning, options: &Strings) -> Vec<String> {
    let given = meaning.flags.iter().filter(|flag| flag.names.iter().any(|name| options.contains(name)));
    given.filter_map(|flag| Some(flag.value.as_ref()?.encoded().into())).collect()
}

fn has(meaning: &Meaning, options: &Strings) -> bool {
    meaning.flags.iter().any(|flag| flag.names.iter().any(|name| options.contains(name)))
}

/// Whether one of the flags is given, and not taken back as by `--ignore-scripts=false` or `--no-ignore-scripts`.
fn is_on(meaning: &Meaning, flags: &Strings) -> bool {
    let is_negation =
        |name: &String| name.strip_prefix("--no-").is_some_and(|rest| flags.contains(&format!("--{rest}")));
    has(meaning, flags)
        && !meaning.flags.iter().any(|flag| flag.names.iter().any(is_negation))
        && !values(meaning, flags).iter().any(|value| value == "false")
}
