//! What a question shows in a terminal, and that a watcher sees each change among the pending requests.
#![cfg(test)]

mod common;

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use common::skip::{Lack, skip};
use common::{Run, Sandbox, VETSH, eventually};
use serde_json::{Value, json};

/// `vetsh watch` in tmux, on a socket of its own.
struct Screen(Sandbox);

impl Screen {
    fn open(sandbox: Sandbox) -> Option<Self> {
        if Command::new("tmux").arg("-V").output().is_err() {
            skip(Lack::Tool("tmux"));
            return None;
        }
        let screen = Self(sandbox);
        screen.tmux(&["-u", "-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "40", VETSH, "watch"]);
        screen.shows(&["vetsh watch"]);
        Some(screen)
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.0.command("tmux");
        tmux.env("PATH", std::env::var_os("PATH").unwrap()).arg("-S").arg(self.0.home.join("tmux"));
        tmux.args(arguments).ran().stdout
    }

    /// Waits until the screen shows these, in this order.
    #[track_caller]
    fn shows(&self, texts: &[&str]) -> String {
        let has_all =
            |shown: &String| texts.iter().try_fold(&**shown, |rest, text| Some(rest.split_once(text)?.1)).is_some();
        eventually(&texts.join(" … "), || Some(self.tmux(&["capture-pane", "-p"])).filter(has_all))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

/// What the plain watcher shows of this call, without its styles.
fn shown(sandbox: &Sandbox, tool: &str, input: &Value) -> String {
    let watcher = common::terminal::Terminal::start(sandbox.vetsh(&["watch", "--plain"]).env("NO_COLOR", "1"));
    watcher.until("Watching");
    let hook = sandbox.hook(tool, input);
    let shown = watcher.answer("y");
    hook.wait().exits(0);
    shown.replace('\r', "")
}

#[track_caller]
fn assert_shows(sandbox: &Sandbox, command: &str, details: &[&str]) {
    let shown = shown(sandbox, "Bash", &json!({ "command": command }));
    for detail in details {
        assert!(shown.contains(detail), "{command}: {detail:?} in {shown}");
    }
}

#[test]
fn an_edit_is_a_diff_under_its_files_name() {
    let Some(screen) = Screen::open(Sandbox::asking()) else { return };
    let _edit = screen.0.ask_to_edit();
    let diff = ["│   def total(cart):", "│ -     rate = 0.19", "│ +     rate = 0.21", "│ +     return round(gross, 2)"];
    screen.shows(&[&["Edit /", "src/cart.py"][..], &diff].concat());
    let _write = screen.0.hook("Write", &json!({"file_path": "new.txt", "content": "a\x1b[2J\nTOKEN=hunter2\n"}));
    screen.shows(&["Edit cart.py in /", "Write new.txt"]);
    screen.tmux(&["send-keys", "Down"]);
    screen.shows(&["Write new.txt (new file)", r"│ + a\u{1b}[2J", "│ + TOKEN=[redacted]"]);
}

#[test]
fn a_push_and_a_discard_say_what_they_come_to_and_the_agents_words_are_marked() {
    let Some(screen) = Screen::open(Sandbox::asking()) else { return };
    screen.0.make_repository();
    let _hook = screen.0.hook("Bash", &json!({"command": "git push && git reset --hard", "description": "Tidy\nup"}));
    let shown = screen.shows(&[
        "Pushes to  origin (https://dev:[redacted]@git.example.com/shop.git)",
        "Branch     fix/rounding",
        "Commits",
        "Test the rounding",
        "Round once, at the end",
        "Discards   notes.txt (edited)",
        r"Agent says “Tidy\nup”",
    ]);
    assert!(!shown.contains("Start the shop"), "{shown}");
}

#[test]
fn each_kind_of_push_is_told_as_it_is() {
    let sandbox = Sandbox::asking();
    sandbox.make_repository();
    assert_shows(&sandbox, "git push origin HEAD~1:release", &["Branch:    release\n", "Round once, at the end"]);
    assert_shows(&sandbox, "git push origin :old", &["Branch:    old (deleted)\n"]);
    assert_shows(&sandbox, "git push --tags origin", &["tags or branches that are not listed"]);
    assert_shows(
        &sandbox,
        "git commit -am x && git push",
        &["Test the rounding", "those that this command makes first"],
    );
    assert_shows(&sandbox, "git push origin absent", &["cannot be listed"]);
    sandbox.git(&["update-ref", "refs/remotes/origin/fix/rounding", "HEAD"]);
    assert_shows(&sandbox, "git push", &["none that the remote lacked"]);
    assert_shows(&sandbox, "git push origin +HEAD~1:fix/rounding", &["(forced)", "Drops:", "Test the rounding"]);
}

#[test]
fn code_keeps_its_quotes_and_is_not_shown_twice() {
    let sandbox = Sandbox::asking();
    assert_shows(&sandbox, r#"acme -c "print('A')""#, &[r#"run acme -c "print('A')""#]);
    assert_shows(&sandbox, "acme -c 'one\ntwo\nthree'", &["  | two\n", "run acme -c 'one … three'"]);
}

#[test]
fn no_secret_shows_in_a_description_or_in_a_file_that_is_replaced() {
    let sandbox = Sandbox::with_policy("default = 'ask'\n[[deny]]\nread = 'private.txt'");
    let call = json!({"command": "acme --token Hunter2secret", "description": "Log in with Hunter2secret"});
    assert!(shown(&sandbox, "Bash", &call).contains("“Log in with [redacted]”"));
    for (file, note) in [(".env", "(replaces the file)"), ("private.txt", "whose text is not shown")] {
        sandbox.write(file, "COLOUR=swordfish\n");
        let shown = shown(&sandbox, "Write", &json!({"file_path": file, "content": "COLOUR=blue\n"}));
        assert!(shown.contains(note) && !shown.contains("swordfish"), "{shown}");
    }
}

#[test]
fn a_watcher_sees_requests_come_go_and_expire_among_thousands() {
    let sandbox = Sandbox::with_mark();
    sandbox.settings("approver = 'none'\ntimeouts.pending_seconds = 3600");
    sandbox.add_pending(3000);
    let (folder, now) = (sandbox.state().join("pending"), SystemTime::now());
    let nearly_expired = now - Duration::from_secs(3595);
    File::open(folder.join("0000000001.json")).unwrap().set_modified(nearly_expired).unwrap();
    let Some(screen) = Screen::open(sandbox) else { return };
    screen.shows(&["2999 pending"]);
    let refusal = screen.0.run(&["-c", "mark late"]);
    screen.shows(&["3000 pending"]);
    screen.0.run(&["deny", refusal.request_id()]).exits(0);
    screen.shows(&["2999 pending"]);
    fs::remove_dir_all(folder).unwrap();
    screen.shows(&["Nothing is waiting"]);
}
