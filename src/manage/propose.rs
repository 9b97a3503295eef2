//! The narrow allow rules that would let a request through without asking. An `Err` is a sentence that says why none.

use std::cell::LazyCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::breadth;
use super::edit::{conflict, rule_text};
use crate::analysis::programs::Catalog;
use crate::analysis::{needs, tools};
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, Invocation, Part};
use crate::model::request::Request;
use crate::model::schema::{Role, RuleSpec, Strings};
use crate::model::site::{Site, is_within};
use crate::model::word::Word;
use crate::policy::{Basis, JudgedPart, Policy, Rule, Verdict};
use crate::redaction::redact;

/// A person must read a proposal before agreeing to it, so a longer one is not offered.
const MOST_RULES: usize = 8;
const LONGEST_RULE: usize = 400;

/// How far a proposed rule reaches beyond the request that it is made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Width {
    #[default]
    Command,
    Subcommand,
    Program,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub spec: RuleSpec,
    /// The rule as it would stand in a policy's file. Equal rules have equal texts.
    pub toml: String,
}

/// Rules for all that asked in `verdict`, which `policy` gave. For a logged call, judge its request again.
pub fn for_request(
    policy: &Policy,
    request: &Request,
    site: &Site,
    verdict: &Verdict,
) -> Result<Vec<Proposal>, String> {
    let asks_in_recipe = |judged: &&JudgedPart| {
        let is_asked = judged.ruling.basis == Basis::Rule && judged.ruling.decision == Decision::Ask;
        is_asked && judged.part.recipe.is_some() && !policy.has_managed_layer()
    };
    let is_from_recipe = verdict.parts.iter().filter(asks_in_recipe).any(|judged| judged.ruling == verdict.ruling);
    if verdict.ruling.basis == Basis::Rule && verdict.decision() != Decision::Allow && !is_from_recipe {
        return Err(outranked(&verdict.ruling.rule));
    }
    let analysis = LazyCell::new(|| policy.analyse(request, site));
    let runner_of = |judged: &JudgedPart| analysis.parts.get(judged.part.recipe.as_ref()?.runner);
    let runners: Vec<_> = verdict.parts.iter().filter(asks_in_recipe).filter_map(runner_of).collect();
    let mut proposals = Vec::new();
    for judged in verdict.parts.iter().filter(|judged| needs_rule(judged, site)) {
        let is_runner = |runner: &&Rc<Part>| runner.span == judged.part.span && runner.typed == judged.part.typed;
        let own_task = runners.iter().copied().find(is_runner).filter(|_| judged.ruling.basis == Basis::Default);
        let proposal = match runner_of(judged).filter(|_| asks_in_recipe(&judged)).or(own_task) {
            Some(runner) => for_task(policy, request, site, runner)?,
            None => for_part(policy, request, site, judged)?,
        };
        if !proposals.contains(&proposal) {
            proposals.push(proposal);
        }
        if proposals.len() > MOST_RULES {
            return Err(format!("This request would need more than {MOST_RULES} rules."));
        }
    }
    if proposals.is_empty() { Err("No narrow rule covers this request.".into()) } else { Ok(proposals) }
}

/// False for a part that is allowed already, and for a file in the workspace that the rule for its command will cover.
pub fn needs_rule(JudgedPart { part, ruling }: &JudgedPart, site: &Site) -> bool {
    let is_covered = |file: &FileAccess| {
        let is_inside = !file.path.real.is_computed() && site.in_workspace_or_temp(&file.path.real);
        ruling.basis == Basis::Default && file.writer.is_some() && file.access != Access::Read && is_inside
    };
    // Once the rest has its rules, what rests on a seal is sealed again.
    let passes = ruling.decision == Decision::Allow || ruling.rests_on_seal;
    !passes && !matches!(&part.action, Action::File(file) if is_covered(file))
}

pub fn for_part(policy: &Policy, request: &Request, site: &Site, judged: &JudgedPart) -> Result<Proposal, String> {
    let JudgedPart { part, ruling } = judged;
    let specs = match (ruling.basis, &part.action) {
        (Basis::Rule, _) => return Err(outranked(&ruling.rule)),
        (Basis::Doubt, _) | (_, Action::Unknown(_)) => {
            return Err("The text does not show what would run, so no rule can vouch for it.".into());
        }
        (_, Action::Run(invocation)) if invocation.words == needs::NETWORK => {
            return Err("A rule would give the network to all sealed code that asks for it.".into());
        }
        (_, Action::Run(invocation)) => for_command(invocation, &part.typed, &policy.catalog),
        (_, Action::File(file)) => for_file(file, request, site, &policy.catalog).into_iter().collect(),
        (_, Action::Call) if breadth::publishes(&request.tool) => {
            return Err("This tool seems to publish or deploy, and a rule would allow every call of it.".into());
        }
        (_, Action::Call) => for_call(request).into_iter().collect(),
    };
    first_that_allows(specs, part, policy, request, site)
}

/// Only an `exact` allow for the command that starts a task lifts the asks from inside its recipe.
fn for_task(policy: &Policy, request: &Request, site: &Site, runner: &Part) -> Result<Proposal, String> {
    let is_fixed = matches!(&runner.action, Action::Run(run) if !run.words.iter().any(|word| word.has_holes()));
    let spec = RuleSpec { exact: Strings::one(&runner.typed), case_sensitive: true, ..RuleSpec::default() };
    let proposal = first_that_allows(Vec::from_iter(is_fixed.then_some(spec)), runner, policy, request, site)?;
    Ok(Proposal { toml: format!("# This task, also after its recipe changes\n{}", proposal.toml), ..proposal })
}

fn first_that_allows(
    specs: Vec<RuleSpec>,
    part: &Part,
    policy: &Policy,
    request: &Request,
    site: &Site,
) -> Result<Proposal, String> {
    let mut rules = specs.into_iter().filter_map(|spec| Rule::written(Decision::Allow, spec, 0).ok());
    let rule = rules.find(|rule| policy.allows_part(rule, part, request, site));
    let rule = rule.ok_or("No narrow rule covers this request.")?;
    let toml = reach(&rule.spec).to_owned() + &rule_text(Decision::Allow, &rule.spec);
    if super::edit::patterns(&rule.spec).any(|(_, text)| redact(text) != text) {
        return Err("The rule would hold a secret.".into());
    } else if toml.len() > LONGEST_RULE {
        return Err("The command is too long for a rule.".into());
    }
    match rule.spec.all.then(|| conflict(policy, &rule)).flatten() {
        Some(conflict) => Err(format!("vetsh {conflict}.")),
        None => Ok(Proposal { spec: *rule.spec, toml }),
    }
}

/// A comment on a rule that allows more than the request that it is made for.
fn reach(spec: &RuleSpec) -> &'static str {
    match (spec.all, spec.starts_with.is_empty(), &spec.argument) {
        (true, ..) => "# Every call of this tool, whatever its arguments\n",
        (_, false, Some(_)) => "# Every address on this site\n",
        (_, false, None) => "# These words, with any arguments after them\n",
        (_, true, _) => "",
    }
}

fn outranked(rule: &str) -> String {
    format!("The rule {rule} decides this, and no allow rule outranks it.")
}

/// Rules that might do, the most useful first.
fn for_command(invocation: &Invocation, typed: &str, catalog: &Catalog) -> Vec<RuleSpec> {
    let base = RuleSpec { case_sensitive: true, ..RuleSpec::default() };
    let (launcher, spelling) = plainest(invocation);
    let publishes = invocation.words.iter().any(|text| breadth::publishes(text.encoded()));
    let prefix = prefix(spelling, invocation, catalog).filter(|_| !publishes && is_plain(launcher.trim_end()));
    let starting = |prefix| RuleSpec { starts_with: Strings::one(format!("{launcher}{prefix}")), ..base.clone() };
    let mut specs = Vec::from_iter(prefix.map(starting));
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
        specs.extend(texts.map(|text| RuleSpec { exact: Strings::one(text), ..base.clone() }));
    }
    specs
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

fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "-_./:=,@%+".contains(letter))
}

fn for_file(file: &FileAccess, request: &Request, site: &Site, catalog: &Catalog) -> Option<RuleSpec> {
    let path = file.path.real.known()?;
    if path.contains(['*', '?', '[', '{', '\\']) || is_within(&site.home, path) {
        return None;
    }
    let below = |root: &str, mark: &str| Some(format!("{mark}/{}", path.strip_prefix(root)?.strip_prefix('/')?));
    let in_workspace = site.workspace.as_deref().and_then(|root| below(root, "."));
    let glob = Strings::one(in_workspace.or_else(|| below(&site.home, "~")).unwrap_or_else(|| path.into()));
    // A `read` rule for all tools would make every other read of the shell ask.
    let tool =
        if tools::shell_text(request, catalog).is_some() { Strings::default() } else { tool_named(&request.tool)? };
    let spec = RuleSpec { tool, itself: std::path::Path::new(path).is_dir(), ..RuleSpec::default() };
    Some(match file.access {
        Access::Read => RuleSpec { read: glob, ..spec },
        Access::Write => RuleSpec { write: glob, ..spec },
        Access::Delete => RuleSpec { delete: glob, ..spec },
    })
}

/// A rule for the web site of a call that has a URL, or else for every call of its tool.
fn for_call(request: &Request) -> Option<RuleSpec> {
    request.server.iter().try_for_each(|server| tool_named(server).map(drop))?;
    let spec = RuleSpec { tool: tool_named(&request.tool)?, server: request.server.clone(), ..RuleSpec::default() };
    let Some(url) = request.arguments.get("url").and_then(|url| url.as_str()) else {
        return Some(RuleSpec { all: true, ..spec });
    };
    let (scheme, rest) = url.split_once("://")?;
    let host = rest.split(['/', '?', '#']).next().filter(|host| is_plain_word(host) && !host.contains('@'))?;
    let starts_with = Strings::one(format!("{scheme}://{host}"));
    Some(RuleSpec { argument: Some("url".into()), starts_with, case_sensitive: true, ..spec })
}

/// `None` for a name that a rule would read as a wildcard.
fn tool_named(name: &str) -> Option<Strings> {
    (!name.is_empty() && !name.contains(['*', '|'])).then(|| Strings::one(name))
}
