//! Qwen Code, Kimi Code, Factory Droid and VS Code, and the calls that reach a hook from another agent than its own.
#![cfg(test)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::{Value, json};

/// Each with its shell tool, and the file below the home folder that `setup` writes.
const AGENTS: [(&str, &str, &str); 4] = [
    ("qwen", "run_shell_command", ".qwen/settings.json"),
    ("kimi", "Bash", ".kimi-code/config.toml"),
    ("droid", "Execute", ".factory/hooks.json"),
    ("vscode", "run_in_terminal", ".copilot/hooks/vetsh-vscode.json"),
];
const POLICY: &str = r#"
default = "ask"
allow = [{ starts_with = ["ls", "echo", "cd"] }, { write = "./" }, { read = "/" }, { server = "docs", all = true }]
deny = [
  { starts_with = "forbidden", reason = "Not here." },
  { write = ["locked.txt", "~/.zshrc"], reason = "Not here." },
  { read = "private.txt", reason = "Not here." },
  { server = "Main-Database-EU", tool = "query", all = true, reason = "Not here." },
]
"#;

fn call(tool: &str, arguments: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "session_id": "one", "tool_name": tool, "tool_input": arguments })
}

fn command(tool: &str, text: &str) -> Value {
    call(tool, json!({ "command": text }))
}

fn with(mut payload: Value, key: &str, value: impl Into<Value>) -> Value {
    payload[key] = value.into();
    payload
}

fn from_vscode(text: &str) -> Value {
    with(with(command("run_in_terminal", text), "timestamp", "2026-01-01T00:00:00.000Z"), "tool_use_id", "1")
}

fn from_cursor(sandbox: &Sandbox, fields: Value) -> Value {
    let payload = with(with(fields, "cursor_version", "3"), "conversation_id", "one");
    with(payload, "workspace_roots", json!([sandbox.project, sandbox.home.join("second")]))
}

fn cursor_command(sandbox: &Sandbox, text: &str) -> Value {
    from_cursor(sandbox, json!({ "hook_event_name": "beforeShellExecution", "command": text, "cwd": "" }))
}

fn send(sandbox: &Sandbox, hook: &str, payload: &Value) -> Ran {
    sandbox.vetsh(&["hook", hook]).ran_with_input(payload.to_string())
}

fn decision_at(pointer: &str, ran: &Ran) -> String {
    let reply = ran.exits(0).json_lines().pop().unwrap_or_default();
    reply.pointer(pointer).map_or("no opinion", |decision| decision.as_str().unwrap()).into()
}

fn decision(ran: &Ran) -> String {
    decision_at("/hookSpecificOutput/permissionDecision", ran)
}

fn decide(sandbox: &Sandbox, hook: &str, payload: &Value) -> String {
    let pointer =
        if payload.get("cursor_version").is_some() { "/permission" } else { "/hookSpecificOutput/permissionDecision" };
    decision_at(pointer, &send(sandbox, hook, payload))
}

#[test]
fn each_is_told_allow_or_deny_and_never_to_ask() {
    let sandbox = Sandbox::with_policy(POLICY);
    for (agent, tool, _) in AGENTS {
        assert_eq!(decide(&sandbox, agent, &command(tool, "ls")), "allow", "{agent}");
        let request = sandbox.last_event("tool.request");
        assert_eq!([&request["agent"], &request["tool"], &request["session"]], [agent, "shell", "one"]);
        assert_eq!(decision(send(&sandbox, agent, &command(tool, "forbidden")).prints("Not here.")), "deny");
        assert_eq!(decision(send(&sandbox, agent, &command(tool, "unheard-of")).prints("vetsh approve")), "deny");
        send(&sandbox, agent, &call(tool, json!({ "cmd": "ls" }))).exits(2).complains("denied");
    }
}

#[test]
fn path_and_command_rules_cover_their_tools() {
    let sandbox = Sandbox::with_policy(POLICY);
    let edits = json!([{ "filePath": "open.txt" }, { "filePath": "locked.txt" }]);
    for (agent, tool, arguments) in [
        ("qwen", "monitor", json!({ "command": "forbidden" })),
        ("qwen", "notebook_edit", json!({ "notebook_path": "locked.txt" })),
        ("kimi", "Write", json!({ "path": "locked.txt" })),
        ("kimi", "ReadMediaFile", json!({ "path": "private.txt" })),
        ("droid", "Create", json!({ "file_path": "locked.txt" })),
        ("droid", "ApplyPatch", json!({ "input": "*** Begin Patch\n*** Add File: locked.txt\n+x\n*** End Patch" })),
        ("vscode", "create_file", json!({ "filePath": "locked.txt" })),
        ("vscode", "read_file", json!({ "filePath": "private.txt" })),
        ("vscode", "multi_replace_string_in_file", json!({ "replacements": edits })),
        ("vscode", "send_to_terminal", json!({ "command": "forbidden" })),
    ] {
        assert_eq!(decision(send(&sandbox, agent, &call(tool, arguments)).prints("Not here.")), "deny", "{tool}");
    }
}

#[test]
fn server_rules_cover_their_names_for_an_mcp_tool() {
    let sandbox = Sandbox::with_policy(POLICY);
    let servers = json!({ "Main-Database-EU": {}, "docs": {} });
    for file in [".qwen/settings.json", ".kimi-code/mcp.json", ".factory/mcp.json", ".cursor/mcp.json"] {
        sandbox.write(sandbox.home.join(file), json!({ "mcpServers": servers }).to_string());
    }
    sandbox.write(".vscode/mcp.json", json!({ "servers": servers }).to_string());
    for (agent, denied, allowed) in [
        ("qwen", "mcp__Main-Database-EU__query", "mcp__docs__query"),
        ("kimi", "mcp__Main-Database-EU__query", "mcp__docs__query"),
        ("droid", "Main-Database-EU___query", "docs___query"),
        ("vscode", "mcp_main-database_query", "mcp_docs_query"),
    ] {
        assert_eq!(decision(send(&sandbox, agent, &call(denied, json!({}))).prints("Not here.")), "deny");
        assert_eq!(decide(&sandbox, agent, &call(allowed, json!({}))), "allow", "{agent}");
    }
    let nameless = from_cursor(&sandbox, call("MCP:query", json!({})));
    assert_eq!(decision_at("/permission", send(&sandbox, "claude", &nameless).prints("Not here.")), "deny");
}

#[test]
fn a_picked_directory_moves_the_command() {
    let sandbox = Sandbox::with_policy(POLICY);
    for (agent, tool, key) in
        [("qwen", "run_shell_command", "directory"), ("qwen", "monitor", "directory"), ("kimi", "Bash", "cwd")]
    {
        let here = json!({ "command": "echo x > .zshrc" });
        assert_eq!(decide(&sandbox, agent, &call(tool, here.clone())), "allow", "{tool}");
        let at_home = call(tool, with(here, key, sandbox.home.to_str()));
        assert_eq!(decision(send(&sandbox, agent, &at_home).prints("Not here.")), "deny", "{tool}");
    }
}

#[test]
fn what_follows_a_separator_may_run_where_kimi_started() {
    let sandbox = Sandbox::with_policy(POLICY);
    let picked = |text: &str| call("Bash", json!({ "command": text, "cwd": "a/b" }));
    assert_eq!(decide(&sandbox, "kimi", &picked("ls && echo x > ../out 2>&1")), "allow");
    for text in ["ls & echo x > ../out", "ls; echo x > ../out", "ls || echo x > ../out"] {
        assert_eq!(decide(&sandbox, "kimi", &picked(text)), "deny", "{text}");
    }
}

#[test]
fn setup_attaches_each_once_and_remove_leaves_nothing() {
    for (agent, _, file) in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.run(&["setup", agent]).exits(0).prints("is attached");
        sandbox.run(&["setup", agent]).exits(0).prints("already attached");
        assert!(sandbox.read(sandbox.home.join(file)).contains("exit 2"), "{agent}");
        sandbox.run(&["doctor"]).prints("vetsh answered a probe");
        sandbox.run(&["check", &format!("echo x > ~/{file}")]).prints("guard.");
        sandbox.run(&["setup", agent, "--remove"]).exits(0).prints("is detached");
        assert!(!sandbox.exists(sandbox.home.join(file)), "{agent}");
    }
}

#[test]
fn kimis_config_keeps_its_own_hooks_and_a_timeout_that_it_takes() {
    let sandbox = Sandbox::new();
    let own = "# Mine.\ntelemetry = false\n\n[[hooks]]\nevent = \"Stop\" # when done\ncommand = \"true\"\n\n[models.a]\nmodel = \"a\"\n";
    let file = sandbox.write(sandbox.home.join(".kimi-code/config.toml"), own);
    sandbox.run(&["setup", "kimi"]).exits(0);
    let config: toml::Table = sandbox.read(&file).parse().unwrap();
    assert_eq!(config["hooks"][0]["event"].as_str(), Some("Stop"));
    assert_eq!(config["hooks"][1]["timeout"].as_integer(), Some(600));
    sandbox.run(&["setup", "kimi", "--remove"]).exits(0);
    assert_eq!(sandbox.read(&file), own);
    sandbox.run(&["setup", "kimi", "--project"]).exits(1).complains("no hooks from a project");
}

#[test]
fn droids_entry_joins_the_list_that_it_would_otherwise_hide() {
    let own = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "true" }] }] });
    for (file, text) in
        [(".factory/settings.json", json!({ "hooks": own })), (".factory/hooks/hooks.json", own.clone())]
    {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.home.join(file), text.to_string());
        sandbox.run(&["setup", "droid"]).exits(0);
        assert!(sandbox.read(file).contains("hook droid") && !sandbox.exists(sandbox.home.join(".factory/hooks.json")));
    }
}

#[test]
fn doctor_names_what_turns_a_hook_off() {
    for (agent, file, text, said) in [
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("copilot", ".github/copilot/settings.local.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("qwen", ".qwen/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("droid", ".factory/hooks.json", r#"{"hooksDisabled": true}"#, "hooksDisabled"),
        ("vscode", ".vscode/settings.json", r#"{"chat.useHooks": false}"#, "chat.useHooks"),
        ("vscode", ".vscode/settings.json", r#"{"chat.hookFilesLocations": {"~/.copilot/hooks": false}}"#, "Locations"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["setup", agent]).exits(0);
        sandbox.write(file, text);
        sandbox.run(&["doctor"]).exits(1).prints(said);
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join(".kimi-code/config.toml"),
        "hooks = [{ event = 'Stop', command = 'true', timeout = 601 }]",
    );
    sandbox.run(&["setup", "kimi"]).exits(0).prints("drops every hook");
}

#[test]
fn vscode_is_answered_in_its_own_dialect_whichever_hook_it_runs() {
    let sandbox = Sandbox::with_policy(POLICY);
    for hook in ["vscode", "copilot", "claude"] {
        assert_eq!(decision(send(&sandbox, hook, &from_vscode("forbidden")).prints("Not here.")), "deny");
        assert_eq!(sandbox.last_event("tool.request")["agent"], "vscode");
    }
}

#[test]
fn another_agents_hook_stands_back_only_while_the_senders_own_works() {
    let sandbox = Sandbox::with_policy(POLICY);
    let from_copilot = json!({ "toolName": "bash", "toolArgs": { "command": "forbidden" } });
    let decisions = || {
        [
            decide(&sandbox, "copilot", &from_vscode("forbidden")),
            decide(&sandbox, "claude", &cursor_command(&sandbox, "forbidden")),
            decision_at("/permissionDecision", &send(&sandbox, "vscode", &from_copilot)),
        ]
    };
    assert_eq!(decisions(), ["deny"; 3]);
    for agent in ["vscode", "cursor", "copilot"] {
        sandbox.run(&["setup", agent]).exits(0);
    }
    assert_eq!(decisions(), ["no opinion"; 3]);
    sandbox.write(".vscode/settings.json", r#"{"chat.hookFilesLocations": {"~/.copilot/hooks": false}}"#);
    sandbox.write(".github/copilot/settings.json", r#"{"disableAllHooks": true}"#);
    let hooks = sandbox.home.join(".cursor/hooks.json");
    sandbox.write(&hooks, sandbox.read(&hooks).replace("beforeMCPExecution", "stop"));
    assert_eq!(decisions(), ["deny"; 3]);
}

#[test]
fn claudes_entry_takes_a_call_that_is_appended_as_a_here_document() {
    let sandbox = Sandbox::with_policy(POLICY);
    sandbox.run(&["setup", "claude"]).exits(0);
    let settings: Value = serde_json::from_str(&sandbox.read(sandbox.home.join(".claude/settings.json"))).unwrap();
    let entry = settings.pointer("/hooks/PreToolUse/0/hooks/0/command").unwrap().as_str().unwrap();
    let line = format!("{entry} <<'END'\n{}\nEND", cursor_command(&sandbox, "ls"));
    assert_eq!(decision_at("/permission", &sandbox.command("/bin/sh").args(["-c", &line]).ran()), "allow");
}

#[test]
fn a_cd_lasts_where_the_shell_is_kept() {
    for agent in ["cursor", "vscode"] {
        let sandbox = Sandbox::with_policy(POLICY);
        let payload = |text: &str| if agent == "cursor" { cursor_command(&sandbox, text) } else { from_vscode(text) };
        let run = |text: &str| decide(&sandbox, agent, &payload(text));
        let (write, back) = ("echo x > .zshrc", format!("cd {}", sandbox.project.display()));
        assert_eq!([run("(cd ~; ls)"), run("cd ~ && forbidden"), run(write)], ["allow", "deny", "allow"], "{agent}");
        for away in ["cd ~", "ls && cd .. && ls", "cd \"$ELSEWHERE\""] {
            assert_eq!([run(away), run("ls"), run(write)], ["allow", "allow", "deny"], "{agent} {away}");
            send(&sandbox, agent, &payload(write)).prints("earlier `cd`");
            let other_session = with(with(payload(write), "session_id", "two"), "conversation_id", "two");
            assert_eq!(decide(&sandbox, agent, &other_session), "allow");
            assert_eq!([run(&back), run(write)], ["allow", "allow"], "{agent} {away}");
        }
        sandbox.write("a/b/file", "");
        assert_eq!([run("cd a"), run("cd b"), run(write), run("cd ../.."), run(write)], ["allow"; 5], "{agent}");
    }
}

#[test]
fn the_directories_of_sessions_that_are_long_over_are_forgotten() {
    let sandbox = Sandbox::with_policy(POLICY);
    let notes = [("over", 31), ("resting", 29)].map(|(name, days)| {
        let note = sandbox.write(sandbox.state().join("directories").join(name), "null");
        let changed = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 24 * 60 * 60);
        std::fs::File::open(&note).unwrap().set_modified(changed).unwrap();
        note
    });
    assert_eq!(decide(&sandbox, "vscode", &from_vscode("cd ~")), "allow");
    assert_eq!(notes.map(|note| note.exists()), [false, true]);
}

#[test]
fn a_cd_in_the_background_does_not_bring_the_shell_back() {
    let sandbox = Sandbox::with_policy(POLICY);
    let back = json!({ "command": format!("cd {}", sandbox.project.display()), "isBackground": true });
    for payload in [from_vscode("cd ~"), call("run_in_terminal", back)] {
        assert_eq!(decide(&sandbox, "vscode", &payload), "allow");
    }
    assert_eq!(decide(&sandbox, "vscode", &from_vscode("echo x > .zshrc")), "deny");
}

#[test]
fn every_root_of_cursors_window_is_workspace() {
    let sandbox = Sandbox::new();
    let write = |path: &str| from_cursor(&sandbox, call("Write", json!({ "file_path": sandbox.home.join(path) })));
    assert_eq!(decide(&sandbox, "cursor", &write("second/notes.txt")), "allow");
    for path in ["third/notes.txt", "second/.cursor/hooks.json", "second/.vetsh.toml"] {
        assert_eq!(decide(&sandbox, "cursor", &write(path)), "deny", "{path}");
    }
}

#[test]
fn in_claudes_auto_mode_a_request_is_left_pending_and_the_session_goes_on() {
    let sandbox = Sandbox::with_policy(POLICY);
    let in_mode = |mode| send(&sandbox, "claude", &with(command("Bash", "unheard-of"), "permission_mode", mode));
    assert_eq!(decision(&in_mode("default")), "ask");
    for mode in ["auto", "dontAsk"] {
        assert_eq!(decision(in_mode(mode).prints("vetsh approve")), "deny");
    }
}

#[test]
fn a_review_by_codex_gets_the_verdict_and_changes_nothing() {
    let sandbox = Sandbox::with_policy(POLICY);
    sandbox.write("notes.txt", "only copy");
    let review = |text| decide(&sandbox, "codex", &with(command("Bash", text), "review_only", true));
    assert_eq!(
        [review("echo x > notes.txt"), review("forbidden"), review("unheard-of")],
        ["no opinion", "deny", "deny"]
    );
    for kept in ["audit.jsonl", "pending", "undo"] {
        assert!(!sandbox.exists(sandbox.state().join(kept)), "{kept}");
    }
}

#[test]
fn this_machines_links_say_nothing_of_a_remote_target() {
    let sandbox = Sandbox::with_policy(POLICY);
    std::os::unix::fs::symlink(&sandbox.project, sandbox.home.join("link")).unwrap();
    let patch = command("apply_patch", &format!("*** Add File: {}/link/new.txt", sandbox.home.display()));
    assert_eq!(decide(&sandbox, "codex", &patch), "no opinion");
    assert_eq!(decide(&sandbox, "codex", &with(patch, "tool_target_is_remote", true)), "deny");
}

#[test]
fn replay_reads_every_frame_of_a_compressed_rollout() {
    let rollout = include_str!("fixtures/transcripts/codex.jsonl");
    let compressed =
        |line: &str| ruzstd::encoding::compress_to_vec(line.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    let frames: Vec<u8> = rollout.split_inclusive('\n').flat_map(compressed).collect();
    let sandbox = Sandbox::new();
    sandbox.write("plain/a.jsonl", rollout);
    sandbox.write("packed/a.jsonl.zst", frames);
    sandbox.write("broken/a.jsonl.zst", rollout);
    let replay = |folder| sandbox.run(&["replay", "--json", folder]).exits(0).json_lines();
    assert!(!replay("plain").is_empty());
    assert_eq!(replay("packed"), replay("plain"));
    sandbox.run(&["replay", "broken"]).exits(1).complains("a.jsonl.zst");
}
