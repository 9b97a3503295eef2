//! Policy files as people write and save them.

mod common;

use common::Sandbox;

const POLICY: &str = "default = \"ask\"\n\n[[allow]]\nstarts_with = \"mark\"\n\n[[deny]]\ncontains = \"denied\"\n";

/// The exit statuses of `vetsh check` for what the policy allows, does not name, and denies.
fn statuses(policy: &str) -> [Option<i32>; 3] {
    let sandbox = Sandbox::with_policy(policy);
    ["mark", "other", "mark denied"].map(|command| sandbox.run(&["check", command]).status.code())
}

fn rule_for(policy: &str, command: &str) -> String {
    let verdicts = Sandbox::with_policy(policy).run(&["check", "--json", command]).json_lines();
    verdicts.iter().filter_map(|verdict| verdict["rule"].as_str()).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let variants = [
        format!("\u{feff}{POLICY}"),
        POLICY.replace('\n', "\r\n"),
        POLICY.trim_end().into(),
        POLICY.replace("ask", "Ask"),
        POLICY.replace("ask", "ASK"),
        POLICY.replace("starts_with", "starts-with"),
        POLICY.replace("\"mark\"", "['mark',]"),
    ];
    for variant in variants {
        assert_eq!(statuses(&variant), [Some(0), Some(3), Some(4)], "{variant:?}");
        assert_eq!(rule_for(&variant, "mark"), rule_for(POLICY, "mark"));
    }
}

#[test]
fn each_default_decides_what_the_rules_leave_open() {
    let expected = [
        ("ask", [0, 3, 4]),
        ("allow", [0, 0, 4]),
        ("deny", [0, 4, 4]),
        ("allow-all", [0, 0, 0]),
        ("deny-all", [4, 4, 4]),
    ];
    for (default, expected) in expected {
        assert_eq!(statuses(&POLICY.replace("ask", default)), expected.map(Some), "{default}");
    }
    assert_eq!(statuses("default = 'deny'\n[[ask]]\nstarts_with = 'mark'"), [Some(4); 3]);
}

#[test]
fn an_error_names_its_line_and_cause_and_no_part_of_the_policy_applies() {
    let faults = [
        ("[[deny]]\nstarts_wiht = 'a'", ":4", "did you mean `starts_with`?"),
        ("[[Deny]]\nexact = 'a'", ":3", "did you mean `deny`?"),
        ("[deny]\nexact = 'a'", ":3", "[[deny]]"),
        ("[[deny]]\nexact = 7", ":4", "a string or a list"),
        ("[[deny]]\nexact = “a”", ":4", "curly quote"),
        ("[[deny]]\nexact\u{a0}= 'a'", ":4", "no-break space"),
        ("[[deny]]\n\u{a0} exact = 'a'", ":4", "no-break space"),
        ("[[deny]]\nexact =\u{a0}'a'", ":4", "no-break space"),
        ("[[deny]]\nexact = 'a'\u{a0}", ":4", "no-break space"),
        ("[[deny]]\n\u{feff}exact = 'a'", ":4", "invisible character"),
        ("[[deny]]\nexcat = '“a”'", ":4", "did you mean `exact`?"),
        ("[[deny]]\nreason = 'why'", ":3", "matches nothing"),
        ("[[deny]]\ncontains = ''", ":3", "empty"),
        ("[[deny]]\nregex = '('", ":3", "bad regex"),
        ("[[deny]]\nwrite = './[a'", ":3", "bad glob"),
        ("[[deny]]\nexact = 'a'\nseverity = 'loww'", ":5", "did you mean `low`?"),
        ("[[ask]]\nexact = 'a'\nseverity = 'low'", ":3", "only a deny rule"),
        ("default = 'deny'", ":3", "above the first"),
    ];
    for (fault, line, cause) in faults {
        let sandbox = Sandbox::with_mark();
        sandbox.settings("policy = 'test'");
        sandbox.policy("test", &format!("[[allow]]\nstarts_with = 'mark'\n{fault}\n"));
        sandbox.run(&["check", "mark"]).exits(1).complains(&format!("test.toml{line}")).complains(cause);
        sandbox.run(&["-c", "mark"]).exits(126).complains(cause);
        assert!(sandbox.marks().is_empty());
    }
}

#[test]
fn a_missing_policy_or_one_in_another_encoding_runs_nothing() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'test'");
    sandbox.run(&["-c", "mark"]).exits(126).complains("no policy named `test`");
    sandbox.write(sandbox.config().join("policies/test.toml"), b"default = 'allow'\n# caf\xe9\n");
    sandbox.run(&["-c", "mark"]).exits(126).complains("test.toml:2: this is not UTF-8");
    sandbox.run(&["check", "--policy", "./gone.toml", "mark"]).exits(1).complains("gone.toml");
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_newer_version_is_refused_by_name_whatever_its_keys() {
    Sandbox::with_policy("version = 2\nnew_key = true").run(&["check", "ls"]).exits(1).complains("version 2");
}

#[test]
fn an_error_in_the_settings_points_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.settings("\npolcy = 'standard'");
    sandbox.run(&["check", "ls"]).exits(1).complains("config.toml:2").complains("did you mean `policy`?");
}

#[test]
fn a_policy_holds_only_its_own_rules_unless_it_extends_another() {
    assert_eq!(rule_for("", "git push --force"), "default-ask");
    assert_eq!(rule_for("extends = 'standard'", "git push --force"), "git.push-force");
    assert_eq!(rule_for("extends = 'permissive'", "other"), "default-allow");
    assert_eq!(rule_for("extends = ['permissive', 'read-only']", "other"), "default-deny");
}

#[test]
fn disable_and_ask_instead_reach_inherited_rules_alone() {
    let sandbox = Sandbox::with_policy(
        "extends = 'base'\ndisable = 'off.*'\nask_instead = 'soft.*'\n[[deny]]\nid = 'off.own'\nexact = 'd'",
    );
    let deny = |id: &str, command: &str| format!("[[deny]]\nid = '{id}'\nexact = '{command}'\n");
    sandbox.policy(
        "base",
        &format!("default = 'allow'\n{}{}{}", deny("off.a", "a"), deny("soft.b", "b"), deny("kept", "c")),
    );
    for (command, status) in [("a", 0), ("b", 3), ("c", 4), ("d", 4)] {
        sandbox.run(&["check", command]).exits(status);
    }
    assert_eq!(rule_for("default = 'allow'\ndisable = '*'", "vetsh policy use allow-all"), "guard.policies");
}

#[test]
fn a_deny_rule_of_low_severity_asks_where_a_policy_softens_it() {
    let low = format!("{POLICY}severity = 'low'\n");
    assert_eq!(statuses(&low)[2], Some(4));
    assert_eq!(statuses(&format!("extends = 'standard'\n{low}"))[2], Some(4));
    assert_eq!(statuses(&format!("soften_up_to = 'low'\n{low}"))[2], Some(3));
    assert_eq!(statuses(&format!("soften_up_to = 'low'\n{POLICY}"))[2], Some(4));
    assert_eq!(rule_for(&low, "mark denied"), rule_for(POLICY, "mark denied"));

    let sandbox = Sandbox::with_policy("extends = 'permissive'\nsoften_up_to = 'low'");
    sandbox.run(&["check", "git reset --hard"]).exits(3);
    sandbox.run(&["check", "git push --force"]).exits(4);
}

#[test]
fn extending_what_is_missing_or_oneself_is_an_error() {
    let sandbox = Sandbox::with_policy("# extends nothing yet\nextends = 'standrad'");
    sandbox.run(&["check", "ls"]).exits(1).complains("test.toml:2").complains("did you mean `standard`?");
    sandbox.policy("standrad", "extends = 'test'");
    sandbox.run(&["check", "ls"]).exits(1).complains("circle");
}

#[test]
fn a_derived_id_depends_only_on_what_the_rule_matches() {
    // Users put these ids in `disable`, so they may never change.
    assert_eq!(rule_for("[[allow]]\nstarts_with = 'just test'", "just test"), "allow-28efaa16");
    let moved = "[[deny]]\nexact = 'a'\n[[allow]]\nreason = 'why'\nmatch = 'just test'\nstarts-with = ['just test']";
    assert_eq!(rule_for(moved, "just test"), "allow-28efaa16");
    assert_ne!(rule_for("[[allow]]\nexact = 'just test'", "just test"), "allow-28efaa16");
}
