//! Confinement and undo under load: nothing is lost, stuck or left running. `benches/growth/` measures what the load costs.
//!
//! The programs `work` and `sealed` run the bash code in the variable `CODE`, which no verdict sees. The code touches only
//! the test's scratch folder. `EXECS` and `FILES` in the environment make a run larger.
#![cfg(test)]
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod crowd;
mod full_disk;
mod size;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use common::confining::can_seal;
use common::{Run, Sandbox, eventually};
use nix::unistd::Pid;

const POLICY: &str = "
extends = ['standard']
allow = [{ command = 'work', confine = 'work' }, { command = 'sealed', confine = 'sealed' }]
deny = [{ id = 'no-shipping', command = 'ship' }]
";

/// `None` if the test is skipped.
fn confining() -> Option<Sandbox> {
    if !can_seal() {
        return None;
    }
    let sandbox = Sandbox::with_policy(POLICY);
    sandbox.stub("ship", "echo shipped");
    for name in ["work", "sealed"] {
        let path = sandbox.write(sandbox.home.join("bin").join(name), "#!/bin/bash\neval \"$CODE\"\n");
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    Some(sandbox)
}

impl Sandbox {
    /// The wrapper, about to run `program` with `code` in `CODE`.
    fn shell(&self, program: &str, code: &str) -> Command {
        let mut vetsh = self.vetsh(&["-c", program]);
        vetsh.env("CODE", code);
        vetsh
    }

    /// Waits for a file in which code has put a process's id.
    fn process_in(&self, file: &str) -> Pid {
        let read = || fs::read_to_string(self.project.join(file)).ok()?.strip_suffix('\n')?.parse().ok();
        Pid::from_raw(eventually(file, read))
    }

    /// Waits until no process has this sandbox's home folder in its environment.
    #[track_caller]
    fn wait_until_idle(&self) {
        let home = format!("HOME={}\0", self.home.display());
        let is_own = |process: fs::DirEntry| {
            fs::read(process.path().join("environ")).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&home))
        };
        eventually("every process to end", || (!fs::read_dir("/proc").unwrap().flatten().any(is_own)).then_some(()));
    }

    /// Takes back every request that lost something.
    #[track_caller]
    fn undo_all(&self) {
        for request in self.run(&["undo", "--list", "--json"]).exits(0).json_lines() {
            self.run(&["undo", "--yes", request["id"].as_str().unwrap()]).exits(0);
        }
    }

    /// Makes `count` files below `folder`, a hundred in each subfolder. Each holds its own name.
    fn fill(&self, folder: &str, count: usize) -> Vec<String> {
        let names = Vec::from_iter((0..count).map(|number| format!("{folder}/{}/{number}.txt", number / 100)));
        for name in &names {
            self.write(name, name);
        }
        names
    }

    #[track_caller]
    fn assert_intact(&self, names: &[String]) {
        let is_lost = |name: &&String| !fs::read_to_string(self.project.join(name)).is_ok_and(|text| text == **name);
        let lost = Vec::from_iter(names.iter().filter(is_lost));
        assert!(lost.is_empty(), "{} files are lost, such as {:?}", lost.len(), lost.first());
    }
}
