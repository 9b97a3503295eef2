//! The store: its size, its age, and what befalls it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::common::{Run, Sandbox, VETSH};
use crate::{assert_back, listed, prepare, project, snapshot, store_files};

const LARGE: usize = 5 << 20;

fn store_bytes(sandbox: &Sandbox) -> u64 {
    let files = store_files(sandbox).into_iter().map(|path| path.metadata().unwrap());
    HashMap::<u64, u64>::from_iter(files.map(|file| (file.ino(), file.len()))).values().sum()
}

fn journal(sandbox: &Sandbox) -> PathBuf {
    store_files(sandbox).into_iter().find(|path| path.extension().unwrap() == "journal").unwrap()
}

#[test]
fn it_is_private_and_doctor_reports_it() {
    let sandbox = project();
    sandbox.run(&["-c", "rm run.sh"]).exits(0);
    for path in [sandbox.state().join("undo"), journal(&sandbox)] {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
    }
    sandbox.run(&["doctor"]).prints("undo holds 1 of at most 8192 MiB");
}

#[test]
fn equal_contents_are_stored_once() {
    let sandbox = project();
    for _ in 0..4 {
        sandbox.write("data/big", vec![b'a'; 200_000]);
        sandbox.run(&["-c", ": > data/big"]).exits(0);
    }
    assert!((200_000..210_000).contains(&store_bytes(&sandbox)));
}

#[test]
fn the_oldest_saves_go_when_it_is_full_or_they_are_old() {
    let sandbox = project();
    sandbox.settings("undo.max_bytes = 500000");
    for round in 0..12 {
        sandbox.write(format!("data/{round}"), vec![round; 100_000]);
        sandbox.run(&["-c", &format!("rm data/{round}")]).exits(0);
        assert!(store_bytes(&sandbox) <= 500_000);
    }
    assert_eq!(listed(&sandbox)[0]["command"], "rm data/11");
    assert!(listed(&sandbox).len() > 2);
    let long_ago = SystemTime::now() - Duration::from_secs(15 * 24 * 60 * 60);
    for path in store_files(&sandbox).into_iter().chain([sandbox.state().join("undo/1/pruned")]) {
        File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    sandbox.run(&["-c", "rm run.sh"]).exits(0);
    assert_eq!(store_files(&sandbox).len(), 1);
}

#[test]
fn a_large_file_is_deleted_without_a_copy() {
    let sandbox = project();
    sandbox.write("data/big", vec![b'a'; LARGE]);
    let before = snapshot(&sandbox);
    sandbox.run(&["-c", "rm data/big"]).exits(0);
    // Where the file system clones, that takes the link's place. Either way the content was never read.
    assert!(fs::read_to_string(journal(&sandbox)).unwrap().contains("unread"));
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_back(&before, &sandbox, "rm");
}

#[test]
fn a_large_file_that_changes_after_its_save_is_never_restored_wrong() {
    let sandbox = project();
    sandbox.write("data/big", vec![b'a'; LARGE]);
    let before = snapshot(&sandbox);
    sandbox.run(&["-c", "echo x >> data/big; rm data/big"]).exits(0);
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_back(&before, &sandbox, "an append and a delete");

    sandbox.run(&["-c", "false && rm data/big"]).exits(1);
    prepare(&sandbox, "printf b | dd of=data/big conv=notrunc; touch -d '1 hour' data/big; rm data/big");
    let ran = sandbox.run(&["undo", "--yes"]);
    if ran.status.success() {
        assert_back(&before, &sandbox, "a clone");
    } else {
        ran.prints("changed in place after it was saved");
        assert!(!sandbox.exists("data/big"));
    }
}

/// A kill leaves some start of the journal, since it is only ever appended to.
#[test]
fn a_journal_that_is_cut_anywhere_gives_whole_files_or_none() {
    let sandbox = project();
    sandbox.run(&["-c", "rm run.sh src/new.py"]).exits(0);
    let (path, mut most) = (journal(&sandbox), 0);
    let whole = fs::read(&path).unwrap();
    for length in (0..whole.len()).step_by(23).chain(whole.len() - 5..=whole.len()) {
        fs::write(&path, &whole[..length]).unwrap();
        sandbox.run(&["undo", "--yes"]);
        let mut restored = 0;
        for (name, content) in [("run.sh", "echo hi\n"), ("src/new.py", "new\n")] {
            if sandbox.exists(name) {
                assert_eq!(sandbox.read(name), content);
                fs::remove_file(sandbox.project.join(name)).unwrap();
                restored += 1;
            }
        }
        most = restored.max(most);
    }
    assert_eq!(most, 2);
}

#[test]
fn damaged_content_is_not_restored() {
    let sandbox = project();
    sandbox.run(&["-c", "echo x > run.sh"]).exits(0);
    let path = journal(&sandbox);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("echo hi", "echo ho")).unwrap();
    sandbox.run(&["undo", "--yes"]).exits(1).prints("damaged");
    assert_eq!(sandbox.read("run.sh"), "x\n");
    assert!(snapshot(&sandbox).keys().all(|path| !path.to_string_lossy().contains("vetsh-undo")));
}

/// A limit on the size of files fails a write midway, as a full disk does.
#[test]
fn without_room_nothing_is_lost_by_a_command_or_by_an_undo() {
    let sandbox = project();
    let cramped = |arguments: &[&str]| {
        let limited = r#"trap '' XFSZ; ulimit -f 16; exec "$0" "$@""#;
        sandbox.command("/bin/bash").args(["-c", limited, VETSH]).args(arguments).ran()
    };
    for size in [20_000, 200_000] {
        sandbox.write("data/big", vec![b'a'; size]);
        let before = snapshot(&sandbox);
        cramped(&["-c", ": > data/big"]).exits(126).complains("cannot-save");
        assert_eq!(snapshot(&sandbox), before);
        sandbox.run(&["-c", "echo x > data/big"]).exits(0);
        let after = snapshot(&sandbox);
        cramped(&["undo", "--yes"]).exits(1);
        assert_eq!(snapshot(&sandbox), after);
        sandbox.run(&["undo", "--yes"]).exits(0);
        assert_eq!(snapshot(&sandbox), before);
    }
}

#[test]
fn agents_that_save_at_once_lose_nothing() {
    let sandbox = project();
    for agent in 0..12 {
        sandbox.write(format!("data/{agent}"), vec![b'a'; 100_000]);
        sandbox.write(format!("notes/{agent}"), agent.to_string());
    }
    let before = snapshot(&sandbox);
    let start = |agent| sandbox.vetsh(&["-c", &format!("rm notes/{agent}; : > data/{agent}")]).start();
    for running in Vec::from_iter((0..12).map(start)) {
        running.wait().exits(0);
    }
    for request in listed(&sandbox) {
        sandbox.run(&["undo", "--yes", request["id"].as_str().unwrap()]).exits(0);
    }
    assert_back(&before, &sandbox, "twelve agents");
}

#[test]
fn it_can_be_turned_off() {
    let sandbox = project();
    sandbox.settings("undo.enabled = false");
    sandbox.run(&["-c", "rm run.sh"]).exits(0);
    assert_eq!(store_files(&sandbox).len(), 0);
}
