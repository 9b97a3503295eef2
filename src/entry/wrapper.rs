//! Standing in for bash.

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::tickets;
use crate::agents::{self, envelope};
use crate::audit::Mode;
use crate::base::folders;
use crate::call::{Call, Caller};
use crate::exec::argv::{self, BashCall, BashJob};
use crate::exec::bash::Bash;
use crate::exec::{self, REFUSED, WORKSPACE};
use crate::gate::{self, GateResult};
use crate::marker;
use crate::model::request::Request;
use crate::sandbox;
use crate::settings::Settings;

pub fn main(arguments: &[OsString]) -> ExitCode {
    run(arguments).unwrap_or_else(|error| turn_away(arguments, &error))
}

pub(super) fn turn_away(arguments: &[OsString], error: &anyhow::Error) -> ExitCode {
    let words = Vec::from_iter(arguments.iter().skip(1).map(|word| word.to_string_lossy()));
    refuse(&gate::turn_away(caller(), json!({ "argv": words }), error), argv::status_of(error))
}

/// Reads the call, has the gate judge, authorize and record it, and runs what the gate authorized.
/// An error means that the call did not reach the gate.
fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut settings = Settings::load()?;
    settings.log.is_out_of_reach = marker::nesting() > 0 && sandbox::is_confined();
    let bash = Bash::find(&settings)?;
    if agents::is_sandboxed_beside_hook() {
        return tickets::stand_aside(arguments, &bash);
    }
    let job = match BashCall::read(arguments)? {
        BashCall::About(option) => return bash.describe_itself(option),
        BashCall::Run(job) => job,
    };
    let result = match tickets::spend_for_shell(&job)? {
        Some((ticket, call)) => gate::redeem(ticket, call, &settings),
        None => gate::pass(call_of(&job)?, &settings),
    };
    Ok(carry_out(result, &job, &bash, &settings))
}

pub(super) fn carry_out(result: GateResult, job: &BashJob, bash: &Bash, settings: &Settings) -> ExitCode {
    let authorization = match result {
        GateResult::Authorized(authorization) => authorization,
        GateResult::Refused(message) | GateResult::Delegated(message) => return refuse(&message, REFUSED),
    };
    exec::run(&authorization, job, bash, settings).unwrap_or_else(|error| refuse(&gate::failure(&error), REFUSED))
}

fn call_of(job: &BashJob) -> Result<Call> {
    let cwd = match env::current_dir() {
        Ok(cwd) => Some(cwd),
        // The directory was deleted. The command may well leave it, as `cd /project && make` does.
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error).context("cannot find the working directory"),
    };
    let request = Request::shell_with_args(&job.text, &job.parameters);
    envelope::open(request, cwd.as_deref(), folders::absolute(WORKSPACE).as_deref(), caller())
}

fn caller() -> Caller {
    let session = env::var("VETSH_SESSION").ok().filter(|session| !session.is_empty());
    Caller { session, nested: marker::nesting() > 0, ..Caller::new(Mode::Wrapper) }
}

pub fn refuse(message: &str, status: u8) -> ExitCode {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
    ExitCode::from(status)
}
