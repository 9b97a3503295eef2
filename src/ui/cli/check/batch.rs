//! `vetsh check --batch`: a verdict for each JSON line of standard input.

use std::io::{self, BufRead, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::json::Report;
use super::offered;
use crate::base::display::{json_line, one_line};
use crate::manage::propose::Judged;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{JudgingMode, Policy};
use crate::redaction::redact;

pub struct Batch {
    pub policy_name: String,
    pub with_always: bool,
    /// For the lines that name none.
    pub default_cwd: PathBuf,
    /// The directory of the latest line. `site` and `policy` are kept until a line names another.
    pub cwd: PathBuf,
    pub site: Site,
    pub policy: Policy,
}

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

impl Batch {
    /// A line that cannot be read is denied, so that answers stay in step with questions, and the run ends in failure.
    pub fn run(mut self) -> Result<ExitCode> {
        let (mut input, mut output) = (io::BufReader::new(io::stdin()), BufWriter::new(io::stdout().lock()));
        let (mut line, mut number, mut status) = (Vec::new(), 0, ExitCode::SUCCESS);
        while input.read_until(b'\n', &mut line)? > 0 {
            number += 1;
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                let answer = self.answer(text).or_else(|error| {
                    status = ExitCode::FAILURE;
                    let reason = redact(&format!("line {number}: {error:#}")).into_owned();
                    eprintln!("vetsh: {}", one_line(&reason));
                    json_line(&json!({"decision": "deny", "rule": "bad-input", "reason": reason, "fingerprint": null, "parts": []}))
                })?;
                writeln!(output, "{answer}")?;
            }
            // A caller that waits for each answer gets it at once.
            if input.buffer().is_empty() {
                output.flush()?;
            }
            line.clear();
        }
        Ok(status)
    }

    fn answer(&mut self, line: &[u8]) -> Result<String> {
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
        let cwd = line.cwd.as_ref().unwrap_or(&self.default_cwd);
        if *cwd != self.cwd {
            let mut site = Site::at(cwd)?;
            (site.confinability, site.dialect) = (self.site.confinability, self.site.dialect);
            self.policy = Policy::load(&self.policy_name, &site)?;
            (self.cwd, self.site) = (cwd.clone(), site);
        }
        let Self { site, policy, with_always, .. } = &*self;
        let analysis = match &argv {
            Some(argv) => policy.analyse_argv(argv, site),
            None => policy.analyse(&request, site),
        };
        let verdict = policy.judge_analysis(&analysis, &request, site, JudgingMode::Direct);
        let level = policy.level(&analysis, &verdict, site);
        let always =
            with_always.then(|| offered(Judged { policy, request: &request, site, verdict: &verdict })).flatten();
        let mut report = Report::new(&request, &verdict, level);
        report.always = always;
        Ok(json_line(&report)?)
    }
}
