//! Deny and ask rules hold for the programs that code starts.

use super::*;

/// A home whose project is a repository on `main`, with a remote in the home folder.
fn repository() -> Option<Sandbox> {
    let sandbox = home()?;
    sandbox.write("../.gitconfig", "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n");
    sandbox.prepare(
        "rm -r .git; git init -q; git add draft; git commit -qm one
        git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git push -qu origin main",
    );
    Some(sandbox)
}

#[test]
fn a_built_in_rule_stops_a_program_at_any_depth() {
    let Some(sandbox) = home() else { return };
    sandbox.announcer("terraform");
    for code in [
        "terraform destroy",
        "~/bin/terraform destroy",
        "exec -a other terraform destroy",
        "a=terra; sh -c \"env nice sh -c '${a}form destroy'\"",
        "echo destroy | xargs terraform",
        "(setsid -w nohup terraform destroy) & wait $!",
    ] {
        assert_eq!(sandbox.work(code).is_stopped_by("").stdout, "", "{code}");
    }
    sandbox.work("terraform validate").passes().prints("terraform ran");
}

#[test]
fn a_user_s_rules_stop_a_program_and_no_rule_is_needed_to_start_one() {
    let Some(sandbox) = home() else { return };
    sandbox.rules("[[deny]]\nid = 'never'\ncommand = 'ship prod'\n[[ask]]\nid = 'maybe'\ncommand = 'ship staging'");
    sandbox.announcer("ship");
    let denied = sandbox.work("sh -c 'ship prod'");
    assert!(!denied.is_stopped_by("never").complains("tell the user").stderr.contains("vetsh-needs"));
    sandbox.work("sh -c 'ship staging'").is_stopped_by("maybe").complains("# vetsh-needs: run ship staging");
    sandbox.work("sh -c 'ship local'").passes().prints("ship ran");
}

#[test]
fn a_forced_push_of_the_workspace_is_stopped() {
    let Some(sandbox) = repository() else { return };
    sandbox.work("git commit -q --amend -m two && git push --force origin main").is_stopped_by("git.push-force");
    sandbox.prepare("[[ $(git -C ~/remote.git log --format=%s) == one ]]");
}

#[test]
fn a_branch_rule_goes_by_the_branch_at_that_moment() {
    let Some(sandbox) = repository() else { return };
    sandbox.rules("[[deny]]\nid = 'protected'\ncommand = 'git commit'\nbranch = 'main'");
    let commit = "git commit -q --allow-empty -m more";
    sandbox.work(commit).is_stopped_by("protected");
    sandbox.work(&format!("git switch -qc topic && {commit}")).passes();
    sandbox.work(&format!("{commit} && git switch -q main && {commit}")).is_stopped_by("protected");
    sandbox.prepare("[[ $(git rev-list --count main) == 1 && $(git rev-list --count topic) == 3 ]]");
}

#[test]
fn a_scratch_repository_is_left_alone_unless_its_remote_is_a_real_one() {
    let Some(sandbox) = repository() else { return };
    let scratch = TempDir::new().unwrap();
    let work = |code| sandbox.shell("work", code).env("SCRATCH", scratch.path()).ran();
    work(
        "set -e; cd $SCRATCH; git init -q --bare remote; git clone -q remote clone; cd clone
        git commit -q --allow-empty -m one; git push -q --force origin main; git branch old; git branch -qD old
        git reset -q --hard; git clean -fdx; git reflog expire --expire=now --all; rm -rf .git",
    )
    .passes();
    work("cd $SCRATCH && git clone -q ~/remote.git real && cd real && git push --force")
        .is_stopped_by("git.push-force");
}

#[test]
fn a_discard_in_the_workspace_runs_and_is_saved() {
    let Some(sandbox) = repository() else { return };
    sandbox.write("draft", "edited\n");
    sandbox.work("git reset -q --hard").passes();
    assert_eq!(sandbox.read("draft"), ORIGINAL);
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!(sandbox.read("draft"), "edited\n");
}
