//! `.gitignore` and the files like it, for the programs that heed them.

use std::rc::Rc;

use super::globs;
use crate::model::site::Site;
use crate::model::word::base_name;

const GIT_IGNORE: &str = ".gitignore";
const LARGEST_FILE: usize = 1 << 20;

/// The ignore files that hold in one folder.
#[derive(Clone, Default)]
pub struct Ignores {
    /// The weakest first.
    files: Vec<Rc<IgnoreFile>>,
    in_repository: bool,
}

struct IgnoreFile {
    /// Its name's place among those that the program heeds.
    rank: usize,
    is_gits: bool,
    folder: String,
    lines: Vec<String>,
}

impl Ignores {
    /// Those of the folders above `path`.
    pub fn above(path: &str, names: &[String], site: &Site) -> Self {
        let mut ignores = Self::default();
        for folder in path.match_indices('/').filter_map(|(end, _)| path.get(..end)) {
            ignores.enter(folder, names, |name| site.kind_at(format!("{folder}/{name}")).is_some(), site);
        }
        ignores
    }

    /// Adds those of `folder`, of which `holds` tells the entries.
    pub fn enter(&mut self, folder: &str, names: &[String], holds: impl Fn(&str) -> bool, site: &Site) {
        for (rank, name) in names.iter().enumerate() {
            let is_gits = name == GIT_IGNORE;
            let mut paths = Vec::new();
            if is_gits && holds(".git") {
                // The rules of a repository stop at another one inside it.
                self.files.retain(|file| !file.is_gits);
                self.in_repository = true;
                let settings = site.folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| format!("{}/.config", site.home));
                paths = vec![format!("{settings}/git/ignore"), format!("{folder}/.git/info/exclude")];
            }
            if (self.in_repository || !is_gits) && holds(name) {
                paths.push(format!("{folder}/{name}"));
            }
            for content in paths.iter().filter_map(|path| site.disk().read(path, LARGEST_FILE)) {
                let text = String::from_utf8_lossy(&content);
                let lines = text.trim_start_matches('\u{feff}').lines().map(|line| line.trim_end_matches(' '));
                let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect();
                self.files.push(Rc::new(IgnoreFile { rank, is_gits, folder: folder.into(), lines }));
                self.files.sort_by_key(|file| file.rank);
            }
        }
    }

    /// `Some(true)` if `path` is ignored, and `Some(false)` if a line with `!` brings it back.
    pub fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let name = base_name(path);
        for file in self.files.iter().rev() {
            let Some(below) = path.strip_prefix(&file.folder).and_then(|rest| rest.strip_prefix('/')) else { continue };
            for line in file.lines.iter().rev() {
                let (brings_back, glob) = line.strip_prefix('!').map_or((false, line.as_str()), |glob| (true, glob));
                if glob.ends_with('/') && !is_folder {
                    continue;
                }
                let glob = glob.trim_end_matches('/');
                let text = if glob.contains('/') { below } else { name };
                if globs::matches(glob.trim_start_matches('/'), text).unwrap_or(brings_back) {
                    return Some(!brings_back);
                }
            }
        }
        None
    }
}
