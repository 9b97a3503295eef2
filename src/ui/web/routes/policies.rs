//! Policies and their rules, through the calls that `vetsh policy`, `rule` and `check` make.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::audit::Masker;
use crate::base::folders;
use crate::manage::{edit, store};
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
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Change {
    Create { name: String, description: Option<String>, default: Option<Fallback>, extends: Vec<String> },
    Duplicate { policy: String, name: String, default: Option<Fallback> },
    Rename { policy: String, name: String },
    Describe { policy: String, description: String },
    Remove { policy: String },
    Activate { policy: String },
    AddRule { policy: String, effect: Decision, rule: RuleSpec },
    RemovePattern { policy: String, effect: Decision, rule: RuleSpec },
    RemoveRule { policy: String, id: String },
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
    let (mut rules, error) = match site(&cwd).and_then(|site| Policy::load(chosen.unwrap_or_default(), &site)) {
        Ok(policy) => (store::rows(&policy), None),
        Err(error) => (Vec::new(), Some(redact(&format!("{error:#}")).into_owned())),
    };
    for rule in rules.iter_mut().filter(|rule| rule.pack.is_none()) {
        rule.conditions.values_mut().for_each(|value| *value = redact_json(value));
    }
    Ok(json!({"policies": policies, "chosen": chosen, "cwd": cwd.to_string_lossy(), "rules": rules, "error": error}))
}

pub fn change(change: Change) -> Result<Value> {
    Ok(redact_json(&json!(match change {
        Change::Create { name, description, default, extends } => {
            store::new(&name, description.as_deref(), default, &extends)
        }
        Change::Duplicate { policy, name, default } => store::duplicate(&policy, &name, default),
        Change::Rename { policy, name } => store::rename(&policy, &name),
        Change::Describe { policy, description } => store::describe(&policy, &description),
        Change::Remove { policy } => store::remove(&policy),
        Change::Activate { policy } => store::activate(&policy),
        Change::AddRule { policy, effect, rule } => edit::add(Some(&policy), effect, rule),
        Change::RemovePattern { policy, effect, rule } => edit::remove_pattern(Some(&policy), effect, rule),
        Change::RemoveRule { policy, id } => edit::remove(Some(&policy), &id),
    }?)))
}

pub fn check(CheckInput { policy, cwd, command }: CheckInput) -> Result<Value> {
    let site = site(&cwd)?;
    let request = Request::shell(&command);
    let (verdict, masker) = (Policy::load(&policy, &site)?.judge(&request, &site), Masker::of(&request));
    Ok(json!({
        "decision": verdict.decision(),
        "rule": verdict.ruling.rule,
        "reason": verdict.ruling.reason.as_deref().map(redact),
        "parts": Vec::from_iter(verdict.parts.iter().map(|judged| masker.summary(judged))),
    }))
}

/// No shell has expanded a `~` that was typed into the page.
fn site(cwd: &Path) -> Result<Site> {
    match cwd.strip_prefix("~") {
        Ok(in_home) => Site::at(&folders::home()?.join(in_home)),
        Err(_) => Site::at(cwd),
    }
}
