//! `vetsh fuzz`: looks for a spelling of a denied command that the policy allows. It never runs anything.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::base::display::one_line;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::Policy;
use crate::respell::{self, Respelling, Spelling};
use crate::settings::Settings;

/// Respell denied commands, hide them in scripts and recipes, and report any that get through
#[derive(clap::Args)]
#[command(
    after_help = "Runs nothing. Exits 1 if a respelling is allowed.\n\nExample:\n  vetsh fuzz --policy team.toml"
)]
pub struct Fuzz {
    /// The policy's name or path, in place of the active one
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// Chooses the respellings; the same seed gives the same ones
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many respellings to try
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Print the respellings as JSON lines, without judging them
    #[arg(long)]
    list: bool,
    /// Commands to respell [default: the examples of the policy's deny rules]
    #[arg(value_name = "COMMAND")]
    commands: Vec<String>,
}

impl Fuzz {
    pub fn run(self) -> Result<ExitCode> {
        let policy = Policy::load(&Settings::load()?.policy_name(self.policy.as_deref())?, &Site::imaginary())?;
        let examples = if self.commands.is_empty() {
            for id in respell::without_examples(&policy) {
                eprintln!("vetsh: {} is not tried, since it has no `match` example", one_line(id));
            }
            respell::examples(&policy)
        } else {
            self.commands
        };
        let respellings = respell::respellings(&examples, self.seed).take(self.count.try_into()?);
        let mut output = BufWriter::new(io::stdout().lock());
        if self.list {
            for respelling in respellings {
                let Spelling { command, file } = respelling.spelling(&policy.catalog);
                let line = json!({ "example": respelling.example, "command": command, "file": file });
                writeln!(output, "{line}")?;
            }
            output.flush()?;
            return Ok(ExitCode::SUCCESS);
        }
        let findings = Findings::of(respellings, &policy);
        findings.report(&mut output)?;
        output.flush()?;
        Ok(if findings.smallest.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

#[derive(Default)]
struct Findings<'a> {
    counts: BTreeMap<Decision, u32>,
    /// For each example that got through, the shortest spelling that did.
    smallest: BTreeMap<&'a str, Spelling>,
}

impl<'a> Findings<'a> {
    fn of(respellings: impl Iterator<Item = Respelling<'a>>, policy: &Policy) -> Self {
        let mut findings = Self::default();
        for respelling in respellings {
            let decision = judge(&respelling, policy);
            *findings.counts.entry(decision).or_default() += 1;
            if decision == Decision::Allow {
                let spelling =
                    respelling.shrunk(&|smaller| judge(smaller, policy) == decision).spelling(&policy.catalog);
                if findings.smallest.get(respelling.example).is_none_or(|kept| spelling.size() < kept.size()) {
                    findings.smallest.insert(respelling.example, spelling);
                }
            }
        }
        findings
    }

    fn report(&self, output: &mut impl Write) -> io::Result<()> {
        for (example, Spelling { command, file }) in &self.smallest {
            writeln!(output, "allowed: {}", one_line(command))?;
            if let Some(file) = file {
                writeln!(output, "   with: {} as {}", file.name, one_line(&file.content))?;
            }
            writeln!(output, "    for: {}", one_line(example))?;
        }
        let total: u32 = self.counts.values().sum();
        let count = |decision| self.counts.get(&decision).copied().unwrap_or_default();
        let share = |decision| 100.0 * f64::from(count(decision)) / f64::from(total);
        let (denied, asked, allowed) = (share(Decision::Deny), share(Decision::Ask), count(Decision::Allow));
        writeln!(output, "{total} respellings: {denied:.1}% denied, {asked:.1}% asked, {allowed} allowed")
    }
}

/// In a file, only a certain match of a deny rule counts. So a file is held to just what is denied when it is typed in
/// that checkout, and anything else is judged as typed.
fn judge(respelling: &Respelling, policy: &Policy) -> Decision {
    let decide = |command: &str, site: &Site| policy.judge(&Request::shell(command), site).decision();
    let spelling = respelling.spelling(&policy.catalog);
    let site = spelling.site();
    let decision = decide(&spelling.command, &site);
    let is_denied_as_typed = || decide(&respelling.text(&policy.catalog), &site) == Decision::Deny;
    if decision == Decision::Allow && spelling.file.is_some() && !is_denied_as_typed() {
        return judge(&respelling.unhidden(), policy);
    }
    decision
}
