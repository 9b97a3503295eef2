//! The grants that answers leave.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::approval::grants::{self, Grant};
use crate::audit::Outcome;
use crate::model::request::headline;
use crate::settings::Settings;

const HEADLINE_WIDTH: usize = 200;

#[derive(Deserialize)]
pub struct Revoking {
    id: String,
    outcome: Outcome,
}

pub fn grants() -> Result<Value> {
    let shown = |grant: Grant| {
        json!({
            "id": grant.id,
            "outcome": grant.outcome,
            "scope": grant.scope,
            "headline": headline(&grant.request, HEADLINE_WIDTH),
            "cwd": grant.cwd,
            "expires": grant.expires.map(Timestamp::as_millisecond),
        })
    };
    Ok(grants::list()?.into_iter().rev().map(shown).collect())
}

pub fn revoke(Revoking { id, outcome }: Revoking) -> Result<Value> {
    grants::revoke(outcome, Some(&id), &Settings::load()?)?;
    Ok(Value::Null)
}
