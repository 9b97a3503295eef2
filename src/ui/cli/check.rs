//! `vetsh check`: the verdict on a command, part by part. It never runs anything.

use std::borrow::Cow;
use std::io::{self, BufRead, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::output::DIM;
use super::profile::ProfileReport;
use crate::approval::Always;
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

/// A line of `--batch` input.
#[derive(Deserialize)]
struct Line {
    command: Option<String>,
    /// A program and its arguments, as they would be started without a shell.
    argv: Option<Vec<String>>,
    tool: Option<String>,
    server: Option<String>,
    arguments: Option<Value>,
    cwd: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Report<'a> {
    decision: Decision,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
    fingerprint: String,
    confinement: Level,
    /// Only with `--profile`, and null for a command that runs unconfined.
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Option<ProfileReport>>,
    /// Only with `--always`, for a request that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    always: Option<Always>,
    parts: Vec<PartReport<'a>>,
}

#[derive(Serialize)]
struct PartReport<'a> {
    kind: &'static str,
    text: String,
    resolved: String,
    /// The program and each argument of a `run` part, unless a secret is among them.
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<Vec<String>>,
    span: [usize; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    recipe: Option<Value>,
    decision: Decision,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Cow<'a, str>>,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let settings = Settings::load()?;
        let name = settings.policy_name(self.policy.as_deref())?;
        let mut site = Site::at(&self.cwd)?;
        site.dialect = self.shell;
        site.confinability = confinement::in_wrapper(&settings);
        let policy = Policy::load(&name, &site)?;
        let Some(command) = self.command else { return batch(&name, self.always, (self.cwd, site, policy)) };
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
            let report = Report {
                profile: self.profile.then_some(profile),
                always,
                ..Report::new(&call.request, verdict, level)
            };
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
        }
        Ok(ExitCode::from(match verdict.decision() {
            Decision::Allow => 0,
            Decision::Ask => 3,
            Decision::Deny => 4,
        }))
    }
}

/// A line that cannot be read is denied, so that answers stay in step with questions, and the run ends in failure.
fn batch(policy_name: &str, with_always: bool, mut place: (PathBuf, Site, Policy)) -> Result<ExitCode> {
    let default_cwd = place.0.clone();
    let (mut input, mut output) = (io::BufReader::new(io::stdin()), BufWriter::new(io::stdout().lock()));
    let (mut line, mut number, mut status) = (Vec::new(), 0, ExitCode::SUCCESS);
    while input.read_until(b'\n', &mut line)? > 0 {
        number += 1;
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !text.is_empty() {
            if let Err(error) = answer(text, policy_name, with_always, &default_cwd, &mut place, &mut output) {
                let reason = redact(&format!("line {number}: {error:#}")).into_owned();
                eprintln!("vetsh: {}", one_line(&reason));
                let refusal = json!({"decision": "deny", "rule": "bad-input", "reason": reason, "fingerprint": null, "parts": []});
                output.write_all(json_line(&refusal)?.as_bytes())?;
                status = ExitCode::FAILURE;
            }
            writeln!(output)?;
        }
        // A caller that waits for each answer gets it at once.
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
    }
    Ok(status)
}

fn answer(
    line: &[u8],
    name: &str,
    with_always: bool,
    default_cwd: &Path,
    place: &mut (PathBuf, Site, Policy),
    output: &mut impl Write,
) -> Result<()> {
    let line: Line = serde_json::from_slice(line).context("not a JSON request")?;
    let argv: Option<Vec<&str>> = line.argv.as_ref().map(|argv| argv.iter().map(String::as_str).collect());
    let request = match (line.tool, line.command) {
        (None, None) if let Some(argv @ [_, ..]) = argv.as_deref() => Request::shell(&Request::quoted(argv)),
        _ if argv.is_some() => bail!("`argv` must name a program, and cannot go with `command` or `tool`"),
        (Some(tool), None) => {
            Request { tool, server: line.server, arguments: line.arguments.unwrap_or_else(|| json!({})) }
        }
        (None, Some(command)) if line.server.is_none() => Request::shell(&command),
        (Some(tool), Some(command)) => Request {
            tool,
            server: line.server,
            arguments: line.arguments.unwrap_or_else(|| json!({"command": command})),
        },
        (None, _) => bail!("expected `command`, `argv`, or `tool` and `arguments`"),
    };
    let cwd = line.cwd.as_deref().unwrap_or(default_cwd);
    if cwd != place.0 {
        let mut site = Site::at(cwd)?;
        site.confinability = place.1.confinability;
        site.dialect = place.1.dialect;
        *place = (cwd.into(), site.clone(), Policy::load(name, &site)?);
    }
    let (_, site, policy) = &*place;
    let analysis = match &argv {
        Some(argv) => policy.analyse_argv(argv, site),
        None => policy.analyse(&request, site),
    };
    let verdict = policy.judge_analysis(&analysis, &request, site, JudgingMode::Direct);
    let level = policy.level(&analysis, &verdict, site);
    let always = with_always.then(|| offered(Judged { policy, request: &request, site, verdict: &verdict })).flatten();
    Ok(output.write_all(json_line(&Report { always, ..Report::new(&request, &verdict, level) })?.as_bytes())?)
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

impl<'a> Report<'a> {
    pub fn new(request: &Request, verdict: &'a Verdict, confinement: Level) -> Self {
        let masker = Masker::of(request);
        let part = |JudgedPart { part, ruling }: &'a JudgedPart| {
            let masked = masker.masked(part);
            PartReport {
                kind: part.kind(),
                text: redact(&part.typed).into(),
                words: words_of(part).filter(|_| masked.is_none()),
                resolved: resolved(part, masked),
                span: [part.span.start, part.span.end],
                recipe: part.recipe.as_ref().map(|line| {
                    json!({"task": redact(&line.task), "file": redact(&line.file), "line": line.line, "text": redact(&line.text)})
                }),
                decision: ruling.decision,
                rule: &ruling.rule,
                reason: ruling.reason.as_deref().map(redact),
            }
        };
        Self {
            decision: verdict.decision(),
            rule: &verdict.ruling.rule,
            reason: verdict.ruling.reason.as_deref().map(redact),
            fingerprint: request.fingerprint(),
            confinement,
            profile: None,
            always: None,
            parts: verdict.parts.iter().map(part).collect(),
        }
    }
}

/// Without its quotes, a secret with a space in it would be masked only up to there.
fn resolved(part: &Part, masked: Option<String>) -> String {
    masked.unwrap_or_else(|| redact(&part.resolved()).into())
}

fn words_of(part: &Part) -> Option<Vec<String>> {
    let Action::Run(invocation) = &part.action else { return None };
    Some(invocation.words.iter().map(|text| text.shown()).collect())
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
    let text = one_line(&if is_resolved { resolved(part, masker.masked(part)) } else { redact(&part.typed).into() });
    shortened(&text, WIDEST_PART)
}
