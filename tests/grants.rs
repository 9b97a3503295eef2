//! Pending requests, and the grants that answering them makes.
#![cfg(test)]

mod common;

use std::fs;
use std::os::unix::fs::symlink;

use common::terminal::Terminal;
use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

fn attempt(sandbox: &Sandbox, command: &str) -> Ran {
    sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", "one").ran()
}

/// Approves `command` for the session, and shows that the grant holds.
fn grant(sandbox: &Sandbox, command: &str) {
    sandbox.answer_pending(&attempt(sandbox, command), "s");
    attempt(sandbox, command).exits(0);
}

#[track_caller]
fn assert_asks(ran: Ran) {
    ran.exits(126).complains("vetsh approve");
}

fn edit_grants(sandbox: &Sandbox, field: &str, value: Value) {
    for file in fs::read_dir(sandbox.state().join("grants")).unwrap() {
        let path = file.unwrap().path();
        let mut grant: Value = serde_json::from_str(&sandbox.read(&path)).unwrap();
        grant[field] = value.clone();
        sandbox.write(path, grant.to_string());
    }
}

#[test]
fn with_nobody_there_a_request_is_refused_and_its_approval_serves_one_retry() {
    let sandbox = Sandbox::with_mark();
    let refusal = attempt(&sandbox, "mark a");
    refusal.exits(126).complains("denied").complains("default-ask").complains("retry it unchanged");
    assert_eq!(sandbox.last_event("approval.decision")["source"], "fail-closed");
    assert_eq!(attempt(&sandbox, "mark a").request_id(), refusal.request_id());
    assert_eq!(sandbox.run(&["pending", "--json"]).json_lines().len(), 1);

    sandbox.answer_pending(&refusal, "y");
    sandbox.run(&["grants"]).prints("once").prints("mark a");
    attempt(&sandbox, "mark a").exits(0);
    assert_asks(attempt(&sandbox, "mark a"));
    assert_eq!(sandbox.marks(), ["a"]);
}

#[test]
fn of_fifty_racing_processes_one_spends_a_once_grant() {
    let sandbox = Sandbox::with_mark();
    sandbox.answer_pending(&sandbox.run(&["-c", "mark a"]), "y");
    // Each reads its script from a pipe, so that all start judging when the pipes close.
    let mut racers: Vec<_> = (0..50).map(|_| sandbox.vetsh(&[]).stdin(std::process::Stdio::piped()).start()).collect();
    let pipes: Vec<_> = racers.iter_mut().map(|racer| racer.child().stdin.take().unwrap()).collect();
    for mut pipe in &pipes {
        std::io::Write::write_all(&mut pipe, b"mark a").unwrap();
    }
    drop(pipes);
    let winners = racers.into_iter().map(|racer| racer.wait()).filter(|ran| ran.status.success());
    assert_eq!((winners.count(), sandbox.marks().len()), (1, 1));
}

#[test]
fn other_text_another_directory_or_another_session_is_a_miss() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark a --token x");
    for other in ["mark b --token x", "mark A --token x", "mark  a --token x", "mark a --token y"] {
        assert_asks(attempt(&sandbox, other));
    }
    let same = || sandbox.vetsh(&["-c", "mark a --token x"]);
    let below = sandbox.write("sub/file", "").parent().unwrap().to_owned();
    assert_asks(same().env("VETSH_SESSION", "one").current_dir(&below).ran());
    assert_asks(same().env("VETSH_SESSION", "one").env("VETSH_WORKSPACE", sandbox.home.join("bin")).ran());
    assert_asks(same().env("VETSH_SESSION", "two").ran());
    assert_asks(same().ran());
    attempt(&sandbox, "mark a --token x").exits(0);
}

#[test]
fn a_grant_outside_its_time_or_of_another_version_is_a_miss() {
    for (field, value) in
        [("expires", "2001-01-01T00:00:00Z".into()), ("created", "2999-01-01T00:00:00Z".into()), ("version", 2.into())]
    {
        let sandbox = Sandbox::with_mark();
        grant(&sandbox, "mark a");
        edit_grants(&sandbox, field, value);
        assert_asks(attempt(&sandbox, "mark a"));
    }
}

#[test]
fn the_settings_say_how_long_grants_and_pending_requests_last() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("timeouts.once_seconds = 0");
    sandbox.answer_pending(&attempt(&sandbox, "mark a"), "y");
    let refusal = attempt(&sandbox, "mark a");
    sandbox.settings("timeouts.pending_seconds = 0");
    sandbox.run(&["deny", refusal.request_id()]).exits(1).complains("has expired");
}

#[test]
fn a_revoked_grant_is_gone_and_the_revocation_is_logged() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark a");
    let id = sandbox.run(&["grants", "--json"]).json_lines()[0]["id"].as_str().unwrap().to_owned();
    sandbox.run(&["grants", "revoke", "../x"]).exits(1).complains("no grant has that id");
    sandbox.run(&["grants", "revoke", id.split_at(4).0]).exits(0).prints("mark a");
    assert_eq!(sandbox.last_event("grant.revoke")["request_id"], id);
    assert_asks(attempt(&sandbox, "mark a"));
}

#[test]
fn a_denial_never_turns_into_a_grant() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark a");
    let refusal = sandbox.run(&["-c", "mark a"]);
    sandbox.run(&["deny", refusal.request_id()]).exits(0);
    attempt(&sandbox, "mark a").exits(126).complains("denied by the user");
    sandbox.run(&["pending"]).prints("Nothing is pending");
    sandbox.run(&["grants", "revoke", "--all"]).exits(0);
    attempt(&sandbox, "mark a").exits(126).complains("denied by the user");

    sandbox.run(&["grants", "lift", refusal.request_id()]).exits(0);
    assert_asks(attempt(&sandbox, "mark a"));
    assert_eq!(sandbox.marks(), ["a"]);
}

#[test]
fn a_changed_policy_is_a_miss_and_a_grant_never_beats_a_deny() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'test'");
    sandbox.policy("test", "default = 'ask'");
    grant(&sandbox, "mark a");
    sandbox.policy("test", "default = 'ask'\n[[deny]]\nexact = 'other'");
    assert_asks(attempt(&sandbox, "mark a"));
    sandbox.policy("test", "default = 'ask'\n[[deny]]\nstarts_with = 'mark'");
    attempt(&sandbox, "mark a").exits(126).complains("denied by the policy");
}

#[test]
fn a_changed_script_link_or_program_is_a_miss() {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.stub("../project/job.sh", "echo one");
    for command in [
        "sh job.sh",
        "./job.sh",
        ". ./job.sh",
        "bash <job.sh",
        "cat job.sh | sh",
        "eval \"$(cat job.sh)\"",
        "wc <job.sh",
        "echo \"$(<job.sh)\"",
    ] {
        grant(&sandbox, command);
        sandbox.write("job.sh", sandbox.read("job.sh") + "# more\n");
        assert_asks(attempt(&sandbox, command));
    }

    symlink("one", sandbox.project.join("link")).unwrap();
    grant(&sandbox, "echo x >link");
    fs::remove_file(sandbox.project.join("link")).unwrap();
    symlink("two", sandbox.project.join("link")).unwrap();
    assert_asks(attempt(&sandbox, "echo x >link"));

    grant(&sandbox, "uname");
    sandbox.stub("uname", "echo another");
    assert_asks(attempt(&sandbox, "uname"));

    grant(&sandbox, "uname -a");
    sandbox.stub("uname", "echo yet another");
    assert_asks(attempt(&sandbox, "uname -a"));
}

/// A stand-in for `sudo` that runs nothing.
fn with_idle_sudo() -> Sandbox {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.stub("sudo", ":");
    sandbox
}

#[test]
fn a_change_to_what_runs_under_a_wrapper_or_in_a_script_is_a_miss() {
    let sandbox = with_idle_sudo();
    sandbox.stub(
        "../project/job.sh",
        "./step.sh; . ./library.sh; cat piped.sh | sh; sh <fed.sh; eval \"$(cat quoted.sh)\"",
    );
    sandbox.stub("../project/step.sh", "tool");
    sandbox.stub("tool", ":");
    for file in ["library.sh", "piped.sh", "fed.sh", "quoted.sh", "data"] {
        sandbox.write(file, ":\n");
    }
    let assert_binds = |command: &str, file: &str| {
        grant(&sandbox, command);
        sandbox.write(file, sandbox.read(file) + "# more\n");
        assert_asks(attempt(&sandbox, command));
    };
    for command in ["sudo ./job.sh", "sudo bash job.sh", "./job.sh"] {
        for file in ["job.sh", "step.sh", "library.sh", "piped.sh", "fed.sh", "quoted.sh", "../bin/tool"] {
            assert_binds(command, file);
        }
    }
    assert_binds("sudo sh -c 'tool <data'", "data");
}

#[test]
fn a_session_grant_outlasts_a_change_to_a_scripts_own_data() {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.write("runs", "");
    sandbox.stub("../project/job.sh", "wc -l <runs; echo again >>runs");
    grant(&sandbox, "./job.sh");
    attempt(&sandbox, "./job.sh").exits(0).prints("1");
}

#[test]
fn the_question_and_the_log_have_what_happens_under_a_wrapper_and_in_a_script() {
    let sandbox = with_idle_sudo();
    sandbox.stub("fetch", ":");
    let script = sandbox.write("job.sh", "fetch https://example.com/a >out");
    assert_asks(attempt(&sandbox, "sudo rm -r src; sudo bash job.sh"));
    let question = sandbox.run(&["pending", "--json"]).json_lines().remove(0);
    assert_eq!(question["deletes"], json!([sandbox.project.join("src")]));
    assert_eq!(question["writes"], json!([sandbox.project.join("out")]));
    assert_eq!(question["hosts"], json!(["example.com"]));
    for program in [script, sandbox.home.join("bin/fetch")] {
        assert!(question["programs"].as_array().unwrap().contains(&json!(program)), "{question}");
    }
    assert_eq!(sandbox.last_event("approval.request")["programs"], json!(["bash", "fetch", "rm", "sudo"]));
}

#[test]
fn a_denial_holds_in_its_folder_whatever_the_script_holds_and_its_file_is_called() {
    let sandbox = with_idle_sudo();
    sandbox.write("job.sh", "echo one");
    let refusal = attempt(&sandbox, "sudo bash job.sh");
    sandbox.run(&["deny", refusal.request_id()]).exits(0);
    sandbox.write("job.sh", "echo two");
    let stored = fs::read_dir(sandbox.state().join("grants")).unwrap().next().unwrap().unwrap().path();
    fs::rename(&stored, stored.with_file_name("0123abcd.json")).unwrap();
    attempt(&sandbox, "sudo bash job.sh").exits(126).complains("denied by the user");

    let below = sandbox.write("sub/job.sh", "echo two").parent().unwrap().to_owned();
    assert_asks(sandbox.vetsh(&["-c", "sudo bash job.sh"]).current_dir(below).ran());
    sandbox.run(&["grants", "lift", refusal.request_id()]).exits(0);
    assert_asks(attempt(&sandbox, "sudo bash job.sh"));
}

#[test]
fn an_answer_that_cannot_be_stored_leaves_its_request_pending_and_is_not_logged() {
    let sandbox = Sandbox::with_mark();
    let refusal = attempt(&sandbox, "mark a");
    let obstacle = sandbox.write(sandbox.state().join("grants"), "in the way");
    sandbox.run(&["deny", refusal.request_id()]).exits(1);
    let terminal = Terminal::start(&mut sandbox.vetsh(&["approve", refusal.request_id()]));
    terminal.answer("y");
    terminal.process.wait().exits(1);
    assert_eq!(sandbox.run(&["pending", "--json"]).json_lines()[0]["id"], refusal.request_id());
    assert!(sandbox.events().iter().all(|event| event["event"] != "grant.create"));

    fs::remove_file(obstacle).unwrap();
    sandbox.run(&["deny", refusal.request_id()]).exits(0);
    assert_eq!(fs::read_dir(sandbox.state().join("pending")).unwrap().count(), 0);
    attempt(&sandbox, "mark a").exits(126).complains("denied by the user");
}

#[test]
fn an_approval_that_a_required_log_cannot_take_does_not_count() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("log.required = true");
    let refusal = attempt(&sandbox, "mark a");
    let log = sandbox.state().join("audit.jsonl");
    fs::remove_file(&log).unwrap();
    fs::create_dir(&log).unwrap();
    let terminal = Terminal::start(&mut sandbox.vetsh(&["approve", refusal.request_id()]));
    terminal.answer("y");
    terminal.process.wait().exits(1);
    fs::remove_dir(&log).unwrap();
    assert_eq!(sandbox.run(&["pending", "--json"]).json_lines().len(), 1);
    assert_asks(attempt(&sandbox, "mark a"));
}

#[test]
fn a_refusal_shows_the_recipes_line_and_a_grant_ends_when_the_recipe_changes() {
    let sandbox = Sandbox::with_policy("extends = ['standard']");
    sandbox.stub("make", "true");
    sandbox.write("Makefile", "include rules.mk\n");
    sandbox.write("rules.mk", "\nsync:\n\t@git push\n");
    attempt(&sandbox, "make sync").complains("rules.mk:3, task sync: @git push");
    let report = sandbox.run(&["check", "--json", "make sync"]).json_lines().remove(0);
    assert_eq!(report["parts"][1]["recipe"]["line"], 3);
    grant(&sandbox, "make sync");
    sandbox.write("rules.mk", "export GIT_DIR = ../other\nsync:\n\t@git push\n");
    assert_asks(attempt(&sandbox, "make sync"));
}

fn live_grants(sandbox: &Sandbox) -> usize {
    sandbox.run(&["grants", "--json"]).json_lines().len()
}

#[test]
fn saving_a_rule_carries_the_live_grants_over_and_logs_that() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark session");
    sandbox.answer_pending(&attempt(&sandbox, "mark once"), "y");
    sandbox.answer_pending(&attempt(&sandbox, "mark other"), "a\ny");
    sandbox.run(&["rule", "add", "deny", "--exact", "unrelated"]).exits(0);
    assert_eq!(sandbox.events().iter().filter(|event| event["event"] == "grant.carry").count(), 4);
    sandbox.run(&["log"]).prints("carried over");
    assert_eq!(live_grants(&sandbox), 2);
    attempt(&sandbox, "mark session").exits(0);
    attempt(&sandbox, "mark once").exits(0);
    assert_asks(attempt(&sandbox, "mark once"));
}

#[test]
fn a_new_rule_that_objects_ends_the_grant() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark a");
    sandbox.run(&["rule", "add", "ask", "--starts-with", "mark"]).exits(0);
    assert_eq!(live_grants(&sandbox), 0);
    assert_asks(attempt(&sandbox, "mark a"));
}

#[test]
fn a_dead_grant_is_not_listed_and_does_not_come_back() {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.write("job.sh", ":");
    for (file, changed) in [(sandbox.project.join("job.sh"), ": :"), (sandbox.config().join("policies/test.toml"), "")]
    {
        grant(&sandbox, "sh job.sh");
        assert_eq!(live_grants(&sandbox), 1);
        let original = sandbox.read(&file);
        sandbox.write(&file, changed);
        assert_eq!(live_grants(&sandbox), 0);
        sandbox.write(&file, original);
        assert_asks(attempt(&sandbox, "sh job.sh"));
    }
}

#[test]
fn a_grant_under_the_agents_own_policy_is_live_whichever_is_active() {
    let sandbox = Sandbox::with_mark();
    let attempt = || sandbox.vetsh(&["-c", "mark a"]).env("VETSH_POLICY", "read-only-and-ask").ran();
    sandbox.policy("read-only-and-ask", "default = 'ask'");
    sandbox.answer_pending(&attempt(), "y");
    sandbox.run(&["rule", "add", "allow", "--exact", "other"]).exits(0);
    assert_eq!(live_grants(&sandbox), 1);
    attempt().exits(0);
}

#[test]
fn an_approval_after_a_change_of_policy_serves_unless_a_new_rule_objects() {
    let sandbox = Sandbox::with_mark();
    let refusals = ["mark a", "mark b", "mark c"].map(|command| attempt(&sandbox, command));
    sandbox.run(&["rule", "add", "ask", "--exact", "mark b"]).exits(0);
    sandbox.run(&["rule", "add", "deny", "--exact", "mark c"]).exits(0);
    sandbox.answer_pending(&refusals[0], "y");
    attempt(&sandbox, "mark a").exits(0);
    sandbox.answer_pending(&refusals[1], "y");
    assert_asks(attempt(&sandbox, "mark b"));
    let terminal = Terminal::start(&mut sandbox.vetsh(&["approve", refusals[2].request_id()]));
    terminal.answer("y");
    terminal.until("the policy now denies it");
    terminal.process.wait().exits(1);
}

#[test]
fn approving_a_pending_request_whose_script_has_changed_says_that_it_is_of_no_use() {
    let sandbox = Sandbox::with_policy("default = 'ask'");
    sandbox.write("job.sh", ":");
    let refusal = attempt(&sandbox, "sh job.sh");
    sandbox.write("job.sh", ": :");
    let terminal = Terminal::start(&mut sandbox.vetsh(&["approve", refusal.request_id()]));
    terminal.answer("y");
    terminal.until("has changed since it was asked");
    terminal.process.wait().exits(1);
    assert_eq!(live_grants(&sandbox), 0);
}

#[test]
fn the_grants_of_two_sessions_are_told_apart() {
    let sandbox = Sandbox::with_mark();
    grant(&sandbox, "mark a");
    let other = sandbox.vetsh(&["-c", "mark a"]).env("VETSH_SESSION", "two").ran();
    sandbox.answer_pending(&other, "s");
    sandbox.run(&["grants"]).prints("session one").prints("session two");
    sandbox.run(&["grants", "revoke", other.request_id()]).exits(0).prints("session two");
    attempt(&sandbox, "mark a").exits(0);
}
