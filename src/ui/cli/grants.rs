//! `vetsh grants`: the stored answers.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use jiff::Timestamp;

use super::output::DIM;
use crate::approval::grants::{self, Grant};
use crate::audit::{GrantScope, Outcome};
use crate::base::display::{json_line, one_line};
use crate::marker;
use crate::model::decision::Decision;
use crate::model::request::headline;
use crate::settings::Settings;
use crate::ui::style_of;
use crate::ui::watch::details::roughly;

const HEADLINE_WIDTH: usize = 100;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Grants {
    #[command(subcommand)]
    change: Option<Change>,
    /// Print each as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Change {
    /// Take back an approval
    #[command(after_help = "Example:\n  vetsh grants revoke 3f2a91c07d")]
    Revoke(Choice),
    /// Take back a denial, so that the request is asked again
    #[command(after_help = "Example:\n  vetsh grants lift 3f2a91c07d")]
    Lift(Choice),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Choice {
    /// The id that `vetsh grants` shows, or its first characters
    id: Option<String>,
    /// All of them
    #[arg(long)]
    all: bool,
}

impl Grants {
    pub fn run(self) -> Result<ExitCode> {
        let (grants, verb) = match self.change {
            None => (grants::list()?, ""),
            Some(Change::Revoke(choice)) => (choice.remove(Outcome::Allow)?, "Revoked "),
            Some(Change::Lift(choice)) => {
                marker::refuse_under_agent("vetsh grants lift")?;
                (choice.remove(Outcome::Deny)?, "Lifted ")
            }
        };
        let mut out = anstream::stdout();
        for grant in &grants {
            if self.json {
                writeln!(io::stdout(), "{}", json_line(grant)?)?;
            } else {
                writeln!(out, "{verb}{}", row(grant))?;
            }
        }
        if grants.is_empty() && !self.json {
            writeln!(out, "There are none.")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Choice {
    fn remove(&self, outcome: Outcome) -> Result<Vec<Grant>> {
        grants::revoke(outcome, self.id.as_deref(), &Settings::load()?)
    }
}

fn row(grant: &Grant) -> String {
    let (kind, style) = match (grant.outcome, grant.scope) {
        (Outcome::Deny, _) => ("denied", style_of(Decision::Deny)),
        (_, Some(GrantScope::Session)) => ("session", style_of(Decision::Allow)),
        _ => ("once", style_of(Decision::Allow)),
    };
    let left = |expires: Timestamp| format!("{} left", roughly(expires.duration_since(Timestamp::now())));
    let lasts = grant.expires.map_or("until lifted".into(), left);
    let (id, request) = (one_line(&grant.id), headline(&grant.request, HEADLINE_WIDTH));
    let message = grant.message.as_ref().map(|message| format!("; says: {message}")).unwrap_or_default();
    let about = one_line(&format!("in {}; {}{message}", grant.cwd, grant.holder()));
    format!("{id}  {style}{kind:7}{style:#}  {lasts:12}  {request}  {DIM}({about}){DIM:#}")
}
