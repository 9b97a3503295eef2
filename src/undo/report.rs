//! What was saved and what could not be, in words for a question and for the log.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::audit::{Event, UndoSave};
use crate::redaction::redact;

/// A report names this many files, and counts the rest.
const MOST_NAMED: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub saved: Files,
    /// Those that git cannot restore either, each with the reason.
    pub unsaved: Files,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub count: usize,
    /// The first few, from the workspace's root, with secrets masked.
    pub names: Vec<String>,
}

impl Report {
    /// The event that says what was saved under a call, if anything was.
    pub fn event(&self, call_id: &str) -> Option<Event> {
        let (files, paths) = (self.saved.count, self.saved.names.clone());
        (files > 0).then(|| Event::UndoSave(UndoSave { call_id: call_id.into(), files, paths }))
    }
}

impl Files {
    pub(super) fn add(&mut self, path: &Path, workspace: &str, reason: Option<&str>) {
        self.count += 1;
        if self.names.len() < MOST_NAMED {
            let name = path.strip_prefix(workspace).ok().filter(|name| *name != Path::new("")).unwrap_or(path);
            let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            self.names.push(redact(&format!("{}{reason}", name.display())).into());
        }
    }

    /// `None` if there are none.
    pub fn listed(&self) -> Option<String> {
        match self.count.saturating_sub(self.names.len()) {
            _ if self.count == 0 => None,
            0 => Some(self.names.join(", ")),
            more => Some(format!("{}, and {more} more", self.names.join(", "))),
        }
    }
}
