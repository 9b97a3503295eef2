//! Rules on native tools, MCP tools and all tools, and `vetsh tools`.
#![cfg(test)]

mod common;

use std::os::unix::fs::symlink;

use common::{Run, Sandbox};
use serde_json::{Value, json};

fn native(tool: &str, arguments: Value) -> Value {
    json!({ "tool": tool, "arguments": arguments })
}

fn mcp(server: &str, tool: &str, arguments: Value) -> Value {
    json!({ "server": server, "tool": tool, "arguments": arguments })
}

fn shell(command: &str) -> Value {
    json!({ "command": command })
}

fn patch(lines: &str) -> Value {
    native("apply_patch", json!({ "command": format!("*** Begin Patch\n{lines}\n*** End Patch\n") }))
}

#[track_caller]
fn expect(sandbox: &Sandbox, decision: &str, requests: impl IntoIterator<Item = Value>) {
    let requests: Vec<_> = requests.into_iter().map(|request| request.to_string()).collect();
    let verdicts = sandbox.vetsh(&["check", "--batch"]).ran_with_input(requests.join("\n")).json_lines();
    assert_eq!(verdicts.len(), requests.len());
    for (request, verdict) in requests.iter().zip(verdicts) {
        assert_eq!(verdict["decision"], decision, "{request}\n{verdict}");
    }
}

/// Each agent's ways to read a file.
fn reads(path: &str) -> Vec<Value> {
    let keys = [
        ("Read", "file_path"),
        ("Grep", "path"),
        ("view_image", "path"),
        ("read_file", "file_path"),
        ("grep_search", "dir_path"),
        ("read", "filePath"),
        ("read", "path"),
        ("view", "path"),
    ];
    let lists =
        [native("grep", json!({ "paths": ["a", path] })), native("read_many_files", json!({ "include": [path] }))];
    keys.map(|(tool, key)| native(tool, json!({ key: path }))).into_iter().chain(lists).collect()
}

/// Each agent's ways to write a file.
fn writes(path: &str) -> Vec<Value> {
    let keys = [
        ("Write", "file_path"),
        ("Edit", "file_path"),
        ("NotebookEdit", "notebook_path"),
        ("write_file", "file_path"),
        ("replace", "file_path"),
        ("write", "filePath"),
        ("edit", "path"),
        ("create", "path"),
    ];
    let patches = [
        patch(&format!("*** Add File: {path}\n+x")),
        native("apply_patch", json!({ "patchText": format!("*** Update File:{path}") })),
    ];
    keys.map(|(tool, key)| native(tool, json!({ key: path }))).into_iter().chain(patches).collect()
}

#[test]
fn one_path_rule_covers_the_shell_and_every_agents_tools() {
    let sandbox = Sandbox::with_policy("extends = 'standard'\ndeny = [{ read = 'diary' }, { write = 'locked' }]");
    expect(
        &sandbox,
        "deny",
        [reads("diary"), writes("locked"), vec![shell("cat diary"), shell("echo > locked")]].concat(),
    );
    expect(&sandbox, "allow", [reads("locked"), writes("notes")].concat());
}

#[test]
fn every_spelling_that_an_agent_takes_for_a_path_is_that_path() {
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\nread = '~/project/diary'");
    let full = sandbox.write("diary", "").display().to_string();
    sandbox.write("../far/away/file", "");
    symlink(&full, sandbox.project.join("link")).unwrap();
    symlink(sandbox.home.join("far/away"), sandbox.project.join("away")).unwrap();
    let spellings =
        ["@diary", " diary\n", "~/project/diary", "~//project/diary", "di%61ry", "link", "away/../diary", "@/diary"];
    let spellings = spellings.map(String::from).into_iter().chain([format!("file://{full}"), format!("@{full}")]);
    expect(&sandbox, "deny", spellings.map(|path| native("read", json!({ "path": path }))));
    expect(&sandbox, "deny", [native("WebFetch", json!({ "url": format!("file://{full}") }))]);
    expect(&sandbox, "ask", [native("read", json!({ "path": "di\0ary" }))]);
}

#[test]
fn a_search_whose_filter_singles_out_a_file_reads_it() {
    let sandbox = Sandbox::new();
    sandbox.write("api/.env", "");
    let search = |glob| native("Grep", json!({ "pattern": "KEY", "glob": glob }));
    expect(
        &sandbox,
        "ask",
        [search(".env"), search("**/.env*"), search("{a.rs,.env}"), search("*.rs,.env"), search("{a,b}/{x,.env}")],
    );
    expect(
        &sandbox,
        "allow",
        [
            search("*.rs"),
            search("**/*"),
            search("*.{ts,json}"),
            search("!.env"),
            native("Grep", json!({ "pattern": "TODO" })),
        ],
    );
}

#[test]
fn every_path_in_a_patch_is_judged() {
    let sandbox = Sandbox::with_policy("extends = 'standard'\ndeny = [{ write = 'locked' }, { delete = 'kept' }]");
    let denied = [
        "*** Add File: a\n+x\n*** Update File: locked",
        "*** Update File: a\n*** Move to: locked",
        "*** Update File: kept\n*** Move to: a",
        "*** Add File: a\r\n  *** Delete File: kept \r",
        "--- a/kept\n+++ /dev/null",
        "--- locked\t2020-01-01\n+++ locked\t2020-01-02",
    ];
    expect(&sandbox, "deny", denied.map(patch));
    let allowed = [
        "*** Update File: kept\n+*** Delete File: locked",
        "*** Delete File: src/old.rs",
        "*** Update File: a\n*** Move to: b",
    ];
    expect(&sandbox, "allow", allowed.map(patch));
}

#[test]
fn a_file_tool_whose_path_cannot_be_found_asks_even_when_the_default_allows() {
    let sandbox = Sandbox::with_policy("default = 'allow'");
    expect(
        &sandbox,
        "ask",
        [native("Write", json!({ "target": "a" })), native("Read", json!({ "file_path": 3 })), patch("")],
    );
}

#[test]
fn the_built_in_policies_pass_bookkeeping_and_reads_and_standard_passes_edits_in_the_workspace() {
    for (policy, edit, outside) in
        [("standard", "allow", "ask"), ("restrictive", "ask", "ask"), ("read-only", "deny", "deny")]
    {
        let sandbox = Sandbox::new();
        sandbox.settings(&format!("policy = '{policy}'"));
        let books = ["TodoWrite", "update_plan", "write_todos", "todowrite", "ExitPlanMode"]
            .map(|tool| native(tool, json!({})));
        expect(&sandbox, "allow", books.into_iter().chain(reads("src/main.rs")).chain(reads("/usr/include/stdio.h")));
        expect(&sandbox, edit, writes("src/main.rs"));
        expect(&sandbox, outside, writes("../other/a").into_iter().chain([native("Unheard", json!({}))]));
        expect(
            &sandbox,
            "deny",
            [reads("~/.ssh/id_ed25519"), writes("~/.claude/settings.json"), writes(".vetsh.toml")].concat(),
        );
    }
}

#[test]
fn patterns_work_on_any_tool_by_name_and_an_allow_must_fit_every_url() {
    let sandbox = Sandbox::with_policy(
        r#"
        allow = [{ tool = ["WebFetch", "web_fetch"], starts_with = "https://docs.rs/" }, { tool = "Clock", all = true }]
        deny = [{ tool = "Write", contains = "do not commit" }, { tool = "Bash", starts_with = "forbidden" }]
        "#,
    );
    let (fetch, prompt) = (
        |url, text| native("WebFetch", json!({ "url": url, "prompt": text })),
        |text| native("web_fetch", json!({ "prompt": text })),
    );
    expect(
        &sandbox,
        "allow",
        [fetch("https://docs.rs/a", "sum up"), prompt("Read https://docs.rs/a"), native("Clock", json!({}))],
    );
    expect(
        &sandbox,
        "ask",
        [fetch("https://a.example", "https://docs.rs/"), prompt("https://docs.rs/ and https://a.example")],
    );
    expect(&sandbox, "ask", ["https://docs.rs/a,https://a.example", "https://docs.rs,@a.example"].map(prompt));
    let write = native("Write", json!({ "file_path": "a", "content": "// DO NOT  COMMIT" }));
    expect(&sandbox, "deny", [write, shell("forbidden"), native("Monitor", json!({ "command": "ls; forbidden" }))]);
}

#[test]
fn an_mcp_rule_is_for_a_server_a_tool_or_an_argument_and_for_no_namesake() {
    let sandbox = Sandbox::with_policy(
        r#"
        allow = [
          { server = "docs", all = true },
          { server = "my_db", tool = "list", all = true },
          { server = "my_db", tool = "query", argument = "sql", starts_with = "select" },
          { tool = "search", all = true },
        ]
        deny = [{ server = "docs", tool = ["purge", "drop-index"], all = true }, { server = "my_db", argument = "sql", contains = "drop table" }]
        "#,
    );
    let bare = |server, tool| mcp(server, tool, json!({}));
    let query = |sql, note| mcp("my_db", "query", json!({ "sql": sql, "note": note }));
    expect(&sandbox, "allow", [bare("docs", "any"), bare("my_db", "list"), query("SELECT 1", "drop table")]);
    expect(&sandbox, "deny", [bare("docs", "purge"), query("select 1; DROP  TABLE a", "")]);
    expect(&sandbox, "deny", [bare("docs", "drop-index"), bare("docs", "drop_index"), query("drop\r\n  table a", "")]);
    let namesakes =
        [("my", "db_list"), ("my_db2", "list"), ("wiki", "purge"), ("wiki", "search"), ("wiki", "TodoWrite")];
    expect(&sandbox, "ask", namesakes.map(|(server, tool)| bare(server, tool)));
    expect(
        &sandbox,
        "ask",
        [native("list", json!({})), query("update a", "select"), mcp("wiki", "shell", shell("ls"))],
    );
}

#[test]
fn a_global_deny_sees_commands_json_strings_and_names() {
    let sandbox = Sandbox::with_policy(
        r#"
        default = "allow"
        deny = [{ tool = "*", contains = ["prod-db", '"force":true', 'say "no"'] }]
        "#,
    );
    let denied = [
        shell("psql -h PROD-DB"),
        native("Write", json!({ "file_path": "a", "content": "prod-db" })),
        mcp("a", "b", json!({ "deep": [{ "host": "prod-db" }] })),
        mcp("a", "b", json!({ "force": true })),
        mcp("a", "b", json!({ "text": "say \"no\"" })),
        mcp("prod-db", "b", json!({})),
        mcp("a", "reset-prod-db", json!({})),
    ];
    expect(&sandbox, "deny", denied);
    expect(&sandbox, "allow", [shell("psql -h dev-db"), mcp("a", "b", json!({ "force": false }))]);
}

#[test]
fn a_global_allow_sees_text_but_no_names() {
    let sandbox = Sandbox::with_policy("[[allow]]\ntool = '*'\nstarts_with = 'status'");
    expect(&sandbox, "allow", [shell("status -a"), mcp("a", "b", json!({ "query": "status now" }))]);
    expect(&sandbox, "ask", [shell("status; other"), mcp("status", "status", json!({ "query": "reset" }))]);
}

#[test]
fn tools_are_listed_by_group_with_their_rules_and_can_be_searched() {
    let sandbox = Sandbox::with_policy(
        r#"
        allow = [{ id = "docs", server = "docs", all = true }, { id = "typo", server = "dosc", tool = "get", all = true }]
        deny = [{ id = "prod", tool = "*", contains = "prod-db" }, { id = "locked", write = "locked" }]
        "#,
    );
    for (tool, input) in [
        ("mcp__docs__get", json!({})),
        ("mcp__docs__get", json!({})),
        ("mcp__wiki__\x1b[2J", json!({})),
        ("TodoWrite", json!({})),
        ("Write", json!({})),
    ] {
        sandbox
            .vetsh(&["hook", "claude"])
            .ran_with_input(json!({ "tool_name": tool, "tool_input": input }).to_string());
    }
    let listing = sandbox.run(&["tools"]);
    listing.exits(0).prints("Native\n  TodoWrite  1 call\n    no rule of its own; the default is ask\n");
    listing.prints("  Write  1 call\n    deny  write \"locked\"  locked\n");
    listing.prints("MCP server docs\n  get  2 calls\n    allow all  docs\n");
    listing.prints("MCP server dosc\n  get  never called\n").prints("MCP server wiki\n  \\u{1b}[2J  1 call\n");

    let global = "Global\n  every tool\n    deny  contains \"prod-db\"  prod\n";
    assert_eq!(sandbox.run(&["tools", "PROD-"]).stdout, global);
    assert!(sandbox.run(&["tools", "wiki"]).stdout.starts_with("MCP server wiki"));
    sandbox.run(&["tools", "unheard"]).exits(0).prints("No tool or rule");
}

#[test]
fn the_guard_follows_an_agents_settings_to_where_a_variable_moves_them() {
    let sandbox = Sandbox::with_policy("default = 'allow'");
    let moved = sandbox.home.join("moved");
    for (variable, file) in [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
        ("COPILOT_HOME", "hooks/vetsh.json"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("PI_CODING_AGENT_DIR", "extensions/vetsh.js"),
        ("XDG_CONFIG_HOME", "opencode/plugins/vetsh.js"),
    ] {
        let mut check = sandbox.vetsh(&["check", "--policy", "permissive", &format!(": >~/moved/{file}")]);
        check.ran().exits(0);
        check.env(variable, &moved).ran().exits(4).prints("guard.");
        sandbox.write(moved.join(file), "");
        let mut check = sandbox.vetsh(&["check", "--policy", "permissive", "mv ~/moved ~/old"]);
        check.env(variable, &moved).ran().exits(4).prints("guard.");
    }
}
