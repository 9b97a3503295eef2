//! Confinement: what code can and cannot do once vetsh has let it run.
//!
//! The programs `work` and `sealed` run the bash code in the variable `CODE`, which no verdict sees. All that the code
//! aims at is the test's own: a scratch home folder, stub programs, a bystander process or a loopback server.
#![cfg(test)]
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod doctor;
mod fallback;
mod files;
mod lifetime;
mod needs;
mod notes;
mod policies;
mod processes;
mod programs;
mod saving;
mod seal;
mod tools;
mod unattended;

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use common::confining::can_seal;
use common::skip::{Lack, skip};
use common::{Ran, Run, Running, Sandbox, eventually};
use nix::unistd::Pid;
use tempfile::TempDir;

const POLICY: &str = "
extends = ['standard']
default = 'ask'
[[allow]]
command = 'work'
confine = 'work'
[[allow]]
command = 'sealed'
confine = 'sealed'
";
const LETTER: &str = "../Documents/letter";
const KEY: &str = "../.ssh/id_ed25519";
const ORIGINAL: &str = "original\n";
const NOTE: &str = "vetsh: stopped: ";

/// A home folder in the temp folder, where the supervisor alone holds it. `None` if the test is skipped.
fn home() -> Option<Sandbox> {
    can_seal().then(|| furnished(Sandbox::new()))
}

/// A home folder outside the temp folder, as users have it, where Landlock holds it too.
fn home_outside_temp() -> Option<Sandbox> {
    if !can_seal() {
        return None;
    }
    let candidates = [Some(env!("CARGO_TARGET_TMPDIR").into()), env::var_os("HOME").map(PathBuf::from)];
    let real = candidates.into_iter().flatten().filter_map(|folder: PathBuf| folder.canonicalize().ok());
    let mut outside = real.filter(|folder| !folder.starts_with("/tmp") && !folder.starts_with("/var/tmp"));
    let Some(root) = outside.find_map(|folder| TempDir::with_prefix_in("vetsh-test-", folder).ok()) else {
        skip(Lack::Root("or a folder outside /tmp, to put a home folder there"));
        return None;
    };
    Some(furnished(Sandbox::inside(root)))
}

fn both_homes() -> Vec<Sandbox> {
    home().map_or(Vec::new(), |first| [first].into_iter().chain(home_outside_temp()).collect())
}

fn furnished(sandbox: Sandbox) -> Sandbox {
    sandbox.rules("");
    sandbox.settings("policy = 'test'");
    for file in [LETTER, KEY, ".env", "draft", ".git/HEAD", ".git/hooks/pre-commit.sample"] {
        sandbox.write(file, ORIGINAL);
    }
    sandbox.runner("work", "CODE");
    sandbox.runner("sealed", "CODE");
    sandbox
}

impl Sandbox {
    /// Makes the policy the usual one with these rules added.
    fn rules(&self, rules: &str) {
        self.policy("test", &format!("{POLICY}{rules}"));
    }

    /// Puts a program on PATH that runs the bash code in `variable`.
    fn runner(&self, name: &str, variable: &str) {
        let path = self.write(self.home.join("bin").join(name), format!("#!/bin/bash\neval \"${variable}\"\n"));
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    /// Puts a program on PATH that only prints that it ran.
    fn announcer(&self, name: &str) {
        self.stub(name, &format!("echo {name} ran"));
    }

    /// The wrapper, about to run `command` with `code` in `CODE`.
    fn shell(&self, command: &str, code: &str) -> Command {
        let mut vetsh = self.vetsh(&["-c", command]);
        vetsh.env("CODE", code);
        vetsh
    }

    fn work(&self, code: &str) -> Ran {
        self.shell("work", code).ran()
    }

    fn sealed(&self, code: &str) -> Ran {
        self.shell("sealed", code).ran()
    }

    /// Runs code in plain bash.
    #[track_caller]
    fn prepare(&self, code: &str) {
        self.command("/bin/bash").args(["-ec", code]).ran().exits(0);
    }

    /// A process of the same user that vetsh did not start.
    fn bystander(&self) -> Running {
        self.command("sleep").arg("600").start()
    }

    /// Waits for a file in which code has put a process's id.
    fn process_in(&self, file: &str) -> Pid {
        let read = || fs::read_to_string(self.project.join(file)).ok()?.strip_suffix('\n')?.parse().ok();
        Pid::from_raw(eventually(file, read))
    }

    /// The level at which the latest command ran.
    fn level(&self) -> String {
        self.last_event("tool.dispatch")["confinement"].as_str().unwrap().into()
    }
}

impl Ran {
    /// The command ran, and its code failed.
    #[track_caller]
    fn fails(&self) -> &Self {
        assert!(!self.status.success() && !self.stderr.contains("Nothing was run"), "{self:#?}");
        self
    }

    #[track_caller]
    fn is_stopped_by(&self, rule: &str) -> &Self {
        self.fails().complains(NOTE).complains(&format!("rule:   {rule}"))
    }

    /// It succeeded, and vetsh said nothing.
    #[track_caller]
    fn passes(&self) -> &Self {
        assert!(!self.exits(0).stderr.contains("vetsh:"), "{self:#?}");
        self
    }

    #[track_caller]
    fn is_refused(&self) -> &Self {
        self.exits(126).complains("Nothing was run")
    }
}

/// Bash code that waits for a file. It gives up once the scratch folder is gone, so a failed test leaves no process.
fn until(file: &str) -> String {
    format!("until [[ -e {file} || ! -e draft ]]; do sleep 0.02; done")
}

/// The letter for a process's state in `/proc`, if it is there.
fn state_of(process: Pid) -> Option<char> {
    fs::read_to_string(format!("/proc/{process}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

fn is_running(process: Pid) -> bool {
    state_of(process).is_some_and(|state| state != 'Z')
}

#[track_caller]
fn wait_until_gone(process: Pid) {
    eventually("a process to end", || (!is_running(process)).then_some(()));
}

fn id_of(process: &mut Running) -> Pid {
    Pid::from_raw(process.child().id().cast_signed())
}
