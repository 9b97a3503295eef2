//! One command that starts many programs, and one workspace with many files.

use std::process::Stdio;

use super::*;

fn size(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

#[test]
fn thousands_of_programs_leave_nothing_in_the_supervisor_and_the_last_is_still_judged() {
    let Some(sandbox) = confining() else { return };
    let count = size("EXECS", 1000);
    for program in ["work", "sealed"] {
        // Each program is an orphan, which the supervisor adopts and must collect.
        let code = format!(
            "(echo $PPID >{program}-before; read -r)
            for ((n = 0; n < {count}; n++)); do (/bin/echo $n &) ; done | wc -l
            echo $PPID >{program}-after; read -r; ship"
        );
        let mut command = sandbox.shell(program, &code).stdin(Stdio::piped()).start();
        let supervisor = sandbox.process_in(&format!("{program}-before"));
        let descriptors = || fs::read_dir(format!("/proc/{supervisor}/fd")).unwrap().count();
        let children = || fs::read_to_string(format!("/proc/{supervisor}/task/{supervisor}/children"));
        let at_start = descriptors();
        std::io::Write::write_all(command.child().stdin.as_mut().unwrap(), b"\n").unwrap();
        while !sandbox.exists(format!("{program}-after")) {
            assert_eq!(command.child().try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        eventually("descriptors to be closed", || (descriptors() <= at_start).then_some(()));
        eventually("orphans to be collected", || (children().unwrap().split_whitespace().count() == 1).then_some(()));
        assert_eq!(command.wait().complains("no-shipping").stdout, format!("{count}\n"));
        sandbox.wait_until_idle();
    }
}

#[test]
fn all_files_of_a_large_workspace_come_back() {
    let Some(sandbox) = confining() else { return };
    sandbox.policy("test", &format!("default = 'allow'\n{POLICY}"));
    let files = sandbox.fill("data", size("FILES", 2000));
    for (command, code) in [
        ("work", "rm -r data"),
        ("sealed", "for file in data/*/*; do : >$file; done"),
        ("find data -name '*.txt' -delete", ""),
    ] {
        let ran = sandbox.shell(command, code).ran();
        assert_eq!(ran.exits(0).stderr, "");
        assert_eq!(sandbox.last_event("undo.save")["files"], files.len(), "{command}");
        sandbox.run(&["undo", "--yes"]).exits(0);
        sandbox.assert_intact(&files);
    }
    sandbox.wait_until_idle();
}
