//! Undo: what is saved, what `vetsh undo` brings back, and the store.
#![cfg(test)]

#[path = "../common/mod.rs"]
mod common;
mod property;
mod restoring;
mod saving;
mod store;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use common::{Run, Sandbox};
use serde_json::Value;

/// Each file and link of the project, with its mode and its content or target.
type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn snapshot(sandbox: &Sandbox) -> Snapshot {
    let mut files = Snapshot::new();
    for entry in walkdir::WalkDir::new(&sandbox.project).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let path = entry.unwrap().path().to_owned();
        let file = path.symlink_metadata().unwrap();
        if !file.is_dir() {
            let content = fs::read_link(&path).map(|target| target.into_os_string().into_vec());
            let content = content.or_else(|_| fs::read(&path)).unwrap();
            files.insert(path.strip_prefix(&sandbox.project).unwrap().into(), (file.mode(), content));
        }
    }
    files
}

#[track_caller]
fn assert_back(before: &Snapshot, sandbox: &Sandbox, context: &str) {
    let now = snapshot(sandbox);
    let lost = Vec::from_iter(before.iter().filter(|(path, file)| now.get(*path) != Some(file)).map(|(path, _)| path));
    assert!(lost.is_empty(), "{context} lost {lost:?}");
}

/// Runs a script in plain bash.
fn prepare(sandbox: &Sandbox, script: &str) {
    sandbox.command("/bin/bash").args(["-ec", script]).ran().exits(0);
}

/// A repository with committed, edited, untracked and ignored files.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n");
    prepare(
        &sandbox,
        "git init -q; mkdir -p src/deep notes data build; echo data > .gitignore
        echo old > src/main.py; echo clean > src/deep/util.py; echo config > build/tracked.js; git add .; git commit -qm one
        echo edited > src/main.py; echo new > src/new.py; echo draft > notes/draft.md; echo rows > data/a.csv
        echo 'echo hi' > run.sh; chmod 750 run.sh; ln -s notes/draft.md link; echo mine > build/tracked.js",
    );
    sandbox
}

/// An approver that keeps its question in `~/question`, runs `meanwhile`, and gives this decision.
fn answer_with(sandbox: &Sandbox, decision: &str, meanwhile: &str) {
    let read = r#"f=$(tee "$HOME/question" | sed 's/.*"fingerprint":"\([0-9a-f]*\)".*/\1/')"#;
    let reply = format!(r#"printf '{{"fingerprint":"%s","decision":"{decision}"}}\n' "$f""#);
    sandbox.stub("approver", &format!("{read}\n{meanwhile}\n{reply}"));
    sandbox.settings("approver = ['~/bin/approver']");
}

fn listed(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["undo", "--list", "--json"]).exits(0).json_lines()
}

fn store_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.state().join("undo/1")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some()).collect()
}
