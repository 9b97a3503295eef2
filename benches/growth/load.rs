//! Confinement and undo under load. These runs take seconds, so each is made once. Their cost includes the programs that run.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use crate::VETSH;
use crate::common::{command, time};
use crate::cost::{Cost, row};

const COMMANDS: usize = 200;
const EXECS: usize = 10_000;
const FILES: usize = 200_000;
const BASH: &str = "/bin/bash";
/// No verdict sees the code in `job`, so the supervisor has all the work.
const POLICY: &str = "
extends = 'standard'
allow = [
  { command = 'work', confine = 'work' }, { command = 'sealed', confine = 'sealed' }, { command = 'find' }, { delete = './data' },
]
";

pub fn confined(home: &Path) -> Result<()> {
    if !prepare(home)? {
        return Ok(());
    }
    for program in ["work", "sealed"] {
        let run =
            |count: usize| in_job(home, program, &format!("for ((n = 0; n < {count}; n++)); do /bin/echo $n; done"));
        row(&format!("programs in a command, {program}"), EXECS, run(EXECS)?, Some(run(EXECS / 10)?));
    }
    let at_once = |count: usize| {
        make_files(home, count)?;
        fs::write(home.join("job"), "echo new >data/$((N / 100))/$N.txt")?;
        let script = format!(
            r#"for ((n = 0; n < {count}; n++)); do N=$n PATH=$HOME/bin:$PATH "$0" -c work & jobs+=($!); done
            for job in "${{jobs[@]}}"; do wait $job || exit; done"#
        );
        Cost::of(home, BASH, &["-c", &script, VETSH], "")
    };
    row("commands at once", COMMANDS, at_once(COMMANDS)?, Some(at_once(COMMANDS / 10)?));
    Ok(())
}

pub fn workspace(home: &Path) -> Result<()> {
    if !prepare(home)? {
        return Ok(());
    }
    let costs = |count| -> Result<_> {
        make_files(home, count)?;
        let vetsh = |arguments: &[&str]| Cost::of(home, VETSH, arguments, "");
        let costs = [
            ("files: code changes one", in_job(home, "work", "echo new >data/0/0.txt")?),
            ("files: check grep -r", vetsh(&["check", "grep -r a ."])?),
            ("files: code deletes all", in_job(home, "work", "rm -r data")?),
            ("files: undo --list", vetsh(&["undo", "--list"])?),
            ("files: undo", vetsh(&["undo", "--yes"])?),
            ("files: find -delete", vetsh(&["-c", "find data -name '*.txt' -delete"])?),
        ];
        fs::remove_dir_all(home.join(".local/state/vetsh/undo"))?;
        Ok(costs)
    };
    for ((name, tenth), (_, whole)) in costs(FILES / 10)?.into_iter().zip(costs(FILES)?) {
        row(name, FILES, whole, Some(tenth));
    }
    Ok(())
}

/// Installs the policy and its two programs. False where code cannot be sealed.
fn prepare(home: &Path) -> Result<bool> {
    fs::create_dir_all(home.join(".config/vetsh/policies"))?;
    fs::write(home.join(".config/vetsh/config.toml"), "policy = 'load'")?;
    fs::write(home.join(".config/vetsh/policies/load.toml"), POLICY)?;
    let script = r"mkdir ~/bin; cd ~/bin; printf '#!/bin/bash\n. ~/job\n' | tee work >sealed; chmod +x work sealed";
    time(&mut command(BASH, &["-ec", script], home))?;
    let can_seal = command(VETSH, &["check", "sealed"], home).stderr(Stdio::null()).status()?.success();
    if !can_seal {
        println!("This machine cannot confine, so a section is left out.");
    }
    Ok(can_seal)
}

fn in_job(home: &Path, program: &str, code: &str) -> Result<Cost> {
    fs::write(home.join("job"), code)?;
    let path = format!("PATH={}/bin:/usr/bin:/bin", home.display());
    Cost::of(home, "env", &[&path, VETSH, "-c", program], "")
}

fn make_files(home: &Path, count: usize) -> Result<()> {
    for number in 0..count {
        let folder = home.join(format!("project/data/{}", number / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{number}.txt")), format!("{number}\n"))?;
    }
    Ok(())
}
