//! vetsh's speed as ratios to `bash -c true`, measured side by side.
//!
//! `cargo bench --bench speed -- FILE` also times `check --batch` on FILE, a JSON line for each command.

mod common;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::json;

use common::{install, median, vetsh_in};

const ROUNDS: usize = 1000;
const BATCH_ROUNDS: usize = 7;

struct Case {
    name: &'static str,
    command: Command,
    input: Option<&'static str>,
    times: Vec<Duration>,
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path();
    install(home)?;
    prepare(home)?;
    let (bash, vetsh) = (Path::new("/bin/bash"), &vetsh_in(home));
    let case = |name, program: &Path, arguments: &[&str], input| Case {
        name,
        command: command(program, arguments, home),
        input,
        times: Vec::new(),
    };
    let mut cases = [
        case("bash -c true", bash, &["-c", "true"], None),
        case("vetsh -c true", vetsh, &["-c", "true"], None),
        case("vetsh hook claude, on git status", vetsh, &["hook", "claude"], Some("status.json")),
        case("vetsh hook claude, on a pipeline with files", vetsh, &["hook", "claude"], Some("pipeline.json")),
        case("vetsh -c true, 400-rule policy", vetsh, &["-c", "true"], None),
    ];
    if let Some(large) = cases.last_mut() {
        large.command.env("VETSH_POLICY", home.join("large.toml"));
    }
    // Taking turns spreads any other load on the machine evenly.
    for _ in 0..ROUNDS {
        for case in &mut cases {
            let input = case.input.map(|name| home.join(name));
            case.times.push(time(&mut case.command, input.as_deref())?);
        }
    }
    let medians = cases.each_mut().map(|case| median(&mut case.times));
    let [baseline, ..] = medians;
    println!("Median of {ROUNDS} runs:");
    for (case, time) in cases.iter().zip(medians) {
        println!("  {:46} {:5} µs  {:.2}×", case.name, time.as_micros(), time.div_duration_f64(baseline));
    }
    let kibibytes = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / if cfg!(target_os = "macos") { 1024 } else { 1 };
    println!("Peak memory of any of them: {:.1} MB", kibibytes as f64 * 1024.0 / 1e6);
    std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .try_for_each(|file| batch(Path::new(&file), home, baseline))
}

fn prepare(home: &Path) -> Result<()> {
    let project = home.join("project");
    fs::create_dir_all(project.join(".git"))?;
    for (name, text) in [("status.json", "git status"), ("pipeline.json", "grep -n TODO src/main.rs | sort > todo.txt")]
    {
        let call = json!({
            "session_id": "bench", "cwd": project, "hook_event_name": "PreToolUse", "permission_mode": "default",
            "tool_name": "Bash", "tool_input": {"command": text}, "tool_use_id": "call",
        });
        fs::write(home.join(name), call.to_string())?;
    }
    let rule = |number: usize| match number % 20 {
        0 => format!("[[deny]]\nregex = '^tool{number} .*--force'\n"),
        1..=3 => format!("[[ask]]\nwrite = './config{number}/*.json'\n"),
        4..=9 => {
            format!("[[deny]]\ncontains = '--context prod{number}'\nreason = 'Production changes go through CI.'\n")
        }
        _ => format!("[[allow]]\nstarts_with = 'tool{number} build'\n"),
    };
    Ok(fs::write(home.join("large.toml"), format!("extends = 'standard'\n{}", (0..400).map(rule).collect::<String>()))?)
}

fn command(program: &Path, arguments: &[&str], home: &Path) -> Command {
    let mut command = common::command(program, arguments, home);
    command.env("SHELL", "/bin/bash").env("CLAUDE_PROJECT_DIR", home.join("project"));
    command
}

fn time(command: &mut Command, input: Option<&Path>) -> Result<Duration> {
    common::time(command.stdin(File::open(input.unwrap_or(Path::new("/dev/null")))?))
}

fn batch(file: &Path, home: &Path, baseline: Duration) -> Result<()> {
    let lines = fs::read_to_string(file)?.lines().count();
    let mut check = command(&vetsh_in(home), &["check", "--batch"], home);
    let mut times = (0..BATCH_ROUNDS).map(|_| time(&mut check, Some(file))).collect::<Result<Vec<_>>>()?;
    let each = median(&mut times).div_f64(lines as f64);
    let (microseconds, ratio) = (each.as_secs_f64() * 1e6, each.div_duration_f64(baseline));
    println!("Median of {BATCH_ROUNDS} runs:");
    println!("  check --batch on {lines} commands: {microseconds:.1} µs a command  {ratio:.3}×");
    Ok(())
}
