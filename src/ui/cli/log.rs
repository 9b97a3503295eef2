//! `vetsh log`: reading and checking the audit trail.

mod filter;
mod report;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::audit::{self, History, Line, Lines, Record};
use crate::base::display::escaped_json;
use crate::model::decision::Decision;
pub(super) use filter::moment;
use filter::{Filter, Selection};

const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Log {
    #[command(subcommand)]
    check: Option<Check>,
    /// Print the raw events, one a line
    #[arg(long)]
    json: bool,
    /// Go on printing as events are added
    #[arg(long, short)]
    follow: bool,
    /// Count the calls by verdict, rule and program
    #[arg(long, conflicts_with_all = ["json", "follow"])]
    summary: bool,
    /// How many of the latest entries to list; 0 lists all
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50, conflicts_with_all = ["json", "summary"])]
    last: usize,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Subcommand)]
enum Check {
    /// Check the hash chain, and that every dispatch follows an allowing decision
    #[command(after_help = "Example:\n  vetsh log verify")]
    Verify {
        /// A head that an earlier check printed, which must still be in the log
        #[arg(long, value_name = "HASH")]
        head: Option<String>,
    },
}

impl Log {
    pub fn run(self) -> Result<ExitCode> {
        let printed = match &self.check {
            Some(Check::Verify { head }) => report::verification(&audit::verify(head.as_deref())?),
            None if self.json => self.print_events().map(|()| ExitCode::SUCCESS),
            None => self.print_entries().map(|()| ExitCode::SUCCESS),
        };
        let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        match printed {
            Err(error) if self.check.is_none() && error.downcast_ref().is_some_and(is_closed) => Ok(ExitCode::SUCCESS),
            printed => printed,
        }
    }

    fn print_events(&self) -> Result<()> {
        let (mut lines, mut selection) = (Lines::open()?, Selection::new(&self.filter));
        let mut out = BufWriter::new(io::stdout().lock());
        loop {
            select(&mut lines, &mut selection, |line, _| {
                writeln!(out, "{}", escaped_json(&String::from_utf8_lossy(&line.bytes)))
            })?;
            out.flush()?;
            if !self.follow {
                return Ok(());
            }
            sleep(FOLLOW_PAUSE);
            lines = lines.newer()?;
        }
    }

    fn print_entries(&self) -> Result<()> {
        let (mut lines, mut selection) = (Lines::open()?, Selection::new(&self.filter));
        let (mut history, mut changes) = (History::default(), Vec::new());
        select(&mut lines, &mut selection, |_, record| {
            changes.extend(report::change(&record).map(|row| (record.time, row)));
            history.add(record);
            Ok(())
        })?;
        let mut out = anstream::stdout();
        if self.summary {
            return Ok(out.write_all(report::summary(&history.calls).as_bytes())?);
        }
        out.write_all(report::listing(&history.calls, changes, self.last).as_bytes())?;
        if !self.follow {
            return Ok(());
        }
        loop {
            sleep(FOLLOW_PAUSE);
            lines = lines.newer()?;
            select(&mut lines, &mut selection, |_, record| {
                let change = report::change(&record);
                let call =
                    history.add(record).filter(|call| call.decision.is_some() || call.verdict.effect == Decision::Ask);
                change.or(call.map(report::call)).map_or(Ok(()), |row| writeln!(out, "{row}"))
            })?;
        }
    }
}

fn select(
    lines: &mut Lines,
    selection: &mut Selection,
    mut take: impl FnMut(Line, Record) -> io::Result<()>,
) -> Result<()> {
    for line in lines {
        let line = line?;
        let Some(record) = line.record()? else { continue };
        selection.admit(line, record).into_iter().try_for_each(|(line, record)| take(line, record))?;
    }
    Ok(())
}
