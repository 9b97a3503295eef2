//! A policy's file while it is being changed. Every step must leave a valid policy, and only the last is written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::document::Document;
use crate::manage::examples::{Tally, check_own_rules};
use crate::manage::store::{self, Changed, Writer};
use crate::model::site::Site;
use crate::policy::layers::workspace::Version;
use crate::policy::{Policy, Rule};
use crate::settings;

pub struct Draft {
    writer: Writer,
    action: &'static str,
    /// The policy that was asked for.
    pub base: String,
    /// The policy that is written: `base`, or a new one over it if that is built in.
    pub name: String,
    path: PathBuf,
    pub text: String,
    pub policy: Policy,
    details: Vec<String>,
    /// What there is to tell so far.
    pub changed: Changed,
}

impl Draft {
    pub fn open(policy: Option<&str>, action: &'static str) -> Result<Self> {
        let writer = Writer::open(&format!("vetsh {action}"))?;
        let base = policy.map_or_else(store::active, |name| Ok(name.into()))?;
        let (name, path, text) = match Policy::alone(&base)?.documents.into_iter().next() {
            Some(document) => (base.clone(), document.name.into(), document.text),
            None => over_built_in(&base)?,
        };
        let policy = resolved(&path, &text)?;
        let changed = Changed { policy: base.clone(), notices: Vec::new(), hints: Vec::new() };
        Ok(Self { writer, action, base, name, path, text, policy, details: Vec::new(), changed })
    }

    pub fn rules(&self) -> &[Rule] {
        self.policy.own_rules()
    }

    /// The draft as it would count at `site`. A workspace's policy that cannot be read must not stand in the way of an edit.
    pub fn layered(&self, site: &Site) -> Result<Policy> {
        resolved(&self.path, &self.text)?.layered(site).or_else(|_| resolved(&self.path, &self.text))
    }

    /// `detail` is for the log.
    pub fn change(&mut self, text: String, detail: String) -> Result<()> {
        self.policy = resolved(&self.path, &text)?;
        self.text = text;
        self.details.push(detail);
        Ok(())
    }

    pub fn note(&mut self, notice: String) {
        self.changed.notices.push(notice);
    }

    pub fn save(mut self) -> Result<Changed> {
        let (base, name, default) = (&self.base, &self.name, self.policy.fallback);
        if self.details.is_empty() {
            return Ok(self.changed);
        }
        store::save(&mut self.writer, &self.path, &self.text)?;
        self.writer.log(name, self.action, &self.details.join("; "));
        if name != base {
            self.writer.log(name, "policy use", &format!("created over {base}"));
            store::choose(&mut self.writer, name)?;
            let notice = format!(
                "`{base}` is built in and read-only, so `{name}` was created to extend it, and is now active. \
                 Its default is {}.",
                default.name()
            );
            self.changed.notices.insert(0, notice);
        }
        self.writer.commit()?;
        workspace_notice(&self.path).inspect(|notice| self.changed.warn(notice));
        let mut examples = Tally::default();
        check_own_rules(&self.policy, &mut examples);
        examples.failures.iter().for_each(|failure| self.changed.warn(&format!("`vetsh test` fails at {failure}")));
        if default != default.with_rules() {
            self.changed.warn(&format!("the default of `{name}` is {}, under which no rule counts.", default.name()));
        }
        Ok(Changed { policy: self.name, ..self.changed })
    }
}

/// The name, file and text of a new policy that extends the active built-in one.
fn over_built_in(base: &str) -> Result<(String, PathBuf, String)> {
    let copy = "duplicate it to get a copy that you can change";
    ensure!(store::active()? == base, "`{base}` is built in and read-only; {copy}");
    ensure!(
        settings::policy_variable()?.is_none(),
        "VETSH_POLICY names `{base}`, which is built in and read-only; {copy}"
    );
    // If `my-standard` exists but is not active, the user switched away from it. Reusing it would revive its rules.
    let names = (1..1000).map(|number| if number == 1 { format!("my-{base}") } else { format!("my-{base}-{number}") });
    let vacant = names.into_iter().find_map(|name| Some((store::vacant(&name).ok()?, name)));
    let (path, name) = vacant.context("cannot find a free name for a new policy")?;
    Ok((name, path, store::blank(Some(&format!("{base}, with my own rules")), None, &[base.into()])?))
}

/// If `path` is a file of a workspace's policy: what of it now needs the user's trust or acceptance.
fn workspace_notice(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let site = Site::at(path.parent()?).ok()?;
    let version = Version::on_disk(site.workspace.as_ref()?).ok()??;
    let name = path.strip_prefix(site.workspace.as_ref()?).ok()?.to_str()?;
    let policy = Policy::load(&store::active().ok()?, &site).ok().filter(|_| version.files.contains_key(name))?;
    policy.workspace.notice()
}

fn resolved(path: &Path, text: &str) -> Result<Policy> {
    Policy::from_document(Document { name: path.display().to_string(), text: text.into() })
}
