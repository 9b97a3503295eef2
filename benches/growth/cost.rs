//! Measuring one run. CPU time is hardly moved by other load on the machine.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::common::command;

/// A parent learns only the largest of all its children's peaks, so each run gets a parent of its own.
pub const AS_PARENT: &str = "--as-parent";

#[derive(Clone, Copy, serde::Deserialize, serde::Serialize)]
pub struct Cost {
    /// Of all the run's processes together.
    milliseconds: f64,
    /// The peak of its largest process.
    megabytes: f64,
}

impl Cost {
    pub fn of(home: &Path, program: &str, arguments: &[&str], input: &str) -> Result<Self> {
        fs::write(home.join("input"), input)?;
        let mut parent = command(std::env::current_exe()?, &[AS_PARENT, program], home);
        parent.args(arguments).stdin(File::open(home.join("input"))?).stdout(Stdio::piped()).stderr(Stdio::inherit());
        serde_json::from_slice(&parent.output()?.stdout).context("a run failed")
    }

    /// The run whose time is the median.
    pub fn median(mut costs: Vec<Self>) -> Self {
        costs.sort_by(|one, other| one.milliseconds.total_cmp(&other.milliseconds));
        costs[costs.len() / 2]
    }
}

/// Runs a program with its arguments, and prints what that cost.
pub fn report(words: &[String]) -> Result<()> {
    ensure!(Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status()?.success(), "{words:?} failed");
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let milliseconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3;
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let megabytes = usage.max_rss() as f64 * unit / 1e6;
    Ok(serde_json::to_writer(std::io::stdout(), &Cost { milliseconds, megabytes })?)
}

pub fn row(name: &str, count: usize, cost: Cost, tenth: Option<Cost>) {
    let ratios = tenth.map(|tenth| {
        format!("{:9.1}× {:9.1}×", cost.milliseconds / tenth.milliseconds, cost.megabytes / tenth.megabytes)
    });
    let Cost { milliseconds, megabytes } = cost;
    println!("{name:32} {count:9} {milliseconds:8.1} ms {megabytes:6.1} MB {}", ratios.unwrap_or_default());
}
