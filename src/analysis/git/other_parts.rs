//! What the rest of a request may do to git's state before a discard runs. The state that was read is from before all of it.

use std::ops::Range;
use std::sync::LazyLock;

use super::command::{GitCommand, redirects_git};
use super::discard::{Discard, Kind};
use super::rebuilt::Rebuilt;
use crate::model::built_in;
use crate::model::parts::{Access, Action, FileAccess, FilePath, Invocation, Part, Scrutiny};
use crate::model::site::{Site, is_within};
use crate::model::text::{Hole, Text, TextBuf};

pub struct OtherParts<'a> {
    pub earlier: &'a [Part],
    /// Those after it that may still run first, in a loop or beside a background job.
    pub later: &'a [Part],
    pub site: &'a Site,
}

pub enum Change<'a> {
    None,
    /// Git puts other committed files in place, as `git pull` does. That makes no new work, but the state is another.
    Committed,
    /// This part runs a program that could write anywhere, or changes what is staged.
    Possible(&'a Part),
    /// This part writes there.
    Written(&'a Part),
}

impl<'a> OtherParts<'a> {
    /// The most serious change to the trees at `places`.
    pub fn change_to(&self, places: &[TextBuf]) -> Change<'a> {
        let mut change = Change::None;
        if self.earlier.is_empty() && self.later.is_empty() {
            return change;
        }
        let mut tidy_span = None;
        for part in self.earlier.iter().chain(self.later) {
            let found = match &part.action {
                // The `.` of `git restore .` is written, but only with what git holds.
                Action::File(_) if tidy_span.is_some_and(|span: &Range<usize>| span.contains(&part.span.start)) => {
                    Change::None
                }
                Action::File(file) if adds_work(file, places) => return Change::Written(part),
                Action::File(_) => Change::None,
                Action::Run(run) => {
                    tidy_span = only_tidies(run, part).then_some(&part.span);
                    if tidy_span.is_some() { Change::None } else { LISTS.change_by(run, part, places) }
                }
                Action::Call | Action::Unknown(_) => Change::Possible(part),
            };
            if !matches!((&change, &found), (Change::Possible(_), _) | (_, Change::None)) {
                change = found;
            }
        }
        change
    }

    /// Whether some part moves a file of the workspace that no tool made, as in `mv notes build/`.
    pub fn move_work(&self, rebuilt: &Rebuilt) -> bool {
        self.earlier.iter().chain(self.later).any(|part| match &part.action {
            Action::File(file) if file.removes && file.access == Access::Write => {
                self.site.in_workspace(&file.path.real) && !rebuilt.covers(file.path.real.encoded())
            }
            _ => false,
        })
    }
}

/// The commands whose effect on git's state is known, from `rules/deny/git.toml`.
struct Lists {
    plain: Vec<String>,
    looking: Vec<String>,
    committing: Vec<String>,
}

static LISTS: LazyLock<Lists> = LazyLock::new(Lists::read);

impl Lists {
    fn read() -> Self {
        let list = |name| built_in::list(name).unwrap_or_default();
        Self { plain: list("plain-programs"), looking: list("git-looking"), committing: list("git-committing") }
    }

    fn change_by<'a>(&self, run: &Invocation, part: &'a Part, places: &[TextBuf]) -> Change<'a> {
        if redirects_git(run) || run.caveat.is_some() {
            return Change::Possible(part);
        }
        // The wrapper around it answers for it, or it is a wrapper that only passes control on.
        if part.scrutiny == Scrutiny::Covered || run.program.is_empty() {
            return Change::None;
        }
        match GitCommand::of(run).filter(|_| run.installed) {
            Some(git) if is_listed(git, &self.looking) || stages_elsewhere(git, places) => Change::None,
            Some(git) if is_listed(git, &self.committing) && !leaves_changes(git) => Change::Committed,
            None if run.installed && self.plain.iter().any(|name| run.program == name.as_str()) => Change::None,
            _ => Change::Possible(part),
        }
    }
}

/// Conflicts are settled file by file: `git add a && git checkout --theirs b`.
fn stages_elsewhere(git: GitCommand, places: &[TextBuf]) -> bool {
    let is_elsewhere = |path: &FilePath| !path.real.contains([':', '*', '?', '[']) && !overlaps(&path.real, places);
    git.subcommand == "add" && !git.invocation.paths.is_empty() && git.invocation.paths.iter().all(is_elsewhere)
}

/// An entry is a subcommand, with its first operand if that matters: `stash list`.
pub fn is_listed(git: GitCommand, entries: &[String]) -> bool {
    let first = git.operands().first().map_or("", |operand| operand.encoded());
    entries.iter().any(|entry| match entry.split_once(' ') {
        Some(pair) => pair == (git.subcommand, first),
        None => entry == git.subcommand,
    })
}

fn only_tidies(run: &Invocation, part: &Part) -> bool {
    // Only a `git checkout NAME` that turned out to name a path has a loss.
    let is_tidy =
        |discard: Discard| discard.only_tidies() || (matches!(discard.kind, Kind::BranchOrPath) && part.loss.is_some());
    run.installed && run.caveat.is_none() && Discard::of(run, &[]).is_some_and(is_tidy)
}

/// `git stash pop` brings back work, and `git reset HEAD~` turns a commit into edits.
fn leaves_changes(git: GitCommand) -> bool {
    match git.subcommand {
        "stash" => git.operands().first().is_some_and(|action| !["push", "save"].contains(&action.encoded())),
        "reset" => !git.has("--hard"),
        _ => false,
    }
}

/// Taking a file away leaves less to lose, unless it is one that says what git holds or ignores.
fn adds_work(file: &FileAccess, places: &[TextBuf]) -> bool {
    let path = &*file.path.real;
    if file.access == Access::Read {
        return false;
    } else if path.split('/').any(|name| name == ".git" || name == ".gitignore") {
        return true;
    }
    !file.removes && overlaps(path, places)
}

fn overlaps(path: &Text, places: &[TextBuf]) -> bool {
    // A path with a hole may be anywhere below the folder that comes before the hole.
    let fixed = match path.encoded().split_once(Hole::is_mark) {
        _ if path.is_computed() => Text::new("/"),
        Some((before, _)) => Text::new(before.rsplit_once('/').map_or("/", |(folder, _)| folder)),
        None => path,
    };
    places.iter().any(|place| is_within(fixed, place) || is_within(place, fixed))
}
