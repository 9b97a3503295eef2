//! All that a request does, before any rule has had a say.

use std::rc::Rc;

use super::loss::DestroyedFile;
use super::parts::{Action, FileAccess, Invocation, Part};

/// Every part of a request, in the order in which bash would reach them.
///
/// A verdict lists only the parts that needed a ruling. This also holds those under a wrapper such as `sudo` and those
/// inside scripts, so whatever must know what the request does reads this.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// Shared, so that a verdict can name a part without copying it.
    pub parts: Vec<Rc<Part>>,
}

impl Analysis {
    pub fn new(parts: Vec<Part>) -> Self {
        Self { parts: parts.into_iter().map(Rc::new).collect() }
    }

    pub fn invocations(&self) -> impl Iterator<Item = &Invocation> {
        self.parts.iter().filter_map(|part| match &part.action {
            Action::Run(invocation) => Some(&**invocation),
            _ => None,
        })
    }

    /// The files that its recursive deletes and git discards destroy, whatever the verdict. Each part's `loss` says
    /// whether its list is whole.
    pub fn destroyed_files(&self) -> impl Iterator<Item = &DestroyedFile> {
        let commands = self.parts.iter().filter(|part| matches!(part.action, Action::Run(_)));
        commands.filter_map(|part| part.loss.as_deref()).flat_map(|loss| &loss.files)
    }

    pub fn files(&self) -> impl Iterator<Item = &FileAccess> {
        self.parts.iter().filter_map(|part| match &part.action {
            Action::File(file) => Some(file),
            _ => None,
        })
    }
}
