//! The hash chain. A line ends in `,"prev":"…","hash":"…"}`, and `hash` is the SHA-256 of all that stands before
//! `,"hash"`. So a writer needs only the last bytes of the log, and a verifier need not serialize anything.

use jiff::Timestamp;
use serde::Serialize;

use super::Event;
use crate::base::display::json_line;
use crate::base::hash::sha256;

pub const VERSION: u32 = 1;
/// The `prev` of the very first record.
pub const START: &str = "0000000000000000000000000000000000000000000000000000000000000000";

const PREV: &[u8] = br#","prev":""#;
const HASH: &[u8] = br#","hash":""#;
const END: &[u8] = b"\"}";
/// The length of a line's `hash` field and closing brace.
pub const SEAL_LENGTH: usize = HASH.len() + START.len() + END.len();

#[derive(Serialize)]
struct Stamped<'a> {
    version: u32,
    time: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

/// The lines that record `events` after the record whose hash is `previous`.
pub fn lines(events: &[Event], mut previous: String) -> serde_json::Result<Vec<u8>> {
    let time = format!("{:.3}", Timestamp::now());
    let mut lines = Vec::with_capacity(2048);
    for event in events {
        let start = lines.len();
        lines.extend(json_line(&Stamped { version: VERSION, time: &time, event })?.bytes());
        lines.pop();
        lines.extend([PREV, previous.as_bytes(), b"\""].concat());
        previous = sha256(lines.get(start..).unwrap_or_default());
        lines.extend([HASH, previous.as_bytes(), END, b"\n"].concat());
    }
    Ok(lines)
}

/// Splits a line, or the end of one, into what was hashed and the hash that it claims. A torn line has neither.
pub fn unseal(line: &[u8]) -> Option<(&[u8], &str)> {
    let (body, seal) = line.split_at_checked(line.len().checked_sub(SEAL_LENGTH)?)?;
    let hash = seal.strip_prefix(HASH)?.strip_suffix(END)?;
    Some((body, str::from_utf8(hash).ok().filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))?))
}

/// The hash of the record before the one with this body.
pub fn previous_of(body: &[u8]) -> Option<&str> {
    let body = body.strip_suffix(b"\"")?;
    let (rest, hash) = body.split_at_checked(body.len().checked_sub(START.len())?)?;
    str::from_utf8(hash).ok().filter(|_| rest.ends_with(PREV))
}
