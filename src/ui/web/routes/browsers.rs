//! The list of paired browsers.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ui::web::browsers::{self, Browser};

#[derive(Deserialize)]
pub struct Unpairing {
    id: String,
}

pub fn list() -> Result<Value> {
    let shown = |browser: &Browser| json!({"id": browser.id, "name": browser.name, "lastVisit": browser.last_visit().as_millisecond()});
    Ok(browsers::list()?.iter().map(shown).collect())
}

pub fn unpair(Unpairing { id }: Unpairing) -> Result<Value> {
    browsers::named(&id)?.remove()?;
    Ok(Value::Null)
}
