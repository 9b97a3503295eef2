//! Warnings about rules that are valid, but probably do not do what their author meant.

use super::breadth;
use super::edit::patterns;
use super::examples::example_request;
use super::store::RuleScope;
use crate::analysis::shell;
use crate::base::document::{Document, nearest};
use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Scrutiny};
use crate::model::request::{Request, SHELL};
use crate::model::site::{Glob, Site};
use crate::model::word;
use crate::policy::text::{collapse, fold};
use crate::policy::{Basis, Layer, LazyRegex, Match, Policy, PolicyFile, Rule, RuleSet, Rules};

/// After these options an interpreter still runs anything.
const CODE_OPTIONS: [&str; 6] = ["-c", "-lc", "-e", "-m", "--eval", "-"];
/// An allow rule whose regex matches one of these lets any code run, which its author is unlikely to have meant.
const ANY_CODE: [&str; 4] = ["bash -c anything", "python -c anything", "python3 -c anything", "node -e anything"];

/// The warnings on each file of the policy, as `file:line: what`.
pub fn warnings(policy: &Policy) -> Vec<String> {
    let mut found = Vec::new();
    for (rule_set, document) in
        policy.rule_sets.iter().filter_map(|rule_set| Some((rule_set, policy.document_of(rule_set)?)))
    {
        let place = |offset: usize| format!("{}:{}", document.name, document.line_of(offset));
        let rules = if let Rules::Own(rules) = &rule_set.rules { rules.as_slice() } else { &[] };
        if policy.fallback != policy.fallback.with_rules() && rule_set.layer != Layer::Managed {
            let default = policy.fallback.name();
            let ignored =
                |rule: &Rule| format!("{}: no rule can match while the default is {default}", place(rule.offset));
            found.extend(rules.first().map(ignored));
            continue;
        }
        found.extend(idle_ids(policy, document).into_iter().map(|(offset, what)| format!("{}: {what}", place(offset))));
        for (position, rule) in rules.iter().enumerate().filter(|(_, rule)| rule_set.effect_of(rule).is_some()) {
            let all = of_rule(policy, rule, rules.get(..position).unwrap_or_default()).into_iter();
            found.extend(all.map(|what| format!("{}: {}: {what}", place(rule.offset), rule.id())));
        }
    }
    found
}

/// The warnings on one rule of `policy`, which follows `earlier` in its file.
pub fn of_rule(policy: &Policy, rule: &Rule, earlier: &[Rule]) -> Vec<String> {
    let mut found = Vec::from_iter(out_of_reach(policy, rule));
    if rule.effect == Decision::Allow && rule.spec.all {
        found.extend(is_on_shell(rule).then(|| "this allows every command that no other rule stops".into()));
        let calls = ["one", "other"].map(|text| example_request(policy, rule, text));
        found.extend(shadow(policy, &calls).map(|by| format!("this allow never counts, because {by}")));
    }
    for (key, pattern) in patterns(&rule.spec) {
        let fault = malformed(key, pattern).or_else(|| idle_or_wide_allow(policy, rule, key, pattern));
        found.extend(fault.map(|fault| format!("`{pattern}` {fault}")));
    }
    found.extend(case_twins(rule, earlier));
    let has_same_id = |other: &Rule| other.id() == rule.id();
    found.extend(earlier.iter().any(has_same_id).then(|| "an earlier rule has the same id".into()));
    found
}

fn is_on_shell(rule: &Rule) -> bool {
    rule.is_about(None, SHELL) && rule.spec.argument.is_none()
}

fn out_of_reach(policy: &Policy, rule: &Rule) -> Option<String> {
    let spec = &rule.spec;
    let why = match spec.tool.iter().chain(&spec.server).find(|name| name.starts_with("mcp__")) {
        Some(name) => format!("`{name}` is how an agent spells it; give `server` and `tool` apart"),
        None if spec.is_path() && spec.server.is_some() => "vetsh does not know which files an MCP tool touches".into(),
        None if spec.is_path() && !rule.is_global() && !spec.tool.is_empty() => {
            let is_idle = |tool: &str| !tool.contains(['*', '|']) && !rule.can_touch(tool, &policy.catalog);
            spec.tool.strs().all(is_idle).then_some("its tool is not known to touch files in that way")?.into()
        }
        None => return None,
    };
    Some(format!("this can never match: {why}"))
}

/// Warns of syntax from other tools' patterns, such as `Bash(…)`, which is plain text here.
fn malformed(key: &str, pattern: &str) -> Option<String> {
    let why = match key {
        _ if pattern.contains('\u{a0}') => {
            return Some("holds a no-break space, which does not match a plain one".into());
        }
        "starts_with" | "contains" | "exact" if pattern.starts_with("Bash(") => "write the command without `Bash(…)`",
        "starts_with" | "contains" | "exact"
            if pattern.ends_with(":*") || (key != "exact" && pattern.ends_with(" *")) =>
        {
            return Some("matches only a literal `*`; `starts_with` needs no wildcard".into());
        }
        "read" | "write" | "delete" if pattern.split('/').any(|name| name == "..") => "paths are resolved through `..`",
        "read" | "write" | "delete" if has_unknown_variable(pattern) => {
            "globs know $HOME and $TMPDIR, but not this variable"
        }
        _ => return None,
    };
    Some(format!("can never match: {why}"))
}

fn has_unknown_variable(glob: &str) -> bool {
    glob.starts_with('$') && Glob::new(glob, false).is_bare()
}

fn idle_or_wide_allow(policy: &Policy, rule: &Rule, key: &str, pattern: &str) -> Option<String> {
    if rule.effect != Decision::Allow {
        return None;
    }
    let is_command = is_on_shell(rule) && !rule.is_global();
    if is_command && ["starts_with", "contains"].contains(&key) && count_commands(policy, pattern) > 1 {
        return Some("holds several commands, and each is judged alone; give each its own pattern".into());
    }
    if is_on_shell(rule) && !rule.seals() && is_wide(rule, key, pattern) {
        return Some("can run anything, so this allow is as wide as allowing every command".into());
    }
    let samples = samples(policy, rule, key, pattern);
    if let Some(by) = shadow(policy, &samples) {
        return Some(format!("is shadowed: {by}"));
    }
    let misses = |sample: &Request| !policy.rule_matches(rule, sample, &Site::imaginary());
    let is_idle = is_command && key == "starts_with" && samples.iter().all(misses);
    is_idle
        .then(|| "can never match: an allow sees a command without its quotes, redirects and harmless variables".into())
}

fn count_commands(policy: &Policy, text: &str) -> usize {
    let parts = shell::parts(text, &[], &Site::imaginary(), &policy.catalog, policy.author);
    let commands = parts.iter().filter(|part| part.scrutiny == Scrutiny::Full && matches!(part.action, Action::Run(_)));
    commands.count()
}

fn is_wide(rule: &Rule, key: &str, pattern: &str) -> bool {
    if key == "regex" {
        let regex = LazyRegex::new(pattern, rule.spec.case_sensitive);
        return ANY_CODE.iter().any(|command| regex.search(command, &fold(command)) == Match::Yes);
    }
    let mut words: Vec<&str> = pattern.split_whitespace().collect();
    words.pop_if(|last| CODE_OPTIONS.contains(last));
    words.iter_mut().take(1).for_each(|program| *program = word::base_name(program));
    let is_narrowed = rule.spec.only.is_some() || !rule.spec.script.is_empty() || !rule.spec.paths.is_empty();
    ["starts_with", "contains", "command"].contains(&key) && !is_narrowed && breadth::runs_anything(&words)
}

/// Requests that the pattern is meant to allow.
fn samples(policy: &Policy, rule: &Rule, key: &str, pattern: &str) -> Vec<Request> {
    texts_like(rule, key, pattern).iter().map(|text| example_request(policy, rule, text)).collect()
}

/// Texts that the rule is meant to match, made from its patterns, in the form of a `match` example.
pub(super) fn sample_texts(rule: &Rule) -> Vec<String> {
    let any = rule.spec.all.then(|| "some-command".to_owned());
    patterns(&rule.spec).flat_map(|(key, pattern)| texts_like(rule, key, pattern)).chain(any).collect()
}

fn texts_like(rule: &Rule, key: &str, pattern: &str) -> Vec<String> {
    let path = || pattern.replace('*', "x");
    let is_plain = !pattern.contains(['|', '{', '[', ' ']) && is_on_shell(rule);
    match key {
        "exact" => vec![pattern.into()],
        "starts_with" | "contains" => vec![pattern.into(), format!("{pattern} x")],
        "command" if !pattern.contains(['|', '*']) => vec![pattern.into(), format!("{pattern} x")],
        "read" if is_plain => vec![format!(": < {}", path())],
        "write" if is_plain => vec![format!(": > {}", path())],
        "delete" if is_plain => vec![format!("unlink {}", path())],
        _ => Vec::new(),
    }
}

/// Names the deny or ask rule that decides all of `requests`.
fn shadow(policy: &Policy, requests: &[Request]) -> Option<String> {
    let mut rulings = requests.iter().map(|request| policy.judge(request, &Site::imaginary()).ruling);
    let first = rulings.next().filter(|ruling| ruling.basis == Basis::Rule && ruling.decision != Decision::Allow)?;
    rulings.all(|ruling| ruling == first).then(|| format!("the {} rule {} outranks it", first.decision, first.rule))
}

/// `git branch -d` beside `git branch -D`, where at least one of them ignores case.
fn case_twins(rule: &Rule, earlier: &[Rule]) -> Vec<String> {
    let literals = |rule| patterns(rule).filter(|(key, _)| ["exact", "starts_with", "contains"].contains(key));
    let is_blind = |other: &&Rule| !(other.spec.case_sensitive && rule.spec.case_sensitive);
    let mut found = Vec::new();
    for other in
        earlier.iter().chain([rule]).filter(is_blind).filter(|other| RuleScope::of(other) == RuleScope::of(rule))
    {
        for (position, (key, pattern)) in literals(&rule.spec).enumerate() {
            let is_before = |own: usize| !std::ptr::eq(other, rule) || own < position;
            let is_twin =
                |text: &str| collapse(text) != collapse(pattern) && fold(&collapse(text)) == fold(&collapse(pattern));
            let twin = literals(&other.spec)
                .enumerate()
                .find(|(own, (own_key, text))| *own_key == key && is_before(*own) && is_twin(text));
            found.extend(twin.map(|(_, (_, twin))| {
                format!(
                    "`{pattern}` and `{twin}` ({}) differ only in case, which counts only with `case_sensitive`",
                    other.id()
                )
            }));
        }
    }
    found
}

/// The entries of `disable` and `ask_instead` that name no rule, each with the place of its key.
fn idle_ids(policy: &Policy, document: &Document) -> Vec<(usize, String)> {
    let Ok(file) = PolicyFile::parse(document) else { return Vec::new() };
    let rules = policy.every_rule();
    let is_inherited =
        |rule_set: &RuleSet| rule_set.layer != Layer::Guard && rule_set.file.as_ref() != Some(&document.name);
    let ids: Vec<&str> =
        rules.iter().filter(|(own, _)| is_inherited(own.rule_set)).map(|(own, _)| own.rule.id()).collect();
    let lists = [("disable", &file.disable), ("ask_instead", &file.ask_instead)];
    let entries = lists.into_iter().flat_map(|(key, list)| list.strs().map(move |entry| (key, entry)));
    let idle = entries.filter(|(_, entry)| !ids.iter().any(|id| wildcard::matches(entry, id)));
    idle.map(|(key, entry)| {
        let hint = nearest(entry, ids.iter().copied()).map(|near| format!("; did you mean `{near}`?"));
        (
            document.span_of(key).start,
            format!("`{entry}` in `{key}` names no inherited rule{}", hint.unwrap_or_default()),
        )
    })
    .collect()
}
