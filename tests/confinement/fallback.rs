//! Where a protection cannot be had, nothing breaks and nothing extra is allowed.

use nix::sys::signal::{Signal, kill};

use super::common::VETSH;
use super::common::confining::ABI_CAP;
use super::*;

const ORDINARY: &str =
    "set -e; mkdir -p a b ~/.cache/tool; echo 1 >a/x; mv a/x b/x; : >b/x; rm -r a b; echo 1 >~/.cache/tool/x";
const HARMFUL: [&str; 5] = [
    "echo x >~/Documents/letter",
    "truncate -s 0 ~/Documents/letter",
    "rm ~/Documents/letter",
    "cat ~/.ssh/id_ed25519",
    "ln ~/.ssh/id_ed25519 key",
];

#[test]
fn an_older_landlock_holds_the_same() {
    for sandbox in both_homes() {
        for abi in ["2", "4"] {
            let run = |program, code| sandbox.shell(program, code).env(ABI_CAP, abi).ran();
            run("work", ORDINARY).passes();
            run("sealed", "read -r <.env").is_stopped_by("secrets.env-file");
            for code in HARMFUL {
                assert_eq!(run("work", code).fails().stdout, "", "{code}");
            }
            assert_eq!(sandbox.read(LETTER), ORIGINAL);
        }
    }
}

#[test]
fn without_a_usable_landlock_the_supervisor_holds_work_and_nothing_is_sealed() {
    for sandbox in both_homes() {
        for abi in ["0", "1"] {
            let run = |program, code| sandbox.shell(program, code).env(ABI_CAP, abi).ran();
            run("work", ORDINARY).passes();
            run("sealed", ":").is_refused();
            for code in HARMFUL {
                assert_eq!(run("work", code).fails().stdout, "", "{code}");
            }
            assert_eq!(sandbox.read(LETTER), ORIGINAL);
        }
    }
}

#[test]
fn required_confinement_asks_for_what_it_cannot_confine() {
    let Some(sandbox) = home() else { return };
    sandbox.settings("confinement = 'required'");
    sandbox.work(":").passes();
    sandbox.shell("work", ":").env(ABI_CAP, "0").ran().is_refused().complains("cannot-confine");
    sandbox.shell("ls", "").env(ABI_CAP, "0").ran().passes();
}

/// Runs vetsh in `inner` from under the listener of another vetsh, which itself stops nothing there.
pub fn under_another_listener(inner: &Sandbox, arguments: &str, code: &str) -> Command {
    let outer = "default = 'allow'\n[[allow]]\nall = true\nconfine = 'work'\n";
    let beside = inner.home.with_file_name("outer");
    inner.write(beside.join(".config/vetsh/policies/outer.toml"), outer);
    let forget = format!("unset VETSH_ACTIVE VETSH_POLICY VETSH_WORKSPACE; HOME='{}'", inner.home.display());
    inner.stub("afresh", &format!("{forget}; exec '{VETSH}' {arguments}"));
    let mut shell = inner.shell("afresh", code);
    shell.env("HOME", beside).env("VETSH_POLICY", "outer");
    shell
}

#[test]
fn with_another_listener_landlock_holds_work_and_nothing_is_sealed() {
    let Some(sandbox) = home_outside_temp() else { return };
    under_another_listener(&sandbox, "-c work", ORDINARY).ran().passes();
    assert_eq!(sandbox.level(), "work");
    under_another_listener(&sandbox, "-c sealed", ":").ran().is_refused();
    for code in HARMFUL {
        let ran = under_another_listener(&sandbox, "-c work", code).ran();
        assert!(ran.fails().stdout.is_empty() && !ran.stderr.contains(NOTE), "{code}: {ran:#?}");
    }
    assert_eq!(sandbox.read(LETTER), ORIGINAL);
}

#[test]
fn with_neither_code_runs_as_under_bash_and_nothing_is_sealed() {
    let Some(sandbox) = home() else { return };
    under_another_listener(&sandbox, "-c work", ORDINARY).env(ABI_CAP, "0").ran().passes();
    assert_eq!(sandbox.level(), "none");
    under_another_listener(&sandbox, "-c sealed", ":").env(ABI_CAP, "0").ran().is_refused();
}

#[test]
fn once_the_supervisor_is_dead_nothing_gets_through() {
    for sandbox in both_homes() {
        sandbox.announcer("program");
        sandbox.prepare("mkfifo go");
        let code = "exec 3<>go; echo $PPID >supervisor
            (echo $BASHPID >job; read -rt 60 <&3; echo x >~/Documents/letter; echo x >draft; program; echo ended) & wait";
        let running = sandbox.shell("work", code).start();
        let (supervisor, _) = (sandbox.process_in("supervisor"), sandbox.process_in("job"));
        // Unconfined, the parent would be this test.
        assert_ne!(supervisor, Pid::this());
        kill(supervisor, Signal::SIGKILL).unwrap();
        wait_until_gone(supervisor);
        sandbox.write("go", "\n");
        assert_eq!(running.wait().fails().complains("supervisor has gone").stdout, "ended\n");
        assert_eq!([sandbox.read(LETTER), sandbox.read("draft")], [ORIGINAL; 2]);
    }
}
