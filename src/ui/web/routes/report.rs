//! The report, and the undo of the files that it lists.

use std::mem;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::audit::History;
use crate::base::folders;
use crate::redaction::redact;
use crate::report::{Lost, Report, losses};
use crate::settings::Settings;

const LONGEST_LIST: usize = 200;

#[derive(Deserialize)]
pub struct Period {
    since: Timestamp,
}

#[derive(Deserialize)]
pub struct Undoing {
    since: Timestamp,
    project: String,
    key: String,
}

pub fn show(history: &History, Period { since }: Period) -> Result<Value> {
    let home = folders::home()?.canonicalize()?;
    let mut report = Report::of(&history.calls, since, &home, &Settings::load()?)?;
    let (overwritten, deleted): (Vec<Lost>, Vec<Lost>) =
        mem::take(&mut report.files).into_iter().partition(|lost| lost.deleted.is_empty());
    let keyed = |all: Vec<Lost>| Vec::from_iter(all.iter().map(|lost| json!({"key": lost.key, "lost": lost})));
    let mut shown =
        json!({"report": report, "deleted": keyed(deleted), "overwritten": keyed(overwritten), "home": home});
    shorten_lists(&mut shown);
    Ok(shown)
}

/// Turns each list into its `first` items and its `length`, so that no night is too long for a phone.
fn shorten_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            let length = items.len();
            items.truncate(LONGEST_LIST);
            items.iter_mut().for_each(shorten_lists);
            *value = json!({"first": items, "length": length});
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten_lists),
        _ => {}
    }
}

pub fn undo(Undoing { since, project, key }: Undoing) -> Result<Value> {
    let restored = losses::restore(&project, &key, since, &Settings::load()?)?;
    let left = restored.left.iter().take(LONGEST_LIST).map(|(path, reason)| {
        let name = path.strip_prefix(Path::new(&project)).unwrap_or(path);
        redact(&format!("Left {}: {reason}.", name.display())).into_owned()
    });
    Ok(json!({"count": restored.count, "left": Vec::from_iter(left), "wayBack": restored.way_back}))
}
