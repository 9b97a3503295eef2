//! Asking a running watcher, and all that can go wrong on the way.
#![cfg(test)]

mod common;

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::net::UnixStream;

use common::skip::{Lack, skip};
use common::terminal::Terminal;
use common::{Run, Running, Sandbox, VETSH, eventually};
use serde_json::json;
use sha2::{Digest, Sha256};

fn asking(sandbox: &Sandbox, command: &str) -> Running {
    sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", "one").start()
}

#[test]
fn a_request_is_shown_whole_and_runs_only_once_approved() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let long = "x".repeat(5000);
    let asker = asking(&sandbox, &format!("mark {long} \\\n  end"));
    let shown = watch.until("l = later: ");
    for detail in
        ["\x07", &format!("| mark {long} \\"), "|   end", sandbox.project.to_str().unwrap(), "default-ask", " left"]
    {
        assert!(shown.contains(detail), "{detail} in {shown}");
    }
    assert_eq!(sandbox.events().last().unwrap()["event"], "approval.request");
    assert!(sandbox.marks().is_empty());

    watch.type_line("y");
    assert_eq!(asker.wait().exits(0).stderr, "");
    assert_eq!(sandbox.marks(), [format!("{long} end")]);
    let decision = sandbox.last_event("approval.decision");
    assert_eq!([&decision["source"], &decision["grant_scope"]], ["watch", "once"]);
    sandbox.run(&["pending"]).prints("Nothing is pending");
    sandbox.run(&["grants"]).prints("none");
}

#[test]
fn enter_alone_and_lines_typed_ahead_answer_nothing() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let (first, second) = (asking(&sandbox, "mark 1"), asking(&sandbox, "mark 2"));
    watch.answer("");
    watch.answer("n\ny");
    watch.answer("n");
    first.wait().exits(126);
    second.wait().exits(126);
    assert!(sandbox.marks().is_empty());
}

#[test]
fn control_characters_are_escaped_and_secrets_masked_wherever_a_request_goes() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark '\x1b[2K\r\u{202e}' --token hunter2");
    let shown = watch.until("l = later: ");
    let pending = [sandbox.run(&["pending"]).stdout, sandbox.run(&["pending", "--json"]).stdout].concat();
    watch.type_line("n");
    let later = [asker.wait().stderr, sandbox.run(&["grants"]).stdout, sandbox.run(&["log"]).stdout];
    for text in later.iter().chain([&shown]) {
        assert!(text.contains(r"\u{1b}[2K\r\u{202e}' --token [redacted]"), "{text}");
        assert!(!text.contains("hunter2") && !text.contains(['\x1b', '\u{202e}']), "{text}");
    }
    assert!(pending.contains("[redacted]") && !pending.contains("hunter2"));
    sandbox.command("grep").args(["-r", "hunter2"]).arg(sandbox.state()).ran().exits(1);
}

#[test]
fn a_secret_with_spaces_or_shell_syntax_in_it_is_masked_in_the_parts_too() {
    let sandbox = Sandbox::with_mark();
    let refusal = sandbox.run(&["-c", "mark --password='hunter2 hunter2' --token 'hunter2;$hunter2' >\"$UNSET\""]);
    assert!(!refusal.exits(126).stderr.contains("hunter2"));
    sandbox.command("grep").args(["-r", "hunter2"]).arg(sandbox.state()).ran().exits(1);
}

#[test]
fn a_denial_reaches_the_agent_with_its_message_and_is_not_asked_again() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.answer("m");
    watch.until("Message to the agent: ");
    watch.type_line("use staging");
    asker.wait().exits(126).complains("denied").complains("use staging");

    asking(&sandbox, "mark a").wait().exits(126).complains("use staging").complains("vetsh grants lift");
    assert_eq!(sandbox.last_event("approval.decision")["source"], "grant");
    sandbox.run(&["grants", "lift", "--all"]).exits(0);
    let asker = asking(&sandbox, "mark a");
    watch.answer("y");
    asker.wait().exits(0);
}

#[test]
fn a_session_answer_also_frees_the_same_request_that_already_waits() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let askers = [asking(&sandbox, "mark a"), asking(&sandbox, "mark a")];
    watch.answer("s");
    for asker in askers {
        asker.wait().exits(0);
    }
    assert_eq!(sandbox.marks(), ["a", "a"]);
}

#[test]
fn always_frees_the_waiting_requests_that_its_rule_covers_and_the_rest_are_asked_anew() {
    let sandbox = Sandbox::with_mark();
    sandbox.stub("other", "mark other");
    let watch = sandbox.watch();
    let first = asking(&sandbox, "mark a");
    watch.until("l = later: ");
    let (covered, other) = (asking(&sandbox, "true; mark a"), asking(&sandbox, "other"));
    let revisions = || -> Vec<_> {
        sandbox.run(&["pending", "--json"]).json_lines().iter().map(|asked| asked["policy_revision"].clone()).collect()
    };
    let before = eventually("all three to wait", || Some(revisions()).filter(|waiting| waiting.len() == 3));
    watch.type_line("a");
    assert!(watch.until("Save? ").contains("[[allow]]"));
    watch.type_line("y");
    first.wait().exits(0);
    covered.wait().exits(0);
    eventually("the new question", || revisions().pop().filter(|revision| *revision != before[0]));
    watch.until("(policy my-standard)");
    watch.answer("y");
    other.wait().exits(0);
}

#[test]
fn always_allows_exactly_the_task_whose_recipe_asked() {
    let sandbox = Sandbox::new();
    sandbox.stub("make", "echo made");
    sandbox.write("Makefile", "sync:\n\tgit push origin topic\n");
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "make sync");
    watch.until("l = later: ");
    watch.type_line("a");
    assert!(watch.until("Save? ").contains("exact = \"make sync\""));
    watch.type_line("y");
    asker.wait().exits(0).prints("made\n");
    asking(&sandbox, "make sync").wait().exits(0).prints("made\n");
}

#[test]
fn always_says_why_it_saves_no_rule() {
    let sandbox = Sandbox::with_policy("default = 'ask'\n[[ask]]\nid = 'careful'\nstarts_with = 'uname'");
    let watch = sandbox.watch();
    for (command, cause) in
        [("uname", "The rule careful decides"), ("sh --token hunter2", "rule"), ("$UNSET", "does not show")]
    {
        let asker = asking(&sandbox, command);
        watch.answer("a");
        let said = watch.answer("n");
        assert!(said.contains(cause) && !said.contains("hunter2") && !said.contains("[[allow]]"), "{said}");
        asker.wait().exits(126);
    }
}

#[test]
fn one_approval_runs_one_of_two_identical_requests() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let askers = [asking(&sandbox, "mark a"), asking(&sandbox, "mark a")];
    watch.answer("y");
    eventually("the approved run", || sandbox.marks().pop());
    watch.answer("n");
    let mut statuses = askers.map(|asker| asker.wait().status.code());
    statuses.sort();
    assert_eq!((statuses, sandbox.marks().len()), ([Some(0), Some(126)], 1));
}

#[test]
fn a_killed_watcher_refuses_and_leaves_a_stale_socket_that_harms_nobody() {
    let sandbox = Sandbox::with_mark();
    let mut watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.until("l = later: ");
    watch.process.child().kill().unwrap();
    watch.process.wait();
    asker.wait().exits(126).complains("ended before it answered").complains("vetsh approve");

    assert!(sandbox.state().join("run/watch.sock").exists());
    asking(&sandbox, "mark a").wait().exits(126).complains("no `vetsh watch` is running");
    assert!(sandbox.watch().until("l = later: ").contains("Pending request"));
    assert!(sandbox.marks().is_empty());
}

#[test]
fn an_answer_for_a_killed_asker_is_a_grant_for_the_retry() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.until("l = later: ");
    drop(asker);
    watch.type_line("y");
    watch.until("retry it unchanged");
    assert!(sandbox.marks().is_empty());
    asking(&sandbox, "mark a").wait().exits(0);
    assert_eq!(sandbox.last_event("approval.decision")["source"], "grant");
}

#[test]
fn the_wait_ends_when_the_agent_has_gone() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let mut agent = sandbox.command("/bin/sh").args(["-c", r#""$0" -c 'mark a'; true"#, VETSH]).start();
    watch.until("l = later: ");
    agent.child().kill().unwrap();
    agent.wait().complains("the agent has gone");
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_timeout_refuses_and_a_later_answer_serves_the_retry() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("timeouts.answer_seconds = 1");
    let watch = sandbox.watch();
    asking(&sandbox, "mark a").wait().exits(126).complains("no answer came in time");
    watch.answer("y");
    watch.until("retry it unchanged");
    asking(&sandbox, "mark a").wait().exits(0);
    assert_eq!(sandbox.marks(), ["a"]);
}

#[test]
fn a_denial_from_another_terminal_ends_the_wait() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.until("l = later: ");
    let question = sandbox.run(&["pending", "--json"]).json_lines().remove(0);
    sandbox.run(&["deny", question["id"].as_str().unwrap(), "-m", "not today"]).exits(0);
    asker.wait().exits(126).complains("not today");
    watch.until("answered elsewhere");
}

#[test]
fn a_second_watcher_is_turned_away_and_the_first_goes_on() {
    let sandbox = Sandbox::with_mark();
    let first = sandbox.watch();
    let second = Terminal::start(&mut sandbox.vetsh(&["watch", "--plain"]));
    second.until("another `vetsh watch` is running");
    second.process.wait().exits(1);
    let asker = asking(&sandbox, "mark a");
    first.answer("y");
    asker.wait().exits(0);
}

#[test]
fn a_socket_folder_that_others_control_is_used_by_neither_side() {
    let sandbox = Sandbox::with_mark();
    let _watch = sandbox.watch();
    let folder = sandbox.state().join("run");
    let assert_shunned = |cause: &str| {
        asking(&sandbox, "mark a").wait().exits(126).complains(cause);
        Terminal::start(&mut sandbox.vetsh(&["watch", "--plain"])).until(cause);
    };
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    assert_shunned("is open to other users");
    fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
    match chown(&folder, Some(54321), None) {
        Ok(()) => assert_shunned("belongs to another user"),
        Err(_) => skip(Lack::Root("to give a folder away in its last step")),
    }
}

#[test]
fn nothing_sent_to_the_socket_approves() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.until("l = later: ");
    let question = sandbox.run(&["pending", "--json"]).json_lines().remove(0);
    let reply = json!({"fingerprint": question["fingerprint"], "decision": "allow"});
    let mut stream = UnixStream::connect(sandbox.state().join("run/watch.sock")).unwrap();
    writeln!(stream, "{reply}").unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    watch.type_line("n");
    asker.wait().exits(126);
}

#[test]
fn a_question_that_shows_another_command_wins_no_grant() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("approver = 'none'");
    asking(&sandbox, "mark a").wait().exits(126);
    let mut forged = sandbox.run(&["pending", "--json"]).json_lines().remove(0);
    forged["arguments"]["command"] = "ls".into();
    let watch = sandbox.watch();
    watch.answer("l");
    forged["asked"] = forged["deadline"].clone();
    let mut stream = UnixStream::connect(sandbox.state().join("run/watch.sock")).unwrap();
    writeln!(stream, "{forged}").unwrap();
    assert!(watch.answer("s").contains("| ls"));
    watch.until("Approved");
    asking(&sandbox, "mark a").wait().exits(126);
}

#[test]
fn a_watcher_can_approve_although_nothing_can_be_stored() {
    let sandbox = Sandbox::with_mark();
    for folder in ["pending", "grants", "audit.jsonl/x"] {
        sandbox.write(sandbox.state().join(folder), "in the way");
    }
    asking(&sandbox, "mark a").wait().exits(126).complains("nor can it be kept for later");
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.answer("s");
    watch.until("for this call alone");
    asker.wait().exits(0);
}

#[test]
fn a_state_folder_with_a_long_path_still_has_a_socket() {
    let sandbox = Sandbox::with_mark();
    let state = sandbox.home.join("deep".repeat(40));
    let watch = Terminal::start(sandbox.vetsh(&["watch", "--plain"]).env("XDG_STATE_HOME", &state));
    watch.until("Watching");
    let asker = sandbox.vetsh(&["-c", "mark a"]).env("XDG_STATE_HOME", &state).start();
    watch.answer("y");
    asker.wait().exits(0);
    watch.type_line("\x04");
    watch.process.wait().exits(0);
    let hash = hex::encode(Sha256::digest(state.join("vetsh/run").to_str().unwrap()));
    fs::remove_dir(format!("/tmp/vetsh-{}-{hash:.16}", nix::unistd::geteuid())).unwrap();
}

#[test]
fn answering_needs_a_terminal_and_is_refused_under_a_command_that_was_let_through() {
    let sandbox = Sandbox::with_mark();
    let refusal = sandbox.run(&["-c", "mark a"]);
    let id = refusal.request_id();
    sandbox.vetsh(&["approve", id]).ran_with_input("y\n").exits(1).complains("needs a terminal");
    sandbox.vetsh(&["watch"]).ran_with_input("y\n").exits(1).complains("needs a terminal");
    for words in ["watch", "pending", &format!("approve {id}"), &format!("deny {id}"), "grants lift --all"] {
        let mut command = sandbox.vetsh(&["-c", &format!("'{VETSH}' {words}")]);
        let terminal = Terminal::start(command.env("VETSH_POLICY", "allow-all"));
        terminal.until("cannot run under a command that vetsh let through");
        terminal.process.wait().exits(1);
    }
    sandbox.run(&["pending"]).prints(id);
}

#[test]
fn a_secret_stays_masked_where_a_variable_has_carried_it() {
    let sandbox = Sandbox::with_mark();
    let command = "API_TOKEN=hunter2; mark \"$API_TOKEN\" https://$API_TOKEN.test --password 'correct horse'";
    let runs = [&["-c", command][..], &["pending"], &["check", command], &["check", "--json", command]];
    for ran in runs.map(|arguments| sandbox.run(arguments)) {
        let text = ran.stdout + &ran.stderr;
        assert!(text.contains("[redacted]") && !text.contains("hunter2") && !text.contains("horse"), "{text}");
    }
    sandbox.run(&["-c", "API_TOKEN=hunter2; mark $API_TOKEN"]).exits(126);
    sandbox.command("grep").args(["-rE", "hunter2|horse"]).arg(sandbox.state()).ran().exits(1);
}

#[test]
fn a_program_or_file_is_shown_although_a_secrets_name_leads_to_it() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["-c", "TOKEN=mark22; $TOKEN a >../$TOKEN"]).exits(126);
    sandbox.run(&["pending"]).prints("run mark22 a").prints("home/mark22");
}

#[test]
fn a_waiting_request_goes_before_a_pending_one_that_holds_the_prompt() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["-c", "mark old"]).exits(126);
    let watch = sandbox.watch();
    watch.until("l = later: ");
    let asker = asking(&sandbox, "mark new");
    watch.until("stays pending");
    watch.answer("y");
    asker.wait().exits(0);
    watch.until("mark old");
    assert_eq!(sandbox.marks(), ["new"]);
}

#[test]
fn an_approval_under_a_policy_that_is_no_longer_active_says_so() {
    let sandbox = Sandbox::with_mark();
    let refusal = sandbox.run(&["-c", "mark a"]);
    sandbox.run(&["rule", "add", "allow", "--exact", "other"]).exits(0);
    let terminal = Terminal::start(&mut sandbox.vetsh(&["approve", refusal.request_id()]));
    terminal.answer("y");
    terminal.until("judged anew");
}

#[test]
fn a_receipt_says_so_when_the_caller_refuses_after_all() {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.write("job.sh", ":");
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "sh job.sh");
    watch.until("l = later: ");
    sandbox.write("job.sh", ": :");
    watch.type_line("y");
    asker.wait().exits(126).complains("changed after it was shown");
    assert!(!watch.until("Approved, but it did not run: a program, path or script changed").contains("Approved once"));
}

/// Two callers that wait with the same request, the first of which is on the watcher's screen.
fn twins(sandbox: &Sandbox, watch: &Terminal) -> [Running; 2] {
    let asked = || sandbox.run(&["pending", "--json"]).json_lines().pop().map(|question| question["asked"].clone());
    let first = asking(sandbox, "mark a");
    watch.until("l = later: ");
    let before = eventually("the first to wait", asked);
    let second = asking(sandbox, "mark a");
    eventually("the second to wait", || asked().filter(|now| *now != before));
    [first, second]
}

#[test]
fn a_killed_caller_stays_pending_when_its_twin_is_approved_first_or_last() {
    for is_killed_first in [true, false] {
        let sandbox = Sandbox::with_mark();
        let watch = sandbox.watch();
        let [approved, killed] = twins(&sandbox, &watch);
        let killed = Some(killed).filter(|_| !is_killed_first);
        watch.type_line("y");
        approved.wait().exits(0);
        watch.until("Approved once.");
        drop(killed);
        sandbox.run(&["pending"]).prints("mark a");
        assert_eq!(sandbox.marks(), ["a"]);
    }
}

#[test]
fn a_message_that_is_being_typed_outlasts_a_change_of_policy() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = asking(&sandbox, "mark a");
    watch.answer("m");
    watch.until("Message to the agent: ");
    sandbox.run(&["rule", "add", "allow", "--exact", "other"]).exits(0);
    let asked_anew = || sandbox.run(&["pending"]).stdout.contains("my-standard").then_some(());
    eventually("the new question", asked_anew);
    watch.type_line("use staging");
    asker.wait().exits(126).complains("use staging");
}
