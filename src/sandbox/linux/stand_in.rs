//! The process that the agent started. It passes signals down and notes up, and ends when bash does.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::Result;
use nix::errno::Errno;
use nix::libc::{self, c_int};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal::{self, SIGINT, SIGQUIT, SIGWINCH};
use nix::sys::signalfd::{SfdFlags, SignalFd, siginfo};
use nix::sys::socket::{MsgFlags, recv, send};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, dup2_stdin, dup2_stdout};

use crate::base::sys::close_inherited;
use crate::sandbox::{Ending, forwarded_signals};

const LONGEST_MESSAGE: usize = 4096;

/// One end of the socket between the stand-in and the supervisor.
pub struct Channel(pub OwnedFd);

pub enum Message {
    /// For bash.
    Signal(Signal),
    /// For the agent's standard error.
    Note(String),
    /// Bash has ended with this status of `wait`. If it `is_last`, the supervisor ends too.
    Ended { status: c_int, is_last: bool },
}

/// Waits for bash to end. The signals to forward must be blocked.
pub fn wait(channel: &Channel, supervisor: Pid) -> Result<Ending> {
    // The command may close its input or output to tell the agent something, so no copy may stay open here.
    release_input_and_output()?;
    close_inherited();
    let signals = SignalFd::with_flags(&forwarded_signals(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
    loop {
        let mut sources = [channel.0.as_fd(), signals.as_fd()].map(|source| PollFd::new(source, PollFlags::POLLIN));
        match poll(&mut sources, PollTimeout::NONE) {
            Err(Errno::EINTR) => continue,
            result => result?,
        };
        let [has_message, has_signal] = sources.map(|source| source.any().unwrap_or(true));
        if has_signal && let Some(signal) = signals.read_signal()?.as_ref().and_then(signal_to_forward) {
            channel.send(&Message::Signal(signal));
        }
        match has_message.then(|| channel.receive()) {
            None | Some(Some(Message::Signal(_))) => {}
            Some(Some(Message::Note(note))) => drop(io::stderr().write_all(format!("{note}\n").as_bytes())),
            Some(Some(Message::Ended { status, is_last })) => {
                if is_last {
                    // In a container, there may be nobody else to collect it.
                    let _ = waitpid(supervisor, None);
                }
                let status = ExitStatus::from_raw(status);
                return Ok(status.signal().map_or(Ending::Exited(status.code().unwrap_or(1)), Ending::Killed));
            }
            Some(None) => return Ok(supervisor_lost(supervisor)),
        }
    }
}

fn supervisor_lost(supervisor: Pid) -> Ending {
    let _ = waitpid(supervisor, None);
    let note =
        "vetsh: the command's supervisor has gone, so the command can no longer change files or start programs.\n";
    let _ = io::stderr().write_all(note.as_bytes());
    Ending::Killed(libc::SIGKILL)
}

/// The terminal sends its signals to the whole process group, so bash has those already.
fn signal_to_forward(received: &siginfo) -> Option<Signal> {
    let signal = Signal::try_from(received.ssi_signo.cast_signed()).ok()?;
    let is_from_terminal = received.ssi_code == libc::SI_KERNEL && [SIGINT, SIGQUIT, SIGWINCH].contains(&signal);
    // A note that is written to a closed pipe raises SIGPIPE here.
    let is_from_here = received.ssi_pid == std::process::id();
    (!is_from_terminal && !is_from_here).then_some(signal)
}

/// Puts `/dev/null` in the place of standard input and output, and gives it.
pub fn release_input_and_output() -> Result<File> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&null)?;
    dup2_stdout(&null)?;
    Ok(null)
}

impl Channel {
    /// A message to a process that has gone is dropped.
    pub fn send(&self, message: &Message) {
        let bytes = match message {
            Message::Signal(signal) => vec![b's', *signal as u8],
            Message::Note(note) => [b"n", note.as_bytes()].concat(),
            Message::Ended { status, is_last } => [&[b'e', u8::from(*is_last)], &status.to_ne_bytes()[..]].concat(),
        };
        let _ = send(self.0.as_raw_fd(), &bytes, MsgFlags::MSG_NOSIGNAL);
    }

    /// `None` once the other process has gone.
    pub fn receive(&self) -> Option<Message> {
        let mut buffer = [0; LONGEST_MESSAGE];
        let length = loop {
            match recv(self.0.as_raw_fd(), &mut buffer, MsgFlags::empty()) {
                // A process that ends with a signal unread resets the socket, though its last message is still there.
                Err(Errno::ECONNRESET | Errno::EINTR) => {}
                result => break result.ok()?,
            }
        };
        match buffer.get(..length)? {
            [b's', signal] => Signal::try_from(c_int::from(*signal)).ok().map(Message::Signal),
            [b'n', note @ ..] => Some(Message::Note(String::from_utf8_lossy(note).into())),
            [b'e', is_last, status @ ..] => {
                Some(Message::Ended { status: c_int::from_ne_bytes(status.try_into().ok()?), is_last: *is_last != 0 })
            }
            _ => None,
        }
    }
}
