//! A report as a person reads it. What needs them comes first, and its length does not grow with the night's.

use std::fmt::Display;

use anstyle::Style;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::display::{one_line, shortened};
use crate::model::decision::Decision;
use crate::report::{Count, Group, Lost, Report, Totals, from_home};
use crate::ui::cli::output::{BOLD, DIM, counted};
use crate::ui::style_of;

const MOST_ROWS: usize = 8;
const MOST_IN_GROUP: usize = 3;
const MOST_NAMES: usize = 12;
const WIDEST_REQUEST: usize = 70;
const WIDEST_REASON: usize = 110;

struct Page<'a> {
    report: &'a Report,
    lists_all: bool,
    lines: Vec<String>,
    has_left_out: bool,
}

pub fn of(report: &Report, lists_all: bool) -> String {
    let mut page = Page { report, lists_all, lines: Vec::new(), has_left_out: false };
    page.opening();
    page.waiting();
    page.groups("Refused", Decision::Deny, &report.refused);
    page.groups("Stopped while running", Decision::Deny, &report.stopped);
    page.files("Deleted", |lost| !lost.deleted.is_empty());
    page.files("Overwritten", |lost| lost.deleted.is_empty());
    page.ran();
    if page.has_left_out {
        page.lines.push(format!("\n{}", dim("`vetsh report --all` lists the rest, and `vetsh log` has every call.")));
    }
    page.lines.join("\n") + "\n"
}

impl Page<'_> {
    fn opening(&mut self) {
        let since = self.report.since.to_zoned_datetime(TimeZone::system()).strftime("%a %F %H:%M");
        let Totals { ran, waiting, refused, stopped, deleted, overwritten, delegated } = self.report.totals;
        let counts = [
            (ran, format!("{} ran", counted(ran, "call"))),
            (waiting, format!("{waiting} waiting")),
            (refused, format!("{refused} refused")),
            (stopped, format!("{stopped} stopped")),
            (deleted, format!("{} deleted", counted(deleted, "file"))),
            (overwritten, format!("{} overwritten", counted(overwritten, "file"))),
            (delegated, format!("{delegated} left to the agent's own prompt")),
        ];
        let told = Vec::from_iter(counts.into_iter().filter(|(count, _)| *count > 0).map(|(_, words)| words));
        let summary = if told.is_empty() { "nothing has happened".into() } else { told.join(", ") };
        self.lines.push(format!("{BOLD}Since {since}:{BOLD:#} {summary}."));
    }

    fn waiting(&mut self) {
        let waiting = &self.report.waiting;
        if waiting.is_empty() {
            return;
        }
        self.heading("Waiting for you", style_of(Decision::Ask));
        self.some(waiting, MOST_ROWS, "  ", |page, it| {
            let notes = page.notes(it.count, &it.project, it.time);
            page.lines.push(format!("  {}  {}  {notes}", one_line(&it.id), page.cut(&it.request, WIDEST_REQUEST)));
        });
        self.lines.push(dim("  Answer with `vetsh watch`, or with `vetsh approve ID` and `vetsh deny ID`."));
    }

    fn groups(&mut self, title: &str, tone: Decision, groups: &[Group]) {
        if !groups.is_empty() {
            self.heading(title, style_of(tone));
            self.some(groups, MOST_ROWS, "  ", Self::group);
        }
    }

    fn group(&mut self, group: &Group) {
        let rule = group.rule.as_deref().map(|rule| format!(": {}", one_line(rule))).unwrap_or_default();
        self.lines.push(format!("  {} {}{rule}", group.count, group.what));
        let mut told_reason = None;
        self.some(&group.entries, MOST_IN_GROUP, "      ", |page, entry| {
            let (request, notes) =
                (page.cut(&entry.request, WIDEST_REQUEST), page.notes(entry.count, &entry.project, entry.time));
            page.lines.push(match &entry.attempt {
                Some(attempt) => {
                    format!("      {}  {} {request}  {notes}", page.cut(attempt, WIDEST_REQUEST), dim("by"))
                }
                None => format!("      {request}  {notes}"),
            });
            if let Some(reason) = entry.reason.as_ref().filter(|reason| told_reason.replace(*reason) != Some(*reason)) {
                page.lines.push(format!("        {}", dim(page.cut(reason, WIDEST_REASON))));
            }
        });
    }

    fn files(&mut self, title: &str, belongs: fn(&Lost) -> bool) {
        let all = Vec::from_iter(self.report.files.iter().filter(|lost| belongs(lost)));
        if all.is_empty() {
            return;
        }
        self.heading(title, BOLD);
        self.some(&all, MOST_ROWS, "  ", |page, lost| {
            let mut names = [&lost.deleted, &lost.overwritten].map(|names| page.joined(names, MOST_IN_GROUP)).to_vec();
            names.retain(|names| !names.is_empty());
            let cause = dim(format!("by {}", page.cut(&lost.request, WIDEST_REQUEST / 2)));
            // A deleted file comes back as it last was, so the changes before that are of no account.
            let notes = page.notes(if lost.deleted.is_empty() { lost.count } else { 1 }, &lost.project, lost.time);
            page.lines.push(format!("  {}  {cause}  {notes}", names.join("; overwritten: ")));
            page.lines.push(format!("      {}", one_line(&lost.undo)));
        });
    }

    fn ran(&mut self) {
        let ran = &self.report.ran;
        if ran.projects.is_empty() {
            return;
        }
        self.heading("Ran", style_of(Decision::Allow));
        for (label, counts) in [("In", &ran.projects), ("Programs", &ran.programs), ("Tools", &ran.tools)] {
            let counted = |Count { name, count }: &Count| format!("{} {count}", from_home(name));
            if !counts.is_empty() {
                let names = self.joined(&Vec::from_iter(counts.iter().map(counted)), MOST_NAMES);
                self.lines.push(format!("  {DIM}{label:9}{DIM:#} {names}"));
            }
        }
        ran.notable.iter().for_each(|group| self.group(group));
    }

    fn heading(&mut self, title: &str, style: Style) {
        self.lines.push(format!("\n{style}{title}{style:#}"));
    }

    /// How many of `count` things are told. A line that only says "and 1 more" could as well tell that one.
    fn room(&mut self, count: usize, most: usize) -> usize {
        let is_cut = !self.lists_all && count > most + 1;
        self.has_left_out |= is_cut;
        if is_cut { most } else { count }
    }

    fn some<'i, T>(&mut self, items: &'i [T], most: usize, indent: &str, mut tell: impl FnMut(&mut Self, &'i T)) {
        let room = self.room(items.len(), most);
        items.iter().take(room).for_each(|item| tell(self, item));
        if room < items.len() {
            self.lines.push(dim(format!("{indent}and {} more", items.len() - room)));
        }
    }

    fn joined(&mut self, names: &[String], most: usize) -> String {
        let room = self.room(names.len(), most);
        let more = (room < names.len()).then(|| format!("and {} more", names.len() - room));
        Vec::from_iter(names.iter().take(room).map(|name| one_line(name)).chain(more)).join(", ")
    }

    fn cut(&self, text: &str, width: usize) -> String {
        shortened(&one_line(text), if self.lists_all { usize::MAX } else { width })
    }

    /// How often, where and when. The project goes without saying if all ran in one.
    fn notes(&self, count: usize, project: &str, time: Timestamp) -> String {
        let is_only_project = matches!(self.report.ran.projects.as_slice(), [only] if only.name == project);
        let is_recent = self.report.until.duration_since(time).as_hours() < 24;
        let notes = [
            (count > 1).then(|| format!("{count} times")),
            (!is_only_project).then(|| one_line(&from_home(project))),
            Some(
                time.to_zoned_datetime(TimeZone::system()).strftime(if is_recent { "%R" } else { "%F %R" }).to_string(),
            ),
        ];
        dim(format!("({})", Vec::from_iter(notes.into_iter().flatten()).join(", ")))
    }
}

fn dim(text: impl Display) -> String {
    format!("{DIM}{text}{DIM:#}")
}
