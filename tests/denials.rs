//! Stored denials: whom they bind, for how long, and that no allow rule gets past one.
#![cfg(test)]

mod common;

use std::fs;

use common::terminal::Terminal;
use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

const WORDS: &str = "Ask me for the password: never guess it.";

fn attempt(sandbox: &Sandbox, session: Option<&str>, command: &str) -> Ran {
    sandbox.vetsh(&["-c", command]).envs(session.map(|session| ("VETSH_SESSION", session))).ran()
}

fn hook(sandbox: &Sandbox, session: &str, tool: &str, input: &Value) -> Value {
    let call = json!({"session_id": session, "cwd": sandbox.project, "tool_name": tool, "tool_input": input});
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string()).json_lines()[0]["hookSpecificOutput"].clone()
}

fn allow_mark(sandbox: &Sandbox) {
    sandbox.run(&["rule", "add", "allow", "--starts-with", "mark"]).exits(0);
}

#[test]
fn a_denial_beats_the_rule_that_always_saves_later() {
    let sandbox = Sandbox::with_mark();
    let refusal = attempt(&sandbox, None, "mark migrate live");
    sandbox.run(&["deny", refusal.request_id()]).exits(0);
    let terminal =
        Terminal::start(&mut sandbox.vetsh(&["approve", attempt(&sandbox, None, "mark migrate test").request_id()]));
    terminal.answer("a\n2\ny");
    terminal.process.wait().exits(0);
    attempt(&sandbox, None, "mark migrate other").exits(0);

    let denied = attempt(&sandbox, Some("new"), "mark migrate live");
    denied.exits(126).complains("denied by the user").complains("stays denied until");
    assert!(!denied.stderr.contains("rule:"), "{denied:?}");
    assert_eq!(sandbox.last_event("approval.decision")["source"], "grant");
    assert_eq!(hook(&sandbox, "s", "Bash", &json!({"command": "mark migrate live"}))["permissionDecision"], "deny");
    sandbox.vetsh(&["-c", "mark migrate live"]).env("VETSH_POLICY", "allow-all").ran().exits(126);

    sandbox.run(&["grants", "lift", refusal.request_id()]).exits(0);
    attempt(&sandbox, None, "mark migrate live").exits(0);
    assert_eq!(sandbox.marks(), ["migrate other", "migrate live"]);
    sandbox.run(&["log", "verify"]).exits(0);
}

#[test]
fn no_allow_rule_lets_the_denied_command_through_inside_another() {
    let sandbox = Sandbox::with_mark();
    let refusal = attempt(&sandbox, None, "mark migrate live");
    sandbox.run(&["deny", refusal.request_id(), "-m", "Not today."]).exits(0);
    sandbox.answer_pending(&attempt(&sandbox, Some("one"), "mark a && mark b"), "n");
    sandbox.answer_pending(&attempt(&sandbox, Some("one"), "LD_PRELOAD= ls"), "n");
    allow_mark(&sandbox);
    sandbox.write("job.sh", "mark migrate live");
    sandbox.write("other/file", "");
    for respelled in [
        "mark  migrate 'live'\n",
        "mark migrate live 2>&1 | tail -5",
        "cd $PWD && timeout 60 mark migrate live",
        "bash job.sh",
    ] {
        attempt(&sandbox, Some("two"), respelled).exits(126).complains("Not today.");
    }
    sandbox.run(&["check", "true; mark migrate live"]).complains("stands denied");
    attempt(&sandbox, Some("one"), "mark b; mark a").exits(126);
    assert!(sandbox.marks().is_empty());

    attempt(&sandbox, Some("two"), "mark b; mark a").exits(0);
    for other in ["mark a", "ls", "mark migrate test", "cd other && mark migrate live"] {
        attempt(&sandbox, Some("one"), other).exits(0);
    }
    sandbox.run(&["grants", "lift", refusal.request_id()]).exits(0);
    attempt(&sandbox, None, "mark migrate live | cat").exits(0);
}

#[test]
fn always_answers_the_other_pending_requests_that_its_rule_allows() {
    let sandbox = Sandbox::with_mark();
    let [first, ..] = ["mark sync a", "mark sync b", "mark other"].map(|command| attempt(&sandbox, None, command));
    sandbox.answer_pending(&first, "a\n2\ny");
    let left = sandbox.run(&["pending", "--json"]).json_lines();
    assert_eq!(Vec::from_iter(left.iter().map(|question| &question["arguments"]["command"])), ["mark other"]);
}

#[test]
fn a_pending_request_can_be_denied_after_a_rule_has_allowed_it() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("approver = 'none'");
    attempt(&sandbox, None, "mark a").exits(126);
    let input = json!({"number": 1});
    hook(&sandbox, "s", "mcp__tracker__close", &input);
    allow_mark(&sandbox);
    sandbox.run(&["rule", "add", "allow", "--server", "tracker", "--all"]).exits(0);
    for question in sandbox.run(&["pending", "--json"]).json_lines() {
        sandbox.run(&["deny", question["id"].as_str().unwrap()]).exits(0);
    }
    attempt(&sandbox, None, "mark a").exits(126);
    assert_eq!(hook(&sandbox, "s", "mcp__tracker__close", &input)["permissionDecision"], "deny");
    assert_eq!(hook(&sandbox, "s", "mcp__tracker__close", &json!({"number": 2}))["permissionDecision"], "allow");
}

#[test]
fn a_plain_no_binds_its_session_and_never_binds_all() {
    let sandbox = Sandbox::with_mark();
    sandbox.answer_pending(&attempt(&sandbox, Some("one"), "mark a"), "n");
    sandbox.answer_pending(&attempt(&sandbox, Some("one"), "mark b"), "x");
    attempt(&sandbox, Some("one"), "mark a").exits(126).complains("stays denied for this session");
    attempt(&sandbox, Some("two"), "mark a").exits(126).complains("vetsh approve");
    attempt(&sandbox, Some("two"), "mark b").exits(126).complains("stays denied until");
    sandbox.run(&["grants"]).prints("m left").prints("until lifted");

    allow_mark(&sandbox);
    attempt(&sandbox, Some("one"), "mark a").exits(126);
    attempt(&sandbox, Some("two"), "mark a").exits(0);
}

#[test]
fn a_no_in_one_session_leaves_the_grant_of_another() {
    let sandbox = Sandbox::with_mark();
    sandbox.answer_pending(&attempt(&sandbox, Some("one"), "mark a"), "s");
    sandbox.answer_pending(&attempt(&sandbox, Some("two"), "mark a"), "n");
    attempt(&sandbox, Some("one"), "mark a").exits(0);
    attempt(&sandbox, Some("two"), "mark a").exits(126).complains("denied by the user");
}

#[test]
fn a_plain_no_without_a_session_runs_out() {
    let sandbox = Sandbox::with_mark();
    sandbox.answer_pending(&attempt(&sandbox, None, "mark a"), "n");
    attempt(&sandbox, None, "mark a").exits(126).complains("stays denied for a while");
    sandbox.settings("timeouts.deny_seconds = 0");
    sandbox.answer_pending(&attempt(&sandbox, None, "mark b"), "n");
    attempt(&sandbox, None, "mark b").exits(126).complains("vetsh approve");
    assert_eq!(sandbox.run(&["grants", "--json"]).json_lines().len(), 1);
}

#[test]
fn a_message_reaches_the_agent_word_for_word_and_the_log_masked() {
    let sandbox = Sandbox::with_mark();
    let watch = sandbox.watch();
    let asker = sandbox.vetsh(&["-c", "mark a"]).start();
    watch.answer("xm");
    watch.until("Message to the agent: ");
    watch.type_line(&format!("{WORDS} Use --token hunter2"));
    asker.wait().exits(126).complains(WORDS).complains("hunter2");
    attempt(&sandbox, Some("other"), "mark a").exits(126).complains(WORDS);
    let reply = hook(&sandbox, "s", "Bash", &json!({"command": "mark a"}));
    assert!(reply["permissionDecisionReason"].as_str().unwrap().contains(WORDS), "{reply}");
    for listing in [&["grants"][..], &["grants", "--json"], &["log", "--json"]] {
        assert!(!sandbox.run(listing).prints("Use --token").stdout.contains("hunter2"));
    }
}

/// Earlier releases gave denials other names, and left no mark that they were filed.
#[test]
fn a_denial_under_another_name_beats_an_allow_rule_from_the_first_call() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["deny", attempt(&sandbox, None, "mark a").request_id()]).exits(0);
    allow_mark(&sandbox);
    let stored = fs::read_dir(sandbox.state().join("grants")).unwrap().next().unwrap().unwrap().path();
    fs::rename(&stored, stored.with_file_name("0123abcd.json")).unwrap();
    assert!(!sandbox.state().join("denials-filed").exists());
    for _ in 0..2 {
        attempt(&sandbox, None, "mark a").exits(126).complains("denied by the user");
        assert!(stored.exists() && sandbox.state().join("denials-filed").exists());
    }
}

#[test]
fn a_damaged_denial_still_refuses_and_says_how_to_lift_it() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["deny", attempt(&sandbox, None, "mark a").request_id()]).exits(0);
    allow_mark(&sandbox);
    let stored = fs::read_dir(sandbox.state().join("grants")).unwrap().next().unwrap().unwrap().path();
    fs::write(&stored, "").unwrap();
    attempt(&sandbox, None, "mark a").exits(126).complains("cannot be read").complains(stored.to_str().unwrap());
    attempt(&sandbox, None, "mark b").exits(0);
}
