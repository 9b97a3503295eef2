//! `vetsh hook`: each agent's dialect, and that every failure blocks.
#![cfg(test)]

mod common;

use std::process::Stdio;

use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

const AGENTS: [&str; 7] = ["claude", "codex", "gemini", "opencode", "pi", "copilot", "cursor"];
const POLICY: &str = r#"
default = "ask"
allow = [{ starts_with = ["ls", "echo"] }, { write = "./" }]
deny = [{ starts_with = "forbidden", reason = "Not here." }]
"#;

/// A call of the agent's shell tool with these arguments.
fn shell_call(agent: &str, arguments: Value) -> Value {
    match agent {
        "gemini" => {
            json!({ "hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": arguments })
        }
        "copilot" => json!({ "toolName": "bash", "toolArgs": arguments }),
        "cursor" => json!({ "hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": arguments }),
        "opencode" | "pi" => json!({ "tool": "bash", "arguments": arguments }),
        _ => json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": arguments }),
    }
}

fn command(agent: &str, text: &str) -> Value {
    shell_call(agent, json!({ "command": text }))
}

fn with(mut payload: Value, key: &str, value: impl Into<Value>) -> Value {
    payload[key] = value.into();
    payload
}

fn send(sandbox: &Sandbox, agent: &str, payload: impl ToString) -> Ran {
    sandbox.vetsh(&["hook", agent]).ran_with_input(payload.to_string())
}

/// The decision, read from where this agent looks for it.
fn decision(agent: &str, ran: &Ran) -> String {
    decision_with_status(agent, ran, 0)
}

fn decision_with_status(agent: &str, ran: &Ran, status: i32) -> String {
    let pointer = match agent {
        "claude" | "codex" => "/hookSpecificOutput/permissionDecision",
        "copilot" => "/permissionDecision",
        "cursor" => "/permission",
        _ => "/decision",
    };
    let reply = ran.exits(status).json_lines().pop().unwrap_or_default();
    reply.pointer(pointer).map_or("no opinion", |decision| decision.as_str().unwrap()).into()
}

fn decide(sandbox: &Sandbox, agent: &str, payload: impl ToString) -> String {
    decision(agent, &send(sandbox, agent, payload))
}

#[test]
fn what_rules_allow_skips_the_prompt_except_in_codex_which_cannot_be_told() {
    let sandbox = Sandbox::with_policy(POLICY);
    for agent in AGENTS {
        let expected = if agent == "codex" { "no opinion" } else { "allow" };
        assert_eq!(decide(&sandbox, agent, command(agent, "ls")), expected, "{agent}");
        let request = sandbox.last_event("tool.request");
        assert_eq!((&request["agent"], &request["tool"]), (&json!(agent), &json!("shell")));
        assert_eq!(request["arguments"], json!({ "command": "ls" }));
    }
}

#[test]
fn what_only_the_default_allows_gets_no_opinion() {
    let sandbox = Sandbox::with_policy("default = 'allow'");
    for agent in ["claude", "codex", "gemini", "copilot", "cursor"] {
        assert_eq!(decide(&sandbox, agent, command(agent, "unheard-of")), "no opinion", "{agent}");
    }
}

#[test]
fn a_denial_carries_its_reason_and_a_hook_runs_nothing() {
    let sandbox = Sandbox::with_policy(POLICY);
    for agent in AGENTS {
        let ran = send(&sandbox, agent, command(agent, "ls && forbidden"));
        assert_eq!(decision(agent, ran.prints("Not here.")), "deny", "{agent}");
        send(&sandbox, agent, command(agent, "echo x > marker")).exits(0);
    }
    assert!(!sandbox.exists("marker"));
}

#[test]
fn only_an_agent_that_can_ask_is_told_to() {
    let sandbox = Sandbox::with_policy(POLICY);
    for agent in ["codex", "gemini", "opencode", "pi", "cursor"] {
        let ran = send(&sandbox, agent, command(agent, "unheard-of"));
        assert_eq!(decision(agent, ran.prints("vetsh approve")), "deny", "{agent}");
    }
    assert_eq!(decide(&sandbox, "pi", with(command("pi", "unheard-of"), "attended", true)), "ask");
    assert_eq!(decide(&sandbox, "copilot", command("copilot", "unheard-of")), "ask");
    assert_eq!(decide(&sandbox, "claude", command("claude", "unheard-of")), "ask");
    assert_eq!(sandbox.last_event("approval.decision")["source"], "delegated");

    let mut headless = sandbox.vetsh(&["hook", "claude"]);
    let ran =
        headless.env("CLAUDE_CODE_SESSION_ATTENDED", "0").ran_with_input(command("claude", "unheard-of").to_string());
    assert_eq!(decision("claude", ran.prints("vetsh approve")), "deny");
}

#[test]
fn claude_keeps_its_prompt_for_leaving_its_sandbox_and_in_plan_mode() {
    let sandbox = Sandbox::with_policy(POLICY);
    let unsandboxed = shell_call("claude", json!({ "command": "ls", "dangerouslyDisableSandbox": true }));
    for payload in [unsandboxed, with(command("claude", "ls"), "permission_mode", "plan")] {
        assert_eq!(decide(&sandbox, "claude", payload), "no opinion");
    }
}

#[test]
fn input_that_is_not_a_call_blocks_even_under_allow_all() {
    let sandbox = Sandbox::new();
    sandbox.settings("policy = 'allow-all'");
    for agent in AGENTS {
        let changed = [json!({ "cmd": "ls" }), json!({ "command": ["ls"] }), json!(null), json!("ls")];
        let changed = changed.map(|arguments| shell_call(agent, arguments).to_string());
        let broken = ["", "{", "[]", "{}", &"[".repeat(100_000)].map(String::from);
        for input in changed.into_iter().chain(broken) {
            let ran = send(&sandbox, agent, &input);
            assert_eq!(decision_with_status(agent, ran.complains("denied"), 2), "deny", "{agent} {input:.80}");
        }
        sandbox.vetsh(&["hook", agent]).ran_with_input(b"{\"a\": \"\xff\"}").exits(2);
    }
}

#[test]
fn input_past_the_limit_is_refused_by_name() {
    let ran = send(&Sandbox::new(), "claude", " ".repeat(33 << 20));
    assert_eq!(decision_with_status("claude", ran.prints("32 MiB"), 2), "deny");
}

#[test]
fn a_broken_policy_or_broken_settings_block() {
    let (policy, settings) = (Sandbox::with_policy("default = "), Sandbox::new());
    settings.settings("polcy = 'standard'");
    for agent in AGENTS {
        assert_eq!(decision(agent, send(&policy, agent, command(agent, "ls")).prints("test.toml")), "deny");
        assert_eq!(decision(agent, send(&settings, agent, command(agent, "ls")).prints("config.toml")), "deny");
    }
}

#[test]
fn a_mistake_in_the_hooks_own_arguments_blocks() {
    let sandbox = Sandbox::new();
    for arguments in [&["hook"][..], &["hook", "claud"], &["hook", "aider"], &["hook", "claude", "--timeout", "soon"]] {
        sandbox.run(arguments).exits(2).complains("denied");
    }
    sandbox.run(&["hook", "--help"]).exits(0).prints("--timeout");
}

#[test]
fn a_hook_that_is_stuck_blocks_by_itself() {
    let sandbox = Sandbox::new();
    let mut hook = sandbox.vetsh(&["hook", "claude", "--timeout", "1"]).stdin(Stdio::piped()).start();
    let _never_closed = hook.child().stdin.take();
    hook.wait().exits(2).complains("deadline");
}

#[test]
fn a_wait_for_a_person_ends_in_a_denial_before_the_agent_gives_up() {
    let sandbox = Sandbox::with_policy(POLICY);
    sandbox.settings("approver = ['sleep', '600']");
    let ran = sandbox
        .vetsh(&["hook", "gemini", "--timeout", "6"])
        .ran_with_input(command("gemini", "unheard-of").to_string());
    assert_eq!(decision("gemini", &ran), "deny");
}

#[test]
fn a_directory_that_the_model_picks_moves_the_call_but_not_the_workspace() {
    let sandbox = Sandbox::with_policy(POLICY);
    let (project, other) = (sandbox.project.to_str().unwrap(), sandbox.home.join("other"));
    let other = other.to_str().unwrap();
    let transcript = sandbox.write("transcript", format!("{}\n{{}}\n", json!({ "payload": { "cwd": project } })));
    let picked = |agent, key| shell_call(agent, with(json!({ "command": "ls" }), key, "../other"));
    let moved = |agent| with(command(agent, "ls"), "cwd", other);
    for (agent, payload) in [
        ("claude", moved("claude")),
        ("copilot", moved("copilot")),
        ("codex", with(moved("codex"), "transcript_path", transcript.to_str())),
        ("cursor", with(moved("cursor"), "workspace_roots", vec![project])),
        ("cursor", picked("cursor", "working_directory")),
        ("gemini", picked("gemini", "dir_path")),
        ("opencode", picked("opencode", "workdir")),
    ] {
        let mut hook = sandbox.vetsh(&["hook", agent]);
        hook.env("CLAUDE_PROJECT_DIR", project).env("COPILOT_PROJECT_DIR", project).ran_with_input(payload.to_string());
        let request = sandbox.last_event("tool.request");
        assert_eq!([&request["agent"], &request["cwd"], &request["workspace"]], [agent, other, project]);
    }
}

#[test]
fn every_agents_name_for_an_mcp_tool_comes_to_the_configured_server_and_the_tool() {
    let sandbox = Sandbox::with_policy("[[deny]]\nserver = 'my-notes_2'\ntool = 'add_note'\nall = true");
    let servers = json!({ "mcpServers": { "my-notes_2": {}, "other": {} } }).to_string();
    sandbox.write(sandbox.home.join(".pi/agent/mcp.json"), &servers);
    sandbox.write(sandbox.home.join(".copilot/mcp-config.json"), &servers);
    sandbox.write(sandbox.home.join(".codex/config.toml"), "[mcp_servers.my-notes_2]\n[mcp_servers.other]");
    let named = |name: &str| json!({ "tool_name": name, "tool_input": {} });
    let context = json!({ "server_name": "my-notes_2", "tool_name": "add_note" });
    let cursor = json!({ "hook_event_name": "beforeMCPExecution", "tool_name": "add_note", "tool_input": "{}" });
    for (agent, payload) in [
        ("claude", named("mcp__my-notes_2__add_note")),
        ("claude", with(named("mcp__my_notes_2__add_note"), "mcp_server", json!({ "name": "my-notes_2" }))),
        ("codex", named("mcp__my_notes_2__add_note")),
        ("gemini", with(named("mcp_my-notes_2_add_note"), "mcp_context", context)),
        ("opencode", json!({ "tool": "my-notes_2_add_note", "arguments": {}, "servers": ["other", "my-notes_2"] })),
        ("pi", json!({ "tool": "mcp__my_notes_2__add_note", "arguments": {} })),
        ("copilot", json!({ "toolName": "my-notes_2-add_note", "toolArgs": {} })),
        ("cursor", with(cursor, "mcp_server_name", "my-notes_2")),
    ] {
        assert_eq!(decision(agent, send(&sandbox, agent, payload).prints("by the policy")), "deny");
        let request = sandbox.last_event("tool.request");
        assert_eq!([&request["agent"], &request["server"], &request["tool"]], [agent, "my-notes_2", "add_note"]);
    }
}

#[test]
fn a_name_that_two_servers_could_have_made_needs_the_rules_of_both() {
    let call = |servers: &[&str]| json!({ "tool": "git_hub_push", "arguments": {}, "servers": servers });
    for allowed in ["git", "git_hub"] {
        let sandbox = Sandbox::with_policy(&format!("default = 'ask'\n[[allow]]\nserver = '{allowed}'\nall = true"));
        assert_eq!(decide(&sandbox, "opencode", call(&[allowed])), "allow");
        assert_eq!(decide(&sandbox, "opencode", call(&["git", "git_hub"])), "deny");
    }
    let sandbox = Sandbox::with_policy("default = 'ask'\n[[allow]]\nserver = 'a'\nall = true");
    let call = json!({ "tool_name": "mcp__a__b__c", "tool_input": {} });
    assert_eq!(decide(&sandbox, "claude", &call), "ask");
    assert_eq!(decide(&sandbox, "claude", with(call.clone(), "mcp_server", json!({ "name": "a" }))), "allow");
    assert_eq!(decide(&sandbox, "claude", with(call, "mcp_server", json!({ "name": "a__b" }))), "ask");
}

#[test]
fn cursor_is_answered_in_its_own_dialect_whichever_hook_it_runs() {
    let sandbox = Sandbox::with_policy(POLICY);
    let payload = json!({ "hook_event_name": "beforeShellExecution", "command": "forbidden", "cursor_version": "3" });
    for hook in ["cursor", "claude"] {
        assert_eq!(decision("cursor", send(&sandbox, hook, &payload).prints("agent_message")), "deny");
    }
}

#[test]
fn a_command_that_a_hook_let_through_cannot_loosen_the_policy() {
    let sandbox = Sandbox::with_policy(POLICY);
    let loosen = |name, value| sandbox.vetsh(&["rule", "add", "allow", "--starts-with", name]).env(name, value).ran();
    send(&sandbox, "claude", with(command("claude", "ls"), "session_id", "one"));
    loosen("CLAUDE_CODE_SESSION_ID", "one").exits(1).complains("cannot run under a command that vetsh let through");
    loosen("CLAUDE_CODE_SESSION_ID", "on").exits(0);
    loosen("GEMINI_CLI", "1").exits(0);
    send(&sandbox, "gemini", command("gemini", "ls"));
    loosen("GEMINI_CLI", "1").exits(1).complains("cannot run under");
}
