//! `vetsh check`, and the verdicts that depend on what is on the disk.

mod common;

use std::os::unix::fs::symlink;

use common::{Run, Sandbox};
use serde_json::json;

const ALLOW: i32 = 0;
const ASK: i32 = 3;
const DENY: i32 = 4;

#[test]
fn the_exit_status_is_the_verdict_and_nothing_runs() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["check", "ls | wc -l"]).exits(ALLOW);
    sandbox.run(&["check", "mark $(mark) > out"]).exits(ASK).prints("default-ask");
    sandbox.run(&["check", "git status && git push --force"]).exits(DENY).prints("git.push-force");
    sandbox.run(&["check", "--policy", "allow-all", "mark"]).exits(ALLOW);
    sandbox.run(&["check", "--policy", "missing", "ls"]).exits(1).complains("no policy named `missing`");
    sandbox.run(&["check"]).exits(2);
    assert!(sandbox.marks().is_empty() && !sandbox.exists("out"));
}

#[test]
fn each_part_has_its_span_at_any_depth() {
    let command = "ls é && bash -c 'wc `date`' > out";
    let report = Sandbox::new().run(&["check", "--json", command]).json_lines().remove(0);
    let spanned = |part: &serde_json::Value| {
        let [start, end] = [0, 1].map(|index| part["span"][index].as_u64().unwrap() as usize);
        command.get(start..end).unwrap()
    };
    let spans: Vec<&str> = report["parts"].as_array().unwrap().iter().map(spanned).collect();
    assert_eq!(spans, ["ls é", "> out", "date", "wc `date`"]);
}

#[test]
fn a_batch_answers_every_line_in_order_even_a_broken_one() {
    let lines = [
        json!({"command": "ls", "note": "ignored"}).to_string(),
        "{broken".into(),
        json!({"command": "touch a", "cwd": "/no/such/project"}).to_string(),
        json!({"tool": "write_file", "arguments": {"path": "approved.txt", "content": "bounded change\n"}}).to_string(),
    ];
    let ran = Sandbox::new().vetsh(&["check", "--batch"]).ran_with_input(format!("\u{feff}{}", lines.join("\r\n")));
    let answers = ran.exits(1).complains("line 2").json_lines();
    let decisions: Vec<_> = answers.iter().take(3).map(|answer| answer["decision"].clone()).collect();
    assert_eq!(decisions, ["allow", "deny", "allow"]);
    assert_eq!(answers[3]["fingerprint"], "409c0bff30449ec3e225536165609cd28bd31d1cacb9312ad6f07cedfeb2adef");
}

#[test]
fn a_syntax_error_is_named_and_never_allowed() {
    Sandbox::new().run(&["check", "--policy", "permissive", "ls; echo 'a"]).exits(ASK).prints("closing ' is missing");
}

#[test]
fn terminal_escapes_in_a_command_are_shown_as_text() {
    let ran = Sandbox::new().run(&["check", "echo '\x1b[2J'"]);
    assert!(!ran.prints("\\u{1b}[2J").stdout.contains('\x1b'));
}

#[test]
fn a_path_is_judged_by_where_its_symlinks_lead() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".ssh/id_ed25519"), "key");
    sandbox.write(sandbox.home.join("Documents/a"), "text");
    symlink(sandbox.home.join(".ssh/id_ed25519"), sandbox.project.join("notes")).unwrap();
    symlink(sandbox.home.join("Documents"), sandbox.project.join("dist")).unwrap();
    sandbox.run(&["check", "cat notes"]).exits(DENY);
    sandbox.run(&["check", "rm -rf dist/"]).exits(DENY);
    sandbox.run(&["check", "echo > dist/a"]).exits(ASK);
    sandbox.run(&["check", "rm -rf dist"]).exits(ALLOW);
}

#[test]
fn removing_a_tree_counts_for_what_is_really_in_it() {
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\nwrite = './Data/keep'");
    sandbox.run(&["check", "mv Data old"]).exits(ALLOW);
    sandbox.write("Data/keep", "");
    sandbox.run(&["check", "mv Data old"]).exits(DENY);
    sandbox.run(&["check", "rm -r Data"]).exits(DENY);
    sandbox.run(&["check", "--policy", "standard", "rm -rf ~"]).exits(DENY).prints("files.delete-home");
}

#[test]
fn a_glob_is_judged_by_the_files_that_it_finds() {
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\nread = 'secret.txt'");
    sandbox.write("public/a.txt", "");
    sandbox.write("private/secret.txt", "");
    sandbox.run(&["check", "cat public/*"]).exits(ALLOW);
    sandbox.run(&["check", "cat */*.txt"]).exits(DENY);
    sandbox.run(&["check", "for f in p[r]*/*; do cat \"$f\"; done"]).exits(DENY);
}

#[test]
fn a_script_is_held_to_the_deny_rules_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.write("build.sh", "#!/bin/sh\nunheard-of \"$1\" > \"$2\"\n. ./.env\n");
    sandbox.write("inner.sh", "git push \"$1\"\n");
    sandbox.write("outer.sh", "#!/usr/bin/env bash\nsh \"$(dirname \"$0\")/inner.sh\" --force\n");
    sandbox.run(&["check", "./build.sh"]).exits(ALLOW);
    for command in ["./outer.sh", "bash outer.sh", "source outer.sh", "sh < outer.sh"] {
        sandbox.run(&["check", command]).exits(DENY).prints("git.push-force");
    }
}

#[test]
fn a_module_is_the_projects_own_only_if_it_is_there() {
    let sandbox = Sandbox::new();
    sandbox.run(&["check", "python -m shop"]).exits(ASK);
    sandbox.write("src/shop/__main__.py", "");
    sandbox.run(&["check", "python -m shop"]).exits(ALLOW);
}

#[test]
fn the_workspace_is_the_git_root_with_its_worktrees_and_never_home() {
    let sandbox = Sandbox::new();
    let tree = sandbox.home.join("tree");
    sandbox.write(".git/worktrees/tree/gitdir", format!("{}/.git\n", tree.display()));
    sandbox.write(".git/worktrees/tree/commondir", "../..\n");
    sandbox.write(tree.join(".git"), format!("gitdir: {}/.git/worktrees/tree\n", sandbox.project.display()));
    let touch = |cwd: &str, path: &str| sandbox.run(&["check", "--cwd", cwd, &format!("touch {path}")]);
    touch("src/deep", "../../a").exits(ALLOW);
    touch(".", "../tree/a").exits(ALLOW);
    touch("../tree", "../project/a").exits(ALLOW);
    touch(".", "../a").exits(ASK);
    touch("..", "a").exits(ASK);
}

#[test]
fn an_argv_is_judged_with_nothing_expanded() {
    let lines = [
        r#"{"argv": ["git", "push", "-f"]}"#,
        r#"{"argv": ["echo", "$(git push -f)", ">", "/etc/x"]}"#,
        r#"{"argv": ["sh", "-c", "git push -f"]}"#,
        r#"{"argv": ["A=1", "ls"]}"#,
    ];
    let run = Sandbox::new().vetsh(&["check", "--batch"]).ran_with_input(lines.join("\n"));
    assert_eq!(
        Vec::from_iter(run.json_lines().iter().map(|line| line["decision"].clone())),
        ["deny", "allow", "deny", "ask"]
    );
}
