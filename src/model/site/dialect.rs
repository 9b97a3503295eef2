//! Which shell reads a text.

use serde::Deserialize;

use crate::model::word::base_name;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Bash,
    /// zsh or bash, so that what the two read differently is doubted
    Zsh,
}

impl Dialect {
    /// The dialect of the shell at `path`. It is told by the file's name, as agents do.
    pub fn of_shell(path: &str) -> Option<Self> {
        let name = base_name(path);
        if name.contains("zsh") { Some(Self::Zsh) } else { name.contains("bash").then_some(Self::Bash) }
    }

    /// The dialect for an agent that runs the user's own shell. `shell` is `$SHELL`. Some agents use the account's
    /// shell instead, which on macOS is zsh unless the user changed it.
    pub fn of_user(shell: Option<&str>) -> Self {
        let names_zsh = shell.and_then(Self::of_shell) == Some(Self::Zsh);
        if names_zsh || cfg!(target_os = "macos") { Self::Zsh } else { Self::Bash }
    }
}
