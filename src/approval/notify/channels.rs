//! Handing a message to an ntfy server or to the user's program.
//!
//! curl speaks to ntfy. It knows the machine's certificates, proxies and names, and a TLS stack and a resolver of
//! vetsh's own would grow the executable that starts for every command.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::Message;
use crate::approval::approver::users_program;
use crate::base::display::one_line;
use crate::base::folders;
use crate::redaction::redact;
use crate::settings::NotifySettings;

const LONGEST_SEND: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_millis(20);
const LONGEST_COMPLAINT: u64 = 300;
/// It is tried before `PATH`, because a folder of the agent's project may come first there.
const USUAL_CURL: &str = "/usr/bin/curl";

pub enum Channel<'a> {
    Ntfy { url: &'a str },
    Program { program: &'a str, arguments: &'a [String] },
}

impl<'a> Channel<'a> {
    pub fn all(settings: &'a NotifySettings) -> impl Iterator<Item = Self> {
        let ntfy = settings.ntfy.as_deref().map(|url| Self::Ntfy { url: url.trim() });
        let program = settings.program.split_first().map(|(program, arguments)| Self::Program { program, arguments });
        ntfy.into_iter().chain(program)
    }

    /// Its key in the settings.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ntfy { .. } => "notify.ntfy",
            Self::Program { .. } => "notify.program",
        }
    }

    pub fn send(&self, message: &Message) -> Result<()> {
        let sent = match self {
            Self::Ntfy { url } => publish(url, message),
            Self::Program { program, arguments } => hand_over(program, arguments, message),
        };
        sent.with_context(|| format!("`{}` did not take the message", self.name()))
    }
}

/// Every option goes to curl's input, since any user of the machine can list a process's arguments.
fn publish(url: &str, message: &Message) -> Result<()> {
    let mut options = vec![
        ("url", url.to_owned()),
        ("proto-default", "https".into()),
        ("header", format!("Title: {}", one_line(&message.title))),
        ("data-raw", message.message.clone()),
    ];
    options.extend(message.url.iter().map(|link| ("header", format!("Click: {}", one_line(link)))));
    let config: String = options.iter().map(|(name, value)| format!("{name} = {}\n", quoted_for_curl(value))).collect();
    let on_path = folders::on_path("curl").filter(|path| path.is_absolute());
    let curl = [PathBuf::from(USUAL_CURL)].into_iter().chain(on_path).find(|path| path.is_file());
    let mut command = Command::new(curl.context("it needs curl, which is not installed")?);
    // `--disable` leaves out ~/.curlrc. A redirect is no error to curl, so the status is looked at here.
    command.args(["--disable", "--silent", "--show-error", "--globoff", "--output", "/dev/null"]);
    let status = run(command.args(["--write-out", "%{http_code}", "--config", "-"]), &config)?;
    if status.starts_with('2') { Ok(()) } else { bail!("the server answered with the status {status}") }
}

fn quoted_for_curl(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn hand_over(program: &str, arguments: &[String], message: &Message) -> Result<()> {
    let mut command = users_program(program, arguments)?;
    command.env("VETSH_TITLE", &message.title).env("VETSH_MESSAGE", &message.message);
    command.env("VETSH_URL", message.url.as_deref().unwrap_or_default());
    run(&mut command, &(serde_json::to_string(message)? + "\n")).map(drop)
}

/// Runs a program for a limited time, and gives the start of what it printed.
fn run(command: &mut Command, input: &str) -> Result<String> {
    // Unlike a pipe, a file never makes either side wait.
    let mut output = tempfile::tempfile()?;
    command.process_group(0).stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program need not read its input.
        let _ = stdin.write_all(input.as_bytes());
    }
    let status = wait_or_kill(&mut child)?;
    let mut printed = Vec::new();
    output.rewind()?;
    output.take(LONGEST_COMPLAINT).read_to_end(&mut printed)?;
    let printed = redact(String::from_utf8_lossy(&printed).lines().next().unwrap_or_default()).into_owned();
    match status {
        Some(status) if status.success() => Ok(printed),
        Some(status) if printed.is_empty() => bail!("it failed ({status})"),
        Some(_) => bail!("{printed}"),
        None => bail!("it took more than {} seconds", LONGEST_SEND.as_secs()),
    }
}

/// `None` if the time ran out.
fn wait_or_kill(child: &mut Child) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < LONGEST_SEND {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        sleep(GLANCE);
    }
    killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL)?;
    child.wait().map(|_| None)
}
