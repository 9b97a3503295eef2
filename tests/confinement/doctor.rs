//! `vetsh doctor` says what holds, by trying.

use super::common::confining::ABI_CAP;
use super::fallback::under_another_listener;
use super::*;

/// The lines of the section on confinement that have this label.
fn findings<'a>(report: &'a Ran, label: &str) -> Vec<&'a str> {
    let section = report.stdout.lines().skip_while(|line| *line != "Confinement").skip(1);
    section.map_while(|line| line.strip_prefix("  ")).filter(|line| line.starts_with(label)).collect()
}

#[test]
fn it_proves_each_protection_and_leaves_nothing_behind() {
    for sandbox in both_homes() {
        let files = || walkdir::WalkDir::new(&sandbox.home).into_iter().count();
        let before = files();
        let report = sandbox.run(&["doctor"]);
        assert_eq!([findings(&report, "ok").len(), findings(&report, "").len()], [9, 9], "{report:#?}");
        assert_eq!(files(), before);
    }
}

#[test]
fn it_says_what_is_lacking_and_what_follows() {
    let Some(sandbox) = home_outside_temp() else { return };
    let report = sandbox.vetsh(&["doctor"]).env(ABI_CAP, "0").ran();
    report.prints("Landlock is missing").prints("nothing can be sealed");
    assert_eq!(findings(&report, "ok").len(), 6, "{report:#?}");

    let report = under_another_listener(&sandbox, "doctor", "").ran();
    report.prints("there can be no supervisor").prints("does not hold here: code cannot plant a git hook");
    assert_eq!([findings(&report, "ok").len(), findings(&report, "problem").len()], [2, 0], "{report:#?}");

    let report = under_another_listener(&sandbox, "doctor", "").env(ABI_CAP, "0").ran();
    assert!(findings(report.prints("nothing is confined"), "ok").is_empty());
}

#[test]
fn it_says_which_hooks_do_not_confine_and_when_confinement_is_off() {
    let sandbox = Sandbox::new();
    sandbox.settings("confinement = 'off'");
    sandbox.run(&["setup", "claude", "--mode", "hook"]).exits(0);
    let report = sandbox.run(&["doctor"]);
    report.exits(0).prints("turned off in the settings");
    assert!(!report.stdout.contains("does not confine"), "{}", report.stdout);
    sandbox.run(&["setup", "codex"]).exits(0);
    sandbox.run(&["doctor"]).prints("this hook does not confine");
}
