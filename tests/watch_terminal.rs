//! `vetsh watch` in a real terminal: tmux, on a socket of its own.
#![cfg(test)]

mod common;

use std::process::Command;

use common::skip::{Lack, skip};
use common::{Run, Running, Sandbox, VETSH, eventually};

struct Screen {
    sandbox: Sandbox,
}

impl Screen {
    /// `None` where there is no tmux.
    fn open(variables: &[&str]) -> Option<Self> {
        Self::open_with(variables, &[], "Nothing is waiting")
    }

    fn open_with(variables: &[&str], flags: &[&str], greeting: &str) -> Option<Self> {
        if Command::new("tmux").arg("-V").output().is_err() {
            skip(Lack::Tool("tmux"));
            return None;
        }
        let screen = Self { sandbox: Sandbox::with_mark() };
        let start = ["-u", "-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "30", "env"];
        screen.tmux(&[&start[..], variables, &[VETSH, "watch"], flags].concat());
        screen.until(greeting);
        Some(screen)
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.sandbox.command("tmux");
        tmux.env("PATH", std::env::var_os("PATH").unwrap()).arg("-S").arg(self.sandbox.home.join("tmux"));
        tmux.args(arguments).ran().stdout
    }

    fn ask(&self, command: &str) -> Running {
        self.sandbox.vetsh(&["-c", command]).env("VETSH_SESSION", "one").start()
    }

    #[track_caller]
    fn until(&self, text: &str) -> String {
        eventually(text, || Some(self.tmux(&["capture-pane", "-p"])).filter(|shown| shown.contains(text)))
    }

    fn styled(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"])
    }

    /// Waits until the keys light up, and presses one.
    fn press(&self, key: &str) {
        eventually("the keys to light up", || self.styled().contains("\x1b[7m").then_some(()));
        self.tmux(&["send-keys", key]);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn a_request_rings_shows_its_details_and_runs_on_y() {
    let Some(screen) = Screen::open(&[]) else { return };
    let asker = screen.ask("echo fine && mark https://api.example.com '\x1b[2J' --token hunter2 >out.txt");
    let shown = screen.until("Request");
    for detail in [
        "1 waiting",
        "echo fine && mark",
        r"\u{1b}[2J",
        "--token [redacted]",
        "Hosts      api.example.com",
        "project/out.txt",
        "default-ask",
        "session one",
        "s left",
    ] {
        assert!(shown.contains(detail), "{detail} in {shown}");
    }
    let (before, after) =
        screen.styled().split_once("echo fine && ").map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    assert!(!before.contains("4m") && after.split("mark").next().unwrap().contains("4m"), "only mark is underlined");
    assert_eq!(screen.tmux(&["display-message", "-p", "#{window_bell_flag}"]), "1\n");

    screen.press("Enter");
    screen.tmux(&["set-buffer", "y", ";", "paste-buffer", "-p"]);
    screen.press("m");
    screen.until("Message to the agent");
    screen.press("Escape");
    screen.until("deny and say why");
    screen.press("y");
    asker.wait().exits(0);
    screen.until("✓ echo fine");
}

#[test]
fn each_of_several_requests_gets_its_own_answer() {
    let Some(screen) = Screen::open(&[]) else { return };
    let first = screen.ask("mark first");
    screen.until("1 waiting");
    let second = screen.ask("mark second");
    screen.until("2 waiting");
    screen.press("Down");
    screen.until("│ mark second");
    screen.press("m");
    screen.tmux(&["send-keys", "not today", "Enter"]);
    second.wait().exits(126).complains("not today");
    screen.until("│ mark first");
    screen.press("s");
    first.wait().exits(0);
    screen.ask("mark first").wait().exits(0);
    assert_eq!(screen.sandbox.marks(), ["first", "first"]);
}

#[test]
fn a_command_cannot_be_approved_before_its_end_was_on_the_screen() {
    let Some(screen) = Screen::open(&[]) else { return };
    let asker = screen.ask(&format!("mark start{}mark end", "\n".repeat(100)));
    screen.until("mark start");
    screen.press("y");
    screen.until("Read to the end first");
    screen.press("End");
    screen.until("│ mark end");
    screen.press("y");
    asker.wait().exits(0);
}

#[test]
fn no_color_leaves_the_marks_and_no_colours() {
    for (variables, is_coloured) in [(&["NO_COLOR=1"][..], false), (&[], true)] {
        let Some(screen) = Screen::open(variables) else { return };
        let _asker = screen.ask("mark a");
        screen.until("Request");
        let styled = screen.styled();
        assert!(styled.contains("4m"), "{styled}");
        assert_eq!(styled.contains("[38;") || styled.contains("[33m"), is_coloured, "{styled}");
    }
}

#[test]
fn always_shows_the_rule_before_it_saves_it() {
    let Some(screen) = Screen::open(&[]) else { return };
    let asker = screen.ask("mark deploy");
    screen.until("Request");
    screen.press("a");
    assert!(screen.until("[[allow]]").contains("mark deploy"));
    assert!(!screen.until("This command").contains("This program"));
    assert!(!screen.sandbox.config().exists());
    screen.press("y");
    asker.wait().exits(0);
    screen.ask("mark deploy").wait().exits(0);
    assert_eq!(screen.sandbox.last_event("approval.decision")["source"], "policy");
    screen.sandbox.last_event("policy.change");
}

#[test]
fn the_pages_link_and_code_can_be_shown_again() {
    let Some(screen) = Screen::open_with(&[], &["--web", "--listen", "127.0.0.1:0"], "▀▀") else { return };
    let link = screen.until("http://").split_whitespace().find(|word| word.contains("/#")).unwrap().to_owned();
    let asker = screen.ask("mark one");
    assert!(!screen.until("w web link").contains(&link));
    screen.press("w");
    assert!(screen.until(&link).contains("▀▀"));
    // The key that leaves the link answers nothing.
    screen.tmux(&["send-keys", "y"]);
    screen.until("mark one");
    screen.press("n");
    asker.wait().exits(126);
}

#[test]
fn a_window_too_small_to_show_a_request_cannot_allow_it() {
    let Some(screen) = Screen::open(&[]) else { return };
    screen.tmux(&["resize-window", "-y", "5"]);
    eventually("the window to shrink", || screen.tmux(&["capture-pane", "-p"]).contains('╰').then_some(()));
    let asker = screen.ask("mark a");
    screen.press("G");
    screen.press("y");
    screen.until("too small");
    screen.press("n");
    asker.wait().exits(126);
}

#[test]
fn always_offers_widths_for_this_project_or_everywhere() {
    let Some(screen) = Screen::open(&[]) else { return };
    let asker = screen.ask("mark migrate staging");
    screen.until("Request");
    screen.press("a");
    let shown = screen.until("▸ 1 This command");
    for detail in
        ["2 This subcommand", "`mark migrate` with any arguments", "3 This program", "workspace = \"~/project\""]
    {
        assert!(shown.contains(detail), "{detail} in {shown}");
    }
    screen.press("Down");
    screen.until("starts_with = \"mark migrate\"");
    screen.press("3");
    screen.until("command = \"mark\"");
    screen.press("e");
    assert!(!screen.until("in every project").contains("workspace ="));
    screen.press("e");
    screen.until("workspace =");
    screen.press("y");
    asker.wait().exits(0);
    screen.until("Saved in the policy");
    screen.ask("mark status").wait().exits(0);
    screen.sandbox.run(&["check", "--cwd", "../other", "mark status"]).exits(3);
}

#[test]
fn always_can_allow_an_unknown_program_confined() {
    let Some(screen) = Screen::open(&[]) else { return };
    if !common::confining::can_seal() {
        return;
    }
    screen.sandbox.stub("acme", "echo listed");
    let asker = screen.ask("acme list");
    screen.until("Request");
    screen.press("a");
    screen.until("This command");
    screen.press("c");
    screen.until("confine = \"work\"");
    screen.press("y");
    asker.wait().exits(0).prints("listed");
    assert_eq!(screen.sandbox.last_event("tool.dispatch")["confinement"], "work");
}

#[test]
fn no_is_for_the_session_and_never_is_for_good() {
    let Some(screen) = Screen::open(&[]) else { return };
    for (command, keys, lasts) in [
        ("mark one", &["n"][..], "denied for this session"),
        ("mark two", &["x"], "denied until"),
        ("mark three", &["m", "Tab", "not that", "Enter"], "denied until"),
    ] {
        let asker = screen.ask(command);
        screen.until(&format!("│ {command}"));
        screen.press(keys[0]);
        screen.tmux(&[&["send-keys"], &keys[1..]].concat());
        asker.wait().exits(126).complains(lasts);
        screen.until(&format!("✗ {command}"));
    }
}

#[test]
fn an_approval_that_ran_nothing_gets_no_tick() {
    let Some(screen) = Screen::open(&[]) else { return };
    let asker = screen.ask("mark a");
    screen.until("Request");
    screen.sandbox.stub("mark", "echo another");
    screen.press("y");
    asker.wait().exits(126);
    assert!(screen.until("Approved, but it did not run").contains("✗ mark a"));
}
