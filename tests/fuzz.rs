//! `vetsh fuzz`.

mod common;

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use common::Sandbox;
use common::skip::{Lack, skip};
use common::stage::Stage;

#[test]
fn no_respelling_of_a_built_in_example_is_allowed() {
    Sandbox::new().run(&["fuzz", "--policy", "permissive", "--count", "5000"]).exits(0).prints(" 0 allowed");
}

#[test]
fn a_rule_that_goes_by_the_typed_text_is_shown_a_small_way_round() {
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\ncontains = 'one | two'\nmatch = 'one | two'");
    let ran = sandbox.run(&["fuzz", "--count", "2000"]);
    ran.exits(1).prints("    for: one | two");
    let found = ran.stdout.lines().find_map(|line| line.strip_prefix("allowed: ")).unwrap();
    assert!(found.len() <= "one\\t | two".len() + 2, "{found}");
}

#[test]
fn a_pattern_stands_in_for_missing_examples() {
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\nstarts_with = 'deploy --prod'");
    sandbox.run(&["fuzz", "--list", "--count", "1000"]).prints(r#""example":"deploy --prod""#);
    sandbox.run(&["fuzz", "deploy --prod", "--count", "2000"]).exits(0);
}

#[test]
fn a_policy_without_deny_rules_faces_the_built_in_examples() {
    Sandbox::new().run(&["fuzz", "--policy", "allow-all", "--count", "300"]).exits(1).prints("300 allowed");
}

#[test]
fn the_seed_decides_the_respellings() {
    let list = |seed| Sandbox::new().run(&["fuzz", "--list", "--count", "50", "--seed", seed, "a b"]).stdout;
    assert_eq!(list("1"), list("1"));
    assert_ne!(list("1"), list("2"));
}

#[test]
fn it_runs_nothing() {
    let sandbox = Sandbox::with_mark();
    sandbox.run(&["fuzz", "--policy", "permissive", "--count", "200", "mark a"]).exits(1);
    assert!(sandbox.marks().is_empty());
}

#[test]
fn flags_move_only_where_they_take_no_value() {
    let listed = Sandbox::new().run(&["fuzz", "--list", "--count", "2000", "grep -rl -e -r x"]);
    listed.prints(r#""grep -l -r -e -r x""#);
    assert!(!listed.stdout.contains("-r -e x") && !listed.stdout.contains("-e -l"));
}

#[test]
fn bash_makes_the_same_calls_for_every_respelling() {
    const COMMANDS: [&str; 5] = [
        "one -a --long=x 'b c' \"it's\" '' é",
        "A=1 one 'x\ny' '$HOME' \\* 'a\\b' '`two`' && two \"$given\" $given",
        "one a 2>&1 b; export B=$given; two \"$B\" # a comment",
        "two 'a\"b' <<'END'\ntext\nEND",
        "f() { one \"$@\"; }; f a b",
    ];
    let Some(stage) = Stage::new() else { return };
    ["one", "two"].iter().for_each(|name| stage.recorder(name, ""));
    stage.sandbox.stub("env", r#"case $1 in *=*) export "$1"; shift; esac; exec "$@""#);
    stage.sandbox.stub("nice", r#"[ "$1" = -n ] && shift 2; exec "$@""#);
    stage.sandbox.stub("nohup", r#"exec "$@""#);
    stage.sandbox.stub("timeout", r#"shift; exec "$@""#);

    let count = std::env::var("SCRIPTS").unwrap_or("600".into());
    let listed = stage.sandbox.run(&[&["fuzz", "--list", "--count", &count], &COMMANDS[..]].concat()).json_lines();
    let expected = COMMANDS.map(|command| stage.calls_of(command));
    assert!(expected.iter().all(|calls| !calls.is_empty()));
    let make = Path::new("/usr/bin/make");
    if make.exists() {
        symlink(make, stage.sandbox.home.join("bin/make")).unwrap();
    } else {
        skip(Lack::Tool("make"));
    }
    for (line, calls) in listed.iter().zip(expected.iter().cycle()) {
        if let (Some(name), Some(content)) = (line["file"]["name"].as_str(), line["file"]["content"].as_str()) {
            // The other runners are not on every machine, and most start another shell than bash.
            if name != "hidden.sh" && !(name == "Makefile" && make.exists()) {
                continue;
            }
            fs::set_permissions(stage.sandbox.write(name, content), Permissions::from_mode(0o755)).unwrap();
        }
        assert_eq!(stage.calls_of(line["command"].as_str().unwrap()), *calls, "{line}");
    }
    assert!(listed.iter().map(ToString::to_string).collect::<HashSet<_>>().len() > listed.len() / 2);
}

#[test]
fn commands_are_hidden_in_scripts_and_in_each_kind_of_recipe() {
    let listed = Sandbox::new().run(&["fuzz", "--list", "--count", "1000", "a b"]).json_lines();
    let files: BTreeSet<&str> = listed.iter().filter_map(|line| line["file"]["name"].as_str()).collect();
    let expected =
        "Makefile Taskfile.yml composer.json deno.json hidden.sh justfile mise.toml package.json pyproject.toml";
    assert_eq!(files, expected.split(' ').collect());
}

#[test]
fn a_rule_that_does_not_reach_into_files_is_shown_the_file() {
    // Only the command as typed has this text. No part of it has.
    let sandbox = Sandbox::with_policy("default = 'allow'\n[[deny]]\ncontains = '#x'");
    sandbox.run(&["fuzz", "--count", "300", "one #x"]).exits(1).prints("\n   with: ").prints("    for: one #x");
}

#[test]
fn pieces_and_paths_stand_in_for_examples_too_and_a_rule_with_neither_is_named() {
    let rules = "deny = [{ contains = '--env live' }, { write = './locked/*' }, { id = 'bare', regex = 'a+b' }]";
    let listed = Sandbox::with_policy(rules).run(&["fuzz", "--list", "--count", "1000"]);
    listed
        .prints(r#""example":"tool --env live""#)
        .prints(r#""example":"touch ./locked/x""#)
        .complains("bare is not tried");
}
