//! One set of cases, run against bash and against the wrapper, plain and confined. Whatever can be observed must be the same.

#![cfg(test)]

mod common;

use std::os::unix::fs::symlink;

use common::confining::can_seal;
use common::skip::{Lack, skip};
use common::{Ran, Run, Sandbox, VETSH};

const STACK: &str = r#"#!/bin/bash
inner() { echo "${BASH_SOURCE[*]}|${FUNCNAME[*]}|${BASH_LINENO[*]}|$LINENO"; caller 0; missing; }
outer() { inner; }
outer
[[ ${BASH_SOURCE[0]} == "$0" ]] && echo "main $- ${FUNCNAME-none}"
. sub/stack-library.sh; from_library
(return 0 2>/dev/null) && echo sourced
return
trap 'echo "failed at $LINENO"' ERR
false
"#;
const DESCRIPTORS: &str = "for n in {0..12}; do [ -e /dev/fd/$n ] && echo $n; done; :\n";

fn prepared(shell: &str, settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.settings(settings);
    for level in ["work", "sealed"] {
        sandbox.policy(level, &format!("default = 'ask'\n[[allow]]\nall = true\nconfine = '{level}'\n"));
    }
    sandbox.write("script.sh", "echo \"$0 $# $1 $LINENO\"\nread -r line; echo \"<$line>\"\nmissing\nexit 5\n");
    sandbox.write("sub/located.sh", "echo \"$(dirname \"${BASH_SOURCE[0]}\")\"; env | grep -c ^BASH_SOURCE\n");
    sandbox.write("sub/loads.sh", ". \"${BASH_SOURCE[0]%/*}/library.sh\"\n");
    sandbox.write("sub/library.sh", "[[ ${BASH_SOURCE[0]} == \"$0\" ]] && echo main || echo sourced\n");
    sandbox.write(
        "large.sh",
        format!("wc -c <<'E'\n{}E\necho \"$0 $1 $LINENO\"; read -r x; echo $x\n", "é line\n".repeat(150_000)),
    );
    sandbox.write("sub/stack.sh", STACK);
    sandbox
        .write("sub/stack-library.sh", "echo \"${BASH_SOURCE[*]}\"\nfrom_library() { echo \"${BASH_SOURCE[*]}\"; }\n");
    sandbox.write("sub/function-first.sh", "f() {\n  echo \"${BASH_SOURCE[*]} $LINENO $0 $1\"; missing\n}\nf \"$@\"\n");
    sandbox.write("start-up.sh", "echo \"${BASH_SOURCE[0]}\"\n");
    sandbox.write("environment.sh", "env | grep '^BASH_[AES]'; echo \"${BASH_SOURCE[0]}\"\n");
    sandbox.write("descriptors.sh", DESCRIPTORS);
    sandbox.write("fatal.sh", "echo before\n: \"${unset?}\"\necho after\n");
    sandbox.write("arithmetic.sh", "echo $((1 / 0)); echo same line\necho next line $LINENO '\u{1}\u{7f}'\n");
    sandbox.write("broken.sh", "echo before\nfi\n");
    sandbox.stub("on-path.sh", "echo found; [ -e \"$(dirname \"${BASH_SOURCE[0]}\")/on-path.sh\" ]");
    symlink(shell, sandbox.home.join("bin/bash")).unwrap();
    sandbox
}

/// Runs a line of `sh` in which `bash` is the shell under test.
fn observe(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.command("/bin/sh").args(["-c", line]).ran()
}

fn assert_same(lines: &[&str]) {
    let mut unseen_levels = if can_seal() { vec!["work", "sealed"] } else { Vec::new() };
    let mut ways = vec!["policy = 'allow-all'".to_owned(), "policy = 'allow-all'\nlog.exit_status = true".into()];
    ways.extend(unseen_levels.iter().map(|level| format!("policy = '{level}'")));
    for line in lines {
        let expected = observe(&prepared("/bin/bash", ""), line);
        assert!(!expected.stdout.is_empty() || !expected.status.success(), "{line} shows nothing");
        for settings in &ways {
            let sandbox = prepared(VETSH, settings);
            let observed = observe(&sandbox, line);
            // A sealed rule does not allow text that vetsh cannot read, so there is no run to compare.
            if settings.contains("sealed") && sandbox.events().iter().any(|event| event["effect"] == "ask") {
                continue;
            }
            assert_eq!(observed, expected, "{line}, with {settings}");
            unseen_levels.retain(|level| sandbox.events().iter().all(|event| event["confinement"] != *level));
        }
    }
    assert!(unseen_levels.is_empty(), "no line ran at {unseen_levels:?}");
}

#[test]
fn output_and_exit_status_are_bash_s() {
    assert_same(&[
        "bash -c 'echo out; echo err >&2; exit 7'",
        "bash -c 'missing-program'",
        "bash -c ''; echo $?",
        "bash -c 'echo before\nif'",
        "bash -c 'printf %s \"é\tü\"'",
        "bash --version",
    ]);
}

#[test]
fn every_form_of_the_command_line_means_the_same() {
    assert_same(&[
        "bash -c 'echo $0 $# $-'",
        "bash -c 'printf \"<%s>\" \"$0\" \"$@\"' name 'a b' '' -x",
        "bash --noprofile -lc 'shopt login_shell'",
        "bash --noprofile -c -l 'shopt login_shell'",
        "bash -O extglob -c 'shopt extglob; echo $0 $1' -- argument",
        "bash --norc --noprofile -c 'echo $-'",
        "bash -euo pipefail -c 'false | true; echo unreachable'",
        "bash -xco nounset +B 'echo {a,b} $unset'",
        "bash -c -- '-x'",
        "bash --posix -c 'set -o | grep posix'",
    ]);
}

#[test]
fn scripts_run_from_a_file_or_from_standard_input() {
    assert_same(&[
        "echo input | bash script.sh one two",
        "bash -e -- script.sh",
        "bash sub/located.sh",
        "bash sub/loads.sh",
        "bash on-path.sh",
        "echo input | bash large.sh one",
        "echo 'echo $0 $#; exit 3' | bash",
        "echo 'echo $0 $1 $2' | bash -s -- -a b",
        "bash absent.sh 2>/dev/null",
        "bash -c 'bash script.sh nested; echo $?'",
    ]);
}

#[test]
fn a_script_knows_its_name_its_lines_and_its_callers() {
    if !Sandbox::new().command("/bin/bash").args(["-c", "((BASH_VERSINFO >= 5))"]).ran().status.success() {
        return skip(Lack::Tool("bash 5 as /bin/bash"));
    }
    assert_same(&[
        "bash sub/stack.sh",
        "bash --posix script.sh",
        "bash -x script.sh 'a b' 2>&1 | tr -s +",
        "bash -r script.sh",
        "bash fatal.sh",
        "bash arithmetic.sh",
        "bash sub/function-first.sh one",
        "bash broken.sh 2>errors; echo $?; sed 's/eval: //' errors",
        "bash -n broken.sh",
        "bash -e -o noexec broken.sh",
        "bash -n <broken.sh 2>/dev/null",
        "bash -n +n fatal.sh",
        "bash <fatal.sh",
        "bash <environment.sh",
        "bash -a environment.sh",
        "BASH_ENV='$PWD/../project/absent' bash environment.sh",
        "BASH_ENV=./start-up.sh bash -eu environment.sh",
        "/bin/bash -c \"trap '' CHLD; exec bash fatal.sh\"",
    ]);
}

#[test]
fn a_script_in_a_login_shell_knows_its_name_and_lines() {
    assert_same(&[
        "bash --noprofile -l sub/located.sh",
        "echo input | bash --noprofile -l script.sh one two",
        "bash --noprofile -l descriptors.sh",
    ]);
}

#[test]
fn signals_are_as_the_caller_left_them() {
    assert_same(&[
        "bash -c 'yes | head -1; echo ${PIPESTATUS[0]}'",
        "trap '' PIPE; bash -c 'yes 2>/dev/null | head -1; echo ${PIPESTATUS[0]}'",
        "trap '' XFSZ HUP; bash -c 'kill -XFSZ $$; kill -HUP $$; echo alive'",
        "exec bash -c 'kill -TERM $$'",
        "/bin/bash -c \"trap '' CHLD; exec bash -c 'exit 3'\"",
        "bash -c 'trap \"echo resized; exit\" WINCH; : >ready; while sleep 0.05; do :; done' &
         until [ -e ready ]; do sleep 0.05; done; kill -WINCH $!; wait $!",
        "exec bash -c 'kill -KILL $$'",
        "bash -c 'trap \"echo caught; exit 9\" TERM; : >ready; while sleep 0.05; do :; done' &
         until [ -e ready ]; do sleep 0.05; done; kill $!; wait $!",
    ]);
}

#[test]
fn descriptors_are_as_the_caller_left_them() {
    assert_same(&[
        "echo input | bash -c cat",
        "bash -c 'echo three >&3; head -1 <&7' 3>&1 7<script.sh",
        "bash -c 'for n in {0..12}; do [ -e /dev/fd/$n ] && echo $n; done'",
        "bash -c 'for n in 0 1 2; do [ -e /dev/fd/$n ] && echo $n; done' <&- 2>&-",
        "bash -c 'echo lost' >&-",
        "bash descriptors.sh 3<script.sh",
        "bash descriptors.sh <&- 2>&-",
        "bash <descriptors.sh",
        "/bin/bash -c 'exec bash descriptors.sh 10<script.sh'",
    ]);
}

#[test]
fn the_environment_passes_through() {
    assert_same(&[
        "A='x y' B=$(printf '\\377') bash -c 'echo \"$A $SHLVL\"; printf %s \"$B\" | od -c'",
        "bash -c 'env | cut -d= -f1 | grep -v ^VETSH_ | sort'",
        "umask 027; bash -c umask",
    ]);
}
