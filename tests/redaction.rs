//! What users add to the built-in word lists: their own secrets, and their agents' variables.
#![cfg(test)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::json;

const TOKEN: &str = "acme_1a2b3c4d";
const PREFIX: &str = "redaction.key_prefixes = ['acme_']";

#[track_caller]
fn assert_masked(ran: &Ran) {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(said.contains("[redacted]") && !said.contains(TOKEN), "{said}");
}

#[track_caller]
fn assert_never_stored(sandbox: &Sandbox) {
    let files = walkdir::WalkDir::new(sandbox.state()).into_iter().map(Result::unwrap);
    let stored: String = files.filter(|file| file.path().is_file()).map(|file| sandbox.read(file.path())).collect();
    assert!(stored.contains("[redacted]") && !stored.contains(TOKEN), "{stored}");
}

fn hook(sandbox: &Sandbox, command: &str) -> Ran {
    let input = json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "cwd": sandbox.project,
        "tool_name": "Bash", "tool_input": {"command": command},
    });
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(input.to_string())
}

#[test]
fn an_added_prefix_is_masked_wherever_text_is_shown_or_stored() {
    let (sandbox, command) = (Sandbox::with_mark(), format!("mark {TOKEN}"));
    sandbox.run(&["check", &command]).prints(TOKEN);
    sandbox.settings(PREFIX);
    let refusal = sandbox.run(&["-c", &command]);
    assert_masked(&refusal);
    assert_masked(&hook(&sandbox, &command));
    for arguments in [&["check", &command][..], &["pending"], &["log"], &["log", "--json"]] {
        assert_masked(&sandbox.run(arguments));
    }
    assert_never_stored(&sandbox);
    sandbox.run(&["deny", refusal.request_id(), "-m", TOKEN]).exits(0);
    assert_masked(&sandbox.run(&["grants"]));
    // The denial's own file has the words that the agent is to read.
    sandbox.run(&["grants", "lift", "--all"]).exits(0);
    sandbox.run(&["rule", "add", "deny", "--contains", TOKEN]).exits(0);
    assert_masked(&sandbox.run(&["rule", "list"]));
    assert_masked(&sandbox.run(&["policy", "use", TOKEN]));
    assert_never_stored(&sandbox);
}

#[test]
fn a_denial_outlasts_a_new_prefix() {
    let (sandbox, command) = (Sandbox::with_mark(), format!("mark {TOKEN}"));
    sandbox.run(&["deny", sandbox.run(&["-c", &command]).request_id(), "-m", "Not today."]).exits(0);
    sandbox.settings(PREFIX);
    sandbox.run(&["-c", &command]).exits(126).complains("Not today.");
}

#[test]
fn replay_masks_what_was_logged_before_the_prefix_was_added() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["-c", &format!("mark {TOKEN}")]).exits(126);
    sandbox.settings(PREFIX);
    assert_masked(&sandbox.run(&["replay", "--policy", "deny-all"]));
}

#[test]
fn a_mistake_in_the_settings_does_not_let_a_secret_into_the_log() {
    for mistake in ["polcy = 'standard'", "policy = standard'", "redaction.secret_nams = ['a']", "log.keep = 0"] {
        for settings in [format!("{PREFIX}\n{mistake}"), format!("\u{feff}{mistake}\r\n{PREFIX}\r")] {
            let sandbox = Sandbox::with_mark();
            sandbox.settings(&settings);
            sandbox.run(&["-c", &format!("mark {TOKEN}")]).exits(126);
            hook(&sandbox, &format!("mark {TOKEN}"));
            assert_never_stored(&sandbox);
        }
    }
}

#[test]
fn an_added_variable_tells_an_agents_command() {
    let sandbox = Sandbox::new();
    hook(&sandbox, "true").exits(0);
    let edit = |name: &str, value: &str| sandbox.vetsh(&["policy", "use", "standard"]).env(name, value).ran();
    edit("MY_SESSION", "s1").exits(0);
    sandbox.settings("[agents]\nsession_variables = ['MY_SESSION']\nmarker_variables = { MY_AGENT = 'claude' }");
    for name in ["MY_SESSION", "MY_AGENT", "CLAUDE_CODE_SESSION_ID"] {
        edit(name, "s1").exits(1).complains("is for the user");
    }
    edit("MY_SESSION", "another").exits(0);
}

#[test]
fn a_glob_is_rooted_at_any_variable_only_if_it_says_so() {
    let sandbox =
        Sandbox::with_policy("default = 'allow'\n[[deny]]\nwrite = ['$env:MINE/a', '$MINE/b', '$CODEX_HOME/c']");
    let folder = sandbox.write("moved/file", "").parent().unwrap().to_owned();
    let check =
        |command: &str| sandbox.vetsh(&["check", command]).env("MINE", &folder).env("CODEX_HOME", &folder).ran();
    check("touch moved/a").exits(4);
    check("touch moved/b").exits(0);
    check("touch '$MINE/b'").exits(4);
    check("touch moved/c").exits(4);
    sandbox.run(&["check", "touch moved/a"]).exits(0);
}
