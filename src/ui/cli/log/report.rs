//! The log as a person reads it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::audit::{DecidedBy, Event, GrantChange, LoggedCall, Outcome, Record, Verification};
use crate::base::display::one_line;
use crate::model::decision::Decision;
use crate::model::request::headline;
use crate::model::schema::Level;
use crate::ui::cli::output::DIM;
use crate::ui::style_of;

const HEADLINE_WIDTH: usize = 200;
const MOST_COUNTS: usize = 15;
const MOST_FAULTS: usize = 20;

/// The last `count` calls and changes, or all if that is 0, oldest first.
pub fn listing(calls: &[LoggedCall], mut rows: Vec<(Timestamp, String)>, count: usize) -> String {
    let total = calls.len() + rows.len();
    let count = if count == 0 { total } else { count.min(total) };
    rows.extend(calls.iter().skip(calls.len().saturating_sub(count)).map(|logged| (logged.time, call(logged))));
    rows.sort_by_key(|(time, _)| *time);
    let note = match total - count {
        _ if total == 0 => "Nothing that fits is logged so far.\n".into(),
        0 => String::new(),
        earlier => format!("{DIM}{earlier} earlier entries are left out; -n 0 lists all.{DIM:#}\n"),
    };
    rows.iter().skip(rows.len() - count).fold(note, |text, (_, row)| text + row + "\n")
}

pub fn call(call: &LoggedCall) -> String {
    let (word, decision) = call.outcome();
    let source = call.decision.as_ref().map(|decision| decision.source).filter(|source| *source != DecidedBy::Policy);
    let notes = [
        Some(one_line(&call.verdict.rule)),
        source.map(|source| if source == DecidedBy::Watch { "by you" } else { source.name() }.into()),
        confinement(call.confinement).map(String::from),
        call.exit_status.map(|status| format!("exit {status}")),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let agent = one_line(call.request.agent.as_deref().unwrap_or("-"));
    let (style, request) = (style_of(decision), headline(&call.request.request(), HEADLINE_WIDTH));
    format!("{}  {style}{word:9}{style:#}  {agent:8}  {request}  {DIM}({notes}){DIM:#}", clock(call.time))
}

fn confinement(level: Level) -> Option<&'static str> {
    match level {
        Level::None => None,
        Level::Work => Some("confined"),
        Level::Sealed => Some("sealed"),
    }
}

/// The row for an event that belongs to no call, or that may come long after its call, as a background job's stop does.
pub fn change(record: &Record) -> Option<String> {
    let stored = |change: &GrantChange, verbs: [&str; 2]| {
        let [approval, denial] = verbs;
        format!("{} request {}", if change.outcome == Outcome::Allow { approval } else { denial }, change.request_id)
    };
    let (word, text) = match &record.event {
        Event::GrantCreate(change) => ("grant", stored(change, ["approved", "denied"])),
        Event::GrantCarry(change) => ("grant", stored(change, ["carried over the approval of"; 2])),
        Event::GrantRevoke(change) => ("grant", stored(change, ["revoked the approval of", "lifted the denial of"])),
        Event::PolicyChange(change) => ("policy", format!("{}: {} {}", change.policy, change.action, change.detail)),
        Event::UndoRestore(restore) => ("undo", format!("restored files of request {}", restore.request_id)),
        Event::Stopped(stop) => ("stopped", format!("{} {}  ({})", stop.action, stop.target, stop.rule)),
        _ => return None,
    };
    Some(format!("{}  {word:9}  {:8}  {}", clock(record.time), "-", one_line(&text)))
}

fn clock(time: Timestamp) -> String {
    format!("{DIM}{}{DIM:#}", time.to_zoned_datetime(TimeZone::system()).strftime("%F %T"))
}

pub fn summary(calls: &[LoggedCall]) -> String {
    let asked = calls.iter().filter(|call| call.verdict.effect == Decision::Ask);
    let sections = [
        counts("By verdict", calls.iter().map(|call| call.verdict.effect.name())),
        counts("What came of asking", asked.map(|call| call.outcome().0)),
        counts("By rule", calls.iter().map(|call| call.verdict.rule.as_str())),
        counts("By program", calls.iter().flat_map(|call| &call.verdict.programs).map(String::as_str)),
        counts("Stopped while running", calls.iter().flat_map(|call| &call.stops).map(|stop| stop.rule.as_str())),
    ];
    format!("Calls: {}\n{}", calls.len(), sections.concat())
}

fn counts<'a>(title: &str, names: impl Iterator<Item = &'a str>) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let rows: String =
        counts.iter().take(MOST_COUNTS).map(|(name, count)| format!("{count:8}  {}\n", one_line(name))).collect();
    let bold = Style::new().bold();
    match counts.len().saturating_sub(MOST_COUNTS) {
        _ if rows.is_empty() => rows,
        0 => format!("\n{bold}{title}{bold:#}\n{rows}"),
        more => format!("\n{bold}{title}{bold:#}\n{rows}{:8}  and {more} more\n", ""),
    }
}

pub fn verification(Verification { records, dispatches, head, faults, torn, .. }: &Verification) -> Result<ExitCode> {
    let mut out = io::stdout().lock();
    for place in torn.iter().take(MOST_FAULTS) {
        writeln!(out, "{}: an unfinished line, which is no part of the chain", one_line(place))?;
    }
    for fault in faults.iter().take(MOST_FAULTS) {
        writeln!(out, "{}", one_line(fault))?;
    }
    match head {
        _ if !faults.is_empty() => writeln!(out, "The log is not intact. Faults: {}.", faults.len())?,
        None => writeln!(out, "The log is empty.")?,
        Some(head) => writeln!(
            out,
            "The chain is intact, and every dispatch follows a decision that allowed it.\n\
             Records: {records}. Dispatches: {dispatches}. Head: {head}\n\
             This does not show that the end was not cut off, or the whole rewritten. \
             For that, keep the head elsewhere and give it to --head later."
        )?,
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
