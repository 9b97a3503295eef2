//! Changes to files: gathered, shown, and then made.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use toml_edit::DocumentMut;

use super::{Json, Scope};
use crate::base::folders;
use crate::base::staged::{self, StagedFile};

/// Stands in every file that is wholly vetsh's.
pub const SIGNATURE: &str = "Written by `vetsh setup`, which replaces or removes this file.";

pub struct Plan {
    changes: Vec<Change>,
    step: Step,
    /// Where backups go, if not beside their files: in a project one could be committed, with the keys in it.
    backups: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Attach,
    /// The agent is attached already.
    Revise,
    Detach,
}

pub struct Change {
    pub path: PathBuf,
    pub before: Option<Content>,
    pub after: Option<Content>,
    is_users: bool,
}

#[derive(Clone, PartialEq)]
pub enum Content {
    Text(String),
    Link(PathBuf),
}

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        text => Ok(Some(text.with_context(|| format!("cannot read {}", path.display()))?)),
    }
}

impl Plan {
    pub(super) fn new(scope: &Scope, step: Step) -> Result<Self> {
        let backups = scope.is_project().then(folders::state).transpose()?.map(|state| state.join("backups"));
        Ok(Self { changes: Vec::new(), step, backups })
    }

    fn backup_path(&self, path: &Path) -> PathBuf {
        let beside = path.with_added_extension("vetsh-backup");
        self.backups.as_ref().map_or(beside.clone(), |folder| folder.join(beside.strip_prefix("/").unwrap_or(&beside)))
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.before != change.after)
    }

    pub fn edit_json<T>(&mut self, path: &Path, edit: impl FnOnce(&Json) -> Result<T>) -> Result<T> {
        let original = Json::read(&self.backup_path(path)).ok();
        self.edit(path, |text| {
            let json = Json::parse(text)?.with_original(original);
            let result = edit(&json)?;
            Ok((json.into_text(), result))
        })
    }

    pub fn edit_toml(&mut self, path: &Path, edit: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        self.edit(path, |text| {
            let mut document: DocumentMut = text.parse()?;
            let unedited = document.to_string();
            edit(&mut document)?;
            let edited = document.to_string();
            Ok((Some(edited).filter(|edited| *edited != unedited), ()))
        })
    }

    /// `edit` gives the new text if it changed anything. The byte order mark and the line ends stay as they were.
    fn edit<T>(&mut self, path: &Path, edit: impl FnOnce(&str) -> Result<(Option<String>, T)>) -> Result<T> {
        let planned = self.changes.iter().position(|change| change.path == path).map(|at| self.changes.remove(at));
        let before = read(path)?.map(Content::Text);
        let current = planned.map_or_else(|| before.clone(), |change| change.after);
        let text = if let Some(Content::Text(text)) = &current { text.as_str() } else { "" };
        let (mark, body) = text.strip_prefix('\u{feff}').map_or(("", text), |body| ("\u{feff}", body));
        let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };

        let edited = edit(&body.replace("\r\n", "\n"));
        let (edited, result) =
            edited.with_context(|| format!("cannot edit {}, so nothing was changed", path.display()))?;
        let is_left_over =
            |text: &str| matches!(text.trim(), "" | "{}") && !self.backup_path(path).exists() && !path.is_symlink();
        let after = match edited {
            Some(text) if is_left_over(&text) => None,
            Some(text) => Some(Content::Text(format!("{mark}{}", text.replace('\n', line_end)))),
            None => current,
        };
        self.changes.push(Change { path: path.into(), before, after, is_users: true });
        Ok(result)
    }

    /// Writes or removes a file that is wholly vetsh's.
    pub fn write_own(&mut self, path: &Path, text: Option<String>) -> Result<()> {
        let before = read(path)?;
        if before.as_ref().is_some_and(|before| !before.contains(SIGNATURE)) {
            ensure!(text.is_none(), "{} was not written by vetsh. Move it away first", path.display());
            return Ok(());
        }
        let (before, after) = (before.map(Content::Text), text.map(Content::Text));
        self.changes.push(Change { path: path.into(), before, after, is_users: false });
        Ok(())
    }

    pub fn link(&mut self, path: &Path, target: &Path) -> Result<()> {
        ensure!(path.is_symlink() || !path.exists(), "{} is not a link. Move it away first", path.display());
        let before = fs::read_link(path).ok().map(Content::Link);
        self.changes.push(Change {
            path: path.into(),
            before,
            after: Some(Content::Link(target.into())),
            is_users: false,
        });
        Ok(())
    }

    /// Where the change is to keep the file as it was. A backup from before vetsh was attached is not replaced.
    fn backup_of(&self, change: &Change) -> Option<PathBuf> {
        let backup = self.backup_path(&change.path);
        let is_due = match self.step {
            Step::Attach => true,
            Step::Revise => !backup.exists(),
            Step::Detach => false,
        };
        (is_due && change.is_users && change.before.is_some()).then_some(backup)
    }

    /// Makes the changes, and gives the paths of the backups.
    pub fn apply(&self) -> Result<Vec<PathBuf>> {
        self.changes().try_for_each(Change::ensure_possible)?;
        let mut backups = Vec::new();
        for change in self.changes() {
            let path = &change.path;
            if let Some(backup) = self.backup_of(change) {
                backup.parent().map(folders::create_private).transpose()?;
                let _ = fs::remove_file(&backup);
                fs::copy(path, &backup).with_context(|| format!("cannot write {}", backup.display()))?;
                backups.push(backup);
            }
            change.make().with_context(|| format!("cannot change {}", path.display()))?;
        }
        Ok(backups)
    }
}

impl Change {
    fn ensure_possible(&self) -> Result<()> {
        let Some(obstacle) = staged::obstacle_at(&self.path).filter(|_| self.is_users) else { return Ok(()) };
        bail!("{} {obstacle}, so nothing was changed. Mend that, or make the change by hand", self.path.display())
    }

    /// An agent that reads the file meanwhile sees the old one or the new one.
    fn make(&self) -> Result<()> {
        let Some(after) = &self.after else { return Ok(fs::remove_file(&self.path)?) };
        // Settings are often links into a repository of dotfiles.
        let path = match after {
            Content::Text(_) if self.path.is_symlink() => self.path.canonicalize()?,
            _ => self.path.clone(),
        };
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        match after {
            Content::Link(target) => {
                tempfile::Builder::new().make_in(folder, |link| symlink(target, link))?.persist(&path)?
            }
            Content::Text(text) => {
                let new_mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
                StagedFile::new(&path, text.as_bytes(), new_mode)?.commit()?;
            }
        }
        Ok(())
    }
}
