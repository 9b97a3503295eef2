//! The browsers that are paired with the page. Each holds a secret, of which vetsh keeps only the hash.

use std::fs::{self, File};
use std::time::SystemTime;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::Store;
use crate::base::display::{one_line, shortened};
use crate::base::hash::sha256;

const BROWSERS: Store = Store("browsers");
const ID_LENGTH: usize = 10;
const LONGEST_NAME: usize = 60;

#[derive(Serialize, Deserialize)]
pub struct Browser {
    pub id: String,
    /// What it calls itself, such as `Safari on iPhone`.
    pub name: String,
    /// The pairing counts on this port alone. Otherwise a program that has taken the port could pass the browser's
    /// calls on to a vetsh that listens elsewhere, and read them.
    pub port: u16,
    pub paired: Timestamp,
    pub(super) secret_hash: String,
}

impl Browser {
    /// The id follows from the secret, so a browser that asks again after a lost reply is not paired twice.
    pub(super) fn pair(secret: &str, name: &str, port: u16) -> Result<Self> {
        let secret_hash = sha256(secret);
        let id = sha256(&secret_hash).chars().take(ID_LENGTH).collect();
        let name = shortened(&one_line(name), LONGEST_NAME);
        let browser = Self { id, name, port, paired: Timestamp::now(), secret_hash };
        BROWSERS.put(&browser.id, &browser)?;
        Ok(browser)
    }

    pub(super) fn find(id: &str, port: u16) -> Option<Self> {
        BROWSERS.get::<Self>(id).filter(|browser| browser.port == port)
    }

    /// It is kept as the file's time, since writing the file again could bring back a browser that was just removed.
    pub(super) fn note_visit(&self) {
        let _ = BROWSERS.path(&self.id).map(|path| File::open(path)?.set_modified(SystemTime::now()));
    }

    /// When it last opened the page.
    pub fn last_visit(&self) -> Timestamp {
        let modified = || fs::metadata(BROWSERS.path(&self.id).ok()?).ok()?.modified().ok()?.try_into().ok();
        modified().unwrap_or(self.paired)
    }

    pub fn remove(&self) -> Result<()> {
        BROWSERS.remove(&self.id).map(drop)
    }
}

/// Oldest first.
pub fn list() -> Result<Vec<Browser>> {
    let mut browsers: Vec<Browser> = ids()?.iter().filter_map(|id| BROWSERS.get(id)).collect();
    browsers.sort_by_key(|browser| browser.paired);
    Ok(browsers)
}

pub(super) fn ids() -> Result<Vec<String>> {
    BROWSERS.keys()
}

/// The one browser whose id begins with `start`.
pub fn named(start: &str) -> Result<Browser> {
    let start = start.trim().to_lowercase();
    let mut found = list()?.into_iter().filter(|browser| !start.is_empty() && browser.id.starts_with(&start));
    match (found.next(), found.next()) {
        (Some(browser), None) => Ok(browser),
        (Some(one), Some(other)) => bail!("{start} could be {} or {}", one.id, other.id),
        (None, _) => bail!("no browser {} is paired. See `vetsh browsers`", one_line(&start)),
    }
}

/// Removes the browsers that were paired on this port, and counts them.
pub(super) fn remove_all_on(port: u16) -> Result<usize> {
    let exposed: Vec<Browser> = list()?.into_iter().filter(|browser| browser.port == port).collect();
    exposed.iter().try_for_each(Browser::remove)?;
    Ok(exposed.len())
}
