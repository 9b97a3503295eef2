//! How defaults, rules and settings choose the level, and a vetsh within a confined command.

use super::common::VETSH;
use super::*;

#[test]
fn described_programs_run_unconfined_and_the_project_s_script_does_not() {
    let Some(sandbox) = home() else { return };
    sandbox.run(&["-c", "ls | wc -l"]).passes();
    assert_eq!(sandbox.level(), "none");
    sandbox.write("scripts/test.sh", "a=letter; rm \"$(printenv HOME)/Documents/$a\"\n");
    sandbox.run(&["-c", "bash scripts/test.sh"]).is_stopped_by("");
    assert!(sandbox.exists(LETTER));
}

#[test]
fn under_an_allow_default_only_the_deny_packs_reach_inside_code() {
    for sandbox in both_homes() {
        sandbox.policy("test", "extends = ['permissive']\ndefault = 'allow'");
        sandbox.announcer("terraform");
        let mut bystander = sandbox.bystander();
        sandbox.work(&format!("echo 1 >~/Documents/new && cat .env && kill {}", id_of(&mut bystander))).passes();
        for code in ["terraform destroy", "cat ~/.ssh/id_ed25519", "ln ~/.ssh/id_ed25519 key", "echo x >>~/.bashrc"] {
            assert_eq!(sandbox.work(code).fails().stdout, "", "{code}");
        }
    }
}

#[test]
fn a_part_that_only_a_user_s_rule_allows_is_free_beside_a_confined_one() {
    for sandbox in both_homes() {
        sandbox.rules("[[allow]]\ncommand = 'loose'");
        sandbox.runner("loose", "FREE");
        let free = "cat ~/.ssh/id_ed25519 >~/Documents/copy";
        for confined in ["work", "sealed"] {
            let mut shell =
                sandbox.shell(&format!("loose && {confined}"), "cat ~/.ssh/id_ed25519; echo >~/Documents/copy");
            assert_eq!(shell.env("FREE", free).ran().is_stopped_by("outside-workspace").stdout, "");
            assert_eq!(sandbox.read("../Documents/copy"), ORIGINAL);
        }
    }
}

#[test]
fn a_user_s_rule_can_free_a_task_and_the_settings_can_free_all() {
    let Some(sandbox) = home() else { return };
    sandbox.rules("[[allow]]\ncommand = 'work deploy'\nconfine = 'none'");
    sandbox.shell("work deploy", "cat ~/.ssh/id_ed25519").ran().passes();
    sandbox.shell("work test", "cat ~/.ssh/id_ed25519").ran().fails();
    sandbox.settings("confinement = 'off'");
    sandbox.work("cat ~/.ssh/id_ed25519").passes();
    sandbox.sealed(":").is_refused();
}

#[test]
fn a_nested_vetsh_runs_under_the_outer_terms_with_no_note() {
    for sandbox in both_homes() {
        for settings in ["", "log.required = true"] {
            sandbox.settings(settings);
            sandbox.write("notes", ORIGINAL);
            sandbox.work(&format!("'{VETSH}' -c 'echo new >notes; echo nested'")).passes().prints("nested");
            sandbox.run(&["undo", "--yes"]).exits(0);
            assert_eq!(sandbox.read("notes"), ORIGINAL);
            sandbox.work(&format!("CODE='rm ~/Documents/letter' '{VETSH}' -c work")).is_stopped_by("");
            assert!(sandbox.exists(LETTER));
        }
    }
}
