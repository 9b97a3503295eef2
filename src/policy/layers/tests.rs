//! The managed layer, on scratch files: its real path cannot be moved.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use nix::unistd::getuid;
use tempfile::TempDir;

use super::*;
use crate::model::request::Request;
use crate::policy::JudgingMode;

const MANAGED: &str =
    "[[deny]]\nid = 'org.deploy'\nstarts_with = 'deploy prod'\n[[ask]]\nid = 'org.tell'\nexact = 'tell all'";

fn document(text: &str) -> Document {
    Document { name: "test.toml".into(), text: text.into() }
}

fn layered(user: &str, managed: &str) -> Policy {
    Policy::from_document(document(user)).unwrap().with_managed(document(managed)).unwrap()
}

fn ruling(policy: &Policy, command: &str) -> String {
    let ruling = policy.judge(&Request::shell(command), &Site::imaginary()).ruling;
    format!("{} {}", ruling.decision, ruling.rule)
}

#[test]
fn nothing_in_a_users_policy_lifts_a_managed_rule() {
    let attempts = [
        "default = 'allow-all'",
        "extends = 'allow-all'",
        "disable = '*'\nask_instead = '*'\nsoften_up_to = 'high'",
        "[[allow]]\nall = true",
        "[[allow]]\nexact = ['deploy prod', 'tell all', 'nice deploy prod']",
        "default = 'allow'\n[[program]]\nname = 'nice'",
        "default = 'allow-all'\n[[program]]\nname = 'harmless'\naliases = ['deploy', 'tell', 'nice']",
    ];
    for user in attempts {
        let policy = layered(user, MANAGED);
        assert_eq!(ruling(&policy, "deploy prod"), "deny org.deploy", "{user}");
        assert_eq!(ruling(&policy, "nice deploy prod"), "deny org.deploy", "{user}");
        assert_eq!(ruling(&policy, "nice tell all"), "ask org.tell", "{user}");
        let (request, site) = (Request::shell("nice deploy prod"), Site::imaginary());
        let nested = policy.judge_analysis(&policy.analyse(&request, &site), &request, &site, JudgingMode::Nested);
        assert_eq!(nested.decision(), Decision::Deny, "{user}");
    }
}

#[test]
fn a_users_description_of_a_tool_hides_no_file_from_a_managed_rule() {
    let policy = layered("default = 'allow'\n[[tool]]\nname = 'Write'", "[[deny]]\nid = 'org.file'\nwrite = './a'");
    let request = Request { tool: "Write".into(), server: None, arguments: serde_json::json!({"path": "a"}) };
    assert_eq!(policy.judge(&request, &Site::imaginary()).ruling.rule, "org.file");
}

#[test]
fn what_could_hide_a_managed_rule_asks_even_under_allow_all() {
    let policy = layered("default = 'allow-all'", MANAGED);
    assert!(ruling(&policy, "$(cat name) prod").starts_with("ask"));
    assert_eq!(ruling(&policy, "deploy staging"), "allow default-allow");
}

#[test]
fn a_managed_ask_is_a_refusal_where_nobody_is_asked() {
    let policy = layered("default = 'deny'\n[[allow]]\nall = true\n[[program]]\nname = 'nice'", MANAGED);
    assert_eq!(ruling(&policy, "nice tell all"), "deny org.tell");
}

#[test]
fn the_stricter_of_the_two_defaults_holds() {
    assert_eq!(ruling(&layered("default = 'allow-all'", "default = 'ask'"), "other"), "ask default-ask");
    assert_eq!(ruling(&layered("default = 'deny'", "default = 'allow'"), "other"), "deny default-deny");
}

#[test]
fn extending_a_built_in_policy_binds_its_deny_rules_and_allows_nothing() {
    assert!(ruling(&layered("default = 'allow-all'", "extends = 'standard'"), "git push -f").starts_with("deny git."));
    assert_eq!(ruling(&layered("extends = 'read-only'", "extends = 'standard'"), "cargo build"), "deny default-deny");
}

#[test]
fn the_managed_file_is_part_of_the_revision() {
    assert_ne!(layered("", MANAGED).revision(), layered("", &MANAGED.replace("prod", "live")).revision());
}

fn scratch(file_mode: u32, folder_mode: u32) -> (TempDir, PathBuf) {
    let root = TempDir::new().unwrap();
    let (folder, file) = (root.path().join("vetsh"), root.path().join("vetsh/policy.toml"));
    fs::create_dir(&folder).unwrap();
    fs::write(&file, MANAGED).unwrap();
    for (path, mode) in [(root.path(), 0o755), (&folder, folder_mode), (&file, file_mode)] {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
    (root, file)
}

fn refusal(path: &Path, owner: u32) -> String {
    format!("{:#}", managed::read(path, owner).unwrap_err())
}

#[test]
fn a_managed_file_that_is_its_owners_alone_is_read_and_an_absent_one_is_no_error() {
    let (root, file) = scratch(0o644, 0o755);
    assert_eq!(managed::read(&file, getuid().as_raw()).unwrap().unwrap().text, MANAGED);
    assert!(managed::read(&root.path().join("other/policy.toml"), managed::ROOT).unwrap().is_none());
}

#[test]
fn a_managed_file_that_others_could_change_is_an_error() {
    for (file_mode, folder_mode) in [(0o664, 0o755), (0o646, 0o755), (0o644, 0o775), (0o644, 0o757)] {
        let (_root, file) = scratch(file_mode, folder_mode);
        assert!(refusal(&file, getuid().as_raw()).contains("others than root can write"));
    }
}

#[test]
fn a_managed_file_of_another_user_is_an_error() {
    let (_root, file) = scratch(0o644, 0o755);
    if getuid().is_root() {
        std::os::unix::fs::chown(&file, Some(1), None).unwrap();
    }
    assert!(refusal(&file, managed::ROOT).contains("does not belong to root"));
}

#[test]
fn a_link_is_judged_by_where_it_leads_and_must_lead_somewhere() {
    let ((root, _), (_other, open)) = (scratch(0o644, 0o755), scratch(0o644, 0o777));
    let (link, dangling) = (root.path().join("link.toml"), root.path().join("dangling.toml"));
    symlink(open, &link).unwrap();
    symlink("nowhere", &dangling).unwrap();
    assert!(refusal(&link, getuid().as_raw()).contains("others than root can write"));
    assert!(refusal(&dangling, getuid().as_raw()).contains("cannot use the managed policy"));
}
