//! What the wrapper refuses, and how it finds bash.
#![cfg(test)]

mod common;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use common::terminal::Terminal;
use common::{Run, Sandbox, VETSH};

const POLICY: &str = "default = 'ask'
[[allow]]
starts_with = ['mark good', 'runner', 'echo']
[[deny]]
id = 'no-bad'
starts_with = 'mark bad'
reason = 'It is bad.'";

fn guarded() -> Sandbox {
    let sandbox = Sandbox::with_mark();
    sandbox.policy("test", POLICY);
    sandbox.settings("policy = 'test'");
    sandbox
}

#[test]
fn a_refusal_names_the_part_the_rule_and_the_reason_and_runs_no_part() {
    let sandbox = guarded();
    let refusal = sandbox.run(&["-c", "mark good && mark bad"]);
    refusal.exits(126).complains("denied").complains("part:   mark bad\n").complains("no-bad").complains("It is bad.");
    assert!(refusal.stdout.is_empty() && sandbox.marks().is_empty());
}

#[test]
fn every_form_of_the_command_line_is_judged() {
    let sandbox = guarded();
    sandbox.write("script", "mark good\nmark \"$1\"\n");
    for arguments in [
        &["-lc", "mark bad"][..],
        &["-c", "-l", "mark bad"],
        &["-O", "extglob", "-c", "mark \"$1\"", "--", "bad"],
        &["-i", "-c", "--", "mark bad"],
        &["script", "bad"],
        &["-s", "bad"],
    ] {
        sandbox.vetsh(arguments).ran_with_input(sandbox.read("script")).exits(126).complains("no-bad");
    }
    assert!(sandbox.marks().is_empty());
}

#[test]
fn an_option_that_changes_how_text_is_read_needs_a_person_wherever_it_is_set() {
    let sandbox = guarded();
    for arguments in [
        &["-i", "-c", "set +o interactive-comments\necho # ; mark bad"][..],
        &["-i", "+O", "interactive_comments", "-c", "echo # ; mark bad"],
        &["-i", "+o", "interactive-comments", "-c", "echo # ; mark bad"],
        &["-O", "dotglob", "-c", "mark good *"],
    ] {
        sandbox.run(arguments).exits(126).complains("changes how the text after it is read");
    }
    assert!(sandbox.marks().is_empty());
    let mut unguarded = sandbox.vetsh(&["-O", "dotglob", "-c", "shopt -p dotglob; echo line $LINENO"]);
    unguarded.env("VETSH_POLICY", "allow-all").ran().prints("shopt -s dotglob\nline 1");
}

#[test]
fn a_script_runs_as_it_was_read() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'allow-all'");
    sandbox.write("grows.sh", "echo 'mark added' >>grows.sh\nmark read # BASH_SOURCE\n");
    sandbox.run(&["grows.sh"]).exits(0);
    assert_eq!(sandbox.marks(), ["read"]);
}

#[test]
fn a_script_cannot_change_its_later_lines() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'allow-all'");
    sandbox.write("library.sh", "");
    let padding = "# more than bash reads at once\n".repeat(1000);
    let rewrite = "for copy in \"$0\" /dev/fd/255; do echo 'mark added' >>$copy; : >$copy; done 2>/dev/null";
    sandbox.write("script.sh", format!(". ./library.sh \"$BASH_SOURCE\"\n{rewrite}\n{padding}mark read\n"));
    sandbox.run(&["script.sh"]).exits(0);
    assert_eq!(sandbox.marks(), ["read"]);
}

#[test]
fn a_script_cannot_turn_a_comment_into_a_command_by_reading_from_bash_s_input() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'allow-all'");
    let script = "#!/bin/bash\nread -n 1 -u 255\n# mark hidden\nread -n 1\n# mark hidden\nmark read\n";
    sandbox.write("script.sh", script);
    sandbox.run(&["script.sh"]).exits(0);
    sandbox.vetsh(&["-s"]).ran_with_input(script).exits(0);
    assert_eq!(sandbox.marks(), ["read", "read"]);
}

#[test]
fn a_script_is_not_in_the_arguments_or_the_environment_of_its_process() {
    let sandbox = Sandbox::new();
    sandbox.settings("policy = 'allow-all'");
    let script = "password=hunter2\ncat /proc/$$/cmdline /proc/$$/environ 2>/dev/null || ps -ww -o args= -p $$\n";
    sandbox.write("script.sh", script);
    for (arguments, name) in
        [(&["script.sh"][..], "script.sh"), (&["--noprofile", "-l", "script.sh"], "script.sh"), (&["-s"], "bash")]
    {
        let ran = sandbox.vetsh(arguments).ran_with_input(script);
        assert!(!ran.exits(0).prints(name).stdout.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_bash_that_cannot_rename_a_script_runs_it_under_its_name_all_the_same() {
    let sandbox = Sandbox::new();
    let downgrade = sandbox.write("downgrade.sh", "unset BASH_ARGV0");
    let old_bash = sandbox.stub("old-bash", &format!("BASH_ENV='{}' exec /bin/bash \"$@\"", downgrade.display()));
    sandbox.settings(&format!("policy = 'allow-all'\nbash = '{}'", old_bash.display()));
    sandbox.write("sub/script.sh", "#!/bin/bash\nf() { echo \"$0 $1 ${BASH_SOURCE[1]} $LINENO\"; }\nf \"$1\"\n");
    sandbox.run(&["sub/script.sh", "one"]).exits(0).prints("sub/script.sh one sub/script.sh 2\n");
}

#[test]
fn a_bash_that_cannot_start_is_a_refusal() {
    for exit_status in [false, true] {
        let sandbox = Sandbox::new();
        let bash = sandbox.write("not-executable", "");
        sandbox.settings(&format!("bash = '{}'\nlog.exit_status = {exit_status}", bash.display()));
        assert_eq!(sandbox.run(&["-c", "true"]).exits(126).stderr.matches("cannot run").count(), 1);
    }
}

#[test]
fn a_command_can_leave_a_deleted_directory_but_its_relative_paths_may_lead_anywhere() {
    let sandbox = Sandbox::new();
    // Where it can be sealed, a path that may lead anywhere passes.
    sandbox.settings("confinement = 'off'");
    let in_deleted_directory = |command: &str| {
        let line = r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" -c "$1""#;
        sandbox.command("/bin/sh").args(["-c", line, VETSH, command]).ran()
    };
    in_deleted_directory(&format!("cd '{}' && touch made", sandbox.project.display())).exits(0);
    assert!(sandbox.exists("made"));
    for command in ["touch ../relative", "cd .. && touch relative", "touch \"$PWD/../relative\""] {
        in_deleted_directory(command).exits(126).complains("needs a person");
    }
    assert!(!sandbox.exists("relative"));
}

#[test]
fn bad_input_gets_a_clear_message_and_runs_nothing() {
    let sandbox = guarded();
    sandbox.write("latin1.sh", b"mark good\necho \xe9\n");
    sandbox.write("nul.sh", b"mark good\nma\0rk bad\n");
    for (arguments, cause) in [
        (&["-c", "mark good\necho 'open"][..], "reason:"),
        (&["latin1.sh"], "not UTF-8"),
        (&["nul.sh"], "NUL"),
        (&["/dev/zero"], "limit of 16 MiB"),
        (&["./"], "directory"),
        (&["-c"], "-c needs a command"),
        (&["-Z", "-c", "mark good"], "no option -Z"),
        (&["--rcfile", "nul.sh", "-ic", "mark good"], "--rcfile"),
        (&["-kc", "mark good"], "changes how bash reads"),
        (&["-i"], "interactive"),
    ] {
        sandbox.run(arguments).exits(126).complains("denied").complains(cause);
    }
    sandbox.vetsh(&["-c"]).arg(OsStr::from_bytes(b"mark good \xff")).ran().exits(126).complains("not UTF-8");
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_missing_or_broken_policy_or_setting_runs_nothing() {
    let sandbox = guarded();
    sandbox.vetsh(&["-c", "mark good"]).env("VETSH_POLICY", "absent").ran().exits(126).complains("absent");
    sandbox.policy("test", "default = 'allow'\n[[alow]]");
    sandbox.run(&["-c", "mark good"]).exits(126).complains("test.toml").complains("alow");
    sandbox.settings("polcy = 'allow-all'");
    sandbox.run(&["-c", "mark good"]).exits(126).complains("config.toml").complains("polcy");
    sandbox.vetsh(&["-c", "mark good"]).env_remove("HOME").ran().exits(126).complains("HOME");
    assert!(sandbox.marks().is_empty());
}

#[test]
fn a_relative_policy_in_the_settings_is_not_looked_for_in_the_project() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'team.toml'");
    sandbox.write(sandbox.config().join("team.toml"), POLICY);
    sandbox.write("team.toml", "default = 'allow-all'");
    sandbox.run(&["-c", "mark bad"]).exits(126).complains("no-bad");
}

#[test]
fn under_a_command_that_was_let_through_only_deny_rules_apply() {
    let sandbox = guarded();
    sandbox.stub("runner", &format!("cd /; '{VETSH}' -c 'mark unknown'; '{VETSH}' -c 'mark bad'"));
    sandbox.run(&["-c", "runner"]).exits(126).complains("no-bad");
    assert_eq!(sandbox.marks(), ["unknown"]);
    let nested = sandbox.last_event("tool.request");
    assert!(nested["nested"] == true && nested["workspace"] == sandbox.project.to_str().unwrap());
    let mut stopped = sandbox.vetsh(&["-c", "echo"]);
    stopped.envs([("VETSH_ACTIVE", "1"), ("VETSH_POLICY", "deny-all")]).ran().exits(126).complains("default-deny");
}

#[test]
fn under_a_name_that_ends_in_bash_it_is_only_a_shell() {
    let sandbox = Sandbox::new();
    let link = sandbox.home.join("vetsh-bash");
    symlink(VETSH, &link).unwrap();
    sandbox.command(&link).arg("--version").ran().exits(0).prints("GNU bash");
    sandbox.run(&["--version"]).exits(0).prints("vetsh");
    sandbox.run(&["--no-such-option"]).exits(2);
    for word in ["log", "hook"] {
        sandbox.command(&link).args([word, "claude"]).ran().exits(127).complains("No such file");
    }
    let interactive = Terminal::start(&mut sandbox.command(&link));
    interactive.until("an interactive shell cannot be judged");
    interactive.process.wait().exits(126);
}

#[test]
fn it_never_takes_itself_for_bash() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("policy = 'allow-all'");
    let copy = sandbox.home.join("bin/bash");
    fs::copy(VETSH, &copy).unwrap();
    sandbox.run(&["-c", "bash -c 'echo $VETSH_ACTIVE'"]).exits(0).prints("2");

    sandbox.settings(&format!("bash = '{}'", copy.display()));
    sandbox.run(&["-c", "mark a"]).exits(126).complains("is vetsh");
    sandbox.stub("bash", &format!("exec '{VETSH}' \"$@\""));
    sandbox.run(&["-c", "mark a"]).exits(126).complains("leads back to vetsh");
}
