//! One version of a workspace's policy: `.vetsh.toml`, with the files that it extends.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::WORKSPACE_FILE;
use crate::base::document::{self, Document};
use crate::base::hash::sha256;
use crate::policy::layers::file::LayerFile;
use crate::policy::{Fallback, Layer, Policy};

/// A file counts each time that it is named.
const MOST_FILES: usize = 32;

/// The text of each file, by its path from the workspace's root.
pub type Files = BTreeMap<String, String>;

pub struct Version {
    pub files: Files,
    pub(super) layer: LayerFile,
}

struct Reader<'a> {
    root: &'a str,
    text_of: &'a mut dyn FnMut(&str) -> Result<String>,
    files: Files,
    count: usize,
}

impl Version {
    /// `None` if the workspace has no policy, which costs one failed call.
    pub fn on_disk(root: &str) -> Result<Option<Self>> {
        if document::entry_at(&Path::new(root).join(WORKSPACE_FILE))?.is_none() {
            return Ok(None);
        }
        Self::read(root, &mut |name| text_on_disk(root, name)).map(Some)
    }

    pub(super) fn of_files(root: &str, files: &Files) -> Result<Self> {
        Self::read(root, &mut |name| files.get(name).cloned().with_context(|| format!("{name} is missing")))
    }

    /// `text_of` is given paths from `root` that do not lead out of it.
    pub(super) fn read(root: &str, text_of: &mut dyn FnMut(&str) -> Result<String>) -> Result<Self> {
        let mut reader = Reader { root, text_of, files: Files::new(), count: 0 };
        let layer = reader.layer(&[], WORKSPACE_FILE)?;
        Ok(Self { files: reader.files, layer })
    }

    /// A SHA-256 of all the files. Of a `.vetsh.toml` that extends no file, it is what `sha256sum` prints.
    pub fn digest(&self) -> String {
        match self.files.get(WORKSPACE_FILE) {
            Some(text) if self.files.len() == 1 => sha256(text),
            _ => sha256(json!(self.files).to_string()),
        }
    }

    /// What in it could let more through than a policy with the default `under`.
    pub fn loosening(&self, under: Fallback) -> Vec<&'static str> {
        self.layer.loosening(under)
    }
}

impl Reader<'_> {
    /// `children` are the files that led to `name`.
    fn layer(&mut self, children: &[&str], name: &str) -> Result<LayerFile> {
        let chain = [children, &[name]].concat();
        ensure!(!children.contains(&name), "policies extend each other in a circle: {}", chain.join(" → "));
        self.count += 1;
        ensure!(self.count <= MOST_FILES, "the workspace's policy is past vetsh's limit of {MOST_FILES} files");
        let text = (self.text_of)(name)?;
        self.files.insert(name.into(), text.clone());
        let document = Document { name: format!("{}/{name}", self.root), text };
        LayerFile::read("workspace", Layer::UntrustedWorkspace, document, |child, parent| {
            path_from_root(name, parent).and_then(|path| self.layer(&chain, &path)).with_context(|| {
                format!("{}:{}: cannot extend `{parent}`", child.name, child.line_of(child.span_of("extends").start))
            })
        })
    }
}

/// Where `parent` leads from the file `child`. A policy of the user's, or any file outside the workspace, would be
/// another on each machine, and an error in it could be quoted to a stranger's agent.
fn path_from_root(child: &str, parent: &str) -> Result<String> {
    const OUTSIDE: &str = "the workspace's policy can extend only built-in policies and `.toml` files in the workspace";
    ensure!(Policy::is_path(parent) && parent.ends_with(".toml") && !parent.starts_with(['/', '~']), OUTSIDE);
    let mut names: Vec<&str> = child.split('/').collect();
    names.pop();
    for name in parent.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop().context(OUTSIDE)?),
            _ => names.push(name),
        }
    }
    Ok(names.join("/"))
}

/// The files may come from a stranger. Through a link, an error could quote any file of the user's.
pub(super) fn text_on_disk(root: &str, name: &str) -> Result<String> {
    let path = Path::new(root).join(name);
    if let Some(link) = path.ancestors().skip(1).take(name.matches('/').count()).find(|folder| folder.is_symlink()) {
        bail!("{} must be a plain folder, not a link", link.display());
    }
    let entry = document::entry_at(&path)?.with_context(|| format!("there is no {}", path.display()))?;
    ensure!(entry.is_file(), "{} must be a plain file, not a link or a folder", path.display());
    Ok(Document::read(&path)?.text)
}
