//! The rules that the answer "always" offers.
#![cfg(test)]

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

/// The offers for a call. A hook only judges, whatever the call is.
fn offers(sandbox: &Sandbox, tool: &str, input: Value) -> Vec<Value> {
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "cwd": sandbox.project});
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string());
    let question: Value = serde_json::from_str(&sandbox.read("../question")).unwrap();
    std::fs::remove_file(sandbox.home.join("question")).unwrap();
    question["always"]["offers"].as_array().cloned().unwrap_or_default()
}

fn on_one_line(offer: &Value) -> String {
    let is_said = |line: &&str| !["[[allow]]", "case_sensitive = true", "workspace = \"~/project\"", ""].contains(line);
    let marked = if offer["width"] == "command" { "" } else { "wide: " };
    marked.to_owned() + &offer["rules"].as_str().unwrap().lines().filter(is_said).collect::<Vec<_>>().join(" ")
}

/// The widest offer for the project, short of a whole program.
fn offer(sandbox: &Sandbox, tool: &str, input: Value) -> String {
    let is_wanted = |offer: &&Value| offer["everywhere"] == false && (offer["width"] != "program" || tool != "Bash");
    offers(sandbox, tool, input).iter().rfind(is_wanted).map_or("none".into(), on_one_line)
}

/// The offers as the wrapper would make them. Nothing runs.
fn checked(sandbox: &Sandbox, command: &str) -> Vec<Value> {
    let report = sandbox.run(&["check", "--json", "--always", command]).exits(3).json_lines().remove(0);
    report["always"]["offers"].as_array().cloned().unwrap_or_default()
}

fn widths(sandbox: &Sandbox, command: &str) -> String {
    let offers = checked(sandbox, command);
    let for_project = offers.iter().filter(|offer| offer["everywhere"] == false && offer["confined"] == false);
    for_project.map(|offer| offer["width"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_wide_offers_are_not_for_interpreters_or_for_what_publishes() {
    let sandbox = sandbox("");
    for (command, expected) in [
        ("acme migrate staging", "command subcommand program"),
        ("acme add 'Fix the deploy'", "command subcommand program"),
        ("acme --version", "command program"),
        ("acme list | acme sort", "subcommand program"),
        ("wc -l", "command program"),
        ("git fetch origin", "command subcommand"),
        ("npm run docs", "command subcommand"),
        ("terraform plan", "command subcommand"),
        ("vercel", "command"),
        ("claude --version", "command"),
        ("./tool build", "command subcommand"),
        ("acme deploy", "command"),
        ("acme sync --env=prod", "command"),
        ("git push", "command"),
        ("python3.12 tool.py", "command"),
        ("racket tool", "command"),
        ("jupyter execute /opt/a.ipynb", "command"),
        ("acme up", "command"),
        ("helm upgrade a b", "command"),
        ("gh workflow run ci.yml", "command"),
        ("aws s3 cp a s3://b", "command"),
        ("awk -f tool.awk", "command"),
        ("curl example.com", "command"),
        ("sudo acme list", "command"),
    ] {
        assert_eq!(widths(&sandbox, command), expected, "{command}");
    }
}

#[test]
fn the_first_offer_is_the_narrowest_and_each_says_what_it_covers() {
    let offers = offers(&sandbox(""), "Bash", json!({"command": "acme migrate staging"}));
    let covers = Vec::from_iter(offers.iter().filter(|offer| offer["confined"] == false).map(|offer| &offer["covers"]));
    assert_eq!(covers.len(), 6);
    assert_eq!(covers[0], "Allows exactly `acme migrate staging`, in ~/project and its worktrees.");
    assert_eq!(covers[4], "Allows `acme migrate` with any arguments, in every project.");
    assert_eq!(offers[0]["confined"], false);
    for offer in &offers {
        assert_eq!(offer["rules"].as_str().unwrap().contains("workspace = "), offer["everywhere"] == false, "{offer}");
    }
}

#[test]
fn a_rule_for_a_program_leaves_out_what_publishes_or_destroys() {
    let sandbox = sandbox("");
    let offer = checked(&sandbox, "acme list").into_iter().find(|offer| offer["width"] == "program").unwrap();
    sandbox.policy("test", offer["rules"].as_str().unwrap());
    for command in ["acme", "acme show 12 --json", "acme add 'Deploy the fix'", "timeout 5 acme products"] {
        sandbox.run(&["check", command]).exits(0);
    }
    for command in
        ["acme deploy", "acme db push", "acme sync --prod", "acme run web:deploy", "acme rm 1", "acme $X", "./acme"]
    {
        sandbox.run(&["check", command]).exits(3);
    }
}

#[test]
fn only_an_unknown_program_is_offered_confined_and_only_where_it_can_be() {
    let sandbox = sandbox("");
    let confined =
        |command| Vec::from_iter(checked(&sandbox, command).into_iter().filter(|offer| offer["confined"] == true));
    assert!(confined("git fetch").is_empty());
    sandbox.policy("test", "[[allow]]\nexact = 'probe'\nconfine = 'work'");
    if sandbox.run(&["check", "--json", "probe"]).json_lines()[0]["confinement"] == "work" {
        sandbox.policy("test", confined("acme list")[0]["rules"].as_str().unwrap());
        sandbox.run(&["check", "acme list"]).exits(0).prints("confinement: work");
    } else {
        assert!(confined("acme list").is_empty());
    }
    sandbox.settings("confinement = 'off'");
    assert!(confined("acme show").is_empty());
}

#[test]
fn a_command_outside_any_project_is_offered_only_for_everywhere() {
    let sandbox = sandbox("extends = ['standard']");
    let outside = checked(&sandbox, "cd /opt && acme list");
    assert!(!outside.is_empty() && outside.iter().all(|offer| offer["everywhere"] == true), "{outside:?}");
    sandbox.run(&["check", "--always", "--cwd", "..", "acme list"]).exits(3).prints("in every project");
}

#[test]
fn a_command_gets_its_subcommand_or_its_exact_text() {
    let sandbox = sandbox("");
    let offers = [
        ("git fetch origin main", r#"wide: starts_with = "git fetch""#),
        ("CI=1 timeout 5 git -C sub fetch", r#"wide: starts_with = "git fetch""#),
        ("npm run docs -- --fast", r#"wide: starts_with = "npm run docs""#),
        ("gh pr create --fill", r#"wide: starts_with = "gh pr create""#),
        ("mark one 1 && mark one 2; mark two", r#"wide: starts_with = "mark one" starts_with = "mark two""#),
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
        ("mark one > out/log", r#"wide: write = "./out/log" starts_with = "mark one""#),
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
