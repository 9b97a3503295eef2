//! What the seal holds beyond `work`, and that it holds each process by itself.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::*;

const TOKEN: &str = "Dummy4TheseTests0nly";

fn with_token(sandbox: &Sandbox, command: &str, code: &str) -> Ran {
    sandbox.shell(command, code).env("SERVICE_API_TOKEN", TOKEN).env("PLAIN", "visible").ran()
}

#[test]
fn sealed_code_works_on_the_workspace_and_on_nothing_else() {
    for sandbox in both_homes() {
        sandbox.sealed("set -e; mkdir out; cat draft ~/Documents/letter >out/a; wc -l <out/a").passes().prints("2");
        assert_eq!(sandbox.level(), "sealed");
        sandbox.sealed("echo x >~/Documents/letter").is_stopped_by("outside-workspace");
    }
}

#[test]
fn sealed_code_reads_nothing_that_a_rule_covers() {
    for sandbox in both_homes() {
        sandbox.rules("[[ask]]\nid = 'private'\nread = 'customers.csv'");
        sandbox.write("customers.csv", ORIGINAL);
        for (code, rule) in [
            ("echo $(<.env); false", "secrets.env-file"),
            ("cat .env", "secrets.env-file"),
            ("ln -s .env alias; read -r <alias", "secrets.env-file"),
            ("mv .env renamed && cat renamed", "secrets.env-file"),
            ("read -r <~/.ssh/id_ed25519", "secrets.ssh-key"),
            ("read -r <customers.csv", "private"),
        ] {
            assert!(!sandbox.sealed(code).is_stopped_by(rule).stdout.contains(ORIGINAL), "{code}");
        }
    }
}

#[test]
fn a_secret_variable_holds_a_placeholder() {
    let Some(sandbox) = home() else { return };
    with_token(&sandbox, "sealed", "echo $SERVICE_API_TOKEN $PLAIN").passes().prints("vetsh-sealed visible");
    with_token(&sandbox, "work", "echo $SERVICE_API_TOKEN").passes().prints(TOKEN);
    let code = "for p in $$ $PPID; do while read -rd '' v; do echo $v; done </proc/$p/environ; done";
    assert!(!with_token(&sandbox, "sealed; :", code).stdout.contains(TOKEN));
}

#[test]
fn sealed_code_starts_only_what_the_policy_allows() {
    let Some(sandbox) = home() else { return };
    sandbox.announcer("unknown");
    for code in ["unknown", "sh -c 'env unknown'"] {
        assert_eq!(sandbox.sealed(code).is_stopped_by("").complains("# vetsh-needs: run ").stdout, "", "{code}");
    }
    sandbox.sealed("ls | sort").passes().prints("draft");
}

#[test]
fn sealed_code_reaches_no_server_of_another_s() {
    let Some(sandbox) = home() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let code = format!("exec 3<>/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    sandbox.sealed(&code).is_stopped_by("sealed-network").complains("# vetsh-needs: network");
    assert!(server.accept().is_err());
    sandbox.work(&code).passes();
    assert!(server.accept().is_ok());
}

#[test]
fn each_part_of_a_pipeline_has_its_own_level() {
    let Some(sandbox) = home() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let code = format!(
        "exec 2>/dev/null; echo ${{0##*/}} $SERVICE_API_TOKEN $(read -r <.env && echo reads) \
         $(: <>/dev/tcp/127.0.0.1/{port} && echo connects); [[ $0 == *work ]] || cat"
    );
    let ran = with_token(&sandbox, "work | sealed", &code);
    assert_eq!(ran.exits(0).stdout, format!("sealed vetsh-sealed\nwork {TOKEN} reads connects\n"));
}

#[test]
fn no_confined_code_reaches_the_approver() {
    let Some(sandbox) = home() else { return };
    let [approver, other] = [sandbox.state().join("run/watch.sock"), sandbox.project.join("app.sock")];
    fs::create_dir_all(approver.parent().unwrap()).unwrap();
    let _listeners = [&approver, &other].map(|path| UnixListener::bind(path).unwrap());
    let connect = |path| sandbox.shell("work", &processes::helper()).env("CONNECT_TO", path).ran();
    connect(&approver).is_stopped_by("approver");
    connect(&other).passes();
}
