//! Answering in a browser.

use serde_json::json;

use crate::browser::{Browser, ENTER, TAB, WIDTHS};
use crate::common::skip::{Lack, skip};
use crate::common::{Run, Sandbox, eventually};
use crate::server::Server;

pub fn open(sandbox: Sandbox) -> Option<(Server, Browser)> {
    let (browser, server) = (Browser::start()?, Server::start_in(sandbox));
    browser.open(&server.link);
    browser.sees("#views", "Approvals");
    Some((server, browser))
}

#[test]
fn one_waiting_command_is_approved_and_another_denied() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let first = server.ask("echo hi && mark one");
    assert_eq!(browser.sees("#request mark", "mark"), "mark one");
    let second = server.ask("mark two");
    browser.sees("#queue", "mark two");
    assert_eq!(browser.evaluate("document.title"), "(2) vetsh");
    browser.click("Allow once");
    first.wait().exits(0).prints("hi");
    browser.sees("#request", "mark two");
    browser.click("Deny with a message…");
    browser.fill("Message to the agent", "Use staging.");
    browser.click("Deny and send");
    second.wait().exits(126).complains("Use staging.");
    browser.sees("#request", "Nothing is waiting");
    assert_eq!(browser.evaluate("document.title"), "vetsh");
    assert_eq!(server.sandbox.marks(), ["one"]);
}

#[test]
fn a_pending_request_is_approved_for_its_retry() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["-c", "mark one"]).exits(126);
    let Some((server, browser)) = open(sandbox) else { return };
    browser.sees("#request", "pending");
    browser.click("Allow once");
    browser.sees("#receipts", "retry");
    server.sandbox.run(&["-c", "mark one"]).exits(0);
}

#[test]
fn always_offers_widths_and_saves_the_rule_that_it_shows() {
    for size in WIDTHS {
        let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        let elsewhere = server.sandbox.write("../other/.git/HEAD", "").parent().unwrap().with_file_name("");
        let check_elsewhere = |command| server.sandbox.vetsh(&["check", command]).current_dir(&elsewhere).ran();
        let waiting = server.ask("mark sync staging");
        browser.click("Always allow…");
        browser.sees("#request footer", "a policy of your own that extends standard");
        browser.sees(".width:has(:checked)", "This command");
        browser.click("This subcommand");
        assert!(!browser.sees(".rules", "workspace").contains("staging"));
        browser.fits("always");
        server.sandbox.run(&["check", "mark sync live"]).exits(3);
        browser.click("Save and allow");
        waiting.wait().exits(0);
        server.sandbox.run(&["check", "mark sync live"]).exits(0);
        server.sandbox.run(&["check", "mark other"]).exits(3);
        check_elsewhere("mark sync live").exits(3);

        let waiting = server.ask("mark other");
        browser.click("Always allow…");
        browser.click("This program");
        browser.click("In every project");
        browser.sees(".width:has(:checked)", "in every project");
        browser.click("Save and allow");
        waiting.wait().exits(0);
        check_elsewhere("mark anything").exits(0);
    }
}

#[test]
fn always_can_allow_an_unknown_program_confined() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let _waiting = server.ask("mark one");
    browser.click("Always allow…");
    if !server.cards()[0]["always"].to_string().contains(r#""confined":true"#) {
        return skip(Lack::KernelFeature("Landlock"));
    }
    browser.click("Run it confined");
    browser.sees(".rules", r#"confine = "work""#);
    browser.click("Save and allow");
    browser.sees("#receipts", "Saved");
    assert_eq!(server.sandbox.run(&["check", "--json", "mark one"]).exits(0).json_lines()[0]["confinement"], "work");
}

#[test]
fn no_lasts_for_the_session_and_never_until_it_is_lifted() {
    for size in WIDTHS {
        let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        let in_another_session = |command| server.sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", "two").start();
        let waiting = server.ask("mark one");
        browser.sees(".answer.deny", "Deny for this session");
        browser.click("Deny");
        waiting.wait().exits(126);
        server.ask("mark one").wait().exits(126);
        let waiting = in_another_session("mark one");
        browser.sees("#request", "session two");
        browser.click("Never allow");
        waiting.wait().exits(126);
        browser.sees("#request", "Nothing is waiting");
        browser.fits("idle");
        server.sandbox.run(&["-c", "mark one"]).exits(126).complains("grants lift");
    }
}

#[test]
fn an_approval_that_the_caller_then_refuses_is_not_green() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let waiting = server.ask("mark one");
    browser.control("Allow once");
    server.sandbox.stub("mark", "echo changed");
    browser.click("Allow once");
    waiting.wait().exits(126);
    browser.sees("#receipts .ask", "Approved, but it did not run");
}

#[test]
fn a_message_survives_a_retry_and_a_change_of_policy() {
    for size in WIDTHS {
        let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        let asked = || eventually("a card", || server.cards().first().map(|card| card["asked"].clone()));
        let until_asked_anew = |before| eventually("a new asking", || (asked() != before).then_some(()));
        let first = server.ask("mark one");
        browser.click("Deny with a message…");
        browser.fill("Message to the agent", "Ask me for the password: ");
        let before = asked();
        server.sandbox.run(&["rule", "add", "allow", "--starts-with", "unrelated"]).exits(0);
        until_asked_anew(before);
        // The caller stores its question just after it has put it to the watcher.
        eventually("the stored question", || server.sandbox.run(&["pending", "--json"]).json_lines().pop());
        drop(first);
        browser.sees("#request", "pending");
        let retry = server.ask("mark one");
        browser.sees("#request .standing", "left");
        // These keys go to wherever the focus is.
        "never guess it.".chars().for_each(|key| browser.press(&key.to_string()));
        browser.fits("message");
        browser.click("Deny and send");
        retry.wait().exits(126).complains("Ask me for the password: never guess it.");
        browser.sees("#request", "Nothing is waiting");
        assert_eq!(browser.evaluate("document.getElementById('toast').textContent"), "");
    }
}

#[test]
fn a_message_stays_when_its_request_has_gone() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let waiting = server.ask("mark one");
    browser.click("Deny with a message…");
    browser.fill("Message to the agent", "Use staging.");
    server.post("answer", &server.approval());
    waiting.wait().exits(0);
    browser.sees("#request", "has left the queue");
    browser.fits("gone");
    let again = server.ask("mark one");
    browser.click("Deny and send");
    again.wait().exits(126).complains("Use staging.");
}

#[test]
fn three_thousand_pending_requests_are_paged_searched_and_answered() {
    for size in WIDTHS {
        let sandbox = Sandbox::with_mark();
        let oldest = sandbox.run(&["-c", "mark the oldest"]);
        sandbox.add_pending(2999);
        let Some((server, browser)) = open(sandbox) else { return };
        browser.resize(size);
        let rows = || browser.evaluate("document.querySelectorAll('#queue li').length");
        browser.sees("#queue-more", "2,980 older");
        assert_eq!((rows(), browser.evaluate("document.title")), (json!(20), json!("(3000) vetsh")));
        browser.fits("thousands");
        browser.click("Show more (2,980 older)");
        browser.sees("#queue-more", "2,960 older");
        browser.fill("Search pending requests", "OLDEST");
        eventually("one row", || (rows() == 1).then_some(()));
        browser.click("mark the oldest");
        browser.sees("#request", oldest.request_id());
        browser.click("Allow once");
        browser.sees("#receipts", "retry");
        server.sandbox.run(&["-c", "mark the oldest"]).exits(0);

        // No search hides a caller that waits.
        let waiting = server.ask("mark urgent");
        browser.sees("#request", "mark urgent");
        browser.click("Allow once");
        waiting.wait().exits(0);
    }
}

#[test]
fn notifications_that_were_turned_off_stay_off() {
    let Some((_server, browser)) = open(Sandbox::new()) else { return };
    browser.post("/permissions", &json!({"descriptor": {"name": "notifications"}, "state": "granted"})).unwrap();
    let is_on_after_reload = || {
        browser.reload();
        browser.sees("#request", "Nothing is waiting");
        browser.evaluate("document.getElementById('notify').checked")
    };
    assert_eq!(is_on_after_reload(), true);
    browser.click("Notify me in other windows");
    assert_eq!(is_on_after_reload(), false);
}

#[test]
fn large_text_breaks_no_label() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let _waiting = server.ask("mark https://example.com >../out.txt");
    browser.control("Allow once");
    browser.command("Page.setFontSizes", &json!({"fontSizes": {"standard": 32, "fixed": 26}}));
    for size in WIDTHS {
        browser.resize(size);
        browser.fits("large-text");
        let broken = "[...document.querySelectorAll('#request dt, nav button')].filter(label => {
            const range = new Range(); range.selectNodeContents(label.firstChild); return range.getClientRects().length > 1
        }).map(label => label.textContent)";
        assert_eq!(browser.evaluate(broken), json!([]));
        let overflowing = "[...document.querySelectorAll('.answer, nav button')].filter(one => one.scrollWidth > one.clientWidth + 1).length";
        assert_eq!(browser.evaluate(overflowing), 0);
    }
}

#[test]
fn a_command_full_of_markup_is_shown_as_text() {
    const MARKUP: &str = r#"</pre><img src=x onerror="document.title=1"><script>document.title=1</script><b>&amp;"#;
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let is_text_in = |selector: &str| {
        browser.sees(selector, MARKUP);
        assert_eq!(browser.evaluate("document.querySelectorAll('body script, main img, b').length"), 0);
    };
    let waiting = server.ask(&format!("mark '{MARKUP}' 'a\u{202e}b\x1b'"));
    assert_eq!(browser.sees(".command", MARKUP), format!(r"mark '{MARKUP}' 'a\u{{202e}}b\u{{1b}}'"));
    is_text_in("#queue");
    browser.click("Deny");
    waiting.wait().exits(126);
    is_text_in("#receipts");
    browser.click("History");
    is_text_in("#calls");
    is_text_in("#grants");
    browser.click("Policies");
    browser.fill("Command to try", &format!("mark '{MARKUP}'"));
    is_text_in("#verdict-parts");
    let parsing = "(() => { try { document.body.innerHTML = '' } catch (error) { return error.name } })()";
    assert_eq!(browser.evaluate(parsing), "TypeError");
}

#[test]
fn a_click_as_a_request_arrives_does_not_answer_it() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    // Only the page itself can click in the very instant, however busy the machine is.
    browser.evaluate(
        "new MutationObserver((_, observer) => { document.querySelector('.answer').click(); observer.disconnect() })
         .observe(document.getElementById('request'), {childList: true})",
    );
    let first = server.ask("mark one");
    let allow = browser.control("Allow once");
    let second = server.ask("mark two");
    browser.sees("#queue", "mark two");

    // The button goes down on one request, and comes up on the next.
    browser.mouse(
        &json!([{"type": "pointerMove", "origin": allow, "x": 0, "y": 0}, {"type": "pointerDown", "button": 0}]),
    );
    server.sandbox.run(&["deny", server.approval()["id"].as_str().unwrap()]).exits(0);
    first.wait().exits(126);
    browser.sees("#request", "mark two");
    browser.control("Allow once");
    browser.mouse(&json!([{"type": "pointerUp", "button": 0}]));
    browser.click("Deny");
    second.wait().exits(126);
    assert!(server.sandbox.marks().is_empty());
}

#[test]
fn the_keyboard_answers_and_keeps_its_place_while_the_queue_changes() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let first = server.ask("mark one");
    browser.control("Allow once");
    assert_eq!(browser.evaluate("document.activeElement.tagName"), "BODY");
    browser.sees("#announcer", "mark one");
    eventually("the focus to reach the answer", || {
        browser.press(TAB);
        (browser.focused() == "Allow once").then_some(())
    });
    let second = server.ask("mark two");
    browser.sees("#queue", "mark two");
    assert_eq!(browser.focused(), "Allow once");
    browser.control("Allow once");
    browser.press(ENTER);
    first.wait().exits(0);

    // The focus goes to the next request's heading, where Enter means nothing.
    browser.sees("#request", "mark two");
    browser.control("Allow once");
    assert_eq!(browser.focused(), "An agent asks");
    [ENTER, TAB, TAB, ENTER].into_iter().for_each(|key| browser.press(key));
    second.wait().exits(126);
    assert_eq!(server.sandbox.marks(), ["one"]);
}

#[test]
fn every_view_fits_a_phone_and_names_its_controls() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    let phone = json!({"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    browser.post("/goog/cdp/execute", &json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": phone})).unwrap();
    let _waiting = server.ask(&format!("mark {}", "wide".repeat(200)));
    let nameless = "[...document.querySelectorAll('button,input,select,textarea')]
        .filter(one => !one.ariaLabel && !one.labels.length && !one.textContent).length";
    for (view, selector, text) in
        [("Approvals", "#request", "widewide"), ("History", "#calls", "widewide"), ("Policies", "#rules", "shell")]
    {
        browser.click(view);
        browser.sees(selector, text);
        browser.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)");
        assert!(browser.evaluate("document.documentElement.scrollWidth").as_u64().unwrap() <= 375, "{view}");
        assert_eq!(browser.evaluate(nameless), 0);
    }
}

#[test]
fn the_page_says_when_vetsh_has_gone() {
    let Some((mut server, browser)) = open(Sandbox::new()) else { return };
    server.process.child().kill().unwrap();
    browser.sees("#offline", "does not answer");
}
