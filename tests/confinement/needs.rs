//! `# vetsh-needs:` lines, from the note through a person's approval to success.

use std::net::TcpListener;

use super::*;

/// Does as the note says, has a person approve that, and gives the run that follows.
#[track_caller]
fn follow_note(sandbox: &Sandbox, program: &str, code: &str) -> Ran {
    let stopped = sandbox.shell(program, code).ran();
    let line = stopped.complains("# vetsh-needs: ").stderr.lines().find(|line| line.starts_with("# vetsh-needs: "));
    approved(sandbox, &format!("{}\n{program}", line.unwrap()), code)
}

#[track_caller]
fn approved(sandbox: &Sandbox, command: &str, code: &str) -> Ran {
    let refusal = sandbox.shell(command, code).ran();
    sandbox.answer_pending(refusal.is_refused(), "y");
    sandbox.shell(command, code).ran()
}

#[test]
fn an_approved_write_adds_just_that_and_just_once() {
    for sandbox in both_homes() {
        let code = "mkdir ~/.myapp && echo 1 >~/.myapp/a && cat ~/.myapp/a || exit
            echo x >~/Documents/letter; cat ~/.ssh/id_ed25519";
        assert_eq!(follow_note(&sandbox, "work", code).is_stopped_by("outside-workspace").stdout, "1\n");
        assert_eq!(sandbox.read(LETTER), ORIGINAL);
        sandbox.work("echo 2 >~/.myapp/a").is_stopped_by("outside-workspace");
    }
}

#[test]
fn a_path_with_blanks_and_quotes_can_be_asked_for() {
    let Some(sandbox) = home() else { return };
    for name in ["my notes", "it's", "a'b'c"] {
        follow_note(&sandbox, "work", &format!("echo 1 >~/\"Documents/{name}\"")).passes();
    }
}

#[test]
fn an_approved_read_opens_the_file_to_sealed_code() {
    let Some(sandbox) = home() else { return };
    follow_note(&sandbox, "sealed", "read -r line <.env && echo $line").passes().prints(ORIGINAL);
    assert_eq!(sandbox.level(), "sealed");
}

#[test]
fn an_approved_network_lets_sealed_code_connect() {
    let Some(sandbox) = home() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let code = format!("exec 3<>/dev/tcp/127.0.0.1/{} && read -r <.env", server.local_addr().unwrap().port());
    assert!(!follow_note(&sandbox, "sealed", &code).is_stopped_by("secrets.env-file").stderr.contains("network"));
}

#[test]
fn an_approved_command_starts_with_just_those_words() {
    let Some(sandbox) = home() else { return };
    sandbox.rules("[[ask]]\nid = 'shipping'\ncommand = 'ship'");
    sandbox.announcer("ship");
    for program in ["work", "sealed"] {
        let ran = follow_note(&sandbox, program, "ship 'the docs' && ship all");
        assert_eq!(ran.is_stopped_by("shipping").stdout, "ship ran\n");
    }
}

#[test]
fn what_a_person_approves_as_a_whole_runs_unconfined() {
    let Some(sandbox) = home() else { return };
    sandbox.announcer("unknown");
    for command in ["# vetsh-needs: unconfined\nwork", "unknown && work"] {
        approved(&sandbox, command, "echo x >~/Documents/letter").passes();
        assert_eq!(sandbox.level(), "none");
    }
}

#[test]
fn rules_judge_the_lines() {
    let Some(sandbox) = home() else { return };
    sandbox.shell("# vetsh-needs: read ~/.ssh/id_ed25519\nwork", ":").ran().is_refused().complains("secrets.ssh-key");
    sandbox.shell("# vetsh-needs: write ~/.config/vetsh\nwork", ":").ran().is_refused().complains("guard.files");
    sandbox.shell("# vetsh-needs: everything\nwork", ":").ran().is_refused();
}

#[test]
fn a_need_that_a_rule_allows_opens_no_more_than_the_rule_does() {
    for sandbox in both_homes() {
        sandbox.write(sandbox.state().join("undo/saved"), ORIGINAL);
        for folder in ["~", "~/.ssh", "~/.local/state/vetsh"] {
            let code = "cat ~/.ssh/id_ed25519 ~/.local/state/vetsh/undo/saved";
            assert_eq!(
                sandbox.shell(&format!("# vetsh-needs: read {folder}\nwork"), code).ran().stdout,
                "",
                "{folder}"
            );
        }
    }
}

#[test]
fn an_approved_folder_does_not_open_the_protected_files_in_it() {
    let Some(sandbox) = home() else { return };
    let ran = approved(&sandbox, "# vetsh-needs: write ~\nwork", "echo 1 >~/new && echo x >>~/.bashrc");
    ran.is_stopped_by("persistence.shell-startup");
    assert!(sandbox.exists("../new") && !sandbox.exists("../.bashrc"));
}
