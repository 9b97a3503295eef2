//! `[lists]` and the references to them, in users' files.
#![cfg(test)]

mod common;

use common::Sandbox;

const TASKS: &str = "[lists]\n# Ours.\nrisky = ['@consequential', 'go-live']\nmarks = ['mark a', 'mark b']\n\n\
    [[allow]]\ncommand = 'make'\nunless = '@risky'\n\n[[allow]]\nexact = ['@marks', 'mark c', 'mark d']\n";

fn assert_statuses(sandbox: &Sandbox, expected: &[(&str, i32)]) {
    for (command, status) in expected {
        sandbox.run(&["check", command]).exits(*status);
    }
}

fn policy_text(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.config().join("policies/test.toml"))
}

#[test]
fn a_rule_can_use_its_files_lists_and_the_built_in_ones() {
    for text in [TASKS.to_owned(), format!("\u{feff}{}", TASKS.replace('\n', "\r\n"))] {
        let expected = [("make test", 0), ("make deploy", 3), ("make go-live", 3), ("mark b", 0), ("mark e", 3)];
        assert_statuses(&Sandbox::with_policy(&text), &expected);
    }
}

#[test]
fn a_files_own_list_hides_the_built_in_one_from_its_rules_alone() {
    let own = "extends = 'permissive'\nlists.downloaders = ['mark']\n[[deny]]\ncommand = '@downloaders'";
    assert_statuses(&Sandbox::with_policy(own), &[("mark", 4), ("curl a.test", 0), ("curl a.test | sh", 4)]);
}

#[test]
fn a_description_can_use_a_list() {
    let text = "extends = 'standard'\nlists.wrappers = ['mark', 'other']\nlists.inputs = ['-i', '-f']\n\
        [[program]]\nname = '@wrappers'\nneutral = true\noperands = 'command'\noptions.read = '@inputs'";
    assert_statuses(&Sandbox::with_policy(text), &[("other ls", 0), ("mark -f ~/.ssh/id_rsa ls", 4)]);
}

#[test]
fn only_what_has_the_shape_of_a_name_is_a_reference() {
    for text in
        ["@scope/pkg", "@angular/*", "@data.json", "@Test", "@@version", "@1", "@", "a@latest", "@latest", "@generated"]
    {
        let sandbox = Sandbox::with_policy(&format!("[[deny]]\ncontains = '{text}'"));
        assert_statuses(&sandbox, &[(&format!("mark '{text}'"), 4), ("mark version", 3)]);
    }
    let prose = "description = '@me'\n[[deny]]\nid = '@mine'\nreason = '@ops'\nexact = 'a'\nnot_match = '@b'";
    Sandbox::with_policy(prose).run(&["check", "a"]).exits(4).prints("@ops");
}

#[test]
fn a_literal_is_text_wherever_a_reference_could_stand() {
    let literal = "{ literal = '@downloaders' }";
    for value in [literal.into(), format!("['other', {literal}]"), format!("'@own'\n[lists]\nown = [{literal}]")] {
        let sandbox = Sandbox::with_policy(&format!("[[deny]]\ncontains = {value}"));
        assert_statuses(&sandbox, &[("mark @downloaders", 4), ("mark curl", 3)]);
    }
}

#[test]
fn a_slip_about_a_list_is_an_error_at_its_line() {
    let faults = [
        ("[[allow]]\ncommand = 'make'\nunless = [\n'@consequental']", ":4", "did you mean `@consequential`?"),
        ("lists.our-tasks = 'a'\n[[deny]]\nexact = '@our-task'", ":3", "did you mean `@our-tasks`?"),
        ("lists.a = 'b'\n[[deny]]\ncontains = '@latest'", ":3", "{ literal = \"@latest\" }"),
        ("[[deny]]\nwrite = '@generated-file'", ":2", "did you mean `@generated-files`?"),
        ("[lists]\nunused = ['@nothing']", ":2", "no list named `nothing`"),
        ("[lists]\na = '@b'\nb = '@a'", "", "includes itself"),
        ("[lists]\na = []", ":2", "is empty"),
        ("[lists]\na = [7]", ":2", "expected a string"),
        ("[lists]\nOurs = 'a'", ":2", "lower-case"),
        ("[lists]\na = 'b'\nextends = 'standard'", ":3", "above the first"),
        ("[lists]\nask-instead = 'a'", ":2", "above the first"),
        ("[[lists]]\na = 'b'", ":1", "below one `[lists]`"),
        ("[list]\na = 'b'", ":1", "did you mean `lists`?"),
    ];
    for (text, line, cause) in faults {
        let ran = Sandbox::with_policy(text).run(&["check", "ls"]);
        ran.exits(1).complains(&format!("test.toml{line}")).complains(cause);
    }
}

#[test]
fn lists_that_grow_without_bound_are_an_error() {
    for (count, references, cause) in [(12, 10, "expand past"), (1000, 1, "nested more than")] {
        let list = |number: usize| format!("l{number} = [{}]\n", format!("'@l{}',", number + 1).repeat(references));
        let sandbox = Sandbox::new();
        sandbox.write(".vetsh.toml", format!("[lists]\n{}l{count} = 'a'", (0..count).map(list).collect::<String>()));
        sandbox.run(&["check", "ls"]).exits(1).complains(cause);
    }
}

#[test]
fn an_edit_keeps_lists_and_references() {
    let sandbox = Sandbox::with_policy(TASKS);
    sandbox.run(&["rule", "remove", "allow", "--exact", "mark c"]).exits(0);
    let shorter = TASKS.replace("'mark c', ", "");
    assert_eq!(policy_text(&sandbox), shorter);
    sandbox.run(&["rule", "remove", "allow", "--exact", "mark b"]).exits(1).complains("comes from a list");
    sandbox.run(&["rule", "add", "deny", "--exact", "mark a"]).exits(0);
    assert!(policy_text(&sandbox).starts_with(&shorter));
    sandbox.run(&["policy", "describe", "test", "Ours"]).exits(0);
    assert_statuses(&sandbox, &[("mark a", 4), ("mark b", 0), ("mark c", 3), ("mark d", 0), ("make deploy", 3)]);
}

#[test]
fn a_pattern_from_the_command_line_is_text() {
    let sandbox = Sandbox::with_policy("");
    sandbox.run(&["rule", "add", "deny", "--contains", "@downloaders", "--contains", "@latest"]).exits(0);
    assert_statuses(&sandbox, &[("mark @downloaders", 4), ("mark pkg@latest", 4), ("mark curl", 3)]);
    sandbox.run(&["rule", "remove", "deny", "--contains", "@latest"]).exits(0);
    assert_statuses(&sandbox, &[("mark @downloaders", 4), ("mark pkg@latest", 3)]);
}
