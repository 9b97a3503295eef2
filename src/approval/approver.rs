//! The approver program: the question as JSON on its standard input, the reply as JSON on its standard output.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::ask::Conversation;
use super::{Question, Reply};
use crate::base::folders;
use crate::marker::{MARKER, nesting};

const LONGEST_REPLY: u64 = 64 << 10;

pub(super) struct Program {
    group: Pid,
    reply: Receiver<Result<Reply>>,
    ended: bool,
}

/// A program that the settings name, in a process group of its own.
pub(super) fn users_program(program: &str, arguments: &[String]) -> Result<Command> {
    // It starts in the settings' folder, so that no relative name leads into the agent's project.
    let folder = folders::config()?;
    let path = match program.strip_prefix("~/") {
        Some(in_home) => folders::home()?.join(in_home),
        None if program.contains('/') => folder.join(program),
        None => program.into(),
    };
    let mut command = Command::new(path);
    // The marker keeps a program that is a bash script from needing approval itself.
    command.args(arguments).current_dir(folder).env(MARKER, (nesting() + 1).to_string()).process_group(0);
    Ok(command)
}

pub(super) fn start(program: &str, arguments: &[String], question: &Question) -> Result<Program> {
    let mut command = users_program(program, arguments)?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let line = serde_json::to_string(question)? + "\n";
    let mut child = command.spawn().with_context(|| format!("the approver {program} cannot be started"))?;
    let group = Pid::from_raw(child.id().cast_signed());
    let stdin = child.stdin.take();
    let (sender, reply) = mpsc::channel();
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(line.as_bytes())));
    thread::spawn(move || sender.send(reply_of(child)));
    Ok(Program { group, reply, ended: false })
}

fn reply_of(mut child: Child) -> Result<Reply> {
    let mut output = Vec::new();
    child.stdout.take().context("the approver has no output")?.take(LONGEST_REPLY).read_to_end(&mut output)?;
    let status = child.wait()?;
    ensure!(status.success(), "the approver failed ({status})");
    serde_json::from_slice(&output).context("the approver's answer is not well formed")
}

impl Conversation for Program {
    fn listen(&mut self, timeout: Duration) -> Result<Option<Reply>> {
        match self.reply.recv_timeout(timeout) {
            Err(RecvTimeoutError::Timeout) => Ok(None),
            received => {
                self.ended = true;
                received?.map(Some)
            }
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if !self.ended {
            let _ = killpg(self.group, Signal::SIGKILL);
        }
    }
}
