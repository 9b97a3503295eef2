//! Finding and changing rules in a browser, at a desk and on a phone, and over a bad link.

use serde_json::json;

use crate::browser::{Browser, WIDTHS};
use crate::common::{Run, Sandbox, eventually};
use crate::link::{Fault, Link};
use crate::server::Server;

const ESCAPE: &str = "\u{e00c}";
/// Control and A, then all keys up: what is typed next replaces the field's text.
const SELECT_ALL: &str = "\u{e009}a\u{e000}";

/// Runs `test` on the Policies view at each width, each time in a new sandbox.
fn at_both_widths(sandbox: impl Fn() -> Sandbox, test: impl Fn(&Server, &Browser, &Link)) {
    for size in WIDTHS {
        let Some((server, browser, link)) = Link::open(sandbox()) else { return };
        browser.resize(size);
        browser.click("Policies");
        browser.sees("#rules", "shell");
        test(&server, &browser, &link);
    }
}

fn file(server: &Server, policy: &str) -> String {
    server.sandbox.read(server.sandbox.config().join(format!("policies/{policy}.toml")))
}

fn add_rule(browser: &Browser, fields: &[(&str, &str)]) {
    browser.click("Add a rule");
    fields.iter().for_each(|(name, text)| browser.fill(name, text));
    browser.click("Add");
}

fn is_on(browser: &Browser, switch: &str) -> bool {
    browser.evaluate(&format!("document.querySelector('[aria-label={switch:?}]').checked")) == true
}

fn until_no_dialog(browser: &Browser) {
    eventually("no dialog", || browser.evaluate("document.querySelector('dialog')").is_null().then_some(()));
}

#[test]
fn a_built_in_rule_is_found_softened_disabled_and_restored() {
    at_both_widths(
        || Sandbox::with_policy("extends = 'permissive'"),
        |server, browser, _| {
            let force_push = || server.sandbox.run(&["check", "git push --force"]);
            browser.fits("policies");
            for search in ["rm -rf", "force push", "git push --force"] {
                browser.fill("Search rules", &format!("{SELECT_ALL}{search}"));
                assert!(!browser.sees("#rule-count", "found").starts_with("0 "), "{search}");
            }
            browser.click("Ask instead: git.push-force");
            browser.sees("dialog", "will need your approval");
            browser.fits("soften");
            force_push().exits(4);
            browser.click("Ask instead");
            browser.sees("#toast", "Softened git.push-force");
            force_push().exits(3);

            browser.click("Disable: git.push-force");
            browser.sees("dialog .notice.deny", "will run unasked");
            browser.fits("disable");
            browser.click("Disable");
            browser.sees(".rule.disabled", "git.push-force");
            force_push().exits(0);

            browser.reload();
            browser.open(&server.link);
            browser.click("Policies");
            browser.click("Restore: git.push-force");
            browser.click("Cancel");
            browser.fits("disabled");
            browser.click("Restore: git.push-force");
            browser.click("Restore");
            browser.sees("#toast", "Restored");
            force_push().exits(4);
        },
    );
}

#[test]
fn an_ask_rule_that_is_outranked_leads_to_the_rule_in_its_way() {
    at_both_widths(Sandbox::new, |_, browser, _| {
        add_rule(browser, &[("List", "Ask"), ("Pattern", "git push --force")]);
        assert!(!browser.sees("dialog", "will not ask").contains("vetsh rule"));
        browser.fits("warning");
        browser.click("git.push-force");
        browser.sees("#rule-count", "1 rule found");
        browser.fits("found");
        browser.control("Ask instead: git.push-force");
    });
}

#[test]
fn disabling_an_inherited_twin_leaves_the_own_rule_and_removing_that_keeps_the_focus() {
    const FROB: &str = "[[allow]]\nid = 'frob'\ntool = 'Frob'\ncontains = 'a'\n";
    let sandbox = || {
        let sandbox =
            Sandbox::with_policy(&format!("extends = 'base'\n{FROB}[[ask]]\nid = 'last'\ntool = 'Solo'\nall = true"));
        sandbox.policy("base", FROB);
        sandbox
    };
    at_both_widths(sandbox, |server, browser, _| {
        browser.click("Expand all");
        browser.click("Disable: frob");
        browser.click("Disable");
        browser.sees(".rule.disabled", "frob · base");
        assert!(file(server, "test").contains(FROB));

        browser.click("Remove: last");
        browser.click("Remove");
        browser.sees("#toast", "Removed last");
        eventually("the focus", || browser.focused().as_str().unwrap().starts_with("Solo").then_some(()));
        browser.control("Allow all: Native tools, Solo");
    });
}

#[test]
fn on_a_slow_link_a_rule_goes_to_the_policy_that_was_chosen_and_a_save_shows() {
    let sandbox = || {
        let sandbox = Sandbox::with_policy("");
        sandbox.policy("other", "");
        sandbox
    };
    at_both_widths(sandbox, |server, browser, link| {
        link.spoil("policy", Fault::HoldCall);
        link.spoil("change", Fault::HoldCall);
        browser.fill("Policy", "other");
        browser.sees("#rules", "Loading the rules of other");
        add_rule(browser, &[("Pattern", "frob"), ("Only in this project", " ")]);
        browser.sees("dialog", "In the policy other");
        browser.sees("dialog .primary", "Saving…");
        browser.fits("saving");
        browser.press(ESCAPE);
        assert_eq!(browser.evaluate("document.querySelector('dialog[open] .quiet').disabled"), true);
        link.mend("change");
        link.mend("policy");
        browser.sees("#toast", "to `other`");
        browser.sees(".rule", "only in\n~/project");
        assert!(file(server, "other").contains("frob") && file(server, "test").is_empty());

        link.spoil("change", Fault::DropReply);
        add_rule(browser, &[("Pattern", "lost")]);
        browser.sees("dialog", "may or may not have been saved");
        browser.click("Cancel");
        browser.sees("#rules", "lost");
    });
}

#[test]
fn switches_tell_the_truth() {
    let sandbox = || {
        let sandbox = Sandbox::with_policy("[[allow]]\nid = 'whole'\nserver = 'db'\nall = true");
        sandbox.write(".vetsh.toml", "[[deny]]\nid = 'no-search'\ntool = 'WebSearch'\nall = true");
        for tool in ["WebFetch", "mcp__db__drop"] {
            let call =
                json!({"hook_event_name": "PreToolUse", "cwd": sandbox.project, "tool_name": tool, "tool_input": {}});
            sandbox.vetsh(&["hook", "claude"]).ran_with_input(call.to_string());
        }
        sandbox
    };
    at_both_widths(sandbox, |server, browser, _| {
        browser.sees("#rules", "WebFetch");
        add_rule(browser, &[("Match", "Every call"), ("Tool", &format!("{SELECT_ALL}webfetch"))]);
        browser.sees("dialog", "not for `WebFetch`");
        browser.click("OK");
        browser.click("Expand all");
        assert!(!is_on(browser, "Allow all: Native tools, WebFetch"));
        browser.click("Allow all: Native tools, webfetch");
        browser.sees("#toast", "Turned off the tool-wide allow for webfetch");

        browser.click("Allow all: Native tools, WebSearch");
        browser.sees("#toast .failed", ".vetsh.toml denies every call");
        assert!(!is_on(browser, "Allow all: Native tools, WebSearch"));

        assert!(is_on(browser, "Allow all: MCP server db, drop"));
        browser.click("Allow all: MCP server db, drop");
        browser.sees("#toast", "To leave this one out");
        browser.click("Deny all: MCP server db, drop");
        browser.sees("#toast", "Added");
        assert!(
            !is_on(browser, "Allow all: MCP server db, drop") && is_on(browser, "Allow all: MCP server db, Every tool")
        );
        assert!(file(server, "test").contains("[[deny]]"));
        browser.fits("switches");

        browser.click("Add pattern: MCP server db, drop");
        let suggested = "[...document.querySelectorAll('dialog datalist option')].map(one => one.value).join()";
        assert_eq!(browser.evaluate(suggested), "db,drop");
        let overflows =
            "[...document.querySelectorAll('dialog, dialog .field')].some(one => one.scrollWidth > one.clientWidth)";
        assert_eq!(browser.evaluate(overflows), false);
        browser.fits("server-rule");
    });
}

#[test]
fn the_workspaces_policy_is_explained_and_a_removal_accepted() {
    let sandbox = || {
        let sandbox = Sandbox::new();
        sandbox.write(".vetsh.toml", "[[deny]]\nid = 'no-frob'\nexact = 'frob'");
        sandbox.run(&["-c", "true"]).exits(0);
        sandbox.write(".vetsh.toml", "[[allow]]\nexact = 'frob'");
        sandbox
    };
    at_both_widths(sandbox, |server, browser, _| {
        browser.sees("#policy-about", "stays in force: no-frob");
        browser.fill("Command to try", "frob");
        browser.sees("#verdict", "is not trusted");
        browser.fits("workspace");
        browser.click("no-frob");
        browser.sees(".rule", "no-frob · workspace, kept");
        browser.click("Accept the removal");
        browser.click("Accept");
        browser.sees("#verdict .badge", "ask");
        server.sandbox.run(&["check", "frob"]).exits(3);
    });
}

#[test]
fn a_policy_that_cannot_be_changed_offers_no_edit_and_allowing_everything_is_confirmed() {
    at_both_widths(Sandbox::new, |server, browser, _| {
        browser.fill("Policy", "allow-all");
        browser.sees("#policy-about", "duplicate it to change its rules");
        browser.sees("#rules", "shell");
        let offers = "[...document.querySelectorAll('#add-rule, #rules :is(button, input):not(.more)')]
            .filter(one => one.checkVisibility() && !one.disabled).length";
        assert_eq!(browser.evaluate(offers), 0);
        browser.click("Activate");
        browser.sees("dialog", "every command unasked");
        browser.fits("allow-all");
        browser.click("Cancel");
        until_no_dialog(browser);
        server.sandbox.run(&["check", "frob"]).exits(3);
        browser.click("Activate");
        browser.click("Allow everything");
        browser.sees("#policy-active", "active");
        server.sandbox.run(&["check", "frob"]).exits(0);
    });
}
