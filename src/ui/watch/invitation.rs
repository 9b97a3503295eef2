//! The way to the page, as a terminal shows it.

use std::io::{self, Write};

use anstyle::Ansi256Color;
use anyhow::Result;
use nix::sys::stat::{SFlag, fstat};

pub struct Invitation {
    /// It holds the secret.
    pub link: String,
    /// From where the link works.
    pub note: String,
    /// The link as a QR code, in block characters that stand for its light squares.
    pub code: String,
}

impl Invitation {
    /// The link has the first line to itself, for a script to read.
    pub fn print(&self) -> Result<()> {
        let white_on_black = Ansi256Color(231).on(Ansi256Color(16));
        let code: String = self.code.lines().map(|row| format!("{white_on_black}{row}{white_on_black:#}\n")).collect();
        let mut out = anstream::stdout();
        out.write_all(format!("{}\n{}\n{code}", self.link, self.note).as_bytes())?;
        if SFlag::from_bits_truncate(fstat(io::stdout())?.st_mode) & SFlag::S_IFMT == SFlag::S_IFREG {
            eprintln!("vetsh: the link has gone into a file, and an agent that reads it can approve its own requests");
        }
        Ok(out.flush()?)
    }
}
