//! Requests that would destroy more than undo can save.

use std::fs;

use super::*;

fn permissive() -> Sandbox {
    Sandbox::with_policy("extends = 'standard'\ndefault = 'allow'")
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: &str, limit: &str) {
    sandbox.run(&["-c", command]).exits(126).complains("cannot-save").complains(limit);
}

#[test]
fn one_request_may_take_half_of_the_store() {
    let sandbox = permissive();
    sandbox.settings("undo.max_bytes = 200000");
    for name in ["a", "b"] {
        sandbox.write(name, name.repeat(60_000));
    }
    assert_refused(&sandbox, "rm a b", "past the limit for one request, half of `undo.max_bytes`");
    assert!(sandbox.exists("a") && sandbox.exists("b"));
    sandbox.run(&["-c", "rm a"]).exits(0);
}

#[test]
fn a_computed_path_may_be_two_thousand_files_or_32_mebibytes() {
    const COMMAND: &str = r#": >"notes/new$SUFFIX""#;
    let sandbox = Sandbox::with_policy("extends = 'standard'\n[[allow]]\nall = true");
    (0..2000).for_each(|number| drop(sandbox.write(format!("notes/new{number}"), "")));
    sandbox.run(&["-c", COMMAND]).exits(0);
    assert_refused(&sandbox, COMMAND, "past vetsh's limit of 2000 files");

    fs::remove_dir_all(sandbox.project.join("notes")).unwrap();
    fs::File::create(sandbox.write("notes/new-and-large", "")).unwrap().set_len((32 << 20) + 1).unwrap();
    assert_refused(&sandbox, COMMAND, "past vetsh's limit of 33554432 bytes");
}

#[test]
fn a_search_looks_through_a_quarter_of_a_million_files() {
    let sandbox = permissive();
    for folder in 0..250 {
        // Links are far quicker to make than files.
        let first = sandbox.write(format!("data/{folder}/first.old"), "");
        (1..1000).for_each(|number| fs::hard_link(&first, first.with_file_name(number.to_string())).unwrap());
    }
    assert_refused(&sandbox, "find data -name '*.old' -delete", "past vetsh's limit of 250000 files and folders");
    assert!(sandbox.exists("data/0/first.old"));
}
