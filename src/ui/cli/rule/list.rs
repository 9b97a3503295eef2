//! `vetsh rule list`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Error, Result};

use super::Target;
use crate::manage::search;
use crate::manage::store::{self, RuleRow, RuleScope};
use crate::model::decision::Decision;
use crate::model::schema::RuleSpec;
use crate::model::site::Site;
use crate::policy::{Policy, Rule};
use crate::settings::Settings;
use crate::ui::cli::output::{DIM, print_json, print_rows};

#[derive(clap::Args)]
pub struct List {
    /// Show the rules, built-in ones too, that match this command or have these words
    search: Option<String>,
    #[command(flatten)]
    target: Target,
    /// Show the built-in rules too
    #[arg(long)]
    built_in: bool,
    /// Show only the inherited rules that the policy softens or disables
    #[arg(long)]
    changed: bool,
    /// Print a JSON line for each. Disabled rules are left out, except with --changed
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, name: Option<&str>, site: &Site) -> Result<ExitCode> {
        let Self { search, target, built_in, changed, json } = self;
        let policy = Policy::load(&Settings::load()?.policy_name(name)?, site)?;
        let mut rules = store::listed_rules(&policy);
        if target.tool.is_some() || target.server.is_some() {
            let wide = Rule::written(Decision::Deny, RuleSpec { all: true, ..target.spec() }, 0).map_err(Error::msg)?;
            rules.retain(|(_, row)| row.is_about(&RuleScope::of(&wide)));
        }
        if let Some(text) = &search {
            let is_wanted = search::test(&policy, text);
            rules.retain(|(rule, row)| is_wanted(rule, row));
        }
        // A program that reads `effect` would take a disabled rule for one in force.
        rules.retain(|(_, row)| if changed { row.overridden_by.is_some() } else { !(json && row.disabled) });
        let is_personal = |row: &RuleRow| row.pack.is_none() || (!json && row.overridden_by.as_ref() == Some(&row.id));
        let shows_all = built_in || changed || search.is_some();
        let (shown, hidden): (Vec<_>, Vec<_>) =
            rules.into_iter().map(|(_, row)| row).partition(|row| shows_all || is_personal(row));
        if json {
            return print_json(&shown);
        }
        print_rows(&policy, &shown)?;
        match (shown.len(), hidden.len()) {
            (0, 0) => writeln!(io::stdout(), "No such rule.")?,
            (_, 0) => {}
            (_, count) => {
                writeln!(anstream::stdout(), "{DIM}{count} built-in rules are not shown; add --built-in.{DIM:#}")?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
