//! `vetsh suggest`: allow rules learnt from the log. What it prints can be pasted into a policy as it is.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::output::counted;
use crate::base::display::{escaped, one_line};
use crate::history::suggest::{self, Advice, LEAST_SAVING, Wish};
use crate::manage::propose::Width;
use crate::model::request::headline;
use crate::settings::Settings;

const EXAMPLE_WIDTH: usize = 80;
const MOST_CAUSES: usize = 8;

/// Propose the allow rules that would have saved the most prompts
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  vetsh suggest -n 3\n  vetsh suggest --width program --everywhere")]
pub struct Suggest {
    /// The policy's name or path, in place of the active one
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// The most suggestions to make
    #[arg(short = 'n', value_name = "COUNT", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// The widest that a rule may be [default: subcommand, or program where that replaces many rules]
    #[arg(long, value_enum)]
    width: Option<Width>,
    /// Propose rules for every project, and not only for the one that asked
    #[arg(long)]
    everywhere: bool,
}

impl Suggest {
    pub fn run(self) -> Result<ExitCode> {
        let name = Settings::load()?.policy_name(self.policy.as_deref())?;
        let wish = Wish { most: self.count.into(), width: self.width, everywhere: self.everywhere };
        let advice = suggest::advise(&name, wish)?;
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
        for rule in &suggestion.rules {
            write!(output, "# Allows {}\n{}", one_line(&rule.covers), escaped(&rule.toml))?;
        }
    }
    if saved > 0 {
        writeln!(output, "\n# Paste the ones that you want into your policy, or use `vetsh rule add allow`.")?;
    }
    report_causes(advice, prompts - saved, output)
}

fn report_causes(advice: &Advice, remaining: usize, output: &mut impl Write) -> io::Result<()> {
    if remaining == 0 {
        return Ok(());
    }
    writeln!(output, "\n# What would still ask, {}:", counted(remaining, "prompt"))?;
    let (mut unlisted, digits) = (remaining, remaining.to_string().len());
    for (cause, count) in advice.causes.iter().take(MOST_CAUSES) {
        writeln!(output, "#   {count:digits$}  {}: {}", one_line(&cause.subject), one_line(&cause.why))?;
        unlisted -= count;
    }
    if unlisted > 0 {
        writeln!(output, "#   {unlisted:digits$}  others")?;
    }
    Ok(())
}
