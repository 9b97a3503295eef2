//! Levels of confinement, what a command can need beyond its level, and `rules/confinement.toml`.

use serde::{Deserialize, Serialize};

use super::Strings;

/// How a program is confined, from the loosest to the strictest. `docs/confinement.md` says what each holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    None,
    /// For the project's code.
    Work,
    /// For code that passes only because it is confined.
    Sealed,
}

/// One entry of a description's `needs`, or one `# vetsh-needs:` line. A path is as it was written.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Need {
    Write(String),
    Read(String),
    Network,
    /// The shell text of a command.
    Run(String),
    Unconfined,
}

/// `rules/confinement.toml`, which explains each list.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConfinementLists {
    pub caches: Strings,
    pub devices: Strings,
    pub quiet: Strings,
    pub held_in_workspace: Strings,
    pub repository_programs: Strings,
    pub covered_commands: Strings,
    pub ordinary_commands: Strings,
    pub process_finders: Strings,
    pub launchers: Strings,
    pub daemons: Vec<Daemon>,
}

/// How to give a workspace a daemon of its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    /// The programs that may start or use it.
    pub clients: Strings,
    pub variable: String,
    pub value: String,
    /// The value goes after the options that the variable has already.
    #[serde(default)]
    pub is_option: bool,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Work => "work",
            Self::Sealed => "sealed",
        }
    }
}

impl TryFrom<String> for Need {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (kind, subject) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        match (kind, subject.trim()) {
            ("network", "") => Ok(Self::Network),
            ("unconfined", "") => Ok(Self::Unconfined),
            ("write", path) if !path.is_empty() => Ok(Self::Write(path.into())),
            ("read", path) if !path.is_empty() => Ok(Self::Read(path.into())),
            ("run", command) if !command.is_empty() => Ok(Self::Run(command.into())),
            _ => Err("a need is `write PATH`, `read PATH`, `network`, `run COMMAND` or `unconfined`".into()),
        }
    }
}
