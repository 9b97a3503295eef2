//! `vetsh report`.
#![cfg(test)]

mod common;

use std::fs;

use common::confining::can_seal;
use common::{Run, Sandbox, VETSH};
use serde_json::{Value, json};

const POLICY: &str = "
extends = ['unattended']
ask = [{ command = 'mark' }]
deny = [{ id = 'no-bad', starts_with = 'mark bad', reason = 'It is bad.' }]
";

fn night() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("night", POLICY);
    sandbox.settings("policy = 'night'");
    sandbox
}

fn run_all(sandbox: &Sandbox, commands: &[&str]) {
    for command in commands {
        sandbox.run(&["-c", command]);
    }
}

fn report(sandbox: &Sandbox) -> Value {
    sandbox.run(&["report", "--json"]).exits(0).json_lines().remove(0)
}

/// Types each undo command of a report that is made outside the project.
fn undo_all_from_home(sandbox: &Sandbox) {
    let report = sandbox.vetsh(&["report", "--json"]).current_dir(&sandbox.home).ran().json_lines().remove(0);
    for lost in report["files"].as_array().unwrap() {
        let command = format!("{} --yes", lost["undo"].as_str().unwrap().replacen("vetsh", VETSH, 1));
        sandbox.command("/bin/sh").args(["-c", &command]).current_dir(&sandbox.home).ran().exits(0);
    }
}

#[test]
fn it_tells_what_ran_what_waits_and_what_was_refused_by_whom() {
    let sandbox = night();
    sandbox.run(&["report"]).exits(0).prints("nothing has happened");
    run_all(&sandbox, &["echo a", "ls; echo b", "mark later", "mark later", "mark bad 1", "mark bad 1", "mark bad 2"]);
    sandbox.run(&["deny", sandbox.run(&["-c", "mark no"]).request_id(), "-m", "Use staging."]).exits(0);
    sandbox.answer_pending(&sandbox.run(&["-c", "mark yes"]), "y");
    sandbox.run(&["-c", "mark yes"]).exits(0);

    let report = report(&sandbox);
    let totals =
        json!({"ran": 3, "waiting": 1, "refused": 5, "stopped": 0, "deleted": 0, "overwritten": 0, "delegated": 0});
    assert_eq!(report["totals"], totals);
    assert_eq!((&report["waiting"][0]["request"], &report["waiting"][0]["count"]), (&json!("mark later"), &json!(2)));
    assert_eq!(report["ran"]["programs"][0], json!({"name": "echo", "count": 2}));
    let text = sandbox.run(&["report"]);
    text.prints("3 calls ran, 1 waiting, 5 refused.").prints(report["waiting"][0]["id"].as_str().unwrap());
    text.prints("3 denied by the policy: no-bad\n      mark bad 2").prints("It is bad.").prints("mark bad 1  (2 times");
    text.prints("1 denied by you\n      mark no").prints("Use staging.").prints("1 approved\n      mark yes");
}

#[test]
fn what_confined_code_was_kept_from_is_told_with_its_command() {
    if !can_seal() {
        return;
    }
    let sandbox = night();
    sandbox.stub("acme", "echo x >~/outside");
    sandbox.run(&["-c", "acme build"]).complains("vetsh: stopped");
    let text = sandbox.run(&["report"]);
    text.prints("1 stopped: outside-workspace\n      write ~/outside  by acme build");
    text.prints("1 ran sealed\n      acme build");
}

#[test]
fn each_lost_file_is_listed_once_and_its_command_brings_it_back_from_anywhere() {
    let sandbox = night();
    let odd = "it's $(mark x) é.txt";
    for file in ["edited", "same", "old/a", "old/b", "gone", odd, "-n"] {
        sandbox.write(file, "first\n");
    }
    run_all(&sandbox, &["echo 2 >edited", "echo 3 >edited", "echo 4 >edited", "echo 2 >same", "echo first >same"]);
    run_all(&sandbox, &["rm old/a old/b", "echo last >gone", "rm gone", r#"rm "it's \$(mark x) é.txt""#, "rm ./-n"]);
    let totals = report(&sandbox)["totals"].clone();
    assert_eq!([&totals["deleted"], &totals["overwritten"]], [5, 1]);
    sandbox
        .run(&["report"])
        .prints("old/a, old/b  by rm")
        .prints("edited  by echo 2 >edited  (3 times")
        .prints(" ./-n\n");

    undo_all_from_home(&sandbox);
    for file in ["edited", "same", "old/a", "old/b", odd, "-n"] {
        assert_eq!(sandbox.read(file), "first\n", "{file}");
    }
    assert_eq!(sandbox.read("gone"), "last\n");
    // That one is back as it last was, which is not as it was at the start.
    assert_eq!(report(&sandbox)["files"][0]["overwritten"], json!(["gone"]));
    undo_all_from_home(&sandbox);
    assert_eq!(report(&sandbox)["files"], json!([]));
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_period_leaves_out_what_came_before_it_but_not_what_still_waits() {
    let sandbox = night();
    sandbox.write("file", "first\n");
    run_all(&sandbox, &["echo second >file", "mark later", "mark bad"]);
    let since = jiff::Timestamp::now().to_string();
    sandbox.run(&["-c", "echo third >file"]).exits(0);
    sandbox
        .run(&["report", "--since", &since])
        .prints("1 call ran, 1 waiting, 1 file overwritten.")
        .prints("by echo third");
    sandbox.run(&["report", "--since", "0:00"]).exits(0).prints(" 00:00:");
    sandbox.run(&["report", "--since", "last night"]).exits(2).complains("such as 2h");
}

#[test]
fn a_long_night_makes_no_long_report_and_all_lists_everything() {
    let sandbox = night();
    for count in 0..40 {
        sandbox.write(format!("file-{count}"), "first\n");
        run_all(&sandbox, &[&format!("mark {count}"), &format!("mark bad {count}"), &format!("rm file-{count}")]);
    }
    let short = sandbox.run(&["report"]);
    assert!(short.prints("and 32 more").prints("--all").stdout.lines().count() < 50, "{}", short.stdout);
    let whole = sandbox.run(&["report", "--all"]);
    assert_eq!(whole.stdout.matches("vetsh undo ").count(), 40);
    assert_eq!(whole.stdout.matches("mark ").count(), 80);
}

#[test]
fn it_shows_no_secret_and_no_control_and_is_for_the_user() {
    let sandbox = night();
    sandbox.write("a\x1b[2J", "first\n");
    run_all(&sandbox, &["mark --password hunter2 '\x1b[2J'", "mark bad --password hunter2 '\x1b[2J'", "rm 'a\x1b[2J'"]);
    for flag in ["--all", "--json"] {
        let ran = sandbox.run(&["report", flag]);
        assert!(!ran.prints("[redacted]").stdout.contains("hunter2") && !ran.stdout.contains('\x1b'), "{ran:#?}");
    }
    undo_all_from_home(&sandbox);
    assert!(sandbox.exists("a\x1b[2J"));
    sandbox.vetsh(&["report"]).env("VETSH_ACTIVE", "1").ran().exits(1).complains("is for the user");

    fs::remove_dir_all(&sandbox.project).unwrap();
    sandbox.vetsh(&["report"]).current_dir(&sandbox.home).ran().exits(0).prints("1 waiting");
}
