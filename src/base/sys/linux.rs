//! Linux's calls for seccomp's user notifications, and a few that go with them.

use std::io::IoSliceMut;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::{mem, ptr};

use nix::Result;
use nix::errno::Errno;
use nix::libc::{self, c_ulong, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp, sock_filter, sock_fprog};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::Pid;

/// Once the supervisor has a call, only a fatal signal interrupts it, so no call is carried out twice. Linux 5.19 has this.
const FILTER_FLAGS: c_ulong = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

/// Where the supervisor receives intercepted calls, and answers them.
pub struct Listener(OwnedFd);

/// Blanks this process's arguments where `ps`, `pgrep -f` and `pkill -f` read them. Its name stays.
pub fn blank_arguments() {
    unsafe extern "C" {
        static program_invocation_name: *mut libc::c_char;
    }
    // SAFETY: the C library points this at the first argument. The kernel lays the others right behind it, each with its
    // NUL, in memory that may be written. `main` has copied them, so nothing refers to that memory any more.
    unsafe {
        let mut lengths = std::env::args_os().map(|argument| argument.len() + 1);
        if let Some(name_length) = lengths.next().filter(|_| !program_invocation_name.is_null()) {
            program_invocation_name.add(name_length).write_bytes(0, lengths.sum());
        }
    }
}

/// Landlock's version, or 0 if the kernel has none or has it switched off.
pub fn landlock_abi() -> u8 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads nothing.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0, ASK_FOR_VERSION) };
    u8::try_from(abi).unwrap_or(0)
}

/// Grants `rights` on a file or tree. The `landlock` crate would first look up which of the two it is, once for each rule.
pub fn add_landlock_rule(ruleset: BorrowedFd, place: BorrowedFd, rights: u64) -> Result<()> {
    const PATH_BENEATH: u32 = 1;
    #[repr(C, packed)]
    struct PathBeneath(u64, RawFd);
    let rule = PathBeneath(rights, place.as_raw_fd());
    // SAFETY: the kernel only reads the rule, which has the layout of its `landlock_path_beneath_attr`.
    let result =
        unsafe { libc::syscall(libc::SYS_landlock_add_rule, ruleset.as_raw_fd(), PATH_BENEATH, &raw const rule, 0) };
    Errno::result(result).map(drop)
}

/// Whether the kernel knows [`FILTER_FLAGS`]. One that does goes on to complain of the missing program.
pub fn knows_listeners() -> bool {
    // SAFETY: the kernel checks the null pointer.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, 0) };
    Errno::result(result) == Err(Errno::EFAULT)
}

pub fn has_filter() -> bool {
    // SAFETY: it takes no pointer.
    unsafe { libc::prctl(libc::PR_GET_SECCOMP) != 0 }
}

/// Puts the calling thread, and all that it starts, under `program` for good.
pub fn install_filter(program: &[sock_filter]) -> Result<Listener> {
    let len = u16::try_from(program.len()).map_err(|_| Errno::E2BIG)?;
    let program = sock_fprog { len, filter: program.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads `len` instructions, and returns a new descriptor that nothing else owns.
    unsafe {
        let listener =
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, &raw const program);
        Ok(Listener(OwnedFd::from_raw_fd(Errno::result(listener)? as RawFd)))
    }
}

impl Listener {
    /// Takes the listener that another process sends over `socket`. `None` if it closes the socket instead.
    pub fn receive_over(socket: BorrowedFd) -> Result<Option<Self>> {
        let (mut byte, mut control) = ([0], nix::cmsg_space!(RawFd));
        let mut buffers = [IoSliceMut::new(&mut byte)];
        let message = recvmsg::<()>(socket.as_raw_fd(), &mut buffers, Some(&mut control), MsgFlags::MSG_CMSG_CLOEXEC)?;
        let Some(ControlMessageOwned::ScmRights(descriptors)) = message.cmsgs()?.next() else { return Ok(None) };
        // SAFETY: the kernel has just made this descriptor for us.
        Ok(descriptors.first().map(|descriptor| Self(unsafe { OwnedFd::from_raw_fd(*descriptor) })))
    }

    /// Has the caller and the supervisor hand the processor straight to each other. Linux 6.6 has this.
    pub fn prefer_quick_switches(&self) {
        const SYNC_WAKE_UP: c_ulong = 1;
        // SAFETY: the argument is a number.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
    }

    pub fn next_call(&self) -> Result<seccomp_notif> {
        // SAFETY: the struct holds only numbers, and the kernel wants it zeroed.
        let mut call: seccomp_notif = unsafe { mem::zeroed() };
        // SAFETY: this request fills that struct.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) })?;
        Ok(call)
    }

    /// Whether the caller still waits. If not, its process id may since have gone to another.
    pub fn is_waiting(&self, id: u64) -> bool {
        // SAFETY: this request reads one number.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id) == 0 }
    }

    pub fn answer(&self, mut response: seccomp_notif_resp) -> Result<()> {
        // SAFETY: this request reads that struct.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) })?;
        Ok(())
    }

    /// Answers a call of `open` with a copy of `file`.
    pub fn answer_with_file(&self, id: u64, file: BorrowedFd, closes_on_exec: bool) -> Result<()> {
        let answer = seccomp_notif_addfd {
            id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
        };
        // SAFETY: this request reads that struct.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const answer) })?;
        Ok(())
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The soft `RLIMIT_LOCKS` of a process, after which it is set to `new` if there is one.
pub fn swap_lock_limit(process: Pid, new: Option<u64>) -> Result<u64> {
    let new = new.map(|soft| libc::rlimit64 { rlim_cur: soft, rlim_max: libc::RLIM64_INFINITY });
    let mut old = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    let new = new.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: both pointers are to such structs, and the first may be null.
    Errno::result(unsafe { libc::prlimit64(process.as_raw(), libc::RLIMIT_LOCKS, new, &raw mut old) })?;
    Ok(old.rlim_cur)
}

/// Closes every descriptor above the standard three but `kept`. It is for a forked process that never returns to the
/// code which owns the others.
pub fn close_all_but(kept: &[BorrowedFd]) {
    let mut kept = Vec::from_iter(kept.iter().map(|descriptor| descriptor.as_raw_fd().cast_unsigned()));
    kept.sort_unstable();
    let mut first = 3;
    for end in kept.into_iter().chain([u32::MAX]) {
        if first < end {
            // SAFETY: it takes no pointer, and the caller uses none of these descriptors again.
            unsafe { libc::syscall(libc::SYS_close_range, first, end - 1, 0) };
        }
        first = first.max(end.saturating_add(1));
    }
}

/// A child that has ended, with its status. `nix` fails on one that a real-time signal has killed, and loses the status.
pub fn next_ended_child() -> Result<Option<(Pid, libc::c_int)>> {
    let mut status = 0;
    // SAFETY: the call writes one number.
    let child = Errno::result(unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG | libc::__WALL) })?;
    Ok((child != 0).then_some((Pid::from_raw(child), status)))
}
