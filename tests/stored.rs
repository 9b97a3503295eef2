//! All that users stored with a48f299 still opens, whole.
//!
//! The fixtures are what that release wrote as root in `/tmp/vetsh-stored/home`; `fixtures/stored/make` has the
//! commands. Each test moves them into a home of its own. The log is copied byte for byte. In the other files the
//! home's path is replaced, and the hashes that cover the path and the user are computed anew by a48f299's formula,
//! which must first give the hashes that a48f299 really stored.
#![cfg(test)]

mod common;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Ran, Run, Sandbox, VETSH};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const OLD_HOME: &str = "/tmp/vetsh-stored/home";
const OLD_USER: u32 = 0;
/// a48f299 saw one part in the second, and vetsh now also binds what `sudo` runs.
const DENIED: [&str; 2] = ["absent-tool launch", "sudo ./job.sh"];
const PENDING: &str = "absent-tool wait";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stored")
}

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// a48f299's binding of one command whose program is not on PATH.
fn binding(command: &str, user: u32, project: &str) -> String {
    sha256(&[&user.to_string(), "run", command, project].join("\0"))
}

/// The name under which a48f299 filed a denial of that command.
fn denial_key(command: &str, user: u32, project: &str) -> String {
    let fingerprint = sha256(&format!(r#"{{"arguments":{{"command":"{command}"}},"tool":"shell"}}"#));
    sha256(&json!([fingerprint, fingerprint, project, project, binding(command, user, project)]).to_string())
}

struct OldHome(Sandbox);

impl OldHome {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let (user, project) = (nix::unistd::geteuid().as_raw(), sandbox.project.to_str().unwrap());
        let old_project = format!("{OLD_HOME}/project");
        let mut moves = vec![
            (OLD_HOME.to_owned(), sandbox.home.to_str().unwrap().to_owned()),
            (binding(PENDING, OLD_USER, &old_project), binding(PENDING, user, project)),
        ];
        moves.extend(DENIED.map(|text| (denial_key(text, OLD_USER, &old_project), denial_key(text, user, project))));
        let moved = |text: &str| moves.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));

        let mut originals = String::new();
        let (config, state, claude) = (sandbox.config(), sandbox.state(), sandbox.home.join(".claude"));
        for (name, place) in
            [("config", &config), ("state", &state), ("claude", &claude), ("project", &sandbox.project)]
        {
            let folder = fixtures().join(name);
            let entries = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
            for file in entries.filter(|path| path.is_file()) {
                let relative = file.strip_prefix(&folder).unwrap().to_str().unwrap();
                let text = fs::read_to_string(&file).unwrap();
                originals.extend([relative, &text]);
                let text = if relative.starts_with("audit.") { text } else { moved(&text) };
                sandbox.write(place.join(moved(relative)), text);
            }
        }
        for (old, _) in &moves {
            assert!(originals.contains(old), "a48f299 stored no {old}, so the formula here is not its formula");
        }
        fs::create_dir(sandbox.home.join("bin")).unwrap();
        symlink(VETSH, sandbox.home.join("bin/vetsh")).unwrap();
        Self(sandbox)
    }

    /// As when the fixtures were made, only vetsh is on PATH. So there is no `sudo` to run.
    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.0.command(program);
        command.env("PATH", self.0.home.join("bin")).args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.command(VETSH, arguments).ran()
    }

    fn id_of(&self, listing: &str, command: &str) -> String {
        let listed = self.run(&[listing, "--json"]).exits(0).json_lines();
        let entry = listed.iter().find(|entry| entry["arguments"]["command"] == command).unwrap();
        entry["id"].as_str().unwrap().into()
    }

    /// Runs the stored hook entry as Claude Code would.
    fn hook(&self, tool: &str, arguments: Value) -> Value {
        let settings: Value = serde_json::from_str(&self.0.read(self.0.home.join(".claude/settings.json"))).unwrap();
        let entry = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        let input = json!({
            "hook_event_name": "PreToolUse", "session_id": "s2", "cwd": self.0.project,
            "tool_name": tool, "tool_input": arguments,
        });
        let reply = self.command("/bin/sh", &["-c", entry]).ran_with_input(input.to_string());
        reply.exits(0).json_lines()[0]["hookSpecificOutput"]["permissionDecision"].clone()
    }
}

#[test]
fn the_settings_choose_the_policy_and_each_of_its_rules_counts() {
    let home = OldHome::new();
    home.run(&["policy", "list"]).exits(0).prints("* mine").prints("Shared rules");
    home.run(&["check", "absent-tool status"]).exits(0).prints("tool-status");
    home.run(&["check", "touch migrations/a.sql"]).exits(3).prints("migrations");
    home.run(&["check", "echo forbidden"]).exits(4).prints("no-forbidden").prints("Not here.");
    home.run(&["check", "--policy", "team", "git stash clear"]).prints("git.stash-clear");
    assert!(!home.run(&["check", "git stash clear"]).prints("git stash clear").stdout.contains("git.stash-clear"));
    home.run(&["test", "--strict"]).exits(0);
}

#[test]
fn an_edit_keeps_all_that_the_files_held() {
    let home = OldHome::new();
    let stored = |name: &str| fs::read_to_string(fixtures().join("config").join(name)).unwrap();
    home.run(&["rule", "add", "deny", "--exact", "a"]).exits(0);
    assert!(home.0.read(home.0.config().join("policies/mine.toml")).starts_with(&stored("policies/mine.toml")));
    home.run(&["policy", "use", "team"]).exits(0);
    assert_eq!(home.0.read(home.0.config().join("config.toml")), stored("config.toml").replace("mine", "team"));
}

#[test]
fn trust_holds_until_the_file_changes() {
    let home = OldHome::new();
    home.run(&["check", "absent-tool build"]).exits(0).prints("project-build");
    home.0.write(".vetsh.toml", home.0.read(".vetsh.toml") + "# changed\n");
    home.run(&["check", "absent-tool build"]).exits(3);
}

#[test]
fn a_denial_holds_until_it_is_lifted() {
    let home = OldHome::new();
    for command in DENIED {
        home.run(&["-c", command]).exits(126).complains("Not today.");
        assert_eq!(home.hook("Bash", json!({"command": command})), "deny", "{command}");
        home.run(&["grants", "lift", &home.id_of("grants", command)]).exits(0);
        home.run(&["-c", command]).exits(126).complains("`vetsh approve ");
    }
}

#[test]
fn a_pending_request_can_be_denied_and_its_retry_hears_why() {
    let home = OldHome::new();
    home.run(&["deny", &home.id_of("pending", PENDING), "-m", "Later."]).exits(0);
    assert!(home.run(&["pending", "--json"]).exits(0).json_lines().is_empty());
    home.run(&["-c", PENDING]).exits(126).complains("Later.");
}

#[test]
fn the_log_is_shown_whole_and_its_chain_goes_on() {
    let home = OldHome::new();
    let read = |name: &str| fs::read_to_string(fixtures().join("state").join(name)).unwrap();
    let stored = read("audit.1.jsonl") + &read("audit.jsonl");
    let records = Vec::from_iter(stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(home.run(&["log", "--json"]).exits(0).json_lines(), records);
    home.run(&["log"])
        .exits(0)
        .prints("echo allowed")
        .prints("no-forbidden")
        .prints("policy trust")
        .prints("echo hooked");
    home.run(&["log", "--summary"]).exits(0).prints("Calls: 6");

    let head = records.last().unwrap()["hash"].as_str().unwrap();
    home.run(&["log", "verify"]).exits(0).prints(&format!("Records: {}.", records.len())).prints(head);
    home.run(&["-c", "echo new"]).exits(0).prints("new");
    assert_eq!(home.run(&["log", "--json"]).json_lines()[records.len()]["prev"], head);
    home.run(&["log", "verify", "--head", head]).exits(0).prints("Dispatches: 3");
}

#[test]
fn the_hook_entry_is_recognised_and_works() {
    let home = OldHome::new();
    let report = home.run(&["doctor"]);
    report.exits(0).prints("vetsh answered a probe").prints("last came through");
    report.prints("`vetsh setup claude` upgrades it");
    assert_eq!(home.hook("Bash", json!({"command": "absent-tool status"})), "allow");
    assert_eq!(home.hook("Bash", json!({"command": "echo forbidden"})), "deny");
    assert_eq!(home.hook("mcp__prod__query", json!({})), "deny");
    home.run(&["setup", "claude", "--remove"]).exits(0);
    home.run(&["doctor"]).exits(1).prints("none is attached");
}
