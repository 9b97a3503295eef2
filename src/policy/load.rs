//! Finding a policy, and the policies that it extends.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use anyhow::{Context, Result, bail};

use super::{Fallback, Policy, PolicyFile, Rules, Source};
use crate::analysis::programs::Catalog;
use crate::analysis::shell::Author;
use crate::base::document::{Document, nearest};
use crate::base::folders;
use crate::model::built_in;
use crate::model::site::Site;

/// In a built-in policy's `extends`, the start of a name that means packs.
const PACKS: &str = "packs/";
pub const GUARD_PACK: &str = "deny/guard";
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
        policy.sources.push(Source::new(agent, Rules::Packs(format!("agents/{agent}"))));
        policy
    }

    fn empty(name: &str, fallback: Fallback) -> Self {
        let (sources, documents) = (Vec::new(), Vec::new());
        Self {
            name: name.into(),
            description: None,
            fallback,
            sources,
            catalog: Catalog::default(),
            author: Author::Model,
            documents,
            withheld: Vec::new(),
            managed_only: None,
        }
    }

    /// Adds the guard on vetsh itself, which `disable` and `ask_instead` do not reach. It comes last, since what else is
    /// wrong with `rm -rf ~` is the better thing to report.
    fn guarded(mut self) -> Self {
        self.sources.push(Source::new("guard", Rules::Packs(GUARD_PACK.into())));
        self
    }

    /// A path is taken from `folder`. `children` are the policies that led here.
    fn named(name: &str, folder: &Path, children: &[&str]) -> Result<Self> {
        if let Some(mut file) = built_in::policy::<PolicyFile>(name) {
            let extends = mem::take(&mut file.extends);
            let (packs, parents) = extends.strs().partition::<Vec<_>, _>(|parent| parent.starts_with(PACKS));
            let parents = parents.iter().map(|parent| Self::named(parent, folder, &[])).collect::<Result<_>>()?;
            let mut policy = Self::extending(name, &mut file, parents);
            let packs = packs.iter().map(|pack| Rules::Packs(pack.trim_start_matches(PACKS).into()));
            policy.sources.extend(packs.map(|packs| Source::new(name, packs)));
            return Ok(policy);
        }
        let path = Self::path_of(name, folder)?;
        if !Self::is_path(name) && !path.exists() {
            let names: Vec<String> = built_in::policy_names().map(String::from).chain(user_names()?).collect();
            match nearest(name, names.iter().map(String::as_str)) {
                Some(near) => bail!("there is no policy named `{name}`; did you mean `{near}`?"),
                None => bail!("there is no policy named `{name}`; the policies are {}", names.join(", ")),
            }
        }
        Self::written(name, Document::read(&path)?, children)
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
        Self::parsed(name, document, file, children)
    }

    pub fn parsed(name: &str, document: Document, mut file: PolicyFile, children: &[&str]) -> Result<Self> {
        let rules = file.take_rules(&document)?;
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
        let mut policy = Self::extending(name, &mut file, parents);
        if file.default.is_none() && !rules.is_empty() {
            policy.fallback = policy.fallback.with_rules();
        }
        let own = Source::new(name, Rules::Own(rules));
        policy.sources.insert(0, Source { is_own_file: true, file: Some(document.name.clone()), ..own });
        policy.catalog.own.splice(0..0, file.program);
        policy.documents.insert(0, document);
        Ok(policy)
    }

    /// What `file` inherits from `parents`, after its own `disable` and `ask_instead`.
    fn extending(name: &str, file: &mut PolicyFile, parents: Vec<Self>) -> Self {
        let inherited = parents.iter().map(|parent| parent.fallback).max();
        let mut policy = Self::empty(name, file.default.or(inherited).unwrap_or(Fallback::Ask));
        policy.description.clone_from(&file.description);
        for parent in parents {
            policy.sources.extend(parent.sources);
            policy.catalog.own.extend(parent.catalog.own);
            policy.documents.extend(parent.documents);
        }
        let [disabled, softened] =
            [&mut file.disable, &mut file.ask_instead].map(|ids| Arc::from(mem::take(&mut ids.0)));
        for source in &mut policy.sources {
            source.is_own_file = false;
            source.disabled.push(Arc::clone(&disabled));
            source.softened.push(Arc::clone(&softened));
        }
        policy
    }
}

pub fn is_built_in(name: &str) -> bool {
    built_in::policy_names().any(|own| own == name)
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
