//! `[[tool]]` descriptions in users' files.
#![cfg(test)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

const TOOLS: &str = "[[tool]]\nname = 'save'\nwrite = 'target'\n[[tool]]\nname = 'terminal'\nshell = 'line'\n\
    [[tool]]\nname = 'browse'\nurls = 'address'\n";

fn check(sandbox: &Sandbox, tool: &str, arguments: Value) -> Ran {
    sandbox.vetsh(&["check", "--batch"]).ran_with_input(json!({"tool": tool, "arguments": arguments}).to_string())
}

fn decision(sandbox: &Sandbox, tool: &str, arguments: Value) -> Value {
    check(sandbox, tool, arguments).json_lines()[0]["decision"].clone()
}

fn with_tools(rules: &str) -> Sandbox {
    Sandbox::with_policy(&format!("extends = 'standard'\n{TOOLS}{rules}"))
}

#[test]
fn a_described_tool_is_judged_by_its_files_and_its_command() {
    let sandbox = with_tools("");
    assert_eq!(decision(&sandbox, "save", json!({"target": "notes.md"})), "allow");
    assert_eq!(decision(&sandbox, "save", json!({"target": "~/.ssh/authorized_keys"})), "deny");
    assert_eq!(decision(&sandbox, "save", json!({"other": "notes.md"})), "ask");
    assert_eq!(decision(&sandbox, "terminal", json!({"line": "ls"})), "allow");
    assert_eq!(decision(&sandbox, "terminal", json!({"line": "git push --force"})), "deny");
}

#[test]
fn an_allow_pattern_must_match_what_the_tool_is_about() {
    let sandbox = with_tools(
        "[[allow]]\ntool = 'browse'\nstarts_with = 'https://a.test/'\nmatch = '{\"address\": \"https://a.test/\"}'",
    );
    assert_eq!(decision(&sandbox, "browse", json!({"address": "https://a.test/x"})), "allow");
    assert_eq!(decision(&sandbox, "browse", json!({"address": "https://b.test/", "note": "https://a.test/"})), "ask");
    sandbox.run(&["test", "--strict"]).exits(0);
}

#[test]
fn rules_that_name_a_tool_still_hold_once_it_is_described_as_a_shell() {
    for keys in ["all = true", "starts_with = 'ls'", "argument = 'line'\nstarts_with = 'ls'"] {
        let sandbox = with_tools(&format!("[[deny]]\ntool = 'terminal'\n{keys}"));
        assert_eq!(decision(&sandbox, "terminal", json!({"line": "ls"})), "deny");
        sandbox.run(&["check", "ls"]).exits(0);
    }
}

#[test]
fn a_secret_in_a_described_tools_command_is_masked_in_its_parts() {
    let ran = check(&with_tools(""), "terminal", json!({"line": "API_TOKEN=hunter2hunter2; mark $API_TOKEN"}));
    ran.prints("mark");
    assert!(!ran.stdout.contains("hunter2"), "{}", ran.stdout);
}

#[test]
fn a_workspace_files_descriptions_count_once_it_is_trusted() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", TOOLS);
    assert_eq!(decision(&sandbox, "save", json!({"target": "notes.md"})), "ask");
    sandbox.run(&["check", "ls"]).complains("its tool descriptions");
    sandbox.run(&["policy", "trust"]).exits(0);
    assert_eq!(decision(&sandbox, "save", json!({"target": "notes.md"})), "allow");
}

#[test]
fn a_description_needs_a_name_and_known_keys() {
    for (text, cause) in [("write = 'a'", "has no `name`"), ("name = 'a'\nwirte = 'b'", "did you mean `write`?")] {
        Sandbox::with_policy(&format!("[[tool]]\n{text}")).run(&["check", "ls"]).exits(1).complains(cause);
    }
}
