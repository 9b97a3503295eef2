//! The rules that could allow one command, at each width.

use super::{Candidate, Width};
use crate::analysis::programs::Catalog;
use crate::manage::breadth;
use crate::model::parts::Invocation;
use crate::model::schema::{Role, RuleSpec, Strings};
use crate::model::site::is_within;
use crate::model::word::Word;
use crate::policy::{is_plain_tool, is_well_known};

/// Rules that might do, the widest first.
pub fn candidates(invocation: &Invocation, typed: &str, catalog: &Catalog) -> Vec<Candidate> {
    let base = RuleSpec { case_sensitive: true, ..RuleSpec::default() };
    let (launcher, spelling) = plainest(invocation);
    let publishes = publishes(invocation);
    let mut candidates =
        Vec::from_iter(whole_program(invocation, catalog).filter(|_| !publishes && launcher.is_empty()));
    if let Some(prefix) = prefix(spelling, invocation, catalog).filter(|_| !publishes && is_plain(launcher.trim_end()))
    {
        let spec = RuleSpec { starts_with: Strings::one(format!("{launcher}{prefix}")), ..base.clone() };
        candidates.push(Candidate::new(Width::Subcommand, spec, format!("`{launcher}{prefix}` with any arguments")));
    }
    // An `exact` rule is no use for `psql <a.sql` or `run "$x"`: the same text may do something else next time.
    let runs_file = invocation.script.as_ref().is_some_and(|script| !is_within(&script.real, "/dev"));
    let is_fed = invocation.input != Word::any() || (!invocation.code_from.is_empty() && !runs_file);
    if !is_fed && !invocation.words.iter().any(|text| text.is_computed()) {
        // Unquoted, `say 'a; b'` would be a rule for two commands.
        let unquoted = format!("{launcher}{spelling}");
        let is_bare = !publishes && invocation.words.iter().all(|text| is_plain_word(text.encoded()));
        let unquoted = Some(unquoted.as_str()).filter(|text| is_plain(text) && (is_bare || !launcher.is_empty()));
        // For `npx tool`, `typed` is only `tool`, so it is offered only where there is no launcher.
        let texts = unquoted.into_iter().chain(launcher.is_empty().then_some(typed));
        candidates.extend(texts.map(|text| {
            let spec = RuleSpec { exact: Strings::one(text), ..base.clone() };
            Candidate::new(Width::Command, spec, format!("exactly `{text}`"))
        }));
    }
    candidates
}

/// Why a command gets no wider rule than its exact text, if that lies in what it is.
pub fn why_only_exact(invocation: &Invocation, catalog: &Catalog) -> Option<&'static str> {
    let operands = invocation.operands.iter().take(2).map(|operand| operand.text.encoded());
    let words: Vec<&str> = [invocation.program.encoded()].into_iter().chain(operands).collect();
    let mut starts = (1..=words.len()).filter_map(|length| words.get(..length));
    if publishes(invocation) {
        Some("it publishes or deploys")
    } else if prefix(plainest(invocation).1, invocation, catalog).is_some() {
        None
    } else if starts.clone().any(|start| breadth::runs_anything(start) || is_open_ended(start, catalog)) {
        Some("it runs whatever it is given")
    } else {
        starts.any(breadth::goes_by_arguments).then_some("its arguments decide what it changes or sends")
    }
}

/// Whether neither the packs nor the policy say anything of the program.
pub fn is_unknown(invocation: &Invocation, catalog: &Catalog) -> bool {
    let program = invocation.program.encoded();
    !program.is_empty() && catalog.find_program(program).is_none() && !is_well_known(program)
}

/// Prose does not count, as in `tracker add 'Fix the deploy'`.
fn publishes(invocation: &Invocation) -> bool {
    let mut words = invocation.words.iter().map(|text| text.encoded());
    words.any(|word| !word.contains(char::is_whitespace) && breadth::publishes(word))
}

/// A rule for every use of the program. There is none for `git` or `kubectl`, whose subcommands differ too much.
fn whole_program(invocation: &Invocation, catalog: &Catalog) -> Option<Candidate> {
    let program = invocation.program.encoded();
    let is_uniform = is_plain_tool(program) && !catalog.continues(&format!("{program} "));
    if !is_uniform || !is_plain_word(program) || is_listed(&[program]) || is_open_ended(&[program], catalog) {
        return None;
    }
    let spec = RuleSpec { command: Strings::one(program), unless: breadth::needs_a_look(), ..RuleSpec::default() };
    let covers = format!("every `{program}` command that has no such word as deploy, push, prod or delete");
    Some(Candidate::new(Width::Program, spec, covers))
}

/// The shortest spelling, split into a launcher such as `npx ` and the rest. The launcher is kept, because a person
/// who typed `npx tool` would not recognise a rule for `tool`.
fn plainest(invocation: &Invocation) -> (&str, &str) {
    let split = invocation.spellings.iter().filter_map(|own| own.text.encoded().split_at_checked(own.wrapper_length));
    let launches = |wrappers: &str| {
        let words: Vec<&str> = wrappers.split(' ').collect();
        [1, 2].into_iter().filter_map(|length| words.get(..length)).any(breadth::runs_anything)
    };
    let kept = split.filter(|(wrappers, _)| wrappers.is_empty() || launches(wrappers));
    kept.min_by_key(|(wrappers, rest)| (wrappers.is_empty(), wrappers.len() + rest.len())).unwrap_or_default()
}

/// The program and its subcommand, unless that would say too little of what may run.
fn prefix(spelling: &str, invocation: &Invocation, catalog: &Catalog) -> Option<String> {
    let typed: Vec<&str> = spelling.split(' ').collect();
    let mut words = vec![invocation.program.encoded()];
    let has_subcommands = catalog.continues(&format!("{} ", invocation.program.encoded()));
    while words.len() == 1 || breadth::is_group(&words) {
        if is_open_ended(&words, catalog) && !has_subcommands {
            return None;
        }
        let next = typed
            .get(words.len())
            .filter(|next| is_subcommand(next) && invocation.words.iter().any(|typed| *typed == **next));
        words.push(next?);
    }
    let is_narrow = (1..=words.len()).filter_map(|length| words.get(..length)).all(|start| !is_listed(start))
        && !is_open_ended(&words, catalog)
        && typed.first().is_some_and(|program| is_plain_word(program));
    is_narrow.then(|| typed.get(..words.len()).map(|words| words.join(" ")))?
}

fn is_listed(words: &[&str]) -> bool {
    breadth::runs_anything(words) || breadth::goes_by_arguments(words)
}

/// Whether its description says that its operands are code or commands.
fn is_open_ended(words: &[&str], catalog: &Catalog) -> bool {
    let runs = |role: &Role| matches!(role, Role::Command | Role::Module | Role::Shell | Role::Script | Role::Code);
    let found = catalog.find_program(&words.join(" "));
    found.is_some_and(|(_, description)| !description.neutral && description.operands.roles.iter().any(runs))
}

fn is_subcommand(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.ends_with(char::is_alphanumeric)
        && text.chars().all(|letter| letter.is_alphanumeric() || "-_:".contains(letter))
}

fn is_plain(words: &str) -> bool {
    words.is_empty() || words.split(' ').all(is_plain_word)
}

pub fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "-_./:=,@%+".contains(letter))
}
