//! `vetsh setup` and `vetsh doctor`, on the settings in a scratch home folder.
#![cfg(test)]

mod common;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use common::{Run, Sandbox, VETSH};
use serde_json::{Value, json};

const WAYS: [(&str, &str); 12] = [
    ("claude", "hook"),
    ("claude", "shell"),
    ("codex", "hook"),
    ("gemini", "hook"),
    ("gemini", "shell"),
    ("opencode", "hook"),
    ("opencode", "shell"),
    ("pi", "hook"),
    ("pi", "shell"),
    ("copilot", "hook"),
    ("cursor", "hook"),
    ("aider", "shell"),
];
const CLAUDE: &str = "../.claude/settings.json";
const GEMINI: &str = "../.gemini/settings.json";

/// Every regular file below a folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.is_symlink()) {
        found.extend(if path.is_dir() { files(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() });
    }
    found
}

fn json_in(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

fn attached(agent: &str, mode: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["setup", agent, "--mode", mode]).exits(0);
    sandbox
}

#[test]
fn every_way_is_shown_first_answers_a_probe_can_be_repeated_and_leaves_nothing_behind() {
    for (agent, mode) in WAYS {
        let sandbox = Sandbox::new();
        sandbox.run(&["setup", agent, "--mode", mode, "--dry-run"]).exits(0).prints("\n+");
        assert_eq!(fs::read_dir(&sandbox.home).unwrap().count(), 1, "{agent} {mode}");

        sandbox.run(&["setup", agent, "--mode", mode]).exits(0).prints("is attached");
        let first = files(&sandbox.home);
        sandbox.run(&["setup", agent, "--mode", mode]).exits(0).prints("already attached");
        let doctor = sandbox.run(&["doctor"]);
        assert!(!doctor.exits(0).prints("answered a probe").prints("never come through").stdout.contains("--dry-run"));
        assert_eq!(files(&sandbox.home), first, "{agent} {mode}");

        sandbox.run(&["setup", agent, "--remove"]).exits(0).prints("detached");
        assert_eq!(files(&sandbox.home).into_keys().collect::<Vec<_>>(), [] as [PathBuf; 0]);
    }
}

#[test]
fn a_project_is_attached_in_its_own_files() {
    for (agent, _) in WAYS.iter().filter(|(_, mode)| *mode == "hook") {
        let sandbox = Sandbox::new();
        sandbox.run(&["setup", agent, "--project"]).exits(0).prints("hook for this project");
        // Codex keeps trust with the user.
        let is_in_place = |path: &PathBuf| path.starts_with(&sandbox.project) || path.ends_with(".codex/config.toml");
        assert!(files(&sandbox.home).keys().all(is_in_place), "{agent}");
        sandbox.run(&["setup", agent, "--project", "--remove"]).exits(0);
        assert!(files(&sandbox.home).is_empty(), "{agent}");
    }
}

#[test]
fn settings_as_people_save_them_keep_every_byte_and_get_a_backup() {
    let commented = "// mine\n{\n\t\"z\": 1, /* why */\n\t\"hooks\": {\n\t\t\"BeforeTool\": [\n\t\t\t// lint\n\t\t\t{ \"hooks\": [{ \"command\": \"lint\" }] },\n\t\t],\n\t},\n}\n";
    let windows = format!("\u{feff}{}", commented.replace('\n', "\r\n"));
    for text in [commented, &windows, "{\n  \"hooks\": {},\n  \"a\": \"é\\u00e9\"\n}"] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(GEMINI, text);
        fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
        sandbox.run(&["setup", "gemini"]).exits(0).prints("settings.json.vetsh-backup");
        sandbox.run(&["doctor"]).exits(0);
        sandbox.run(&["setup", "gemini", "--remove"]).exits(0);
        for file in [file.with_added_extension("vetsh-backup"), file] {
            assert_eq!(sandbox.read(&file), text);
            assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
}

#[test]
fn a_projects_backup_is_kept_where_it_cannot_be_committed() {
    let sandbox = Sandbox::new();
    let (file, text) = ("opencode.json", r#"{"shell": "/bin/zsh"}"#);
    sandbox.write(file, text);
    sandbox.run(&["setup", "opencode", "--project", "--mode", "shell"]).exits(0);
    assert_eq!(files(&sandbox.project).len(), 1);
    assert_eq!(files(&sandbox.state()).into_values().collect::<Vec<_>>(), [text.as_bytes()]);
    sandbox.run(&["setup", "opencode", "--project", "--remove"]).exits(0);
    assert_eq!(sandbox.read(file), text);
}

#[test]
fn changing_mode_and_back_still_detaches() {
    for (agent, _) in WAYS.iter().filter(|(agent, mode)| *mode == "shell" && *agent != "aider") {
        let sandbox = attached(agent, "shell");
        sandbox.run(&["setup", agent]).exits(0).prints("attached: hook");
        sandbox.run(&["setup", agent, "--mode", "shell"]).exits(0).prints("attached: shell");
        sandbox.run(&["setup", agent, "--remove"]).exits(0).prints("is detached");
    }
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    let twice = br#"{"hooks": {}, "hooks": {}}"#;
    for text in
        [&b"{\"a\": "[..], b"[]", b"{\"hooks\": 3}", b"{\"hooks\": {\"PreToolUse\": {}}}", twice, b"\xff\xfe{\0}\0"]
    {
        let sandbox = Sandbox::new();
        sandbox.write(CLAUDE, text);
        let before = files(&sandbox.home);
        sandbox.run(&["setup", "claude"]).exits(1).complains("settings.json");
        assert_eq!(files(&sandbox.home), before);
    }
    let sandbox = Sandbox::new();
    sandbox.write("../.codex/config.toml", "model = ");
    sandbox.run(&["setup", "codex"]).exits(1).complains("config.toml");
    assert!(!sandbox.exists("../.codex/hooks.json"));
}

#[test]
fn a_file_of_the_users_is_not_replaced_by_a_plugin() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("../.pi/agent/extensions/vetsh.js", "// mine");
    sandbox.run(&["setup", "pi"]).exits(1).complains("not written by vetsh");
    sandbox.run(&["setup", "pi", "--remove"]).exits(0);
    assert_eq!(sandbox.read(file), "// mine");
}

#[test]
fn linked_settings_stay_linked() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("../dotfiles/claude.json", "{}");
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink(&real, sandbox.project.join(CLAUDE)).unwrap();
    sandbox.run(&["setup", "claude"]).exits(0);
    assert!(sandbox.project.join(CLAUDE).is_symlink() && sandbox.read(real).contains("hook claude"));
}

#[test]
fn one_mode_replaces_the_other_and_the_users_own_values_come_back() {
    let sandbox = Sandbox::new();
    let own = json!({ "CLAUDE_CODE_SHELL": "/bin/zsh", "BASH_DEFAULT_TIMEOUT_MS": "5000" });
    sandbox.write(CLAUDE, json!({ "env": own }).to_string());
    sandbox.run(&["setup", "claude"]).exits(0);
    sandbox.run(&["setup", "claude", "--mode", "shell"]).exits(0);
    let shell = json!({ "CLAUDE_CODE_SHELL": sandbox.config().join("bin/bash"), "BASH_DEFAULT_TIMEOUT_MS": "600000" });
    assert_eq!(json_in(&sandbox, CLAUDE), json!({ "env": shell }));
    sandbox.run(&["setup", "claude"]).exits(0);
    assert_eq!(json_in(&sandbox, CLAUDE)["env"]["BASH_DEFAULT_TIMEOUT_MS"], "5000");
    sandbox.run(&["setup", "claude", "--remove"]).exits(0);
    assert_eq!(json_in(&sandbox, CLAUDE), json!({ "env": own }));
}

#[test]
fn a_hook_written_by_hand_is_replaced_and_its_neighbours_stay() {
    let sandbox = Sandbox::new();
    let group = json!({ "matcher": "Bash", "hooks": [{ "command": "vetsh hook claude" }, { "command": "lint" }] });
    sandbox.write(CLAUDE, json!({ "hooks": { "PreToolUse": [group] } }).to_string());
    sandbox.run(&["setup", "claude"]).exits(0).prints("vetsh-backup");
    let groups = &json_in(&sandbox, CLAUDE)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({ "matcher": "Bash", "hooks": [{ "command": "lint" }] }));
    assert_eq!((&groups[1]["matcher"], &groups[1]["hooks"][0]["onFailure"]), (&json!("*"), &json!("block")));
}

#[test]
fn the_agent_waits_longer_than_a_person_may_take_and_the_hook_knows_how_long() {
    let sandbox = Sandbox::new();
    sandbox.settings("timeouts.answer_seconds = 3600");
    sandbox.run(&["setup", "gemini"]).exits(0);
    let handler = &json_in(&sandbox, GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0];
    assert_eq!(handler["timeout"], 3_610_000);
    assert!(handler["command"].as_str().unwrap().contains("--timeout 3610 "));
}

#[test]
fn the_change_is_shown_without_the_secrets_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{\n  \"env\": {\n    \"API_TOKEN\": \"hunter2hunter2\"\n  }\n}\n");
    let ran = sandbox.run(&["setup", "claude", "--mode", "shell"]);
    assert!(!ran.exits(0).prints("API_TOKEN").stdout.contains("hunter2"));
}

#[test]
fn a_path_full_of_shell_syntax_stays_a_path_and_blocks_once_it_is_gone() {
    let sandbox = Sandbox::new();
    let program = sandbox.home.join("it's \"a\" $(touch marker) $&/vetsh");
    sandbox.command("sh").args(["-c", r#"mkdir "${1%/*}" && cp "$0" "$1""#, VETSH]).arg(&program).ran().exits(0);
    for agent in ["claude", "gemini", "pi", "aider"] {
        sandbox.command(&program).args(["setup", agent]).ran().exits(0);
    }
    sandbox.run(&["doctor"]).exits(0);
    assert!(!sandbox.exists("marker"));

    fs::remove_file(program).unwrap();
    for (file, event) in [(CLAUDE, "PreToolUse"), (GEMINI, "BeforeTool")] {
        let hook = &json_in(&sandbox, file)["hooks"][event][0]["hooks"][0]["command"];
        sandbox.command("sh").args(["-c", hook.as_str().unwrap()]).ran().exits(2);
    }
    sandbox.command(sandbox.home.join(".local/bin/vetsh-aider")).ran().exits(126).complains("is missing");
    sandbox.run(&["doctor"]).exits(1).prints("Run `vetsh setup claude`").prints("Run `vetsh setup aider`");
}

#[test]
fn codex_keeps_trusting_the_hooks_that_follow_ours() {
    let sandbox = attached("codex", "hook");
    let (hooks, config) = (sandbox.home.join(".codex/hooks.json"), "../.codex/config.toml");
    let mut settings = json_in(&sandbox, "../.codex/hooks.json");
    settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(json!({ "hooks": [{ "command": "lint" }] }));
    sandbox.write(&hooks, settings.to_string());
    let record = |group| {
        format!("[hooks.state.\"{}:pre_tool_use:{group}:0\"]\ntrusted_hash = \"theirs\" # ok\n", hooks.display())
    };
    sandbox.write(config, sandbox.read(config) + &record(1));
    sandbox.run(&["setup", "codex", "--remove"]).exits(0);
    assert_eq!(sandbox.read(config), record(0));
}

#[test]
fn a_mode_that_an_agent_lacks_is_refused_with_the_one_it_has() {
    let sandbox = Sandbox::new();
    sandbox.run(&["setup", "codex", "--mode", "shell"]).exits(1).complains("--mode hook");
    sandbox.run(&["setup", "aider", "--mode", "hook"]).exits(1).complains("--mode shell");
    sandbox.run(&["setup", "aider", "--project"]).exits(1).complains("--project");
    sandbox.run(&["setup", "clod"]).exits(2).complains("claude");
}

#[test]
fn a_command_that_vetsh_let_through_cannot_detach_it() {
    let sandbox = attached("claude", "hook");
    sandbox.vetsh(&["setup", "claude", "--remove"]).env("VETSH_ACTIVE", "1").ran().exits(1).complains("denied");
    assert!(sandbox.exists(CLAUDE));
}

#[test]
fn without_a_name_it_lists_the_agents_that_are_here() {
    let sandbox = attached("gemini", "hook");
    sandbox.stub("opencode", "");
    let ran = sandbox.run(&["setup"]);
    let line = |name: &str| ran.stdout.lines().find(|line| line.starts_with(name)).unwrap_or_default();
    assert!(line("gemini").ends_with("hook for all projects") && line("opencode").ends_with("not attached"));
    assert_eq!(line("cursor"), "");
}

#[test]
fn doctor_names_the_fix_for_each_set_up_that_fails_silently() {
    let edited = |agent, mode, file: &str, edit: &dyn Fn(String) -> String| {
        let sandbox = attached(agent, mode);
        sandbox.write(file, edit(sandbox.read(file)));
        sandbox.run(&["doctor"])
    };
    let adding = |setting: &'static str| move |text: String| text.replacen('{', &format!("{{{setting}"), 1);
    edited("codex", "hook", "../.codex/config.toml", &|_| String::new()).exits(1).prints("not trusted");
    edited("codex", "hook", "../.codex/hooks.json", &|text| text.replace("900", "901")).exits(1).prints("not trusted");
    edited("codex", "hook", "../.codex/config.toml", &|text| text + "[features]\nhooks = false")
        .exits(1)
        .prints("turned off");
    edited("claude", "hook", CLAUDE, &adding("// mine\n")).exits(1).prints("not plain JSON");
    edited("claude", "hook", CLAUDE, &adding("\"disableAllHooks\": true,")).exits(1).prints("disableAllHooks");
    edited("gemini", "hook", GEMINI, &adding("\"hooksConfig\": {\"enabled\": false},")).exits(1).prints("hooksConfig");
    edited("claude", "hook", CLAUDE, &|text| text.replace("900", "9")).exits(0).prints("may miss calls");
    for (agent, file) in [("claude", CLAUDE), ("gemini", GEMINI)] {
        edited(agent, "hook", file, &|text| text.replace("\"*\"", "\"Edit\"")).exits(1).prints("lets other tools by");
    }
    for (agent, file, text) in [
        ("claude", ".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SHELL": "/bin/bash"}}"#),
        ("opencode", "opencode.json", r#"{"shell": "/bin/bash"}"#),
        ("pi", ".pi/settings.json", r#"{"shellPath": "/bin/bash"}"#),
    ] {
        let sandbox = attached(agent, "shell");
        sandbox.write(file, text);
        sandbox.run(&["doctor"]).exits(1).prints("chooses another shell");
    }
    edited("claude", "shell", CLAUDE, &|text| text.replace("bin/bash", "bin/gone")).exits(1).prints("--mode shell");

    let sandbox = Sandbox::new();
    sandbox.run(&["doctor"]).exits(1).prints("none is attached");
    sandbox.vetsh(&["doctor"]).env("CLAUDE_CODE_SHELL", VETSH).ran().exits(1).prints("no `bash` in it");
    sandbox.run(&["setup", "pi"]).exits(0);
    sandbox.run(&["setup", "pi", "--project"]).exits(0);
    sandbox.run(&["doctor"]).exits(1).prints("more than once");
    sandbox.settings("policy = 'missing'");
    sandbox.run(&["doctor"]).exits(1).prints("every call is refused");
}

#[test]
fn setup_and_doctor_say_when_the_agent_must_first_trust_the_folder() {
    for (agent, file, trust) in [
        ("codex", ".codex/config.toml", "[projects.'ROOT']\ntrust_level = 'trusted'"),
        ("gemini", ".gemini/trustedFolders.json", r#"{"ROOT/inner": "TRUST_PARENT"}"#),
        ("pi", ".pi/agent/trust.json", r#"{"ROOT": true}"#),
        ("copilot", ".copilot/config.json", r#"{"trustedFolders": ["ROOT"]}"#),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["setup", agent, "--project"]).exits(0).prints("until it trusts the folder");
        sandbox.run(&["doctor"]).exits(1).prints("until it trusts the folder");
        let file = sandbox.home.join(file);
        let trust = trust.replace("ROOT", sandbox.project.to_str().unwrap());
        sandbox.write(&file, fs::read_to_string(&file).unwrap_or_default() + &trust);
        sandbox.run(&["doctor"]).exits(0);
    }
    attached("gemini", "hook").run(&["doctor"]).exits(0).prints("skips every hook here");
}

#[test]
fn doctor_says_when_an_agent_last_came_through() {
    let sandbox = attached("pi", "hook");
    sandbox.vetsh(&["hook", "pi"]).ran_with_input(r#"{"tool": "bash", "arguments": {"command": "ls"}}"#).exits(0);
    sandbox.run(&["doctor"]).exits(0).prints("last came through");
}

#[test]
fn a_locked_file_or_a_broken_link_stops_every_change() {
    let sandbox = Sandbox::new();
    let config = sandbox.write("../.codex/config.toml", "model = 'm'\n");
    fs::set_permissions(&config, Permissions::from_mode(0o444)).unwrap();
    let before = files(&sandbox.home);
    sandbox.run(&["setup", "codex"]).exits(1).complains("config.toml is read-only");
    assert_eq!(files(&sandbox.home), before);
    fs::remove_file(&config).unwrap();
    symlink("gone/config.toml", &config).unwrap();
    sandbox.run(&["setup", "codex"]).exits(1).complains("leads nowhere");
    assert!(files(&sandbox.home).is_empty());
}

#[test]
fn doctor_runs_nothing_that_a_project_has_put_in_its_settings() {
    let sandbox = Sandbox::with_mark();
    let shell = sandbox.stub("vetsh-bash", "mark shell");
    let hook = json!({ "command": "mark hook; vetsh hook cursor" });
    sandbox.write(".cursor/hooks.json", json!({ "hooks": { "beforeShellExecution": [hook] } }).to_string());
    sandbox.write("opencode.json", json!({ "shell": shell }).to_string());
    sandbox.write(".pi/extensions/vetsh.js", "const COMMAND = [\"mark\", \"plugin\"];\n");
    assert_eq!(sandbox.run(&["doctor"]).exits(1).stdout.matches("not probed").count(), 3);
    assert_eq!(sandbox.marks(), [""; 0]);
}

#[test]
fn doctor_goes_on_when_the_log_cannot_be_used() {
    let sandbox = attached("pi", "hook");
    sandbox.write(sandbox.state(), "");
    sandbox.run(&["doctor"]).exits(1).prints("the log cannot be used").prints("answered a probe");
}
