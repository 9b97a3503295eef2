//! What the page can ask for. Each route takes and gives JSON, which `assets/types.d.ts` describes.

mod answers;
mod browsers;
mod history;
mod log_reader;
mod policies;
mod queue;
mod report;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::pairing;
use crate::approval::Queue;
use crate::base::display::escaped;
use crate::settings::Additions;
use answers::Attempts;
use log_reader::Reader;

pub struct Routes {
    queue: Queue,
    /// Names this process, so that a page can tell that the watcher has been restarted.
    run: String,
    attempts: Attempts,
    log: Reader,
}

impl Routes {
    pub fn new(queue: Queue) -> Result<Self> {
        Ok(Self { queue, run: pairing::random()?, attempts: Attempts::default(), log: Reader::start() })
    }

    pub fn call(&self, path: &str, body: &[u8]) -> Result<String> {
        Additions::reload();
        let mut reply = match path {
            "/api/queue" => Ok(queue::follow(&self.queue, &self.run, &parse(body)?)),
            "/api/answer" => self.attempts.answer(&self.queue, parse(body)?),
            "/api/outcome" => self.attempts.outcome(&self.run, parse(body)?),
            "/api/browsers" => browsers::list(),
            "/api/unpair" => browsers::unpair(parse(body)?),
            "/api/grants" => history::grants(&parse(body)?),
            "/api/revoke" => history::revoke(parse(body)?),
            "/api/history" => parse(body).and_then(|query| self.log.read(move |log| history::search(log, &query))),
            "/api/logged-request" => parse(body).and_then(|id| self.log.read(move |log| history::request(log, &id))?),
            "/api/report" => parse(body).and_then(|period| self.log.read(move |log| report::show(log, period))?),
            "/api/undo" => report::undo(parse(body)?),
            "/api/tools" => self.log.read(history::tools),
            "/api/policy" => policies::show(parse(body)?),
            "/api/change" => policies::change(parse(body)?),
            "/api/forecast" => policies::forecast(parse(body)?),
            "/api/search" => policies::search(parse(body)?),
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
