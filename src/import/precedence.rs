//! From a tool's order of rules to vetsh's, in which deny beats ask beats allow wherever they stand.
//!
//! Carrying every rule over is never looser, but a broad deny or ask would then swallow its exceptions. Such a rule is
//! left to the policy's default where that comes to the same, and otherwise it stays and the exceptions are lost.

use super::entry::{Entry, Fate, Found, Remark};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::RuleSpec;
use crate::policy::Fallback;

pub struct Imported {
    pub fallback: Fallback,
    pub rules: Vec<(Decision, RuleSpec)>,
    pub remarks: Vec<Remark>,
}

/// Chooses the policy's default and its rules. `inherits_allows` says that the policy will extend one with allow rules.
/// Those would beat a default of `deny`, so deny rules must then stay rules.
pub fn settle(Found { entries, mut remarks, refuses_the_rest }: Found, inherits_allows: bool) -> Imported {
    let mut remark =
        |entry: &Entry, fate, why: String| remarks.push(Remark { origin: entry.origin.clone(), fate, why });
    let mut live = Vec::new();
    for entry in &entries {
        let overrides = |other: &&Entry| {
            other.effect != entry.effect && other.outranks(entry) && other.reach().covers(entry.reach())
        };
        match (entries.iter().find(overrides), entry.translation.remark) {
            (Some(other), _) => {
                remark(entry, Fate::LeftOut, format!("it never applies: `{}` overrides it", other.origin.text))
            }
            (None, why) if entry.translation.rules.is_empty() => {
                remark(entry, Fate::LeftOut, why.unwrap_or("it names nothing").into())
            }
            (None, _) => live.push(entry),
        }
    }
    let (blankets, live): (Vec<_>, Vec<_>) =
        live.into_iter().partition(|entry| entry.effect == Decision::Allow && entry.reach().is_everything());
    let must_stay = |entry: &Entry| inherits_allows && entry.effect == Decision::Deny && !entry.reach().is_everything();
    let (defaults, kept): (Vec<_>, Vec<_>) =
        live.iter().partition(|entry| !must_stay(entry) && can_be_default(entry, &live));
    let strictest =
        defaults.iter().map(|entry: &&Entry| entry.effect).chain(refuses_the_rest.then_some(Decision::Deny)).max();
    let fallback = match strictest {
        Some(Decision::Deny) => Fallback::Deny,
        None if !blankets.is_empty() => Fallback::Allow,
        _ => Fallback::Ask,
    };
    let default = format!("`default = \"{}\"`", fallback.name());
    for entry in blankets.iter().filter(|_| fallback != Fallback::Allow) {
        remark(entry, Fate::LeftOut, format!("another rule needs {default}"));
    }
    for entry in defaults.iter().filter(|entry| !entry.reach().is_everything()) {
        remark(entry, Fate::Changed, format!("it is left to {default}, so that its exceptions hold"));
    }
    let mut rules = Vec::new();
    for entry in &kept {
        if let Some((fate, why)) = loss(entry, &kept, fallback) {
            remark(entry, fate, why);
            if fate == Fate::LeftOut {
                continue;
            }
        }
        for rule in entry.translation.rules.iter().map(|rule| (entry.effect, rule.clone())) {
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
    }
    Imported { fallback, rules, remarks }
}

/// Whether the policy's default can stand for this deny or ask, as for "ask for everything, but allow `ls`". That is so
/// if every allow that overlaps it is an exception to it, and none is an allow that it was meant to beat.
fn can_be_default(entry: &Entry, live: &[&Entry]) -> bool {
    let mut allows =
        live.iter().filter(|other| other.effect == Decision::Allow && other.reach().overlaps(entry.reach()));
    let has_exceptions = allows.clone().next().is_some();
    let is_wanted = match entry.effect {
        Decision::Allow => false,
        Decision::Ask => entry.reach().is_everything() || (has_exceptions && !can_hide_a_command(entry)),
        // Under a default of deny nothing asks, which is too much to pay for a narrow rule.
        Decision::Deny => has_exceptions && entry.reach().is_exact && entry.reach().subject == "*",
    };
    is_wanted && allows.all(|allow| allow.outranks(entry))
}

/// Whether an allow for some other command could let through what this ask is about. vetsh looks through `uv run`, `git
/// -C x`, `CI=1` and `/usr/bin/`, so an allow for `pytest` also allows `uv run pytest`, and an ask for `uv run` must
/// stay a rule. So must an ask on paths, which other tools can reach.
fn can_hide_a_command(entry: &Entry) -> bool {
    let reach = entry.reach();
    if reach.subject == "*" {
        return entry.translation.rules.iter().any(RuleSpec::is_path);
    }
    let words = reach.subject.trim_end_matches(['*', ' ']);
    let program = words.split(' ').next().unwrap_or_default();
    let wraps = |(name, description): (&str, &crate::model::schema::Description)| {
        description.neutral && (name.starts_with(words) || words.starts_with(name))
    };
    reach.tool == SHELL
        && (words.contains(['*', '=', '/'])
            || words.contains(" -")
            || built_in::programs_starting_with(program).any(wraps))
}

/// What to tell the user about a rule that is carried over, if it will act differently in vetsh.
fn loss(entry: &Entry, kept: &[&Entry], fallback: Fallback) -> Option<(Fate, String)> {
    let mut stricter = kept.iter().filter(|other| other.effect > entry.effect);
    let swallows = |other: &&&Entry| {
        let is_whole = other.translation.rules.iter().any(|rule| rule.all) && other.reach().tool == entry.reach().tool;
        is_whole || other.reach().covers(entry.reach())
    };
    if let Some(other) = stricter.clone().find(swallows) {
        return Some((Fate::LeftOut, format!("in vetsh the rule for `{}` beats it", other.origin.text)));
    }
    let why = match (
        entry.translation.remark,
        stricter.find(|other| entry.outranks(other) && other.reach().overlaps(entry.reach())),
    ) {
        (Some(why), _) if entry.translation.only_asks => format!("it now asks, and about more: {why}"),
        (Some(why), _) => format!("it now matches more: {why}"),
        (None, Some(other)) => format!("where both match, `{}` now beats it", other.origin.text),
        (None, None) if entry.effect == Decision::Ask && fallback == Fallback::Deny => {
            "it now refuses, because nothing asks under `default = \"deny\"`".into()
        }
        (None, None) => return None,
    };
    Some((Fate::Changed, why))
}
