//! A command's profile, as `vetsh check --profile` shows it.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::base::display::one_line;
use crate::confinement::Terms;
use crate::model::request::Request;
use crate::model::schema::Level;
use crate::redaction::redact;

#[derive(Serialize)]
pub struct ProfileReport {
    /// The kernel's boundary. Path rules hold inside it too.
    writable: BTreeSet<String>,
    hidden: BTreeSet<String>,
    revealed: BTreeSet<String>,
    /// `any`, or `own` if its sealed code reaches only the workspace's own processes.
    network: &'static str,
    commands: BTreeSet<String>,
}

impl ProfileReport {
    pub fn new(terms: &Terms) -> Self {
        let texts = |paths: &[PathBuf]| paths.iter().map(|path| redact(&path.to_string_lossy()).into()).collect();
        let quoted = |words: &Vec<String>| {
            let argv: Vec<&str> = words.iter().map(String::as_str).collect();
            redact(&Request::quoted(&argv)).into()
        };
        let profile = &terms.profile;
        Self {
            writable: texts(&profile.writable),
            hidden: texts(&profile.hidden),
            revealed: texts(&profile.revealed),
            network: if profile.level == Level::Sealed && !terms.has_network() { "own" } else { "any" },
            commands: terms.commands().iter().map(quoted).collect(),
        }
    }

    pub fn print(&self, output: &mut impl Write) -> io::Result<()> {
        writeln!(output, "  {:9} {}", "network", self.network)?;
        let lists = [
            ("writable", &self.writable),
            ("hidden", &self.hidden),
            ("revealed", &self.revealed),
            ("command", &self.commands),
        ];
        for (label, texts) in lists {
            for text in texts {
                writeln!(output, "  {label:9} {}", one_line(text))?;
            }
        }
        Ok(())
    }
}
