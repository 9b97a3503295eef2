//! How a browser gets in. The link pairs it once, and from then on it signs in with a secret of its own:
//!
//! 1. `hello`: the browser sends a random number, and vetsh proves that it knows the hash of the browser's secret.
//! 2. `sign-in`: only then does the browser send the secret. It gets a pass, which ends with this process.
//! 3. Every other call carries the pass.
//!
//! So a program that takes the port while the watcher is down gets nothing of use from a page that is still open.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::browsers::{self, Browser};
use crate::base::hash::sha256;

pub const NOT_PAIRED: &str = "This browser is not paired with vetsh, or has been removed.";
const STALE_LINK: &str = "That is not the link of the vetsh that runs now. It makes a new one each time that it \
    starts, and when a browser is removed.";
/// 128 bits, in hexadecimal.
const SECRET_LENGTH: usize = 32;

pub struct Pairing {
    port: u16,
    /// Passes are made from it.
    key: String,
    link: Mutex<Link>,
}

struct Link {
    secret: String,
    /// The browsers that may have it in their history.
    browsers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum Step {
    Pair { link: String, secret: String, name: String },
    Hello { id: String, challenge: String },
    SignIn { id: String, secret: String },
}

impl Pairing {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, key: random()?, link: Mutex::new(Link { secret: random()?, browsers: browsers::ids()? }) })
    }

    /// It changes when a browser is removed, or that browser could pair itself again from its history.
    pub fn link_secret(&self) -> Result<String> {
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        let paired = browsers::ids()?;
        if !link.browsers.iter().all(|id| paired.contains(id)) {
            link.secret = random()?;
        }
        link.browsers = paired;
        Ok(link.secret.clone())
    }

    /// Whether `token` is the pass of a browser that is still paired, or the link's secret.
    pub fn admits(&self, token: &str) -> bool {
        match token.split_once('.') {
            Some((id, _)) => is_same(token, &self.pass(id)) && Browser::find(id, self.port).is_some(),
            None => self.link_secret().is_ok_and(|secret| is_same(token, &secret)),
        }
    }

    /// The inner error says why the caller is turned away.
    pub fn take(&self, step: Step) -> Result<Result<Value, &'static str>> {
        Ok(match step {
            Step::Pair { link, .. } if !is_same(&link, &self.link_secret()?) => Err(STALE_LINK),
            Step::Pair { secret, name, .. } => {
                ensure!(secret.len() >= SECRET_LENGTH, "the browser's secret is too short");
                let browser = Browser::pair(&secret, &name, self.port)?;
                self.link.lock().unwrap_or_else(PoisonError::into_inner).browsers.push(browser.id.clone());
                Ok(json!({ "id": browser.id, "pass": self.pass(&browser.id) }))
            }
            Step::Hello { id, challenge } => {
                let proof = |browser: Browser| sha256(format!("{} {}", browser.secret_hash, sha256(challenge)));
                Browser::find(&id, self.port).map(|browser| json!({ "proof": proof(browser) })).ok_or(NOT_PAIRED)
            }
            Step::SignIn { id, secret } => {
                let browser = Browser::find(&id, self.port).filter(|it| is_same(&sha256(&secret), &it.secret_hash));
                browser.inspect(Browser::note_visit).map(|_| json!({ "pass": self.pass(&id) })).ok_or(NOT_PAIRED)
            }
        })
    }

    fn pass(&self, id: &str) -> String {
        format!("{id}.{}", sha256(format!("{} {}", self.key, sha256(id))))
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

pub fn random() -> Result<String> {
    let mut bytes = [0; SECRET_LENGTH / 2];
    getrandom::fill(&mut bytes).context("cannot draw a secret")?;
    Ok(hex::encode(bytes))
}
