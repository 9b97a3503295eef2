//! The page that `vetsh watch --web` serves. Its routes are its own, and no interface for other programs.

mod access;
mod assets;
pub mod browsers;
mod pairing;
mod routes;
mod server;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::watch::Invitation;
use crate::approval::Queue;
use crate::approval::page::{Announcement, USUAL_ADDRESS};
use crate::settings::WebSettings;
use access::Access;
use pairing::Pairing;
use routes::Routes;

/// A page that is being served.
pub struct Page {
    url: String,
    note: String,
    pairing: Arc<Pairing>,
    _announcement: Announcement,
}

impl Page {
    /// Serves the page until the process ends.
    pub fn serve(queue: &Queue, settings: &WebSettings) -> Result<Self> {
        let (listener, warning) = listen(settings.listen)?;
        let address = listener.local_addr()?;
        let access = Access::new(address, settings.url.as_deref())?;
        let (url, pairing) = (access.url(), Arc::new(Pairing::new(address.port())?));
        server::start(listener, access, Arc::clone(&pairing), Routes::new(queue.clone())?)?;
        Ok(Self { _announcement: Announcement::of(&url)?, url, note: note(address, settings) + &warning, pairing })
    }

    /// A browser sends a link's fragment to no server or proxy.
    pub fn link(&self) -> Result<String> {
        Ok(format!("{}/#{}", self.url, self.pairing.link_secret()?))
    }

    pub fn invitation(&self) -> Result<Invitation> {
        let link = self.link()?;
        Ok(Invitation { code: qr_code(&link)?, note: self.note.clone(), link })
    }
}

/// Also gives a warning, which is empty unless the port was taken and that cost a pairing.
fn listen(chosen: Option<SocketAddr>) -> Result<(TcpListener, String)> {
    let address = chosen.unwrap_or(USUAL_ADDRESS);
    let error = match TcpListener::bind(address) {
        Ok(listener) => return Ok((listener, String::new())),
        Err(error) => error,
    };
    // A browser that has loaded a page from that program has shown it all that it stores for this address.
    let removed = if error.kind() == ErrorKind::AddrInUse { browsers::remove_all_on(address.port())? } else { 0 };
    let warning = match removed {
        0 => String::new(),
        _ => format!(
            " Another program has port {} and could read the secrets of the browsers that were paired there, so those \
             are removed. End that program, clear the site's data in each browser, and pair it again.",
            address.port()
        ),
    };
    if chosen.is_some() {
        bail!("cannot listen at {address}: {error}.{warning}");
    }
    Ok((TcpListener::bind((address.ip(), 0)).context("cannot listen on loopback")?, warning))
}

fn note(address: SocketAddr, settings: &WebSettings) -> String {
    match (address.ip().is_loopback(), &settings.url) {
        (true, None) => "It opens on this machine alone. For a phone, set `web.url`.".into(),
        (true, Some(_)) => format!("Have your tunnel or proxy forward to {address}."),
        (false, _) => format!("{address} is plain HTTP: whoever can read that network can take the link."),
    }
}

/// The blocks are the light squares, with a margin of two, which scanners accept and which fits in 24 rows.
fn qr_code(link: &str) -> Result<String> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).ok().context("`web.url` is too long")?;
    let squares = code.to_colors();
    let renderer = &mut qrcode::render::Renderer::<Dense1x2>::new(&squares, code.width(), 2);
    Ok(renderer.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build())
}
