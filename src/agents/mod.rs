//! Coding agents: how each one calls its hook and its shell, and how it is made to call vetsh.

mod aider;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod droid;
pub mod envelope;
mod gemini;
pub mod hook;
pub mod kept_directory;
mod kimi;
mod mcp;
mod opencode;
pub mod payload;
mod pi;
mod plugin;
mod process;
mod qwen;
pub mod route;
pub mod sender;
pub mod setup;
mod vscode;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use crate::model::site::Dialect;
pub use claude::is_sandboxed_beside_hook;
use envelope::{Contents, Session};
use hook::Response;
use payload::{Payload, ToolCall};
use route::Route;
use setup::{HookCommand, Plan, Scope};

pub static ALL: [&Agent; 12] = [
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &opencode::AGENT,
    &pi::AGENT,
    &copilot::AGENT,
    &cursor::AGENT,
    &vscode::AGENT,
    &qwen::AGENT,
    &kimi::AGENT,
    &droid::AGENT,
    &aider::AGENT,
];

pub struct Agent {
    /// Its name on vetsh's command line and in the log, and that of its program.
    pub name: &'static str,
    pub title: &'static str,
    /// The folder that holds its settings.
    pub folder: fn(&Scope) -> PathBuf,
    /// Whether it loads the settings of the project at this path.
    trusts: fn(&Path) -> bool,
    pub hook: Option<&'static dyn Hook>,
    pub shell: Option<&'static dyn Shell>,
}

/// An agent that puts each tool call to a program before it makes the call.
pub trait Hook: Sync {
    fn read(&self, payload: &Payload) -> Result<ToolCall>;

    /// What to print, if anything.
    fn reply(&self, answer: &Response) -> Option<Value>;

    /// Whether [`Hook::route`] ever leads to the wrapper.
    fn can_hand_over(&self) -> bool {
        false
    }

    /// How the command of this call gets to the wrapper.
    fn route(&self, _payload: &Payload) -> Route {
        Route::Direct
    }

    /// The reply that also makes the agent run `command` in place of the model's. [`Route::Line`] needs it.
    fn rewrite(&self, _reply: Option<Value>, _payload: &Payload, _command: &str) -> Result<Value> {
        bail!("this agent's commands cannot be rewritten")
    }

    /// Whether `setup` also makes the wrapper the agent's shell, for [`Route::Shell`].
    fn wants_shell_beside(&self) -> bool {
        false
    }

    /// The payload of a shell call.
    fn probe(&self, command: &str) -> Value {
        json!({ "tool_name": self.shell_tool(), "tool_input": { "command": command } })
    }

    /// The name of the shell tool in such a payload.
    fn shell_tool(&self) -> &'static str {
        "Bash"
    }

    /// Whether the agent starts bash for a command, whatever shell the user has.
    fn always_runs_bash(&self) -> bool {
        false
    }

    /// How many seconds the agent waits for a hook whose entry names no timeout.
    fn default_timeout(&self) -> u32 {
        600
    }

    /// The most seconds that an entry may name.
    fn longest_timeout(&self) -> u32 {
        u32::MAX
    }

    /// Plans for the agent to run this hook, or with `None` to run none of vetsh's.
    fn set_hook(&self, plan: &mut Plan, scope: &Scope, hook: Option<&HookCommand>) -> Result<()>;

    /// The shell text of vetsh's hook, as the agent's settings have it.
    fn current_hook(&self, scope: &Scope) -> Result<Option<String>>;

    /// What makes the agent skip the hook without a word, with the fix.
    fn hook_obstacle(&self, _scope: &Scope) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether it skips even the user's own hooks in a folder that it does not trust.
    fn needs_trusted_folder(&self) -> bool {
        false
    }
}

/// An agent whose shell can be chosen.
pub trait Shell: Sync {
    /// What is known of the agent, if it started this shell.
    fn session(&self) -> Option<Session>;

    /// Finds the model's command in the text that the agent gave its shell.
    fn open(&self, _text: &str) -> Option<Contents> {
        None
    }

    /// Plans for the agent to use this shell, or with `None` the one that it used before.
    fn set_shell(&self, plan: &mut Plan, scope: &Scope, shell: Option<&Path>) -> Result<()>;

    /// The path that the agent has for its shell, if that is meant to be vetsh.
    fn current_shell(&self, scope: &Scope) -> Result<Option<PathBuf>>;

    /// The variable of the environment that also chooses this agent's shell, and no other program's.
    fn variable(&self) -> Option<&'static str> {
        None
    }

    /// What makes the agent pass over `shell` without a word, with the fix.
    fn shell_obstacle(&self, _scope: &Scope, _shell: &Path) -> Result<Option<String>> {
        Ok(None)
    }
}

impl Agent {
    /// The shell that will read a command which this agent's hook lets through.
    pub fn dialect(&self) -> Dialect {
        if self.hook.is_some_and(Hook::always_runs_bash) {
            return Dialect::Bash;
        }
        // An agent passes over a shell that is missing.
        let chosen = self.shell.and_then(|shell| variable(shell.variable()?)).filter(|path| Path::new(path).is_file());
        let chosen = chosen.as_deref().and_then(Dialect::of_shell);
        chosen.unwrap_or_else(|| Dialect::of_user(variable("SHELL").as_deref()))
    }
}

pub fn named(name: &str) -> Option<&'static Agent> {
    ALL.into_iter().find(|agent| agent.name == name)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
