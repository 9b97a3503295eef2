//! A team's policy in its repository: the files that it extends, trust in worktrees, and what outlasts a checkout.

mod common;

use std::fs;
use std::os::unix::fs::symlink;

use common::confining::can_seal;
use common::{Ran, Run, Sandbox};

const NO_A: &str = "[[deny]]\nid = 'no-a'\nexact = 'mark a'\n";
const NO_B: &str = "[[deny]]\nid = 'no-b'\nexact = 'mark b'\n";
const NO_C: &str = "[[deny]]\nid = 'no-c'\nexact = 'mark c'\n";
const ALLOW_MARK: &str = "[[allow]]\nstarts_with = 'mark'\n";

/// A real repository on `main`, in which `mark` runs unless a rule of the workspace's stops it.
fn repository() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'permissive'");
    git(&sandbox, "init -q -b main").exits(0);
    git(&sandbox, "config user.name Test").exits(0);
    git(&sandbox, "config user.email test@example.com").exits(0);
    git(&sandbox, "commit -q --allow-empty -m first").exits(0);
    sandbox
}

fn git(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.command("git").args(arguments.split(' ')).ran()
}

/// Commits the policy, and has an agent run a command under it.
fn commit(sandbox: &Sandbox, text: &str) {
    sandbox.write(".vetsh.toml", text);
    git(sandbox, "add -A").exits(0);
    git(sandbox, "commit -q -m policy").exits(0);
    sandbox.run(&["-c", "true"]).exits(0);
}

fn run_in(sandbox: &Sandbox, folder: &str, arguments: &[&str]) -> Ran {
    sandbox.vetsh(arguments).current_dir(sandbox.project.join(folder)).ran()
}

#[test]
fn trust_covers_the_files_that_the_policy_extends() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", "extends = 'policy/team.toml'");
    sandbox.write("policy/team.toml", format!("extends = '../base.toml'\nask_instead = 'git.*'\n{ALLOW_MARK}"));
    sandbox.write("base.toml", NO_A);
    sandbox.run(&["check", "mark a"]).exits(4);
    sandbox.run(&["check", "mark b"]).exits(3).complains("is not trusted");
    sandbox.run(&["policy", "trust"]).exits(0).prints("policy/team.toml").prints("no-a");
    sandbox.run(&["check", "mark b"]).exits(0);
    sandbox.run(&["check", "git push --force"]).exits(3);
    sandbox.write("base.toml", format!("{NO_A}# changed"));
    sandbox.run(&["check", "mark b"]).exits(3).complains("has lapsed");
}

#[test]
fn the_guard_protects_the_files_that_the_policy_extends() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", "extends = ['policy/team.toml', '[x].toml']\ndisable = '*'");
    sandbox.write("policy/team.toml", NO_A);
    sandbox.write("[x].toml", "");
    sandbox.run(&["policy", "trust"]).exits(0);
    for command in ["echo > policy/team.toml", "rm -r policy", "mv policy other", "rm '[x].toml'"] {
        sandbox.run(&["check", command]).exits(4).prints("guard.workspace-extends");
    }
    assert!(!sandbox.run(&["check", "echo > policy/notes.toml; cat policy/team.toml"]).stdout.contains("guard."));
    sandbox.run(&["check", "vetsh policy accept"]).exits(4);
}

#[test]
fn nothing_that_the_policy_extends_lies_outside_the_workspace() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("../private.toml", "hush hush");
    sandbox.write(".env", "hush hush");
    sandbox.policy("mine", "hush hush");
    symlink(&private, sandbox.project.join("link.toml")).unwrap();
    symlink(&sandbox.home, sandbox.project.join("folder")).unwrap();
    let outside = ["../private.toml", "a/../../private.toml", "~/private.toml", private.to_str().unwrap()];
    for parent in outside.into_iter().chain(["link.toml", "folder/private.toml", "mine", "./.env", "absent.toml"]) {
        sandbox.write(".vetsh.toml", format!("extends = '{parent}'"));
        let ran = sandbox.run(&["check", "ls"]);
        assert!(!ran.exits(1).complains(".vetsh.toml:1: cannot extend").stderr.contains("hush"), "{parent}");
    }
}

#[test]
fn a_circle_and_too_many_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(".vetsh.toml", "extends = 'a.toml'");
    sandbox.write("a.toml", "extends = './.vetsh.toml'");
    sandbox.run(&["check", "ls"]).exits(1).complains("circle");
    sandbox.write("a.toml", format!("extends = [{}]", "'b.toml',".repeat(40)));
    sandbox.write("b.toml", "");
    sandbox.run(&["check", "ls"]).exits(1).complains("limit of 32 files");
}

#[test]
fn trust_holds_in_every_worktree_and_in_no_folder_that_only_claims_to_be_one() {
    let sandbox = repository();
    commit(&sandbox, ALLOW_MARK);
    fs::write(sandbox.config().join("config.toml"), "").unwrap();
    git(&sandbox, "worktree add -q ../one").exits(0);
    git(&sandbox, "worktree add -q ../two").exits(0);
    for name in [".git", ".vetsh.toml"] {
        sandbox.write(format!("../forged/{name}"), sandbox.read(format!("../one/{name}")));
    }
    let verdicts =
        || [".", "../one", "../two", "../forged"].map(|cwd| run_in(&sandbox, cwd, &["check", "mark"]).status.code());
    for (granted_in, revoked_in) in [(".", "../one"), ("../one", "../two")] {
        run_in(&sandbox, granted_in, &["policy", "trust"]).exits(0);
        assert_eq!(verdicts(), [0, 0, 0, 3].map(Some));
        run_in(&sandbox, revoked_in, &["policy", "trust", "--revoke"]).exits(0);
        assert_eq!(verdicts(), [Some(3); 4]);
    }
}

#[test]
fn prompts_and_doctor_say_that_trust_has_lapsed() {
    let sandbox = Sandbox::with_mark();
    sandbox.write(".vetsh.toml", ALLOW_MARK);
    assert!(!sandbox.run(&["-c", "mark"]).exits(126).stderr.contains("policy trust"));
    sandbox.run(&["doctor"]).prints("is not trusted");
    sandbox.run(&["policy", "trust"]).exits(0);
    sandbox.write(".vetsh.toml", format!("{ALLOW_MARK}{NO_A}"));
    sandbox.run(&["-c", "mark b"]).exits(126).complains("part:   mark b").complains("has lapsed");
    sandbox.run(&["pending", "--json"]).prints("has lapsed");
    sandbox.run(&["doctor"]).prints("has lapsed");
}

#[test]
fn an_older_commit_drops_no_deny_rule() {
    let sandbox = repository();
    commit(&sandbox, NO_A);
    commit(&sandbox, &format!("{NO_A}{NO_B}"));
    for older in ["main~1", "main~2"] {
        sandbox.run(&["-c", &format!("git checkout -q {older}")]).exits(0);
        sandbox.run(&["-c", "mark a"]).exits(126);
        sandbox.run(&["-c", "mark b"]).exits(126).complains("no-b").complains("`vetsh policy accept`");
        sandbox.run(&["doctor"]).prints("stays in force");
    }
    git(&sandbox, "worktree add -q --detach ../old main~2").exits(0);
    run_in(&sandbox, "../old", &["-c", "mark b"]).exits(126);
    git(&sandbox, "checkout -q main").exits(0);
    assert_eq!(sandbox.run(&["check", "mark b"]).exits(4).stderr, "");
    assert!(sandbox.marks().is_empty());
}

#[test]
fn every_kind_of_restriction_is_kept_and_no_allow_rule() {
    let weakened = [
        ("default = 'deny'", "default = 'ask'", "mark a", 4),
        (NO_A, &NO_A.replace("deny", "ask"), "mark a", 4),
        (NO_A, &format!("soften_up_to = 'high'\n{NO_A}"), "mark a", 4),
        ("[[ask]]\nexact = ['mark a', 'mark b']", "[[ask]]\nexact = 'mark b'", "mark a", 3),
        ("extends = 'restrictive'", "", "git push --force", 4),
        ("extends = 'restrictive'", "extends = 'restrictive'\ndisable = 'git.*'", "git push --force", 4),
        (&format!("default = 'ask'\n{ALLOW_MARK}"), "", "mark a", 3),
    ];
    for (before, after, command, status) in weakened {
        let sandbox = Sandbox::with_policy("default = 'allow'");
        sandbox.write(".vetsh.toml", before);
        sandbox.run(&["policy", "trust"]).exits(0);
        sandbox.write(".vetsh.toml", after);
        sandbox.run(&["check", command]).exits(status).complains("stays in force");
    }
}

#[test]
fn a_rule_that_grows_or_gains_a_reason_leaves_nothing_to_accept() {
    let sandbox = repository();
    commit(&sandbox, "[[ask]]\nexact = 'mark a'");
    commit(&sandbox, "[[deny]]\nid = 'new'\nexact = ['mark b', 'mark a']\nreason = 'No.'");
    assert_eq!(sandbox.run(&["check", "mark a"]).exits(4).stderr, "");
}

#[test]
fn rules_that_are_added_while_a_removal_waits_are_kept_too() {
    let sandbox = repository();
    for text in [NO_A, NO_B, NO_C, ""] {
        commit(&sandbox, text);
    }
    sandbox.run(&["check", "mark a"]).exits(4).complains("no-c, no-b, no-a");
}

#[test]
fn a_removal_that_is_accepted_stays_accepted_and_trusts_nothing() {
    let sandbox = repository();
    commit(&sandbox, &format!("{NO_A}{NO_B}"));
    commit(&sandbox, &format!("disable = 'git.*'\n{NO_B}"));
    sandbox.run(&["policy", "accept"]).exits(0).prints("no longer counts").prints("no-a");
    assert_eq!(sandbox.last_event("policy.change")["detail"], "dropped no-a");
    sandbox.run(&["check", "git push --force"]).exits(4);
    git(&sandbox, "checkout -q main~1").exits(0);
    sandbox.run(&["-c", "mark a"]).exits(126);
    git(&sandbox, "checkout -q main").exits(0);
    sandbox.run(&["-c", "mark a"]).exits(0);

    fs::remove_file(sandbox.project.join(".vetsh.toml")).unwrap();
    sandbox.run(&["policy", "accept"]).exits(0).prints("no-b");
    sandbox.run(&["-c", "mark b"]).exits(0);
}

#[test]
fn trust_accepts_a_removal_and_says_so() {
    let sandbox = repository();
    commit(&sandbox, NO_A);
    commit(&sandbox, NO_B);
    sandbox.run(&["policy", "trust"]).exits(0).prints("no longer counts").prints("no-a");
    sandbox.run(&["check", "mark a"]).exits(0);
}

#[test]
fn a_merge_conflict_keeps_the_rules_of_both_sides_and_can_be_left() {
    for style in ["merge", "diff3"] {
        let sandbox = repository();
        commit(&sandbox, NO_A);
        git(&sandbox, "checkout -q -b topic").exits(0);
        sandbox.write(".vetsh.toml", format!("{NO_A}{NO_C}"));
        git(&sandbox, "commit -q -a -m topic").exits(0);
        git(&sandbox, "checkout -q main").exits(0);
        commit(&sandbox, &format!("{NO_A}{NO_B}"));
        git(&sandbox, &format!("-c merge.conflictStyle={style} rebase topic")).exits(1);
        for command in ["mark a", "mark b", "mark c"] {
            sandbox.run(&["-c", command]).exits(126).complains("merge conflict");
        }
        sandbox.run(&["doctor"]).prints("merge conflict");
        sandbox.run(&["policy", "trust"]).exits(1);
        sandbox.run(&["policy", "accept"]).exits(1);
        sandbox.run(&["-c", "git rebase --abort"]).exits(0);
        assert_eq!(sandbox.run(&["check", "mark c"]).exits(0).stderr, "");
    }
}

#[test]
fn git_may_change_an_extended_file_and_other_code_may_not() {
    let sandbox = repository();
    sandbox.write("policy/team.toml", NO_A);
    commit(&sandbox, "extends = 'policy/team.toml'");
    git(&sandbox, "checkout -q -b topic").exits(0);
    sandbox.write("policy/team.toml", format!("{NO_A}{NO_C}"));
    git(&sandbox, "commit -q -a -m topic").exits(0);
    git(&sandbox, "checkout -q -b rival main").exits(0);
    sandbox.write("policy/team.toml", format!("{NO_A}{NO_B}"));
    git(&sandbox, "commit -q -a -m rival").exits(0);

    sandbox.run(&["-c", "git rebase topic"]).exits(1).prints("CONFLICT");
    assert_eq!(sandbox.run(&["-c", "git rebase --abort"]).exits(0).stderr, "");
    git(&sandbox, "checkout -q main").exits(0);
    sandbox.run(&["-c", "git merge topic"]).exits(0);
    if can_seal() {
        sandbox.stub("wipe", ": >policy/team.toml");
        sandbox.run(&["-c", "wipe"]).complains("guard.workspace-extends");
    }
    assert_eq!(sandbox.read("policy/team.toml"), format!("{NO_A}{NO_C}"));
}

#[test]
fn a_conflict_brings_in_no_allow_rule_that_was_not_trusted() {
    let sandbox = Sandbox::new();
    let conflict = format!("<<<<<<< HEAD\n{ALLOW_MARK}{NO_A}=======\n[[allow]]\nall = true\n{NO_B}>>>>>>> topic\n");
    sandbox.write(".vetsh.toml", conflict.replace('\n', "\r\n"));
    for (command, status) in [("git rebase --abort", 0), ("mark a", 4), ("mark b", 4), ("mark c", 3)] {
        sandbox.run(&["check", command]).exits(status).complains("merge conflict");
    }
    sandbox.write(".vetsh.toml", ALLOW_MARK);
    sandbox.run(&["policy", "trust"]).exits(0);
    sandbox.write(".vetsh.toml", conflict);
    sandbox.run(&["check", "mark c"]).exits(0);
    sandbox.run(&["check", "other"]).exits(3);
}

#[test]
fn with_any_other_error_the_last_good_rules_count_and_nothing_runs_unasked() {
    let sandbox = repository();
    commit(&sandbox, NO_A);
    for broken in ["[[deny]]\nexcat = 'mark b'", "extends = 'absent.toml'", &format!("<<<<<<< HEAD\n{NO_B}")] {
        sandbox.write(".vetsh.toml", broken);
        sandbox.run(&["check", "mark a"]).exits(4);
        sandbox.run(&["-c", "mark b"]).exits(126).complains("has an error").complains("vetsh approve");
        sandbox.run(&["doctor"]).exits(1).prints(".vetsh.toml:");
    }
}

#[test]
fn a_damaged_memory_runs_nothing_until_it_is_replaced() {
    let sandbox = repository();
    commit(&sandbox, NO_A);
    let memory = fs::read_dir(sandbox.state().join("workspaces")).unwrap().next().unwrap().unwrap().path();
    fs::write(memory, "{").unwrap();
    sandbox.run(&["-c", "mark b"]).exits(126).complains("`vetsh policy accept`");
    sandbox.run(&["policy", "accept"]).exits(0);
    sandbox.run(&["-c", "mark b"]).exits(0);
}

#[test]
fn only_a_new_version_is_written_and_only_by_an_agents_call() {
    let sandbox = repository();
    let memories = sandbox.state().join("workspaces");
    sandbox.run(&["-c", "true"]).exits(0);
    sandbox.write(".vetsh.toml", NO_A);
    sandbox.run(&["check", "true"]).exits(0);
    assert!(!memories.exists());
    let inode_after_a_call = || {
        sandbox.run(&["-c", "true"]).exits(0);
        std::os::unix::fs::DirEntryExt::ino(&fs::read_dir(&memories).unwrap().next().unwrap().unwrap())
    };
    assert_eq!(inode_after_a_call(), inode_after_a_call());
}
