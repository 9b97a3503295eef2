//! The one way to change policies, settings and trust: under a lock, logged, and whole or not at all.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail};

use crate::audit::{self, Event, PolicyChange};
use crate::base::folders;
use crate::base::staged::{self, PRIVATE, StagedFile};
use crate::marker;
use crate::redaction::redact;
use crate::settings::Settings;

/// Gathers the steps of one change, none of which has any effect before [`Self::commit`]. While one exists, no other
/// vetsh of this user changes anything.
pub struct Writer {
    steps: Vec<Step>,
    events: Vec<Event>,
    _lock: File,
}

enum Step {
    Write { staged: StagedFile, path: PathBuf, before: Option<Vec<u8>> },
    Link { path: PathBuf, target: PathBuf },
    Move { from: PathBuf, to: PathBuf },
    Remove(PathBuf),
}

/// Takes back a step that was made.
type Undo = Box<dyn FnOnce() -> Result<()>>;

enum Failure {
    /// The files are as they were.
    Undone(Error),
    PartlyMade(Error),
}

impl Writer {
    /// `command` is what the user would type for this change, such as `vetsh rule add`.
    pub fn open(command: &str) -> Result<Self> {
        marker::refuse_under_agent(command)?;
        let folder = folders::config()?;
        folders::create_private(&folder)?;
        let lock = File::open(&folder).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.with_context(|| format!("cannot lock {}", folder.display()))?;
        Ok(Self { steps: Vec::new(), events: Vec::new(), _lock: lock })
    }

    /// What the log is to say: `action` is a subcommand such as `rule add`, and `detail` says what changed.
    pub fn log(&mut self, policy: &str, action: &str, detail: &str) {
        let change = PolicyChange { policy: policy.into(), action: action.into(), detail: redact(detail).into() };
        self.events.push(Event::PolicyChange(change));
    }

    /// A symlink is written through, and a file keeps its permissions.
    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        if let Some(obstacle) = staged::obstacle_at(path) {
            bail!("{} {obstacle}, so nothing was changed", path.display());
        }
        self.stage(path.canonicalize().or_else(|_| std::path::absolute(path))?, text.as_bytes(), PRIVATE)
    }

    /// The copy of a symlink is a symlink.
    pub fn copy(&mut self, from: &Path, to: &Path) -> Result<()> {
        if let Ok(target) = fs::read_link(from) {
            self.steps.push(Step::Link { path: to.into(), target });
            return Ok(());
        }
        self.stage(to.into(), &read(from)?, fs::metadata(from)?.mode())
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        to.parent().map(folders::create_private).transpose()?;
        self.steps.push(Step::Move { from: from.into(), to: to.into() });
        Ok(())
    }

    /// This cannot be taken back, so it must be the last step.
    pub fn remove(&mut self, path: &Path) {
        self.steps.push(Step::Remove(path.into()));
    }

    /// Logs the change and then makes it, so that a required log misses none. If a step fails, the steps before it
    /// and the record are taken back.
    pub fn commit(self) -> Result<()> {
        let record = audit::append_held(&Settings::load()?.log, &self.events)?;
        match make_all(self.steps) {
            Ok(()) => Ok(()),
            Err(Failure::Undone(error)) => {
                record.withdraw();
                Err(error)
            }
            Err(Failure::PartlyMade(error)) => {
                Err(error.context("only part of the change was made, and the log records all of it"))
            }
        }
    }

    fn stage(&mut self, path: PathBuf, content: &[u8], new_mode: u32) -> Result<()> {
        path.parent().map(folders::create_private).transpose()?;
        let before = if path.exists() { Some(read(&path)?) } else { None };
        let staged = StagedFile::new(&path, content, new_mode)?.synced()?;
        self.steps.push(Step::Write { staged, path, before });
        Ok(())
    }
}

fn make_all(steps: Vec<Step>) -> Result<(), Failure> {
    let mut made: Vec<Undo> = Vec::new();
    for step in steps {
        match step.make() {
            Ok(undo) => made.push(undo),
            Err(error) => {
                let is_undone = made.into_iter().rev().try_for_each(|undo| undo()).is_ok();
                return Err(if is_undone { Failure::Undone(error) } else { Failure::PartlyMade(error) });
            }
        }
    }
    Ok(())
}

impl Step {
    fn make(self) -> Result<Undo> {
        match self {
            Self::Write { staged, path, before } => {
                staged.commit()?;
                Ok(Box::new(move || match before {
                    Some(content) => StagedFile::new(&path, &content, PRIVATE)?.synced()?.commit(),
                    None => Ok(fs::remove_file(path)?),
                }))
            }
            Self::Link { path, target } => {
                symlink(target, &path).with_context(|| format!("cannot create {}", path.display()))?;
                Ok(Box::new(move || Ok(fs::remove_file(path)?)))
            }
            Self::Move { from, to } => {
                fs::rename(&from, &to)
                    .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
                Ok(Box::new(move || Ok(fs::rename(to, from)?)))
            }
            Self::Remove(path) => {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
                Ok(Box::new(move || bail!("{} is gone", path.display())))
            }
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_that_fails_takes_back_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for name in ["edited", "moved"] {
            fs::write(path(name), "before").unwrap();
        }
        let mut writer = Writer { steps: Vec::new(), events: Vec::new(), _lock: File::open(folder.path()).unwrap() };
        writer.write(&path("edited"), "after").unwrap();
        writer.copy(&path("edited"), &path("copy")).unwrap();
        writer.steps.push(Step::Link { path: path("link"), target: path("edited") });
        writer.rename(&path("moved"), &path("backup")).unwrap();
        writer.remove(&path("absent"));

        assert!(matches!(make_all(writer.steps), Err(Failure::Undone(_))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
        for name in ["edited", "moved"] {
            assert_eq!(fs::read_to_string(path(name)).unwrap(), "before");
        }
        let removed_twice = vec![Step::Remove(path("moved")), Step::Remove(path("moved"))];
        assert!(matches!(make_all(removed_twice), Err(Failure::PartlyMade(_))));
    }
}
