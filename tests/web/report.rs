//! The report in a browser.

use crate::approvals::open;
use crate::browser::WIDTHS;
use crate::common::Sandbox;

fn after_a_night() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    let rules =
        "ask = [{ command = 'mark' }]\ndeny = [{ id = 'no-bad', starts_with = 'mark bad', reason = 'It is bad.' }]";
    sandbox.policy("night", &format!("extends = ['unattended']\n{rules}"));
    sandbox.settings("policy = 'night'");
    for file in ["old/a.py", "old/b.py", "<b>notes.txt"] {
        sandbox.write(file, "first\n");
    }
    let edits = ["echo second >'<b>notes.txt'", "echo third >'<b>notes.txt'", "rm old/a.py old/b.py", "mark bad"];
    for command in edits.map(String::from).into_iter().chain((1..=9).map(|count| format!("mark {count}"))) {
        sandbox.run(&["-c", &command]);
    }
    sandbox
}

#[test]
fn it_shows_the_night_and_its_buttons_bring_files_back() {
    for size in WIDTHS {
        let Some((server, browser)) = open(after_a_night()) else { return };
        browser.resize(size);
        browser.click("Report");
        browser.sees(".tiles", "3\nran\n9\nwaiting\n1\nrefused\n0\nstopped\n2\ndeleted\n1\noverwritten");
        browser.sees("#report-refused", "It is bad.");
        browser.sees("#report-ran", "echo 2");
        browser.fits("report");
        browser.click("4 more");
        browser.sees("#report-waiting li:last-child", "mark 1");

        browser.click("Undo: old/a.py, old/b.py");
        browser.sees("dialog", "Restore 2 files?");
        browser.fits("report-undo");
        assert!(!server.sandbox.exists("old/a.py"));
        browser.click("Restore");
        browser.sees("#toast", "Restored 2 files.");
        browser.sees(".tiles", "0\ndeleted");
        browser.click("Undo: <b>notes.txt");
        browser.click("Restore");
        browser.sees("#toast", "takes that back");
        for file in ["old/a.py", "old/b.py", "<b>notes.txt"] {
            assert_eq!(server.sandbox.read(file), "first\n");
        }
        browser.sees(".tiles", "0\noverwritten");
    }
}

#[test]
fn a_stale_report_restores_nothing() {
    let Some((server, browser)) = open(after_a_night()) else { return };
    browser.click("Report");
    browser.click("Undo: <b>notes.txt");
    server.sandbox.run(&["-c", "echo fourth >'<b>notes.txt'"]).exits(0);
    browser.click("Restore");
    browser.sees("dialog", "have changed since");
    assert_eq!(server.sandbox.read("<b>notes.txt"), "fourth\n");
    browser.sees("#report-overwritten", "3 times");
}

#[test]
fn after_a_dropped_reply_the_report_shows_what_came_of_the_undo() {
    let Some((server, browser)) = open(after_a_night()) else { return };
    browser.click("Report");
    browser.click("Undo: old/a.py, old/b.py");
    browser.evaluate(
        "void (window.fetch = (real => (url, options) =>
            real(url, options).then(reply => url.endsWith('undo') ? Promise.reject(new Error()) : reply))(fetch))",
    );
    browser.click("Restore");
    browser.sees("dialog", "may have been restored");
    browser.sees(".tiles", "0\ndeleted");
    assert!(server.sandbox.exists("old/a.py"));
}

#[test]
fn a_waiting_request_opens_where_it_is_answered() {
    for size in WIDTHS {
        let Some((_server, browser)) = open(after_a_night()) else { return };
        browser.resize(size);
        browser.click("Report");
        browser.click("Answer: mark 7");
        browser.sees("#request", "mark 7");
    }
}
