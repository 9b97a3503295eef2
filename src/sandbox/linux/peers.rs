//! Whose process a signal or a connection would reach.

use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::libc::{self, c_int};
use nix::unistd::{Pid, getpgid};

use super::caller::Caller;
use super::mark::Mark;
use super::resolve::resolve;
use crate::sandbox::{Listening, Peer};

/// The state of a listening socket in `/proc/net/tcp`.
const LISTEN: &str = "0A";

/// Whether all that `kill(target, …)` would reach has the mark.
pub fn are_own(target: c_int, caller: &Caller, mark: Mark) -> bool {
    let group = match target {
        // Such a caller, like Chromium's sandbox, can reach only its own descendants, and numbers them in its own way.
        _ if is_in_own_namespace(caller.thread) => return true,
        1.. => return is_own_or_gone(Pid::from_raw(target), mark),
        0 => getpgid(Some(caller.thread)).ok(),
        -1 => None,
        _ => Some(Pid::from_raw(target.wrapping_neg())),
    };
    group.is_some_and(|group| {
        processes().filter(|process| getpgid(Some(*process)) == Ok(group)).all(|member| is_own_or_gone(member, mark))
    })
}

/// The process that a descriptor from `pidfd_open` stands for.
pub fn process_behind(descriptor: c_int, caller: &Caller) -> Option<c_int> {
    let facts = fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", caller.thread)).ok()?;
    facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok())
}

pub fn is_own_or_gone(process: Pid, mark: Mark) -> bool {
    mark.is_shared_by(process) || getpgid(Some(process)).is_err() || descends_from_supervisor(process)
}

/// This finds a process that has become another user's, whose mark cannot be read.
fn descends_from_supervisor(process: Pid) -> bool {
    let parent = |process: &Pid| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()).map(Pid::from_raw)
    };
    std::iter::successors(parent(&process), parent).any(|ancestor| ancestor == Pid::this())
}

fn is_in_own_namespace(process: Pid) -> bool {
    let namespace = |process: &str| fs::read_link(format!("/proc/{process}/ns/pid")).ok();
    namespace(&process.to_string()).is_some_and(|its| namespace("self").is_some_and(|ours| ours != its))
}

fn processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Pid::from_raw)
}

/// The peer in a `sockaddr`. `None` if it is the kernel, as with netlink, or a socket file that is not there.
pub fn peer_at(address: u64, length: u64, caller: &Caller) -> nix::Result<Option<Peer>> {
    let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
    caller.read(address, &mut bytes)?;
    let Some((family, rest)) = bytes.split_first_chunk() else { return Ok(None) };
    let port = rest.first_chunk().map_or(0, |port| u16::from_be_bytes(*port));
    let network = |host: Option<IpAddr>| host.map(|host| Peer::Network(SocketAddr::new(host.to_canonical(), port)));
    Ok(match (c_int::from(u16::from_ne_bytes(*family)), rest) {
        (libc::AF_INET, [_, _, host @ ..]) => network(host.first_chunk::<4>().map(|host| (*host).into())),
        (libc::AF_INET6, [_, _, _, _, _, _, host @ ..]) => network(host.first_chunk::<16>().map(|host| (*host).into())),
        (libc::AF_UNIX, [0, name @ ..]) => Some(Peer::Abstract(String::from_utf8_lossy(name).replace('\0', "@"))),
        (libc::AF_UNIX, path) => {
            let path = OsStr::from_bytes(path.split(|byte| *byte == 0).next().unwrap_or_default());
            let place = resolve(&caller.cwd()?.join(path), true, caller.thread)?;
            place.filter(|place| place.kind.is_some()).map(|place| Peer::SocketFile(place.path))
        }
        _ => None,
    })
}

pub fn who_listens(peer: &Peer, mark: Mark) -> Listening {
    let sockets = match peer {
        Peer::Network(address) if address.ip().is_loopback() || address.ip().is_unspecified() => {
            on_port(address.port())
        }
        Peer::Network(_) => return Listening::Other,
        Peer::Abstract(_) => named(|name| name == peer.to_string()),
        // A socket is listed under the name that it was bound to, which may be relative or hold a link.
        Peer::SocketFile(path) => named(|name| {
            path.ends_with(name.trim_start_matches("./")) || fs::canonicalize(name).is_ok_and(|it| it == *path)
        }),
    };
    if sockets.is_empty() {
        return Listening::Nobody;
    }
    let own: Vec<PathBuf> = processes().filter(|process| mark.is_shared_by(*process)).flat_map(descriptors).collect();
    let is_own = |inode: &String| own.iter().any(|open| open == Path::new(&format!("socket:[{inode}]")));
    // A Unix socket's connections have its name too, and one that is not yet accepted has no owner.
    let are_own =
        if matches!(peer, Peer::Network(_)) { sockets.iter().all(is_own) } else { sockets.iter().any(is_own) };
    if are_own { Listening::OwnProcess } else { Listening::Other }
}

/// The inodes of the sockets that take connections or datagrams on a port.
fn on_port(port: u16) -> Vec<String> {
    let (suffix, mut inodes) = (format!(":{port:04X}"), Vec::new());
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        for line in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines() {
            if let [_, local, _, state, _, _, _, _, _, inode, ..] = Vec::from_iter(line.split_whitespace()).as_slice()
                && local.ends_with(&suffix)
                && (*state == LISTEN || table.starts_with("udp"))
            {
                inodes.push((*inode).into());
            }
        }
    }
    inodes
}

/// The inodes of the Unix sockets whose name `is_wanted`.
fn named(is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let (table, mut inodes) = (fs::read("/proc/net/unix").unwrap_or_default(), Vec::new());
    for line in String::from_utf8_lossy(&table).lines().skip(1) {
        if let [_, _, _, _, _, _, inode, name @ ..] = Vec::from_iter(line.split_whitespace()).as_slice()
            && !name.is_empty()
            && is_wanted(&name.join(" "))
        {
            inodes.push((*inode).into());
        }
    }
    inodes
}

fn descriptors(process: Pid) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok())
}
