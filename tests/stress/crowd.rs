//! Many confined commands at once, of which some are killed.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use nix::sys::signal::{Signal::SIGKILL, kill, killpg};

use super::*;

const COMMANDS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Killed {
    Nothing,
    Supervisor,
    StandIn,
    Group,
}

#[test]
fn two_hundred_commands_at_once_lose_nothing_whatever_is_killed() {
    let Some(sandbox) = confining() else { return };
    let (before, after) = (sandbox.fill("before", COMMANDS), sandbox.fill("after", COMMANDS));
    fs::create_dir(sandbox.project.join("supervisors")).unwrap();
    let start = |(number, (before, after)): (usize, (&String, &String))| {
        // The subshell waits for its input to close, and lives on where only bash is killed.
        let code = format!("echo new >{before}; (echo $PPID >supervisors/{number}; read -r; echo new >{after}); exit");
        let program = if number % 8 < 4 { "work" } else { "sealed" };
        sandbox.shell(program, &code).stdin(Stdio::piped()).process_group(0).start()
    };
    let mut commands = Vec::from_iter(before.iter().zip(&after).enumerate().map(start));
    let supervisors = Vec::from_iter((0..COMMANDS).map(|number| sandbox.process_in(&format!("supervisors/{number}"))));

    let fates = [Killed::Nothing, Killed::Supervisor, Killed::StandIn, Killed::Group].into_iter().cycle();
    for ((command, supervisor), fate) in commands.iter_mut().zip(supervisors).zip(fates.clone()) {
        let stand_in = Pid::from_raw(command.child().id().cast_signed());
        match fate {
            Killed::Nothing => continue,
            Killed::Supervisor => kill(supervisor, SIGKILL).unwrap(),
            Killed::StandIn => kill(stand_in, SIGKILL).unwrap(),
            Killed::Group => killpg(stand_in, SIGKILL).unwrap(),
        }
        eventually("a killed command to end", || command.child().try_wait().unwrap());
    }
    commands.iter_mut().for_each(|command| drop(command.child().stdin.take()));
    for ((command, file), fate) in commands.into_iter().zip(&after).zip(fates) {
        let ran = command.wait();
        assert_eq!(ran.status.signal(), (fate != Killed::Nothing).then_some(SIGKILL as i32), "{fate:?}: {ran:#?}");
        // Code that has outlived its supervisor can change nothing.
        let goes_on = matches!(fate, Killed::Nothing | Killed::StandIn);
        assert_eq!(sandbox.read(file) == "new\n", goes_on, "{fate:?}: {ran:#?}");
    }
    sandbox.wait_until_idle();

    assert_eq!(sandbox.events().iter().filter(|event| event["event"] == "tool.dispatch").count(), COMMANDS);
    sandbox.run(&["log", "verify"]).exits(0);
    sandbox.undo_all();
    sandbox.assert_intact(&[before, after].concat());
}

#[test]
fn a_supervisor_that_is_killed_while_it_saves_loses_nothing() {
    let Some(sandbox) = confining() else { return };
    for round in 0..10 {
        let files = sandbox.fill("notes", 300);
        let code = format!("echo $PPID >supervisor{round}; rm -r notes/*; read -r");
        let command = sandbox.shell("work", &code).stdin(Stdio::piped()).start();
        let supervisor = sandbox.process_in(&format!("supervisor{round}"));
        eventually("the first files to go", || files.iter().any(|file| !sandbox.exists(file)).then_some(()));
        kill(supervisor, SIGKILL).unwrap();
        command.wait();
        sandbox.wait_until_idle();
        sandbox.run(&["undo", "--yes"]).exits(0);
        sandbox.assert_intact(&files);
    }
}

#[test]
fn the_store_keeps_its_size_when_every_supervisor_is_killed() {
    const MOST: u64 = 6 << 20;
    let Some(sandbox) = confining() else { return };
    sandbox.settings(&format!("undo.max_bytes = {MOST}"));
    for round in 0..8 {
        sandbox.write("data", vec![round; 2 << 20]);
        let code = format!("rm data; echo $PPID >supervisor{round}; read -r");
        let command = sandbox.shell("work", &code).stdin(Stdio::piped()).start();
        kill(sandbox.process_in(&format!("supervisor{round}")), SIGKILL).unwrap();
        command.wait();
    }
    let store = sandbox.state().join("undo");
    let size = sandbox.command("du").arg("-sb").arg(store).ran().stdout;
    assert!(size.split('\t').next().unwrap().parse::<u64>().unwrap() <= MOST, "{size}");
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert!(fs::read(sandbox.project.join("data")).unwrap() == vec![7; 2 << 20]);
}
