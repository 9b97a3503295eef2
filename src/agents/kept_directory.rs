//! Where a shell stands that keeps `cd` between calls, for the agents that do not say.
//!
//! After `cd ~`, the next call's `echo x > .zshrc` writes in the home folder. So the hook notes where each command may
//! leave the shell, and judges the next one from there. The agent may start a new shell at any time, so the directory
//! that it names counts as well.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::setup;
use crate::analysis::programs::Catalog;
use crate::analysis::shell;
use crate::base::folders;
use crate::base::hash::sha256;
use crate::base::staged::StagedFile;
use crate::model::site::Site;

const ADVICE: &str = "An earlier `cd` may still hold in this shell, so the command was judged from there too. \
                      To settle where it runs, start it with `cd /absolute/path &&`.";

/// No agent says when a session ends. One whose shell has not moved for this long is taken to be over.
const LONGEST_SESSION: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The shell that a command runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Terminal {
    /// It stands where the agent says, and the next call will say again.
    Fresh,
    /// The one that ran the session's last command.
    Kept,
    /// The kept one or a new one, as for a command in the background.
    Either,
    /// It is first sent to where the agent says. It may be the kept one, and stay there.
    Moved,
}

pub struct KeptDirectory {
    file: PathBuf,
    terminal: Terminal,
    /// The site as the agent names it.
    named: Site,
    /// Every directory that the kept shell may be in. `None` if it may be anywhere.
    directories: Option<Vec<String>>,
    /// Where a new shell starts.
    root: String,
}

impl KeptDirectory {
    /// `hook` keeps two hooks apart that see the same calls, or each `cd ..` would count twice.
    pub fn load(hook: &str, session: Option<&str>, terminal: Terminal, site: &Site, start: &Path) -> Result<Self> {
        let root = Site::at(start)?.cwd;
        let name = sha256(format!("{hook}\0{}\0{root}", session.unwrap_or_default()));
        let file = folders::state()?.join("directories").join(name);
        let mut directories: Option<Vec<String>> = match setup::read(&file)? {
            Some(text) => serde_json::from_str(&text).unwrap_or_default(),
            None => Some(vec![root.clone()]),
        };
        // A `cd` to a folder that is not there has failed.
        let exists = |directory: &String| Path::new(directory).is_dir();
        if let Some(directories) = directories.as_mut().filter(|directories| directories.iter().any(exists)) {
            directories.retain(exists);
        }
        Ok(Self { file, terminal, named: site.clone(), directories, root })
    }

    /// The site to judge the command at.
    pub fn site(&self) -> Site {
        let mut site = self.named.clone();
        if !self.has_strayed() {
            return site;
        }
        let Some(directories) = &self.directories else {
            site.cwd_is_unknown = true;
            return site;
        };
        site.other_cwds = directories.iter().chain([&site.cwd]).cloned().collect();
        if let Some(likeliest) = directories.first() {
            site.cwd = site.resolve("/", likeliest).encoded().into();
        }
        site
    }

    /// A refusal, with the way out if the directory may be its cause.
    pub fn explained(&self, refusal: String) -> String {
        if self.has_strayed() { format!("{refusal}\n{ADVICE}") } else { refusal }
    }

    /// Notes where `command` may leave the shell.
    pub fn follow(&self, command: &str, catalog: &Catalog) -> Result<()> {
        let named = [self.named.cwd.clone()];
        let from = if self.terminal == Terminal::Moved { Some(&named[..]) } else { self.directories.as_deref() };
        let mut after = shell::directories_left(command, from, &self.named, catalog);
        if self.terminal != Terminal::Kept {
            after = after.zip(self.directories.clone()).map(|(mut after, before)| {
                after.retain(|directory| !before.contains(directory));
                [before, after].concat()
            });
        }
        if after == self.directories {
            return Ok(());
        }
        let noted = if after.as_ref().is_some_and(|after| *after == [self.root.as_str()]) {
            fs::remove_file(&self.file).map_err(Into::into)
        } else {
            if let Some(folder) = self.file.parent().filter(|_| !self.file.exists()) {
                folders::create_private(folder)?;
                remove_stale(folder);
            }
            StagedFile::new(&self.file, &serde_json::to_vec(&after)?, 0o600)?.commit()
        };
        noted.context("cannot note the shell's directory")
    }

    fn has_strayed(&self) -> bool {
        let is_at_root = self.directories.as_ref().is_some_and(|directories| *directories == [self.root.as_str()]);
        self.terminal != Terminal::Moved && !is_at_root
    }
}

/// Removes the notes of sessions that ended away from their root.
fn remove_stale(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let changed = entry.metadata().and_then(|file| file.modified());
        if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_SESSION)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
