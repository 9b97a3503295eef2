//! Answering one intercepted call.
//!
//! The supervisor reads a call's arguments from the caller's memory, and the kernel reads them again afterwards. Another
//! thread could change them in between, so this stops mistakes and not malice. Landlock holds either way.

use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};

use nix::Result;
use nix::errno::Errno;
use nix::fcntl::RenameFlags;
use nix::libc::{self, c_int, seccomp_notif, seccomp_notif_resp};
use nix::unistd::Pid;

use super::boundary::Boundary;
use super::caller::Caller;
use super::calls::{self, PathArgument, Shape};
use super::filter::Watch;
use super::mark::Mark;
use super::{peers, resolve};
use crate::base::sys::linux::Listener;
use crate::model::schema::Level;
use crate::sandbox::{Actor, Attempt, Listening, Peer, Permission, Referee};

/// What a sealed program finds in a secret variable. It is cut to the length of the value that it replaces.
const PLACEHOLDER: &[u8] = b"vetsh-sealed";

pub struct Supervisor<R> {
    pub listener: Listener,
    pub referee: R,
    pub boundary: Option<Boundary>,
    pub watch: Watch,
    /// The workspace's mark, at the level of the request.
    pub mark: Mark,
    /// The first program is bash itself, which the gate has authorized.
    pub has_started_bash: bool,
}

/// One call that waits for its answer.
pub struct Interception<'a> {
    pub caller: Caller,
    pub boundary: Option<&'a mut Boundary>,
    pub watches_reads: bool,
    id: u64,
    level: Level,
    mark: Mark,
    listener: &'a Listener,
    referee: &'a mut dyn Referee,
    note: Option<String>,
}

pub enum Reply {
    /// The kernel carries out the call.
    Continue,
    /// The supervisor has done so.
    Done,
    /// The supervisor has opened the file.
    File { file: OwnedFd, closes_on_exec: bool },
}

impl<R: Referee> Supervisor<R> {
    /// Answers the next call. If it is stopped with a note, `tell` gets that and the caller first.
    pub fn answer_next(&mut self, tell: impl FnOnce(&str, Pid)) {
        // An error means that the caller was killed or interrupted meanwhile.
        let Ok(call) = self.listener.next_call() else { return };
        let Some(shape) = calls::shape_of(call.data.nr.into()) else { return self.send(&call, Err(Errno::ENOSYS)) };
        if matches!(shape, Shape::Exec(_)) && !std::mem::replace(&mut self.has_started_bash, true) {
            return self.send(&call, Ok(Reply::Continue));
        }
        let thread = Pid::from_raw(call.pid.cast_signed());
        let mark = if self.watch.levels { Mark::of(thread).unwrap_or(self.mark) } else { self.mark };
        let mut interception = Interception {
            caller: Caller::new(thread, call.data.args),
            boundary: self.boundary.as_mut(),
            watches_reads: self.watch.reads,
            id: call.id,
            level: mark.level().unwrap_or(Level::Sealed),
            mark: self.mark,
            listener: &self.listener,
            referee: &mut self.referee,
            note: None,
        };
        let reply = interception.consider(shape, call.data.nr);
        if let Some(note) = interception.note {
            tell(&note, thread);
        }
        self.send(&call, reply);
    }

    fn send(&self, call: &seccomp_notif, reply: Result<Reply>) {
        let (error, flags) = match reply {
            Ok(Reply::Continue) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Reply::Done) => (0, 0),
            Ok(Reply::File { file, closes_on_exec }) => {
                match self.listener.answer_with_file(call.id, file.as_fd(), closes_on_exec) {
                    Ok(()) => return,
                    Err(error) => (error as c_int, 0),
                }
            }
            Err(error) => (error as c_int, 0),
        };
        // This fails only if the caller has gone.
        let _ = self.listener.answer(seccomp_notif_resp { id: call.id, val: 0, error: -error, flags });
    }
}

impl Interception<'_> {
    /// An error is what the call fails with.
    fn consider(&mut self, shape: Shape, number: c_int) -> Result<Reply> {
        let caller = &self.caller;
        let flags_at = |position: Option<usize>| position.map_or(0, |position| caller.integer(position));
        match shape {
            Shape::Open { path, flags } => self.open(path, caller.integer(flags), caller.argument(flags + 1)),
            Shape::OpenHow => {
                let how = caller.argument(2);
                let (flags, mode) = (caller.word(how)?, caller.word(how.wrapping_add(8))?);
                self.open(PathArgument { directory: Some(0), name: 1 }, flags as c_int, mode)
            }
            Shape::Truncate { path, creates: true } => {
                self.open(path, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, caller.argument(1))
            }
            Shape::Truncate { path, creates: false } => self.truncate(path),
            Shape::TruncateDescriptor => self.truncate_descriptor(caller.integer(0)),
            Shape::MakeFolder(path) => self.make(path, Some(caller.argument(path.name + 1))),
            Shape::MakeOther(path) => self.make(path, None),
            Shape::Delete(path) => self.delete(path, calls::deletes_folder(number.into(), caller.integer(2))),
            Shape::Rename { from, to, flags } => {
                self.rename(from, to, RenameFlags::from_bits_retain(flags_at(flags).cast_unsigned()))
            }
            Shape::Link { from, to, flags } => self.link(from, to, flags_at(flags)),
            Shape::Attributes(path, last_link) => self.change_attributes(path, last_link),
            Shape::AttributesOfDescriptor => self.change_attributes_of(caller.integer(0)),
            Shape::Exec(path) => self.start(path),
            Shape::Connect { address } | Shape::SendTo { address } => {
                self.connect(caller.argument(address), caller.argument(address + 1))
            }
            Shape::SendMessage { .. } => match caller.word(caller.argument(1))? {
                0 => Ok(Reply::Continue),
                address => self.connect(address, caller.word(caller.argument(1).wrapping_add(8))?),
            },
            Shape::Signal { .. } => {
                let target = caller.integer(0);
                self.signal(target, peers::are_own(target, caller, self.mark))
            }
            Shape::SignalByDescriptor => {
                let target = peers::process_behind(caller.integer(0), caller).ok_or(Errno::EBADF)?;
                self.signal(target, peers::is_own_or_gone(Pid::from_raw(target), self.mark))
            }
        }
    }

    /// Puts an attempt to the referee. It is an error if that stops it.
    pub fn put(&mut self, attempt: &Attempt) -> Result<()> {
        self.level_after(attempt).map(drop)
    }

    /// Like [`Self::put`], with the level that the referee gives a program that starts.
    fn level_after(&mut self, attempt: &Attempt) -> Result<Option<Level>> {
        // If the caller has gone, what was read may be another process's.
        if !self.listener.is_waiting(self.id) {
            return Err(Errno::ESRCH);
        }
        let actor = Actor { level: self.level, program: &|| self.caller.program() };
        match self.referee.decide(&actor, attempt) {
            Permission::Proceed => Ok(None),
            Permission::StartAt(level) => Ok(Some(level)),
            Permission::Stop(note) => {
                self.note = note;
                Err(Errno::EACCES)
            }
        }
    }

    fn start(&mut self, path: PathArgument) -> Result<Reply> {
        let program = self.caller.path(path)?;
        // `execvp` tries each folder of PATH in turn.
        if resolve::resolve(&program, true, self.caller.thread)?.is_some_and(|place| place.kind.is_none()) {
            return Ok(Reply::Continue);
        }
        let words = self.caller.texts(self.caller.argument(path.name + 1))?;
        let words: Vec<_> = words.iter().map(|(_, word)| String::from_utf8_lossy(word)).collect();
        let argv: Vec<&str> = words.iter().map(|word| &**word).collect();
        let cwd = self.caller.cwd()?;
        if let Some(level) = self.level_after(&Attempt::Start { program: &program, argv: &argv, cwd: &cwd })? {
            self.mark.at(level).put_on(self.caller.thread)?;
            if level == Level::Sealed {
                self.replace_secrets(self.caller.argument(path.name + 2))?;
            }
        }
        Ok(Reply::Continue)
    }

    /// Overwrites the secret values in the environment that the caller is about to hand to the new program.
    fn replace_secrets(&self, environment: u64) -> Result<()> {
        for (address, entry) in self.caller.texts(environment)? {
            let Some(equals) = entry.iter().position(|byte| *byte == b'=') else { continue };
            let (name, value) = (entry.get(..equals).unwrap_or_default(), entry.get(equals + 1..).unwrap_or_default());
            let is_replaced = PLACEHOLDER.starts_with(value);
            if !is_replaced && self.referee.is_secret(&String::from_utf8_lossy(name), &String::from_utf8_lossy(value)) {
                let mut replacement = PLACEHOLDER.to_vec();
                replacement.resize(value.len(), 0);
                self.caller.write(address + equals as u64 + 1, &replacement)?;
            }
        }
        Ok(())
    }

    fn connect(&mut self, address: u64, length: u64) -> Result<Reply> {
        let Some(peer) = peers::peer_at(address, length, &self.caller)? else { return Ok(Reply::Continue) };
        // The C library connects to port 0 to learn a route, which sends nothing.
        if matches!(peer, Peer::Network(address) if SocketAddr::port(&address) == 0) {
            return Ok(Reply::Continue);
        }
        let listening =
            if self.level == Level::Sealed { peers::who_listens(&peer, self.mark) } else { Listening::Other };
        match self.put(&Attempt::Connect { peer: &peer, listening }) {
            // Code that waits for its own server to come up expects this error.
            Err(_) if listening == Listening::Nobody => Err(Errno::ECONNREFUSED),
            result => result.map(|()| Reply::Continue),
        }
    }

    fn signal(&mut self, target: c_int, is_own: bool) -> Result<Reply> {
        if !is_own {
            self.put(&Attempt::Signal { target }).map_err(|_| Errno::EPERM)?;
        }
        Ok(Reply::Continue)
    }
}
