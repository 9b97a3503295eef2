//! The approver program.
#![cfg(test)]

mod common;

use common::skip::{Lack, skip};
use common::{Run, Sandbox};
use serde_json::Value;

/// The approver keeps its question in `question`, then runs `body` with the fingerprint in `$f`.
fn with_approver(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_mark();
    let read = r#"f=$(tee "$HOME/question" | sed 's/.*"fingerprint":"\([0-9a-f]*\)".*/\1/')"#;
    sandbox.stub("approver", &format!("{read}\n{body}"));
    sandbox.settings("approver = ['~/bin/approver']");
    sandbox
}

fn replying(fields: &str) -> String {
    format!(r#"printf '{{"fingerprint":"%s",{fields}}}\n' "$f""#)
}

#[test]
fn an_answer_that_names_the_fingerprint_approves() {
    let sandbox = with_approver(&replying(r#""decision":"allow""#));
    sandbox.run(&["-c", "mark --password hunter2"]).exits(0);
    assert_eq!(sandbox.marks(), ["--password hunter2"]);
    let question: Value = serde_json::from_str(&sandbox.read("../question")).unwrap();
    assert_eq!(question["version"], 1);
    assert_eq!(question["arguments"]["command"], "mark --password [redacted]");
    let decision = sandbox.last_event("approval.decision");
    assert_eq!((&decision["source"], &decision["fingerprint"]), (&"approver".into(), &question["fingerprint"]));
}

#[test]
fn a_crash_nonsense_or_another_fingerprint_refuses() {
    let allow = replying(r#""decision":"allow""#);
    for (body, cause) in [
        (format!("{allow}; exit 1"), "failed"),
        (format!("{allow}; kill -KILL $$"), "failed"),
        (format!("f=0$f; {allow}"), "another fingerprint"),
        (format!("{allow}; {allow}"), "not well formed"),
        (replying(r#""decision":"yes""#), "not well formed"),
        (replying(r#""decision":"allow","scope":"forever""#), "not well formed"),
        (replying(r#""decision":"allow","version":2"#), "version 2"),
        (replying(r#""decision":"ask""#), "left it open"),
        (r#"echo '{"decision":"allow"}'"#.into(), "not well formed"),
        ("true".into(), "not well formed"),
        ("yes".into(), "failed"),
    ] {
        let sandbox = with_approver(&body);
        sandbox.run(&["-c", "mark a"]).exits(126).complains(cause).complains("vetsh approve");
        assert_eq!(sandbox.last_event("approval.decision")["source"], "fail-closed");
        assert!(sandbox.marks().is_empty());
    }
}

#[test]
fn silence_or_a_missing_program_refuses() {
    let sandbox = with_approver("sleep 600");
    sandbox.settings("timeouts.answer_seconds = 1");
    sandbox.run(&["-c", "mark a"]).exits(126).complains("no answer came in time");
    std::fs::remove_file(sandbox.home.join("bin/approver")).unwrap();
    sandbox.run(&["-c", "mark a"]).exits(126).complains("cannot be started");
}

#[test]
fn a_session_answer_and_a_denial_are_not_asked_again() {
    for (fields, status) in
        [(r#""decision":"allow","scope":"session""#, 0), (r#""decision":"deny","message":"no""#, 126)]
    {
        let sandbox = with_approver(&replying(fields));
        for source in ["approver", "grant"] {
            sandbox.vetsh(&["-c", "mark a"]).env("VETSH_SESSION", "one").ran().exits(status);
            assert_eq!(sandbox.last_event("approval.decision")["source"], source);
        }
    }
}

#[test]
fn with_the_approver_set_to_none_a_watcher_is_not_asked() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("approver = 'none'");
    let watch = sandbox.watch();
    sandbox.run(&["-c", "mark a"]).exits(126).complains("no approver");
    assert!(!watch.until("l = later: ").contains("Waiting request"));
}

#[test]
fn the_example_passes_on_what_its_dialog_says() {
    let sandbox = Sandbox::with_mark();
    if !sandbox.command("/bin/sh").args(["-c", "command -v jq"]).ran().status.success() {
        return skip(Lack::Tool("jq"));
    }
    sandbox.stub("zenity", r#"printf '%s\n' "$@" >"$HOME/dialog"; case "$*" in *good*) exit 0;; *) exit 1;; esac"#);
    sandbox.settings(&format!("approver = ['{}/examples/dialog-approver.sh']", env!("CARGO_MANIFEST_DIR")));
    sandbox.run(&["-c", "mark good '<b>\u{202e}'"]).exits(0);
    assert!(sandbox.read("../dialog").contains(r"mark good '<b>\u202e'"));
    sandbox.run(&["-c", "mark bad"]).exits(126).complains("denied by the approver");
    assert_eq!(sandbox.marks().len(), 1);
}

#[test]
fn under_a_deny_default_no_approver_is_contacted() {
    let sandbox = with_approver(&replying(r#""decision":"allow""#));
    sandbox.policy("unattended", "default = 'deny'\n[[ask]]\nstarts_with = 'mark asked'");
    for command in ["mark asked", "mark other", "$(mark computed)"] {
        sandbox.vetsh(&["-c", command]).env("VETSH_POLICY", "unattended").ran().exits(126).complains("by the policy");
    }
    assert!(!sandbox.exists("../question") && sandbox.marks().is_empty());
    sandbox.run(&["pending"]).prints("Nothing is pending");
}

#[test]
fn what_changes_while_the_approver_thinks_is_not_run() {
    for (change, cause) in [
        (r#"echo 'mark changed' >"$HOME/project/job.sh""#, "a program, path or script changed"),
        (r#"printf '[[deny]]\nexact = "other"\n' >>policies/test.toml"#, "the policy changed"),
        (r#"printf '[[deny]]\nstarts_with = "sh"\n' >>policies/test.toml"#, "denied by the policy"),
        ("echo broken >>policies/test.toml", "test.toml"),
    ] {
        let sandbox = with_approver(&format!("{change}; {}", replying(r#""decision":"allow""#)));
        sandbox.policy("test", "default = 'ask'\n");
        sandbox.settings("policy = 'test'");
        sandbox.write("job.sh", "mark shown");
        sandbox.run(&["-c", "sh job.sh"]).exits(126).complains(cause);
        assert!(sandbox.marks().is_empty());
    }
}
