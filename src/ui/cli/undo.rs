//! `vetsh undo`: show what a request destroyed, and bring it back.

mod diff;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::output::{BOLD, DIM, counted, print_json};
use crate::base::display::one_line;
use crate::gate;
use crate::model::site::Site;
use crate::redaction::redact;
use crate::settings::Settings;
use crate::undo::{self, FileState, History, LostFile, Restored, SavedRequest};

/// A shorter word is more likely a file's name than the start of an id.
const SHORTEST_ID: usize = 4;
const ID_LENGTH: usize = 16;
const MOST_LISTED_FILES: usize = 20;

/// Bring back the files that the latest destructive request in this workspace deleted or overwrote
#[derive(Args)]
#[command(after_help = "Examples:\n  vetsh undo\n  vetsh undo --list\n  vetsh undo 3f2a91c0 src/main.py --diff")]
pub struct Undo {
    /// A request's id or its first characters, then the files or folders to keep to
    #[arg(value_name = "[ID] PATH")]
    words: Vec<OsString>,
    /// Restore without asking
    #[arg(long, short, conflicts_with_all = ["list", "diff"])]
    yes: bool,
    /// List the requests that destroyed something, newest first
    #[arg(long, conflicts_with = "diff")]
    list: bool,
    /// Show what restoring would change, with secrets masked
    #[arg(long)]
    diff: bool,
    /// Print each request as a line of JSON. Without --yes, nothing is restored
    #[arg(long)]
    json: bool,
}

/// What a request lost, as far as the command line chose it.
struct Choice<'a> {
    request: &'a SavedRequest,
    files: Vec<LostFile>,
    /// The paths on the command line.
    named: &'a [PathBuf],
    site: &'a Site,
}

impl Undo {
    pub fn run(self) -> Result<ExitCode> {
        let (settings, cwd) = (Settings::load()?, env::current_dir()?);
        let site = self.site(&cwd)?;
        let history = History::read(&site)?;
        let (id, named) = self.id_and_paths(&history, &cwd)?;
        let requests = history.requests.iter().filter(|request| id.is_none_or(|id| request.id == id));
        let mut choices = requests.filter_map(|request| Choice::of(request, &history, &named, &site)).peekable();
        let Some(latest) = choices.peek() else {
            if !self.json {
                writeln!(io::stdout(), "Nothing to undo: no saved file differs from what is there now.")?;
            }
            return Ok(if self.list || self.diff { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        };
        if self.list {
            for choice in choices {
                if self.json { _ = print_json(&[choice.json()])? } else { choice.show(MOST_LISTED_FILES)? }
            }
            return Ok(ExitCode::SUCCESS);
        }
        if self.diff {
            return diff::print(latest, &settings, self.json);
        }
        if self.json && !self.yes {
            return print_json(&[latest.json()]);
        }
        if !self.json {
            latest.show(usize::MAX)?;
        }
        if !self.yes && latest.files.iter().any(|file| latest.restores(file)) {
            confirm()?;
        }
        latest.restore(&settings, self.json)
    }

    /// A whole id, as `vetsh report` prints it, leads to its own workspace from anywhere.
    fn site(&self, cwd: &Path) -> Result<Site> {
        let is_id = |word: &&str| word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = self.words.first().and_then(|word| word.to_str()).filter(is_id);
        match id.and_then(History::site_of) {
            Some(site) => Ok(site.in_directory(&cwd.to_string_lossy())),
            None => History::site_at(cwd),
        }
    }

    fn id_and_paths<'h>(&self, history: &'h History, cwd: &Path) -> Result<(Option<&'h str>, Vec<PathBuf>)> {
        let first = self.words.first().and_then(|word| word.to_str()).filter(|word| word.len() >= SHORTEST_ID);
        let ids = history.requests.iter().map(|request| request.id.as_str());
        let ids = Vec::from_iter(ids.filter(|id| first.is_some_and(|start| id.starts_with(start))));
        ensure!(ids.len() <= 1, "{} could be any of {}", first.unwrap_or_default(), ids.join(", "));
        let paths = self.words.iter().skip(ids.len()).map(|word| real(&cwd.join(word)));
        Ok((ids.first().copied(), paths.collect()))
    }
}

/// `path` with the links above it followed, as far as those folders are there.
fn real(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => folder.canonicalize().unwrap_or_else(|_| real(folder)).join(name),
        _ => path.canonicalize().unwrap_or_else(|_| path.into()),
    }
}

fn confirm() -> Result<()> {
    ensure!(io::stdin().is_terminal(), "there is no terminal to ask at. To restore these, add --yes");
    write!(io::stdout(), "Restore? What is replaced is saved first. [y/N] ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        bail!("nothing was restored");
    }
    Ok(())
}

impl<'a> Choice<'a> {
    fn of(request: &'a SavedRequest, history: &History, named: &'a [PathBuf], site: &'a Site) -> Option<Self> {
        let mut files = history.lost_by(request);
        let is_chosen = |file: &LostFile, path: &PathBuf| {
            file.path.starts_with(path) || (file.is_folder() && path.starts_with(&file.path))
        };
        files.retain(|file| named.is_empty() || named.iter().any(|path| is_chosen(file, path)));
        files.iter().any(|file| !file.is_folder()).then_some(Self { request, files, named, site })
    }

    /// Folders come back with their files, and are not worth a line.
    fn shown_files(&self) -> impl Iterator<Item = &LostFile> {
        self.files.iter().filter(|file| !file.is_folder())
    }

    fn restores(&self, file: &LostFile) -> bool {
        file.state != FileState::ChangedLater || !self.named.is_empty()
    }

    fn name(&self, file: &LostFile) -> String {
        redact(&file.path.strip_prefix(&self.site.cwd).unwrap_or(&file.path).to_string_lossy()).into()
    }

    fn show(&self, most_files: usize) -> Result<()> {
        let SavedRequest { id, time, command, .. } = self.request;
        let (mut out, time) = (anstream::stdout().lock(), time.to_zoned_datetime(TimeZone::system()));
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}  {}", one_line(id), time.strftime("%F %T"), one_line(command))?;
        for file in self.shown_files().take(most_files) {
            writeln!(out, "  {:13}  {}", word_for(file.state), one_line(&self.name(file)))?;
        }
        match self.shown_files().count().saturating_sub(most_files) {
            0 => Ok(()),
            more => Ok(writeln!(out, "  and {more} more")?),
        }
    }

    fn json(&self) -> Value {
        self.json_with(|_| json!({}))
    }

    /// `more` gives further keys for each file.
    fn json_with(&self, more: impl Fn(&LostFile) -> Value) -> Value {
        let entry = |file: &LostFile| {
            let mut entry = more(file);
            let own = [
                ("path", json!(file.path.to_string_lossy())),
                ("state", json!(word_for(file.state))),
                ("bytes", json!(file.saved.version.size)),
            ];
            if let Some(entry) = entry.as_object_mut() {
                entry.extend(own.map(|(key, value)| (key.to_owned(), value)));
            }
            entry
        };
        let SavedRequest { id, time, command, .. } = self.request;
        json!({ "id": id, "time": time, "command": command, "files": Vec::from_iter(self.shown_files().map(entry)) })
    }

    fn restore(&self, settings: &Settings, as_json: bool) -> Result<ExitCode> {
        let (chosen, changed_later): (Vec<&LostFile>, Vec<_>) = self.files.iter().partition(|file| self.restores(file));
        let Restored { count, mut left, way_back } =
            undo::restore(gate::new_id(), self.request, &chosen, self.site, settings)?;
        let has_failed = !left.is_empty();
        for file in changed_later {
            left.insert(file.path.clone(), "a later request changed it. Name it to restore it".into());
        }
        if as_json {
            let outcome =
                |file: &LostFile| json!({ "restored": !left.contains_key(&file.path), "reason": left.get(&file.path) });
            print_json(&[self.json_with(outcome)])?;
        } else {
            let mut out = io::stdout().lock();
            for (file, reason) in self.shown_files().filter_map(|file| Some((file, left.get(&file.path)?))) {
                writeln!(out, "{}", one_line(&format!("Left {}: {reason}.", self.name(file))))?;
            }
            let way_back = way_back.map(|id| format!(" `vetsh undo {id}` takes that back.")).unwrap_or_default();
            writeln!(out, "Restored {}.{way_back}", counted(count, "file"))?;
        }
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn word_for(state: FileState) -> &'static str {
    match state {
        FileState::Missing => "deleted",
        FileState::Changed => "changed",
        FileState::ChangedLater => "changed-later",
    }
}
