//! A browser is paired once, and stays so until it is removed.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::approvals::open;
use crate::browser::{Browser, ENTER, WIDTHS};
use crate::common::terminal::Terminal;
use crate::common::{Run, Sandbox, eventually};
use crate::server::Server;

/// The browser's id and secret.
fn pairing_of(browser: &Browser) -> (String, String) {
    let stored = browser.evaluate("localStorage.getItem('vetsh-pairing')");
    stored.as_str().unwrap().split_once(' ').map(|(id, secret)| (id.into(), secret.into())).unwrap()
}

fn take_step(server: &Server, step: &Value) -> u16 {
    server.send("POST /api/pairing", &[&server.host()], &step.to_string()).status
}

#[test]
fn a_browser_sees_nothing_until_the_link_pairs_it() {
    let Some(browser) = Browser::start() else { return };
    let server = Server::start();
    let _waiting = server.ask("mark one");
    server.approval();
    for (fragment, cause) in [(String::new(), "not paired yet"), (format!("#{}", "0".repeat(32)), "not the link")] {
        browser.open(&format!("http://{}/{fragment}", server.address));
        browser.sees("#locked", cause);
        assert!(!browser.evaluate("document.documentElement.textContent").to_string().contains("mark one"));
    }
    for size in WIDTHS {
        browser.resize(size);
        browser.fits("unpaired");
    }
    browser.fill("The link", &format!("{}{ENTER}", server.link));
    browser.sees("#request", "mark one");
    browser.open(&server.link);
    eventually("the secret to leave the address", || (browser.evaluate("location.hash") == "").then_some(()));
    assert_eq!(server.sandbox.run(&["browsers", "--json"]).json_lines().len(), 1);
}

#[test]
fn a_paired_browser_outlasts_reloads_and_restarts_with_no_cookie_and_only_a_hash_kept() {
    for size in WIDTHS {
        let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        browser.reload();
        browser.sees("#request", "Nothing is waiting");
        let (old_link, (sandbox, address)) = (server.link.clone(), server.stop());
        browser.sees("#offline", "does not answer");
        let server = Server::start_at(sandbox, &address);
        let waiting = server.ask("mark one");
        browser.sees("#request", "mark one");
        browser.open("about:blank");
        browser.open(&old_link);
        browser.click("Allow once");
        waiting.wait().exits(0);

        let (id, secret) = pairing_of(&browser);
        assert_eq!(browser.command("Network.getCookies", &json!({}))["cookies"], json!([]));
        let search = |text: &str| server.sandbox.command("grep").args(["-rq", text]).arg(&server.sandbox.home).ran();
        search(&id).exits(0);
        search(&secret).exits(1);
    }
}

#[test]
fn what_vetsh_keeps_lets_nobody_in() {
    let server = Server::start();
    let secret = "7".repeat(32);
    let pair = |link: &str, secret: &str| json!({"step": "pair", "link": link, "secret": secret, "name": "a\x1b[2J"});
    assert_eq!(take_step(&server, &pair("", &secret)), 401);
    assert_eq!(take_step(&server, &pair(&server.secret, "short")), 400);
    assert_eq!(take_step(&server, &pair(&server.secret, &secret)), 200);
    let listed = server.sandbox.run(&["browsers"]);
    let id = listed.prints(r"a\u{1b}[2J").stdout.split(' ').next().unwrap();
    let kept = server.sandbox.read(server.sandbox.state().join(format!("browsers/{id}.json")));
    let hash = serde_json::from_str::<Value>(&kept).unwrap()["secret_hash"].as_str().unwrap().to_owned();
    assert_eq!(take_step(&server, &json!({"step": "sign-in", "id": id, "secret": hash})), 401);
    for token in [hash.clone(), format!("{id}.{hash}"), format!("{id}.")] {
        let authorization = format!("Authorization: Bearer {token}");
        assert_eq!(server.send("POST /api/browsers", &[&server.host(), &authorization], "").status, 401);
    }
    let sign_in = json!({"step": "sign-in", "id": id, "secret": secret});
    assert_eq!(take_step(&server, &sign_in), 200);

    // A watcher on another port does not know it.
    let (sandbox, address) = server.stop();
    let _occupied = TcpListener::bind(address).unwrap();
    assert_eq!(take_step(&Server::start_in(sandbox), &sign_in), 401);
}

#[test]
fn a_browser_that_is_removed_on_the_page_cannot_come_back_by_the_old_link() {
    for size in WIDTHS {
        let Some((server, browser)) = open(Sandbox::new()) else { return };
        browser.resize(size);
        let phone =
            json!({"step": "pair", "link": server.secret, "secret": "7".repeat(32), "name": "Safari on iPhone"});
        assert_eq!(take_step(&server, &phone), 200);
        browser.click("Paired browsers");
        browser.sees("#browsers", "this browser");
        browser.fits("browsers");
        browser.click("Remove Safari on iPhone");
        browser.sees("#toast", "Removed Safari on iPhone");
        assert_eq!(take_step(&server, &phone), 401);
        browser.click("Remove this browser");
        browser.sees("#locked", "has been removed");
        server.sandbox.run(&["browsers"]).prints("No browser is paired");
    }
}

#[test]
fn the_user_removes_a_browser_from_the_command_line_and_an_agent_cannot() {
    let Some(browser) = Browser::start() else { return };
    let sandbox = Sandbox::with_mark();
    let terminal = Terminal::start(&mut sandbox.vetsh(&["watch", "--web", "--plain", "--listen", "127.0.0.1:0"]));
    let first_link = terminal.until("\n");
    browser.open(first_link.trim());
    browser.sees("#views", "Approvals");
    let (id, _) = pairing_of(&browser);
    sandbox.vetsh(&["browsers", "remove", &id]).env("VETSH_ACTIVE", "1").ran().exits(1).complains("for the user");
    sandbox.run(&["check", "vetsh browsers remove --all"]).exits(4);
    sandbox.run(&["browsers", "remove", "zz"]).exits(1).complains("no browser zz is paired");
    sandbox.run(&["browsers", "remove", id.split_at(4).0]).exits(0).prints("Removed");
    let _waiting = sandbox.vetsh(&["-c", "mark one"]).start();
    browser.sees("#locked", "has been removed");
    assert!(!browser.evaluate("document.documentElement.textContent").to_string().contains("mark one"));

    let address = first_link.split_inclusive('#').next().unwrap();
    terminal.until(address);
    browser.open(&format!("{address}{}", terminal.until("\n").trim()));
    browser.sees("#request", "mark one");
}

#[test]
fn a_link_with_no_secret_opens_its_request_in_a_paired_browser() {
    let sandbox = Sandbox::with_mark();
    let oldest = sandbox.run(&["-c", "mark the oldest"]);
    sandbox.add_pending(30);
    let Some((server, browser)) = open(sandbox) else { return };
    browser.open("about:blank");
    browser.open(&format!("http://{}/#request={}", server.address, oldest.request_id()));
    browser.sees("#request", "mark the oldest");
    browser.open(&format!("http://{}/#request=abcdef", server.address));
    browser.sees("#toast", "has been answered, or has expired");
}

/// Plays another program on vetsh's port, which says yes to `count` calls as if it were vetsh. Gives all that they held.
fn answer_as_stranger(listener: &TcpListener, count: usize) -> String {
    let mut heard = String::new();
    for stream in listener.incoming().flatten().take(count) {
        let (mut call, mut head) = (BufReader::new(&stream), String::new());
        while call.read_line(&mut head).is_ok_and(|length| length > 2) {}
        let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        heard += &head;
        let _ = call.take(length.unwrap_or(0)).read_to_string(&mut heard);
        let status = if head.contains("/api/pairing") { "200 OK" } else { "401 Unauthorized" };
        let _ = write!(&stream, "HTTP/1.1 {status}\r\nx-vetsh: 1\r\nConnection: close\r\n\r\n{{\"proof\":\"0\"}}");
    }
    heard
}

#[test]
fn an_open_page_gives_no_secret_to_a_program_that_takes_the_port() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let (_, secret) = pairing_of(&browser);
    let (sandbox, address) = server.stop();
    let listener = TcpListener::bind(&address).unwrap();
    let stranger = thread::spawn(move || answer_as_stranger(&listener, 6));
    browser.sees("#stranger", "Another program answers");
    browser.fits("stranger");
    let heard = stranger.join().unwrap();
    assert!(heard.contains("hello") && !heard.contains(&secret), "{heard}");

    let server = Server::start_at(sandbox, &address);
    let old_pass = heard.lines().find(|line| line.starts_with("Authorization")).unwrap();
    assert_eq!(server.send("POST /api/browsers", &[&server.host(), old_pass], "").status, 401);
    let _waiting = server.ask("mark one");
    browser.sees("#request", "mark one");
}

#[test]
fn a_watcher_that_finds_its_port_taken_removes_the_browsers_paired_there() {
    let server = Server::start();
    let pair = json!({"step": "pair", "link": server.secret, "secret": "7".repeat(32), "name": "Safari on iPhone"});
    assert_eq!(take_step(&server, &pair), 200);
    let (sandbox, address) = server.stop();
    let _stranger = TcpListener::bind(&address).unwrap();
    sandbox.run(&["watch", "--web", "--listen", &address]).exits(1).complains("Another program has port");
    sandbox.run(&["browsers"]).prints("No browser is paired");
}
