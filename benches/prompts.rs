//! How many prompts in 100 commands remain for a user who answers "always". No command is run.
//!
//! `cargo bench --bench prompts -- FILE` takes a JSON line for each command, in the order in which they were issued:
//! `{"command": "git status", "source": "the project's name"}`. Each project starts from `standard`, and its commands are
//! judged in the absent folder `/home/dev/project`. The rules that are saved are those that `vetsh check --always` offers.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

const HOME: &str = "/home/dev";
const PROJECT: &str = "/home/dev/project";
const FIRST_POLICY: &str = "extends = ['standard']\n";
const MOST_LISTED: usize = 8;

/// Each user takes the widest of these that is offered for the project. Any other prompt is answered "once".
const USERS: [(&str, &[&str]); 4] = [
    ("never answers always", &[]),
    ("this program, or else once", &["program"]),
    ("this program, or else this subcommand", &["program", "subcommand"]),
    ("this program, or else the widest offered", &["program", "subcommand", "command"]),
];

#[derive(Deserialize)]
struct Line {
    command: String,
    source: String,
}

#[derive(Deserialize)]
struct Verdict {
    decision: String,
    parts: Vec<Part>,
    #[serde(default)]
    always: Always,
}

#[derive(Deserialize)]
struct Part {
    decision: String,
    text: String,
}

#[derive(Default, Deserialize)]
struct Always {
    #[serde(default)]
    offers: Vec<Offer>,
}

#[derive(Deserialize)]
struct Offer {
    width: String,
    everywhere: bool,
    confined: bool,
    rules: String,
}

/// `vetsh check --batch` under one policy.
struct Judge {
    process: Child,
    verdicts: BufReader<ChildStdout>,
}

#[derive(Default)]
struct Tally {
    /// The prompts by their first words.
    prompts: BTreeMap<String, usize>,
    saves: usize,
}

fn main() -> Result<()> {
    let Some(file) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) else {
        println!("prompts: skipped, since no file of commands was given");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let mut judge = Judge::start(FIRST_POLICY, scratch.path())?;
    // An allow rule cannot make a command ask, so only those that ask at first are judged again.
    let (mut total, mut asking) = (0_u32, BTreeMap::<String, Vec<String>>::new());
    for line in fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?.lines() {
        let Line { command, source } = serde_json::from_str(line)?;
        total += 1;
        if judge.verdict(&command)?.decision == "ask" {
            asking.entry(source).or_default().push(command);
        }
    }
    println!("{total} commands, {} projects with prompts", asking.len());
    for (user, widths) in USERS {
        let mut tally = Tally::default();
        for commands in asking.values() {
            work_through(commands, widths, scratch.path(), &mut tally)?;
        }
        let prompts: usize = tally.prompts.values().sum();
        let rate = 100.0 * f64::from(u32::try_from(prompts)?) / f64::from(total);
        println!("{user:42} {rate:5.2} in 100  ({prompts} prompts, {} answered always)", tally.saves);
        let mut commonest = Vec::from_iter(tally.prompts);
        commonest.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let listed = commonest.iter().take(MOST_LISTED).map(|(words, count)| format!("{words} {count}"));
        println!("    {}", listed.collect::<Vec<_>>().join(", "));
    }
    Ok(())
}

/// Plays one user through one project's commands.
fn work_through(commands: &[String], widths: &[&str], scratch: &Path, tally: &mut Tally) -> Result<()> {
    let mut policy = FIRST_POLICY.to_owned();
    let mut judge = Judge::start(&policy, scratch)?;
    for command in commands {
        let verdict = judge.verdict(command)?;
        if verdict.decision != "ask" {
            continue;
        }
        let text = verdict.parts.iter().find(|part| part.decision == "ask").map_or(command, |part| &part.text);
        *tally.prompts.entry(text.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).or_default() += 1;
        let offers = || verdict.always.offers.iter().filter(|offer| !offer.everywhere && !offer.confined);
        if let Some(offer) = widths.iter().find_map(|width| offers().find(|offer| offer.width == *width)) {
            policy += &offer.rules;
            tally.saves += 1;
            judge = Judge::start(&policy, scratch)?;
        }
    }
    Ok(())
}

impl Judge {
    fn start(policy: &str, scratch: &Path) -> Result<Self> {
        let file = scratch.join("policy.toml");
        fs::write(&file, policy)?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_vetsh"));
        command.args(["check", "--batch", "--always", "--cwd", PROJECT, "--policy"]).arg(file);
        command.env_clear().env("HOME", HOME).env("PATH", "/usr/bin:/bin");
        command.env("XDG_STATE_HOME", scratch).env("XDG_CONFIG_HOME", scratch);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let verdicts = BufReader::new(process.stdout.take().context("vetsh has no output")?);
        Ok(Self { process, verdicts })
    }

    fn verdict(&mut self, command: &str) -> Result<Verdict> {
        let request = json!({ "command": command }).to_string() + "\n";
        self.process.stdin.as_mut().context("vetsh has no input")?.write_all(request.as_bytes())?;
        let mut line = String::new();
        self.verdicts.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Judge {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
