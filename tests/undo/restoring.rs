//! `vetsh undo`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use crate::common::{Run, Sandbox};
use crate::{answer_with, assert_back, listed, prepare, project, snapshot};

fn id_of(sandbox: &Sandbox, command: &str) -> String {
    sandbox.run(&["-c", command]).exits(0);
    sandbox.last_event("undo.save")["call_id"].as_str().unwrap().into()
}

#[test]
fn it_shows_the_loss_and_restores_only_with_a_yes() {
    let sandbox = project();
    sandbox.run(&["undo", "--yes"]).exits(1).prints("Nothing to undo");
    sandbox.run(&["-c", "rm run.sh; echo x > src/new.py"]).exits(0);
    sandbox
        .run(&["undo"])
        .exits(1)
        .prints("deleted        run.sh")
        .prints("changed        src/new.py")
        .complains("--yes");
    assert_eq!(sandbox.run(&["undo", "--json"]).json_lines()[0]["files"][0]["state"], "deleted");
    assert!(!sandbox.exists("run.sh"));
    assert_eq!(sandbox.run(&["undo", "--json", "--yes"]).json_lines()[0]["files"][1]["restored"], true);
    assert_eq!(sandbox.read("src/new.py"), "new\n");
    sandbox.run(&["log"]).prints("restored files of request");
}

#[test]
fn an_undo_can_be_undone_and_deletes_nothing() {
    let sandbox = project();
    sandbox.run(&["-c", "echo x > run.sh; echo y > fresh"]).exits(0);
    let after = snapshot(&sandbox);
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!((sandbox.read("run.sh"), sandbox.read("fresh")), ("echo hi\n".into(), "y\n".into()));
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!(snapshot(&sandbox), after);
}

#[test]
fn an_id_or_paths_narrow_it() {
    let sandbox = project();
    let first = id_of(&sandbox, "rm src/*.py notes/draft.md");
    id_of(&sandbox, "rm run.sh");
    assert_eq!(listed(&sandbox)[1]["command"], "rm src/*.py notes/draft.md");
    sandbox.vetsh(&["undo", "--yes", "new.py"]).current_dir(sandbox.project.join("src")).ran().exits(0);
    assert!(sandbox.exists("src/new.py") && !sandbox.exists("src/main.py"));
    sandbox.run(&["undo", "--yes", first.get(..6).unwrap(), "notes"]).exits(0);
    assert!(sandbox.exists("notes/draft.md") && !sandbox.exists("src/main.py") && !sandbox.exists("run.sh"));
}

#[test]
fn a_file_that_a_later_request_changed_is_left_unless_named() {
    for (first, later) in [("echo 1 >", "echo 2 >"), ("rm", "echo 2 >"), (": >", "echo 2 >>")] {
        let sandbox = project();
        let id = id_of(&sandbox, &format!("{first} run.sh; rm link"));
        sandbox.run(&["-c", &format!("{later} run.sh")]).exits(0);
        sandbox.run(&["undo", "--yes", &id]).exits(0).prints("Left run.sh: a later request changed it");
        assert!(sandbox.read("run.sh") == "2\n" && sandbox.exists("link"));
        sandbox.run(&["undo", "--yes", &id, "run.sh"]).exits(0);
        assert_eq!(sandbox.read("run.sh"), "echo hi\n");
    }
}

#[test]
fn a_request_that_changed_nothing_hides_nothing() {
    let sandbox = project();
    sandbox.run(&["-c", "echo x > run.sh"]).exits(0);
    sandbox.run(&["-c", "sed -i s/absent/b/ run.sh src/new.py; false && rm link"]).exits(1);
    sandbox.run(&["-c", "echo more >> src/new.py"]).exits(0);
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!(sandbox.read("run.sh"), "echo hi\n");
}

#[test]
fn it_writes_through_no_link_and_replaces_no_folder() {
    let sandbox = project();
    sandbox.run(&["-c", "rm notes/draft.md run.sh src/new.py"]).exits(0);
    prepare(
        &sandbox,
        "mkdir ../out run.sh; rmdir notes; ln -s ../out notes; echo mine > ../file; ln -s ../../file src/new.py",
    );
    sandbox
        .run(&["undo", "--yes"])
        .exits(1)
        .prints("notes is no longer a plain folder")
        .prints("a folder is in its place");
    assert_eq!(fs::read_dir(sandbox.home.join("out")).unwrap().count(), 0);
    assert_eq!((sandbox.read("../file"), sandbox.read("src/new.py")), ("mine\n".into(), "new\n".into()));
    prepare(&sandbox, "rm notes; rmdir run.sh");
    sandbox.run(&["undo", "--yes", "notes", "run.sh"]).exits(0);
    assert_eq!(sandbox.read("notes/draft.md"), "draft\n");
}

#[test]
fn odd_names_and_a_folders_mode_come_back() {
    let sandbox = project();
    answer_with(&sandbox, "allow", "");
    for name in [&b"a b"[..], b"-rf", b"new\nline", b"100%41", b"\x1b[2J", "é\u{202e}".as_bytes(), &[b'n'; 255]] {
        sandbox.write(sandbox.project.join("notes").join(OsStr::from_bytes(name)), name);
    }
    // Not every file system takes a name that is not UTF-8.
    let _ = fs::write(sandbox.project.join("notes").join(OsStr::from_bytes(b"\xff\xfe")), "bytes");
    prepare(&sandbox, "mkdir notes/empty; chmod 700 notes");
    let before = snapshot(&sandbox);
    sandbox.run(&["-c", "rm -r notes"]).exits(0);
    assert!(!sandbox.run(&["undo", "--yes"]).exits(0).stdout.contains(['\x1b', '\u{202e}']));
    assert_back(&before, &sandbox, "rm -r");
    assert!(sandbox.exists("notes/empty"));
    assert_eq!(sandbox.project.join("notes").metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn a_diff_masks_secrets() {
    let sandbox = project();
    sandbox.settings("policy = 'allow-all'");
    sandbox.write(".env", "PLAIN_NAME=opensesame\n");
    sandbox.write("conf.py", "port = 80\npassword = 'hunter2x'\n");
    sandbox.run(&["-c", "rm .env; echo 'port = 81' > conf.py # --password hunter2x"]).exits(0);
    for arguments in [&["undo", "--diff"][..], &["undo", "--diff", "--json"]] {
        let ran = sandbox.run(arguments);
        ran.exits(0).prints("-port = 81").prints("+port = 80").prints("+PLAIN_NAME=[redacted]");
        assert!(!ran.stdout.contains("hunter2x") && !ran.stdout.contains("opensesame"), "{ran:?}");
    }
}

#[test]
fn an_agent_needs_an_approval_and_may_not_read_the_store() {
    let sandbox = project();
    sandbox.stub("vetsh", &format!(r#"exec {} "$@""#, crate::common::VETSH));
    sandbox.run(&["-c", "rm run.sh"]).exits(0);
    for policy in ["standard", "permissive"] {
        let decision = |command| {
            sandbox.run(&["check", "--json", "--policy", policy, command]).json_lines()[0]["decision"].clone()
        };
        assert_eq!([decision("vetsh undo --yes"), decision("vetsh undo --list")], ["ask", "allow"]);
        assert_eq!(decision("cat ~/.local/state/vetsh/undo/1/*"), "deny");
        assert_ne!(decision("grep -r echo ~/.local/state"), "allow");
    }
    let open = sandbox.policy("open", "default = 'allow'");
    let check = |command| sandbox.run(&["check", "--policy", open.to_str().unwrap(), command]).status.success();
    assert_eq!([check("cat \"$f\""), check("grep -r echo ."), check("grep -r echo ~/.local")], [true, true, false]);
    answer_with(&sandbox, "allow", "");
    sandbox.run(&["-c", "vetsh undo --yes"]).exits(0);
    assert!(sandbox.exists("run.sh"));
}

#[test]
fn each_workspace_has_its_own_and_a_subfolder_finds_it_without_git() {
    let sandbox = project();
    let (other, below) = (sandbox.home.join("other"), sandbox.write("../other/sub/a", "a").with_file_name(""));
    sandbox.vetsh(&["-c", "rm sub/a"]).current_dir(&other).ran().exits(0);
    assert_eq!(listed(&sandbox).len(), 0);
    sandbox.vetsh(&["undo", "--yes"]).current_dir(below).ran().exits(0);
    assert_eq!(sandbox.read("../other/sub/a"), "a");
}
