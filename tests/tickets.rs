//! Tickets: a command that the hook let through is confined by the wrapper, asked about once and logged once.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::process::{self, Command};

use common::confining::can_seal;
use common::{Ran, Run, Sandbox, VETSH};
use serde_json::{Value, json};

const POLICY: &str = r#"
default = "ask"
allow = [
  { command = "echo", confine = "none" },
  { command = "build", confine = "work" },
  { command = "inline", confine = "sealed" },
]
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_policy(POLICY);
    for name in ["build", "inline", "unheard-of"] {
        sandbox.stub(name, &format!("echo {name} >>ran"));
    }
    sandbox
}

fn ran(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.project.join("ran")).unwrap_or_default()
}

/// The field of each event of this kind.
fn logged(sandbox: &Sandbox, kind: &str, field: &str) -> Value {
    sandbox.events().iter().filter(|event| event["event"] == kind).map(|event| event[field].clone()).collect()
}

fn reply(mut hook: Command, payload: &Value) -> Value {
    hook.ran_with_input(payload.to_string()).exits(0).json_lines().pop().unwrap_or_default()
}

fn pi_hook(sandbox: &Sandbox, command: &str) -> Value {
    let payload = json!({ "tool": "bash", "arguments": { "command": command }, "rewrites": true, "attended": true });
    reply(sandbox.vetsh(&["hook", "pi"]), &payload)
}

fn run_rewritten(sandbox: &Sandbox, reply: &Value) -> Ran {
    sandbox.command("/bin/sh").args(["-c", reply["command"].as_str().unwrap()]).ran()
}

/// The test's own process plays Claude Code.
struct Claude(Sandbox);

impl Claude {
    fn attached() -> Self {
        let claude = Self(sandbox());
        claude.0.run(&["setup", "claude"]).exits(0);
        claude
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.0.command(program);
        command.env("CLAUDECODE", "1").env("CLAUDE_PID", process::id().to_string());
        command.env("CLAUDE_PROJECT_DIR", &self.0.project);
        command.env("CLAUDE_CODE_SHELL", self.0.config().join("beside-hook/bash"));
        command
    }

    fn call(&self, tool: &str, input: &Value) -> Value {
        let mut hook = self.command(VETSH);
        hook.args(["hook", "claude"]);
        reply(hook, &json!({ "tool_name": tool, "tool_input": input }))["hookSpecificOutput"]["permissionDecision"]
            .take()
    }

    fn hook(&self, command: &str) -> Value {
        self.call("Bash", &json!({ "command": command }))
    }

    fn shell(&self, command: &str) -> Command {
        let mut shell = self.command(VETSH);
        shell.args(["-c", &format!("eval '{command}' </dev/null && pwd")]);
        shell
    }
}

#[test]
fn a_ticket_line_runs_its_own_command_confined_and_once() {
    if !can_seal() {
        return;
    }
    let sandbox = sandbox();
    let mut reply = pi_hook(&sandbox, "inline");
    assert_eq!(logged(&sandbox, "tool.dispatch", "confinement"), json!([]));
    let rewritten = reply["command"].as_str().unwrap();
    assert!(rewritten.ends_with("\ninline"));
    reply["command"] = rewritten.replace("\ninline", "\nunheard-of").into();
    run_rewritten(&sandbox, &reply).exits(0);
    assert_eq!(logged(&sandbox, "tool.request", "mode"), json!(["hook"]));
    assert_eq!(logged(&sandbox, "tool.dispatch", "confinement"), json!(["sealed"]));
    run_rewritten(&sandbox, &reply).exits(126).complains("spent");
    assert_eq!(ran(&sandbox), "inline\n");
}

#[test]
fn a_command_that_will_not_be_confined_is_left_as_it_is() {
    let sandbox = sandbox();
    assert_eq!(pi_hook(&sandbox, "echo"), json!({ "decision": "allow" }));
    assert_eq!(pi_hook(&sandbox, "unheard-of").get("command"), None);
    assert!(!sandbox.state().join("tickets").exists());
}

#[test]
fn a_ticket_does_not_outlast_its_directory_its_time_or_the_rule_that_allowed_it() {
    if !can_seal() {
        return;
    }
    let sandbox = sandbox();
    let need = "# vetsh-needs: network\ninline";
    let reply = pi_hook(&sandbox, need);
    assert_eq!(reply["decision"], "ask");
    run_rewritten(&sandbox, &reply).exits(0);
    assert_eq!(sandbox.last_event("tool.dispatch")["confinement"], "sealed");

    let elsewhere = format!("cd .git; {}", pi_hook(&sandbox, need)["command"].as_str().unwrap());
    run_rewritten(&sandbox, &json!({ "command": elsewhere })).exits(126);

    let reply = pi_hook(&sandbox, need);
    let file = fs::read_dir(sandbox.state().join("tickets")).unwrap().next().unwrap().unwrap().path();
    let mut ticket: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    ticket["issued"] = "2020-01-01T00:00:00Z".into();
    sandbox.write(file, ticket.to_string());
    run_rewritten(&sandbox, &reply).exits(126);

    let reply = pi_hook(&sandbox, "build");
    sandbox.policy("test", "default = 'deny'");
    run_rewritten(&sandbox, &reply).exits(126);
    assert_eq!(ran(&sandbox), "inline\n");
}

#[test]
fn a_model_gains_nothing_from_the_ticket_of_a_refused_call() {
    if !can_seal() {
        return;
    }
    let sandbox = sandbox();
    let refused = pi_hook(&sandbox, "# vetsh-needs: network\ninline");
    let text = refused["command"].as_str().unwrap();
    let line = text.lines().next().unwrap();
    assert_eq!(pi_hook(&sandbox, &format!("echo; {line}"))["decision"], "deny");
    sandbox.command("/bin/sh").args(["-c", line]).env("VETSH_ACTIVE", "1").ran().exits(126);
    assert_eq!(pi_hook(&sandbox, &format!("{line}\necho")), json!({ "decision": "allow", "command": "echo" }));
    run_rewritten(&sandbox, &refused).exits(126);
    assert_eq!(ran(&sandbox), "");
}

#[test]
fn a_sealed_rule_counts_only_where_the_rewrite_is_certain() {
    if !can_seal() {
        return;
    }
    let sandbox = sandbox();
    let input = json!({ "command": "inline", "description": "kept" });
    let older_plugin = json!({ "tool": "bash", "arguments": input });
    assert_eq!(reply(sandbox.vetsh(&["hook", "opencode"]), &older_plugin)["decision"], "deny");

    let payload = json!({ "tool_name": "run_shell_command", "tool_input": input });
    let gemini = || reply(sandbox.vetsh(&["hook", "gemini"]), &payload);
    assert_eq!(gemini()["decision"], "deny");
    sandbox.run(&["setup", "gemini"]).exits(0);
    assert_eq!(gemini()["hookSpecificOutput"]["tool_input"]["description"], "kept");
    sandbox.write("../.gemini/settings.json", r#"{"security": {"toolSandboxing": true}}"#);
    assert_eq!(gemini()["decision"], "deny");

    for (version, decision) in [("1.0.9", "ask"), ("1.0.102", "allow"), ("1.1.0-3", "allow")] {
        let mut hook = sandbox.vetsh(&["hook", "copilot"]);
        hook.env("COPILOT_CLI_BINARY_VERSION", version);
        let reply = reply(hook, &json!({ "toolName": "bash", "toolArgs": input }));
        assert_eq!(reply["permissionDecision"], decision);
        assert_eq!(reply.get("modifiedArgs").is_some(), decision == "allow");
    }
}

#[test]
fn copilots_prompt_is_not_asked_about_a_command_that_must_stay_confined() {
    let payload = json!({ "toolName": "bash", "toolArgs": { "command": "# vetsh-needs: write ~/out\nbuild" } });
    let sandbox = sandbox();
    assert_eq!(reply(sandbox.vetsh(&["hook", "copilot"]), &payload)["permissionDecision"], "deny");
}

#[test]
fn copilots_own_deny_rule_is_not_lifted() {
    let sandbox = sandbox();
    let copilot = sandbox.stub("copilot", r#""$1" hook copilot; exit"#);
    for (command, decision) in [("echo a", json!("allow")), ("echo barred", Value::Null)] {
        let mut agent = sandbox.command(&copilot);
        agent.args([VETSH, "--allow-tool", "shell(echo)", "--deny-tool=write,shell(echo barred:*)"]);
        let payload = json!({ "toolName": "bash", "toolArgs": { "command": command } });
        assert_eq!(reply(agent, &payload)["permissionDecision"], decision);
    }
}

#[test]
fn an_approval_in_claudes_prompt_is_good_once_and_for_those_bytes() {
    let claude = Claude::attached();
    assert_eq!(claude.hook("unheard-of"), "ask");
    claude.shell("unheard-of").ran().exits(0);
    assert_eq!(logged(&claude.0, "tool.request", "mode"), json!(["hook"]));
    assert_eq!(logged(&claude.0, "tool.dispatch", "confinement"), json!(["none"]));
    claude.shell("unheard-of").ran().exits(126).complains("vetsh approve");
    assert_eq!(claude.hook("unheard-of a"), "ask");
    claude.shell("unheard-of b").ran().exits(126);
    assert_eq!(ran(&claude.0), "unheard-of\n");
}

#[test]
fn a_call_that_was_refused_in_claudes_prompt_runs_for_no_other_process_and_no_skill() {
    let claude = Claude::attached();
    assert_eq!(claude.hook("unheard-of"), "ask");
    let script = r#""$0" -c "eval 'unheard-of' </dev/null && pwd"; exit"#;
    claude.command("/bin/sh").args(["-c", script, VETSH]).ran().exits(126);
    claude.call("Skill", &json!({ "skill": "tidy" }));
    claude.shell("unheard-of").ran().exits(126);
    assert_eq!(ran(&claude.0), "");
}

#[test]
fn claude_seals_only_once_its_shell_is_certain() {
    if !can_seal() {
        return;
    }
    // The settings are newer than the process, which may have chosen its shell before.
    let claude = Claude::attached();
    assert_eq!(claude.hook("inline"), "ask");
    for command in ["build", "inline"] {
        assert_eq!(claude.hook(command), "allow");
        claude.shell(command).ran().exits(0);
    }
    assert_eq!(logged(&claude.0, "tool.dispatch", "confinement"), json!(["work", "sealed"]));

    claude.0.write(".claude/settings.local.json", r#"{"sandbox": {"enabled": true}}"#);
    assert_eq!(claude.hook("inline"), "ask");
    claude.0.write(".claude/settings.local.json", "{}");
    fs::remove_file(claude.0.config().join("beside-hook/bash")).unwrap();
    assert_eq!(claude.hook("inline"), "ask");
    assert_eq!(claude.hook("build"), "allow");
    assert_eq!(claude.0.last_event("tool.dispatch")["confinement"], "none");
}

#[test]
fn inside_claudes_sandbox_the_shell_stands_aside_but_runs_nothing_that_needed_a_seal() {
    let claude = Claude::attached();
    claude.shell("unheard-of").env("SANDBOX_RUNTIME", "1").ran().exits(0);
    assert!(claude.0.events().is_empty());
    if can_seal() {
        claude.shell("echo").ran().exits(0);
        assert_eq!(claude.hook("inline"), "allow");
        claude.shell("inline").env("SANDBOX_RUNTIME", "1").ran().exits(126);
    }
    assert_eq!(ran(&claude.0), "unheard-of\n");
}

#[test]
fn doctor_says_how_to_upgrade_an_entry_that_leaves_commands_unconfined() {
    let Claude(sandbox) = Claude::attached();
    sandbox.write(".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SHELL": "/bin/bash"}}"#);
    sandbox.run(&["doctor"]).exits(0).prints("commands run unconfined: this project chooses another shell");
    let mut settings: Value = serde_json::from_str(&sandbox.read("../.claude/settings.json")).unwrap();
    settings.as_object_mut().unwrap().remove("env");
    sandbox.write("../.claude/settings.json", settings.to_string());
    sandbox.run(&["doctor"]).exits(0).prints("`vetsh setup claude` upgrades it");
}
