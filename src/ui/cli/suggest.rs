//! `vetsh suggest`: allow rules learnt from the log. What it prints can be pasted into a policy as it is.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::output::counted;
use crate::base::display::{escaped, one_line};
use crate::history::suggest::{self, Advice, LEAST_SAVING};
use crate::model::request::headline;
use crate::settings::Settings;

const EXAMPLE_WIDTH: usize = 80;

/// Propose the allow rules that would have saved the most prompts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vetsh suggest -n 3")]
pub struct Suggest {
    /// The policy's name or path, in place of the active one
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// The most suggestions to make
    #[arg(short = 'n', value_name = "COUNT", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
}

impl Suggest {
    pub fn run(self) -> Result<ExitCode> {
        let name = Settings::load()?.policy_name(self.policy.as_deref())?;
        let advice = suggest::advise(&name, self.count.into())?;
        advice.skipped.notice().iter().for_each(|notice| eprintln!("vetsh: {notice}"));
        report(&advice, &one_line(&name), &mut io::stdout())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(advice: &Advice, policy: &str, output: &mut impl Write) -> io::Result<()> {
    if advice.prompts == 0 {
        return writeln!(output, "# The log holds no prompt that `{policy}` would still show.");
    }
    let (prompts, saved) =
        (advice.prompts, advice.suggestions.iter().map(|suggestion| suggestion.saves).sum::<usize>());
    write!(output, "# `{policy}` would still show {} of the log. ", counted(prompts, "prompt"))?;
    match saved {
        0 => writeln!(output, "No narrow rule would have saved {LEAST_SAVING} or more.")?,
        _ => writeln!(output, "These rules would have saved {saved}.")?,
    }
    if advice.withheld > 0 {
        let withheld = counted(advice.withheld, "prompt");
        writeln!(
            output,
            "# No rule is offered for {withheld}, because it would reach something that a person denied."
        )?;
    }
    for suggestion in &advice.suggestions {
        let (saves, example) = (counted(suggestion.saves, "prompt"), headline(&suggestion.example, EXAMPLE_WIDTH));
        writeln!(output, "\n# Saves {saves}, such as: {example}")?;
        suggestion.rules.iter().try_for_each(|rule| write!(output, "{}", escaped(&rule.toml)))?;
    }
    if saved > 0 {
        writeln!(output, "\n# Paste the ones that you want into your policy, or use `vetsh rule add allow`.")?;
    }
    Ok(())
}
