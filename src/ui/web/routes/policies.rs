//! Policies and their rules, through the calls that `vetsh policy`, `rule` and `check` make.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::grants::carry_over;
use crate::audit::Masker;
use crate::base::folders;
use crate::manage::edit::inherited::{self, Override};
use crate::manage::store::Changed;
use crate::manage::{edit, propose, search, store, trust};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::schema::RuleSpec;
use crate::model::site::Site;
use crate::policy::{Fallback, Policy};
use crate::redaction::{redact, redact_json};

#[derive(Deserialize)]
pub struct Viewing {
    policy: Option<String>,
    cwd: Option<PathBuf>,
}

#[derive(Deserialize)]
pub struct Changing {
    /// Its workspace's policy counts in what is said of the change.
    cwd: PathBuf,
    #[serde(flatten)]
    change: Change,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Change {
    Create { name: String, description: Option<String>, default: Option<Fallback>, extends: Vec<String> },
    Duplicate { policy: String, name: String, default: Option<Fallback> },
    Rename { policy: String, name: String },
    Describe { policy: String, description: String },
    Remove { policy: String },
    Activate { policy: String },
    AddRule { policy: String, effect: Decision, rule: RuleSpec },
    RemovePattern { policy: String, effect: Decision, rule: RuleSpec },
    RemoveRule { policy: String, id: String },
    Override { policy: String, how: Override, id: String },
    AcceptRemoval,
}

#[derive(Deserialize)]
pub struct Foreseeing {
    policy: String,
    cwd: PathBuf,
    how: Override,
    id: String,
}

#[derive(Deserialize)]
pub struct Searching {
    policy: String,
    cwd: PathBuf,
    text: String,
}

#[derive(Deserialize)]
pub struct CheckInput {
    policy: String,
    cwd: PathBuf,
    command: String,
}

/// All the policies, and the rules of the chosen one, or else of the active one. A broken policy can still be left.
pub fn show(Viewing { policy, cwd }: Viewing) -> Result<Value> {
    let policies = store::list()?;
    let chosen = policies.iter().find(|listed| Some(&listed.name) == policy.as_ref());
    let chosen = chosen.or(policies.iter().find(|listed| listed.active)).map(|listed| listed.name.as_str());
    let cwd = cwd.map_or_else(env::current_dir, Ok)?;
    let site = site(&cwd);
    let project = site.as_ref().ok().and_then(propose::project_of);
    let (mut rules, standing, error) = match site.and_then(|site| Policy::load(chosen.unwrap_or_default(), &site)) {
        Ok(policy) => {
            let rows = Vec::from_iter(store::listed_rules(&policy).into_iter().map(|(_, row)| row));
            (rows, policy.workspace, None)
        }
        Err(error) => (Vec::new(), Default::default(), Some(redact(&format!("{error:#}")).into_owned())),
    };
    for rule in rules.iter_mut().filter(|rule| rule.pack.is_none()) {
        rule.conditions.values_mut().for_each(|value| *value = redact_json(value));
    }
    Ok(json!({
        "policies": policies,
        "chosen": chosen,
        "cwd": cwd.to_string_lossy(),
        "project": project,
        "rules": rules,
        "tools": Vec::from_iter(built_in::tool_names()),
        "workspace": {"fault": standing.fault_notice(), "trust": standing.trust_notice(), "kept": standing.what_is_kept()},
        "error": error,
    }))
}

pub fn change(Changing { cwd, change }: Changing) -> Result<Value> {
    let changed = apply(change, &cwd)?;
    let (warnings, notices) = changed.warnings_apart();
    Ok(redact_json(&json!({"policy": changed.policy, "notices": notices, "warnings": warnings})))
}

fn apply(change: Change, cwd: &Path) -> Result<Changed> {
    match change {
        Change::Create { name, description, default, extends } => {
            store::new(&name, description.as_deref(), default, &extends)
        }
        Change::Duplicate { policy, name, default } => store::duplicate(&policy, &name, default),
        Change::Rename { policy, name } => store::rename(&policy, &name),
        Change::Describe { policy, description } => store::describe(&policy, &description),
        Change::Remove { policy } => store::remove(&policy),
        Change::Activate { policy } => store::activate(&policy),
        Change::AddRule { policy, effect, rule } => carry_over(|| edit::add(Some(&policy), effect, rule, &site(cwd)?)),
        Change::RemovePattern { policy, effect, rule } => {
            carry_over(|| edit::remove_pattern(Some(&policy), effect, rule))
        }
        Change::RemoveRule { policy, id } => carry_over(|| edit::remove(Some(&policy), &id, &site(cwd)?)),
        Change::Override { policy, how, id } => carry_over(|| inherited::apply(Some(&policy), how, &id, &site(cwd)?)),
        Change::AcceptRemoval => trust::accept(&site(cwd)?),
    }
}

pub fn forecast(Foreseeing { policy, cwd, how, id }: Foreseeing) -> Result<Value> {
    Ok(redact_json(&json!(inherited::preview(&policy, how, &id, &site(&cwd)?)?)))
}

/// The ids of the rules that the text asks for.
pub fn search(Searching { policy, cwd, text }: Searching) -> Result<Value> {
    let policy = Policy::load(&policy, &site(&cwd)?)?;
    let is_wanted = search::test(&policy, &text);
    let found = store::listed_rules(&policy).into_iter().filter(|(rule, row)| is_wanted(rule, row));
    Ok(found.map(|(_, row)| row.id).collect())
}

pub fn check(CheckInput { policy, cwd, command }: CheckInput) -> Result<Value> {
    let site = site(&cwd)?;
    let request = Request::shell(&command);
    let policy = Policy::load(&policy, &site)?;
    let (verdict, masker) = (policy.judge(&request, &site), Masker::of(&request));
    Ok(json!({
        "decision": verdict.decision(),
        "rule": verdict.ruling.rule,
        "reason": verdict.ruling.reason.as_deref().map(redact),
        "parts": Vec::from_iter(verdict.parts.iter().map(|judged| masker.summary(judged))),
        "notice": policy.workspace.notice(),
    }))
}

/// No shell has expanded a `~` that was typed into the page.
fn site(cwd: &Path) -> Result<Site> {
    match cwd.strip_prefix("~") {
        Ok(in_home) => Site::at(&folders::home()?.join(in_home)),
        Err(_) => Site::at(cwd),
    }
}
