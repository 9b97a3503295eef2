//! What running code tries to do, in terms that hold on any system, and who decides on it.

use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crate::model::schema::Level;

/// Decides on each attempt while the code that makes it waits.
pub trait Referee {
    fn decide(&mut self, actor: &Actor, attempt: &Attempt) -> Permission;

    /// Whether a sealed program gets a placeholder for this variable's value.
    fn is_secret(&self, name: &str, value: &str) -> bool;
}

/// The process that makes an attempt.
pub struct Actor<'a> {
    pub level: Level,
    /// Looks up the file that it runs.
    pub program: &'a dyn Fn() -> Option<PathBuf>,
}

/// Paths are real ones. An attempt that would fail anyway, such as deleting what is not there, is not put to the referee.
#[derive(Debug)]
pub enum Attempt<'a> {
    Read(&'a Path),
    /// Making a file, a folder or a link where there is none.
    Create(&'a Path),
    /// Opening a file so that its content can be lost.
    Overwrite(&'a Path),
    /// Appending to a file, writing to a device, or changing a mode, an owner or a time.
    Change(&'a Path),
    Delete(&'a Path),
    Move {
        from: &'a Path,
        to: &'a Path,
    },
    /// Giving a file a second name, by which it could be read and changed.
    Link {
        from: &'a Path,
        to: &'a Path,
    },
    Start {
        program: &'a Path,
        argv: &'a [&'a str],
        cwd: &'a Path,
    },
    Connect {
        peer: &'a Peer,
        listening: Listening,
    },
    /// Signalling a process, or a group, that is not the workspace's own.
    Signal {
        target: i32,
    },
}

#[derive(Debug)]
pub enum Peer {
    Network(SocketAddr),
    SocketFile(PathBuf),
    /// A Unix socket that has a name and no file.
    Abstract(String),
}

/// Who would answer a connection. That is looked up only for sealed code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listening {
    OwnProcess,
    Nobody,
    Other,
}

/// The referee's answer.
#[derive(Debug, PartialEq)]
pub enum Permission {
    Proceed,
    /// The program starts, at this level.
    StartAt(Level),
    /// The attempt fails with an ordinary error. The note, if any, is for the model.
    Stop(Option<String>),
}

impl fmt::Display for Peer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Network(address) => address.fmt(formatter),
            Self::SocketFile(path) => path.display().fmt(formatter),
            Self::Abstract(name) => write!(formatter, "@{name}"),
        }
    }
}
