//! The Approvals view says only what it knows, whatever the network does.

use std::time::Duration;

use crate::browser::{Browser, WIDTHS};
use crate::common::{Sandbox, eventually};
use crate::link::{Fault, Link};
use crate::server::Server;

fn lit_answers(browser: &Browser) -> serde_json::Value {
    browser.evaluate("document.querySelectorAll('.answer:not([aria-disabled=true])').length")
}

#[test]
fn a_dropped_reply_is_unconfirmed_until_the_true_result_is_known() {
    for size in WIDTHS {
        let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        link.spoil("answer", Fault::DropReply);
        link.spoil("outcome", Fault::DropCall);
        let waiting = server.ask("mark one");
        browser.click("Allow once");
        waiting.wait().exits(0);
        browser.sees("#receipts", "Could not confirm");
        browser.fits("unconfirmed");
        link.mend("outcome");
        browser.sees("#receipts .allow", "Approved once");
        assert_eq!(server.sandbox.marks(), ["one"]);
    }
}

#[test]
fn a_watcher_that_has_restarted_cannot_confirm_an_earlier_answer() {
    let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
    link.spoil("answer", Fault::DropReply);
    link.spoil("outcome", Fault::DropCall);
    let waiting = server.ask("mark one");
    browser.click("Allow once");
    waiting.wait().exits(0);
    let (sandbox, address) = server.stop();
    let _server = Server::start_at(sandbox, &address);
    link.mend("outcome");
    browser.sees("#receipts", "Could not confirm that vetsh got your answer. History shows");
}

#[test]
fn a_hanging_answer_shows_and_keeps_the_buttons_off() {
    for size in WIDTHS {
        let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
        browser.resize(size);
        link.spoil("answer", Fault::HoldCall);
        let waiting = server.ask("mark one");
        browser.click("Allow once");
        browser.sees("#request", "Sending your answer");
        // Longer than the pause after which the buttons would light up.
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!(lit_answers(&browser), 0);
        browser.fits("sending");
        link.mend("answer");
        waiting.wait().exits(0);
        browser.sees("#receipts", "Approved once");
    }
}

#[test]
fn an_answer_that_was_called_lost_does_nothing_when_it_arrives_after_all() {
    let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
    link.spoil("answer", Fault::HoldCall);
    let waiting = server.ask("mark one");
    browser.click("Allow once");
    browser.sees("#receipts", "Not answered: it did not reach vetsh");
    link.mend("answer");
    browser.click("Deny");
    waiting.wait().exits(126);
    assert!(server.sandbox.marks().is_empty());
}

#[test]
fn a_hung_queue_call_gives_a_warning_and_is_tried_again() {
    let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
    let _first = server.ask("mark one");
    browser.sees("#request", "mark one");
    link.spoil("queue", Fault::Hang);
    browser.sees("#offline", "may be out of date");
    for size in WIDTHS {
        browser.resize(size);
        browser.fits("offline");
    }
    link.mend("queue");
    let _second = server.ask("mark two");
    browser.sees("#queue", "mark two");
    assert_eq!(browser.evaluate("document.getElementById('offline').hidden"), true);
}

#[test]
fn coming_back_or_online_refreshes_the_queue() {
    let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
    // With no timers, only the event can end the call that hangs.
    browser.evaluate("void (window.setTimeout = () => 0)");
    for event in ["focus", "online"] {
        let dispatch = format!("dispatchEvent(new Event({event:?}))");
        link.spoil("queue", Fault::Hang);
        browser.evaluate(&dispatch);
        link.until_met("queue");
        let _waiting = server.ask(&format!("mark {event}"));
        eventually("the request", || server.cards().iter().any(|card| card["live"] == true).then_some(()));
        link.mend("queue");
        browser.evaluate(&dispatch);
        browser.sees("#queue", &format!("mark {event}"));
    }
}

#[test]
fn a_link_that_is_slower_than_the_first_patience_still_works() {
    let Some((server, browser, link)) = Link::open(Sandbox::with_mark()) else { return };
    let waiting = server.ask("mark one");
    server.approval();
    for route in ["queue", "answer"] {
        link.spoil(route, Fault::Slow(Duration::from_secs(4)));
    }
    browser.reload();
    browser.sees("#connecting", "Connecting");
    browser.click("Allow once");
    waiting.wait().exits(0);
    browser.sees("#receipts", "Approved once");
}
