//! What saving for undo costs, as a ratio to the same command in bash.

mod common;

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use common::{command, install, median, vetsh_in};

const BASH: &str = "/bin/bash";
const EARLIER_SAVES: usize = 10_000;
const SMALL_FILES: usize = 1000;

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (home, project) = (scratch.path(), scratch.path().join("project"));
    install(home)?;
    fs::create_dir(&project)?;
    time(home, Path::new(BASH), "git init -q")?;
    let one_file = |round: usize| Ok(fs::write(project.join("f"), format!("{round:10}").repeat(1024))?);
    let many_files = |round: usize| {
        fs::create_dir_all(project.join("notes"))?;
        let write = |file| fs::write(project.join(format!("notes/{file}.md")), format!("{round} {file}\n").repeat(40));
        Ok((0..SMALL_FILES).try_for_each(write)?)
    };
    println!("{:44} {:>9} {:>9}  ratio  target", "Medians", "bash", "vetsh");
    compare(home, "Overwriting a 10 KB file", "echo x > f", 301, 2.5, one_file)?;
    compare(home, "Deleting 1,000 small files", "rm notes/*.md", 31, 5.0, many_files)?;
    for round in 0..EARLIER_SAVES {
        one_file(round)?;
        time(home, &vetsh_in(home), "echo x > f")?;
    }
    let saves = fs::read_dir(home.join(".local/state/vetsh/undo/1"))?.count();
    ensure!(saves > EARLIER_SAVES, "only {saves} saves were kept");
    compare(home, "Overwriting it after 10,000 earlier saves", "echo x > f", 301, 2.5, one_file)
}

/// Taking turns spreads any other load on the machine evenly. `prepare` is not timed.
fn compare(
    home: &Path,
    title: &str,
    text: &str,
    rounds: usize,
    target: f64,
    prepare: impl Fn(usize) -> Result<()>,
) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for (shell, times) in [Path::new(BASH), &vetsh_in(home)].into_iter().zip(&mut times) {
            prepare(round)?;
            times.push(time(home, shell, text)?);
        }
    }
    let [bash, vetsh] = times.map(|mut times| median(&mut times));
    let ratio = vetsh.div_duration_f64(bash);
    println!("{title:44} {:6} µs {:6} µs  {ratio:4.2}×  {target:5.1}×", bash.as_micros(), vetsh.as_micros());
    Ok(())
}

fn time(home: &Path, shell: &Path, text: &str) -> Result<Duration> {
    common::time(&mut command(shell, &["-c", text], home))
}
