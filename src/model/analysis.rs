//! All that a request does, before any rule has had a say.

use std::ops::Range;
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
    pub requested: Requested,
}

/// What the `# vetsh-needs:` lines at the start of a command ask for.
#[derive(Clone, Debug, Default)]
pub struct Requested {
    pub extras: Vec<Extra>,
    /// Where those lines stand in the command.
    pub lines: Vec<Range<usize>>,
}

/// Something beyond a command's confinement. A path is a real one.
#[derive(Clone, Debug, PartialEq)]
pub enum Extra {
    Write(String),
    Read(String),
    Network,
    /// A program with exactly these arguments.
    Run(Vec<String>),
    Unconfined,
}

impl Requested {
    /// Whether `part` stands for one of the lines, and not for something that the command does.
    pub fn covers(&self, part: &Part) -> bool {
        self.lines.contains(&part.span)
    }
}

impl Analysis {
    pub fn new(parts: Vec<Part>) -> Self {
        Self { parts: parts.into_iter().map(Rc::new).collect(), requested: Requested::default() }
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
