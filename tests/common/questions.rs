//! Requests whose questions have much to show, for the tests of the terminal and of the page.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Run, Running, Sandbox};

const ASKING_POLICY: &str = r#"
default = "ask"

[[ask]]
command = "git push|reset"

[[ask]]
write = "*.{py,txt}"
"#;

impl Sandbox {
    /// A sandbox whose policy asks about pushes, resets and edits.
    pub fn asking() -> Self {
        Self::with_policy(ASKING_POLICY)
    }

    /// Starts Claude Code's hook for this call. The hook only answers, so nothing runs.
    pub fn hook(&self, tool: &str, input: &Value) -> Running {
        let call = json!({"tool_name": tool, "tool_input": input, "cwd": self.project, "session_id": "7f3a21c9"});
        let mut hook = self.vetsh(&["hook", "claude"]).stdin(Stdio::piped()).start();
        hook.child().stdin.take().unwrap().write_all(call.to_string().as_bytes()).unwrap();
        hook
    }

    /// An edit of two values in a function.
    pub fn ask_to_edit(&self) -> Running {
        let function = |rate, digits| {
            format!(
                "def total(cart):\n    rate = {rate}\n    net = 0\n    for item in cart:\n        net += item.price\n    \
                 gross = net * (1 + rate)\n    return round(gross, {digits})\n"
            )
        };
        let (file, old, new) = (self.project.join("src/cart.py"), function("0.19", 1), function("0.21", 2));
        self.hook("Edit", &json!({"file_path": file, "old_string": old, "new_string": new}))
    }

    pub fn git(&self, arguments: &[&str]) {
        let identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
        self.command("git").args(identity).args(arguments).ran().exits(0);
    }

    /// Makes the project a repository on the branch `fix/rounding`, two commits ahead of what `origin` was last seen
    /// to have, with an edit that is not committed. Nothing is ever sent to the remote's address.
    pub fn make_repository(&self) {
        self.git(&["init", "--quiet", "--initial-branch", "fix/rounding"]);
        self.git(&["remote", "add", "origin", "https://dev:hunter2secret@git.example.com/shop.git"]);
        for subject in ["Start the shop", "Round once, at the end", "Test the rounding"] {
            self.write("notes.txt", subject);
            self.git(&["add", "notes.txt"]);
            self.git(&["commit", "--quiet", "--message", subject]);
        }
        self.git(&["update-ref", "refs/remotes/origin/fix/rounding", "HEAD~2"]);
        self.write("notes.txt", "Not committed");
    }

    /// Leaves this many more requests pending: a real one, and copies of it with other commands.
    pub fn add_pending(&self, count: usize) {
        let folder = self.state().join("pending");
        let id = self.run(&["-c", "mark job NUMBER"]).request_id().to_owned();
        let question = fs::read_to_string(folder.join(format!("{id}.json"))).unwrap();
        for number in 1..count {
            let own_id = format!("{number:010x}");
            let copy = question.replace(&id, &own_id).replace("NUMBER", &format!("{number:06}"));
            fs::write(folder.join(format!("{own_id}.json")), copy).unwrap();
        }
    }
}
