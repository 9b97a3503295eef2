//! A confined command is still bash to the agent that starts it. `bash_compatibility.rs` has the cases that one line shows.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill, killpg};

use super::common::VETSH;
use super::common::terminal::Terminal;
use super::*;

const TELL_IDS: &str = "echo $PPID >supervisor; echo $$ >bash";

/// Starts code in a process group of its own, as agents do, and waits until it has told its ids.
fn started(sandbox: &Sandbox, code: &str) -> (Running, Pid) {
    let _ = fs::remove_file(sandbox.project.join("bash"));
    let mut running = sandbox.shell("work", code).process_group(0).start();
    sandbox.process_in("bash");
    let id = id_of(&mut running);
    (running, id)
}

#[test]
fn a_signal_to_the_process_or_its_group_ends_the_command_by_that_signal() {
    let Some(sandbox) = home() else { return };
    // HUP and INT are left out, since tests that run under nohup or in the background inherit them as ignored.
    for signal in [Signal::SIGTERM, Signal::SIGALRM, Signal::SIGUSR1, Signal::SIGKILL] {
        for send in [kill::<Signal>, killpg::<Signal>] {
            let (running, id) = started(&sandbox, &format!("{TELL_IDS}; {}", until("never")));
            send(id, signal).unwrap();
            assert_eq!(running.wait().status.signal(), Some(signal as i32));
            wait_until_gone(sandbox.process_in("bash"));
            wait_until_gone(sandbox.process_in("supervisor"));
        }
    }
}

#[test]
fn a_trap_can_still_work_after_a_signal_to_the_group() {
    let Some(sandbox) = home() else { return };
    let code = format!("trap 'echo tidy >farewell; exit 9' TERM; {TELL_IDS}; {}", until("never"));
    let (running, id) = started(&sandbox, &code);
    killpg(id, Signal::SIGTERM).unwrap();
    running.wait().exits(9);
    assert_eq!(sandbox.read("farewell"), "tidy\n");
}

#[test]
fn the_group_can_be_stopped_and_continued() {
    let Some(sandbox) = home() else { return };
    sandbox.prepare("mkfifo go");
    let (running, id) = started(&sandbox, &format!("exec 3<>go; {TELL_IDS}; read -rt 60 <&3"));
    killpg(id, Signal::SIGSTOP).unwrap();
    for process in [id, sandbox.process_in("bash")] {
        eventually("a process to stop", || (state_of(process) == Some('T')).then_some(()));
    }
    killpg(id, Signal::SIGCONT).unwrap();
    sandbox.write("go", "\n");
    running.wait().passes();
}

#[test]
fn a_terminal_is_the_command_s_own_and_its_interrupt_comes_once() {
    let Some(sandbox) = home() else { return };
    let code = format!(
        "trap 'echo interrupted' INT; [[ -t 0 && -t 1 ]] && echo name? >/dev/tty; read -r name </dev/tty; echo \"<$name>\"
        {}; echo ended",
        until("go")
    );
    // Tests that were started in the background inherit an ignored SIGINT, which bash cannot trap.
    let words = ["--default-signal=INT", "setsid", "-wc", VETSH, "-c", "work"];
    let terminal = Terminal::start(sandbox.command("env").args(words).env("CODE", code));
    terminal.until("name?");
    terminal.type_line("dev");
    terminal.until("<dev>");
    terminal.type_line("\x03");
    terminal.until("interrupted");
    sandbox.write("go", "");
    assert!(!terminal.until("ended").contains("interrupted"));
    terminal.process.wait().exits(0);
}

#[test]
fn the_agent_s_pipes_close_when_the_command_closes_them() {
    let Some(sandbox) = home() else { return };
    for (redirect, closing) in [("", "exec <&- >&-"), ("3>&1 >/dev/null", "exec <&- 3>&-")] {
        let mut agent = sandbox.command("/bin/sh");
        agent.args(["-c", &format!("exec '{VETSH}' -c work {redirect}")]).stdin(Stdio::piped());
        let code = format!("{closing}; for n in {{1..3000}}; do [[ -e go ]] && exit; sleep 0.02; done; exit 1");
        let mut running = agent.env("CODE", code).start();
        running.child().stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        let mut input = running.child().stdin.take().unwrap();
        eventually("the input to close", || input.write_all(b"x").err());
        sandbox.write("go", "");
        running.wait().passes();
        fs::remove_file(sandbox.project.join("go")).unwrap();
    }
}

#[test]
fn a_background_job_outlives_the_command_and_stays_confined() {
    let Some(sandbox) = home() else { return };
    let job = format!("{}; echo x >~/Documents/letter; cat draft >result", until("go"));
    sandbox.work(&format!("{TELL_IDS}; ({job}) &>/dev/null &")).passes();
    assert!(is_running(sandbox.process_in("supervisor")));
    sandbox.write("go", "");
    wait_until_gone(sandbox.process_in("supervisor"));
    assert_eq!([sandbox.read("result"), sandbox.read(LETTER)], [ORIGINAL; 2]);
}

#[test]
fn a_detached_job_outlives_a_kill_of_the_agent_s_group() {
    let Some(sandbox) = home() else { return };
    let job = format!("echo $$ >job; {}; cat draft >result", until("go"));
    let (running, id) = started(&sandbox, &format!("setsid bash -c '{job}' &>/dev/null & {TELL_IDS}; wait"));
    sandbox.process_in("job");
    killpg(id, Signal::SIGKILL).unwrap();
    running.wait();
    sandbox.write("go", "");
    wait_until_gone(sandbox.process_in("supervisor"));
    assert_eq!(sandbox.read("result"), ORIGINAL);
}

#[test]
fn no_supervisor_is_left_when_the_command_returns() {
    let Some(sandbox) = home() else { return };
    sandbox.settings("log.exit_status = true");
    sandbox.work(&format!("{TELL_IDS}; exit 3")).exits(3);
    assert_eq!(state_of(sandbox.process_in("supervisor")), None);
    assert_eq!(sandbox.last_event("tool.result")["exit_status"], 3);
}
