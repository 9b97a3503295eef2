//! Standing in for bash.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use crate::agents::envelope;
use crate::audit::Mode;
use crate::base::folders;
use crate::call::{Call, Caller};
use crate::exec::argv::{self, Invocation, Shell};
use crate::exec::bash::Bash;
use crate::exec::{self, REFUSED, WORKSPACE};
use crate::gate::{self, GateResult};
use crate::marker;
use crate::model::request::Request;
use crate::settings::Settings;

pub fn main(arguments: &[OsString]) -> ExitCode {
    run(arguments).unwrap_or_else(|error| {
        let words = Vec::from_iter(arguments.iter().skip(1).map(|word| word.to_string_lossy()));
        refuse(&gate::turn_away(caller(), json!({ "argv": words }), &error), argv::status_of(&error))
    })
}

/// Read, judge, authorize, record, exec. `gate::pass` does the middle three, and `exec::run` takes only what it gives.
/// An error means that the call did not reach the gate.
fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let settings = Settings::load()?;
    let bash = Bash::find(&settings)?;
    let shell = match Invocation::read(arguments)? {
        Invocation::About(option) => return bash.describe_itself(option),
        Invocation::Run(shell) => shell,
    };
    let call = call_of(&shell)?;
    Ok(match gate::pass(call, &settings) {
        GateResult::Authorized(authorization) => exec::run(&authorization, &shell, &bash, &settings)
            .unwrap_or_else(|error| refuse(&gate::failure(&error), REFUSED)),
        GateResult::Refused(message) | GateResult::Delegated(message) => refuse(&message, REFUSED),
    })
}

fn call_of(shell: &Shell) -> Result<Call> {
    let cwd = env::current_dir().context("cannot find the working directory")?;
    let request = Request::shell_with_args(&shell.text, &shell.parameters);
    envelope::open(request, &cwd, folders::absolute(WORKSPACE).as_deref(), caller())
}

fn caller() -> Caller {
    let session = env::var("VETSH_SESSION").ok().filter(|session| !session.is_empty());
    Caller { session, nested: marker::nesting() > 0, ..Caller::new(Mode::Wrapper) }
}

pub fn refuse(message: &str, status: u8) -> ExitCode {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
    ExitCode::from(status)
}
