//! What programs' descriptions add to the profile, and no more.

use super::*;

/// Makes `name` a program that runs the bash code in `CODE`, and runs `command`.
fn run_as(sandbox: &Sandbox, name: &str, command: &str, code: &str) -> Ran {
    sandbox.runner(name, "CODE");
    sandbox.shell(command, code).ran()
}

#[test]
fn a_registry_login_goes_to_the_install_and_not_to_the_tests() {
    for sandbox in both_homes() {
        sandbox.write("../.npmrc", ORIGINAL);
        for install in ["npm ci", "npm --silent i"] {
            run_as(&sandbox, "npm", install, "cat ~/.npmrc").passes().prints(ORIGINAL);
        }
        run_as(&sandbox, "npm", "npm ci", &format!("cat {KEY}")).fails();
        run_as(&sandbox, "npm", "npm test", "cat ~/.npmrc").fails();
    }
}

#[test]
fn a_commit_gets_a_key_only_if_it_signs_and_then_only_that_key() {
    for sandbox in both_homes() {
        sandbox.write("../.ssh/signing", ORIGINAL);
        sandbox.write("../.gnupg/trustdb.gpg", ORIGINAL);
        sandbox.prepare(
            r#"rm -r .git; git init -q; git config user.name dev; git config user.email dev@example.com
            printf '#!/bin/bash\nls ~/.ssh/* ~/.gnupg/* | while read -r f; do cat "$f" &>/dev/null && echo "read ${f##*/}"; done\nexit 1\n' > .git/hooks/pre-commit
            chmod +x .git/hooks/pre-commit"#,
        );
        let read_by_hook = |command: &str| {
            let ran = sandbox.shell(command, "").ran();
            ran.fails().stderr.lines().filter_map(|line| line.strip_prefix("read ")).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(read_by_hook("git commit -m x"), "");
        assert_eq!(read_by_hook("git commit -S -m x"), "trustdb.gpg");
        sandbox.prepare("git config gpg.format ssh; git config user.signingKey '~/.ssh/signing.pub'");
        assert_eq!(read_by_hook("git commit -m x"), "");
        sandbox.prepare("git config commit.gpgSign true");
        assert_eq!(read_by_hook("git commit -m x"), "signing");
    }
}

#[test]
fn a_toolchain_can_be_added_but_not_changed() {
    let Some(sandbox) = home_outside_temp() else { return };
    let rustc = "../.rustup/toolchains/stable/bin/rustc";
    sandbox.write(rustc, ORIGINAL);
    let cargo = |code: &str| run_as(&sandbox, "cargo", "cargo test", code);
    cargo("cd ~/.rustup; mkdir -p tmp/bin toolchains/1.80; echo new > tmp/bin/rustc; mv tmp/bin toolchains/1.80")
        .passes();
    for code in
        [&format!("echo new > {rustc}"), "cd ~/.rustup; mv toolchains/stable tmp", "cd ~/.rustup; mv toolchains tmp"]
    {
        cargo(code).fails().complains(NOTE);
    }
    assert_eq!(sandbox.read(rustc), ORIGINAL);
}

#[test]
fn gradle_gets_all_its_caches_at_once_and_not_its_init_scripts() {
    let Some(sandbox) = home_outside_temp() else { return };
    sandbox.write("../.gradle/gradle.properties", ORIGINAL);
    let gradle = |code: &str| run_as(&sandbox, "gradle", "gradle test", &format!("cd ~/.gradle; {code}"));
    gradle("cat gradle.properties; mkdir -p {caches,wrapper,daemon,native,jdks,notifications,workers,.tmp}/x").passes();
    for code in ["mkdir init.d", "echo x > init.gradle", "echo x >> gradle.properties"] {
        gradle(code).fails().complains(NOTE);
    }
}

#[test]
fn each_workspace_has_its_own_gradle_daemon() {
    let Some(sandbox) = home() else { return };
    sandbox.write("../other/.git/HEAD", ORIGINAL);
    sandbox.runner("gradle", "CODE");
    let options_in = |folder: &str| {
        let mut shell = sandbox.shell("gradle test", "echo $GRADLE_OPTS");
        let ran = shell.env("GRADLE_OPTS", "-Xmx64m").current_dir(sandbox.project.join(folder)).ran();
        assert!(ran.stdout.starts_with("-Xmx64m \"-Dorg.gradle.daemon.registry.base="), "{ran:#?}");
        ran.stdout
    };
    assert_eq!(options_in("."), options_in("."));
    assert_ne!(options_in("."), options_in("../other"));
}

#[test]
fn a_program_that_cannot_be_confined_frees_only_work_and_only_if_it_does_something() {
    let Some(sandbox) = home() else { return };
    sandbox.rules("[[allow]]\ncommand = 'bwrap'\n");
    sandbox.announcer("bwrap");
    sandbox.announcer("sudo");
    for (command, level) in [("bwrap; work", "none"), ("sudo --version; work", "work")] {
        sandbox.shell(command, ":").ran();
        assert_eq!(sandbox.level(), level, "{command}");
    }
    sandbox.shell("bwrap; sealed", ":").ran().is_refused();
}

#[test]
fn the_text_of_a_command_is_not_in_the_arguments_of_vetshs_processes() {
    let Some(sandbox) = home() else { return };
    let word = format!("word-{}", std::process::id());
    // The brackets keep the pattern from matching grep's own arguments.
    let code = format!("grep -ls '[w]{}' /proc/[0-9]*/cmdline | wc -l", word.trim_start_matches('w'));
    assert_eq!(sandbox.shell(&format!("work # {word}"), &code).ran().passes().stdout, "0\n");
}

#[test]
fn a_checkout_works_and_its_hook_is_confined() {
    for sandbox in both_homes() {
        sandbox.prepare(
            r#"rm -r .git; git init -qb main; git add draft; git -c user.name=dev -c user.email=dev@example.com commit -qm one
            printf '#!/bin/sh\necho ran >>hooked; echo x >~/Documents/letter; exit 0\n' > .git/hooks/post-checkout
            chmod +x .git/hooks/post-checkout"#,
        );
        for command in ["git switch -c topic", "git checkout main", "git worktree add ../other topic"] {
            sandbox.shell(command, "").ran().exits(0).complains(NOTE);
        }
        assert_eq!([sandbox.read(LETTER), sandbox.read("../other/draft")], [ORIGINAL; 2]);
        assert_eq!([sandbox.read("hooked"), sandbox.read("../other/hooked")], ["ran\nran\n", "ran\n"]);
    }
}
