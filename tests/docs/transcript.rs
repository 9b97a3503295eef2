//! Running a page's commands, and comparing what they print with what the page shows.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::common::{Ran, Run, Sandbox, VETSH};

/// Ids and times, which differ from run to run.
const ID: &str = r"\b[0-9a-f]{10,}\b";
const TIME: &str = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d(?::\d\d)?";

/// A shell in a scratch repository, with the built vetsh on its PATH.
pub struct Terminal {
    pub sandbox: Sandbox,
    /// Each id that the page has shown, with the one that was really printed.
    ids: Vec<(String, String)>,
}

impl Terminal {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.home.join("bin")).unwrap();
        symlink(VETSH, sandbox.home.join("bin/vetsh")).unwrap();
        sandbox.write(sandbox.home.join(".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n");
        sandbox.command("git").args(["init", "-q", "-b", "main"]).ran().exits(0);
        Self { sandbox, ids: Vec::new() }
    }

    /// Runs shell text. All that it prints is in `stdout`, where the home folder is `/home/dev`.
    pub fn run(&self, text: &str) -> Ran {
        let text = self.ids.iter().fold(text.to_owned(), |text, (shown, real)| text.replace(shown, real));
        let mut ran = self.sandbox.command("bash").args(["-c", &format!("exec 2>&1\n{text}")]).ran();
        ran.stdout = ran.stdout.replace(self.sandbox.home.to_str().unwrap(), "/home/dev");
        ran
    }

    /// Runs each `$ ` line in a shell of its own. A `> ` line right below continues the command.
    pub fn replay(&mut self, transcript: &str) -> Result<()> {
        let steps = transcript.strip_prefix("$ ").context("a transcript starts with `$ `")?;
        for step in steps.split("\n$ ") {
            let mut lines = step.lines().peekable();
            let mut command = lines.next().unwrap_or_default().to_owned();
            while let Some(more) = lines.next_if(|line| line.starts_with("> ")) {
                command = format!("{command}\n{}", more.trim_start_matches("> "));
            }
            self.expect(&command, &lines.collect::<Vec<_>>().join("\n"))?;
        }
        Ok(())
    }

    /// Runs a command, which must print `shown`.
    pub fn expect(&mut self, command: &str, shown: &str) -> Result<()> {
        let printed = evenly_spaced(&self.run(command).stdout);
        let shown = evenly_spaced(shown);
        let id = Regex::new(ID)?;
        let pieces: Vec<String> = id.split(&shown).map(pattern_for).collect();
        let pattern = Regex::new(&format!("(?s)^{}$", pieces.join("([0-9a-f]+)")))?;
        ensure!(pattern.is_match(&printed), "`{command}` printed:\n{printed}\n-- and the page shows:\n{shown}");
        let real_ids = pattern.captures(&printed).unwrap();
        for (shown, real) in id.find_iter(&shown).zip(real_ids.iter().skip(1).flatten()) {
            self.ids.push((shown.as_str().into(), real.as_str().into()));
        }
        Ok(())
    }
}

fn pattern_for(text: &str) -> String {
    let between_times: Vec<String> = Regex::new(TIME).unwrap().split(text).map(regex::escape).collect();
    between_times.join(TIME).replace('…', ".*")
}

/// The width of a column depends on the length of the home folder's real path.
fn evenly_spaced(text: &str) -> String {
    let lines = text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    Regex::new(" +").unwrap().replace_all(&lines, " ").into()
}
