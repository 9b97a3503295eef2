//! Adding and removing rules. `policy` is a name or path, or `None` for the active one. Nothing here prints or prompts.

mod cautions;
mod conflicts;
mod draft;
pub mod inherited;
mod spelling;
pub(super) mod text;

use anyhow::{Result, anyhow, bail, ensure};

pub(super) use conflicts::conflict;
use draft::Draft;
use inherited::Override;
pub use text::rule_text;

use super::lint;
use super::store::{Changed, RuleScope, rows};
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::Site;
use crate::policy::{Fallback, Rule};

/// Adds a rule that a person has written, and says where it will not do at `site` what they may expect.
pub fn add(policy: Option<&str>, effect: Decision, spec: RuleSpec, site: &Site) -> Result<Changed> {
    let (mut draft, rule) = (Draft::open(policy, "rule add")?, compiled(effect, spec)?);
    if let Some(conflict) = conflicts::with_layers(&draft.layered(site)?, &rule) {
        bail!("{conflict}");
    }
    add_one(&mut draft, &rule)?;
    let layered = draft.layered(site)?;
    cautions::add_to(&mut draft.changed, &layered, &rule);
    spelling::warnings(&rule).iter().for_each(|warning| draft.changed.warn(warning));
    draft.save()
}

/// Adds all of the rules or none.
pub fn add_all(policy: Option<&str>, rules: Vec<(Decision, RuleSpec)>) -> Result<Changed> {
    let mut draft = Draft::open(policy, "rule add")?;
    for (effect, spec) in rules {
        add_one(&mut draft, &compiled(effect, spec)?)?;
    }
    draft.save()
}

fn add_one(draft: &mut Draft, rule: &Rule) -> Result<()> {
    let is_twin = |own: &&Rule| own.effect == rule.effect && own.conditions() == rule.conditions();
    if let Some(twin) = draft.rules().iter().find(is_twin) {
        let known = format!("`{}` already has this rule, as {}", draft.name, twin.id());
        let differs = |new: &Option<String>, old: &Option<String>| new.is_some() && new != old;
        let is_new = differs(&rule.spec.reason, &twin.spec.reason) || differs(&rule.spec.id, &twin.spec.id);
        ensure!(!is_new, "{known}; remove that first to give it another reason or id");
        draft.note(known + ".");
        return Ok(());
    }
    ensure!(draft.rules().iter().all(|own| own.id() != rule.id()), "there is already a rule with the id {}", rule.id());
    if let Some(conflict) = conflict(&draft.policy, rule) {
        bail!("{conflict}");
    }
    // `rule add ask --write notes` is listed under Global only because it names no tool, so it must not turn off a
    // tool-wide Global rule.
    let names_its_scope = !(rule.spec.is_path() && rule.spec.tool.is_empty());
    if !conflicts::is_wide(rule) && names_its_scope {
        RuleScope::of(rule).iter().try_for_each(|scope| switch_off(draft, rule, scope))?;
    }
    let warnings = lint::of_rule(&draft.policy, rule, draft.rules());
    let limited_reads = draft.policy.all_rules().iter().any(|(own, _)| limits_reads(own.rule));
    draft.change(text::append_rule(&draft.text, rule.effect, &rule.spec)?, logged(rule))?;
    draft.note(format!("Added {} to `{}`.", rule.id(), draft.name));
    warnings.iter().for_each(|warning| draft.changed.warn(&format!("{warning}.")));
    if limits_reads(rule) && !limited_reads && draft.policy.fallback > Fallback::Allow {
        draft.changed.warn("from now on, every other file that a command reads needs a `read` allow too.");
    }
    Ok(())
}

fn limits_reads(rule: &Rule) -> bool {
    rule.effect == Decision::Allow && !rule.spec.read.is_empty() && rule.is_about(None, SHELL)
}

/// Removes the tool-wide rule with this effect and scope. Beside a rule that denies all of a server, a new rule that
/// denies one pattern would mean nothing, so the pattern takes its place.
fn switch_off(draft: &mut Draft, new: &Rule, scope: &RuleScope) -> Result<()> {
    let effect = new.effect;
    let is_alike = |own: &&Rule| own.effect == effect && own.spec.workspace == new.spec.workspace;
    let position = |own: &Rule| RuleScope::of(own).iter().position(|own| own == scope);
    let mut wide = draft.rules().iter().filter(is_alike).filter(|own| conflicts::is_wide(own));
    let Some((wide, position)) = wide.find_map(|own| Some((own, position(own)?))) else { return Ok(()) };
    let changed = match wide.spec.tool.get(position) {
        Some(tool) if wide.spec.tool.len() > 1 => text::remove_entry(&draft.text, effect, wide.offset, "tool", tool)?,
        _ => text::retire_rule(&draft.text, effect, wide.offset)?,
    };
    let reason = wide.spec.reason.as_ref().map(|reason| format!(" Its reason was: {reason}")).unwrap_or_default();
    let notice =
        format!("Turned off the tool-wide {effect} for {scope} ({}): only its patterns count now.{reason}", wide.id());
    draft.change(changed, format!("in place of {} for {scope}", logged(wide)))?;
    draft.note(notice);
    Ok(())
}

/// Removes the rule with this id. One that is inherited is disabled instead.
pub fn remove(policy: Option<&str>, id: &str, site: &Site) -> Result<Changed> {
    let mut draft = Draft::open(policy, "rule remove")?;
    if draft.rules().iter().all(|own| own.id() != id) {
        inherited::change(&mut draft, Override::Disable, id, site)?;
    }
    while let Some(rule) = draft.rules().iter().find(|own| own.id() == id) {
        draft.change(text::remove_rule(&draft.text, rule.effect, rule.offset)?, logged(rule))?;
        draft.note(format!("Removed {id} from `{}`.", draft.name));
    }
    if let Some(twin) = rows(&draft.policy).iter().find(|row| row.inherited && row.id == id) {
        draft.changed.warn(&format!("`{}` has a rule {id} too, which counts until you disable it.", twin.origin));
    }
    draft.save()
}

/// Removes each pattern of `spec`, or its tool-wide switch, from the policy's own rules for the same scope.
pub fn remove_pattern(policy: Option<&str>, effect: Decision, spec: RuleSpec) -> Result<Changed> {
    let (mut draft, wanted) = (Draft::open(policy, "rule remove")?, compiled(effect, spec)?);
    let switch = wanted.spec.all.then_some(("all", "true"));
    for (key, pattern) in patterns(&wanted.spec).chain(switch) {
        let mut is_found = false;
        while let Some(changed) = without_pattern(&draft, &wanted, key, pattern)? {
            draft.change(changed, format!("{effect} {key} = {pattern:?}"))?;
            is_found = true;
        }
        ensure!(is_found, "`{}` has no {effect} rule of its own for that scope with {key} `{pattern}`", draft.base);
        draft.note(match key {
            "all" => format!("Turned off the tool-wide {effect} for {}.", RuleScope::listed(&RuleScope::of(&wanted))),
            _ => format!("Removed {key} `{pattern}` from the {effect} rules of `{}`.", draft.name),
        });
    }
    draft.save()
}

/// The draft's text without the first copy of the pattern, if it has one in a rule like `wanted`.
fn without_pattern(draft: &Draft, wanted: &Rule, key: &str, pattern: &str) -> Result<Option<String>> {
    let is_alike = |own: &&Rule| {
        own.effect == wanted.effect
            && own.spec.argument == wanted.spec.argument
            && own.spec.workspace == wanted.spec.workspace
            && RuleScope::of(own) == RuleScope::of(wanted)
    };
    let has_pattern = |own: &&Rule| match key {
        "all" => own.spec.all,
        _ => patterns(&own.spec).any(|found| found == (key, pattern)),
    };
    let without = |own: &Rule| match patterns(&own.spec).count() {
        0 | 1 => text::remove_rule(&draft.text, own.effect, own.offset),
        _ => text::remove_entry(&draft.text, own.effect, own.offset, key, pattern),
    };
    draft.rules().iter().filter(is_alike).find(has_pattern).map(without).transpose()
}

/// Each pattern of a rule, with its key.
pub(super) fn patterns(spec: &RuleSpec) -> impl Iterator<Item = (&'static str, &str)> {
    let lists: [(_, &Strings); 8] = [
        ("exact", &spec.exact),
        ("starts_with", &spec.starts_with),
        ("contains", &spec.contains),
        ("regex", &spec.regex),
        ("command", &spec.command),
        ("read", &spec.read),
        ("write", &spec.write),
        ("delete", &spec.delete),
    ];
    lists.into_iter().flat_map(|(key, list)| list.strs().map(move |text| (key, text)))
}

/// A rule on one line, for the log.
fn logged(rule: &Rule) -> String {
    format!("{} {}", rule.effect, text::inline(&rule.spec))
}

fn compiled(effect: Decision, spec: RuleSpec) -> Result<Rule> {
    Rule::written(effect, spec, 0).map_err(|fault| anyhow!(fault))
}
