//! Who gets in, and where the secret goes.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use serde_json::json;

use crate::browser::Browser;
use crate::common::terminal::Terminal;
use crate::common::{Run, Sandbox, eventually};
use crate::server::Server;

const ROUTES: &[&str] = &[
    "queue",
    "answer",
    "outcome",
    "browsers",
    "unpair",
    "grants",
    "revoke",
    "history",
    "tools",
    "policy",
    "change",
    "check",
    "logged-request",
    "report",
    "undo",
    "forecast",
    "search",
];

#[test]
fn without_the_secret_nothing_is_read_or_changed() {
    let server = Server::start();
    let _waiting = server.ask("mark one");
    let approval = server.approval().to_string();
    let wrong =
        ["", server.secret.split_at(31).0, &format!("{}0", server.secret), &Server::start().secret].map(String::from);
    let wrong = wrong.map(|secret| format!("Authorization: Bearer {secret}"));
    for header in wrong.iter().chain([&format!("Cookie: secret={}", server.secret)]) {
        for route in ROUTES {
            let response = server.send(&format!("POST /api/{route}"), &[&server.host(), header], &approval);
            assert_eq!(response.status, 401, "{route}: {response:?}");
        }
    }
    assert_eq!(server.cards().len(), 1);
    assert!(server.sandbox.marks().is_empty());
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_secret() {
    let server = Server::start();
    let (host, secret) = (server.host(), server.authorization());
    let status = |headers: &[&str]| server.send("POST /api/grants", &[headers, &[&secret]].concat(), "{}").status;
    assert_eq!(status(&[&host, &format!("Origin: http://{}", server.address)]), 200);
    assert_eq!(status(&[&host.replace("127.0.0.1", "localhost")]), 200);
    for headers in [
        &[][..],
        &["Host: other.example"],
        &[&host, "Host: other.example"],
        &[&host, "Origin: https://other.example"],
        &[&host, "Origin: http://127.0.0.1:1"],
        &[&host, "Origin: null"],
    ] {
        assert_eq!(status(headers), 403, "{headers:?}");
    }
    assert_eq!(server.send("GET /", &["Host: other.example"], "").status, 403);
}

#[test]
fn the_public_address_is_the_links_and_is_let_in() {
    let sandbox = Sandbox::new();
    sandbox.settings("[web]\nurl = 'https://Desk.example/'");
    let server = Server::start_in(sandbox);
    assert!(server.link.starts_with("https://desk.example/#"));
    for host in ["Host: desk.example", &server.host()] {
        let headers = [host, "Origin: https://desk.example", &server.authorization()];
        assert_eq!(server.send("POST /api/grants", &headers, "{}").status, 200);
    }
}

#[test]
fn every_response_carries_the_content_security_policy() {
    let server = Server::start();
    for (line, status) in [("GET /", 200), ("GET /main.js", 200), ("GET /../Cargo.toml", 401), ("GET /api/queue", 401)]
    {
        let response = server.send(line, &[&server.host()], "");
        assert_eq!(response.status, status);
        assert!(response.head.contains("default-src 'none'") && response.head.contains("frame-ancestors 'none'"));
        assert!(response.head.contains("no-store") && !response.head.contains("unsafe-"));
    }
}

#[test]
fn a_request_that_is_too_large_too_slow_or_malformed_is_refused() {
    let server = Server::start();
    let mut slow = TcpStream::connect(&server.address).unwrap();
    slow.write_all(b"GET / HTTP/1.1\r\n").unwrap();
    let (host, secret) = (server.host(), server.authorization());
    assert_eq!(server.send("GET /", &[&host, &format!("Cookie: {}", "x".repeat(200_000))], "").status, 431);
    assert_eq!(server.send("POST /api/check", &[&host, &secret], &" ".repeat((1 << 20) + 1)).status, 413);
    assert_eq!(server.send("POST /api/answer", &[&host, &secret], "{").status, 400);
    assert_eq!(slow.read(&mut [0]).unwrap(), 0);
    assert!(server.cards().is_empty());
}

#[test]
fn an_answer_counts_once_and_only_with_its_fingerprint() {
    let server = Server::start();
    let waiting = server.ask("mark one");
    let approval = server.approval();
    let stale = json!({"id": approval["id"], "fingerprint": "0".repeat(64), "answer": "once"});
    assert_eq!(server.post("answer", &stale).status, 400);
    assert_eq!(server.post("answer", &approval).status, 200);
    waiting.wait().exits(0);
    assert!(server.post("answer", &approval).body.contains("already answered"));
    assert_eq!(server.sandbox.marks(), ["one"]);
}

#[test]
fn the_secret_is_in_no_file_and_not_in_an_agents_output() {
    fn search(path: &Path, secret: &str) -> usize {
        assert!(!String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(secret), "{path:?}");
        1 + fs::read_dir(path).into_iter().flatten().map(|entry| search(&entry.unwrap().path(), secret)).sum::<usize>()
    }
    let server = Server::start();
    let waiting = server.ask("mark one");
    server.post("answer", &server.approval());
    assert!(!format!("{:?}", waiting.wait().exits(0)).contains(&server.secret));
    server.post("change", &json!({"action": "activate", "policy": "restrictive", "cwd": "."}));
    assert!(server.sandbox.config().exists() && search(&server.sandbox.home, &server.secret) > 1);
}

#[test]
fn the_first_answer_from_the_page_or_the_terminal_wins() {
    let sandbox = Sandbox::with_mark();
    let terminal = Terminal::start(&mut sandbox.vetsh(&["watch", "--web", "--plain", "--listen", "127.0.0.1:0"]));
    let link = terminal.until("\n");
    let Some(browser) = Browser::start() else { return };
    browser.open(link.trim());
    let waiting = sandbox.vetsh(&["-c", "mark one"]).start();
    terminal.until("l = later: ");
    browser.click("Allow once");
    waiting.wait().exits(0);
    terminal.until("answered elsewhere");
    let waiting = sandbox.vetsh(&["-c", "mark two"]).start();
    browser.sees("#request", "mark two");
    terminal.answer("n");
    waiting.wait().exits(126);
    browser.sees("#toast", "answered elsewhere");
    assert_eq!(sandbox.marks(), ["one"]);
}

#[test]
fn a_link_that_goes_into_a_file_comes_with_a_warning() {
    let sandbox = Sandbox::new();
    let [stdout, stderr] = ["out", "err"].map(|name| fs::File::create(sandbox.project.join(name)).unwrap());
    let _watcher = sandbox.vetsh(&["watch", "--web"]).stdout(stdout).stderr(stderr).start();
    eventually("the warning", || sandbox.read("err").contains("gone into a file").then_some(()));
    assert!(sandbox.read("out").starts_with("http://127.0.0.1:"));
}

#[test]
fn a_bad_setting_or_an_agent_cannot_start_the_page() {
    let sandbox = Sandbox::new();
    sandbox.vetsh(&["watch", "--web"]).env("VETSH_ACTIVE", "1").ran().exits(1).complains("for the user");
    sandbox.run(&["check", "vetsh watch --web"]).exits(4);
    sandbox.run(&["watch", "--web", "--listen", "localhost:0"]).exits(2);
    sandbox.settings("[web]\nlisten = '127.0.0.1:0'\nurl = 'desk.example'");
    sandbox.run(&["watch", "--web"]).exits(1).complains("`web.url`");
}

#[test]
fn the_page_masks_a_prefix_that_is_added_while_it_runs() {
    let (server, command) = (Server::start(), "mark acme_1a2b3c4d");
    let check =
        || server.post("check", &json!({"command": command, "policy": "standard", "cwd": server.sandbox.project})).body;
    assert!(check().contains(command), "{}", check());
    server.sandbox.settings("redaction.key_prefixes = ['acme_']");
    let _waiting = server.ask(command);
    server.approval();
    for body in [
        check(),
        server.post("queue", &json!({})).body,
        server.post("history", &json!({"starts": [0], "text": ""})).body,
    ] {
        assert!(body.contains("mark [redacted]") && !body.contains("acme_1a2b3c4d"), "{body}");
    }
}
