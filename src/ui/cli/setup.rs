//! `vetsh setup`: attach an agent, or list those that are here.

use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use similar::TextDiff;

use super::output::DIM;
use crate::agents::setup::{Change, Content, Plan, Scope, launcher};
use crate::agents::{self, Agent};
use crate::audit::Mode;
use crate::base::display::{escaped, one_line};
use crate::marker;
use crate::redaction::redact;

#[derive(Args)]
pub struct Setup {
    /// The agent. Without one, list the agents that are installed
    #[arg(value_parser = PossibleValuesParser::new(agents::ALL.map(|agent| agent.name)))]
    agent: Option<String>,
    /// How the agent reaches vetsh [default: hook, where there is one]
    #[arg(long, requires = "agent", conflicts_with = "remove")]
    mode: Option<Way>,
    /// Change this project's settings instead of your own
    #[arg(long, requires = "agent")]
    project: bool,
    /// Detach the agent
    #[arg(long, requires = "agent")]
    remove: bool,
    /// Show the change without making it
    #[arg(long, requires = "agent")]
    dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Way {
    /// The agent puts every tool call to vetsh first
    Hook,
    /// vetsh is the agent's shell, and sees only commands
    Shell,
}

impl Setup {
    pub fn run(self) -> Result<ExitCode> {
        let out = &mut anstream::stdout();
        let Some(agent) = self.agent.as_deref().and_then(agents::named) else { return list(out) };
        if !self.dry_run {
            marker::refuse_under_agent("vetsh setup")?;
        }
        let scope = if self.project { Scope::project().context("cannot use --project")? } else { Scope::user()? };
        let mode = (!self.remove).then(|| self.mode.map_or(agent.best_mode(), Mode::from));
        let plan = agent.plan(&scope, mode)?;
        for change in plan.changes() {
            show(out, change)?;
        }
        if self.dry_run {
            writeln!(out, "This was a dry run: nothing was changed.")?;
            return Ok(ExitCode::SUCCESS);
        }
        for backup in plan.apply()? {
            writeln!(out, "The earlier settings are in {}.", one_line(&backup.to_string_lossy()))?;
        }
        conclude(out, agent, &scope, &plan)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl From<Way> for Mode {
    fn from(way: Way) -> Self {
        match way {
            Way::Hook => Self::Hook,
            Way::Shell => Self::Wrapper,
        }
    }
}

fn list(out: &mut impl Write) -> Result<ExitCode> {
    let (scopes, mut found) = (Scope::all()?, false);
    for agent in agents::ALL {
        let described = |scope: &Scope| match agent.attachments(scope) {
            Ok(all) => all.iter().map(|attachment| attachment.describe(scope)).collect(),
            Err(error) => vec![one_line(&format!("{error:#}"))],
        };
        let states: Vec<String> = scopes.iter().flat_map(described).collect();
        if agent.is_present() || !states.is_empty() {
            let state = if states.is_empty() { "not attached".into() } else { states.join(", ") };
            writeln!(out, "{:<9} {:<13} {state}", agent.name, agent.title)?;
            found = true;
        }
    }
    let names = agents::ALL.map(|agent| agent.name).join(", ");
    let advice = if found {
        "\nAttach one with `vetsh setup NAME`.".into()
    } else {
        format!("No agent was found. vetsh knows {names}.")
    };
    writeln!(out, "{advice}")?;
    Ok(ExitCode::SUCCESS)
}

fn show(out: &mut impl Write, change: &Change) -> Result<()> {
    let text = |content: &Option<Content>| match content {
        Some(Content::Text(text)) => text.clone(),
        Some(Content::Link(target)) => format!("a link to {}\n", target.display()),
        None => String::new(),
    };
    let verb = match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "remove",
        _ => "change",
    };
    let bold = Style::new().bold();
    writeln!(out, "{bold}{verb} {}{bold:#}", one_line(&change.path.to_string_lossy()))?;
    let (before, after) = (text(&change.before), text(&change.after));
    let diff =
        TextDiff::from_lines(&before, &after).unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    // Settings hold API keys, and the lines around a change may be theirs.
    for line in redact(&diff).lines() {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            _ => DIM,
        };
        writeln!(out, "{style}{}{style:#}", escaped(line))?;
    }
    Ok(writeln!(out)?)
}

fn conclude(out: &mut impl Write, agent: &Agent, scope: &Scope, plan: &Plan) -> Result<()> {
    let (title, changed) = (agent.title, plan.changes().next().is_some());
    let attachments = agent.attachments(scope)?;
    let Some(attachment) = attachments.first() else {
        return Ok(writeln!(out, "{title} {}.", if changed { "is detached" } else { "was not attached here" })?);
    };
    let already = if changed { "" } else { "already " };
    writeln!(out, "{title} is {already}attached: {}.", attachment.describe(scope))?;
    let launcher = launcher::path(scope, agent);
    if let Some(obstacle) = agent.obstacle(scope, attachment)? {
        let warning = AnsiColor::Yellow.on_default().bold();
        writeln!(out, "{warning}It will not work yet:{warning:#} {}.", one_line(&obstacle))?;
    } else if let Some(obstacle) = agent.local_obstacle(attachment) {
        writeln!(out, "{obstacle}.")?;
    } else if launcher.exists() {
        let launcher = one_line(&launcher.to_string_lossy());
        writeln!(out, "Start it with {launcher}. Plain `{}` does not come through vetsh.", agent.name)?;
    } else {
        writeln!(out, "Restart it. `vetsh watch` answers its questions, and `vetsh doctor` checks the connection.")?;
    }
    Ok(())
}
