//! `vetsh policy`: the user's policies, and which one is active.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde_json::json;

use super::output::{BOLD, DIM, print_json, print_notices, print_rows};
use crate::base::display::{escaped, one_line};
use crate::manage::store::{self, Changed, Listed};
use crate::manage::trust;
use crate::marker;
use crate::model::site::Site;
use crate::policy::{Fallback, Policy};
use crate::redaction::redact;
use crate::settings::Settings;

/// List, choose, create and remove policies
#[derive(Args)]
#[command(after_help = "Example:\n  vetsh policy duplicate restrictive mine --default allow\n  vetsh policy use mine")]
pub struct Policies {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the policies; `*` marks the active one
    #[command(after_help = "Example:\n  vetsh policy list")]
    List {
        /// Print a JSON line for each
        #[arg(long)]
        json: bool,
    },
    /// Show all that a policy comes to here, with each rule's origin
    #[command(after_help = "Example:\n  vetsh policy show standard")]
    Show {
        /// A name or path [default: the active policy]
        name: Option<String>,
        /// Print it as JSON
        #[arg(long)]
        json: bool,
    },
    /// Make a policy the active one
    #[command(after_help = "Example:\n  vetsh policy use read-only")]
    Use {
        /// A name or path
        name: String,
    },
    /// Create a policy that has no rules yet
    #[command(after_help = "Example:\n  vetsh policy new team --extends standard --description 'Our rules'")]
    New {
        /// Letters, digits, `-`, `_` and `.`
        name: String,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// What happens to a part that no rule matches [default: inherited, or ask]
        #[arg(long, value_parser = defaults(), ignore_case = true)]
        default: Option<Fallback>,
        /// A policy whose rules it inherits
        #[arg(long, value_name = "POLICY")]
        extends: Vec<String>,
    },
    /// Copy a policy
    #[command(after_help = "Example:\n  vetsh policy duplicate restrictive mine --default allow")]
    Duplicate {
        /// The name or path of the policy to copy
        source: String,
        /// The copy's name
        name: String,
        /// Another default for the copy
        #[arg(long, value_parser = defaults(), ignore_case = true)]
        default: Option<Fallback>,
    },
    /// Rename a policy, in the settings and the policies that extend it too
    #[command(after_help = "Example:\n  vetsh policy rename mine work")]
    Rename {
        /// Its name now
        old: String,
        /// Its new name
        new: String,
    },
    /// Set a policy's description
    #[command(after_help = "Example:\n  vetsh policy describe mine 'For the payments service'")]
    Describe {
        /// A name or path
        name: String,
        /// What it is for
        description: String,
    },
    /// Remove a policy that is not in use, keeping a backup
    #[command(after_help = "Example:\n  vetsh policy remove mine")]
    Remove {
        /// One of your own policies
        name: String,
    },
    /// Move all your policies to a backup, and go back to `standard`
    #[command(after_help = "Example:\n  vetsh policy reset")]
    Reset {
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Let this workspace's .vetsh.toml loosen your policy, until it or a file that it extends changes
    #[command(after_help = "Example:\n  cat .vetsh.toml\n  vetsh policy trust")]
    Trust {
        /// Take the trust back
        #[arg(long)]
        revoke: bool,
    },
    /// Accept that rules are gone from this workspace's .vetsh.toml. Until then they stay in force
    #[command(after_help = "Example:\n  git log -p .vetsh.toml\n  vetsh policy accept")]
    Accept,
    Import(super::import::Import),
}

fn defaults() -> impl TypedValueParser<Value = Fallback> {
    PossibleValuesParser::new(Fallback::ALL.map(Fallback::name)).try_map(Fallback::try_from)
}

impl Policies {
    pub fn run(self) -> Result<ExitCode> {
        let changed = match self.action.unwrap_or(Action::List { json: false }) {
            Action::List { json } => return list(json),
            Action::Show { name, json } => return show(name.as_deref(), json),
            Action::Import(import) => return import.run(),
            Action::Use { name } => store::activate(&name),
            Action::New { name, description, default, extends } => {
                store::new(&name, description.as_deref(), default, &extends)
            }
            Action::Duplicate { source, name, default } => store::duplicate(&source, &name, default),
            Action::Rename { old, new } => store::rename(&old, &new),
            Action::Describe { name, description } => store::describe(&name, &description),
            Action::Remove { name } => store::remove(&name),
            Action::Reset { yes } => reset(yes),
            Action::Trust { revoke: true } => trust::revoke(&Site::at(Path::new("."))?),
            Action::Trust { revoke: false } => trust_workspace(),
            Action::Accept => trust::accept(&Site::at(Path::new("."))?),
        };
        print_notices(&changed?)
    }
}

fn list(json: bool) -> Result<ExitCode> {
    let (policies, mut out) = (store::list()?, anstream::stdout());
    if json {
        return print_json(&policies);
    }
    let width = policies.iter().map(|policy| one_line(&policy.name).chars().count()).max().unwrap_or_default();
    for Listed { name, active, built_in, description, default, error, .. } in policies {
        let (mark, style) = if active { ("*", BOLD) } else { (" ", Style::new()) };
        let about = match error {
            Some(_) => format!("cannot be used; `vetsh policy show {name}` says why"),
            None => description.unwrap_or_default(),
        };
        let (name, default) = (one_line(&name), default.map_or("", Fallback::name));
        let kind = if built_in { "built-in" } else { "yours" };
        let line =
            format!("{mark} {style}{name:width$}{style:#}  {DIM}{kind:8}{DIM:#}  {default:9}  {}", one_line(&about));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn show(name: Option<&str>, json: bool) -> Result<ExitCode> {
    let policy = Policy::load(&Settings::load()?.policy_name(name)?, &Site::at(Path::new("."))?)?;
    let files: Vec<&str> = policy.documents.iter().map(|document| document.name.as_str()).collect();
    let rows = store::rows(&policy);
    if json {
        return print_json(&[json!({
            "name": policy.name, "description": policy.description, "default": policy.fallback,
            "revision": policy.revision(), "files": files, "rules": rows,
        })]);
    }
    let mut out = anstream::stdout();
    let facts = [("policy", policy.name.clone())].into_iter();
    let facts = facts.chain(policy.description.clone().map(|text| ("description", text)));
    let facts = facts.chain([("default", policy.fallback.name().into()), ("revision", policy.revision())]);
    for (label, value) in facts.chain(files.into_iter().map(|file| ("file", file.into()))) {
        writeln!(out, "{DIM}{label:11}{DIM:#}  {}", one_line(&value))?;
    }
    writeln!(out)?;
    print_rows(&policy, &rows)?;
    Ok(ExitCode::SUCCESS)
}

fn reset(is_confirmed: bool) -> Result<Changed> {
    marker::refuse_under_agent("vetsh policy reset")?;
    if !is_confirmed {
        eprint!("Move all your policies to a backup, forget trusted workspaces and activate `standard`? [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was changed");
    }
    store::reset()
}

fn trust_workspace() -> Result<Changed> {
    let (changed, files) = trust::grant(&Site::at(Path::new("."))?)?;
    let mut out = anstream::stdout();
    for (name, text) in &files {
        if files.len() > 1 {
            writeln!(out, "{BOLD}{}{BOLD:#}", one_line(name))?;
        }
        for line in text.trim_start_matches('\u{feff}').lines() {
            writeln!(out, "{DIM}│{DIM:#} {}", escaped(&redact(line)))?;
        }
    }
    Ok(changed)
}
