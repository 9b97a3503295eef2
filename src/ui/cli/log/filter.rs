//! Choosing which calls `vetsh log` shows.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::audit::{ApprovalRequest, Event, Line, Record, ToolRequest};
use crate::base::wildcard;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only since this long ago (30m, 2h, 7d), this time of day, or this date and time
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only calls with this verdict
    #[arg(long, value_parser = ["allow", "ask", "deny"])]
    verdict: Option<String>,
    /// Only calls that this rule decided; * is a wildcard
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// Only calls that run this program
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// Only calls of this tool, or to this MCP server
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only calls from this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only calls from this agent session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only calls made in this directory or below it
    #[arg(long, value_name = "DIR", value_parser = directory)]
    cwd: Option<PathBuf>,
    /// Only calls whose command or arguments hold this text, in any case
    #[arg(long, value_name = "TEXT")]
    contains: Option<String>,
}

/// Passes on all the events of the calls that a filter keeps.
pub struct Selection<'a> {
    filter: &'a Filter,
    /// A request, until the next line gives its verdict.
    held: Option<(Line, Record)>,
    kept: HashSet<String>,
}

impl<'a> Selection<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self { filter, held: None, kept: HashSet::new() }
    }

    pub fn admit(&mut self, line: Line, record: Record) -> Vec<(Line, Record)> {
        if self.filter.since.is_some_and(|since| record.time < since) {
            return Vec::new();
        }
        if *self.filter == (Filter { since: self.filter.since, ..Filter::default() }) {
            return vec![(line, record)];
        }
        match (&record.event, self.held.take()) {
            (Event::ToolRequest(_), _) => self.held = Some((line, record)),
            (Event::ApprovalRequest(verdict), Some(held)) => {
                if matches!(&held.1.event, Event::ToolRequest(request) if self.filter.keeps(request, verdict)) {
                    self.kept.insert(verdict.call_id.clone());
                    return vec![held, (line, record)];
                }
            }
            (event, _) if event.call_id().is_some_and(|id| self.kept.contains(id)) => return vec![(line, record)],
            _ => {}
        }
        Vec::new()
    }
}

impl Filter {
    fn keeps(&self, request: &ToolRequest, verdict: &ApprovalRequest) -> bool {
        let text = || request.request().command().map_or_else(|| request.arguments.to_string(), String::from);
        self.verdict.as_ref().is_none_or(|name| name == verdict.effect.name())
            && self.rule.as_ref().is_none_or(|pattern| wildcard::matches(pattern, &verdict.rule))
            && self.program.as_ref().is_none_or(|name| verdict.programs.contains(name))
            && self.tool.as_ref().is_none_or(|name| *name == request.tool || self.tool == request.server)
            && (self.agent.is_none() || self.agent == request.agent)
            && (self.session.is_none() || self.session == request.session)
            && self.cwd.as_ref().is_none_or(|folder| PathBuf::from(&request.cwd).starts_with(folder))
            && self.contains.as_ref().is_none_or(|wanted| text().to_lowercase().contains(&wanted.to_lowercase()))
    }
}

pub fn moment(text: &str) -> Result<Timestamp, String> {
    let ago = || ZonedDateTime::now().checked_sub(text.parse::<Span>()?.abs());
    let local = || text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::system());
    let zoned = || ago().or_else(|_| local()).ok().or_else(|| latest_at(text));
    let expected = "expected a length of time such as 2h, a time such as 22:00, or a date such as 2026-01-31T14:00";
    text.parse().ok().or_else(|| Some(zoned()?.timestamp())).ok_or_else(|| expected.into())
}

/// The last time that the clock showed `22:00` or the like.
fn latest_at(clock: &str) -> Option<ZonedDateTime> {
    let (hour, minute) = clock.split_once(':')?;
    let (time, now) = (Time::new(hour.parse().ok()?, minute.parse().ok()?, 0, 0).ok()?, ZonedDateTime::now());
    let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
    day.to_datetime(time).to_zoned_datetime(TimeZone::system()).ok()
}

/// The directory may be gone, and its calls still in the log.
fn directory(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text).or_else(|_| std::path::absolute(text))
}
