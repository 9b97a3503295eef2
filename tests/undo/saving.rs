//! What is saved, and when.

use serde_json::{Value, json};

use crate::common::skip::{Lack, skip};
use crate::common::{Run, Sandbox};
use crate::{answer_with, assert_back, listed, prepare, project, snapshot, store_files};

const PATCH: &str = "--- a/src/new.py\n+++ b/src/new.py\n@@ -1 +1 @@\n-new\n+patched\n";

#[track_caller]
fn is_undone(sandbox: &Sandbox, command: &str) {
    let before = snapshot(sandbox);
    let ran = sandbox.run(&["-c", command]);
    let after = snapshot(sandbox);
    assert!(before.iter().any(|(path, file)| after.get(path) != Some(file)), "{command} destroyed nothing: {ran:?}");
    let undone = sandbox.run(&["undo", "--yes"]);
    assert_back(&before, sandbox, &format!("{command}: {undone:?}"));
}

#[test]
fn whatever_the_text_names_comes_back() {
    for command in [
        "rm src/*.py run.sh link",
        "rm -r src data",
        "rm -rf build",
        "find . -name '*.py' -delete",
        "find src -iname '*.PY' -exec rm {} +",
        "find . -name '*.csv' | xargs rm",
        "grep -rl edited src | xargs sed -i s/e/x/",
        "for f in src/*.py; do : > \"$f\"; done",
        "rm \"$(cat ../list)\"",
        "cd notes && sort draft.md > draft.md",
        "echo x > link",
        "echo x > build/tracked.js",
        "sed -i s/d/x/ link",
        "sed -i.py s/a/b/ src/main",
        "truncate -s 0 data/a.csv",
        "echo x | tee run.sh",
        "dd if=/dev/null of=run.sh",
        "cp run.sh notes/draft.md",
        "cp ../other/src/*.py src",
        "cp notes/*.md run.sh",
        "cp -r ../other/src .",
        "cp -r ../other/. .",
        "cp -rT ../other/src src",
        "install run.sh src/new.py",
        "ln -sf run.sh src/new.py",
        "ln -sf run.sh link",
        "mv run.sh src/new.py",
        "mv notes/draft.md x; mv src/new.py x",
        "for f in src/*.py; do mv \"$f\" x; done",
        "mv src ../away",
        "mv src moved && rm -r moved",
        "mv notes node_modules",
        "mv run.sh x; echo > x",
        "gzip -f src/new.py",
        "split -l1 run.sh src/m -a2 --additional-suffix=.py",
        "rm -rf tmp",
        "git archive HEAD | tar x",
        "tar xf ../other.tar",
        "tar xf ../other.tar -C src --strip-components=2",
        "git apply ../fix.diff",
        "cat ../fix.diff | tr a a | git apply",
        "git show HEAD:src/main.py > src/main.py",
        "git reset --hard",
        "git checkout .",
        "git clean -fdx",
        "git rm -q src/deep/util.py",
        "git mv -f src/deep/util.py src/main.py",
        "sudo rm src/new.py",
        "sudo git reset --hard",
        "printf 'touch a; rm -r data; echo > run.sh' > x.sh && bash x.sh",
    ] {
        let sandbox = project();
        answer_with(&sandbox, "allow", "");
        sandbox.stub("sudo", r#"exec "$@""#);
        sandbox.policy("asks", "default = 'ask'");
        sandbox.settings("policy = 'asks'");
        sandbox.write("../fix.diff", PATCH);
        sandbox.write("tmp/notes", "mine");
        sandbox.write("src/maa.py", "mine");
        sandbox.write("../other/src/main.py", "theirs");
        prepare(&sandbox, "echo a > src/main; echo run.sh > ../list; tar cf ../other.tar -C ../other .");
        is_undone(&sandbox, command);
    }
}

#[test]
fn so_does_what_other_programs_overwrite() {
    for (tool, command) in [
        ("patch", format!("patch -p1 <<'EOF'\n{PATCH}EOF")),
        ("rsync", "rsync -r ../other/src/ src".into()),
        ("rsync", "rsync -r --delete ../other/src/ src".into()),
        ("unzip", "unzip -o ../other.zip".into()),
        ("make", "make tidy".into()),
        ("sqlite3", "sqlite3 dev.db 'insert into t values (1)'".into()),
    ] {
        let sandbox = project();
        if !sandbox.command("/bin/sh").args(["-c", &format!("command -v {tool}")]).ran().status.success() {
            skip(Lack::Tool(tool));
            continue;
        }
        answer_with(&sandbox, "allow", "");
        sandbox.write("../other/src/main.py", "theirs");
        sandbox.write("Makefile", "tidy:\n\trm src/new.py\n");
        prepare(&sandbox, "git archive -o ../other.zip HEAD; sqlite3 dev.db 'create table t(a)' || true");
        is_undone(&sandbox, &command);
    }
}

#[test]
fn what_loses_nothing_saves_nothing() {
    let sandbox = project();
    prepare(&sandbox, "mkdir -p node_modules/a; echo x > node_modules/a/b.js; echo x > src/a.pyc; echo > ../outside");
    sandbox.settings("policy = 'allow-all'");
    for command in [
        "cat src/main.py > /dev/null",
        "echo x >> run.sh; echo x | tee -a run.sh",
        "touch run.sh; chmod -R u+w .; mkdir -p src",
        "echo x > fresh; cp run.sh copy",
        "mv notes papers",
        "mv src/*.py data",
        "rm -rf node_modules src/a.pyc",
        "echo x > ../outside",
    ] {
        sandbox.run(&["-c", command]).exits(0);
        assert_eq!(store_files(&sandbox).len(), 0, "{command}");
    }
}

#[test]
fn saving_is_silent_and_logged_before_the_dispatch() {
    let sandbox = project();
    let ran = sandbox.run(&["-c", "rm run.sh"]);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
    let kinds = Vec::from_iter(sandbox.events().into_iter().map(|event| event["event"].clone()));
    assert_eq!(kinds, ["tool.request", "approval.request", "undo.save", "approval.decision", "tool.dispatch"]);
    assert_eq!(sandbox.last_event("undo.save")["paths"], json!(["run.sh"]));
    sandbox.run(&["log", "verify"]).exits(0);
}

fn hook(sandbox: &Sandbox, agent: &str, mut payload: Value) -> String {
    payload["cwd"] = json!(sandbox.project);
    sandbox.vetsh(&["hook", agent]).ran_with_input(payload.to_string()).exits(0).stdout.clone()
}

fn claude(tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input })
}

#[test]
fn every_hook_saves_for_its_native_tools() {
    let patch = "*** Begin Patch\n*** Delete File: run.sh\n*** End Patch";
    for (agent, payload) in [
        ("claude", claude("Edit", json!({ "file_path": "run.sh" }))),
        ("codex", claude("apply_patch", json!({ "command": patch }))),
        (
            "gemini",
            json!({ "hook_event_name": "BeforeTool", "tool_name": "write_file", "tool_input": { "file_path": "run.sh" } }),
        ),
        ("copilot", json!({ "toolName": "edit", "toolArgs": { "path": "run.sh" } })),
        (
            "cursor",
            json!({ "hook_event_name": "preToolUse", "tool_name": "Delete", "tool_input": { "path": "run.sh" } }),
        ),
        ("opencode", json!({ "tool": "write", "arguments": { "filePath": "run.sh" } })),
        ("pi", json!({ "tool": "edit", "arguments": { "path": "run.sh" } })),
    ] {
        let sandbox = project();
        let before = snapshot(&sandbox);
        hook(&sandbox, agent, payload);
        sandbox.write("run.sh", "the tool's");
        sandbox.run(&["undo", "--yes"]);
        assert_back(&before, &sandbox, agent);
    }
}

#[test]
fn the_agents_own_prompt_says_what_is_saved_and_a_no_there_hides_nothing() {
    let sandbox = project();
    let before = snapshot(&sandbox);
    sandbox.run(&["-c", "rm run.sh"]).exits(0);
    let reply = hook(&sandbox, "claude", claude("Bash", json!({ "command": "rm -r notes" })));
    assert!(reply.contains(r#""ask""#) && reply.contains("saved for `vetsh undo`: notes/draft.md"), "{reply}");
    assert_eq!(listed(&sandbox).len(), 1);
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_back(&before, &sandbox, "a refused request");
}

#[test]
fn an_approval_saves_the_file_as_it_is_by_then() {
    let sandbox = project();
    answer_with(&sandbox, "allow", r#"echo later > "$HOME/project/notes/draft.md""#);
    sandbox.run(&["-c", "rm -r notes"]).exits(0);
    let question: Value = serde_json::from_str(&sandbox.read("../question")).unwrap();
    assert_eq!(question["undo"]["saved"]["names"], json!(["notes/draft.md"]));
    sandbox.run(&["undo", "--yes"]).exits(0);
    assert_eq!(sandbox.read("notes/draft.md"), "later\n");
}

#[test]
fn a_refused_request_leaves_nothing_in_the_store() {
    let sandbox = project();
    sandbox.run(&["-c", "rm -r notes"]).exits(126);
    sandbox.run(&["pending"]).prints("for `vetsh undo`: notes/draft.md");
    assert_eq!(store_files(&sandbox).len(), 0);
}

#[test]
fn what_cannot_be_saved_asks_unless_git_has_it() {
    let sandbox = project();
    sandbox.write("src/big", vec![b'a'; 100_000]);
    prepare(&sandbox, "cp src/big data/big; git add src/big; git commit -qm two");
    sandbox.settings("undo.max_bytes = 100000");
    sandbox.run(&["-c", "rm src/big"]).exits(0);
    sandbox
        .run(&["-c", "rm data/big"])
        .exits(126)
        .complains("cannot-save")
        .complains("data/big (this is past the limit");
    sandbox.run(&["pending"]).prints("lost for good: data/big");
    assert!(sandbox.exists("data/big"));
    answer_with(&sandbox, "allow", "");
    sandbox.run(&["-c", "rm data/big"]).exits(0);
}

#[test]
fn a_loss_that_arises_while_a_person_decides_refuses() {
    let sandbox = project();
    sandbox.settings("undo.max_bytes = 100000");
    answer_with(&sandbox, "allow", r#"head -c 100000 /dev/zero > "$HOME/project/notes/big""#);
    sandbox.run(&["-c", "rm -r notes"]).exits(126).complains("notes/big");
    assert!(sandbox.exists("notes/big"));
}

#[test]
fn a_database_is_saved_with_its_log_and_not_for_a_query() {
    let sandbox = project();
    sandbox.stub("sqlite3", r#"case $2 in insert*) echo changed > "$1"; rm "$1-wal";; esac"#);
    prepare(&sandbox, "echo pages > dev.db; echo frames > dev.db-wal");
    sandbox.run(&["-c", "sqlite3 dev.db 'select * from t'"]).exits(0);
    assert_eq!(store_files(&sandbox).len(), 0);
    is_undone(&sandbox, "sqlite3 dev.db 'insert into t values (1)'");
}
