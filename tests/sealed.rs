//! What passes because it is sealed: that it works when it runs, and how `check`, `rule add` and `replay` treat it.
#![cfg(test)]

mod common;

use common::skip::{Lack, skip};
use common::{Run, Sandbox};
use serde_json::{Value, json};

/// The rules of `allow/work/` that name no level. They start none of the project's code, or leave that to a daemon or to
/// the shell itself. A new rule either has `confine = "work"` or is added here.
const WITHOUT_LEVEL: &str = "simulator throwaway-database workspace-database test-database create remove-files \
    remove-generated remove-restorable remove-paired-output permissions archives mirror rewrite convert git-stage git-remove \
    git-unstage git-switch git-checkout git-checkout-version git-take-side git-discard-restorable git-branch git-tag git-stash \
    git-fetch-branch git-checkouts git-copy git-identity ci-artifacts jujutsu bundle-path container-build compose compose-test \
    compose-scratch-project toolchain-profile toolchain own-jobs";

fn checked(sandbox: &Sandbox, options: &[&str], command: &str) -> Value {
    sandbox.vetsh(&["check", "--json"]).args(options).arg(command).ran().json_lines().remove(0)
}

/// `None` where nothing can be sealed.
fn sealing() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    if checked(&sandbox, &[], "kill 4242")["confinement"] == "sealed" {
        return Some(sandbox);
    }
    skip(Lack::KernelFeature("Landlock and seccomp listeners"));
    None
}

#[test]
fn every_built_in_allow_on_commands_has_the_level_of_its_kind() {
    for (folder, level) in [("read", None), ("work", Some("work")), ("sealed", Some("sealed"))] {
        for file in std::fs::read_dir(format!("{}/rules/allow/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let pack: toml::Table = std::fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap();
            for rule in pack.get("allow").and_then(toml::Value::as_array).into_iter().flatten() {
                let id = rule["id"].as_str().unwrap();
                let is_on_commands = ["read", "write", "delete", "tool"].iter().all(|key| rule.get(key).is_none());
                let is_listed = WITHOUT_LEVEL.split_whitespace().any(|name| id.strip_prefix("work.") == Some(name));
                let expected = level.filter(|_| is_on_commands && !is_listed);
                assert_eq!(rule.get("confine").and_then(toml::Value::as_str), expected, "{id}");
            }
        }
    }
}

#[test]
fn a_computed_word_is_judged_once_it_is_known() {
    let Some(sandbox) = sealing() else { return };
    sandbox.write("notes", "plain\n");
    sandbox.write(".env", "hidden\n");
    for reader in [r#"cat "$f""#, r#"sed -n 1p $f"#, r#"echo "$(< "$f")""#, r#"echo "$f" | xargs cat"#] {
        let read = |name: &str| sandbox.vetsh(&["-c", reader]).env("f", name).ran();
        read("notes").exits(0).prints("plain");
        assert!(!read(".env").complains("secrets.env-file").stdout.contains("hidden"), "{reader}");
    }
    let outside = sandbox.write(sandbox.home.join("letter"), "kept");
    for change in [r#"echo x > "$f""#, r#"rm "$f""#] {
        sandbox.vetsh(&["-c", change]).env("f", &outside).ran().complains("vetsh: stopped");
        assert_eq!(sandbox.read(&outside), "kept");
    }
}

#[test]
fn an_interpreter_that_is_a_script_of_another_stays_sealed() {
    let Some(sandbox) = sealing() else { return };
    sandbox.write(".env", "hidden\n");
    let body = "#!/usr/bin/env bash\nread -r line < .env; echo \"ran $line\"\n";
    std::fs::copy(sandbox.stub("executable", ""), sandbox.write("node_modules/.bin/tsx", "")).unwrap();
    sandbox.write("node_modules/.bin/tsx", body);
    let ran = sandbox.run(&["-c", "node_modules/.bin/tsx -e 1"]);
    assert!(!ran.prints("ran").stdout.contains("hidden"), "{ran:#?}");
}

#[test]
fn a_person_is_shown_the_code_that_an_approval_would_unseal() {
    let Some(sandbox) = sealing() else { return };
    let verdict = checked(&sandbox, &[], "python3 -c 1 && git push");
    assert_eq!([&verdict["rule"], &verdict["confinement"]], ["default-ask", "none"]);
    assert_eq!([&verdict["parts"][0]["decision"], &verdict["parts"][0]["rule"]], ["ask", "unsealed"]);
    let verdict = checked(&sandbox, &[], "# vetsh-needs: network\npython3 -c 1");
    assert_eq!(
        [&verdict["decision"], &verdict["confinement"], &verdict["parts"][0]["decision"]],
        ["ask", "sealed", "allow"]
    );
}

#[test]
fn a_need_waits_for_a_person_who_sees_its_line() {
    for line in ["unconfined", "network", "write ~/.app", "run unknown-tool now"] {
        let sandbox = Sandbox::new();
        let ran = sandbox.run(&["-c", &format!("# vetsh-needs: {line}\necho ran")]);
        assert!(!ran.status.success() && ran.stdout.is_empty(), "{ran:#?}");
        let waiting = sandbox.run(&["pending", "--json"]);
        waiting.prints(&format!("# vetsh-needs: {line}"));
        let offers_rule = waiting.stdout.contains("[[allow]]");
        assert_eq!(offers_rule, line.contains(' '), "{waiting:#?}");
    }
}

#[test]
fn a_bad_need_says_what_is_wrong() {
    let faults =
        [("everything", "a need is `write PATH`"), ("read $x", "one plain path"), ("run a | b", "one program")];
    for (line, fault) in faults {
        Sandbox::new().run(&["check", &format!("# vetsh-needs: {line}\nls")]).exits(3).prints("bad-need").prints(fault);
    }
}

#[test]
fn the_profile_is_shown_and_nothing_is_made() {
    let Some(sandbox) = sealing() else { return };
    let key = sandbox.write(sandbox.home.join(".aws/credentials"), "");
    let profile = &checked(&sandbox, &["--profile"], "python3 -c 1")["profile"];
    assert!(profile["writable"].as_array().unwrap().contains(&json!(sandbox.project)), "{profile}");
    assert!(
        profile["hidden"].as_array().unwrap().iter().any(|place| key.starts_with(place.as_str().unwrap())),
        "{profile}"
    );
    assert_eq!(profile["network"], "own");
    assert_eq!(checked(&sandbox, &["--profile"], "ls").get("profile"), Some(&Value::Null));
    sandbox.run(&["check", "--profile", "make"]).exits(0).prints("confinement: work\n  network   any\n  writable");
    assert_eq!(std::fs::read_dir(&sandbox.home).unwrap().count(), 2);
}

#[test]
fn a_rule_is_added_with_its_level() {
    let Some(sandbox) = sealing() else { return };
    sandbox.run(&["rule", "add", "allow", "--starts-with", "wary-tool", "--confine", "sealed"]).exits(0);
    assert_eq!(checked(&sandbox, &[], "wary-tool x")["confinement"], "sealed");
    sandbox.run(&["rule", "add", "deny", "--starts-with", "x", "--confine", "work"]).exits(1).complains("allow rule");
}

#[test]
fn a_logged_request_is_replayed_as_the_wrapper_would_judge_it() {
    let Some(sandbox) = sealing() else { return };
    sandbox.write("notes", "");
    sandbox.vetsh(&["-c", r#"cat "$f""#]).env("f", "notes").ran().exits(0);
    assert_eq!(sandbox.run(&["replay", "--json"]).json_lines()[0]["decision"], "allow");
    sandbox.settings("confinement = 'off'");
    assert_eq!(sandbox.run(&["replay", "--json"]).json_lines()[0]["decision"], "ask");
}

#[test]
fn a_case_fails_at_another_level() {
    let sandbox = Sandbox::new();
    sandbox.write("cases.toml", "[[cases]]\ncan_confine = true\nsealed = 'make'");
    let ran = sandbox.run(&["test", "cases.toml"]);
    assert!((ran.exits(1).stdout.clone() + &ran.stderr).contains("expected the level sealed, got work"), "{ran:#?}");
    sandbox.write("cases.toml", "[[cases]]\nwork = 'make'");
    sandbox.run(&["test", "cases.toml"]).exits(1).complains("can_confine");
}
