//! What the page can ask for. Each route takes and gives JSON, which `assets/types.d.ts` describes.

mod approvals;
mod history;
mod policies;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::approval::Queue;
use crate::base::display::escaped;
use crate::settings::Additions;
use history::Reader;

pub struct Routes {
    queue: Queue,
    log: Reader,
}

impl Routes {
    pub fn new(queue: Queue) -> Self {
        Self { queue, log: Reader::start() }
    }

    pub fn call(&self, path: &str, body: &[u8]) -> Result<String> {
        Additions::reload();
        let mut reply = match path {
            "/api/queue" => approvals::queue(&self.queue, parse(body)?),
            "/api/answer" => approvals::answer(&self.queue, parse(body)?),
            "/api/grants" => approvals::grants(),
            "/api/revoke" => approvals::revoke(parse(body)?),
            "/api/history" => parse(body).and_then(|query| self.log.read(move |log| history::search(log, &query))),
            "/api/tools" => self.log.read(history::tools),
            "/api/policy" => policies::show(parse(body)?),
            "/api/change" => policies::change(parse(body)?),
            "/api/check" => policies::check(parse(body)?),
            _ => bail!("there is no such route"),
        }?;
        spell_out(&mut reply);
        Ok(reply.to_string())
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).context("the request is not well formed")
}

/// A browser obeys direction marks and hides invisible characters, so no route may send one.
fn spell_out(value: &mut Value) {
    match value {
        Value::String(text) => *text = escaped(text),
        Value::Array(items) => items.iter_mut().for_each(spell_out),
        Value::Object(fields) => fields.values_mut().for_each(spell_out),
        _ => {}
    }
}
