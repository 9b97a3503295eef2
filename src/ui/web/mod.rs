//! The page that `vetsh watch --web` serves. Its routes are its own, and no interface for other programs.

mod access;
mod assets;
mod routes;
mod server;

use std::net::{SocketAddr, TcpListener};

use anyhow::{Context, Result};
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::watch::Invitation;
use crate::approval::Queue;
use crate::approval::page::{Announcement, USUAL_ADDRESS};
use crate::settings::WebSettings;
use access::Access;
use routes::Routes;

/// Serves the page until the process ends, and returns the way to it.
pub fn serve(queue: &Queue, settings: &WebSettings) -> Result<Invitation> {
    let listener = match settings.listen {
        Some(address) => TcpListener::bind(address).with_context(|| format!("cannot listen at {address}"))?,
        None => TcpListener::bind([USUAL_ADDRESS, SocketAddr::new(USUAL_ADDRESS.ip(), 0)].as_slice())
            .context("cannot listen on loopback")?,
    };
    let address = listener.local_addr()?;
    let access = Access::new(address, settings.url.as_deref())?;
    std::mem::forget(Announcement::of(&access.url())?);
    let link = access.link();
    let invitation = Invitation { code: qr_code(&link)?, note: note(address, settings), link };
    server::start(listener, access, Routes::new(queue.clone()))?;
    Ok(invitation)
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
