//! What code destroys in the workspace, `vetsh undo` brings back.

use super::*;

#[test]
fn each_way_to_lose_a_file_can_be_undone() {
    for sandbox in both_homes() {
        let scratch = TempDir::new().unwrap();
        for code in [
            "rm notes/a",
            "rm -r notes",
            "echo new >notes/a",
            "echo new 1<>notes/a",
            "truncate -s 0 notes/a",
            "dd if=/dev/null of=notes/a oflag=append seek=1 bs=1",
            "sed -i s/original/new/ notes/a",
            "echo new >other && mv other notes/a",
            "mv notes/a $SCRATCH/a && echo new >$SCRATCH/a",
            "mv notes $SCRATCH/notes && echo new >$SCRATCH/notes/a",
            "mv notes/a notes/b && echo new >notes/b",
            "rm notes/a && echo new >notes/a && rm notes/a",
        ] {
            sandbox.write("notes/a", ORIGINAL);
            sandbox.shell("work", code).env("SCRATCH", scratch.path()).ran().passes();
            assert!(!sandbox.exists("notes/a") || sandbox.read("notes/a") != ORIGINAL, "{code}");
            sandbox.run(&["undo", "--yes"]).exits(0);
            assert_eq!(sandbox.read("notes/a"), ORIGINAL, "{code}");
        }
    }
}

#[test]
fn a_save_is_logged_and_the_code_s_own_files_are_not_saved() {
    let Some(sandbox) = home() else { return };
    sandbox.sealed("echo 1 >own; echo 2 >own; rm own; echo new >draft").passes();
    assert_eq!(sandbox.last_event("undo.save")["paths"], serde_json::json!(["draft"]));
}

#[test]
fn a_save_can_be_undone_while_a_background_job_goes_on() {
    let Some(sandbox) = home() else { return };
    sandbox.write("notes", ORIGINAL);
    sandbox.work(&format!("rm notes; ({}) &>/dev/null &", until("never"))).passes();
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!(sandbox.read("notes"), ORIGINAL);
}

#[test]
fn what_cannot_be_saved_is_not_destroyed() {
    let Some(sandbox) = home() else { return };
    sandbox.settings("undo.max_bytes = 4096");
    let large = "row\n".repeat(100_000);
    sandbox.write("data.csv", &large);
    sandbox.work("echo >data.csv").is_stopped_by("cannot-save");
    assert_eq!(sandbox.read("data.csv"), large);
}
