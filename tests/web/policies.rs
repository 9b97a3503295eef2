//! Editing policies in a browser, with the command line as the witness.

use crate::approvals::open;
use crate::browser::{Browser, ENTER};
use crate::common::Sandbox;

fn add_rule(browser: &Browser, fields: &[(&str, &str)]) {
    browser.click("Add a rule");
    fields.iter().for_each(|(name, text)| browser.fill(name, text));
    browser.click("Add");
}

#[test]
fn the_verdict_follows_an_edit_of_the_policy() {
    let Some((server, browser)) = open(Sandbox::with_mark()) else { return };
    browser.click("Policies");
    browser.fill("Command to try", "ls && mark one");
    browser.sees("#verdict-parts li:first-child", "allow\nls");
    browser.sees("#verdict-parts li:last-child", "ask\nmark one");

    add_rule(&browser, &[("Pattern", "mark")]);
    browser.sees("#toast", "`my-standard` was created");
    browser.sees("#verdict .badge", "allow");
    server.ask("mark one").wait().exits(0);

    add_rule(&browser, &[("List", "Deny"), ("Match", "Contains"), ("Pattern", "k on")]);
    browser.sees("#verdict .badge", "deny");
    let rule = &server.sandbox.run(&["check", "--json", "mark one"]).exits(4).json_lines()[0]["rule"];

    browser.fill("Search rules", "k on");
    browser.click(&format!("Remove: {}", rule.as_str().unwrap()));
    browser.click("Remove");
    browser.sees("#verdict .badge", "allow");
    server.sandbox.run(&["check", "mark one"]).exits(0);
}

#[test]
fn a_policy_is_created_duplicated_renamed_described_activated_and_removed() {
    let Some((server, browser)) = open(Sandbox::new()) else { return };
    let file = |name: &str| server.sandbox.config().join(format!("policies/{name}.toml"));
    browser.click("Policies");
    browser.sees("#rules", "shell");
    for (verb, field, text, notice) in [
        ("New", "Name", "first", "Created `first`"),
        ("Duplicate", "Name of the copy", "second", "Created `second`"),
        ("Rename", "New name", "-2", "Renamed"),
        ("Describe", "Description", "For <b>work</b>", "description"),
    ] {
        browser.click(verb);
        browser.fill(field, &format!("\u{e010}{text}{ENTER}"));
        browser.sees("#toast", notice);
    }
    browser.sees("#policy-about", "For <b>work</b>");
    assert!(!file("second").exists() && server.sandbox.read(file("second-2")).contains("For <b>work</b>"));
    browser.click("Activate");
    browser.sees("#policy-active", "active");
    assert!(server.sandbox.read(server.sandbox.config().join("config.toml")).contains("second-2"));

    browser.click("Remove");
    browser.click("Remove");
    browser.sees("dialog", "is the active policy");
    browser.click("Cancel");
    browser.fill("Policy", "first");
    browser.sees("#policy-about", "Agents use second-2");
    browser.click("Remove");
    browser.click("Remove");
    browser.sees("#toast", "Removed `first`");
    assert!(!file("first").exists());
}

#[test]
fn a_tool_wide_switch_is_refused_while_the_opposite_list_has_rules() {
    const ALLOW_ALL: &str = "Allow all: MCP server tracker, Every tool";
    let policy = "[[deny]]\nid = 'keep'\nserver = 'tracker'\ncontains = ['close', 'purge']";
    let Some((server, browser)) = open(Sandbox::with_policy(policy)) else { return };
    let text = || server.sandbox.read(server.sandbox.config().join("policies/test.toml"));
    browser.click("Policies");
    browser.sees("#rules", "MCP server tracker");
    browser.click("Expand all");
    browser.click(ALLOW_ALL);
    browser.sees("#toast", "these deny rules exist: keep");
    assert_eq!(browser.evaluate("document.querySelectorAll('#rules :checked').length"), 0);

    browser.click("Remove purge");
    browser.sees("#toast", "Removed contains `purge`");
    assert!(text().contains("close") && !text().contains("purge"));
    browser.click("Remove: keep");
    browser.click("Remove");
    browser.sees("#toast", "Removed keep");
    add_rule(&browser, &[("Match", "Every call"), ("For", "MCP"), ("Server", "tracker")]);
    browser.sees("#toast", "Added");
    assert_eq!(browser.evaluate("document.querySelector('#rules :checked').ariaLabel"), ALLOW_ALL);
    browser.click(ALLOW_ALL);
    browser.sees("#toast", "Turned off");
    assert!(!text().contains("tracker"));

    browser.click("Collapse all");
    assert_eq!(browser.evaluate("document.querySelectorAll('#rules [open]').length"), 0);
}

#[test]
fn a_broken_policy_shows_its_error_and_can_be_left() {
    let Some((server, browser)) = open(Sandbox::with_policy("[[allow]]\nstarts_wiht = 'ls'")) else { return };
    browser.click("Policies");
    browser.sees("#policy-about", "starts_wiht");
    browser.fill("Policy", "standard");
    browser.click("Activate");
    browser.sees("#toast", "now active");
    server.sandbox.run(&["check", "ls"]).exits(0);
}

#[test]
fn what_the_page_shows_altered_is_never_sent_back_and_a_refusal_shows_no_secret() {
    let policy = "description = \"one\\ntwo\"\n[[deny]]\nserver = 'db'\ncontains = ['password=hunter2', 'drop']";
    let Some((server, browser)) = open(Sandbox::with_policy(policy)) else { return };
    browser.click("Policies");
    browser.sees("#rules", "MCP server db");
    browser.click("Describe");
    browser.click("Save");
    browser.click("Expand all");
    browser.click("Allow all: MCP server db, Every tool");
    browser.sees("#toast", "password=[redacted]");
    assert_eq!(browser.evaluate("document.querySelectorAll('#rules .chip button').length"), 1);
    assert_eq!(server.sandbox.read(server.sandbox.config().join("policies/test.toml")), policy);
}
