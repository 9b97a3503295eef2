//! Softening, disabling and restoring a rule that a policy inherits. None of these touches a rule of the policy's own.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::text;
use crate::base::document::nearest;
use crate::base::wildcard;
use crate::manage::examples::{example_request, example_site, examples_of};
use crate::manage::lint;
use crate::manage::store::{Changed, RuleRow, listed_rules};
use crate::model::decision::Decision;
use crate::model::site::Site;
use crate::policy::{Basis, Layer, Policy, PolicyFile};

const DISABLE: &str = "disable";
const ASK_INSTEAD: &str = "ask_instead";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Override {
    Soften,
    Disable,
    Restore,
}

/// What becomes of the calls that a rule is about, once it is changed.
#[derive(Serialize)]
pub struct Forecast {
    pub decision: Decision,
    pub sentence: String,
}

/// `id` names a rule. To restore, it may also be an entry with a `*`, as it stands in the file.
pub fn apply(policy: Option<&str>, how: Override, id: &str, site: &Site) -> Result<Changed> {
    let action = match how {
        Override::Soften => "rule soften",
        Override::Disable => "rule disable",
        Override::Restore => "rule restore",
    };
    let mut draft = Draft::open(policy, action)?;
    change(&mut draft, how, id, site)?;
    draft.save()
}

/// What [`apply`] would lead to. Nothing is written.
pub fn preview(policy: &str, how: Override, id: &str, site: &Site) -> Result<Forecast> {
    change(&mut Draft::open(Some(policy), "rule")?, how, id, site)
}

pub(super) fn change(draft: &mut Draft, how: Override, id: &str, site: &Site) -> Result<Forecast> {
    match how {
        Override::Soften => soften(draft, id, site)?,
        Override::Disable => disable(draft, id, site)?,
        Override::Restore => restore(draft, id, site)?,
    }
    let forecast = forecast(&draft.layered(site)?, id);
    if forecast.decision == Decision::Allow && how == Override::Disable {
        draft.changed.warn(&forecast.sentence);
    } else {
        draft.note(forecast.sentence.clone());
    }
    if how != Override::Restore {
        draft.changed.hints.push(format!("`vetsh rule restore {id}` takes this back."));
    }
    Ok(forecast)
}

fn soften(draft: &mut Draft, id: &str, site: &Site) -> Result<()> {
    let row = inherited_row(draft, id, site)?;
    let is_deny_rule = row.effect == Decision::Deny || row.softened;
    ensure!(is_deny_rule, "{id} is an {} rule, and only a deny rule can ask instead", row.effect);
    ensure!(!row.softened, "{id} asks already in `{}`", draft.base);
    take_out(draft, DISABLE, id)?;
    if !entries(draft, ASK_INSTEAD)?.iter().any(|entry| entry == id) {
        draft.change(text::push(&draft.text, ASK_INSTEAD, id)?, format!("{ASK_INSTEAD} {id}"))?;
    }
    let row = inherited_row(draft, id, site)?;
    ensure!(!row.disabled, "{id} is disabled by {}, so it cannot ask", source_of_override(&row, draft));
    draft.note(format!("Softened {id}: `{}` lists it under `{ASK_INSTEAD}`.", draft.name));
    Ok(())
}

fn disable(draft: &mut Draft, id: &str, site: &Site) -> Result<()> {
    let row = inherited_row(draft, id, site)?;
    ensure!(!row.disabled, "{id} is disabled already in `{}`", draft.base);
    draft.change(text::push(&draft.text, DISABLE, id)?, format!("{DISABLE} {id}"))?;
    draft.note(format!(
        "Disabled {id}, which comes from `{}`: `{}` lists it under `{DISABLE}`.",
        row.origin, draft.name
    ));
    Ok(())
}

fn restore(draft: &mut Draft, id: &str, site: &Site) -> Result<()> {
    let was_listed = [take_out(draft, DISABLE, id)?, take_out(draft, ASK_INSTEAD, id)?].contains(&true);
    // An entry may outlive its rule, or stand for many.
    let row = match inherited_row(draft, id, site) {
        Ok(row) => Some(row),
        Err(_) if was_listed => None,
        Err(error) => return Err(error),
    };
    let overridden = row.filter(|row| row.disabled || row.softened);
    let remaining = overridden.map(|row| {
        let state = if row.disabled { "disabled" } else { "softened" };
        format!("{id} is {state} by {}", source_of_override(&row, draft))
    });
    match (was_listed, remaining) {
        (false, Some(remaining)) => bail!("{remaining}"),
        (false, None) => bail!("{id} is neither softened nor disabled in `{}`", draft.base),
        (true, remaining) => {
            draft.note(format!("Restored {id} in `{}`.", draft.name));
            remaining.iter().for_each(|remaining| draft.changed.warn(&format!("{remaining}.")));
            Ok(())
        }
    }
}

fn source_of_override(row: &RuleRow, draft: &Draft) -> String {
    match &row.overridden_by {
        Some(entry) => format!("the entry `{entry}` of `{}`, which can only be restored as a whole", draft.base),
        None if row.disabled => format!("a policy that `{}` extends", draft.base),
        None => format!("`soften_up_to`, or by a policy that `{}` extends", draft.base),
    }
}

fn entries(draft: &Draft, key: &str) -> Result<Vec<String>> {
    let file = PolicyFile::parse(draft.policy.documents.first().context("the policy has no file")?)?;
    Ok(if key == DISABLE { file.disable.0 } else { file.ask_instead.0 })
}

/// Takes `entry` out of the list `key`, and says whether it was there.
fn take_out(draft: &mut Draft, key: &str, entry: &str) -> Result<bool> {
    let copies = entries(draft, key)?.iter().filter(|own| *own == entry).count();
    for _ in 0..copies {
        draft.change(text::pull(&draft.text, key, entry)?, format!("no longer {key} {entry}"))?;
    }
    Ok(copies > 0)
}

/// Two parents may bring the same rule in different states, and then the strictest counts.
fn inherited_row(draft: &Draft, id: &str, site: &Site) -> Result<RuleRow> {
    let rows = listed_rules(&draft.policy).into_iter().map(|(_, row)| row);
    let found = rows.filter(|row| row.inherited && row.id == id).max_by_key(|row| (!row.disabled, row.effect));
    found.with_context(|| why_not_inherited(draft, id, site))
}

fn why_not_inherited(draft: &Draft, id: &str, site: &Site) -> String {
    let (name, layered) = (&draft.base, draft.layered(site).ok());
    let rules = layered.as_ref().unwrap_or(&draft.policy).every_rule();
    let Some((found, _)) = rules.iter().find(|(own, _)| own.rule.id() == id) else {
        let near = nearest(id, rules.iter().map(|(own, _)| own.rule.id()));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return format!("`{name}` has no rule with the id `{id}`{hint}");
    };
    let file = found.rule_set.file.as_deref().unwrap_or(&found.rule_set.origin);
    match found.rule_set.layer {
        Layer::Guard => format!("{id} guards vetsh itself, and cannot be removed or changed"),
        Layer::OwnFile | Layer::Inherited => format!("{id} is not inherited, but a rule of `{name}` itself; remove it"),
        Layer::KeptWorkspace => format!("{id} is kept from an earlier .vetsh.toml, until `vetsh policy accept`"),
        Layer::UntrustedWorkspace | Layer::TrustedWorkspace | Layer::Managed => {
            format!(
                "{id} stands in {file}, not in `{name}`, and can only be changed there, as by `vetsh rule remove --policy` with that file"
            )
        }
    }
}

/// Judges the rule's examples, or else its patterns, under the changed policy, and tells of the one that fares best.
fn forecast(policy: &Policy, id: &str) -> Forecast {
    let rules = listed_rules(policy);
    let mut outcomes = Vec::new();
    for (rule, row) in rules.iter().filter(|(_, row)| row.inherited && wildcard::matches(id, &row.id)) {
        let site = example_site(rule);
        let mut texts = examples_of(rule, row);
        texts.extend(lint::sample_texts(rule).into_iter().filter(|_| row.pack.is_none()));
        for text in texts {
            let request = example_request(policy, rule, &text);
            if policy.rule_matches(rule, &request, &site) {
                let call =
                    request.command().map_or_else(|| format!("A call of {}", request.tool), |text| format!("`{text}`"));
                outcomes.push((policy.judge(&request, &site).ruling, call));
            }
        }
    }
    let Some((ruling, call)) = outcomes.into_iter().min_by_key(|(ruling, _)| ruling.decision) else {
        return without_example(policy, rules.iter().map(|(_, row)| row).find(|row| row.inherited && row.id == id));
    };
    let cause = match ruling.basis {
        Basis::Rule => format!("by the rule {}", ruling.rule),
        Basis::Default => format!("by the default `{}`", policy.fallback.name()),
        Basis::Harmless => "since it needs no rule".into(),
        Basis::Doubt => "since its text does not show what it does".into(),
    };
    Forecast { decision: ruling.decision, sentence: format!("{call} will {}, {cause}.", fate(ruling.decision)) }
}

fn without_example(policy: &Policy, row: Option<&RuleRow>) -> Forecast {
    let decision = match row.filter(|row| !row.disabled) {
        Some(row) if row.effect == Decision::Ask && !policy.may_ask() => Decision::Deny,
        Some(row) => row.effect,
        None => policy.fallback.decision(),
    };
    Forecast { decision, sentence: format!("What it is about will {}, unless another rule decides.", fate(decision)) }
}

fn fate(decision: Decision) -> &'static str {
    match decision {
        Decision::Allow => "run unasked",
        Decision::Ask => "need your approval",
        Decision::Deny => "be denied",
    }
}
