//! `vetsh check`: the verdict on a command, part by part. It never runs anything.

mod batch;
mod json;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::DIM;
use super::profile::ProfileReport;
use crate::approval::{Always, NextStep, standing_denial};
use crate::audit::{Masker, Mode};
use crate::base::display::{escaped, json_line, one_line, shortened};
use crate::call::{Call, Caller, Evaluation};
use crate::confinement::{self, Terms};
use crate::manage::propose::Judged;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part};
use crate::model::request::Request;
use crate::model::schema::Level;
use crate::model::site::{Dialect, Site};
use crate::policy::{JudgedPart, JudgingMode, Policy, Verdict};
use crate::redaction::redact;
use crate::settings::Settings;
use crate::ui::style_of;
use crate::ui::watch::picker::Picker;
use batch::Batch;
use json::Report;

/// A longer part is cut in the table; `--json` has all of it.
const WIDEST_PART: usize = 72;

/// Explain what would happen to a command, without running it
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 for allow, 3 for ask and 4 for deny.\n\nExample:\n  vetsh check 'git status && git push --force'"
)]
pub struct Check {
    /// The policy's name or path, in place of the active one
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// The directory that the command would run in
    #[arg(long, value_name = "DIR", default_value = ".")]
    cwd: PathBuf,
    /// The shell that would read the command
    #[arg(long, value_enum, default_value_t)]
    shell: Dialect,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    /// Print the profile too: what the command's code could change, read and reach
    #[arg(long, conflicts_with = "batch")]
    profile: bool,
    /// For a command that asks, print the rules that the answer "always" would offer too
    #[arg(long)]
    always: bool,
    /// Judge each JSON line of standard input, and print a JSON line for each
    #[arg(long, conflicts_with = "command")]
    batch: bool,
    /// The command, as one argument
    #[arg(required_unless_present = "batch")]
    command: Option<String>,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let settings = Settings::load()?;
        let name = settings.policy_name(self.policy.as_deref())?;
        let mut site = Site::at(&self.cwd)?;
        site.dialect = self.shell;
        site.confinability = confinement::in_wrapper(&settings);
        let policy = Policy::load(&name, &site)?;
        let Some(command) = self.command else {
            let (default_cwd, cwd) = (self.cwd.clone(), self.cwd);
            return Batch { policy_name: name, with_always: self.always, default_cwd, cwd, site, policy }.run();
        };
        let request = Request::shell(&command);
        let analysis = policy.analyse(&request, &site);
        let verdict = policy.judge_analysis(&analysis, &request, &site, JudgingMode::Direct);
        let level = policy.level(&analysis, &verdict, &site);
        let evaluation = Evaluation { fingerprint: request.fingerprint(), policy, analysis, verdict };
        let call = Call::new(request, site, Caller::new(Mode::Wrapper));
        let terms = if self.profile { Terms::preview(&call, &evaluation)? } else { None };
        let profile = terms.as_ref().map(ProfileReport::new);
        let Evaluation { policy, verdict, .. } = &evaluation;
        let always = self
            .always
            .then(|| offered(Judged { policy, request: &call.request, site: &call.site, verdict }))
            .flatten();
        if self.json {
            let mut report = Report::new(&call.request, verdict, level);
            (report.profile, report.always) = (self.profile.then_some(profile), always);
            writeln!(io::stdout(), "{}", json_line(&report)?)?;
        } else {
            explain(verdict, &Masker::of(&call.request), &mut anstream::stdout())?;
            if level != Level::None || self.profile {
                writeln!(io::stdout(), "confinement: {}", level.name())?;
            }
            always.iter().try_for_each(|always| print_offers(always, &mut io::stdout()))?;
            if let Some(profile) = profile {
                profile.print(&mut io::stdout())?;
            }
            policy.workspace.notice().inspect(|notice| eprintln!("vetsh: {notice}"));
            if let Some(NextStep::Lift(id, _)) = standing_denial(&call, &evaluation).map(|denial| denial.next_step) {
                eprintln!(
                    "vetsh: whatever the policy says, this stands denied. `vetsh grants lift {}` lifts that",
                    one_line(&id)
                );
            }
        }
        Ok(ExitCode::from(match verdict.decision() {
            Decision::Allow => 0,
            Decision::Ask => 3,
            Decision::Deny => 4,
        }))
    }
}

fn offered(judged: Judged) -> Option<Always> {
    (judged.verdict.decision() == Decision::Ask).then(|| Always::offered(judged))
}

/// Each width as it is preselected, in TOML that can be pasted into a policy.
fn print_offers(always: &Always, output: &mut impl Write) -> io::Result<()> {
    if let Always::Unavailable(reason) = always {
        return writeln!(output, "always: {}", one_line(reason));
    }
    for offer in Picker::new(always, None).into_iter().flat_map(Picker::widths) {
        write!(output, "\n# {}. {}\n{}", offer.label, one_line(&offer.covers), escaped(&offer.rules))?;
    }
    Ok(())
}

fn explain(verdict: &Verdict, masker: &Masker, output: &mut impl Write) -> io::Result<()> {
    let texts: Vec<String> = verdict.parts.iter().map(|judged| label(&judged.part, masker)).collect();
    let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or_default();
    for (JudgedPart { part, ruling }, text) in verdict.parts.iter().zip(&texts) {
        let (style, rule) = (style_of(ruling.decision), one_line(&ruling.rule));
        writeln!(
            output,
            "  {style}{:5}{style:#}  {DIM}{:7}{DIM:#} {text:width$}  {DIM}{rule}{DIM:#}",
            ruling.decision,
            part.kind()
        )?;
        if let Some(reason) =
            ruling.reason.as_ref().filter(|_| ruling.decision != Decision::Allow && *ruling != verdict.ruling)
        {
            writeln!(output, "{:17}{DIM}{}{DIM:#}", "", one_line(&redact(reason)))?;
        }
    }
    let (ruling, style) = (&verdict.ruling, style_of(verdict.decision()));
    writeln!(output, "{style}{}{style:#} ({})", ruling.decision, one_line(&ruling.rule))?;
    ruling.reason.iter().try_for_each(|reason| writeln!(output, "{}", one_line(&redact(reason))))
}

fn label(part: &Part, masker: &Masker) -> String {
    let is_described = matches!(&part.action, Action::Run(invocation) if invocation.unsafe_assignment.is_none());
    let is_resolved = is_described || matches!(part.action, Action::File(_));
    let resolved = || masker.masked(part).unwrap_or_else(|| redact(&part.resolved()).into());
    let text = one_line(&if is_resolved { resolved() } else { redact(&part.typed).into() });
    shortened(&text, WIDEST_PART)
}
