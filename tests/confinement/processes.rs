//! Confined code signals, and sealed code connects to, only what vetsh started for the workspace.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use super::*;

/// Bash code that runs [`helper_program`].
pub fn helper() -> String {
    format!("'{}' --ignored --exact processes::helper_program", env::current_exe().unwrap().display())
}

/// It does what bash cannot: connects to a Unix socket, or serves one connection on loopback.
#[test]
#[ignore = "other tests run it as a program"]
fn helper_program() {
    if let Some(path) = env::var_os("CONNECT_TO") {
        UnixStream::connect(path).unwrap();
    }
    if let Some(path) = env::var_os("PORT_FILE") {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        fs::write(path, format!("{}\n", server.local_addr().unwrap().port())).unwrap();
        eventually("a client", || server.accept().ok()).0.write_all(b"hello\n").unwrap();
    }
}

#[test]
fn a_bystander_gets_no_signal() {
    let Some(sandbox) = home() else { return };
    let mut bystander = sandbox.command("sleep").arg("600").process_group(0).start();
    let id = id_of(&mut bystander);
    for program in ["work", "sealed"] {
        for code in [format!("kill {id}"), format!("kill -KILL -- -{id}")] {
            sandbox.shell(program, &code).ran().is_stopped_by("other-process").complains("not permitted");
        }
        sandbox.shell(program, &format!("kill -0 {id}")).ran().passes();
    }
    assert!(is_running(id));
}

#[test]
fn the_supervisor_gets_no_signal() {
    let Some(sandbox) = home() else { return };
    // SIGURG would do nothing to whatever else might be the parent.
    sandbox.work("kill -URG $PPID").is_stopped_by("other-process");
}

#[test]
fn code_signals_its_own_children_and_groups() {
    let Some(sandbox) = home() else { return };
    sandbox.work("sleep 60 & kill $!; wait $!; echo $?").passes().prints("143");
    sandbox.work("set -m; sleep 60 & kill -- -$!; wait $!; echo $?").passes().prints("143");
}

#[test]
fn a_process_from_an_earlier_command_is_the_workspace_s_own_and_no_other_s() {
    let (Some(sandbox), Some(neighbour)) = (home(), home()) else { return };
    sandbox.rules("[[allow]]\ncommand = 'loose'");
    sandbox.runner("loose", "CODE");
    for starter in ["work", "loose"] {
        let code = format!("env -i setsid bash -c 'echo $$ >{starter}.pid; {}' &>/dev/null &", until("never"));
        sandbox.shell(starter, &code).ran().passes();
        let job = sandbox.process_in(&format!("{starter}.pid"));
        neighbour.sealed(&format!("kill {job}")).is_stopped_by("other-process");
        sandbox.sealed(&format!("kill {job}")).passes();
        wait_until_gone(job);
    }
}

#[test]
fn sealed_code_reaches_a_server_from_an_earlier_command() {
    let (Some(sandbox), Some(neighbour)) = (home(), home()) else { return };
    sandbox.shell("work", &format!("{} &>/dev/null &", helper())).env("PORT_FILE", "port").ran().passes();
    let port = eventually("the port", || {
        fs::read_to_string(sandbox.project.join("port")).ok().filter(|it| it.ends_with('\n'))
    });
    let code = format!("read -r line </dev/tcp/127.0.0.1/{} && echo $line", port.trim());
    neighbour.sealed(&code).is_stopped_by("sealed-network");
    sandbox.sealed(&code).passes().prints("hello");
}
