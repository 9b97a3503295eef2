//! Where the watcher's page is, for a message that links to it. The address holds no secret.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::Result;

use super::socket;
use crate::settings::Settings;

/// A browser is paired with one port, so the same one is tried first.
pub const USUAL_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7477);
const FILE_NAME: &str = "page";
const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);

/// Says where the page is for as long as it lives. Its lock tells a running watcher's file from a killed one's.
pub struct Announcement {
    _locked: File,
}

impl Announcement {
    pub fn of(url: &str) -> Result<Self> {
        let mut file = File::create(socket::folder()?.join(FILE_NAME))?;
        file.write_all(url.as_bytes())?;
        file.lock()?;
        Ok(Self { _locked: file })
    }
}

/// The link that opens this request in a paired browser.
pub fn link(settings: &Settings, id: &str) -> Option<String> {
    Some(format!("{}#request={id}", address(settings)?))
}

pub fn address(settings: &Settings) -> Option<String> {
    let url = announced().or_else(|| configured(settings))?;
    Some(format!("{}/", url.trim().trim_end_matches('/')))
}

fn announced() -> Option<String> {
    let folder = socket::folder().ok()?;
    socket::ensure_private(&folder).ok()?;
    let file = fs::File::open(folder.join(FILE_NAME)).ok()?;
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)).then(|| io::read_to_string(&file).ok())?
}

/// The user may start the watcher on reading the message. But no link may lead a paired browser to another program.
fn configured(settings: &Settings) -> Option<String> {
    let url = settings.web.url.clone()?;
    let is_taken = TcpStream::connect_timeout(&settings.web.listen.unwrap_or(USUAL_ADDRESS), CONNECT_TIMEOUT).is_ok();
    (!is_taken).then_some(url)
}
