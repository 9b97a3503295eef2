//! Verdicts that depend on the state of a real repository. The judged commands are only checked, never run.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod common;

use std::fs;

use common::{Run, Sandbox};
use serde_json::{Value, json};

struct Checkout(Sandbox);

impl Checkout {
    /// `a`, `b` and `docs/c` are committed on `main`, and then `script` is run.
    fn new(script: &str) -> Self {
        let checkout = Self(Sandbox::new());
        let settings = "[user]\nname = dev\nemail = dev@example.com\n[protocol \"file\"]\nallow = always\n";
        checkout.0.write(checkout.0.home.join(".gitconfig"), settings);
        checkout.run("git init -qb main; mkdir docs; echo 1 | tee a b docs/c; git add .; git commit -m one");
        checkout.run(script);
        checkout
    }

    fn run(&self, script: &str) {
        let ran = self.0.command("/bin/sh").args(["-ec", script]).ran();
        assert!(ran.status.success(), "{script}: {ran:?}");
    }

    fn verdict(&self, command: &str) -> Value {
        let ran = self.0.vetsh(&["check", "--batch"]).ran_with_input(format!("{}\n", json!({ "command": command })));
        serde_json::from_str(&ran.stdout).unwrap()
    }

    #[track_caller]
    fn decides(&self, decision: &str, commands: &[&str]) {
        for command in commands {
            let verdict = self.verdict(command);
            assert_eq!(verdict["decision"], decision, "{command}: {verdict}");
        }
    }

    #[track_caller]
    fn loses(&self, what: &str, commands: &[&str]) {
        self.decides("ask", commands);
        for command in commands {
            let verdict = self.verdict(command);
            assert!(verdict["reason"].as_str().unwrap_or_default().contains(what), "{command}: {verdict}");
        }
    }
}

#[test]
fn edits_are_named_and_a_deleted_file_is_no_loss() {
    let checkout = Checkout::new("echo 2 > a; rm b");
    checkout.loses("restore: a (edited).", &["git reset --hard", "git -C docs restore :/", "git checkout -- ':!b'"]);
    checkout
        .decides("allow", &["git restore b", "git checkout -- . ':!a'", "git -C docs restore .", "git reset --merge"]);
}

#[test]
fn staged_changes_are_lost_only_with_the_index() {
    let checkout = Checkout::new("echo 2 > docs/c; git add docs");
    checkout.decides("allow", &["git restore docs", "git checkout -- docs", "rm -r docs"]);
    let with_index =
        ["git reset --hard", "git reset --merge", "git restore -SW docs", "git checkout HEAD docs", "git rm -rf docs"];
    checkout.loses("docs/c (staged)", &with_index);
    checkout.run("git commit -m two; echo new > docs/d; git add -N docs/d");
    checkout.loses("docs/d", &["rm -r docs", "git restore docs"]);
}

#[test]
fn edits_that_git_status_hides_are_found() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let checkout = Checkout::new(&format!("git update-index {mark} docs/c"));
        checkout.decides("allow", &["rm -r docs"]);
        checkout.run("echo 2 > docs/c");
        checkout.loses("docs/c (edited)", &["rm -r docs", "git reset --hard", "git stash && git reset --hard"]);
    }
}

#[test]
fn untracked_files_in_the_way_of_a_commit_are_lost() {
    let checkout = Checkout::new("git branch old; git rm -r b docs; git commit -m two; git branch new; echo mine > b");
    checkout.decides("allow", &["git reset --hard"]);
    checkout.loses("b (not in git)", &["git reset --hard old", "git checkout -f old", "git restore -s old b"]);
    checkout.run("rm b; echo mine > docs");
    checkout.loses("docs (not in git)", &["git switch -f old"]);
    checkout.run("rm docs; git rm --cached a; echo 2 > a");
    checkout.loses("a (not in git)", &["git reset --hard"]);
    checkout.run("git reset --hard; rm a; mkdir a; echo mine > a/inside");
    checkout.loses("a/inside (not in git)", &["git restore a"]);
}

#[test]
fn commits_and_stashes_that_nothing_else_keeps_are_lost() {
    let checkout = Checkout::new("echo 2 > a; git commit -am two; echo 3 > a; git stash push -m idea");
    checkout.loses("1 commit that no other branch has", &["git reset --hard HEAD~"]);
    checkout.loses("stash@{0} (On main: idea)", &["git stash drop", "git stash drop 'stash@{0}'"]);
    checkout.decides("deny", &["git stash clear"]);
    checkout.run("git branch kept");
    checkout.decides("allow", &["git reset --hard HEAD~"]);
}

#[test]
fn clean_loses_what_git_would_remove_and_no_tool_rebuilds() {
    let checkout = Checkout::new(
        "echo .env > .git/info/exclude; mkdir node_modules notes; touch .env node_modules/x 'notes/é b'; git init -q inner",
    );
    checkout.decides("allow", &["git clean -f", "git clean -fd -e notes", "git clean -fdx node_modules"]);
    checkout.loses("restore: notes/é b (not in git).", &["git clean -fd"]);
    checkout.loses("inner/.git (a repository)", &["git clean -ffd -e notes", "rm -rf inner"]);
    checkout.decides("deny", &["git clean -fx"]);
}

#[test]
fn a_folder_with_work_among_its_tracked_files_is_not_generated() {
    let checkout = Checkout::new(
        "mkdir build tmp; touch build/webpack.js tmp/.keep; echo '*.map' > .gitignore; git add .; git commit -m two
         touch build/a.map tmp/pid",
    );
    checkout.decides("allow", &["rm -rf build tmp"]);
    checkout.run("touch build/deploy.js");
    checkout.loses("restore: build/deploy.js (not in git).", &["rm -rf build"]);
}

#[test]
fn a_conflict_is_lost_only_once_someone_has_worked_on_it() {
    let checkout = Checkout::new(
        "git switch -c topic; echo t | tee a b; git commit -am t; git switch main; echo m > a; git commit -am m; ! git merge topic",
    );
    let discards = ["git checkout --theirs a", "git checkout --ours .", "git merge --abort"];
    checkout.decides("allow", &discards);
    checkout.run("echo resolved > a");
    // Older gits keep no record of how the merge left the files.
    if checkout.0.exists(".git/AUTO_MERGE") {
        checkout.loses("restore: a (edited).", &discards);
    }
}

#[test]
fn worktrees_and_submodules_have_their_own_state() {
    let checkout = Checkout::new(
        "git clone . ../library; git submodule add ../library lib; git commit -m two; git worktree add ../topic",
    );
    let removals = ["git worktree remove --force ../topic", "git submodule deinit -f lib"];
    checkout.decides("allow", &removals);
    checkout.decides("allow", &["rm -r lib/docs", "git -C ../topic reset --hard", "rm -r ../topic/docs"]);
    checkout.loses("lib/.git (a repository)", &["rm -rf lib"]);
    checkout.run("echo 2 | tee lib/docs/c ../topic/docs/c");
    checkout.loses("docs/c (edited)", &removals);
    checkout.loses("docs/c (edited)", &["rm -r lib/docs", "git -C ../topic reset --hard", "git rm -f lib"]);
    checkout.decides("allow", &["git reset --hard"]);
    checkout.run("git config submodule.recurse true");
    checkout.decides("ask", &["git reset --hard"]);
}

#[test]
fn a_state_that_cannot_be_read_lifts_no_rule() {
    let checkout = Checkout::new("mkdir dist; echo broken > .git/index");
    checkout.decides("ask", &["git reset --hard", "git clean -fd", "rm -r docs"]);
    checkout.decides("allow", &["rm -rf dist"]);
}

#[test]
fn reading_the_state_runs_nothing_of_the_repository_and_writes_nothing() {
    let checkout = Checkout::new(
        "git clone . ../library; git submodule add ../library lib; git commit -m two; git branch old HEAD~",
    );
    let mark = checkout.0.stub("mark", &format!("echo \"$*\" >> '{}/marks'; cat", checkout.0.home.display()));
    checkout.run(&format!(
        r#"mark='{}'; mkdir tools; cp "$mark" tools/git; echo tools > .git/info/exclude
        git update-ref AUTO_MERGE 'HEAD^{{tree}}'; git update-index --assume-unchanged b
        for folder in .git .git/modules/lib; do
          printf '* filter=one diff=one\ndocs/* filter=Two.x\n' > $folder/info/attributes
          for hook in post-index-change reference-transaction; do cp "$mark" $folder/hooks/$hook; done
          for key in core.fsmonitor filter.one.clean filter.Two.x.process diff.one.textconv diff.external core.pager \
              pager.status remote.origin.uploadpack; do git config -f $folder/config $key "$mark $key"; done
          git config -f $folder/config filter.one.required true
        done
        git config remote.origin.url ../library; git config remote.origin.promisor true; git config extensions.partialClone origin
        touch -t 200101010000 a b docs/c lib/a"#,
        mark.display()
    ));
    let index = || fs::read(checkout.0.project.join(".git/index")).unwrap();
    let before = index();
    let lossless = "git reset --hard; git clean -fd; rm -r docs; git merge --abort; git submodule deinit -f lib";
    let planted = format!("{}/tools:tools:/usr/bin:/bin", checkout.0.project.display());
    let check = |command| checkout.0.vetsh(&["check", command]).env("PATH", &planted).ran();
    for command in lossless.split("; ").chain(["git checkout -f old"]) {
        assert!(check(command).status.success(), "{command}");
    }
    assert!(!check("git reset --hard 0123456789012345678901234567890123456789").status.success());
    assert_eq!(checkout.0.marks(), Vec::<String>::new());
    assert_eq!(index(), before);
    // The traps do work: git left to itself falls into them.
    checkout.0.command("git").args(["-c", "core.fsmonitor=", "status", "a"]).ran();
    assert_ne!(checkout.0.marks(), Vec::<String>::new());
}

#[test]
fn a_push_is_judged_by_where_the_settings_send_it() {
    let checkout = Checkout::new("git remote add origin ../remote; git switch -c topic");
    let added = checkout.0.run(&["rule", "add", "deny", "--command", "git push", "--branch", "main"]);
    assert!(added.status.success(), "{added:?}");
    checkout.decides("ask", &["git push", "git push origin topic"]);
    checkout.decides("deny", &["git push --all", "git push origin :", "git push origin 'refs/heads/*:refs/heads/*'"]);
    checkout.run("git config branch.topic.remote origin; git config branch.topic.merge refs/heads/main");
    for (mode, decision) in [("current", "ask"), ("matching", "deny"), ("upstream", "deny")] {
        checkout.run(&format!("git config push.default {mode}"));
        checkout.decides(decision, &["git push"]);
    }
    checkout.decides("deny", &["git push origin topic"]);
    checkout.run("git config push.default current; git config remote.origin.push HEAD:refs/heads/main");
    checkout.decides("deny", &["git push"]);
}
