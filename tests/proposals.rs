//! The rules that the answer "always" offers.
#![allow(clippy::unwrap_used)]

mod common;

use common::{Run, Sandbox};
use serde_json::{Value, json};

/// A sandbox whose approver notes each question and gives no answer, so that nothing ever runs.
fn sandbox(policy: &str) -> Sandbox {
    let sandbox = Sandbox::with_policy(policy);
    let approver = sandbox.stub("approver", r#"cat >"$HOME/question"; exit 1"#);
    sandbox.settings(&format!("approver = ['{}']", approver.display()));
    sandbox
}

/// A hook only judges, whatever the call is.
fn offer(sandbox: &Sandbox, tool: &str, input: Value) -> String {
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "cwd": sandbox.project});
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string());
    let question: Value = serde_json::from_str(&sandbox.read("../question")).unwrap();
    std::fs::remove_file(sandbox.home.join("question")).unwrap();
    let rules = question.pointer("/always/offers/0/rules").and_then(Value::as_str).unwrap_or("none");
    let is_said = |line: &&str| !["[[allow]]", "case_sensitive = true", ""].contains(line);
    let marked = |line| if str::starts_with(line, '#') { "wide:" } else { line };
    rules.lines().filter(is_said).map(marked).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_command_gets_its_subcommand_or_its_exact_text() {
    let sandbox = sandbox("");
    let offers = [
        ("git fetch origin main", r#"wide: starts_with = "git fetch""#),
        ("CI=1 timeout 5 git -C sub fetch", r#"wide: starts_with = "git fetch""#),
        ("npm run docs -- --fast", r#"wide: starts_with = "npm run docs""#),
        ("gh pr create --fill", r#"wide: starts_with = "gh pr create""#),
        ("mark one 1 && mark one 2; mark two", r#"wide: starts_with = "mark one" wide: starts_with = "mark two""#),
        ("bash -c 'mark one 1'", r#"wide: starts_with = "mark one""#),
        ("npx some-tool", r#"exact = "npx some-tool""#),
        ("timeout 5 npx -y some-tool build x", r#"wide: starts_with = "npx -y some-tool build""#),
        ("npx some-tool 'a b'", r#"exact = "npx some-tool a b""#),
        ("npm exec some-tool", r#"exact = "npm exec some-tool""#),
        ("mark --flag", r#"exact = "mark --flag""#),
        ("mark 'a; b'", r#"exact = "mark 'a; b'""#),
        ("python3 tool.py", r#"exact = "python3 tool.py""#),
        ("python3 -c 'print(1)'", r#"exact = "python3 -c 'print(1)'""#),
        ("rm notes", r#"exact = "rm notes""#),
        ("curl example", r#"exact = "curl example""#),
        ("ssh host uptime", r#"exact = "ssh host uptime""#),
        ("sudo ls", r#"exact = "sudo ls""#),
        ("bash tool.sh", r#"exact = "bash tool.sh""#),
        ("docker exec box ls", r#"exact = "docker exec box ls""#),
        ("mark one > out/log", r#"write = "./out/log" wide: starts_with = "mark one""#),
    ];
    let got: Vec<_> =
        offers.iter().map(|(command, _)| (*command, offer(&sandbox, "Bash", json!({"command": command})))).collect();
    assert_eq!(got, offers.map(|(command, rules)| (command, rules.to_owned())));
}

#[test]
fn what_publishes_or_deploys_is_never_widened() {
    let sandbox = sandbox("");
    let commands = [
        "git push origin main",
        "git -C sub push",
        "npm publish x",
        "NODE_ENV=test npm run deploy:web",
        "npx wrangler pages deploy dist",
        "./release.sh minor",
        "mark run deployWeb",
        "kubectl apply -f a.yaml",
        "make docs",
        "mvn clean",
    ];
    for command in commands {
        assert_eq!(offer(&sandbox, "Bash", json!({"command": command})), format!("exact = {command:?}"));
    }
    assert_eq!(offer(&sandbox, "mcp__github__push_files", json!({})), "none");
}

#[test]
fn no_rule_is_offered_where_none_can_help_or_it_would_hold_a_secret() {
    let sandbox = sandbox("[[ask]]\nstarts_with = 'mark asks'");
    let commands = [
        "mark asks",
        "python3 <(mark one)",
        "$PROGRAM one",
        "curl \"$URL\"",
        "python3 - <<E\nprint(1)\nE",
        "mark --password=hunter2hunter2",
        "mark one > \"$FILE\"",
        "mark one > 'a*'",
    ];
    for command in commands {
        assert_eq!(offer(&sandbox, "Bash", json!({"command": command})), "none", "{command}");
    }
}

#[test]
fn a_call_gets_its_site_its_file_or_its_one_tool() {
    let sandbox = sandbox("[[deny]]\nserver = 'db'\ncontains = 'drop'");
    let fetch = offer(&sandbox, "WebFetch", json!({"url": "https://docs.rs/toml?token=x", "prompt": "a"}));
    assert_eq!(fetch, r#"wide: tool = "WebFetch" argument = "url" starts_with = "https://docs.rs""#);
    let read = offer(&sandbox, "Read", json!({"file_path": sandbox.home.join("notes.md")}));
    assert_eq!(read, r#"tool = "Read" read = "~/notes.md""#);
    assert_eq!(
        offer(&sandbox, "mcp__github__get_issue", json!({})),
        r#"wide: server = "github" tool = "get_issue" all = true"#
    );
    assert_eq!(offer(&sandbox, "mcp__db__query", json!({})), "none");
}
