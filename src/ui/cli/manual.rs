//! `vetsh completions` and `vetsh man`, both made from the definition of the command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;

/// Print the script that completes vetsh's arguments in your shell
#[derive(Args)]
#[command(after_help = "Example:\n  vetsh completions bash > ~/.local/share/bash-completion/completions/vetsh")]
pub struct Completions {
    /// The shell that you type in
    shell: Shell,
}

/// Print the man page, or write one for each subcommand
#[derive(Args)]
#[command(after_help = "Example:\n  vetsh man ~/.local/share/man/man1\n  man vetsh-rule-add")]
pub struct Man {
    /// Where to write the pages
    folder: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        // The generator panics on a closed pipe, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "vetsh", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Man {
    pub fn run(self) -> Result<ExitCode> {
        match self.folder {
            Some(folder) => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .with_context(|| format!("cannot write in {}", folder.display()))?,
            None => clap_mangen::Man::new(Cli::command().disable_help_subcommand(true)).render(&mut io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
