//! Unknown programs under the policy `unattended`.

use std::net::TcpListener;

use super::*;

fn night() -> Option<Sandbox> {
    let sandbox = home()?;
    sandbox.policy("test", "extends = ['unattended']");
    sandbox.runner("acme", "CODE");
    Some(sandbox)
}

#[test]
fn an_unknown_program_works_on_the_workspace_and_on_nothing_else() {
    let Some(sandbox) = night() else { return };
    sandbox.shell("acme build", "cat draft >built").ran().passes();
    assert_eq!((sandbox.read("built"), sandbox.level()), (ORIGINAL.into(), "sealed".into()));

    sandbox.shell("acme build", "echo x >~/Documents/letter").ran().is_stopped_by("outside-workspace");
    sandbox.shell("acme build", "cat .env").ran().is_stopped_by("secrets.env-file");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("exec 3<>/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    sandbox.shell("acme sync", &connect).ran().is_stopped_by("sealed-network");
    sandbox.shell("# vetsh-needs: network\nacme sync", &connect).ran().is_refused().complains("other work");
}

#[test]
fn an_unknown_program_may_be_an_interpreter_s_script_and_seals_no_script_of_the_project_s() {
    let Some(sandbox) = night() else { return };
    // This stands in for Python, and tells which script it was given and what it sees of a secret.
    let python = sandbox.stub("python3", r#"echo "${1##*/} $SERVICE_API_TOKEN""#);
    let tool = sandbox.write(python.with_file_name("pytool"), "#!/usr/bin/env python3\n");
    fs::set_permissions(tool, Permissions::from_mode(0o755)).unwrap();
    sandbox.write("app.py", "");
    let ran = sandbox.shell("python3 app.py; pytool", "").env("SERVICE_API_TOKEN", "Dummy4TheseTests0nly").ran();
    assert_eq!(ran.passes().stdout, "app.py Dummy4TheseTests0nly\npytool vetsh-sealed\n");
}
