//! The workspace's layer. Git changes its files with every checkout, so it is more than what they say now: what they
//! loosen needs trust, and what they once restricted stays restricted until the user accepts its removal.

mod conflict;
mod kept;
mod memory;
mod standing;
mod version;

use anyhow::{Context, Error, Result};

pub use memory::Memory;
pub use standing::{Fault, Standing};
pub use version::{Files, Version};

use super::trust::{Trust, Trusted};
use crate::model::decision::Decision;
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::Site;
use crate::policy::{Layer, Policy, Rule, RuleSet, Rules};
use kept::Kept;

pub const WORKSPACE_FILE: &str = ".vetsh.toml";

impl Policy {
    pub(super) fn with_workspace(mut self, site: &Site) -> Result<Self> {
        let Some((root, project)) = site.workspace.as_deref().zip(site.project()) else { return Ok(self) };
        let memory = Memory::load(project)?;
        let (present, sides) = match Version::on_disk(root) {
            Ok(present) => (present, Vec::new()),
            Err(error) => self.last_good(root, &memory, error)?,
        };

        let is_present = |files: &&Files| present.as_ref().is_some_and(|present| present.files == **files);
        let earlier: Vec<&Files> = memory.versions.iter().filter(|files| !is_present(files)).collect();
        let has_others = !earlier.is_empty() || !sides.is_empty();
        let mut kept = if has_others { Kept::beside(present.as_ref()) } else { Kept::default() };
        let mut still_needed = Vec::new();
        for files in earlier {
            if kept.add(remembered(root, files)?) {
                still_needed.push(files.clone());
            }
        }
        for side in sides {
            kept.add(side);
        }

        if let Some(present) = present {
            if self.workspace.fault.is_none() && !memory.has_seen(&present) {
                self.workspace.to_remember = Some(memory.with(&present, still_needed));
            }
            self.add_version(present, site)?;
        }
        // These come last, so that no `disable` in the present version reaches them.
        self.fallback = kept.default.map_or(self.fallback, |default| default.max(self.fallback));
        self.rule_sets.extend(kept.rule_sets);
        self.workspace.kept = kept.names;
        if let Some(Fault::Error(_)) = self.workspace.fault {
            self.rule_sets.push(ask_about_everything()?);
        }
        Ok(self)
    }

    /// The version that stands in for files that cannot be read, and the sides of their merge conflict if that is why.
    fn last_good(&mut self, root: &str, memory: &Memory, error: Error) -> Result<(Option<Version>, Vec<Version>)> {
        let last_good = memory.versions.first().map(|files| remembered(root, files)).transpose()?;
        let (fault, version, sides) = match (last_good, conflict::sides(root)) {
            (Some(last_good), Some(sides)) => (Fault::MergeConflict, last_good, sides.into()),
            (None, Some([ours, theirs])) => (Fault::MergeConflict, ours, vec![theirs]),
            (Some(last_good), None) => (Fault::Error(format!("{error:#}")), last_good, Vec::new()),
            (None, None) => return Err(error),
        };
        self.workspace.fault = Some(fault);
        Ok((Some(version), sides))
    }

    fn add_version(&mut self, version: Version, site: &Site) -> Result<()> {
        let loosening = version.loosening(self.fallback);
        // A version that only tightens needs no trust, so the list of trusted files is not even read.
        let trust = if loosening.is_empty() { Trust::None } else { Trusted::load()?.in_version(&version, site) };
        let Version { files, mut layer } = version;
        if trust == Trust::Holds {
            for rule_set in &mut layer.policy.rule_sets {
                rule_set.layer = Layer::TrustedWorkspace;
            }
            for rule_set in self.rule_sets.iter_mut().filter(|rule_set| rule_set.layer != Layer::Guard) {
                rule_set.overrides.extend(layer.overrides.iter().cloned());
            }
            self.fallback = layer.default.unwrap_or(self.fallback);
            self.catalog.overlay(layer.policy.catalog);
        } else {
            self.fallback = layer.stricter_default(self.fallback);
            self.workspace.withheld = loosening;
            self.workspace.has_lapsed = trust == Trust::Lapsed;
        }
        self.rule_sets.extend(layer.policy.rule_sets);
        self.documents.extend(layer.policy.documents);
        if files.len() > 1 {
            self.rule_sets.push(guard_on_extended(&files)?);
        }
        Ok(())
    }
}

fn remembered(root: &str, files: &Files) -> Result<Version> {
    Version::of_files(root, files)
        .with_context(|| format!("cannot read an earlier {WORKSPACE_FILE}, which `vetsh policy accept` would forget"))
}

/// The guard's pack cannot know which files `.vetsh.toml` extends.
fn guard_on_extended(files: &Files) -> Result<RuleSet> {
    let literal = |name: &String| {
        let escaped = |letter: char| ["\\*?[]{}!,".contains(letter).then_some('\\'), Some(letter)];
        format!("./{}", name.chars().flat_map(escaped).flatten().collect::<String>())
    };
    let spec = RuleSpec {
        id: Some("guard.workspace-extends".into()),
        write: Strings(files.keys().filter(|name| *name != WORKSPACE_FILE).map(literal).collect()),
        reason: Some(
            "This is part of the workspace's vetsh policy. Show the user the change, and let them make it.".into(),
        ),
        ..RuleSpec::default()
    };
    guard_rule(Decision::Deny, spec)
}

/// The line with the error may be a new deny rule. Asking keeps that safe, and leaves a way to check out another commit.
fn ask_about_everything() -> Result<RuleSet> {
    let id = Some("guard.workspace-error".into());
    guard_rule(Decision::Ask, RuleSpec { id, tool: Strings(vec!["*".into()]), all: true, ..RuleSpec::default() })
}

fn guard_rule(effect: Decision, spec: RuleSpec) -> Result<RuleSet> {
    let rule = Rule::written(effect, spec, 0).map_err(Error::msg)?;
    Ok(RuleSet::new("guard", Layer::Guard, Rules::Own(vec![rule])))
}
