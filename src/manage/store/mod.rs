//! The user's collection of policies, and which one is active. Nothing here prints or prompts.

mod disk;
mod names;
mod rows;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

pub(super) use disk::Writer;
pub use names::{anchored, is_built_in};
use names::{children_of, is_same, reads, stored};
pub(super) use names::{user_names, vacant};
pub use rows::{RuleRow, RuleScope, listed_rules, rows, rows_in_force};

use super::edit::text;
use crate::base::document::Document;
use crate::base::folders;
use crate::policy::layers::trust;
use crate::policy::load::built_in_names;
use crate::policy::{Fallback, Policy, PolicyFile};
use crate::settings::{self, Settings};

const WARNING: &str = "Warning: ";

/// The result of a change, to show to the user.
#[derive(Debug)]
pub struct Changed {
    /// The policy that was changed or created.
    pub policy: String,
    /// Sentences for the user, not yet escaped. Warnings are among them.
    pub notices: Vec<String>,
    /// What to type next, which the page has buttons for.
    pub hints: Vec<String>,
}

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub active: bool,
    pub built_in: bool,
    /// Its rules can be changed, if only in a new policy that takes its place.
    pub editable: bool,
    pub description: Option<String>,
    pub default: Option<Fallback>,
    /// Why it cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Changed {
    pub(super) fn new(policy: &str, notice: String) -> Self {
        Self { policy: policy.into(), notices: vec![notice], hints: Vec::new() }
    }

    pub(super) fn warn(&mut self, warning: &str) {
        self.notices.push(format!("{WARNING}{warning}"));
    }

    /// The warnings, and the other notices.
    pub fn warnings_apart(&self) -> (Vec<&String>, Vec<&String>) {
        self.notices.iter().partition(|notice| notice.starts_with(WARNING))
    }
}

pub fn active() -> Result<String> {
    Settings::load()?.policy_name(None)
}

/// The built-in policies, then the user's, then the active one if it is neither.
pub fn list() -> Result<Vec<Listed>> {
    let active = active()?;
    let mut names: Vec<String> = built_in_names().map(String::from).chain(user_names()?).collect();
    if !names.iter().any(|name| is_same(name, &active)) {
        names.push(active.clone());
    }
    let is_forced = settings::policy_variable()?.is_some();
    let listed = |name: String| {
        let policy = Policy::alone(&name);
        Listed {
            active: is_same(&name, &active),
            built_in: is_built_in(&name),
            editable: !is_built_in(&name) || (name == active && !is_forced),
            description: policy.as_ref().ok().and_then(|policy| policy.description.clone()),
            default: policy.as_ref().ok().map(|policy| policy.fallback),
            error: policy.err().map(|error| format!("{error:#}")),
            name,
        }
    };
    Ok(names.into_iter().map(listed).collect())
}

/// A policy with no rules of its own. Without `default` it has that of what it extends, or else `ask`.
pub fn new(name: &str, description: Option<&str>, default: Option<Fallback>, extends: &[String]) -> Result<Changed> {
    let default = default.or(extends.is_empty().then_some(Fallback::Ask));
    let extends = extends.iter().map(|parent| anchored(parent, Path::new(""))).collect::<Result<Vec<_>>>()?;
    let mut changed = create(name, &blank(description, default, &extends)?, "policy new")?;
    if extends.is_empty() {
        changed.warn("it extends nothing, so it has none of the built-in deny rules.");
    }
    Ok(changed)
}

/// Stores `text` as a new policy. `action` names the subcommand, for the log.
pub fn create(name: &str, text: &str, action: &str) -> Result<Changed> {
    let mut writer = Writer::open(&format!("vetsh {action}"))?;
    let path = vacant(name)?;
    save(&mut writer, &path, text)?;
    writer.log(name, action, "created");
    writer.commit()?;
    let mut changed = Changed::new(name, format!("Created `{name}` in {}.", path.display()));
    changed.hints.push(format!("`vetsh policy use {name}` activates it."));
    Ok(changed)
}

/// The copy of a built-in policy extends it, so that it gains the rules of later releases.
pub fn duplicate(source: &str, name: &str, default: Option<Fallback>) -> Result<Changed> {
    let original = Policy::alone(source)?;
    let mut copy = match original.documents.first() {
        None => blank(Some(&format!("Based on {source}")), None, &[source.into()])?,
        Some(document) => {
            let folder = Path::new(&document.name).parent().unwrap_or(Path::new(""));
            let moved =
                |copy: String, parent: &str| text::replace(&copy, "extends", parent, &anchored(parent, folder)?);
            PolicyFile::parse(document)?.extends.strs().try_fold(document.text.clone(), moved)?
        }
    };
    if let Some(default) = default {
        copy = text::set(&copy, "default", default.name())?;
    }
    create(name, &copy, "policy duplicate")
}

/// The settings and the policies that extend it follow the new name.
pub fn rename(old: &str, new: &str) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy rename")?;
    let (from, to) = (stored(old)?, vacant(new)?);
    let mut changed = Changed::new(new, format!("Renamed `{old}` to `{new}`."));
    // Both names lead to the file until nothing uses the old one, so no running agent meets a missing policy.
    writer.copy(&from, &to)?;
    // A child may name its parent twice, as `base` and as `./base.toml`.
    let mut spellings: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (child, parent) in children_of(old)? {
        spellings.entry(child).or_default().push(parent);
    }
    for (child, parents) in spellings {
        let path = stored(&child)?;
        let mut edited = Document::read(&path)?.text;
        for parent in parents {
            edited = text::replace(&edited, "extends", &parent, new)?;
        }
        writer.write(&path, &edited)?;
        changed.notices.push(format!("`{child}` now extends `{new}`."));
    }
    if is_same(&Settings::load()?.chosen_policy()?, old) {
        choose(&mut writer, new)?;
    }
    if settings::policy_variable()?.is_some_and(|name| is_same(&name, old)) {
        changed.notices.push(format!("VETSH_POLICY still names `{old}`; set it to `{new}`."));
    }
    writer.remove(&from);
    writer.log(old, "policy rename", &format!("to {new}"));
    writer.commit()?;
    Ok(changed)
}

pub fn describe(name: &str, description: &str) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy describe")?;
    let path = if Policy::is_path(name) { Policy::path_of(name, Path::new(""))? } else { stored(name)? };
    let document = Document::read(&path)?;
    PolicyFile::parse(&document)?;
    save(&mut writer, &path, &text::set(&document.text, "description", description)?)?;
    writer.log(name, "policy describe", description);
    writer.commit()?;
    Ok(Changed::new(name, format!("Changed the description of `{name}`.")))
}

pub fn remove(name: &str) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy remove")?;
    let path = stored(name)?;
    let is_active = is_same(&active()?, name) || is_same(&Settings::load()?.chosen_policy()?, name);
    ensure!(!is_active, "`{name}` is the active policy; activate another first");
    if let Some((child, _)) = children_of(name)?.first() {
        bail!("`{child}` extends `{name}`; change or remove that policy first");
    }
    ensure!(!Policy::alone(&active()?).is_ok_and(|policy| reads(&policy, &path)), "the active policy extends `{name}`");
    writer.log(name, "policy remove", "removed");
    // A relative link would lead nowhere from the backup, and its file is not ours to move.
    if let Some(target) = path.canonicalize().ok().filter(|_| path.is_symlink()) {
        writer.remove(&path);
        writer.commit()?;
        return Ok(Changed::new(name, format!("Removed `{name}`, a link to {}. That file stays.", target.display())));
    }
    let backup = backup_folder()?.join(format!("{name}.toml"));
    writer.rename(&path, &backup)?;
    writer.commit()?;
    Ok(Changed::new(name, format!("Removed `{name}`. A copy is in {}.", backup.display())))
}

/// Makes `name` the active policy.
pub fn activate(name: &str) -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy use")?;
    let name = anchored(name, Path::new(""))?;
    let policy = Policy::alone(&name)?;
    choose(&mut writer, &name)?;
    writer.log(&name, "policy use", "activated");
    writer.commit()?;
    let mut changed =
        Changed::new(&name, format!("`{name}` is now active. Its default is {}.", policy.fallback.name()));
    if policy.fallback == Fallback::AllowAll {
        changed.warn("agents will run every command unasked, even one that destroys your files or turns vetsh off.");
    }
    changed.notices.extend(overriding_variable(&name)?);
    Ok(changed)
}

/// Moves all of the user's policies and trust to a backup, and activates the first policy again. Other settings stay.
pub fn reset() -> Result<Changed> {
    let mut writer = Writer::open("vetsh policy reset")?;
    let (first, backup) = (settings::FIRST_POLICY, backup_folder()?);
    writer.write(&backup.join("config.toml"), &settings_text()?)?;
    choose(&mut writer, first)?;
    for (path, name) in [(folders::policies()?, "policies"), (trust::path()?, "trusted.toml")] {
        if path.exists() {
            writer.rename(&path, &backup.join(name))?;
        }
    }
    writer.log(first, "policy reset", &format!("backup in {}", backup.display()));
    writer.commit()?;
    let mut changed = Changed::new(first, format!("`{first}` is now active. The backup is in {}.", backup.display()));
    changed.notices.extend(overriding_variable(first)?);
    Ok(changed)
}

/// Writes a policy's file, unless `text` is no valid policy.
pub(super) fn save(writer: &mut Writer, path: &Path, text: &str) -> Result<()> {
    Policy::from_document(Document { name: path.display().to_string(), text: text.into() })?;
    writer.write(path, text)
}

/// Names the active policy in the settings.
pub(super) fn choose(writer: &mut Writer, name: &str) -> Result<()> {
    writer.write(&Settings::path()?, &text::set(&settings_text()?, "policy", name)?)
}

pub fn blank(description: Option<&str>, default: Option<Fallback>, extends: &[String]) -> Result<String> {
    let mut keys = [("description", description), ("default", default.map(Fallback::name))].into_iter();
    let head = keys.try_fold("version = 1\n".to_owned(), |head, (key, value)| match value {
        Some(value) => text::set(&head, key, value),
        None => Ok(head),
    })?;
    extends.iter().try_fold(head, |head, parent| text::push(&head, "extends", parent))
}

fn settings_text() -> Result<String> {
    Ok(Document::read_if_present(&Settings::path()?)?.map(|document| document.text).unwrap_or_default())
}

fn overriding_variable(name: &str) -> Result<Option<String>> {
    let other = settings::policy_variable()?.filter(|other| !is_same(other, name));
    Ok(other.map(|other| format!("{WARNING}VETSH_POLICY is set to `{other}`, and wins wherever it is set.")))
}

fn backup_folder() -> Result<PathBuf> {
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ").to_string();
    Ok(folders::config()?.join("backups").join(time))
}
