//! What a recursive delete or a git discard would destroy.

/// A reason names this many files, and counts the rest.
const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Loss {
    /// Every file that is deleted, or whose uncommitted changes are replaced. What a tool rebuilds is left out, unless
    /// git tracks it.
    pub files: Vec<DestroyedFile>,
    /// What is lost besides files, in words: `2 commits that no other branch has`.
    pub history: Vec<String>,
    /// Some of what it touches could not be looked at, so there may be more.
    pub is_partial: bool,
    /// Another part of the request, as it was typed, which may put new work in its way.
    pub changed_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DestroyedFile {
    /// The real path.
    pub path: String,
    pub standing: Standing,
}

/// What git holds of a file that is about to be destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is a `.git`, which takes a whole history with it.
    Repository,
    Edited,
    /// Its changes are staged, and the index is overwritten too.
    Staged,
    Untracked,
    Restorable,
}

impl Loss {
    /// What the `loss` key of a rule is compared with. `None` is a part whose loss was not looked for.
    pub fn level(loss: Option<&Self>) -> &'static str {
        match loss {
            Some(loss) if loss.lost_files().next().is_some() || !loss.history.is_empty() => "found",
            Some(loss) if loss.changed_by.is_some() => "found",
            Some(loss) if !loss.is_partial => "none",
            _ => "unknown",
        }
    }

    pub fn add(&mut self, path: impl Into<String>, standing: Standing) {
        self.files.push(DestroyedFile { path: path.into(), standing });
    }

    pub fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.history.extend(other.history);
        self.is_partial |= other.is_partial;
        self.changed_by = self.changed_by.take().or(other.changed_by);
    }

    /// The files that git cannot restore.
    pub fn lost_files(&self) -> impl Iterator<Item = &DestroyedFile> {
        self.files.iter().filter(|file| file.is_lost())
    }

    /// A sentence that names what would be lost, with paths from the folder `base`. `None` if nothing is known to be.
    pub fn sentence(&self, base: &str) -> Option<String> {
        let mut lost: Vec<&DestroyedFile> = self.lost_files().collect();
        lost.sort_by_key(|file| (file.standing, &file.path));
        lost.dedup();
        let mut names = self.history.clone();
        for file in lost.iter().take(MOST_NAMED) {
            let relative = file.path.strip_prefix(base).and_then(|rest| rest.strip_prefix('/'));
            names.push(format!("{} ({})", relative.unwrap_or(&file.path), file.standing.name()));
        }
        if lost.len() > MOST_NAMED {
            names.push(format!("and {} more", lost.len() - MOST_NAMED));
        }
        if !names.is_empty() {
            return Some(format!("Git could not restore: {}.", names.join(", ")));
        }
        let other = self.changed_by.as_ref()?;
        Some(format!("`{other}` may first change what this destroys. Run the two as separate commands."))
    }
}

impl DestroyedFile {
    /// Whether git cannot restore it.
    pub fn is_lost(&self) -> bool {
        self.standing != Standing::Restorable
    }
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Repository => "a repository",
            Self::Edited => "edited",
            Self::Staged => "staged",
            Self::Untracked => "not in git",
            Self::Restorable => "in git",
        }
    }
}
