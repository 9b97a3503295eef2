//! The subcommands.

mod browsers;
mod check;
mod doctor;
mod fuzz;
mod grants;
mod import;
mod log;
mod manual;
mod notify;
mod output;
mod pending;
mod policy;
mod profile;
mod replay;
mod report;
mod rule;
mod setup;
mod suggest;
mod test;
mod tools;
mod undo;
mod watch;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::base::display::escaped;
use crate::redaction::redact;

/// A shell for coding agents that judges every part of a command before it runs.
#[derive(Parser)]
#[command(name = "vetsh", version)]
#[command(
    override_usage = "vetsh <COMMAND>\n       vetsh [BASH OPTIONS] -c <TEXT>    Judge a command, then run it in bash"
)]
#[command(
    after_help = "Examples:\n  vetsh check 'git status && git push --force'\n  vetsh setup claude\n  vetsh watch"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Test(test::Test),
    Policy(policy::Policies),
    Rule(Box<rule::Rules>),
    Fuzz(fuzz::Fuzz),
    /// Answer agents' requests as they come
    #[command(after_help = "Example:\n  vetsh watch")]
    Watch(watch::Watch),
    /// List the requests that nobody has answered
    #[command(after_help = "Example:\n  vetsh pending")]
    Pending(pending::Pending),
    /// Show a pending request and answer it, for the agent's retry
    #[command(after_help = "Example:\n  vetsh approve 3f2a91c07d")]
    Approve(pending::Approve),
    /// Deny a pending request
    #[command(after_help = "Example:\n  vetsh deny 3f2a91c07d")]
    Deny(pending::Deny),
    /// List stored approvals and denials, or take them back
    #[command(after_help = "Examples:\n  vetsh grants\n  vetsh grants revoke --all")]
    Grants(grants::Grants),
    Browsers(browsers::Browsers),
    Notify(notify::Notify),
    Report(report::Reporting),
    Undo(undo::Undo),
    /// Read or check the audit trail
    #[command(after_help = "Example:\n  vetsh log --follow")]
    Log(Box<log::Log>),
    Suggest(suggest::Suggest),
    Replay(replay::Replay),
    #[command(after_help = "Example:\n  vetsh tools github")]
    Tools(tools::Tools),
    /// Attach a coding agent to vetsh, or list the agents that are installed
    #[command(after_help = "Example:\n  vetsh setup claude --dry-run")]
    Setup(setup::Setup),
    /// Prove that each attached agent comes through vetsh
    #[command(after_help = "Example:\n  vetsh doctor")]
    Doctor,
    /// Answer an agent's pre-tool hook: its JSON on standard input, the reply on standard output
    #[command(after_help = "Example:\n  vetsh hook claude < event.json")]
    Hook {
        /// claude, codex, gemini, opencode, pi, copilot, cursor, vscode, qwen, kimi or droid
        agent: OsString,
        /// How long the agent waits for the hook, which refuses before then [default: the agent's own]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => check.run(),
            Self::Test(test) => test.run(),
            Self::Policy(policies) => policies.run(),
            Self::Rule(rules) => rules.run(),
            Self::Completions(completions) => completions.run(),
            Self::Man(man) => man.run(),
            Self::Fuzz(fuzz) => fuzz.run(),
            Self::Watch(watch) => watch.run(),
            Self::Pending(pending) => pending.run(),
            Self::Approve(approve) => approve.run(),
            Self::Deny(deny) => deny.run(),
            Self::Grants(grants) => grants.run(),
            Self::Browsers(browsers) => browsers.run(),
            Self::Notify(notify) => notify.run(),
            Self::Report(report) => report.run(),
            Self::Undo(undo) => undo.run(),
            Self::Log(log) => log.run(),
            Self::Suggest(suggest) => suggest.run(),
            Self::Replay(replay) => replay.run(),
            Self::Tools(tools) => tools.run(),
            Self::Setup(setup) => setup.run(),
            Self::Doctor => doctor::run(),
            // It is listed here for the help. A hook's call is answered before this parser is built.
            Self::Hook { .. } => anyhow::bail!("usage: vetsh hook AGENT [--timeout SECONDS]"),
        }
    }
}

pub fn is_subcommand(word: &OsStr) -> bool {
    word.to_str().is_some_and(|word| word == "help" || Command::has_subcommand(word))
}

pub fn main(arguments: Vec<OsString>) -> ExitCode {
    Cli::try_parse_from(arguments).map_or_else(|usage| usage.exit(), |cli| cli.command.run()).unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("vetsh: {}", escaped(&redact(&format!("{error:#}"))));
        }
        ExitCode::FAILURE
    })
}
