//! The built-in rules against their own examples, and against the commands in `corpus/`.

mod common;

use common::{Ran, Run, Sandbox};

#[track_caller]
fn assert_some_passed_and_none_failed(ran: &Ran) {
    ran.exits(0).prints(" passed, 0 failed");
    assert!(!ran.stdout.lines().any(|line| line.starts_with("0 passed")), "{ran:#?}");
}

#[test]
fn every_built_in_rule_matches_its_examples_and_no_counterexample() {
    assert_some_passed_and_none_failed(&Sandbox::new().run(&["test", "--built-in"]));
}

#[test]
fn every_case_in_the_corpus_gets_its_verdict() {
    let corpus = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")).unwrap();
    let files: Vec<_> = corpus.map(|entry| entry.unwrap().path()).collect();
    assert_some_passed_and_none_failed(&Sandbox::new().vetsh(&["test"]).args(files).ran());
}

#[test]
fn a_file_without_cases_fails() {
    let sandbox = Sandbox::new();
    for text in ["cases = []", "version = 1", "version = 1\ncases = []", "# [[cases]]"] {
        sandbox.write("cases.toml", text);
        sandbox.run(&["test", "cases.toml"]).exits(1).complains("nothing to test");
    }
}
