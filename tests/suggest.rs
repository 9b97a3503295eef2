//! `vetsh suggest`, on a log of harmless commands that nobody was there to approve.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::json;

fn after(commands: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("test", "default = 'ask'\n");
    sandbox.settings("policy = 'test'");
    for command in commands {
        sandbox.run(&["-c", command]).exits(126);
    }
    sandbox
}

/// Each suggestion's count, with the patterns of its rules.
fn suggestions(ran: &Ran) -> Vec<(usize, Vec<&str>)> {
    let blocks = ran.exits(0).stdout.split("# Saves ").skip(1);
    blocks
        .map(|block| {
            let patterns = block.lines().filter_map(|line| line.strip_prefix("starts_with = \"")?.strip_suffix('"'));
            (block.split(' ').next().unwrap().parse().unwrap(), patterns.collect())
        })
        .collect()
}

#[test]
fn a_count_is_what_the_rule_saves_with_those_before_it() {
    let sandbox = after(&[
        "mark build",
        "mark build -v",
        "mark build x",
        "mark build && mark lint",
        "mark lint",
        "mark lint && $TOOL",
        "mark once",
    ]);
    let ran = sandbox.run(&["suggest"]);
    assert_eq!(suggestions(&ran), [(3, vec!["mark build"]), (2, vec!["mark lint"])]);
    ran.prints("7 prompts").prints("would have saved 5");
    assert_eq!(suggestions(&sandbox.run(&["suggest", "-n", "1"])).len(), 1);

    sandbox.policy("pasted", &ran.stdout);
    sandbox.run(&["replay", "--policy", "pasted"]).prints("ask → allow: 5");
    sandbox.run(&["suggest", "--policy", "pasted"]).prints("2 prompts").prints("No narrow rule");
}

#[test]
fn rules_that_save_nothing_apart_come_together() {
    let sandbox = after(&["mark list | mark sift", "mark list -a | mark sift"]);
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), [(2, vec!["mark list", "mark sift"])]);
}

#[test]
fn what_an_ask_rule_catches_gets_no_suggestion() {
    let sandbox = after(&["mark ship", "mark ship"]);
    sandbox.policy("test", "[[ask]]\nstarts_with = 'mark ship'");
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), []);
}

#[test]
fn no_rule_reaches_what_a_person_denied() {
    let sandbox = after(&["mark ship dev", "mark ship dev", "mark ship dev", "mark lint", "mark lint"]);
    assert_eq!(suggestions(&sandbox.run(&["suggest"])).len(), 2);
    let refusal = sandbox.run(&["-c", "timeout 5 mark ship prod"]);
    sandbox.run(&["deny", refusal.request_id()]).exits(0);
    let ran = sandbox.run(&["suggest"]);
    assert_eq!(suggestions(&ran), [(2, vec!["mark lint"])]);
    ran.prints("No rule is offered for 4 prompts");
}

#[test]
fn a_denial_at_the_watcher_counts_too() {
    let sandbox = after(&[]);
    let (watcher, asker) = (sandbox.watch(), sandbox.vetsh(&["-c", "mark ship prod"]).start());
    watcher.answer("n");
    asker.wait().exits(126);
    drop(watcher);
    for _ in 0..2 {
        sandbox.run(&["-c", "mark ship dev"]).exits(126);
    }
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), []);
}

#[test]
fn a_refusal_at_claude_codes_own_prompt_counts_too() {
    let sandbox = after(&[]);
    let input = json!({ "command": "mark ship" });
    for _ in 0..2 {
        let payload = json!({ "session_id": "s1", "cwd": sandbox.project, "tool_name": "Bash", "tool_input": input });
        sandbox.vetsh(&["hook", "claude"]).ran_with_input(payload.to_string()).prints("\"ask\"");
    }
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), [(2, vec!["mark ship"])]);
    let message = |block| json!({ "type": "any", "cwd": sandbox.project, "message": { "content": [block] } });
    let call = message(json!({ "type": "tool_use", "id": "t1", "name": "Bash", "input": input }));
    let mut result = message(json!({ "type": "tool_result", "tool_use_id": "t1" }));
    result["toolDenialKind"] = "user-rejected".into();
    sandbox.write(sandbox.home.join(".claude/projects/p/s1.jsonl"), format!("{call}\n{result}\n"));
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), []);
}

#[test]
fn a_retry_under_a_grant_is_no_second_prompt() {
    let sandbox = after(&[]);
    sandbox.answer_pending(&sandbox.run(&["-c", "mark ship"]), "y");
    sandbox.run(&["-c", "mark ship"]).exits(0);
    sandbox.run(&["suggest"]).exits(0).prints("1 prompt of the log");
}

#[test]
fn calls_of_native_and_mcp_tools_get_rules_too() {
    let sandbox = after(&[]);
    let calls = [("mcp__tracker__search", json!({ "q": "x" })), ("Write", json!({ "file_path": "notes.md" }))];
    for (tool, input) in calls.iter().chain(&calls) {
        let payload = json!({ "cwd": sandbox.project, "tool_name": tool, "tool_input": input });
        sandbox.vetsh(&["hook", "claude"]).ran_with_input(payload.to_string()).prints("\"ask\"");
    }
    let ran = sandbox.run(&["suggest"]);
    ran.prints("would have saved 4").prints("server = \"tracker\"").prints("write = \"./notes.md\"");
}

#[test]
fn an_empty_home_has_nothing_to_suggest() {
    Sandbox::new().run(&["suggest"]).exits(0).prints("no prompt");
}

#[test]
fn rules_are_for_the_project_unless_everywhere_is_asked_for() {
    let sandbox = after(&["mark build", "mark build -v"]);
    sandbox.run(&["suggest"]).prints("# Allows `mark build` with any arguments").prints("workspace = \"~/project\"");
    assert!(!sandbox.run(&["suggest", "--everywhere"]).prints("mark build").stdout.contains("workspace"));
}

#[test]
fn a_whole_program_is_suggested_where_it_replaces_many_rules_or_on_request() {
    let sandbox = after(&["mark show 1", "mark show 1", "mark show 2", "mark list", "mark --help"]);
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), [(3, vec!["mark show"])]);
    sandbox.run(&["suggest", "--width", "program"]).prints("Saves 5").prints("command = \"mark\"");
    sandbox.run(&["suggest", "--width", "command"]).prints("Saves 2").prints("exact = \"mark show 1\"");
    sandbox.run(&["-c", "mark close 1"]).exits(126);
    let ran = sandbox.run(&["suggest"]);
    ran.prints("Saves 6").prints("command = \"mark\"");
    sandbox.policy("pasted", &ran.stdout);
    sandbox.run(&["replay", "--policy", "pasted"]).prints("ask → allow: 6");

    sandbox.run(&["deny", sandbox.run(&["-c", "mark close 2"]).request_id()]).exits(0);
    assert_eq!(suggestions(&sandbox.run(&["suggest"])), [(3, vec!["mark show"])]);
}

#[test]
fn the_remaining_prompts_are_grouped_by_their_cause() {
    let sandbox = after(&["mark deploy a", "mark deploy b", "mark deploy c", "mark ship", "mark ship", "$TOOL"]);
    sandbox.policy("test", "[[ask]]\nid = 'careful'\nstarts_with = 'mark ship'");
    let ran = sandbox.run(&["suggest"]);
    let causes =
        Vec::from_iter(ran.stdout.lines().skip_while(|line| !line.contains("would still ask, 6 prompts")).skip(1));
    assert_eq!(causes.len(), 3, "{ran:?}");
    for (line, start) in
        causes.iter().zip(["3  mark: it publishes", "2  careful: this rule asks", "1  unclear commands"])
    {
        assert!(line.contains(start), "{ran:?}");
    }
}
