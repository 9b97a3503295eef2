//! The policy `unattended`: nothing waits, and what needs a person is left pending.
#![cfg(test)]

mod common;

use common::{Run, Sandbox};
use serde_json::{Value, json};

/// `mark` asks under the active policy, which extends `unattended`.
fn night() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("night", "extends = ['unattended']\n[[ask]]\ncommand = 'mark'\n");
    sandbox.settings("policy = 'night'");
    sandbox
}

fn pending(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["pending", "--json"]).json_lines()
}

/// Names an approver that notes each question and allows it.
fn add_approver(sandbox: &Sandbox) {
    let reply = r#"tee -a "$HOME/asked" | jq -c '{fingerprint, decision: "allow"}'"#;
    sandbox.settings(&format!("approver = [{:?}]", sandbox.stub("approver", reply)));
}

#[test]
fn what_needs_a_person_is_left_pending_and_the_model_is_told_to_go_on() {
    let sandbox = night();
    add_approver(&sandbox);
    let ran = sandbox.run(&["-c", "mark one"]);
    let [request] = &pending(&sandbox)[..] else { panic!("{ran:#?}") };
    let approve = format!("`vetsh approve {}`", request["id"].as_str().unwrap());
    ran.exits(126).complains("Go on with other work").complains(&approve);
    assert!(sandbox.marks().is_empty() && !sandbox.exists("../asked"));
}

#[test]
fn an_approval_in_the_morning_serves_the_retry() {
    let sandbox = night();
    sandbox.answer_pending(&sandbox.run(&["-c", "mark one"]), "y");
    sandbox.run(&["-c", "mark one"]).exits(0);
    sandbox.run(&["-c", "mark one"]).exits(126);
    assert_eq!(sandbox.marks(), ["one"]);
}

#[test]
fn the_agent_s_own_prompt_is_never_shown() {
    let sandbox = night();
    let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "mark" } });
    let decision = |policy: &str| {
        let ran = sandbox.vetsh(&["hook", "claude"]).env("VETSH_POLICY", policy).ran_with_input(call.to_string());
        ran.json_lines()[0]["hookSpecificOutput"]["permissionDecision"].clone()
    };
    assert_eq!([decision("standard"), decision("night")], ["ask", "deny"]);
    assert_eq!(pending(&sandbox).len(), 1);
}

#[test]
fn a_policy_that_extends_it_can_wait_again() {
    let sandbox = night();
    add_approver(&sandbox);
    sandbox.policy("night", "extends = ['unattended']\nunattended = false\n[[ask]]\ncommand = 'mark'\n");
    sandbox.run(&["-c", "mark one"]).exits(0);
}

#[test]
fn where_nothing_can_be_sealed_an_unknown_program_is_left_pending() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'unattended'\nconfinement = 'off'");
    sandbox.run(&["-c", "mark one"]).exits(126).complains("Go on with other work");
    assert_eq!((pending(&sandbox).len(), sandbox.marks().len()), (1, 0));
}

#[test]
fn a_user_s_own_policy_of_that_name_stays_theirs() {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("unattended", "default = 'deny'\n[[allow]]\ncommand = 'mark'\n");
    sandbox.policy("child", "extends = ['unattended']");
    sandbox.settings("policy = 'unattended'");
    let listed = || {
        let policies = sandbox.run(&["policy", "list", "--json"]).json_lines().into_iter();
        Vec::from_iter(policies.filter(|it| it["name"] == "unattended").map(|it| it["built_in"].clone()))
    };
    assert_eq!(listed(), [false]);
    sandbox.run(&["-c", "mark one"]).exits(0);
    sandbox.vetsh(&["-c", "ls"]).env("VETSH_POLICY", "child").ran().exits(126).complains("denied by the policy");
    sandbox.run(&["rule", "add", "allow", "--exact", "ls"]).exits(0);
    sandbox.run(&["-c", "ls"]).exits(0);

    sandbox.run(&["policy", "rename", "unattended", "mine"]).exits(0);
    assert_eq!(listed(), [true]);
    sandbox.run(&["-c", "mark two"]).exits(0);
    assert_eq!(sandbox.marks(), ["one", "two"]);
}
