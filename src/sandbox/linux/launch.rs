//! Starting a confined command, which takes three processes:
//!
//! ```text
//! agent ─> stand-in ─> supervisor ─> bash
//! ```
//!
//! The supervisor is above bash because Yama lets a process read only its descendants, and it adopts their orphans for the
//! same reason. It must outlive the last background job, so it cannot be the process that the agent waits for. That is the
//! stand-in. Bash stays in the stand-in's process group and session, and the supervisor leaves both.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::process;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::socket::{AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType, sendmsg, socketpair};
use nix::unistd::{Pid, chdir, dup2_stderr, setsid};

use super::boundary::{self, Rules};
use super::filter::{self, Watch};
use super::mark::{self, Mark};
use super::stand_in::{self, Channel, Message};
use super::supervisor::Supervisor;
use super::support;
use crate::base::sys;
use crate::base::sys::linux::{self as linux_sys, Listener};
use crate::sandbox::{Ending, Profile, Referee, forwarded_signals};

/// Puts this process under as much of `profile` as the kernel holds alone, where there can be no supervisor.
pub fn restrict(profile: &Profile) -> Result<()> {
    // Without the mark a nested vetsh would not know that its state is out of reach.
    let _ = Mark::own().at(profile.level).put_on(Pid::this());
    let mut rules = Rules::new(support().boundary.context("this kernel has no Landlock")?)?;
    rules.grant_changes(profile, false)?;
    rules.grant_reads(profile)?;
    rules.enforce()
}

/// Calls `exec` under `profile`, and waits for the program that it starts. `referee` is called in the supervisor.
/// If `exec` fails, it is that process which returns the error, and this one sees it exit.
pub fn supervise<R: Referee>(
    profile: &Profile,
    referee: impl FnOnce() -> R,
    exec: impl FnOnce() -> Result<Infallible>,
) -> Result<Ending> {
    let mut rules = support().boundary.filter(|_| !profile.finds_processes).map(Rules::new).transpose()?;
    let boundary = rules.as_mut().map(|rules| rules.grant_changes(profile, true)).transpose()?;
    let kernel_hides_all = profile.hidden.iter().all(|place| rules.is_some() && boundary::can_hide(profile, place));
    let watch = Watch { reads: profile.has_several_levels || !kernel_hides_all, levels: profile.has_several_levels };
    let mark = Mark::own().at(profile.level);

    // Under bash, `pkill -f vite` finds only the server. It must not find the two processes that run that very text.
    linux_sys::blank_arguments();
    let callers_mask = forwarded_signals().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    // While SIGCHLD is ignored, the system throws a child's status away.
    let ignored_children = sys::set_ignored(Signal::SIGCHLD, false)?;
    let (to_supervisor, to_stand_in) = socket_pair()?;
    let (mut rules_are_ready, mut say_rules_are_ready) = io::pipe()?;
    if let Some(supervisor) = sys::fork().context("cannot start the supervisor")? {
        drop(to_stand_in);
        // The other two processes get ready meanwhile. If this fails, bash never hears the word and does not start.
        rules.map_or(Ok(()), |rules| rules.grant_reads(profile))?;
        say_rules_are_ready.write_all(&[0])?;
        return stand_in::wait(&Channel(to_supervisor), supervisor);
    }

    drop((to_supervisor, say_rules_are_ready));
    SigSet::all().thread_block()?;
    prctl::set_child_subreaper(true)?;
    let (from_bash, to_supervisor) = socket_pair()?;
    let Some(bash) = sys::fork().context("cannot start a process")? else {
        // If the supervisor dies, the agent is told that the command was killed.
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        mark.put_on(Pid::this())?;
        prctl::set_no_new_privs()?;
        hand_over(linux_sys::install_filter(&filter::program(watch))?, &to_supervisor)?;
        rules_are_ready.read_exact(&mut [0]).context("cannot confine the command")?;
        rules.map_or(Ok(()), Rules::enforce)?;
        sys::set_ignored(Signal::SIGCHLD, ignored_children)?;
        callers_mask.thread_set_mask()?;
        match exec()? {}
    };

    drop((rules, rules_are_ready, to_supervisor));
    let stand_in = Channel(to_stand_in);
    let serve = || -> Result<()> {
        detach(&[stand_in.0.as_fd(), from_bash.as_fd()])?;
        let referee = referee();
        let listener = Listener::receive_over(from_bash.as_fd())?;
        let supervisor = listener.map(|listener| {
            listener.prefer_quick_switches();
            Supervisor { listener, referee, boundary, watch, mark, has_started_bash: false }
        });
        Family { bash: Some(bash), stand_in: Some(&stand_in) }.watch_over(supervisor)
    };
    // Without the supervisor every intercepted call fails, so nothing gets through if this ends early.
    process::exit(i32::from(serve().is_err()))
}

fn socket_pair() -> nix::Result<(OwnedFd, OwnedFd)> {
    socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)
}

fn hand_over(listener: Listener, socket: &OwnedFd) -> nix::Result<()> {
    let descriptors = [listener.as_fd().as_raw_fd()];
    let flags = MsgFlags::from_bits_retain(filter::HANDOVER_FLAG);
    sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(&[0])], &[ControlMessage::ScmRights(&descriptors)], flags, None)?;
    Ok(())
}

/// Lets go of all that is the agent's: its process group, its terminal, its pipes and its directory.
fn detach(kept: &[BorrowedFd]) -> Result<()> {
    setsid()?;
    chdir("/")?;
    mark::remove_own()?;
    linux_sys::close_all_but(kept);
    Ok(dup2_stderr(stand_in::release_input_and_output()?)?)
}

/// The processes that the supervisor looks after. Each is `None` once it has gone.
struct Family<'a> {
    bash: Option<Pid>,
    stand_in: Option<&'a Channel>,
}

impl Family<'_> {
    /// Returns when the last confined process has gone.
    fn watch_over(mut self, mut supervisor: Option<Supervisor<impl Referee>>) -> Result<()> {
        let deaths = SignalFd::with_flags(&Signal::SIGCHLD.into(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
        loop {
            // A source that has ended is replaced by one that is there anyway, so that the three keep their places.
            let calls = supervisor.as_ref().map_or(deaths.as_fd(), |supervisor| supervisor.listener.as_fd());
            let messages = self.stand_in.map_or(deaths.as_fd(), |channel| channel.0.as_fd());
            let mut sources = [calls, messages, deaths.as_fd()].map(|source| PollFd::new(source, PollFlags::POLLIN));
            match poll(&mut sources, PollTimeout::NONE) {
                Err(Errno::EINTR) => continue,
                result => result?,
            };
            let [call, message, death] = sources.map(|source| source.revents().unwrap_or(PollFlags::empty()));
            match &mut supervisor {
                Some(serving) if call.contains(PollFlags::POLLIN) => {
                    serving.answer_next(|note, by| self.tell(note, by))
                }
                Some(_) if call.contains(PollFlags::POLLHUP) => supervisor = None,
                _ => {}
            }
            if !message.is_empty() {
                self.hear_stand_in();
            }
            if !death.is_empty() {
                deaths.read_signal()?;
                if !self.reap() {
                    return Ok(());
                }
            }
        }
    }

    fn hear_stand_in(&mut self) {
        let Some(channel) = self.stand_in else { return };
        let signal = match channel.receive() {
            Some(Message::Signal(signal)) => signal,
            // The stand-in was killed outright, which was meant for bash.
            _ => {
                self.stand_in = None;
                Signal::SIGKILL
            }
        };
        if let Some(bash) = self.bash {
            let _ = kill(bash, signal);
        }
    }

    /// Collects the children that have ended, and reports bash's end. False if no child is left.
    fn reap(&mut self) -> bool {
        let mut ending = None;
        let has_children = loop {
            match linux_sys::next_ended_child() {
                Ok(Some((child, status))) if Some(child) == self.bash => ending = Some(status),
                Ok(Some(_)) => {}
                Ok(None) => break true,
                Err(_) => break false,
            }
        };
        if let Some(status) = ending {
            self.bash = None;
            if let Some(channel) = self.stand_in.take() {
                channel.send(&Message::Ended { status, is_last: !has_children });
            }
        }
        has_children
    }

    /// A note goes to the agent's standard error. A background job that has outlived the command gets it on its own.
    fn tell(&self, note: &str, caller: Pid) {
        if let Some(channel) = self.stand_in {
            return channel.send(&Message::Note(note.into()));
        }
        let mut options = File::options();
        options.append(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        if let Ok(mut stderr) = options.open(format!("/proc/{caller}/fd/2")) {
            let _ = writeln!(stderr, "{note}");
        }
    }
}
