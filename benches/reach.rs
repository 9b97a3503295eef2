//! What judging a recursive read adds in a repository of 20,000 files, as a ratio to `git status` there.

mod common;

use std::fs;
use std::path::Path;

use anyhow::Result;

use common::{command, medians_in_turn, time};

const VETSH: &str = env!("CARGO_BIN_EXE_vetsh");
const ROUNDS: usize = 51;
const FILES: usize = 20_000;
const FILES_IN_A_FOLDER: usize = 10;
const READS: [&str; 3] = ["grep -rn TODO .", "rg TODO", "find . -type f | xargs grep TODO"];

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path();
    prepare(home)?;
    let mut commands = vec![command("git", &["status"], home), command(VETSH, &["check", "grep TODO README.md"], home)];
    commands.extend(READS.map(|read| command(VETSH, &["check", read], home)));
    let mut medians = medians_in_turn(&mut commands, ROUNDS)?.into_iter();
    let (status, one_file) = (medians.next().unwrap_or_default(), medians.next().unwrap_or_default());
    println!("Median of {ROUNDS} runs, in a repository of {FILES} files:");
    println!("  {:44} {:6} µs", "git status", status.as_micros());
    for (read, time) in READS.iter().zip(medians) {
        let added = time.saturating_sub(one_file);
        println!(
            "  {:44} {:6} µs  {:.2}×",
            format!("added by {read}"),
            added.as_micros(),
            added.div_duration_f64(status)
        );
    }
    Ok(())
}

/// Tracked files, as many again in `node_modules`, and a `.env`.
fn prepare(home: &Path) -> Result<()> {
    let project = home.join("project");
    for top in ["src", "node_modules"] {
        for number in 0..FILES {
            let folder = number / FILES_IN_A_FOLDER;
            let folder = project.join(format!("{top}/package{}/module{folder}", folder / 40));
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(format!("component{number}.ts")), "export {};\n")?;
        }
    }
    fs::write(project.join(".gitignore"), ".env\nnode_modules/\n")?;
    fs::write(project.join(".env"), "PAY_KEY=dummy\n")?;
    let commit =
        ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "files"];
    for arguments in [["init", "-q"].as_slice(), &["add", "."], &commit] {
        time(&mut command("git", arguments, home))?;
    }
    Ok(())
}
