//! `vetsh browsers`: the browsers that are paired with the page.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde_json::json;

use crate::base::display::{json_line, one_line};
use crate::marker;
use crate::ui::watch::details::roughly;
use crate::ui::web::browsers::{self, Browser};

/// List the browsers that are paired with the page, or remove one
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  vetsh browsers\n  vetsh browsers remove 3f2a91c07d")]
pub struct Browsers {
    #[command(subcommand)]
    change: Option<Change>,
    /// Print each as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Change {
    /// Lock a browser out, at once
    #[command(after_help = "Example:\n  vetsh browsers remove --all")]
    Remove(Choice),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Choice {
    /// The id that `vetsh browsers` shows, or its first characters
    id: Option<String>,
    /// All of them
    #[arg(long)]
    all: bool,
}

impl Browsers {
    pub fn run(self) -> Result<ExitCode> {
        if self.change.is_some() {
            marker::refuse_under_agent("vetsh browsers remove")?;
        }
        let chosen = match &self.change {
            Some(Change::Remove(Choice { id: Some(id), .. })) => vec![browsers::named(id)?],
            _ => browsers::list()?,
        };
        let mut lines = Vec::new();
        for browser in &chosen {
            let Browser { id, name, port, paired, .. } = browser;
            lines.push(if self.change.is_some() {
                browser.remove()?;
                format!("Removed {}  {}", one_line(id), one_line(name))
            } else if self.json {
                let last_visit = browser.last_visit();
                json_line(&json!({"id": id, "name": name, "port": port, "paired": paired, "last_visit": last_visit}))?
            } else {
                let age = roughly(Timestamp::now().duration_since(browser.last_visit()));
                format!("{}  {}  (port {port}, last opened {age} ago)", one_line(id), one_line(name))
            });
        }
        if chosen.is_empty() && !self.json {
            lines.push("No browser is paired. `vetsh watch --web` shows the link that pairs one.".into());
        }
        lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        Ok(ExitCode::SUCCESS)
    }
}
