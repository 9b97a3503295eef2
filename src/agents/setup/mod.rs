//! Attaching vetsh to an agent. Every change is planned in memory first, so that a file that cannot be read stops them all.

pub mod flat;
pub mod groups;
mod json;
pub mod launcher;
mod plan;
mod probe;
mod scope;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

pub use json::Json;
use plan::Step;
pub use plan::{Change, Content, Plan, SIGNATURE, read};
pub use scope::Scope;

use super::Agent;
use super::hook::{BLOCK, MARGIN_SECONDS};
use super::route::{self, SHELL_BESIDE_HOOK, is_beside_hook};
use crate::audit::Mode;
use crate::base::folders;
use crate::settings::Settings;

/// How long an agent is told to wait for its hook, unless the settings give a person longer.
const HOOK_TIMEOUT_SECONDS: u32 = 900;
/// How long an agent is told to wait for a command that prints nothing.
pub const COMMAND_TIMEOUT_SECONDS: u32 = 600;

/// How an agent calls `vetsh hook`.
pub struct HookCommand {
    program: String,
    agent: &'static str,
    /// The agent's timeout in seconds, which the hook is told so that it can refuse before then.
    pub timeout: u32,
}

/// How an agent's settings lead to vetsh.
pub enum Attachment {
    /// The shell text of its hook.
    Hook(String),
    Shell(PathBuf),
}

impl Agent {
    /// The hook where there is one, since it covers every tool.
    pub fn best_mode(&self) -> Mode {
        if self.hook.is_some() { Mode::Hook } else { Mode::Wrapper }
    }

    /// Whether it is installed or has been used.
    pub fn is_present(&self) -> bool {
        folders::on_path(self.name).next().is_some() || Scope::user().is_ok_and(|user| (self.folder)(&user).is_dir())
    }

    pub fn attachments(&self, scope: &Scope) -> Result<Vec<Attachment>> {
        let hook = self.hook.map(|hook| hook.current_hook(scope)).transpose()?.flatten();
        let shell = self.shell.map(|shell| shell.current_shell(scope)).transpose()?.flatten();
        // The shell beside a hook is part of that attachment.
        let shell = shell.filter(|shell| hook.is_none() || !is_beside_hook(shell));
        Ok(hook.map(Attachment::Hook).into_iter().chain(shell.map(Attachment::Shell)).collect())
    }

    /// The shell that the agent would take from this environment, if that is meant to be vetsh.
    pub fn inherited_shell(&self) -> Option<Attachment> {
        let shell = folders::absolute(self.shell?.variable()?)?;
        (names_vetsh(&shell) && !is_beside_hook(&shell)).then_some(Attachment::Shell(shell))
    }

    /// What makes the agent pass over this attachment without a word, with the fix.
    pub fn obstacle(&self, scope: &Scope, attachment: &Attachment) -> Result<Option<String>> {
        if scope.project_root().is_some_and(|root| !(self.trusts)(root)) {
            return Ok(Some(self.distrust("this project's settings")));
        }
        match (attachment, self.hook, self.shell) {
            (Attachment::Hook(_), Some(hook), _) => hook.hook_obstacle(scope),
            (Attachment::Shell(path), _, Some(shell)) => shell.shell_obstacle(scope, path),
            _ => Ok(None),
        }
    }

    /// Why an attachment that works elsewhere does not in the working directory's project.
    pub fn local_obstacle(&self, attachment: &Attachment) -> Option<String> {
        let needs_trust = attachment.mode() == Mode::Hook && self.hook?.needs_trusted_folder();
        (needs_trust && !(self.trusts)(Scope::project().ok()?.root())).then(|| self.distrust("every hook here"))
    }

    /// Why the commands that its hook lets through would run unconfined, with the fix.
    pub fn confinement_obstacle(&self, scope: &Scope, attachment: &Attachment) -> Result<Option<String>> {
        let wants_shell = attachment.mode() == Mode::Hook && self.hook.is_some_and(|hook| hook.wants_shell_beside());
        let Some(shell) = self.shell.filter(|_| wants_shell) else { return Ok(None) };
        shell.current_shell(scope)?.map_or(Ok(None), |path| shell.shell_obstacle(scope, &path))
    }

    fn distrust(&self, skipped: &str) -> String {
        format!("{} skips {skipped} until it trusts the folder. Start `{}` here and trust it", self.title, self.name)
    }

    /// A value in one of the JSON files in the user's folder for this agent, if it can be read.
    pub(super) fn user_setting(&self, file: &str, keys: &[&str]) -> Option<Value> {
        Json::read(&(self.folder)(&Scope::user().ok()?).join(file)).ok()?.get(keys)
    }

    /// The changes after which the agent comes through vetsh in this mode and no other, or with `None` in neither.
    pub fn plan(&self, scope: &Scope, mode: Option<Mode>) -> Result<Plan> {
        let step = match (mode, self.attachments(scope)?.is_empty()) {
            (None, _) => Step::Detach,
            (Some(_), true) => Step::Attach,
            (Some(_), false) => Step::Revise,
        };
        let mut plan = Plan::new(scope, step)?;
        let (mut command, mut link) = (None, None);
        match mode {
            Some(Mode::Hook) => {
                let hook = self.hook.with_context(|| format!("{} has no hooks. Use --mode shell", self.title))?;
                command = Some(HookCommand::new(self)?);
                if hook.wants_shell_beside() {
                    plan.link(link.insert(folders::config()?.join(SHELL_BESIDE_HOOK)), &program()?)?;
                }
            }
            Some(Mode::Wrapper) => {
                self.shell.with_context(|| format!("{} has no setting for its shell. Use --mode hook", self.title))?;
                // Agents go by their shell's name. The link serves them all, so it is never removed.
                plan.link(link.insert(folders::config()?.join("bin/bash")), &program()?)?;
            }
            None => {}
        }
        self.hook.map(|hook| hook.set_hook(&mut plan, scope, command.as_ref())).transpose()?;
        self.shell.map(|shell| shell.set_shell(&mut plan, scope, link.as_deref())).transpose()?;
        Ok(plan)
    }
}

impl Attachment {
    pub fn describe(&self, scope: &Scope) -> String {
        let way = if self.mode() == Mode::Hook { "hook" } else { "shell" };
        format!("{way} for {}", if scope.is_project() { "this project" } else { "all projects" })
    }

    pub fn mode(&self) -> Mode {
        match self {
            Self::Hook(_) => Mode::Hook,
            Self::Shell(_) => Mode::Wrapper,
        }
    }
}

impl HookCommand {
    fn new(agent: &Agent) -> Result<Self> {
        let wait = Settings::load()?.timeouts.answer_seconds.unwrap_or(0);
        let timeout = HOOK_TIMEOUT_SECONDS.max(wait.saturating_add(MARGIN_SECONDS));
        let timeout = agent.hook.map_or(timeout, |hook| timeout.min(hook.longest_timeout()));
        Ok(Self { program: text_of(&program()?)?.into(), agent: agent.name, timeout })
    }

    /// Whether some shell text runs vetsh's hook for `agent`, however it was written.
    pub(super) fn is_in(text: &str, agent: &str) -> bool {
        let words = shlex::split(text).unwrap_or_default();
        let runs_hook = |at: usize, program: &String| match words.get(at + 1..).unwrap_or_default() {
            [hook, name, rest @ ..] if hook == "hook" && name == agent => {
                program.contains("vetsh") || rest.first().is_some_and(|option| option == "--timeout")
            }
            _ => false,
        };
        words.iter().enumerate().any(|(at, program)| runs_hook(at, program))
    }

    pub fn words(&self) -> [String; 5] {
        [self.program.clone(), "hook".into(), self.agent.into(), "--timeout".into(), self.timeout.to_string()]
    }

    pub fn text(&self) -> String {
        self.words().map(|word| quoted(&word)).join(" ")
    }

    /// How the lines start that this hook puts before a command.
    pub fn ticket_line_start(&self) -> Result<String> {
        route::line_start(&self.program)
    }

    /// The text for an agent that runs the call when its hook is missing or crashes.
    pub fn or_block(&self) -> String {
        format!("{} || exit {BLOCK}", self.text())
    }

    /// The text for an agent that also runs the call after a failure that prints nothing, such as a kill.
    pub fn or_block_aloud(&self) -> String {
        format!("{} || {{ echo 'vetsh: denied: the hook failed' >&2; exit {BLOCK}; }}", self.text())
    }
}

/// This executable, under its name on PATH if it has one: package managers move the file and keep that link.
fn program() -> Result<PathBuf> {
    let own = env::current_exe().and_then(|path| path.canonicalize()).context("cannot find vetsh's own path")?;
    let is_own = |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == own);
    Ok(folders::on_path("vetsh").find(is_own).unwrap_or(own))
}

/// Goes by name, so that a link which has lost its target is still known.
fn names_vetsh(path: &Path) -> bool {
    let named = |path: &Path| path.iter().rev().take(3).any(|name| name.to_string_lossy().contains("vetsh"));
    named(path) || path.canonicalize().is_ok_and(|real| named(&real))
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))
}

/// Only a NUL cannot be quoted, and no path holds one.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}
