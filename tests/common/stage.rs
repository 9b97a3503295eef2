//! A sandbox in which bash finds no program but itself and stubs that record their arguments.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::skip::{Lack, skip};
use super::{Run, Sandbox};

pub struct Stage {
    pub sandbox: Sandbox,
    calls: PathBuf,
}

impl Stage {
    /// Skips the test where there is no bash 5, whose reading is the one that vetsh follows.
    pub fn new() -> Option<Self> {
        let is_recent = |bash: &&str| {
            Command::new(bash).args(["-c", "((BASH_VERSINFO >= 5))"]).status().is_ok_and(|status| status.success())
        };
        let Some(bash) = ["/bin/bash", "/opt/homebrew/bin/bash", "/usr/local/bin/bash"].into_iter().find(is_recent)
        else {
            skip(Lack::Tool("bash 5"));
            return None;
        };
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.home.join("bin")).unwrap();
        symlink(bash, sandbox.home.join("bin/bash")).unwrap();
        Some(Self { calls: sandbox.home.with_file_name("calls"), sandbox })
    }

    /// Adds a program that records its call, and then runs the `sh` text `after`.
    pub fn recorder(&self, name: &str, after: &str) {
        let record = format!(r#"printf '%s\0' "$#" {name} "$@" >>'{}'"#, self.calls.display());
        self.sandbox.stub(name, &format!("{record}\n{after}"));
    }

    /// A program whose PATH has only the stage's own folder.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("PATH", self.sandbox.home.join("bin")).env("LC_ALL", "C.UTF-8").env("FUNCNEST", "8");
        command
    }

    /// The words of each call that bash makes for `script`, background jobs included.
    pub fn calls_of(&self, script: &str) -> Vec<Vec<String>> {
        fs::write(&self.calls, "").unwrap();
        let mut bash = self.command(self.sandbox.home.join("bin/bash"));
        std::os::unix::process::CommandExt::arg0(&mut bash, "bash")
            .env("given", "p q")
            .args(["-c", "--", script])
            .ran();
        let log = String::from_utf8_lossy(&fs::read(&self.calls).unwrap()).into_owned();
        let mut fields = log.split_terminator('\0').map(String::from);
        let call = || {
            let count: usize = fields.next()?.parse().ok()?;
            Some(fields.by_ref().take(count + 1).collect())
        };
        std::iter::from_fn(call).collect()
    }
}
