//! Proving that an attachment leads to a vetsh that works.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Attachment;
use crate::agents::Agent;
use crate::marker;

const HARMLESS: &str = "true";
const POLICY: &str = "deny-all";

impl Attachment {
    /// Sends `true` the way the agent would, and expects a refusal. The probe has its own policy and state folder, so
    /// that nobody is asked and the log does not take it for the agent.
    pub fn probe(&self, agent: &Agent) -> Result<()> {
        let (mut command, input) = match (self, agent.hook) {
            (Self::Hook(text), Some(hook)) => (shell("/bin/sh", text), hook.probe(HARMLESS).to_string()),
            (Self::Hook(_), None) => return Ok(()),
            (Self::Shell(path), _) => (shell(path, HARMLESS), String::new()),
        };
        let (state, mut stdin) = (tempfile::tempdir()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        command.env("VETSH_POLICY", POLICY).env("XDG_STATE_HOME", state.path()).env_remove(marker::MARKER);
        let output = command.stdin(Stdio::from(stdin)).output();
        let output = output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(!said.trim().is_empty(), "it ran without vetsh");
        ensure!(said.contains(&format!("policy {POLICY}")), "{}", said.trim());
        Ok(())
    }
}

fn shell(program: impl AsRef<std::ffi::OsStr>, text: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-c", text]);
    command
}
