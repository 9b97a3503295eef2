//! The seccomp filter, which chooses the calls that go to the supervisor. All others run at full speed.

use std::mem::offset_of;

use nix::libc::{self, c_int, c_long, seccomp_data, sock_filter};

use super::calls::{self, Shape};

/// The launcher sends the listener to the supervisor from under the filter. This flag, which means nothing to a send,
/// keeps that one message from waiting for a supervisor that has no listener yet.
pub const HANDOVER_FLAG: c_int = libc::MSG_CMSG_CLOEXEC;

pub const CHANGING_OPEN_FLAGS: c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// The kernel's `AUDIT_ARCH_` number for the processor, if `calls` knows its system calls.
const ARCHITECTURE: Option<u32> = if cfg!(all(target_arch = "x86_64", target_pointer_width = "64")) {
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};
/// x32 programs have this bit in the number of each call.
const FIRST_FOREIGN_CALL: u32 = 0x4000_0000;

/// What the supervisor must see beyond changes. Each slows programs down, so most commands have neither.
#[derive(Clone, Copy)]
pub struct Watch {
    pub reads: bool,
    /// Some process may be sealed.
    pub levels: bool,
}

/// A condition on the argument at a position.
#[derive(Clone, Copy)]
enum Test {
    HasAnyBit(usize, c_int),
    HasNoBit(usize, c_int),
    Equals(usize, c_int),
    IsPointer(usize),
}

pub fn is_written_for_this_processor() -> bool {
    ARCHITECTURE.is_some()
}

pub fn allowing_all() -> [sock_filter; 1] {
    [give(libc::SECCOMP_RET_ALLOW)]
}

pub fn program(watch: Watch) -> Vec<sock_filter> {
    // Another architecture's calls have other numbers, so they would pass unseen.
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        jump(libc::BPF_JEQ, ARCHITECTURE.unwrap_or_default(), 1, 0),
        give(error(libc::ENOSYS)),
        load(offset_of!(seccomp_data, nr)),
        jump(libc::BPF_JGE, FIRST_FOREIGN_CALL, 0, 1),
        give(error(libc::ENOSYS)),
    ];
    for (number, shape) in calls::all() {
        if let Some(tests) = when_intercepted(shape, watch) {
            program.extend(branch(number, &tests, libc::SECCOMP_RET_USER_NOTIF));
        }
    }
    // io_uring does its work with no system call to see. Programs fall back on ordinary calls.
    program.extend(branch(libc::SYS_io_uring_setup, &[], error(libc::ENOSYS)));
    // The supervisor could not read a process that is not dumpable, as gpg and ssh-agent ask to be. They are told "done".
    program.extend(branch(libc::SYS_prctl, &[Test::Equals(0, libc::PR_SET_DUMPABLE)], error(0)));
    // The same for a change to the limit that is the process's mark.
    let mark = libc::RLIMIT_LOCKS as c_int;
    program.extend(branch(libc::SYS_prlimit64, &[Test::Equals(1, mark), Test::IsPointer(2)], error(0)));
    program.extend(branch(libc::SYS_setrlimit, &[Test::Equals(0, mark)], error(0)));
    program.extend(allowing_all());
    program
}

/// The conditions under which a call goes to the supervisor. `None` if it never does.
fn when_intercepted(shape: Shape, watch: Watch) -> Option<Vec<Test>> {
    Some(match shape {
        Shape::Open { flags, .. } if watch.reads => vec![Test::HasNoBit(flags, libc::O_PATH)],
        Shape::Open { flags, .. } => vec![Test::HasAnyBit(flags, CHANGING_OPEN_FLAGS)],
        // Without a name it sets the times of an open file, as every unpacker does for each file that it writes.
        Shape::Attributes(path, _) => vec![Test::IsPointer(path.name)],
        Shape::SendTo { .. } | Shape::SendMessage { .. } if !watch.levels => return None,
        Shape::SendTo { address } => vec![Test::IsPointer(address)],
        Shape::SendMessage { flags } => vec![Test::HasNoBit(flags, HANDOVER_FLAG)],
        // Signal 0 only asks whether a process is there.
        Shape::Signal { number } => vec![Test::HasAnyBit(number, !0)],
        Shape::SignalByDescriptor => vec![Test::HasAnyBit(1, !0)],
        _ => Vec::new(),
    })
}

/// Gives `action` for the call `number` if all the tests hold, and allows it if one does not. Other calls skip past it.
fn branch(number: c_long, tests: &[Test], action: u32) -> Vec<sock_filter> {
    // It is built from its end, so that each test knows how far away the "allow" is.
    let mut body = vec![give(action)];
    for test in tests.iter().rev() {
        body.splice(0..0, test.instructions(body.len()));
    }
    if !tests.is_empty() {
        body.extend(allowing_all());
    }
    body.insert(0, jump(libc::BPF_JEQ, number as u32, 0, body.len()));
    body
}

impl Test {
    /// They go on if the test holds, and else skip `on_failure` instructions.
    fn instructions(self, on_failure: usize) -> Vec<sock_filter> {
        let low_half = |position: usize| offset_of!(seccomp_data, args) + position * size_of::<u64>();
        match self {
            Self::HasAnyBit(at, bits) => vec![load(low_half(at)), jump(libc::BPF_JSET, bits as u32, 0, on_failure)],
            Self::HasNoBit(at, bits) => vec![load(low_half(at)), jump(libc::BPF_JSET, bits as u32, on_failure, 0)],
            Self::Equals(at, value) => vec![load(low_half(at)), jump(libc::BPF_JEQ, value as u32, 0, on_failure)],
            Self::IsPointer(at) => vec![
                load(low_half(at)),
                jump(libc::BPF_JEQ, 0, 0, 2),
                load(low_half(at) + size_of::<u32>()),
                jump(libc::BPF_JEQ, 0, on_failure, 0),
            ],
        }
    }
}

fn load(offset: usize) -> sock_filter {
    sock_filter { code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// Compares what was loaded with `value`, and skips so many instructions.
fn jump(comparison: u32, value: u32, if_true: usize, if_false: usize) -> sock_filter {
    sock_filter { code: (libc::BPF_JMP | comparison) as u16, jt: if_true as u8, jf: if_false as u8, k: value }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: libc::BPF_RET as u16, jt: 0, jf: 0, k: action }
}

fn error(number: c_int) -> u32 {
    libc::SECCOMP_RET_ERRNO | number as u32
}
