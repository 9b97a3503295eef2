//! Large and hostile input, under a memory cap of 1 GB. `docs/limits.md` states the limits.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod recipes;
mod shapes;
mod store;

use common::{Run, Sandbox, VETSH};
use serde_json::{Value, json};
use shapes::{grown, shapes};

/// macOS has no such cap, and goes without.
fn capped_verdict(sandbox: &Sandbox, policy: &str, command: &str) -> Value {
    let mut shell = sandbox.command("/bin/sh");
    shell.args(["-c", r#"ulimit -v 1048576; exec "$0" check --batch --policy "$1""#, VETSH, policy]);
    shell.ran_with_input(json!({ "command": command }).to_string()).exits(0).json_lines().remove(0)
}

fn names_a_limit(verdict: &Value) -> bool {
    verdict["reason"].as_str().is_some_and(|reason| reason.contains("past vetsh's limit of"))
}

#[track_caller]
fn assert_is_past(verdict: &Value, limit: &str) {
    let reason = verdict["reason"].as_str().unwrap_or_default();
    assert!(
        verdict["decision"] == "ask" && reason.contains(&format!("past vetsh's limit of {limit}")),
        "{verdict:.400}"
    );
}

#[test]
fn large_commands_are_read_in_full() {
    let sandbox = Sandbox::new();
    for (name, (shape, counts)) in shapes() {
        let verdict = capped_verdict(&sandbox, "permissive", &grown(&shape, counts[0]));
        assert_eq!(verdict["decision"], "allow", "{name}: {}", verdict["reason"]);
    }
}

#[test]
fn past_a_limit_the_answer_names_it_and_is_never_allow() {
    let sandbox = Sandbox::new();
    for (name, (shape, counts)) in shapes() {
        let Some(&count) = counts.get(1) else { continue };
        let verdict = capped_verdict(&sandbox, "permissive", &grown(&shape, count));
        assert!(verdict["decision"] == "ask" && names_a_limit(&verdict), "{name}: {}", verdict["reason"]);
    }
}

#[test]
fn a_here_doc_of_a_megabyte_is_routine_and_hides_nothing_after_it() {
    let (sandbox, command) = (Sandbox::new(), grown(&shapes()["here-doc"].0, 32 << 10));
    assert!(command.len() > 1 << 20);
    assert_eq!(capped_verdict(&sandbox, "standard", &command)["decision"], "allow");
    assert_eq!(capped_verdict(&sandbox, "standard", &format!("{command}\ngit push --force"))["decision"], "deny");
}

#[test]
fn what_was_read_before_a_limit_can_still_be_denied() {
    let command = format!("git push --force; {}", grown(&shapes()["variable-bomb"].0, 100));
    assert_eq!(capped_verdict(&Sandbox::new(), "permissive", &command)["decision"], "deny");
}

#[test]
fn the_last_of_thousands_of_rules_still_counts() {
    let sandbox = Sandbox::new();
    let rules = "‹[[allow]]\nstarts_with = 'tool№ run'\n[[deny]]\ncommand = 'tool№ run --force'\n›";
    for count in [200, 2000] {
        sandbox.policy("long", &grown(rules, count));
        let decision =
            |flag| capped_verdict(&sandbox, "long", &format!("tool{} run {flag}", count - 1))["decision"].take();
        assert_eq!([decision("--quiet"), decision("--force")], ["allow", "deny"]);
    }
}

#[test]
fn a_tool_call_past_a_limit_is_refused_by_its_name() {
    let sandbox = Sandbox::with_policy("default = 'allow'");
    for (tool, input) in [
        ("Write", json!({ "file_path": "a/".repeat(100_000) })),
        ("Grep", json!({ "glob": "[".repeat(100_000) })),
        ("Grep", json!({ "glob": "{a,b}".repeat(100) })),
        ("apply_patch", json!({ "command": grown("‹*** Add File: a№\n›", 30_000) })),
        ("mcp__a__b", json!({ "a": vec![json!({ "a": 1 }); 60_000] })),
    ] {
        let call = json!({ "tool_name": tool, "tool_input": input });
        sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string()).prints("past vetsh's limit of");
    }
}

#[test]
fn a_script_whose_helpers_call_helpers_is_read_to_its_end() {
    let sandbox = Sandbox::new();
    let step = |level: usize| {
        let next = format!("step{}", level + 1);
        format!("step{level}() {{\n  local name=$1\n  log \"step {level}\"\n  {next} a\n  {next} b || {next} a\n}}\n")
    };
    let library = format!("log() {{ echo \"$*\" >&2; }}\n{}", (0..20).map(step).collect::<String>());
    let script =
        "cat >lib.sh <<'E'\nLIBRARY\nE\necho '. ./lib.sh; . ./lib.sh; step0 a; LAST' >install.sh; bash install.sh";
    let decision = |last| {
        let command = script.replace("LIBRARY", &library).replace("LAST", last);
        capped_verdict(&sandbox, "permissive", &command)["decision"].take()
    };
    assert_eq!([decision("ls"), decision("git push --force")], ["allow", "deny"]);
}

#[test]
fn a_command_has_up_to_64_lines_of_needs() {
    let verdict = |count| capped_verdict(&Sandbox::new(), "permissive", &grown("‹# vetsh-needs: write a№\n›ls", count));
    assert_eq!(verdict(64)["decision"], "allow");
    assert_is_past(&verdict(65), "64 `vetsh-needs:` lines");
}
