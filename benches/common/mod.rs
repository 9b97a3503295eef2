//! What the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses only some of it")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Where [`install`] puts vetsh.
pub fn vetsh_in(home: &Path) -> PathBuf {
    home.join("bin/vetsh")
}

/// Copies the executable as `cargo install` does. The file that the linker wrote is cached in smaller pieces, and starts slower.
pub fn install(home: &Path) -> Result<()> {
    fs::create_dir(home.join("bin"))?;
    fs::copy(env!("CARGO_BIN_EXE_vetsh"), vetsh_in(home))?;
    Ok(())
}

pub fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

/// A program that starts in the folder `project` of a scratch home, with none of the caller's environment.
pub fn command(program: impl AsRef<Path>, arguments: &[&str], home: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).current_dir(home.join("project")).stdin(Stdio::null()).stdout(Stdio::null());
    command.env_clear().env("HOME", home).env("PATH", "/usr/local/bin:/usr/bin:/bin").env("LANG", "C.UTF-8");
    command
}

/// How long the command takes. It must succeed.
pub fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let status = command.status()?;
    let elapsed = start.elapsed();
    ensure!(status.success(), "{command:?} failed");
    Ok(elapsed)
}

/// The median time of each command. Taking turns spreads any other load on the machine evenly.
pub fn medians_in_turn(commands: &mut [Command], rounds: usize) -> Result<Vec<Duration>> {
    let mut times = vec![Vec::new(); commands.len()];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.push(time(command)?);
        }
    }
    Ok(times.iter_mut().map(|times| median(times)).collect())
}
