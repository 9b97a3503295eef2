//! Which hooks take their agent's shell for zsh. `corpus/zsh.toml` has what is then doubted. No command here is run.
#![cfg(test)]

mod common;

use common::{Run, Sandbox};
use serde_json::json;

const ONLY_ZSH_WRITES_NOTES: &str = "cat a >! notes";

fn is_doubted(agent: &str, tool: &str, variables: &[(&str, &str)]) -> bool {
    let payload = json!({ "tool_name": tool, "tool_input": { "command": ONLY_ZSH_WRITES_NOTES } });
    let sandbox = Sandbox::new();
    let ran = sandbox.vetsh(&["hook", agent]).envs(variables.iter().copied()).ran_with_input(payload.to_string());
    ran.exits(0).stdout.contains("zsh takes")
}

#[test]
fn only_an_agent_that_runs_the_users_shell_may_run_zsh() {
    let zsh = ("SHELL", "/bin/zsh");
    assert!(is_doubted("claude", "Bash", &[zsh]));
    assert!(is_doubted("codex", "Bash", &[zsh]));
    assert!(!is_doubted("gemini", "run_shell_command", &[zsh]));
    assert!(!is_doubted("claude", "Bash", &[zsh, ("CLAUDE_CODE_SHELL", "/bin/bash")]));
    assert!(is_doubted("claude", "Bash", &[zsh, ("CLAUDE_CODE_SHELL", "/missing/bash")]));
    assert_eq!(is_doubted("claude", "Bash", &[("SHELL", "/bin/bash")]), cfg!(target_os = "macos"));
}

#[test]
fn check_reads_as_bash_unless_it_is_told_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.vetsh(&["check", ONLY_ZSH_WRITES_NOTES]).env("SHELL", "/bin/zsh").ran().exits(0);
    sandbox.run(&["check", "--shell", "zsh", ONLY_ZSH_WRITES_NOTES]).exits(3).prints("zsh takes");
}
