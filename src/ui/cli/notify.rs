//! `vetsh notify`: trying the push messages.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::approval::notify;
use crate::base::display::one_line;
use crate::marker;
use crate::settings::Settings;

/// Send a test message by `notify.ntfy` and `notify.program`, which tell you when a request waits
#[derive(Args)]
#[command(after_help = "Example:\n  vetsh notify")]
pub struct Notify {
    /// Carry the notice on standard input. vetsh starts this itself
    #[arg(long, hide = true)]
    deliver: bool,
}

impl Notify {
    pub fn run(self) -> Result<ExitCode> {
        if self.deliver {
            return notify::deliver().map(|()| ExitCode::SUCCESS);
        }
        marker::refuse_under_agent("vetsh notify")?;
        let (settings, path) = (Settings::load()?, Settings::path()?);
        ensure!(settings.notify.is_on(), "{} sets neither `notify.ntfy` nor `notify.program`", path.display());
        let mut status = ExitCode::SUCCESS;
        for (channel, result) in notify::send_trial(&settings) {
            match result {
                Ok(()) => writeln!(io::stdout(), "Sent a test message by `{channel}`.")?,
                Err(error) => {
                    writeln!(io::stderr(), "vetsh: {}", one_line(&format!("{error:#}")))?;
                    status = ExitCode::FAILURE;
                }
            }
        }
        Ok(status)
    }
}
