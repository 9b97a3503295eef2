//! `vetsh rule` on inherited rules, its search, and what it says of a rule that will not do what was expected.
#![allow(clippy::unwrap_used)]

mod common;

use common::{Ran, Run, Sandbox};
use serde_json::json;

fn rule(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.vetsh(&["rule"]).args(shlex::split(arguments).unwrap()).ran()
}

fn text(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.config().join("policies/test.toml"))
}

fn ids(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let rows = rule(sandbox, &format!("list --json {arguments}")).exits(0).json_lines();
    rows.iter().map(|row| row.get("id").unwrap().as_str().unwrap().into()).collect()
}

fn decision(sandbox: &Sandbox, server: &str, tool: &str) -> String {
    let call = json!({"server": server, "tool": tool, "arguments": {}});
    let answer = sandbox.vetsh(&["check", "--batch"]).ran_with_input(call.to_string()).json_lines().remove(0);
    answer.get("decision").unwrap().as_str().unwrap().into()
}

/// Has an agent call a tool, so that the log knows its name.
fn call(sandbox: &Sandbox, tool: &str) {
    let input = json!({"hook_event_name": "PreToolUse", "cwd": sandbox.project, "tool_name": tool, "tool_input": {}});
    sandbox.vetsh(&["hook", "claude"]).ran_with_input(input.to_string());
}

#[test]
fn a_built_in_rule_is_softened_disabled_and_restored_and_stays_in_view() {
    let before = "extends = 'permissive' # why\n\n[[deny]]\nexact = 'a'\n";
    let sandbox = Sandbox::with_policy(before);
    rule(&sandbox, "soften git.push-force").exits(0).prints("will need your approval").prints("vetsh rule restore");
    sandbox.run(&["check", "git push --force"]).exits(3);
    rule(&sandbox, "list").prints("git.push-force").prints("softened");
    rule(&sandbox, "soften git.push-force").exits(1).complains("asks already");

    rule(&sandbox, "disable git.push-force")
        .exits(0)
        .prints("Warning: `git push")
        .prints("run unasked, by the default");
    sandbox.run(&["check", "git push --force"]).exits(0);
    rule(&sandbox, "list").prints("off    git.push-force").prints("disabled");
    assert!(ids(&sandbox, "git.push-force").is_empty());
    assert_eq!(ids(&sandbox, "--changed"), ["git.push-force"]);
    rule(&sandbox, "soften git.push-force").exits(0);
    sandbox.run(&["check", "git push --force"]).exits(3);

    rule(&sandbox, "restore git.push-force").exits(0).prints("will be denied");
    sandbox.run(&["check", "git push --force"]).exits(4);
    assert_eq!(text(&sandbox), before);
    assert_eq!(sandbox.last_event("policy.change")["action"], "rule restore");
    rule(&sandbox, "restore git.push-force").exits(1).complains("neither softened nor disabled");
}

#[test]
fn overrides_keep_the_files_spelling_and_comments() {
    let before = "extends = 'permissive'\nask-instead = [\n  # ours\n  'git.stash-clear',\n]\n";
    let sandbox = Sandbox::with_policy(before);
    rule(&sandbox, "soften git.push-force").exits(0);
    rule(&sandbox, "restore git.push-force").exits(0);
    assert_eq!(text(&sandbox), before);
    rule(&sandbox, "restore git.stash-clear").exits(0);
    assert!(text(&sandbox).contains("# ours"));
}

#[test]
fn disabling_never_deletes_a_rule_of_the_users_own() {
    let frob = "[[allow]]\nstarts_with = 'frob'\n";
    let sandbox = Sandbox::with_policy(&format!("extends = 'base'\n{frob}"));
    sandbox.policy("base", frob);
    let id = ids(&sandbox, "").remove(0);
    rule(&sandbox, &format!("disable {id}")).exits(0).prints("`frob` will run unasked, by the rule");
    assert!(text(&sandbox).contains(frob));
    rule(&sandbox, &format!("restore {id}")).exits(0);
    rule(&sandbox, &format!("remove {id}")).exits(0).prints("`base` has").prints("until you disable it");
    rule(&sandbox, &format!("disable {id} --policy base")).exits(1).complains("not inherited");
}

#[test]
fn the_outcome_is_told_with_the_default_and_the_layers() {
    let sandbox = Sandbox::with_policy("extends = 'read-only'");
    rule(&sandbox, "soften git.push-force").exits(0).prints("will be denied");
    let sandbox = Sandbox::with_policy("extends = 'permissive'");
    sandbox.write(".vetsh.toml", "[[deny]]\nid = 'team'\nstarts_with = 'git'");
    rule(&sandbox, "disable git.push-force").exits(0).prints("will be denied, by the rule team");
}

#[test]
fn what_cannot_be_changed_here_says_why() {
    let sandbox = Sandbox::with_policy("extends = 'base'\ndisable = 'terraform.*'");
    sandbox.policy("base", "extends = 'standard'\ndisable = 'git.stash-clear'\n[[allow]]\nid = 'yes'\nexact = 'a'");
    let before = text(&sandbox);
    for (arguments, cause) in [
        ("soften guard.files", "guards vetsh itself"),
        ("soften yes", "only a deny rule"),
        ("soften git.stash-clear", "a policy that `test` extends"),
        ("restore git.stash-clear", "a policy that `test` extends"),
        ("restore git.switch-force", "`soften_up_to`"),
        ("restore terraform.destroy", "the entry `terraform.*`"),
        ("disable git.push-froce", "did you mean `git.push-force`?"),
    ] {
        rule(&sandbox, arguments).exits(1).complains(cause);
    }
    assert_eq!(text(&sandbox), before);
    rule(&sandbox, "restore 'terraform.*'").exits(0);
    sandbox.run(&["check", "terraform destroy"]).exits(4);
    for verb in ["soften", "disable", "restore"] {
        sandbox.run(&["check", &format!("vetsh rule {verb} a")]).exits(4);
    }
}

#[test]
fn an_ask_rule_that_cannot_ask_says_so() {
    let sandbox = Sandbox::with_policy("extends = 'standard'");
    rule(&sandbox, "add ask --starts-with 'git push --force'")
        .prints("will not ask")
        .prints("rule soften git.push-force");
    assert!(!rule(&sandbox, "add ask --starts-with 'git push'").exits(0).stdout.contains("Warning"));
    rule(&Sandbox::with_policy("default = 'deny'"), "add ask --exact a").prints("nobody is asked");
}

#[test]
fn a_pattern_under_a_wider_switch_says_that_it_changes_nothing() {
    let sandbox = Sandbox::with_policy("extends = 'base'\n[[allow]]\nid = 'whole'\nserver = 'db'\nall = true");
    sandbox.policy("base", "[[allow]]\nid = 'fetch'\ntool = 'WebFetch'\nall = true");
    rule(&sandbox, "add allow --tool WebFetch --starts-with https://a/").prints("changes nothing").prints("disable");
    rule(&sandbox, "add allow --server db --tool query --contains a").prints("changes nothing").prints("whole");
    assert!(!rule(&sandbox, "add allow --server db --contains a").exits(0).stdout.contains("Warning"));
}

#[test]
fn an_allow_is_refused_for_a_tool_that_the_workspace_denies() {
    let sandbox = Sandbox::with_policy("");
    sandbox.write(".vetsh.toml", "[[deny]]\nid = 'no-web'\ntool = 'WebFetch'\nall = true");
    rule(&sandbox, "add allow --tool WebFetch --all").exits(1).complains("no-web in").complains(".vetsh.toml");
    assert_eq!(text(&sandbox), "");
}

#[test]
fn a_server_is_allowed_except_for_one_tool_in_either_order() {
    let (server, tool) = ("add allow --server db --all", "add deny --server db --tool drop --all");
    for order in [[server, tool], [tool, server]] {
        let sandbox = Sandbox::with_policy("");
        for arguments in order {
            rule(&sandbox, arguments).exits(0);
        }
        assert_eq!([decision(&sandbox, "db", "query"), decision(&sandbox, "db", "drop")], ["allow", "deny"]);
        rule(&sandbox, "add allow --server db --tool drop --all").exits(1);
        rule(&sandbox, "add deny --server db --all").exits(1);
        rule(&sandbox, "remove allow --server db --all").prints("Turned off the tool-wide allow for server db");
    }
}

#[test]
fn a_name_that_is_nearly_a_known_one_gets_a_warning() {
    let sandbox = Sandbox::with_policy("");
    rule(&sandbox, "add allow --tool webfetch --all").exits(0).prints("not for `WebFetch`");
    rule(&sandbox, "add deny --tool WebSerach --all").exits(0).prints("did you mean `WebSearch`?");
    call(&sandbox, "mcp__github__get_issue");
    call(&sandbox, "grep");
    rule(&sandbox, "add allow --server GitHub --all").prints("not for `github`");
    rule(&sandbox, "add ask --server github --tool get_isue --all").prints("did you mean `get_issue`?");
    for fine in ["allow --tool WebFetch", "allow --tool grep", "ask --tool read", "ask --server mail --tool send"] {
        assert!(!rule(&sandbox, &format!("add {fine} --all")).exits(0).stdout.contains("Warning"), "{fine}");
    }
}

#[test]
fn rules_are_found_by_a_command_and_by_words() {
    let sandbox = Sandbox::with_policy("extends = 'standard'\n[[deny]]\nid = 'mine'\nregex = '^fr[o0]b'");
    for (search, wanted) in [
        ("git push --force", "git.push-force"),
        ("sudo git -C api push origin -f", "git.push-force"),
        ("force push", "git.push-force"),
        ("PUSH-FOR", "git.push-force"),
        ("frob --now", "mine"),
    ] {
        assert!(ids(&sandbox, &format!("'{search}'")).contains(&wanted.into()), "{search}");
    }
    let home = &sandbox.run(&["check", "--json", "rm -rf ~"]).json_lines()[0]["rule"];
    let found = ids(&sandbox, "'rm -rf'");
    assert!(found.iter().any(|id| home == id) && !found.iter().any(|id| id.starts_with("terraform.")), "{found:?}");
    rule(&sandbox, "list 'zzz qqq'").prints("No such rule");
}

#[test]
fn a_rule_for_one_project_says_so_first() {
    let sandbox = Sandbox::with_policy("");
    rule(&sandbox, &format!("add allow --here --exact {}", "a".repeat(200))).exits(0);
    rule(&sandbox, "list").prints("workspace \"~/project\"; exact");
}

#[test]
fn a_pattern_that_only_names_a_header_is_shown_as_it_is() {
    let sandbox =
        Sandbox::with_policy("[[deny]]\ncontains = ['Authorization: Bearer', 'Authorization: Bearer abc.def']");
    rule(&sandbox, "list").prints(r#""Authorization: Bearer", "Authorization: Bearer [redacted]""#);
}

#[test]
fn a_policys_name_is_measured_in_letters_and_allowing_everything_is_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.run(&["policy", "new", &"規".repeat(64)]).exits(0).prints("vetsh policy use");
    sandbox.run(&["policy", "new", &"規".repeat(65)]).exits(1).complains("up to 64 letters");
    sandbox.run(&["policy", "use", "allow-all"]).exits(0).prints("Warning: agents will run every command unasked");
}
