//! `vetsh policy import`: a new policy from another tool's rules.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::output::counted;
use crate::base::display::one_line;
use crate::import::{Fate, Format, Imported, Remark};
use crate::manage::edit::rule_text;
use crate::manage::store;
use crate::model::decision::Decision;
use crate::policy::Policy;
use crate::redaction::redact;

/// The deny packs and no allow rule, so it loosens nothing.
const BASE: &str = "permissive";

/// Make a policy of an agent's own permission rules, or of a list of patterns
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  vetsh policy import claude\n  vetsh policy import list banned.txt --as deny --name team"
)]
pub struct Import {
    #[arg(ignore_case = true)]
    format: Format,
    /// Files, or folders that hold them [default: the agent's own, in your home folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The new policy's name [default: the format's]
    #[arg(long)]
    name: Option<String>,
    /// The policy to build on. `standard` also lets ordinary work pass, which the source may not
    #[arg(long, value_name = "POLICY", default_value = BASE)]
    extends: String,
    /// What the patterns of a list do: allow, ask or deny
    #[arg(long = "as", value_name = "EFFECT", value_parser = |name: &str| Decision::named(name).ok_or("expected allow, ask or deny"))]
    effect: Option<Decision>,
    /// Print the policy and store nothing
    #[arg(long, conflicts_with = "name")]
    print: bool,
}

impl Import {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(
            self.effect.is_none() || self.format == Format::List,
            "`--as` is for a list; an agent's rules say what they do"
        );
        let files = self.format.files(&self.paths)?;
        let imported = self.format.import(&files, self.effect, self.extends != BASE)?;
        let text = self.policy_text(&imported)?;
        if self.print {
            write!(io::stdout(), "{text}")?;
            report(&imported, &mut io::stderr())?;
            return Ok(ExitCode::SUCCESS);
        }
        let changed = store::create(self.name.as_deref().unwrap_or(self.format.name()), &text, "policy import")?;
        let mut output = io::stdout();
        report(&imported, &mut output)?;
        let base = match self.extends.as_str() {
            BASE => "It has the built-in deny rules but no built-in allow. `--extends standard` lets ordinary work pass too.".into(),
            other => format!("It also allows what `{other}` allows, unless one of its own rules objects."),
        };
        changed
            .notices
            .iter()
            .chain(&changed.hints)
            .chain([&base])
            .try_for_each(|notice| writeln!(output, "{}", one_line(notice)))?;
        Ok(ExitCode::SUCCESS)
    }

    fn policy_text(&self, imported: &Imported) -> Result<String> {
        Policy::alone(&self.extends)?;
        let description = format!("Imported from {} rules", self.format.name());
        let base = store::anchored(&self.extends, "".as_ref())?;
        let head = store::blank(Some(&description), Some(imported.fallback), &[base])?;
        let rules = imported.rules.iter().map(|(effect, rule)| format!("\n{}", rule_text(*effect, rule)));
        Ok(head + &rules.collect::<String>())
    }
}

fn report(imported: &Imported, output: &mut impl Write) -> io::Result<()> {
    let count = |effect| imported.rules.iter().filter(|(own, _)| *own == effect).count();
    let [allow, ask, deny] = Decision::ALL.map(count);
    let (rules, default) = (counted(imported.rules.len(), "rule"), imported.fallback.name());
    writeln!(output, "Imported {rules}: {allow} allow, {ask} ask, {deny} deny. The default is {default}.")?;
    if imported.rules.iter().any(|(effect, rule)| *effect == Decision::Allow && rule.is_text() && rule.tool.is_empty())
    {
        writeln!(output, "In vetsh an allowed command is also allowed under a neutral wrapper, such as `timeout 60`.")?;
    }
    for (fate, title) in [
        (Fate::LeftOut, "Not carried over"),
        (Fate::Changed, "Carried over with a change"),
        (Fate::Doubtful, "Worth a look"),
    ] {
        let remarks: Vec<&Remark> = imported.remarks.iter().filter(|remark| remark.fate == fate).collect();
        if !remarks.is_empty() {
            writeln!(output, "\n{title}:")?;
        }
        for Remark { origin, why, .. } in remarks {
            let [place, text, why] = [&origin.place, &origin.text, why].map(|text| one_line(&redact(text)));
            writeln!(output, "  {place}: {text}\n    {why}")?;
        }
    }
    if imported.remarks.is_empty() { Ok(()) } else { writeln!(output) }
}
