//! `vetsh replay`: what a policy makes of past requests. It never runs anything.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::output::{BOLD, DIM, counted};
use crate::base::display::{json_line, one_line};
use crate::history::replay::{Causes, Tally, masked};
use crate::history::{Input, Past, PastJudge};
use crate::model::decision::Decision;
use crate::policy::Verdict;
use crate::settings::Settings;
use crate::ui::style_of;

/// Try a policy on the log, or on your Claude Code and Codex history, without running anything
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vetsh replay claude\n  vetsh replay --policy restrictive")]
pub struct Replay {
    /// The policy's name or path, in place of the active one
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    /// The most causes to list under each heading; 0 lists all
    #[arg(short = 'n', value_name = "COUNT", default_value_t = 10)]
    count: usize,
    /// Print a JSON line for each request
    #[arg(long)]
    json: bool,
    /// `claude` or `codex` for that agent's transcripts, or a transcript, a log or a folder of them [default: the log]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
}

impl Replay {
    pub fn run(self) -> Result<ExitCode> {
        let settings = Settings::load()?;
        let (name, active) = (settings.policy_name(self.policy.as_deref())?, settings.policy_name(None)?);
        let (mut judge, input) = (PastJudge::new(&name)?, Input::new(&self.sources)?);
        // A transcript holds no verdicts, so those of the active policy stand in.
        let mut baseline = (name != active && !self.sources.is_empty()).then(|| PastJudge::new(&active)).transpose()?;
        let (mut tally, mut lines) = (Tally::default(), BufWriter::new(io::stdout()));
        let skipped = input.read(!(self.json && io::stdout().is_terminal()), |past| {
            let verdict = judge.verdict(&past)?;
            let before = match (past.logged, &mut baseline) {
                (None, Some(baseline)) => Some(baseline.verdict(&past)?.decision()),
                (logged, _) => logged.map(|logged| logged.verdict),
            };
            tally.add(&past, before, &verdict);
            if self.json { Ok(writeln!(lines, "{}", json_line(&line(&past, before, &verdict))?)?) } else { Ok(()) }
        })?;
        lines.flush()?;
        skipped.notice().iter().for_each(|notice| eprintln!("vetsh: {notice}"));
        ensure!(tally.total() > 0 || skipped.count == 0, "found no request that vetsh can read");
        if !self.json {
            let baseline = if baseline.is_some() { format!("`{}`", one_line(&active)) } else { "the log".into() };
            self.report(&tally, &one_line(&name), &baseline, &mut anstream::stdout())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn report(&self, tally: &Tally, policy: &str, baseline: &str, output: &mut impl Write) -> io::Result<()> {
        let total = tally.total();
        if total == 0 && self.sources.is_empty() {
            return writeln!(
                output,
                "The log is empty. `vetsh replay claude` or `vetsh replay codex` reads that agent's history."
            );
        }
        writeln!(output, "{BOLD}{} under `{policy}`{BOLD:#}; nothing was run.", counted(total, "request"))?;
        let meanings =
            [(Decision::Allow, "pass silently"), (Decision::Ask, "wait for you"), (Decision::Deny, "be refused")];
        for (decision, meaning) in meanings.into_iter().filter(|_| total > 0) {
            let (style, count) = (style_of(decision), tally.verdicts.get(&decision).copied().unwrap_or_default());
            let share = 100.0 * count as f64 / total as f64;
            writeln!(output, "  {style}{decision:5}{style:#} {count:7} {share:5.1}%  would {meaning}")?;
        }
        if tally.compared > 0 {
            let changed = counted(tally.changes.values().map(Causes::count).sum(), "verdict");
            writeln!(output, "Compared with {baseline}, {changed} would change.")?;
        }
        if tally.masked > 0 {
            writeln!(output, "{} had secrets, and went by the log's masked text.", counted(tally.masked, "request"))?;
        }
        for ((before, now), causes) in &tally.changes {
            self.section(&format!("{before} → {now}"), *now, causes, output)?;
        }
        for (decision, causes) in tally.objections.iter().rev() {
            let title = if *decision == Decision::Deny { "Would have refused" } else { "Would have asked" };
            self.section(title, *decision, causes, output)?;
        }
        Ok(())
    }

    fn section(&self, title: &str, decision: Decision, causes: &Causes, output: &mut impl Write) -> io::Result<()> {
        let (style, ranked) = (style_of(decision), causes.ranked());
        let shown = if self.count == 0 { ranked.len() } else { self.count.min(ranked.len()) };
        writeln!(output, "\n{style}{title}{style:#}: {}", causes.count())?;
        for (name, cause) in ranked.iter().take(shown) {
            writeln!(output, "{:7}  {BOLD}{}{BOLD:#}", cause.count, one_line(name))?;
            cause.reason.iter().try_for_each(|reason| writeln!(output, "{:9}{DIM}{}{DIM:#}", "", one_line(reason)))?;
            cause.examples.iter().try_for_each(|example| writeln!(output, "{:11}{example}", ""))?;
        }
        match ranked.len() - shown {
            0 => Ok(()),
            more => writeln!(output, "{:9}{DIM}and {}; -n 0 lists all{DIM:#}", "", counted(more, "more cause")),
        }
    }
}

fn line(past: &Past, before: Option<Decision>, verdict: &Verdict) -> serde_json::Value {
    let (request, cwd) = (masked(&past.request), past.place.cwd.to_string_lossy());
    json!({
        "decision": verdict.decision(), "before": before, "rule": verdict.ruling.rule, "cwd": cwd,
        "tool": request.tool, "server": request.server, "arguments": request.arguments,
    })
}
