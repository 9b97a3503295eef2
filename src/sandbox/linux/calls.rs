//! The system calls that the supervisor sees, and where each has its arguments. The filter is made from the same table.

use nix::libc::{self, c_long};

/// Where a call has a path: the positions of its directory's descriptor, if it takes one, and of the name.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub directory: Option<usize>,
    pub name: usize,
}

/// Whether a call follows a symbolic link at the end of its path.
#[derive(Clone, Copy)]
pub enum LastLink {
    Followed,
    Kept,
    /// It does unless the flags at this position have `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// Each number is the position of an argument.
#[derive(Clone, Copy)]
pub enum Shape {
    /// The mode follows the flags.
    Open {
        path: PathArgument,
        flags: usize,
    },
    /// `openat2`, which has the flags and the mode in a struct.
    OpenHow,
    /// `creat` and `truncate`.
    Truncate {
        path: PathArgument,
        creates: bool,
    },
    /// `ftruncate`, which can empty a file that was opened only to append to.
    TruncateDescriptor,
    /// The mode follows the name.
    MakeFolder(PathArgument),
    /// A symbolic link, a named pipe or a device.
    MakeOther(PathArgument),
    Delete(PathArgument),
    Rename {
        from: PathArgument,
        to: PathArgument,
        flags: Option<usize>,
    },
    Link {
        from: PathArgument,
        to: PathArgument,
        flags: Option<usize>,
    },
    /// A mode, an owner, a time or an extended attribute. Landlock stops none of these.
    Attributes(PathArgument, LastLink),
    /// The same through the descriptor at position 0, which may have been opened only to read.
    AttributesOfDescriptor,
    /// The environment follows the arguments, which follow the name.
    Exec(PathArgument),
    /// The address's length follows it.
    Connect {
        address: usize,
    },
    /// A send with an address, which needs no `connect`. The length follows it.
    SendTo {
        address: usize,
    },
    /// `sendmsg` and `sendmmsg`, which have the address in a struct at position 1.
    SendMessage {
        flags: usize,
    },
    /// The process is at position 0.
    Signal {
        number: usize,
    },
    SignalByDescriptor,
}

const fn plain(name: usize) -> PathArgument {
    PathArgument { directory: None, name }
}

const fn at(directory: usize) -> PathArgument {
    PathArgument { directory: Some(directory), name: directory + 1 }
}

/// Calls that are newer than the `libc` crate have the same number on every processor.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;

const COMMON: &[(c_long, Shape)] = &[
    (libc::SYS_openat, Shape::Open { path: at(0), flags: 2 }),
    (libc::SYS_openat2, Shape::OpenHow),
    (libc::SYS_truncate, Shape::Truncate { path: plain(0), creates: false }),
    (libc::SYS_ftruncate, Shape::TruncateDescriptor),
    (libc::SYS_mkdirat, Shape::MakeFolder(at(0))),
    (libc::SYS_mknodat, Shape::MakeOther(at(0))),
    (libc::SYS_symlinkat, Shape::MakeOther(at(1))),
    (libc::SYS_unlinkat, Shape::Delete(at(0))),
    (libc::SYS_renameat2, Shape::Rename { from: at(0), to: at(2), flags: Some(4) }),
    (libc::SYS_linkat, Shape::Link { from: at(0), to: at(2), flags: Some(4) }),
    (libc::SYS_fchmodat, Shape::Attributes(at(0), LastLink::Followed)),
    (SYS_FCHMODAT2, Shape::Attributes(at(0), LastLink::ByFlags(3))),
    (libc::SYS_fchownat, Shape::Attributes(at(0), LastLink::ByFlags(4))),
    (libc::SYS_utimensat, Shape::Attributes(at(0), LastLink::ByFlags(3))),
    (libc::SYS_setxattr, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_lsetxattr, Shape::Attributes(plain(0), LastLink::Kept)),
    (SYS_SETXATTRAT, Shape::Attributes(at(0), LastLink::ByFlags(2))),
    (libc::SYS_removexattr, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_lremovexattr, Shape::Attributes(plain(0), LastLink::Kept)),
    (SYS_REMOVEXATTRAT, Shape::Attributes(at(0), LastLink::ByFlags(2))),
    (libc::SYS_fchmod, Shape::AttributesOfDescriptor),
    (libc::SYS_fchown, Shape::AttributesOfDescriptor),
    (libc::SYS_execve, Shape::Exec(plain(0))),
    (libc::SYS_execveat, Shape::Exec(at(0))),
    (libc::SYS_connect, Shape::Connect { address: 1 }),
    (libc::SYS_sendto, Shape::SendTo { address: 4 }),
    (libc::SYS_sendmsg, Shape::SendMessage { flags: 2 }),
    (libc::SYS_sendmmsg, Shape::SendMessage { flags: 3 }),
    (libc::SYS_kill, Shape::Signal { number: 1 }),
    (libc::SYS_rt_sigqueueinfo, Shape::Signal { number: 1 }),
    (libc::SYS_pidfd_send_signal, Shape::SignalByDescriptor),
];

#[cfg(target_arch = "x86_64")]
const OF_THIS_PROCESSOR: &[(c_long, Shape)] = &[
    (libc::SYS_open, Shape::Open { path: plain(0), flags: 1 }),
    (libc::SYS_creat, Shape::Truncate { path: plain(0), creates: true }),
    (libc::SYS_mkdir, Shape::MakeFolder(plain(0))),
    (libc::SYS_mknod, Shape::MakeOther(plain(0))),
    (libc::SYS_symlink, Shape::MakeOther(plain(1))),
    (libc::SYS_unlink, Shape::Delete(plain(0))),
    (libc::SYS_rmdir, Shape::Delete(plain(0))),
    (libc::SYS_rename, Shape::Rename { from: plain(0), to: plain(1), flags: None }),
    (libc::SYS_renameat, Shape::Rename { from: at(0), to: at(2), flags: None }),
    (libc::SYS_link, Shape::Link { from: plain(0), to: plain(1), flags: None }),
    (libc::SYS_chmod, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_chown, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_lchown, Shape::Attributes(plain(0), LastLink::Kept)),
    (libc::SYS_utime, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_utimes, Shape::Attributes(plain(0), LastLink::Followed)),
    (libc::SYS_futimesat, Shape::Attributes(at(0), LastLink::Followed)),
];

/// On 64-bit ARM only `renameat` is left of the older calls, and the `libc` crate does not name it.
#[cfg(not(target_arch = "x86_64"))]
const OF_THIS_PROCESSOR: &[(c_long, Shape)] = &[(38, Shape::Rename { from: at(0), to: at(2), flags: None })];

pub fn all() -> impl Iterator<Item = (c_long, Shape)> {
    COMMON.iter().chain(OF_THIS_PROCESSOR).copied()
}

pub fn shape_of(number: c_long) -> Option<Shape> {
    all().find(|(listed, _)| *listed == number).map(|(_, shape)| shape)
}

/// Whether a call of the shape `Delete` is one that removes a folder. Only `unlinkat` has `flags`.
pub fn deletes_folder(number: c_long, flags: libc::c_int) -> bool {
    match number {
        libc::SYS_unlinkat => flags & libc::AT_REMOVEDIR != 0,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rmdir => true,
        _ => false,
    }
}
