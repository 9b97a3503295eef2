//! `vetsh test`: checks rules' examples, and files of commands with expected verdicts.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::output::counted;
use crate::base::display::one_line;
use crate::base::document::Document;
use crate::manage::examples::{self, Tally};
use crate::manage::{lint, store};
use crate::model::decision::Decision;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::redaction::redact;
use crate::ui::style_of;

/// Check rules' examples and files of cases, and warn of doubtful rules
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vetsh test --policy team.toml cases.toml")]
pub struct Test {
    /// The policy's name or path, in place of the active one and its layers
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// Check the examples of the built-in rules too
    #[arg(long)]
    built_in: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Case files, or policy files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Test {
    pub fn run(self) -> Result<ExitCode> {
        let policy = match &self.policy {
            Some(name) => Policy::alone(name)?,
            None => Policy::load(&store::active()?, &Site::at(Path::new("."))?)?,
        };
        let mut tally = Tally { warnings: lint::warnings(&policy), ..Tally::default() };
        tally.warnings.extend(policy.workspace.notice());
        examples::check_own_rules(&policy, &mut tally);
        if self.built_in {
            examples::check_built_in_rules(&policy, &mut tally);
        }
        for path in &self.files {
            let document = Document::read(path)?;
            ensure!(!has_nothing_to_test(&document)?, "{} has no cases, so there is nothing to test", document.name);
            examples::check_file(document, &policy, &mut tally)?;
        }
        report(&tally)?;
        let has_failed = !tally.failures.is_empty() || (self.strict && !tally.warnings.is_empty());
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// Whether a file holds neither cases nor a policy, so that a run of it would pass having checked nothing.
fn has_nothing_to_test(document: &Document) -> Result<bool> {
    let keys = document.parse_toml::<toml::Table>()?;
    match keys.get("cases") {
        Some(cases) => Ok(cases.as_array().is_some_and(Vec::is_empty)),
        None => Ok(keys.keys().all(|key| key == "version")),
    }
}

fn report(Tally { passed, failures, warnings }: &Tally) -> io::Result<()> {
    let (mut out, mut seen) = (anstream::stdout(), HashSet::new());
    // A policy can be both the active one and a FILE.
    let warnings: Vec<_> = warnings.iter().filter(|warning| seen.insert(*warning)).collect();
    let warned = warnings.iter().map(|text| ("warning", Decision::Ask, *text));
    for (label, colour, text) in warned.chain(failures.iter().map(|text| ("failed", Decision::Deny, text))) {
        let style = style_of(colour);
        writeln!(out, "{style}{label}:{style:#} {}", one_line(&redact(text)))?;
    }
    let warned = if warnings.is_empty() { String::new() } else { format!(", {}", counted(warnings.len(), "warning")) };
    writeln!(out, "{passed} passed, {} failed{warned}", failures.len())
}
