//! `vetsh report`: what happened while the user was away.

mod text;

use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;

use super::log::moment;
use super::output::print_json;
use crate::audit::History;
use crate::marker;
use crate::report::Report;
use crate::settings::Settings;

/// Tell what waits, what was refused or stopped, which files were lost, and what ran
#[derive(Args)]
#[command(after_help = "Examples:\n  vetsh report\n  vetsh report --since 22:00")]
pub struct Reporting {
    /// Since this long ago (30m, 8h, 7d), this time of day, or this date and time
    #[arg(long, value_name = "WHEN", value_parser = moment, default_value = "24h")]
    since: Timestamp,
    /// List everything, and not the first few of each kind
    #[arg(long)]
    all: bool,
    /// Print all of it as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Reporting {
    pub fn run(self) -> Result<ExitCode> {
        marker::refuse_under_agent("vetsh report")?;
        let calls = History::since(self.since)?.calls;
        let report = Report::of(&calls, self.since, &env::current_dir()?, &Settings::load()?)?;
        if self.json {
            return print_json(&[report]);
        }
        anstream::stdout().write_all(text::of(&report, self.all).as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
