//! What commands destroy without naming it as an operand: by unpacking, patching, or discarding with git.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Plan, is_listed};
use crate::analysis::git;
use crate::model::parts::{Invocation, Part, Scrutiny};
use crate::model::schema::DatabaseUse;
use crate::model::text::{Hole, Text, TextBuf};
use crate::model::word::Origin;
use crate::undo::arrivals;
use crate::undo::saver::Fate;
use crate::undo::search::fixed_part;

/// The endings of a database's own file, and of those in which SQLite and DuckDB keep its latest changes.
const DATABASE_FILES: [&str; 4] = ["", "-wal", "-journal", ".wal"];
const LARGEST_PATCH: u64 = 16 << 20;

impl Plan<'_> {
    pub(super) fn add_command(&mut self, command: &Invocation, part: &Part) {
        // A query must not cost a copy of the database.
        let may_change = command.database.is_none_or(|database| database.usage != DatabaseUse::Reads);
        match command.program.encoded() {
            "git" => self.add_git(command, part),
            "patch" if !command.has_flag("--dry-run") => self.add_patch(command),
            "sqlite3" | "sqlite" | "duckdb" if may_change && !command.has_flag("-readonly") => {
                self.add_database(command, part.scrutiny)
            }
            _ => {}
        }
    }

    fn add_git(&mut self, command: &Invocation, part: &Part) {
        let has_any = |flags: &[&str]| flags.iter().any(|flag| command.has_flag(flag));
        let paths = command.paths.iter().map(|path| &path.real);
        match command.operands.first().map(|subcommand| subcommand.text.encoded()) {
            _ if has_any(&["--dry-run", "--cached", "--help"]) => return,
            Some("apply") if has_any(&["--apply"]) || !has_any(&["--check", "--stat", "--numstat", "--summary"]) => {
                self.add_patch(command)
            }
            Some("clean") => {
                for folder in command.directories.iter().filter_map(|folder| folder.known()) {
                    let scratch = self.scope.scratch_in(folder.as_ref());
                    scratch.iter().for_each(|path| self.add_tree(path, Fate::Unlinked));
                }
            }
            Some("rm") => paths.for_each(|path| self.add_named(path, false, Fate::Unlinked, part.scrutiny)),
            Some("mv") if has_any(&["--force"]) => {
                paths.for_each(|path| self.add_named(path, true, Fate::Unlinked, part.scrutiny))
            }
            _ => {}
        }
        // Under `sudo` no loss is looked for, and an earlier part may change what a discard meets.
        let is_unsure = match &part.loss {
            Some(loss) => loss.is_partial || loss.changed_by.is_some(),
            None => part.scrutiny == Scrutiny::Covered && git::is_discard(command),
        };
        for folder in command.directories.iter().filter_map(|folder| folder.known()).filter(|_| is_unsure) {
            let root = Path::new(self.scope.site.repository_root(folder).unwrap_or(folder));
            if has_any(&["-x", "-X"]) { self.add_whole_folder(root) } else { self.add_sources(root) }
        }
    }

    fn add_patch(&mut self, command: &Invocation) {
        let names = self.patch_text(command).and_then(|patch| arrivals::patched(&patch));
        for folder in command.directories.iter().filter_map(|folder| folder.known()) {
            // Git takes a patch's names from the top of the repository.
            let root = self.scope.site.repository_root(folder).filter(|_| command.program == "git");
            for base in [folder].into_iter().chain(root).map(Path::new) {
                match &names {
                    Some(names) if command.program != "git" || !command.has_flag("--directory") => {
                        self.add_arrivals(base, names)
                    }
                    _ => self.add_sources(base),
                }
            }
        }
    }

    /// The text on its input and in the files that it names, if that is all that it could get.
    fn patch_text(&self, command: &Invocation) -> Option<String> {
        let mut text = command.input.text.known().unwrap_or_default().to_owned();
        let mut files = Vec::from_iter(command.paths.iter().map(|path| &*path.real));
        for origin in &command.input.origins {
            files.push(Origin::file(origin)?);
        }
        for file in files {
            let file = self.untouched(file)?;
            if file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_PATCH) {
                text += &String::from_utf8_lossy(&fs::read(file).ok()?);
                text.push('\n');
            } else if file.exists() {
                return None;
            }
        }
        (!text.is_empty()).then_some(text)
    }

    /// The path, unless an earlier part may put something else there.
    fn untouched<'p>(&self, path: &'p Text) -> Option<&'p Path> {
        let path = Path::new(path.known()?);
        let is_written = self.added.contains(path) || path.ancestors().any(|above| self.disturbed.contains_key(above));
        (!is_written).then_some(path)
    }

    fn add_arrivals(&mut self, folder: &Path, names: &[PathBuf]) {
        for path in names.iter().map(|name| folder.join(name)).filter(|path| !path.is_dir() || path.is_symlink()) {
            self.note_disturbed(&path);
            if path.symlink_metadata().is_ok() {
                self.add_replaced(&path);
            }
        }
    }

    fn add_database(&mut self, command: &Invocation, scrutiny: Scrutiny) {
        let mut databases = Vec::from_iter(command.paths.iter().map(|path| path.real.clone()));
        let uri = command.operands.first().and_then(|name| name.text.strip_prefix("file:")?.split('?').next());
        for directory in &command.directories {
            databases.extend(uri.map(|path| self.scope.site.resolve(directory, path)));
        }
        for database in databases {
            for ending in DATABASE_FILES {
                self.add_named(&(database.clone() + ending), false, Fate::Overwritten, scrutiny);
            }
        }
    }

    /// Adds what a program overwrites in a folder that it fills.
    pub(super) fn add_filled(&mut self, folder: &Text, command: &Invocation, scrutiny: Scrutiny) {
        let Some(folder) = folder.known().map(Path::new) else {
            return self.add_named(folder, true, Fate::Overwritten, scrutiny);
        };
        if self.scope.trees_in(folder).is_empty() || !folder.is_dir() {
            return self.note_disturbed(folder);
        }
        if !is_listed(command, "unpackers") {
            // A download takes the last name of its address.
            let name = |word: &Text| word.known()?.split(['?', '#']).next()?.rsplit('/').next().map(PathBuf::from);
            let names = Vec::from_iter(command.operands.iter().filter_map(|operand| name(&operand.text)));
            return self.add_arrivals(folder, &names);
        }
        match self.members(command) {
            Some(members) => self.add_arrivals(folder, &members),
            None => self.add_whole_folder(folder),
        }
    }

    fn members(&self, command: &Invocation) -> Option<Vec<PathBuf>> {
        let archive = match command.program.encoded() {
            "unzip" => &command.operands.first()?.text,
            _ => command.value_of("--file").filter(|name| name.encoded() != "-")?,
        };
        let [directory] = command.directories.as_slice() else { return None };
        arrivals::members(command, self.untouched(&self.scope.site.resolve(directory, archive))?)
    }

    /// Adds what a program that writes to `operand` also changes, in it or beside it.
    pub(super) fn add_around_operand(&mut self, operand: &Text, command: &Invocation, scrutiny: Scrutiny) {
        if self.scope.root_of(fixed_part(operand)).is_none() {
            return;
        }
        if let Some(folder) = operand.known().map(Path::new).filter(|path| path.is_dir()) {
            // What `git checkout .` destroys is known exactly.
            if command.program != "git" {
                self.add_sources(folder);
            }
        } else if command.has_flag("--force") && is_listed(command, "compressors") {
            // `gzip -f a` replaces `a.gz`, and `gunzip -f a.gz` replaces `a`.
            self.add_pattern(&(TextBuf::from(operand) + "." + Hole::Name), false, Fate::Overwritten, scrutiny);
            if let Some((stem, _)) = operand.rsplit_once('.') {
                self.add_named(stem, false, Fate::Overwritten, scrutiny);
            }
        } else if matches!(command.program.encoded(), "split" | "gsplit") {
            // Its operand is the start of its files' names. Without one, the description names the first, `xaa`.
            let start = operand.strip_suffix("aa").unwrap_or(operand);
            self.add_pattern(&(TextBuf::from(start) + Hole::Name), false, Fate::Overwritten, scrutiny);
        } else if let Some(suffix) = command.value_of("--in-place").filter(|suffix| !suffix.is_empty()) {
            // `sed -i.bak` replaces an older backup.
            self.add_named(&(TextBuf::from(operand) + suffix), false, Fate::Overwritten, scrutiny);
        }
    }
}
