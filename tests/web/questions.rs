//! What a question shows on the page.

use serde_json::json;

use crate::approvals::open;
use crate::browser::{Browser, WIDTHS};
use crate::common::Sandbox;

fn fits_both_widths(browser: &Browser, name: &str) {
    for size in WIDTHS {
        browser.resize(size);
        browser.control("Allow once");
        browser.fits(name);
    }
}

fn texts(browser: &Browser, selector: &str) -> serde_json::Value {
    browser.evaluate(&format!("[...document.querySelectorAll({selector:?})].map(one => one.textContent)"))
}

#[test]
fn an_edit_is_a_diff_under_its_files_name() {
    let Some((server, browser)) = open(Sandbox::asking()) else { return };
    let hook = server.sandbox.ask_to_edit();
    assert!(browser.sees("#request figcaption", "/src/cart.py").starts_with("Edit /"));
    assert_eq!(texts(&browser, "#request del"), json!(["    rate = 0.19", "    return round(gross, 1)"]));
    assert_eq!(texts(&browser, "#request ins mark"), json!(["21", "2"]));
    assert!(browser.sees("#queue", "cart.py").starts_with("Edit cart.py in /"));
    fits_both_widths(&browser, "edit");
    browser.click("Allow once");
    hook.wait().exits(0).prints(r#""permissionDecision":"allow""#);
}

#[test]
fn a_write_shows_what_it_changes_with_secrets_masked_and_controls_spelled_out() {
    let Some((server, browser)) = open(Sandbox::asking()) else { return };
    let lines = |range: std::ops::Range<u32>| range.map(|number| format!("line {number}\n")).collect::<String>();
    let file = server.sandbox.write("notes.txt", lines(0..90) + "TOKEN=oldsecret1\n" + &lines(90..180));
    let content = lines(0..90) + "TOKEN=newsecret2\n<b>a\u{202e}b\n" + &lines(90..180);
    let _hook = server.sandbox.hook("Write", &json!({"file_path": file, "content": content}));
    browser.sees("#request figcaption", "replaces the file");
    assert_eq!(texts(&browser, "#request del"), json!(["TOKEN=[redacted]"]));
    assert_eq!(texts(&browser, "#request ins"), json!(["TOKEN=[redacted]", r"<b>a\u{202e}b"]));
    assert_eq!(texts(&browser, "#request .remark"), json!(["87 unchanged lines", "87 unchanged lines"]));
    fits_both_widths(&browser, "write");
}

#[test]
fn a_push_names_its_remote_branch_and_commits_and_the_agents_words_are_marked() {
    let sandbox = Sandbox::asking();
    sandbox.make_repository();
    let Some((server, browser)) = open(sandbox) else { return };
    let _hook = server.sandbox.hook("Bash", &json!({"command": "git push", "description": "Publish the fix"}));
    let shown = browser.sees("#request .facts", "Round once, at the end");
    for detail in
        ["origin (https://dev:[redacted]@git.example.com/shop.git)", "fix/rounding", "Agent says\n“Publish the fix”"]
    {
        assert!(shown.contains(detail), "{detail} in {shown}");
    }
    assert!(!shown.contains("Start the shop"), "{shown}");
    fits_both_widths(&browser, "push");
}

#[test]
fn a_discard_names_its_files() {
    let sandbox = Sandbox::asking();
    sandbox.make_repository();
    let Some((server, browser)) = open(sandbox) else { return };
    let _hook = server.sandbox.hook("Bash", &json!({"command": "git reset --hard"}));
    browser.sees("#request .facts", "Discards\nnotes.txt (edited)");
    fits_both_widths(&browser, "discard");
}
