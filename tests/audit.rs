//! The log: what it holds, what it survives, and what `vetsh log` makes of it.
#![cfg(test)]

mod common;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use common::terminal::Terminal;
use common::{Ran, Run, Sandbox, VETSH};
use sha2::{Digest, Sha256};

fn under(policy: &str, sandbox: &Sandbox, command: &str) -> Ran {
    sandbox.vetsh(&["-c", command]).env("VETSH_POLICY", policy).ran()
}

fn allowed(sandbox: &Sandbox, command: &str) {
    under("allow-all", sandbox, command).exits(0);
}

fn log_lines(sandbox: &Sandbox) -> Vec<String> {
    sandbox.read(sandbox.state().join("audit.jsonl")).lines().map(String::from).collect()
}

fn rewrite_log(sandbox: &Sandbox, lines: &[String]) {
    sandbox.write(sandbox.state().join("audit.jsonl"), lines.join("\n") + "\n");
}

/// Gives every line a right hash again, as a forger would.
fn resealed(lines: &[String]) -> Vec<String> {
    let mut previous = "0".repeat(64);
    let reseal = |line: &String| {
        let body = format!(r#"{},"prev":"{previous}""#, line.rsplit_once(r#","prev":"#).unwrap().0);
        previous = hex::encode(Sha256::digest(&body));
        format!(r#"{body},"hash":"{previous}"}}"#)
    };
    lines.iter().map(reseal).collect()
}

#[test]
fn the_events_are_written_before_the_effect() {
    let sandbox = Sandbox::new();
    let command = "cat ~/.local/state/vetsh/audit.jsonl";
    let seen = under("allow-all", &sandbox, command).json_lines();
    let kinds: Vec<_> = seen.iter().map(|event| &event["event"]).collect();
    assert_eq!(kinds, ["tool.request", "approval.request", "approval.decision", "tool.dispatch"]);
    assert!(seen.iter().all(|event| event["version"] == 1 && event["call_id"] == seen[0]["call_id"]));
    let canonical = format!(r#"{{"arguments":{{"command":"{command}"}},"tool":"shell"}}"#);
    assert!(seen[1..].iter().all(|event| event["fingerprint"] == hex::encode(Sha256::digest(&canonical))));
    assert_eq!(seen[0]["workspace"], sandbox.project.to_str().unwrap());
    assert_eq!([&seen[1]["effect"], &seen[2]["outcome"], &seen[2]["source"]], ["allow", "allow", "policy"]);
}

#[test]
fn a_refusal_ends_in_a_result_and_no_dispatch() {
    for (policy, source) in [("deny-all", "policy"), ("standard", "fail-closed"), ("no-such-policy", "fail-closed")] {
        let sandbox = Sandbox::with_mark();
        under(policy, &sandbox, "mark a").exits(126);
        let events = sandbox.events();
        assert_eq!(events.len(), 4);
        assert_eq!([&events[2]["outcome"], &events[2]["source"]], ["deny", source]);
        assert_eq!([&events[3]["event"], &events[3]["error_type"]], ["tool.result", "ApprovalDenied"]);
    }
}

#[test]
fn with_the_setting_the_exit_status_is_logged() {
    let sandbox = Sandbox::new();
    sandbox.settings("log.exit_status = true");
    for (command, status) in [("exit 7", 7), ("kill -TERM $$", 143)] {
        under("allow-all", &sandbox, command);
        assert_eq!(sandbox.last_event("tool.result")["exit_status"], status);
    }
    sandbox.run(&["log"]).prints("exit 143)");
}

#[test]
fn all_state_is_private_whatever_the_umask() {
    let sandbox = Sandbox::with_mark();
    let ask = |word| sandbox.command("/bin/sh").args(["-c", r#"umask 0; "$0" -c "mark $1""#, VETSH, word]).ran();
    sandbox.answer_pending(&ask("a"), "y");
    ask("b");
    let listing = sandbox.command("find").arg(sandbox.state()).ran().stdout;
    assert_eq!(listing.lines().count(), 7, "{listing}");
    for path in listing.lines() {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn an_unwritable_log_blocks_only_if_it_is_required() {
    let sandbox = Sandbox::with_mark();
    sandbox.write(sandbox.state(), "a file in the folder's place");
    assert_eq!(under("allow-all", &sandbox, "mark a").exits(0).stderr, "");
    sandbox.settings("log.required = true");
    under("allow-all", &sandbox, "mark b").exits(126).complains("the settings require the log");
    assert_eq!(sandbox.marks(), ["a"]);
}

#[test]
fn a_write_that_runs_out_of_room_loses_no_earlier_record() {
    let sandbox = Sandbox::new();
    sandbox.settings("policy = 'allow-all'\nlog.required = true");
    allowed(&sandbox, "true");
    let before = log_lines(&sandbox);
    let line = format!(r#"ulimit -f 8; "$0" -c ': {}'"#, "x".repeat(10_000));
    sandbox.command("/bin/sh").args(["-c", &line, VETSH]).ran().exits(126).complains("cannot write");
    assert_eq!(log_lines(&sandbox), before);
    allowed(&sandbox, "true");
    sandbox.run(&["log", "verify"]).exits(0).prints("Dispatches: 2");
}

#[test]
fn a_line_torn_anywhere_loses_no_other_record() {
    for (lost, records) in [(1, 8), (2, 7), (70, 7), (200, 7)] {
        let sandbox = Sandbox::new();
        allowed(&sandbox, ": before");
        let whole = log_lines(&sandbox).join("\n") + "\n";
        sandbox.write(sandbox.state().join("audit.jsonl"), &whole.as_bytes()[..whole.len() - lost]);
        sandbox.run(&["log", "verify"]).exits(0);
        allowed(&sandbox, ": after");
        let verified = sandbox.run(&["log", "verify"]);
        verified.exits(0).prints(&format!("Records: {records}."));
        assert_eq!(verified.stdout.contains("audit.jsonl:4: an unfinished line"), records == 7);
        sandbox.run(&["log"]).prints(": before").prints(": after");
    }
}

#[test]
fn the_chain_runs_on_through_rotation_and_old_files_go() {
    let sandbox = Sandbox::new();
    sandbox.settings("[log]\nrotate_bytes = 1\nkeep = 2");
    (1..=5).for_each(|number| allowed(&sandbox, &format!(": {number}")));
    assert_eq!(sandbox.command("ls").arg(sandbox.state()).ran().stdout, "audit.3.jsonl\naudit.4.jsonl\naudit.jsonl\n");
    sandbox.run(&["log", "verify"]).exits(0).prints("Dispatches: 3");
    fs::remove_file(sandbox.state().join("audit.4.jsonl")).unwrap();
    sandbox.run(&["log", "verify"]).exits(1).prints("audit.jsonl:1: a record before this one is missing");
}

#[test]
fn verify_finds_edits_gaps_and_dispatches_that_nothing_allowed() {
    let sandbox = Sandbox::new();
    allowed(&sandbox, ": one");
    allowed(&sandbox, ": two");
    let lines = log_lines(&sandbox);
    let with = |index: usize, from: &str, to: &str| {
        let mut lines = lines.clone();
        lines[index] = lines[index].replace(from, to);
        lines
    };
    for (altered, fault) in [
        (with(0, ": one", ": uno"), ":1: this record was changed"),
        (with(7, "tool.dispatch", "tool.other"), ":8: this record was changed"),
        (with(3, "hash", "torn"), ":5: a record before this one is missing"),
        (lines[4..].to_vec(), ":1: a record before this one is missing"),
        ([&lines[..1], &lines[2..]].concat(), ":2: a record before this one is missing"),
        (resealed(&with(2, r#""outcome":"allow""#, r#""outcome":"deny""#)), ":4: this dispatch follows no allowing"),
        (resealed(&with(3, r#""fingerprint":""#, r#""fingerprint":"0"#)), ":4: this dispatch follows no allowing"),
        (resealed(&[&lines[..4], &lines[3..]].concat()), ":5: this dispatch follows no allowing"),
    ] {
        rewrite_log(&sandbox, &altered);
        sandbox.run(&["log", "verify"]).exits(1).prints(fault);
    }
    rewrite_log(&sandbox, &resealed(&with(0, r#""version":1"#, r#""version":2"#)));
    sandbox.run(&["log"]).exits(1).complains("needs a newer vetsh");
}

#[test]
fn a_head_kept_elsewhere_shows_that_the_end_was_cut_off() {
    let sandbox = Sandbox::new();
    sandbox.run(&["log", "verify"]).exits(0).prints("empty");
    allowed(&sandbox, ": one");
    let head = sandbox.last_event("tool.dispatch")["hash"].as_str().unwrap().to_owned();
    sandbox.run(&["log", "verify"]).prints(&head);
    allowed(&sandbox, ": two");
    sandbox.run(&["log", "verify", "--head", &head]).exits(0);
    rewrite_log(&sandbox, &log_lines(&sandbox)[..2]);
    sandbox.run(&["log", "verify", "--head", &head]).exits(1).prints("no record has the hash");
}

#[test]
fn following_prints_each_new_event_once_across_rotation() {
    let sandbox = Sandbox::new();
    sandbox.settings("log.rotate_bytes = 2000");
    allowed(&sandbox, ": 0");
    let follow = Terminal::start(&mut sandbox.vetsh(&["log", "--follow", "--json"]));
    let rows = Terminal::start(&mut sandbox.vetsh(&["log", "--follow"]));
    follow.until("tool.dispatch");
    rows.until(": 0");
    (1..=5).for_each(|number| allowed(&sandbox, &format!(": {number}")));
    assert_eq!(follow.until(": 5").matches("tool.request").count(), 5);
    assert_eq!(rows.until(": 5").matches("allowed").count(), 5);
}

#[test]
fn filters_choose_whole_calls_and_the_summary_counts_them() {
    let sandbox = Sandbox::with_policy(
        "default = 'ask'\n[[allow]]\nid = 'fine'\nstarts_with = 'true'\n[[deny]]\nid = 'no.false'\nstarts_with = 'false'",
    );
    for command in ["true One", "true two", "false", "uname"] {
        sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", command).ran();
    }
    let commands = |filter: &[&str]| {
        let events = sandbox.vetsh(&["log", "--json"]).args(filter).ran().exits(0).json_lines();
        let commands: Vec<_> = events.iter().filter_map(|event| event["arguments"]["command"].as_str()).collect();
        assert_eq!(events.len(), 4 * commands.len());
        commands.join(", ")
    };
    assert_eq!(commands(&["--verdict", "ask"]), "uname");
    assert_eq!(commands(&["--rule", "no.*"]), "false");
    assert_eq!(commands(&["--program", "true", "--since", "2h", "--cwd", "."]), "true One, true two");
    assert_eq!(commands(&["--contains", "oNE", "--tool", "shell"]), "true One");
    assert_eq!(commands(&["--session", "false"]), "false");
    assert_eq!(commands(&["--since", "2999-01-01"]) + &commands(&["--agent", "other"]), "");
    sandbox.run(&["log", "--since", "soon"]).exits(2).complains("such as 2h");
    sandbox.run(&["log", "-n", "1"]).prints("3 earlier").prints("refused").prints("uname");
    sandbox.run(&["log", "--summary"]).prints("Calls: 4").prints("2  allow").prints("2  fine").prints("2  true");
}

#[test]
fn a_call_that_cannot_be_judged_is_logged_as_refused_and_names_no_tool() {
    let sandbox = Sandbox::new();
    sandbox.run(&["-kc", "TOKEN=hunter2 mark"]).exits(126);
    sandbox.vetsh(&["hook", "codex"]).ran_with_input("{").exits(2);
    sandbox.vetsh(&["hook", "pi"]).ran_with_input(r#"{"tool": "bash", "arguments": {"cmd": "other"}}"#).exits(2);
    let log = sandbox.run(&["log", "--tool", "unjudged"]);
    assert_eq!(
        log.prints("TOKEN=[redacted] mark").prints("codex").prints("other").stdout.matches("refused").count(),
        3
    );
    sandbox.run(&["tools"]).prints("No tool has been called");
    sandbox.settings("polcy = 'standard'");
    sandbox.run(&["-c", "true"]).exits(126);
    assert!(sandbox.last_event("approval.decision")["reason"].as_str().unwrap().contains("polcy"));
    sandbox.run(&["log", "verify"]).exits(0);
}

/// Runs vetsh where no file can grow past 8 KiB, or 16 KiB under an `sh` that counts in larger blocks.
fn short_of_room(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.command("/bin/sh").args(["-c", &format!(r#"ulimit -f 16; "$0" {arguments}"#), VETSH]).ran()
}

/// Every file of the settings' folder, with its text.
fn stored_files(sandbox: &Sandbox) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(sandbox.config()).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().into(), sandbox.read(file.path()))).collect()
}

const EDITS: [&str; 9] = [
    "policy use permissive",
    "policy describe parent text",
    "policy duplicate parent copy",
    "policy rename parent other",
    "policy reset -y",
    "policy trust",
    "rule add deny --exact a",
    "rule add deny --exact a --policy child",
    "rule remove old --policy parent",
];

/// A sandbox in which each of [`EDITS`] has to write a file that holds `padding`.
fn editable(padding: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.settings(&format!("log.required = true\n# {padding}"));
    sandbox.policy("parent", &format!("# {padding}\n[[deny]]\nid = 'old'\nexact = 'b'\n"));
    sandbox.policy("child", &format!("extends = 'parent'\n# {padding}\n"));
    sandbox.write(sandbox.config().join("trusted.toml"), format!("version = 1\n[files]\n'/{padding}' = '0'\n"));
    sandbox.write(".vetsh.toml", "[[allow]]\nexact = 'a'\n");
    sandbox
}

#[test]
fn an_edit_that_finds_no_room_changes_nothing_and_is_not_logged() {
    for edit in EDITS {
        let sandbox = editable(&"x".repeat(20_000));
        let before = stored_files(&sandbox);
        short_of_room(&sandbox, edit).exits(1).complains("cannot write");
        assert!(stored_files(&sandbox) == before && sandbox.events().is_empty(), "{edit}");
        sandbox.run(&Vec::from_iter(edit.split(' '))).exits(0);
        sandbox.last_event("policy.change");
    }
}

#[test]
fn no_edit_is_made_while_a_required_log_is_full() {
    let sandbox = editable("");
    allowed(&sandbox, &format!(": {}", "x".repeat(20_000)));
    let before = stored_files(&sandbox);
    for edit in EDITS.into_iter().chain(["policy remove child", "policy new other"]) {
        short_of_room(&sandbox, edit).exits(1).complains("the settings require the log");
        assert_eq!(stored_files(&sandbox), before, "{edit}");
    }
}

#[test]
fn a_denial_that_finds_no_room_is_not_logged() {
    let sandbox = Sandbox::with_mark();
    let refusal = sandbox.run(&["-c", "mark a"]);
    let denial = format!("deny {} -m {}", refusal.request_id(), "x".repeat(20_000));
    short_of_room(&sandbox, &denial).exits(1).complains("cannot write");
    assert!(sandbox.events().iter().all(|event| event["event"] != "grant.create"));
}

#[test]
fn a_record_is_withdrawn_if_the_last_step_of_its_change_fails() {
    let sandbox = Sandbox::with_mark();
    let deny = || sandbox.run(&["deny", sandbox.run(&["-c", "mark a"]).request_id()]);
    deny().exits(0);
    // No file can be renamed over a folder.
    let denial = fs::read_dir(sandbox.state().join("grants")).unwrap().next().unwrap().unwrap().path();
    fs::remove_file(&denial).unwrap();
    fs::create_dir(&denial).unwrap();
    deny().exits(1).complains("cannot write");
    assert_eq!(sandbox.events().iter().filter(|event| event["event"] == "grant.create").count(), 1);
    allowed(&sandbox, "true");
    sandbox.run(&["log", "verify"]).exits(0);
}

#[test]
fn doctor_notices_a_log_that_opens_but_takes_no_record() {
    let sandbox = Sandbox::new();
    sandbox.run(&["setup", "claude"]).exits(0);
    allowed(&sandbox, "true");
    short_of_room(&sandbox, "doctor").exits(0);
    allowed(&sandbox, &format!(": {}", "x".repeat(20_000)));
    let before = log_lines(&sandbox);
    short_of_room(&sandbox, "doctor").exits(1).prints("audit.jsonl has no room for another record");
    sandbox.run(&["doctor"]).exits(0);
    assert_eq!(log_lines(&sandbox), before);

    let log = sandbox.state().join("audit.jsonl");
    fs::remove_file(&log).unwrap();
    symlink(if cfg!(target_os = "linux") { "/dev/full" } else { "/dev/null" }, &log).unwrap();
    sandbox.run(&["doctor"]).exits(1).prints("keeps no record");
}

#[test]
fn the_log_holds_no_value_of_a_secret_variable_and_no_raw_control() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.vetsh(&["-c", ": hunter2222 \u{9b}\u{202e}"]);
    command.env("VETSH_POLICY", "allow-all").env("SHOP_TOKEN", "hunter2222").ran().exits(0);
    assert!(log_lines(&sandbox)[0].contains(r": [redacted] \u009b\u202e"));
    sandbox.run(&["log", "verify"]).exits(0);
    sandbox.run(&["check", "--json", ": \u{202e}"]).prints(r"\u202e");
}

#[test]
fn a_refusal_forbids_other_ways_only_if_it_offers_none() {
    let sandbox = Sandbox::with_mark();
    under("deny-all", &sandbox, "mark a").exits(126).complains("another way");
    sandbox.policy("advising", "[[deny]]\nstarts_with = 'mark'\nreason = 'Use note instead.'");
    let refused = under("advising", &sandbox, "mark a");
    refused.exits(126).complains("Use note instead.").complains("Nothing was run. If this names a safer way, take it.");
}
