//! The history in a browser.

use serde_json::json;

use crate::approvals::open;
use crate::browser::WIDTHS;
use crate::common::{Run, Sandbox};

/// `mark bad` is denied, and any other `mark` asks.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("test", "extends = 'standard'\n[[deny]]\nid = 'no-bad'\nstarts_with = 'mark bad'");
    sandbox.settings("policy = 'test'");
    sandbox
}

#[test]
fn calls_are_counted_by_what_came_of_them_and_found_by_their_messages() {
    for size in WIDTHS {
        let sandbox = sandbox();
        sandbox.run(&["deny", sandbox.run(&["-c", "mark pending"]).request_id(), "-m", "Wait for Monday."]).exits(0);
        let Some((server, browser)) = open(sandbox) else { return };
        browser.resize(size);
        for (command, status) in [("echo one", 0), ("echo two", 0), ("mark bad", 126)] {
            server.ask(command).wait().exits(status);
        }
        for (command, answer, status) in [("mark live", "deny", 126), ("mark good", "once", 0)] {
            let waiting = server.ask(command);
            let mut reply = server.approval();
            (reply["answer"], reply["message"]) = (json!(answer), json!("Use staging."));
            server.post("answer", &reply);
            waiting.wait().exits(status);
        }
        let _waiting = server.ask("mark unanswered");

        browser.click("History");
        browser.sees("#chart", "2 allowed\n1 approved\n1 asked\n3 denied");
        browser.fits("history");
        browser.fill("Outcome", "Denied");
        browser.sees("#calls-note", "3 calls.");
        for (wanted, command) in [("NO-BAD", "mark bad"), ("for monday", "mark pending"), ("use STAGING", "mark live")]
        {
            browser.evaluate("document.getElementById('filter-text').value = ''");
            browser.fill("Filter", wanted);
            browser.sees("#calls li", command);
            browser.sees("#calls-note", "1 call.");
        }
        browser.evaluate("document.querySelector('#calls summary').click()");
        browser.sees("#calls .facts", "Decided by\nyou\nReason\nUse staging.");
    }
}

#[test]
fn older_calls_are_reached_page_by_page_and_stay_put_as_new_ones_come() {
    let sandbox = sandbox();
    for count in 1..=205 {
        sandbox.run(&["-c", &format!("echo call-{count}.")]).exits(0);
    }
    let Some((server, browser)) = open(sandbox) else { return };
    browser.click("History");
    for (size, total) in WIDTHS.into_iter().zip([205, 206]) {
        browser.resize(size);
        browser.sees("#calls-note", &format!("1–200 of {total} calls."));
        browser.click("Older");
        browser.sees("#calls li:last-child", "call-1.");
        let first = browser.sees("#calls li", "call-");
        server.ask("echo new").wait().exits(0);
        browser.sees("#calls-note", &format!("202–{0} of {0} calls.", total + 1));
        assert_eq!(browser.sees("#calls li", "call-"), first);
        browser.fits("history-older");
        browser.click("Newer");
        browser.sees("#calls li", "echo new");
    }
}

#[test]
fn a_here_doc_and_a_write_open_whole_with_their_lines_and_the_file_s_name() {
    let sandbox = sandbox();
    let text = String::from_iter((1..=180).map(|line| format!("line {line} of a <b>long</b> text\n")));
    sandbox.run(&["-c", &format!("cat >notes.txt <<'E'\n{text}E")]).exits(0);
    let input = json!({"content": text, "file_path": sandbox.project.join("src/cart.py")});
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": input});
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string()).prints("allow");
    let Some((_server, browser)) = open(sandbox) else { return };
    browser.click("History");
    browser.sees("#calls li", "Write cart.py");
    for (row, name) in [(2, "notes.txt"), (1, "cart.py")] {
        browser.evaluate(&format!("document.querySelector('#calls li:nth-child({row}) summary').click()"));
        let shown = browser.sees(&format!("#calls li:nth-child({row}) .preview"), text.trim_end());
        assert!(shown.lines().next().unwrap().contains(name), "{shown}");
        for size in WIDTHS {
            browser.resize(size);
            browser.fits(&format!("history-open-{row}"));
        }
    }
}

#[test]
fn grants_of_two_sessions_differ_follow_the_filter_and_are_revoked_one_by_one() {
    for size in WIDTHS {
        let sandbox = sandbox();
        for (session, command) in [("other", "mark else"), ("first", "mark good"), ("second", "mark good")] {
            sandbox.answer_pending(&sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", session).ran(), "s");
        }
        let Some((server, browser)) = open(sandbox) else { return };
        browser.resize(size);
        browser.click("History");
        browser.sees("#grants li:nth-child(1)", "session second");
        browser.sees("#grants li:nth-child(2)", "session first");
        browser.fits("history-grants");
        browser.fill("Filter", "FIRST");
        browser.sees("#grants li:only-child", "session first");
        browser.click("Revoke: mark good");
        browser.sees("#toast", "Revoked");
        let left = server.sandbox.run(&["grants", "--json"]).json_lines();
        assert_eq!(Vec::from_iter(left.iter().map(|grant| &grant["session"])), ["other", "second"]);
    }
}
