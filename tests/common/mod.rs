//! A scratch home folder and workspace in which tests run the built vetsh.
#![allow(dead_code, clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

pub mod confining;
pub mod questions;
pub mod skip;
pub mod stage;
pub mod terminal;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const VETSH: &str = env!("CARGO_BIN_EXE_vetsh");

/// `home` holds the workspace `project`, and `bin`, which is first on PATH.
pub struct Sandbox {
    _root: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

/// A process that has ended.
#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// A process that is killed if the test ends first.
pub struct Running(Option<Child>);

impl Sandbox {
    pub fn new() -> Self {
        Self::inside(TempDir::new().unwrap())
    }

    pub fn inside(root: TempDir) -> Self {
        let home = root.path().canonicalize().unwrap().join("home");
        let project = home.join("project");
        fs::create_dir_all(project.join(".git")).unwrap();
        Self { _root: root, home, project }
    }

    /// A sandbox whose active policy, `test`, has this text.
    pub fn with_policy(text: &str) -> Self {
        let sandbox = Self::new();
        sandbox.policy("test", text);
        sandbox.settings("policy = 'test'\n");
        sandbox
    }

    /// A sandbox with the program `mark`, which no rule knows. It notes its arguments for [`Self::marks`].
    pub fn with_mark() -> Self {
        let sandbox = Self::new();
        sandbox.stub("mark", r#"echo "$*" >>"$HOME/marks""#);
        sandbox
    }

    /// The arguments of each run of `mark`.
    pub fn marks(&self) -> Vec<String> {
        fs::read_to_string(self.home.join("marks")).unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn policy(&self, name: &str, text: &str) -> PathBuf {
        self.write(self.config().join(format!("policies/{name}.toml")), text)
    }

    /// Adds lines to config.toml.
    pub fn settings(&self, lines: &str) {
        let path = self.config().join("config.toml");
        self.write(&path, fs::read_to_string(&path).unwrap_or_default() + lines + "\n");
    }

    pub fn config(&self) -> PathBuf {
        self.home.join(".config/vetsh")
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/state/vetsh")
    }

    /// Writes a file, with its folders. A relative path is in the project, as for `read` and `exists`.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project.join(path).exists()
    }

    /// Puts a program on PATH whose body is this `sh` script.
    pub fn stub(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(self.home.join("bin").join(name), format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// A program that starts in the project, with none of the tester's environment.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", &self.home).env("PATH", format!("{}/bin:/usr/bin:/bin", self.home.display()));
        // With this set for `cargo test`, every test runs as it would on an older kernel.
        command.envs(std::env::vars_os().filter(|(name, _)| name == confining::ABI_CAP));
        command.current_dir(&self.project).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn vetsh(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(VETSH);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.vetsh(arguments).ran()
    }

    /// The events in the current log file.
    pub fn events(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.state().join("audit.jsonl")).unwrap_or_default();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The latest event of this kind.
    pub fn last_event(&self, kind: &str) -> Value {
        self.events().into_iter().rfind(|event| event["event"] == kind).unwrap_or_else(|| panic!("no {kind} event"))
    }
}

pub trait Run {
    fn ran(&mut self) -> Ran;
    fn ran_with_input(&mut self, input: impl AsRef<[u8]>) -> Ran;
    fn start(&mut self) -> Running;
}

impl Run for Command {
    fn ran(&mut self) -> Ran {
        self.start().wait()
    }

    fn ran_with_input(&mut self, input: impl AsRef<[u8]>) -> Ran {
        let mut running = self.stdin(Stdio::piped()).start();
        let (mut stdin, input) = (running.child().stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        running.wait()
    }

    fn start(&mut self) -> Running {
        Running(Some(self.spawn().unwrap()))
    }
}

impl Running {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn wait(mut self) -> Ran {
        let Output { status, stdout, stderr } = self.0.take().unwrap().wait_with_output().unwrap();
        Ran { status, stdout: String::from_utf8_lossy(&stdout).into(), stderr: String::from_utf8_lossy(&stderr).into() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = (child.kill(), child.wait());
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}: {self:#?}");
        self
    }

    /// Standard output as JSON Lines.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Waits until `look` finds something. The limit only ends a test that has already failed.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let limit = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < limit, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
