//! Finding the files that a path with holes could name, such as `./**/*.py` for what `find` gives to `rm`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::scope::Scope;
use crate::base::limits::{GUESSED_BYTES, GUESSED_FILES, LISTED, Limit};
use crate::model::text::{Hole, Text};

/// The folder that comes before the first hole, or all of a path that has none.
pub fn fixed_part(pattern: &Text) -> &Path {
    match pattern.encoded().split_once(Hole::is_mark) {
        Some((before, _)) => Path::new(before.rsplit_once('/').map_or("", |(folder, _)| folder)),
        None => Path::new(pattern.encoded()),
    }
}

impl Scope<'_> {
    /// The parts of the workspace that lie at or below `path`.
    pub fn trees_in(&self, path: &Path) -> Vec<PathBuf> {
        if self.root_of(path).is_some() {
            return vec![path.into()];
        }
        self.site.workspace_roots().map(PathBuf::from).filter(|root| root.starts_with(path)).collect()
    }

    /// The files that `pattern` could name, and with `recursive` those below what it could name.
    pub fn matching(&self, pattern: &Text, recursive: bool) -> Result<Vec<PathBuf>> {
        let fixed = fixed_part(pattern);
        let has_known_depth = !recursive && !pattern.is_computed() && !pattern.contains(Hole::Below);
        let depth = Path::new(pattern.encoded()).components().count();
        // `find -iname` ignores case, and what a search finds may lie right in its folder.
        let pattern = pattern.encoded().to_lowercase();
        let shallow = pattern.replace(&format!("/{}", Hole::Below.mark()), "");
        let could_be = |path: &Path| {
            let path = path.to_string_lossy().to_lowercase();
            Text::new(&pattern).could_be(&path) || Text::new(&shallow).could_be(&path)
        };
        let mut found = Vec::new();
        for top in self.trees_in(fixed) {
            let depth = if has_known_depth { depth.saturating_sub(top.components().count()) } else { usize::MAX };
            let levels = if recursive { usize::MAX } else { 1 };
            let is_match =
                |path: &Path| path.ancestors().take(levels).take_while(|up| up.starts_with(fixed)).any(could_be);
            found.extend(self.files_below(&top, depth)?.into_iter().filter(|path| is_match(path)));
        }
        Ok(found)
    }

    /// The files and links at or below `top`.
    pub fn files_below(&self, top: &Path, depth: usize) -> Result<Vec<PathBuf>> {
        let entries: Vec<_> = self.walk(top, depth).take(LISTED.most + 1).collect::<Result<_, _>>()?;
        ensure!(entries.len() <= LISTED.most, LISTED.exceeded());
        Ok(entries.into_iter().filter(|(_, kind)| !kind.is_dir()).map(|(path, _)| path).collect())
    }

    /// All the files at or below `top`, if they are few.
    pub fn few_below(&self, top: &Path) -> Option<Vec<PathBuf>> {
        let files = self.walk(top, usize::MAX).flatten().filter(|(_, kind)| !kind.is_dir());
        let files = Vec::from_iter(files.map(|(path, _)| path).take(GUESSED_FILES.most + 1));
        limit_on_guess(&files).is_none().then_some(files)
    }

    /// Of files that only may be lost: all if they are few, and otherwise those that git cannot restore.
    pub fn narrowed(&self, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
        if limit_on_guess(&files).is_some() {
            files.retain(|path| !path.symlink_metadata().is_ok_and(|file| self.git.can_restore(path, &file)));
        }
        files
    }
}

/// The limit that these files are past, if they are too many to save on a guess.
pub fn limit_on_guess(files: &[PathBuf]) -> Option<&'static Limit> {
    if files.len() > GUESSED_FILES.most {
        return Some(&GUESSED_FILES);
    }
    let sizes = files.iter().filter_map(|path| Some(path.symlink_metadata().ok()?.len()));
    (sizes.sum::<u64>() > GUESSED_BYTES.most as u64).then_some(&GUESSED_BYTES)
}
