//! Past requests, from vetsh's log and from agents' transcripts, judged again. Nothing here runs one.

mod claude;
mod codex;
mod input;
mod log;
mod progress;
pub mod replay;
pub mod suggest;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use anyhow::Result;

pub use input::{Input, Skipped};

use crate::confinement;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::{Confinability, Site};
use crate::policy::{JudgingMode, Policy, Verdict};
use crate::settings::Settings;

/// Enough for sessions that run side by side, without holding a policy for every folder ever visited.
const MOST_PLACES: usize = 256;

pub struct Past {
    /// The call's id in the log or transcript.
    pub id: String,
    pub request: Request,
    pub place: Place,
    /// `None` for a call from a transcript.
    pub logged: Option<Logged>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub cwd: PathBuf,
    /// Where the agent started.
    pub start: PathBuf,
    /// The request came straight to the wrapper, which can confine it.
    pub is_wrapped: bool,
}

#[derive(Clone, Copy)]
pub struct Logged {
    pub verdict: Decision,
    pub is_nested: bool,
    /// The log has masks where the request had secrets.
    pub is_masked: bool,
}

/// One policy, under the layers of each place where it is tried.
pub struct PastJudge {
    name: String,
    in_wrapper: Confinability,
    places: HashMap<Place, (Policy, Site)>,
}

impl PastJudge {
    /// Fails at once for a policy that cannot be loaded, even if there turns out to be nothing to judge.
    pub fn new(name: &str) -> Result<Self> {
        Policy::load(name, &Site::imaginary())?;
        let in_wrapper = confinement::in_wrapper(&Settings::load()?);
        Ok(Self { name: name.into(), in_wrapper, places: HashMap::new() })
    }

    fn at(&mut self, place: &Place) -> Result<&mut (Policy, Site)> {
        if self.places.len() > MOST_PLACES {
            self.places.clear();
        }
        Ok(match self.places.entry(place.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut site = Site::new(&place.cwd, &place.start)?;
                site.confinability =
                    if place.is_wrapped { self.in_wrapper } else { Confinability::unavailable(self.in_wrapper.choice) };
                new.insert((Policy::load(&self.name, &site)?, site))
            }
        })
    }

    pub fn verdict(&mut self, past: &Past) -> Result<Verdict> {
        let (policy, site) = self.at(&past.place)?;
        let mode = JudgingMode::of_request(past.logged.is_some_and(|logged| logged.is_nested));
        Ok(policy.judge_analysis(&policy.analyse(&past.request, site), &past.request, site, mode))
    }
}

/// A line that has the outline of a call, but lacks something that a call needs.
struct Unreadable;

fn text<'a>(value: &'a serde_json::Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}
