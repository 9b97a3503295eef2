//! The workspace's `.vetsh.toml`. The managed layer's path cannot be moved, so its tests are beside its code.

mod common;

use common::{Run, Sandbox};

const USER: &str = "extends = 'standard'\n[[deny]]\nid = 'mine'\nstarts_with = 'mark denied'";

/// Each way to loosen, with a command and its exit status before and after trust.
const LOOSENINGS: [(&str, &str, i32, i32); 9] = [
    ("[[allow]]\nstarts_with = 'mark'", "mark a", 3, 0),
    ("[[allow]]\nall = true", "mark a", 3, 0),
    ("default = 'allow'", "mark a", 3, 0),
    ("default = 'allow-all'", "mark denied", 4, 0),
    ("disable = '*'", "mark denied", 4, 3),
    ("ask_instead = 'mine'", "mark denied", 4, 3),
    ("soften_up_to = 'high'", "mark denied", 4, 3),
    ("[[program]]\nname = 'mark'\nneutral = true\noperands = 'command'", "mark ls", 3, 0),
    ("[[program]]\nname = 'cat'", "cat .env", 3, 0),
];

#[test]
fn a_workspace_file_loosens_nothing_until_it_is_trusted() {
    for (text, command, before, after) in LOOSENINGS {
        let sandbox = Sandbox::with_policy(USER);
        sandbox.write(".vetsh.toml", text);
        sandbox.run(&["check", command]).exits(before).complains("vetsh policy trust");
        sandbox.run(&["policy", "trust"]).exits(0).prints("This now counts");
        sandbox.run(&["check", command]).exits(after);
        sandbox.run(&["policy", "trust", "--revoke"]).exits(0);
        sandbox.run(&["check", command]).exits(before);
    }
}

#[test]
fn an_untrusted_file_tightens_from_any_folder_of_the_workspace() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'permissive'");
    sandbox.write(".vetsh.toml", "[[deny]]\nid = 'team'\nexact = 'mark a'\n[[ask]]\nexact = 'mark b'");
    sandbox.write("sub/file", "");
    sandbox
        .vetsh(&["-c", "mark a"])
        .current_dir(sandbox.project.join("sub"))
        .ran()
        .exits(126)
        .complains("team")
        .complains(".vetsh.toml");
    assert_eq!(sandbox.run(&["check", "mark b"]).exits(3).stderr, "");
    sandbox.run(&["check", "--cwd", "..", "mark a"]).exits(0);
    sandbox.run(&["policy", "show"]).prints("workspace");
    sandbox.write(".vetsh.toml", "default = 'deny'");
    sandbox.run(&["check", "mark c"]).exits(4);
    assert!(sandbox.marks().is_empty());
}

#[test]
fn what_an_untrusted_file_extends_brings_no_allow_and_no_softening() {
    let sandbox = Sandbox::new();
    sandbox.settings("policy = 'restrictive'");
    sandbox.write(".vetsh.toml", "extends = ['standard', 'allow-all']");
    sandbox.run(&["check", "cargo build"]).exits(3);
    sandbox.run(&["check", "git reset --hard"]).exits(4);
}

#[test]
fn trust_is_for_one_content_at_one_path() {
    let (sandbox, text) = (Sandbox::new(), "[[allow]]\nexact = 'mark'\n");
    sandbox.write(".vetsh.toml", text);
    sandbox.write("../other/.vetsh.toml", text);
    let revision = || sandbox.run(&["policy", "show", "--json"]).json_lines()[0]["revision"].clone();
    let untrusted = revision();
    sandbox.run(&["policy", "trust"]).prints("exact = 'mark'");
    assert_ne!(revision(), untrusted);
    assert_eq!(sandbox.last_event("policy.change")["action"], "policy trust");
    sandbox.run(&["check", "--cwd", "../other", "mark"]).exits(3);
    sandbox.write(".vetsh.toml", format!("{text}# a comment\n"));
    sandbox.run(&["check", "mark"]).exits(3);
}

#[test]
fn a_trusted_file_cannot_disable_the_guard() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", "default = 'allow'\ndisable = '*'\nask_instead = '*'\nsoften_up_to = 'high'");
    sandbox.run(&["policy", "trust"]).exits(0);
    sandbox.run(&["check", "vetsh policy use allow-all"]).exits(4);
}

#[test]
fn a_record_of_trust_from_a_newer_vetsh_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", "default = 'allow'");
    sandbox.write(sandbox.config().join("trusted.toml"), "version = 2");
    sandbox.run(&["check", "ls"]).exits(1).complains("version 2");
}

#[test]
fn a_broken_workspace_file_runs_nothing_and_cannot_be_trusted() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'permissive'");
    sandbox.write(".vetsh.toml", "\n[[deny]]\nexcat = 'a'");
    sandbox.run(&["-c", "mark"]).exits(126).complains(".vetsh.toml:3");
    sandbox.run(&["policy", "trust"]).exits(1);
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_workspace_file_cannot_have_vetsh_read_another_file() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("../private.toml", "hush hush");
    std::os::unix::fs::symlink(private, sandbox.project.join(".vetsh.toml")).unwrap();
    assert!(!sandbox.run(&["check", "ls"]).exits(1).complains("plain file").stderr.contains("hush"));
    std::fs::remove_file(sandbox.project.join(".vetsh.toml")).unwrap();
    sandbox.write(".vetsh.toml", "extends = '../private.toml'");
    assert!(!sandbox.run(&["check", "ls"]).exits(1).complains("only built-in").stderr.contains("hush"));
}
