//! `vetsh pending`, `approve` and `deny`: answering after the caller has stopped waiting.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::approval::{Answer, Card, pending, settle_pending};
use crate::base::display::{json_line, one_line};
use crate::marker;
use crate::settings::Settings;
use crate::ui::watch::plain::{self, Choice};

#[derive(Args)]
pub struct Pending {
    /// Print each request as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Approve {
    /// The request's id, or its first characters
    id: String,
}

#[derive(Args)]
pub struct Deny {
    /// The request's id, or its first characters
    id: String,
    /// What the agent is told when it retries
    #[arg(long, short)]
    message: Option<String>,
}

impl Pending {
    pub fn run(self) -> Result<ExitCode> {
        marker::refuse_under_agent("vetsh pending")?;
        let questions = pending::list(&Settings::load()?)?;
        let mut out = io::stdout();
        let advice = if questions.is_empty() {
            "Nothing is pending."
        } else {
            "Answer with `vetsh approve ID` or `vetsh deny ID`."
        };
        for question in questions {
            if self.json {
                writeln!(out, "{}", json_line(&question)?)?;
            } else {
                plain::show(&Card::pending(question))?;
                writeln!(out)?;
            }
        }
        if !self.json {
            writeln!(out, "{advice}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Approve {
    pub fn run(self) -> Result<ExitCode> {
        marker::refuse_under_agent("vetsh approve")?;
        ensure!(io::stdin().is_terminal(), "`vetsh approve` takes its answer from a person, so it needs a terminal");
        let settings = Settings::load()?;
        let card = Card::pending(pending::find(&self.id, &settings)?);
        plain::show(&card)?;
        let Choice::Answer(answer) = plain::choose(&card, &|| true, &|| true)? else {
            bail!("the request is still pending")
        };
        writeln!(io::stdout(), "{}", one_line(&settle_pending(&card.question, &answer, &settings)?))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Deny {
    pub fn run(self) -> Result<ExitCode> {
        marker::refuse_under_agent("vetsh deny")?;
        let settings = Settings::load()?;
        let question = pending::find(&self.id, &settings)?;
        let denial = Answer::never(&self.message.unwrap_or_default());
        writeln!(io::stdout(), "{}", one_line(&settle_pending(&question, &denial, &settings)?))?;
        Ok(ExitCode::SUCCESS)
    }
}
