//! Each step of the precedence against those after it. The step with a managed layer is in `layers/tests.rs`.

use super::*;
use crate::base::document::Document;

const DENY: &str = "[[deny]]\nid = 'no'\nstarts_with = 'deploy prod'\n";
const ASK: &str = "[[ask]]\nid = 'check'\nstarts_with = 'deploy prod'\n";
const ALLOW: &str = "[[allow]]\nid = 'yes'\nstarts_with = 'deploy'\n";
const ALLOW_ALL: &str = "[[allow]]\nid = 'all'\nall = true\n";
/// Writes a script and runs it, so that the test needs no file.
const IN_SCRIPT: &str = "echo 'deploy prod' >job.sh; sh job.sh";

fn policy(pieces: &[&str]) -> Policy {
    Policy::from_document(Document { name: "test.toml".into(), text: pieces.concat() }).unwrap()
}

fn ruling_in(mode: JudgingMode, pieces: &[&str], command: &str) -> String {
    let (policy, request, site) = (policy(pieces), Request::shell(command), Site::imaginary());
    let ruling = policy.judge_analysis(&policy.analyse(&request, &site), &request, &site, mode).ruling;
    format!("{} {}", ruling.decision, ruling.rule)
}

fn ruling(pieces: &[&str], command: &str) -> String {
    ruling_in(JudgingMode::Direct, pieces, command)
}

#[test]
fn step_1_a_deny_rule_beats_all_else_wherever_it_stands() {
    assert_eq!(ruling(&[ALLOW_ALL, ALLOW, ASK, DENY], "nice deploy prod"), "deny no");
    assert_eq!(ruling(&[DENY, ASK, ALLOW, ALLOW_ALL], "nice deploy prod"), "deny no");
}

#[test]
fn step_2_an_ask_rule_beats_every_allow_and_a_doubt() {
    assert_eq!(ruling(&[ALLOW_ALL, ALLOW, ASK], "nice deploy prod"), "ask check");
    assert_eq!(ruling(&[DENY, "[[ask]]\nid = 'any'\nstarts_with = 'deploy'"], "nice deploy $target"), "ask any");
}

#[test]
fn step_3_an_allow_of_the_whole_request_beats_a_doubt() {
    let exact = "[[allow]]\nid = 'whole'\nexact = ['deploy $target', '$tool x']";
    for command in ["deploy $target", "$tool x"] {
        assert_eq!(ruling(&[DENY, exact], command), "allow whole");
        assert_eq!(ruling(&[DENY, ALLOW_ALL], command), "allow all");
    }
}

#[test]
fn step_4_a_doubt_beats_an_allow_rule_and_the_default() {
    assert_eq!(ruling(&["default = 'allow'\n", DENY, ALLOW], "deploy $target"), "ask computed-word");
    assert_eq!(ruling(&["default = 'allow'\n"], "eval \"$code\""), "ask unknown");
}

#[test]
fn step_5_an_allow_rule_beats_the_default() {
    assert_eq!(ruling(&["default = 'deny'\n", DENY, ALLOW], "deploy staging"), "allow yes");
    let mkdir = "default = 'deny'\n[[allow]]\nid = 'mkdir'\nstarts_with = 'mkdir'";
    assert_eq!(ruling(&[mkdir], "mkdir here"), "allow mkdir");
    assert_eq!(ruling(&[mkdir], "mkdir /srv/elsewhere"), "deny default-deny");
}

#[test]
fn step_6_the_default_decides_the_rest() {
    for default in ["allow", "ask", "deny"] {
        let ruled = ruling(&[&format!("default = '{default}'\n"), DENY, ALLOW], "other");
        assert_eq!(ruled, format!("{default} default-{default}"));
    }
}

#[test]
fn allow_all_and_deny_all_skip_rules_and_doubts() {
    for command in ["deploy prod", "deploy staging", "$tool x", ""] {
        assert_eq!(ruling(&["default = 'allow-all'\n", DENY, ALLOW], command), "allow default-allow");
        assert_eq!(ruling(&["default = 'deny-all'\n", DENY, ALLOW], command), "deny default-deny");
    }
}

#[test]
fn an_unattended_policy_denies_what_asks_and_reports_a_deny_rule_first() {
    assert_eq!(ruling(&["default = 'deny'\n", ASK], "deploy prod"), "deny check");
    let other = "[[deny]]\nid = 'other'\nstarts_with = 'other'";
    assert_eq!(ruling(&["default = 'deny'\n", ASK, other], "deploy prod; unknown; other"), "deny other");
}

#[test]
fn a_script_faces_deny_rules_but_no_ask_rules() {
    assert_eq!(ruling(&["default = 'allow'\n", DENY], IN_SCRIPT), "deny no");
    assert_eq!(ruling(&["default = 'allow'\n", ASK], IN_SCRIPT), "allow default-allow");
}

#[test]
fn a_nested_request_faces_only_deny_rules() {
    assert_eq!(ruling_in(JudgingMode::Nested, &[DENY], "deploy prod"), "deny no");
    for command in ["deploy prod", "deploy $target", "$tool x", "other"] {
        assert_eq!(ruling_in(JudgingMode::Nested, &["default = 'deny'\n", ASK], command), "allow default-allow");
    }
}

#[test]
fn the_analysis_has_the_parts_that_needed_no_ruling() {
    let (policy, request, site) = (policy(&[]), Request::shell("sudo rm -r src"), Site::imaginary());
    let kinds = Vec::from_iter(policy.analyse(&request, &site).parts.iter().map(|part| part.kind()));
    assert_eq!(kinds, ["run", "run", "delete"]);
    assert_eq!(policy.judge(&request, &site).parts.len(), 1);
}

#[test]
fn a_rule_that_names_the_path_is_reported_before_one_for_a_place_inside() {
    assert_eq!(ruling(&["extends = 'standard'"], "rm -rf /"), "deny files.delete-root");
    assert_eq!(ruling(&["extends = 'standard'"], "rm -rf ~"), "deny files.delete-home");
    let inside = "[[deny]]\nid = 'inside'\ndelete = './a/b'\n";
    assert_eq!(ruling(&[inside, "[[ask]]\nid = 'named'\ndelete = './a'"], "rm -r a"), "deny inside");
}

#[test]
fn under_a_deny_default_an_ask_rule_is_still_the_one_reported() {
    assert_eq!(ruling(&["default = 'deny'\n", ASK], "other; deploy prod"), "deny check");
}
