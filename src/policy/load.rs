//! Finding a policy, and the policies that it extends.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use anyhow::{Context, Result, bail};

use super::layers::workspace::Standing;
use super::{Fallback, Layer, Overrides, Policy, PolicyFile, RuleSet, Rules};
use crate::analysis::programs::Catalog;
use crate::analysis::shell::Author;
use crate::base::document::{Document, nearest};
use crate::base::folders;
use crate::model::built_in;
use crate::model::site::Site;

/// In a built-in policy's `extends`, the start of a name that means packs.
const PACKS: &str = "packs/";
pub const GUARD_PACK: &str = "deny/guard";
/// The built-in policies whose names an earlier vetsh let users take.
const ONCE_FREE: [&str; 1] = ["unattended"];
const LONGEST_CHAIN: usize = 16;

impl Policy {
    /// The policy with this name or path, under the layers that apply at `site`.
    pub fn load(name: &str, site: &Site) -> Result<Self> {
        Self::alone(name)?.layered(site)
    }

    /// The policy with this name or path, without the layers.
    pub fn alone(name: &str) -> Result<Self> {
        Self::seen_from(Path::new(""), name)
    }

    /// Like [`Self::alone`], for a name that a file in `folder` gives.
    pub fn seen_from(folder: &Path, name: &str) -> Result<Self> {
        Ok(Self::named(name, folder, &[])?.guarded())
    }

    /// A policy from text that is not stored anywhere.
    pub fn from_document(document: Document) -> Result<Self> {
        Ok(Self::written(&document.name.clone(), document, &[])?.guarded())
    }

    /// The rules for what `agent` runs around the model's command. They refuse all else.
    pub fn housekeeping(agent: &str) -> Self {
        let mut policy = Self { author: Author::Agent, ..Self::empty(agent, Fallback::Deny) };
        policy.rule_sets.push(RuleSet::new(agent, Layer::Inherited, Rules::Packs(format!("agents/{agent}"))));
        policy
    }

    fn empty(name: &str, fallback: Fallback) -> Self {
        let (rule_sets, documents) = (Vec::new(), Vec::new());
        Self {
            name: name.into(),
            description: None,
            fallback,
            is_unattended: false,
            rule_sets,
            catalog: Catalog::default(),
            author: Author::Model,
            documents,
            workspace: Standing::default(),
            managed_only: None,
        }
    }

    /// Adds the guard on vetsh itself, after all overrides, so that none reaches it. It is last in reporting order:
    /// `rm -rf ~` should be reported as deleting the home folder, not as deleting vetsh's settings.
    fn guarded(mut self) -> Self {
        self.rule_sets.push(RuleSet::new("guard", Layer::Guard, Rules::Packs(GUARD_PACK.into())));
        self
    }

    /// The policy with this name, as a parent for another.
    pub(super) fn unguarded(name: &str) -> Result<Self> {
        Self::named(name, Path::new(""), &[])
    }

    /// A path is taken from `folder`. `children` are the policies that led here.
    fn named(name: &str, folder: &Path, children: &[&str]) -> Result<Self> {
        if let Some(file) = built_in::policy::<PolicyFile>(name).filter(|_| !is_taken_by_user(name)) {
            return Self::built_in(name, &file);
        }
        let path = Self::path_of(name, folder)?;
        if !Self::is_path(name) && !path.exists() {
            let names: Vec<String> = built_in_names().map(String::from).chain(user_names()?).collect();
            match nearest(name, names.iter().map(String::as_str)) {
                Some(near) => bail!("there is no policy named `{name}`; did you mean `{near}`?"),
                None => bail!("there is no policy named `{name}`; the policies are {}", names.join(", ")),
            }
        }
        Self::written(name, Document::read(&path)?, children)
    }

    fn built_in(name: &str, file: &PolicyFile) -> Result<Self> {
        let (mut parents, mut packs) = (Vec::new(), Vec::new());
        for parent in file.extends.strs() {
            match parent.strip_prefix(PACKS) {
                Some(prefix) => packs.push(RuleSet::new(name, Layer::Inherited, Rules::Packs(prefix.into()))),
                None => parents.push(Self::unguarded(parent)?),
            }
        }
        let mut policy = Self::extending(name, file, parents);
        policy.rule_sets.extend(packs);
        Ok(policy)
    }

    pub fn is_path(name: &str) -> bool {
        name.contains('/') || name.ends_with(".toml")
    }

    /// The file of a policy that is not built in.
    pub fn path_of(name: &str, folder: &Path) -> Result<PathBuf> {
        Ok(match name.strip_prefix("~/") {
            Some(in_home) => folders::home()?.join(in_home),
            None if Self::is_path(name) => folder.join(name),
            None => folders::policies()?.join(format!("{name}.toml")),
        })
    }

    fn written(name: &str, document: Document, children: &[&str]) -> Result<Self> {
        let file = PolicyFile::parse(&document)?;
        let chain = [children, &[document.name.as_str()]].concat();
        if children.contains(&document.name.as_str()) || chain.len() > LONGEST_CHAIN {
            bail!("policies extend each other in a circle: {}", chain.join(" → "));
        }
        let folder = Path::new(&document.name).parent().unwrap_or(Path::new(""));
        let parent = |parent: &str| {
            Self::named(parent, folder, &chain).with_context(|| {
                let line = document.line_of(document.span_of("extends").start);
                format!("{}:{line}: cannot extend `{parent}`", document.name)
            })
        };
        let parents = file.extends.strs().map(parent).collect::<Result<_>>()?;
        Self::over(parents, name, document, file)
    }

    /// The policy of `file`, which is the parsed `document`, and which extends `parents`.
    pub(super) fn over(parents: Vec<Self>, name: &str, document: Document, mut file: PolicyFile) -> Result<Self> {
        let rules = file.take_rules(&document)?;
        let mut policy = Self::extending(name, &file, parents);
        if file.default.is_none() && !rules.is_empty() {
            policy.fallback = policy.fallback.with_rules();
        }
        let mut own = RuleSet::new(name, Layer::OwnFile, Rules::Own(rules));
        own.file = Some(document.name.clone());
        // Unlike `disable` and `ask_instead`, `soften_up_to` covers the file's own rules too.
        own.overrides.push(Arc::new(Overrides { soften_up_to: file.soften_up_to, ..Overrides::default() }));
        policy.rule_sets.insert(0, own);
        policy.catalog.overlay(file.take_catalog(&document)?);
        policy.documents.insert(0, document);
        Ok(policy)
    }

    /// What `file` inherits from `parents`, with its overrides applied.
    fn extending(name: &str, file: &PolicyFile, parents: Vec<Self>) -> Self {
        let inherited = parents.iter().map(|parent| parent.fallback).max();
        let mut policy = Self::empty(name, file.default.or(inherited).unwrap_or(Fallback::Ask));
        policy.description.clone_from(&file.description);
        policy.is_unattended = file.unattended.unwrap_or(parents.iter().any(|parent| parent.is_unattended));
        for parent in parents {
            policy.rule_sets.extend(parent.rule_sets);
            // Where two parents describe one name, the first wins.
            let earlier = mem::replace(&mut policy.catalog, parent.catalog);
            policy.catalog.overlay(earlier);
            policy.documents.extend(parent.documents);
        }
        let overrides = file.overrides();
        for rule_set in &mut policy.rule_sets {
            rule_set.layer = Layer::Inherited;
            rule_set.overrides.push(Arc::clone(&overrides));
        }
        policy
    }
}

pub fn is_built_in(name: &str) -> bool {
    built_in::policy_names().any(|own| own == name) && !is_taken_by_user(name)
}

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    built_in::policy_names().filter(|name| !is_taken_by_user(name))
}

/// A policy that a user stored while its name was free keeps that name, and hides the built-in one.
fn is_taken_by_user(name: &str) -> bool {
    ONCE_FREE.contains(&name) && Policy::path_of(name, Path::new("")).is_ok_and(|path| path.symlink_metadata().is_ok())
}

pub fn user_names() -> Result<Vec<String>> {
    let folder = folders::policies()?;
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let name = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".toml")?.to_owned());
    let mut names: Vec<String> = entries.flatten().filter_map(name).collect();
    names.retain(|name| !name.starts_with('.') && !is_built_in(name));
    names.sort();
    Ok(names)
}
