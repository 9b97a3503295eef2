//! What confinement costs: its start against bash's, and the supervisor's memory.
//!
//! Run it as an ordinary user. Root can read `/etc/shadow`, and hiding that takes a rule for each entry of `/etc`.

mod common;

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use common::{command, install, medians_in_turn, time, vetsh_in};

const ROUNDS: usize = 500;
const ENTRIES_IN_HOME: usize = 150;
const INTERCEPTED_CALLS: usize = 100_000;
/// A program of the project's that does nothing.
const IDLE: &str = "./idle";

fn main() -> Result<()> {
    // In the temp folder a home folder would be held by the supervisor, and not by the kernel as users' homes are.
    let parent = std::env::var_os("VETSH_BENCH_DIR").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    let scratch = tempfile::tempdir_in(parent)?;
    let home = scratch.path();
    install(home)?;
    prepare(home)?;
    let verdict = command(vetsh_in(home), &["check", "--json", IDLE], home).stdout(Stdio::piped()).output()?.stdout;
    ensure!(String::from_utf8(verdict)?.contains(r#""confinement":"work""#), "this machine cannot confine");

    println!("Median of {ROUNDS} runs, with {ENTRIES_IN_HOME} entries in the home folder:");
    let project = home.join("project");
    let project = project.to_str().context("the path is not UTF-8")?;
    let bubblewrap = as_under_bubblewrap(project);
    let bubblewrap: Vec<&str> = bubblewrap.iter().map(String::as_str).collect();
    let mut cases = vec![
        ("bash starts the program", command("/bin/bash", &["-c", IDLE], home)),
        ("vetsh starts it confined", command(vetsh_in(home), &["-c", IDLE], home)),
        ("bubblewrap starts bash", command("bwrap", &bubblewrap, home)),
    ];
    cases.retain_mut(|(name, command)| time(command).inspect_err(|_| println!("  {name}: cannot run here")).is_ok());
    let (names, mut commands): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let medians = medians_in_turn(&mut commands, ROUNDS)?;
    let baseline = medians.first().copied().unwrap_or_default();
    for (name, time) in names.iter().zip(medians) {
        println!("  {name:30} {:5} µs  {:.2}×", time.as_micros(), time.div_duration_f64(baseline));
    }
    supervisor_memory(home)
}

/// What bubblewrap can hold of the `work` profile: the writable places, the keys, git's hooks, and other processes.
fn as_under_bubblewrap(project: &str) -> Vec<String> {
    let mut words = Vec::from_iter("--ro-bind / / --dev /dev --unshare-pid --proc /proc".split(' ').map(String::from));
    for writable in ["/tmp".into(), project.into(), format!("{project}/../.cache"), format!("{project}/../.npm")] {
        words.extend(["--bind".into(), writable.clone(), writable]);
    }
    for hidden in [".ssh", ".aws", ".local/state"] {
        words.extend(["--tmpfs".into(), format!("{project}/../{hidden}")]);
    }
    let hooks = format!("{project}/.git/hooks");
    words.extend(["--ro-bind", &hooks, &hooks, "/bin/bash", "-c", IDLE].map(String::from));
    words
}

fn prepare(home: &Path) -> Result<()> {
    for folder in ["project/.git/hooks", ".ssh", ".aws", ".cache", ".config", ".local/state", ".cargo/registry", ".npm"]
    {
        fs::create_dir_all(home.join(folder))?;
    }
    for file in [".ssh/id_ed25519", ".ssh/known_hosts", ".aws/credentials"] {
        fs::write(home.join(file), "")?;
    }
    for number in fs::read_dir(home)?.count()..ENTRIES_IN_HOME {
        fs::write(home.join(format!("file-{number}")), "")?;
    }
    fs::copy("/bin/true", home.join("project").join(IDLE))?;
    Ok(())
}

/// Each call makes a file of a new name, which the supervisor has to remember. Bash's parent is the supervisor.
fn supervisor_memory(home: &Path) -> Result<()> {
    let script = format!(
        "mkdir many; for ((n = 0; n < {INTERCEPTED_CALLS}; n++)); do : > many/$n; done; grep VmHWM /proc/$1/status"
    );
    fs::write(home.join("project/many.sh"), script)?;
    let output = command(vetsh_in(home), &["-c", "bash many.sh $PPID"], home).stdout(Stdio::piped()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let kibibytes: f64 = String::from_utf8(output.stdout)?.split_whitespace().nth(1).context("no figure")?.parse()?;
    println!("The supervisor's peak memory after {INTERCEPTED_CALLS} calls: {:.1} MB", kibibytes * 1024.0 / 1e6);
    Ok(())
}
