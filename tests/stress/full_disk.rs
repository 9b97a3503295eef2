//! A full disk under vetsh's state folder. The disk is a small tmpfs in a mount namespace of the test's own.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::common::skip::{Lack, skip};
use super::common::{Ran, Running, VETSH};
use super::*;

const DISK_BYTES: usize = 1 << 20;

struct SmallDisk {
    sandbox: Sandbox,
    /// The process that keeps the namespace.
    keeper: u32,
    _running: Running,
}

impl SmallDisk {
    /// `None` if the test is skipped.
    fn new() -> Option<Self> {
        let sandbox = confining()?;
        fs::create_dir_all(sandbox.state()).unwrap();
        let script = format!(r#"mount -t tmpfs -o size={DISK_BYTES},mode=700 small "$0" && echo mounted && read -r _"#);
        let mut unshare = sandbox.command("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(sandbox.state()).stdin(Stdio::piped());
        let mut running = unshare.start();
        if BufReader::new(running.child().stdout.take().unwrap()).lines().next().is_none() {
            skip(Lack::KernelFeature("user namespaces that may mount"));
            return None;
        }
        Some(Self { sandbox, keeper: running.child().id(), _running: running })
    }

    fn run(&self, arguments: &[&str], code: &str) -> Ran {
        let mut nsenter = self.sandbox.command("nsenter");
        nsenter.args(["--user", "--mount", "--preserve-credentials", "--wd", "--target", &self.keeper.to_string()]);
        nsenter.arg(VETSH).args(arguments).env("CODE", code).ran()
    }

    /// A path in the state folder, as it can be reached from outside the namespace.
    fn path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/root{}/{name}", self.keeper, self.sandbox.state().display()).into()
    }

    /// Takes all the room but `left` bytes.
    fn fill_but(&self, left: u64) {
        let filler = self.path("filler");
        fs::write(&filler, vec![1; DISK_BYTES + 1]).unwrap_err();
        let file = fs::File::options().write(true).open(filler).unwrap();
        file.set_len(file.metadata().unwrap().len() - left).unwrap();
    }

    fn empty(&self) {
        fs::remove_file(self.path("filler")).unwrap();
    }
}

#[test]
fn what_does_not_fit_is_not_destroyed_and_all_works_again_once_there_is_room() {
    let Some(disk) = SmallDisk::new() else { return };
    let sandbox = &disk.sandbox;
    for size in [10_000, 100_000] {
        for (command, code) in [("rm data", ""), (": >data", ""), ("work", "rm data"), ("sealed", ": >data")] {
            let content = format!("{command}{code}").repeat(size / 7);
            sandbox.write("data", &content);
            for left in [0, 4096] {
                disk.fill_but(left);
                let ran = disk.run(&["-c", command], code);
                assert!(!ran.complains("cannot-save").complains("No space left").status.success(), "{ran:#?}");
                assert!(sandbox.read("data") == content, "{command} {code}");
            }
            disk.empty();
            disk.run(&["-c", command], code).exits(0);
            disk.run(&["undo", "--yes"], "").exits(0);
            assert!(sandbox.read("data") == content, "{command} {code}");
            fs::remove_dir_all(disk.path("undo")).unwrap();
        }
    }
    disk.run(&["log", "verify"], "").exits(0);
}

#[test]
fn when_the_disk_fills_midway_all_that_went_comes_back() {
    let Some(disk) = SmallDisk::new() else { return };
    let files = disk.sandbox.fill("notes", 500);
    disk.fill_but(40 << 10);
    disk.run(&["-c", "work"], "rm -r notes").exits(1).complains("cannot-save");
    let left = files.iter().filter(|file| disk.sandbox.exists(file)).count();
    assert!((1..files.len()).contains(&left), "{left}");
    disk.run(&["undo", "--yes"], "").exits(0);
    disk.sandbox.assert_intact(&files);
}

#[test]
fn work_that_destroys_nothing_goes_on() {
    let Some(disk) = SmallDisk::new() else { return };
    disk.fill_but(0);
    disk.run(&["-c", "work"], "echo 1 >new; echo 2 >new; cat new; rm new").exits(0).prints("2\n");
    disk.run(&["-c", "work"], "ship").complains("no-shipping");
    disk.run(&["doctor"], "").prints("No space left");
}

#[test]
fn saves_that_are_too_old_make_room() {
    let Some(disk) = SmallDisk::new() else { return };
    let files = disk.sandbox.fill("notes", 1);
    disk.sandbox.write("old", vec![1; 100_000]);
    disk.run(&["-c", "rm old"], "").exits(0);
    let long_ago = SystemTime::now() - Duration::from_secs(15 * 24 * 60 * 60);
    for file in fs::read_dir(disk.path("undo/1")).unwrap() {
        fs::File::open(file.unwrap().path()).unwrap().set_modified(long_ago).unwrap();
    }
    disk.fill_but(0);
    disk.run(&["-c", "rm notes/0/0.txt"], "").exits(0);
    disk.run(&["undo", "--yes"], "").exits(0);
    disk.sandbox.assert_intact(&files);
}
