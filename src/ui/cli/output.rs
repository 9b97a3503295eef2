//! What several subcommands print alike.

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use serde::Serialize;

use crate::base::display::{json_line, one_line, shortened};
use crate::manage::store::{Changed, RuleRow};
use crate::policy::Policy;
use crate::redaction::{redact, redact_json};
use crate::ui::style_of;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
/// A longer line is cut in the table; `--json` has all of it.
const WIDEST_SUMMARY: usize = 100;

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn print_json(items: &[impl Serialize]) -> Result<ExitCode> {
    for item in items {
        writeln!(io::stdout(), "{}", json_line(&redact_json(&serde_json::to_value(item)?))?)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn print_notices(changed: &Changed) -> Result<ExitCode> {
    for notice in changed.notices.iter().chain(&changed.hints) {
        writeln!(io::stdout(), "{}", one_line(&redact(notice)))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A table of effect, id, origin, scope and what each rule matches, with the user's own rules last, where they are seen.
pub fn print_rows(policy: &Policy, rows: &[RuleRow]) -> Result<()> {
    let mut rows: Vec<(&RuleRow, [String; 3])> = rows.iter().map(|row| (row, cells(row))).collect();
    rows.sort_by_key(|(row, _)| (row.pack.is_none() || row.overridden_by.is_some(), row.own));
    let widest = |column: usize| rows.iter().filter_map(|(_, cells)| Some(cells.get(column)?.chars().count())).max();
    let [ids, origins, scopes] = [0, 1, 2].map(|column| widest(column).unwrap_or_default());
    let mut out = anstream::stdout().lock();
    for (row, [id, origin, scope]) in &rows {
        let (style, summary) = (style_of(row.effect), shortened(&one_line(&redact(&row.summary())), WIDEST_SUMMARY));
        let (style, effect) = if row.disabled { (DIM, "off") } else { (style, row.effect.name()) };
        writeln!(
            out,
            "{style}{effect:5}{style:#}  {id:ids$}  {DIM}{origin:origins$}{DIM:#}  {scope:scopes$}  {summary}"
        )?;
    }
    if policy.fallback != policy.fallback.with_rules() {
        writeln!(out, "The default is {}, under which only managed rules count.", policy.fallback.name())?;
    }
    Ok(policy.workspace.notice().iter().try_for_each(|notice| writeln!(out, "{notice}"))?)
}

fn cells(row: &RuleRow) -> [String; 3] {
    let origin = match (row.disabled, row.softened) {
        (true, _) => format!("{}, disabled", row.origin),
        (_, true) => format!("{}, softened", row.origin),
        _ => row.origin.clone(),
    };
    let scope = match row.scopes.as_slice() {
        [] => String::new(),
        [only] => only.to_string(),
        [first, rest @ ..] => format!("{first} +{}", rest.len()),
    };
    [&row.id, &origin, &scope].map(|text| one_line(text))
}
