//! Starting bash. Every authorized command starts in [`BashProcess::exec`].

use std::convert::Infallible;
use std::env;
use std::ffi::{CString, NulError, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::{Context, Result};
use nix::unistd::execve;

use super::argv::BashJob;
use super::bash::Bash;
use super::handover::Handover;
use super::{WORKSPACE, parent};
use crate::gate::Authorization;
use crate::settings::Settings;
use crate::{audit, marker, sandbox};

/// The arguments of `execve`. They are made before any fork, so that the child has little to do.
struct BashProcess {
    path: CString,
    arguments: Vec<CString>,
    environment: Vec<CString>,
}

/// Runs the authorized text on its terms. This process becomes bash, unless it must stay to stand in for a confined one
/// or to log the exit status. An error means that nothing was run.
pub fn run(authorization: &Authorization, job: &BashJob, bash: &Bash, settings: &Settings) -> Result<ExitCode> {
    let process = BashProcess::prepare(authorization, job, bash)?;
    let site = &authorization.call().site;
    sandbox::mark_as_own(site.workspace.as_deref().unwrap_or(&site.home));
    let start_bash = || match authorization.terms() {
        Some(terms) => sandbox::restrict(&terms.profile).and_then(|()| process.exec()),
        None => process.exec(),
    };
    let ending = match authorization.terms() {
        Some(terms) if sandbox::support().supervisor => {
            sandbox::supervise(&terms.profile, || authorization.referee(terms, settings), || process.exec())?
        }
        _ if settings.log.exit_status => parent::run(start_bash)?,
        _ => match start_bash()? {},
    };
    if settings.log.exit_status {
        // The command has run, so its status matters more than a log that has become unwritable.
        let _ = audit::append(&settings.log, &[authorization.result(ending.status())]);
    }
    Ok(ending.repeat())
}

impl BashProcess {
    fn prepare(authorization: &Authorization, job: &BashJob, bash: &Bash) -> Result<Self> {
        let call = authorization.call();
        let text = call.text().context("the call has no command")?;
        let Handover { operands, mut variables } = Handover::of(text, job, bash)?;

        variables.push((marker::MARKER, (marker::nesting() + 1).to_string().into()));
        if let Some(workspace) = &call.site.workspace {
            variables.push((WORKSPACE, workspace.into()));
        }
        let of_confinement = authorization.terms().into_iter().flat_map(|terms| &terms.variables);
        variables.extend(of_confinement.map(|(name, value)| (*name, value.into())));
        let arguments = [&job.name].into_iter().chain(&job.options).chain(&operands);
        Ok(Self {
            path: CString::new(bash.path.as_os_str().as_bytes())?,
            arguments: arguments.map(|word| CString::new(word.as_str())).collect::<Result<_, _>>()?,
            environment: environment_with(&variables)?,
        })
    }

    /// Replaces this process with bash. The standard library's `exec` is of no use here, since it resets SIGPIPE.
    fn exec(&self) -> Result<Infallible> {
        execve(&self.path, &self.arguments, &self.environment)
            .with_context(|| format!("cannot run {}", self.path.to_string_lossy()))
    }
}

/// This process's environment, with `variables` added or replaced.
fn environment_with(variables: &[(&str, OsString)]) -> Result<Vec<CString>, NulError> {
    let entry = |name: &OsStr, value: &OsStr| {
        // There is room for the `=` and the NUL, so that each variable costs one allocation.
        let mut entry = Vec::with_capacity(name.len() + value.len() + 2);
        entry.extend_from_slice(name.as_bytes());
        entry.push(b'=');
        entry.extend_from_slice(value.as_bytes());
        CString::new(entry)
    };
    let mut environment = Vec::new();
    for (name, value) in env::vars_os() {
        if !variables.iter().any(|(replaced, _)| name == *replaced) {
            environment.push(entry(&name, &value)?);
        }
    }
    for (name, value) in variables {
        environment.push(entry(name.as_ref(), value)?);
    }
    Ok(environment)
}
