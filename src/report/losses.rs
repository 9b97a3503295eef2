//! The files that were deleted or overwritten, each with the way to bring it back.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::from_home;
use crate::audit::LoggedCall;
use crate::base::display::one_line;
use crate::base::hash::sha256;
use crate::gate;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::redaction::redact;
use crate::settings::Settings;
use crate::undo::{self, FileState, History, Loss, LostFile, Restored};

/// Files that one undo brings back.
#[derive(Serialize)]
pub struct Lost {
    /// The request whose save is restored.
    pub id: String,
    pub time: Timestamp,
    pub request: String,
    pub project: String,
    /// These and the next are named from the project's root.
    pub deleted: Vec<String>,
    pub overwritten: Vec<String>,
    /// For a single file, how many requests of the period were about to change it.
    pub count: usize,
    /// The command that restores them.
    pub undo: String,
    /// Names these very files for [`restore`]. Their names cannot, since they may be masked.
    #[serde(skip)]
    pub key: String,
}

/// The losses in the workspaces of `calls`: deleted files first, and then the newest.
pub(super) fn all(calls: &[&LoggedCall], since: Timestamp, cwd: &Path) -> Result<Vec<Lost>> {
    let workspaces = BTreeSet::from_iter(calls.iter().filter_map(|call| call.request.workspace.as_deref()));
    let (mut lost, mut covered) = (Vec::new(), HashSet::new());
    for workspace in workspaces {
        // The history of a repository holds that of its worktrees. Into a workspace that has gone, nothing is restored.
        if covered.contains(workspace) || !Path::new(workspace).is_dir() {
            continue;
        }
        let site = Site::at(Path::new(workspace))?;
        covered.extend(site.workspace_roots().map(String::from));
        lost.extend(History::read(&site)?.losses_since(since).iter().map(|loss| Lost::of(loss, workspace, cwd)));
    }
    lost.sort_by_key(|lost| (lost.deleted.is_empty(), Reverse(lost.time)));
    Ok(lost)
}

/// How many different files were deleted, and how many overwritten.
pub(super) fn count(all: &[Lost]) -> (usize, usize) {
    let different = |names: fn(&Lost) -> &Vec<String>| {
        let files = all.iter().flat_map(|lost| names(lost).iter().map(|name| (&lost.project, name)));
        HashSet::<_>::from_iter(files).len()
    };
    (different(|lost| &lost.deleted), different(|lost| &lost.overwritten))
}

/// Restores the files that a report since that time listed under `key`, if it would still list just those.
pub fn restore(project: &str, key: &str, since: Timestamp, settings: &Settings) -> Result<Restored> {
    let site = Site::at(Path::new(project))?;
    let history = History::read(&site)?;
    let loss = history.losses_since(since).into_iter().find(|loss| key_of(loss) == key);
    let loss = loss.context("these files are back already, or have changed since the report was made")?;
    undo::restore(gate::new_id(), loss.request, &Vec::from_iter(&loss.files), &site, settings)
}

fn key_of(loss: &Loss) -> String {
    let files = loss.files.iter().map(|file| (file.path.to_string_lossy(), file.state == FileState::Missing));
    sha256(json!([loss.request.id, loss.times, Vec::from_iter(files)]).to_string())
}

impl Lost {
    fn of(loss: &Loss, workspace: &str, cwd: &Path) -> Self {
        let name = |file: &LostFile| {
            let name = file.path.strip_prefix(workspace).unwrap_or(&file.path);
            redact(&name.to_string_lossy()).into_owned()
        };
        let names = |is_deleted: bool| {
            let files = loss.files.iter().filter(|file| !file.is_folder());
            files.filter(|file| (file.state == FileState::Missing) == is_deleted).map(name).collect()
        };
        let named = match loss.files.as_slice() {
            [only] => as_word(&only.path, cwd).map(|word| format!(" {word}")),
            _ => None,
        };
        Self {
            id: loss.request.id.clone(),
            time: loss.request.time,
            request: loss.request.command.clone(),
            project: workspace.into(),
            deleted: names(true),
            overwritten: names(false),
            count: loss.times,
            undo: format!("vetsh undo {}{}", loss.request.id, named.unwrap_or_default()),
            key: key_of(loss),
        }
    }
}

/// The path as one word for a shell in `cwd`. `None` if what is shown of it would name another file.
fn as_word(path: &Path, cwd: &Path) -> Option<String> {
    let whole = path.to_str().filter(|text| one_line(&redact(text)) == **text)?;
    let quoted = |text: &str| Request::quoted(&[text]);
    Some(match (path.strip_prefix(cwd).ok().and_then(Path::to_str), from_home(whole).strip_prefix("~/")) {
        (Some(near), _) if near.starts_with('-') => format!("./{}", quoted(near)),
        (Some(near), _) => quoted(near),
        (None, Some(in_home)) => format!("~/{}", quoted(in_home)),
        (None, None) => quoted(whole),
    })
}
