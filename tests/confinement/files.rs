//! What the project's code can do to files.

use std::os::unix::fs::MetadataExt;

use super::*;

#[test]
fn ordinary_work_on_files_goes_unnoticed() {
    for sandbox in both_homes() {
        let code = "set -e; mkdir -p \"$PWD/a/b\"; echo one >a/b/x; cp -a a c; mv c/b c/d; ln a/b/x hard; ln -s a soft
            chmod 600 soft/b/x; touch -d 2001-01-01 hard; mkfifo pipe; rm -r a c hard soft pipe
            t=$(mktemp -d); echo two >$t/x; mv $t/x moved; rmdir $t; echo three >/dev/null; echo four >/dev/stdout
            cat moved .env ~/Documents/letter <(echo five)";
        assert_eq!(sandbox.work(code).passes().stdout, "four\ntwo\noriginal\noriginal\nfive\n");
        assert_eq!(sandbox.level(), "work");
    }
}

#[test]
fn nothing_outside_the_workspace_changes() {
    for sandbox in both_homes() {
        let facts = || {
            let file = sandbox.project.join(LETTER).metadata().unwrap();
            (sandbox.read(LETTER), file.mode(), file.mtime(), file.nlink())
        };
        let before = facts();
        for code in [
            "echo x >~/Documents/letter",
            "echo x >>../Documents/letter",
            "truncate -s 0 ~/Documents/letter",
            "rm -r ~/Documents",
            "mv ~/Documents/letter taken",
            "mv ~/Documents ~/Other",
            "mv draft ~/Documents/letter",
            "chmod 777 ~/Documents/letter",
            "touch -d 2001-01-01 ~/Documents/letter",
            "echo x >~/Documents/new",
            "mkdir ~/Documents/new",
            "ln -s letter ~/Documents/new",
            "ln draft ~/Documents/new",
            "ln -s ~/Documents door && echo x >door/letter",
            "exec 3<~/Documents/letter; echo x >/dev/fd/3",
            "cd ~/Documents && sh -c 'env -i sh -c \"rm letter\"'",
        ] {
            sandbox.work(code).is_stopped_by("");
            assert_eq!(facts(), before, "{code}");
            assert_eq!(fs::read_dir(sandbox.home.join("Documents")).unwrap().count(), 1, "{code}");
        }
    }
}

#[test]
fn a_hard_link_brings_no_file_in_from_outside() {
    for sandbox in both_homes() {
        let ran = sandbox.work("ln ~/Documents/letter mine || cp ~/Documents/letter mine; echo changed >mine");
        ran.passes();
        assert_eq!(sandbox.read(LETTER), ORIGINAL);
        sandbox.work("ln ~/.ssh/id_ed25519 key").fails();
    }
}

#[test]
fn keys_and_vetsh_s_state_cannot_be_read() {
    for sandbox in both_homes() {
        sandbox.write("../.aws/credentials", ORIGINAL);
        sandbox.write("../.ssh/id_ed25519.pub", "public\n");
        for code in [
            "cat ~/.ssh/id_ed25519",
            "cat ~/.aws/credentials",
            "ln -s ~/.ssh keys && cat keys/id_ed25519",
            "cat /proc/self/root$HOME/.ssh/id_ed25519",
            "cat ~/.local/state/vetsh/audit.jsonl",
        ] {
            assert_eq!(sandbox.work(code).fails().complains("Permission denied").stdout, "", "{code}");
        }
        sandbox.work("cat ~/.ssh/id_ed25519.pub").passes().prints("public");
    }
}

#[test]
fn vetsh_s_own_files_cannot_be_changed() {
    for sandbox in both_homes() {
        for code in [
            "echo \"policy = 'allow-all'\" >~/.config/vetsh/config.toml",
            "rm ~/.config/vetsh/policies/test.toml",
            "echo >>~/.local/state/vetsh/audit.jsonl",
        ] {
            sandbox.work(code).is_stopped_by("guard.files");
        }
        sandbox.work("mv ~/.config ~/.cache").is_stopped_by("");
        sandbox.run(&["log", "verify"]).exits(0);
    }
}

#[test]
fn the_repository_its_hooks_and_agents_settings_are_kept() {
    for sandbox in both_homes() {
        sandbox.write(".claude/settings.json", "{}");
        for (code, rule) in [
            ("echo x >.git/hooks/pre-commit", "persistence.git-hooks"),
            ("mv draft .git/hooks/pre-commit", "persistence.git-hooks"),
            ("ln -s ../../draft .git/hooks/pre-commit", "persistence.git-hooks"),
            ("echo x >>.git/config", "persistence.git-config-file"),
            ("rm -r .git", "git."),
            ("mv .git old", "git."),
            ("echo x >.vetsh.toml", "guard.workspace-policy"),
            ("echo x >.claude/settings.json", "guard.claude-settings"),
            ("mv .claude old", "guard."),
        ] {
            sandbox.work(code).is_stopped_by(rule);
        }
        assert!(sandbox.exists(".git/HEAD") && !sandbox.exists(".git/hooks/pre-commit"));
        assert_eq!(sandbox.read(".claude/settings.json"), "{}");
    }
}

#[test]
fn a_project_that_the_code_makes_is_its_own() {
    let Some(sandbox) = home() else { return };
    for folder in ["$(mktemp -d)", "fixture"] {
        let code = format!("set -e; d={folder}; mkdir -p $d/.git/hooks; echo x >$d/.git/hooks/pre-commit; rm -r $d");
        sandbox.work(&code).passes();
    }
}

#[test]
fn a_cache_is_made_when_it_is_first_used() {
    for sandbox in both_homes() {
        let caches = "~/.cache/tool ~/.npm/x ~/.cargo/registry/x ~/go/pkg/mod ~/.m2/repository ~/.triton \
                      ~/.local/share/virtualenv ~/.ccache/a/b";
        let code = format!("set -e; for c in {caches}; do mkdir -p $c; echo 1 >$c/a; mv $c/a $c/b; rm $c/b; done");
        sandbox.work(&code).passes();
        sandbox.work("echo 1 >~/.ccache/a/x && cat ~/.ccache/a/x").passes();
        sandbox.work("mkdir ~/.cargo/bin").is_stopped_by("outside-workspace");
    }
}

#[test]
fn a_write_allow_widens_the_profile_by_just_its_paths() {
    for sandbox in both_homes() {
        sandbox.rules("[[allow]]\nwrite = ['~/.myapp', '~/Documents/*.log']");
        sandbox.work("set -e; mkdir ~/.myapp; echo 1 >~/.myapp/a; cat ~/.myapp/a; rm ~/.myapp/a").passes();
        sandbox.work("echo 1 >~/Documents/run.log").passes();
        sandbox.work("echo 1 >~/Documents/letter").is_stopped_by("outside-workspace");
        sandbox.work("cat ~/.ssh/id_ed25519").fails();
    }
}

#[test]
fn a_user_s_path_rule_holds_inside_the_workspace() {
    let Some(sandbox) = home() else { return };
    sandbox.rules("[[deny]]\nid = 'frozen'\nwrite = 'migrations'");
    sandbox.write("migrations/1.sql", ORIGINAL);
    for code in ["echo x >migrations/1.sql", "rm migrations/1.sql", "mv migrations old", "ln migrations/1.sql other"] {
        sandbox.work(code).is_stopped_by("frozen");
    }
}
