//! Rules that count in one project. Commands are only judged.
#![cfg(test)]

mod common;

use std::os::unix::fs::symlink;

use common::{Run, Sandbox};
use serde_json::json;

/// Beside `project` lie the repository `other`, the worktree `linked`, and `forged`, which only claims to be one.
fn with_neighbours(policy: &str) -> Sandbox {
    let sandbox = Sandbox::with_policy(policy);
    let home = sandbox.home.display();
    sandbox.write("../other/.git/HEAD", "");
    sandbox.write("vendor/lib/.git/HEAD", "");
    sandbox.write("src/a", "");
    sandbox.write(".git/worktrees/linked/gitdir", format!("{home}/linked/.git\n"));
    sandbox.write(".git/worktrees/linked/commondir", "../..\n");
    for folder in ["linked", "forged"] {
        sandbox.write(format!("../{folder}/.git"), format!("gitdir: {home}/project/.git/worktrees/linked\n"));
    }
    sandbox
}

#[track_caller]
fn assert_decisions(sandbox: &Sandbox, cases: &[(&str, &str, &str)]) {
    for (folder, command, decision) in cases {
        let report = sandbox.vetsh(&["check", "--json", command]).current_dir(sandbox.home.join(folder)).ran();
        assert_eq!(report.json_lines()[0]["decision"], *decision, "{command} in {folder}");
    }
}

#[test]
fn an_allow_rule_counts_in_its_project_and_its_worktrees_alone() {
    for pattern in ["starts_with = 'acme'", "exact = 'acme sync'", "command = 'acme'"] {
        let sandbox =
            with_neighbours(&format!("extends = ['standard']\n[[allow]]\n{pattern}\nworkspace = '~/project/'"));
        assert_decisions(
            &sandbox,
            &[
                ("project", "acme sync", "allow"),
                ("project/src", "acme sync", "allow"),
                ("linked", "acme sync", "allow"),
                ("project", "cd ../linked && acme sync", "allow"),
                ("other", "acme sync", "ask"),
                ("forged", "acme sync", "ask"),
                ("project/vendor/lib", "acme sync", "ask"),
                (".", "acme sync", "ask"),
                ("project", "cd ../other && acme sync", "ask"),
                ("other", "cd ../project && acme sync", "ask"),
            ],
        );
        sandbox.run(&["test", "--strict"]).exits(0);
    }
}

#[test]
fn a_deny_rule_also_counts_for_a_command_that_goes_there() {
    let sandbox =
        with_neighbours("default = 'allow'\n[[deny]]\nstarts_with = 'acme'\nworkspace = '~/alias'\nmatch = 'acme x'");
    symlink("project", sandbox.home.join("alias")).unwrap();
    assert_decisions(
        &sandbox,
        &[
            ("project", "acme sync", "deny"),
            ("linked", "acme sync", "deny"),
            ("project/vendor/lib", "acme sync", "deny"),
            ("other", "cd ../project && acme sync", "deny"),
            ("other", "acme sync", "allow"),
        ],
    );
    sandbox.run(&["test", "--strict"]).exits(0);
}

#[test]
fn rules_on_paths_and_tools_take_a_workspace_too() {
    let sandbox = with_neighbours(
        "extends = ['standard']\n[[ask]]\nwrite = './notes'\nworkspace = '~/project'\n\
         [[allow]]\nserver = 'tracker'\nall = true\nworkspace = '~/project'",
    );
    assert_decisions(&sandbox, &[("linked", "echo a >notes", "ask"), ("other", "echo a >notes", "allow")]);
    for (folder, decision) in [("project", "allow"), ("other", "ask")] {
        let call = json!({"server": "tracker", "tool": "list", "cwd": sandbox.home.join(folder)});
        assert_eq!(
            sandbox.vetsh(&["check", "--batch"]).ran_with_input(call.to_string()).json_lines()[0]["decision"],
            decision
        );
    }
}

#[test]
fn a_workspace_that_names_no_one_folder_is_an_error() {
    for path in ["project", "", "~/work/*"] {
        let sandbox = Sandbox::with_policy(&format!("[[allow]]\nstarts_with = 'acme'\nworkspace = '{path}'"));
        sandbox.run(&["check", "acme"]).exits(1).complains("`workspace` takes");
    }
}

#[test]
fn here_names_the_main_checkout_and_leaves_rules_for_every_project_alone() {
    let sandbox = with_neighbours("default = 'ask'\n[[deny]]\nserver = 'db'\nall = true\n");
    let rule = |folder: &str, words: &[&str]| {
        sandbox.vetsh(&[&["rule"], words].concat()).current_dir(sandbox.home.join(folder)).ran()
    };
    rule("linked", &["add", "allow", "--starts-with", "acme", "--here"]).exits(0);
    rule("linked", &["add", "deny", "--server", "db", "--contains", "drop", "--here"]).exits(0);
    let policy = sandbox.read(sandbox.config().join("policies/test.toml"));
    assert!(policy.contains("workspace = \"~/project\"") && policy.contains("all = true"), "{policy}");
    assert_decisions(&sandbox, &[("project", "acme", "allow"), ("other", "acme", "ask")]);

    rule(".", &["add", "allow", "--starts-with", "acme", "--here"]).exits(1).complains("needs a project");
    rule("other", &["remove", "allow", "--starts-with", "acme", "--here"]).exits(1);
    rule("project", &["remove", "allow", "--starts-with", "acme", "--here"]).exits(0);
    assert_decisions(&sandbox, &[("project", "acme", "ask")]);
}
