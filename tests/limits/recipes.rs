//! Tasks whose files are too large, too many or too deep.

use super::*;

#[test]
fn recipes_past_a_limit_name_it_and_are_never_allowed() {
    let sandbox = Sandbox::new();
    let doubling = |line: &str| {
        (0..60).map(|at| line.replace('№', &at.to_string()).replace('§', &(at + 1).to_string())).collect::<String>()
    };
    for (runner, file, text) in [
        ("make", "Makefile", grown("‹# a comment of some length\n›all: ; ls", 60_000)),
        ("make", "Makefile", format!("{}all: ; ls $(v0)", doubling("v№ = $(v§) $(v§)\n"))),
        ("make", "Makefile", grown("all: ; ls ‹$(›a‹)›", 5_000)),
        ("just", "justfile", format!("{}v60 := \"a\"\nall:\n ls", doubling("v№ := v§ + v§\n"))),
        ("just", "justfile", grown("v := ‹(›a‹)›\nall:\n ls", 5_000)),
        ("task", "Taskfile.yml", grown("tasks: ‹[›‹]›", 150)),
        ("npm test", "package.json", grown("{\"a\": ‹[›‹]›}", 5_000)),
        (
            "npm run s0",
            "package.json",
            format!("{{\"scripts\": {{{}\"a\": \"\"}}}}", doubling("\"s№\": \"npm run s§; npm run s§\", ")),
        ),
    ] {
        let verdict = capped_verdict(&sandbox, "permissive", &format!("cat >{file} <<'E'\n{text}\nE\n{runner}"));
        assert!(verdict["decision"] == "ask" && names_a_limit(&verdict), "{file}: {}", verdict["reason"]);
    }
}

#[test]
fn a_file_of_recipes_is_read_up_to_a_mebibyte() {
    for (command, file, start, blank) in [
        ("npm test", "package.json", r#"{"scripts": {"test": "git push -f"}}"#, " "),
        ("deno task test", "deno.json", r#"{"tasks": {"test": "git push -f"}}"#, " "),
        ("composer test", "composer.json", r#"{"scripts": {"test": "git push -f"}}"#, " "),
        ("make test", "Makefile", "test: ; git push -f\n", "#"),
        ("just test", "justfile", "test:\n  git push -f\n", "#"),
        ("task test", "Taskfile.yml", "tasks: { test: git push -f }\n", "#"),
        ("mise run test", "mise.toml", "tasks.test = 'git push -f'\n", "#"),
        ("poe test", "pyproject.toml", "tool.poe.tasks.test = 'git push -f'\n", "#"),
    ] {
        let sandbox = Sandbox::new();
        let verdict = |size: usize| {
            sandbox.write(file, format!("{start}{}", blank.repeat(size - start.len())));
            capped_verdict(&sandbox, "permissive", command)
        };
        assert_eq!(verdict(1 << 20)["decision"], "deny", "{file}");
        assert_is_past(&verdict((1 << 20) + 1), "1048576 bytes in a file of recipes");
    }
}

#[test]
fn a_monorepo_is_read_up_to_two_thousand_files() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{"workspaces": ["packages/*"]}"#);
    let add = |name: &str, code: &str| {
        sandbox.write(format!("packages/{name}/package.json"), json!({ "scripts": { "build": code } }).to_string());
    };
    (0..1998).for_each(|number| add(&number.to_string(), "tsc"));
    add("last", "git push -f");
    assert_eq!(capped_verdict(&sandbox, "permissive", "pnpm -r build")["decision"], "deny");
    add("another", "tsc");
    assert_is_past(&capped_verdict(&sandbox, "permissive", "pnpm -r build"), "2000 files of recipes");
}

#[test]
fn a_pattern_includes_up_to_a_thousand_makefiles() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", "include parts/*.mk\n");
    (0..999).for_each(|number| drop(sandbox.write(format!("parts/{number}.mk"), "")));
    sandbox.write("parts/last.mk", "test: ; git push -f\n");
    assert_eq!(capped_verdict(&sandbox, "permissive", "make test")["decision"], "deny");
    sandbox.write("parts/another.mk", "");
    assert_is_past(&capped_verdict(&sandbox, "permissive", "make test"), "1000 files for one pattern");
}

#[test]
fn a_glob_of_members_with_endless_alternatives_is_past_a_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", json!({ "workspaces": ["{,}".repeat(100)] }).to_string());
    assert!(names_a_limit(&capped_verdict(&sandbox, "permissive", "pnpm -r build")));
}

#[test]
fn a_file_that_does_not_parse_is_named_with_its_line() {
    for (command, file, text) in [
        ("npm run reset", "package.json", "{\n\"scripts\": {\n<<<<<<< HEAD\n"),
        ("task reset", "Taskfile.yml", "tasks:\n  reset:\n\tcmds: [ls]\n"),
        ("mise run reset", "mise.toml", "[tasks]\n\nreset =\u{a0}'ls'\n"),
        ("just reset", "justfile", "a:\n  ls\n```\n"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        sandbox.run(&["check", command]).prints(&format!("({file}:3 does not parse)"));
    }
}
