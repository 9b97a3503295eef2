//! What reading git's state adds to a verdict in a repository of 20,000 files, as a ratio to `git status` there.

mod common;

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use common::{command, medians_in_turn, time};

const VETSH: &str = env!("CARGO_BIN_EXE_vetsh");
const ROUNDS: usize = 31;
const DISCARDS: [&str; 5] =
    ["git reset --hard", "git restore .", "git clean -fd", "rm -r src/7", "rm -rf node_modules"];

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path();
    prepare(home)?;
    let mut commands = vec![command("git", &["status"], home), command(VETSH, &["check", "true"], home)];
    commands.extend(DISCARDS.map(|text| command(VETSH, &["check", text], home)));
    // `vetsh check` succeeds only if it allows, which shows that it has read the state.
    let mut medians = medians_in_turn(&mut commands, ROUNDS)?.into_iter();
    let (status, plain) = (medians.next().unwrap_or_default(), medians.next().unwrap_or_default());
    println!("Median of {ROUNDS} runs. git status takes {} µs, and these add to a verdict:", status.as_micros());
    for (text, time) in DISCARDS.iter().zip(medians) {
        let added = time.saturating_sub(plain);
        println!("  {text:22} {:6} µs  {:.2}×", added.as_micros(), added.div_duration_f64(status));
    }
    Ok(())
}

fn prepare(home: &Path) -> Result<()> {
    let project = home.join("project");
    for folder in 0..1000 {
        let folder = project.join(format!("src/{}/{folder}", folder % 20));
        fs::create_dir_all(&folder)?;
        (0..20).try_for_each(|file| fs::write(folder.join(format!("{file}.py")), file.to_string()))?;
    }
    fs::create_dir_all(project.join("node_modules/left-pad"))?;
    fs::write(project.join(".gitignore"), "node_modules\n")?;
    fs::write(home.join(".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n")?;
    // Git reads a file again while it is as new as the index.
    std::thread::sleep(Duration::from_secs(1));
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-m", "All"]] {
        time(&mut command("git", arguments, home))?;
    }
    Ok(())
}
