//! Becoming bash, with the text that was judged.

use std::env;
use std::ffi::{CString, NulError};
use std::fs;
use std::io::{Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use nix::fcntl::{FcntlArg, fcntl};
use nix::unistd::execve;

use super::argv::{Origin, Shell};
use super::bash::Bash;
use super::{WORKSPACE, supervise};
use crate::gate::Authorization;
use crate::marker;
use crate::settings::Settings;

/// Linux takes 128 KiB in one argument, its NUL included.
const LONGEST_ARGUMENT: usize = (128 << 10) - 1;
/// Scripts name descriptors up to 9 themselves.
const FIRST_FREE_DESCRIPTOR: i32 = 10;

/// A program, ready to start.
pub struct Launch {
    pub path: CString,
    pub arguments: Vec<CString>,
    pub environment: Vec<CString>,
}

pub fn run(authorization: &Authorization, shell: &Shell, bash: &Bash, settings: &Settings) -> Result<ExitCode> {
    let launch = Launch::of(authorization, shell, bash)?;
    let ended = if settings.log.exit_status {
        supervise::run(&launch, authorization, settings)
    } else {
        // Not `Command::exec`, which resets SIGPIPE.
        execve(&launch.path, &launch.arguments, &launch.environment).map(|never| match never {}).map_err(Into::into)
    };
    ended.with_context(|| format!("cannot run {}", bash.path.display()))
}

impl Launch {
    fn of(authorization: &Authorization, shell: &Shell, bash: &Bash) -> Result<Self> {
        let call = authorization.call();
        let text = call.text().context("the call has no command")?;
        let depth = (marker::nesting() + 1).to_string();
        let mut variables = vec![(marker::MARKER, depth.as_str())];
        variables.extend(call.site.workspace.as_deref().map(|workspace| (WORKSPACE, workspace)));

        let script = shell.parameters.first().filter(|_| shell.origin == Origin::File);
        let command = match script {
            // Code that was let through could run the file without vetsh, so it gets bash's exact behaviour.
            Some(path) if call.caller.nested && Path::new(path).is_file() => None,
            // So could a sourced file, which would take the BASH_SOURCE that is set below to mean that it is the main one.
            Some(path) if text.contains("BASH_SOURCE") && authorization.sources_files() && is_unchanged(path, text) => {
                None
            }
            // `-c` leaves BASH_SOURCE empty, and the script would take the working directory for its own.
            Some(path) if text.contains("BASH_SOURCE") => {
                variables.push(("BASH_SOURCE", path));
                Some(fitted(format!("export -n BASH_SOURCE; {text}"))?)
            }
            _ => Some(fitted(text.into())?),
        };
        let source = command.as_deref().map_or(vec!["--"], |command| vec!["-c", "--", command]);
        let words = [&shell.name].into_iter().chain(&shell.options).map(String::as_str);
        let words = words.chain(source).chain(shell.parameters.iter().map(String::as_str));
        Ok(Self {
            path: CString::new(bash.path.as_os_str().as_bytes())?,
            arguments: words.map(CString::new).collect::<Result<_, _>>()?,
            environment: environment_with(&variables)?,
        })
    }
}

fn is_unchanged(script: &str, text: &str) -> bool {
    Path::new(script).is_file() && fs::read(script).is_ok_and(|now| now == text.as_bytes())
}

/// The text itself, or if no argument can hold it, a command that evaluates it from a nameless file.
fn fitted(text: String) -> Result<String> {
    if text.len() <= LONGEST_ARGUMENT {
        return Ok(text);
    }
    let mut file = tempfile::tempfile().context("cannot make a temporary file for a large script")?;
    file.write_all((text + "\0").as_bytes())?;
    file.rewind()?;
    let descriptor = fcntl(file.as_fd(), FcntlArg::F_DUPFD(FIRST_FREE_DESCRIPTOR))?;
    Ok(format!(
        r#"IFS= read -rd '' -u {descriptor} vetsh_script; exec {descriptor}<&-; eval "unset vetsh_script; $vetsh_script""#
    ))
}

fn environment_with(variables: &[(&str, &str)]) -> Result<Vec<CString>, NulError> {
    let entry = |name: &[u8], value: &[u8]| {
        let mut entry = Vec::with_capacity(name.len() + value.len() + 2);
        [name, b"=", value].iter().for_each(|piece| entry.extend_from_slice(piece));
        CString::new(entry)
    };
    let inherited = env::vars_os().filter(|(name, _)| !variables.iter().any(|(own, _)| name == own));
    let inherited = inherited.map(|(name, value)| entry(name.as_bytes(), value.as_bytes()));
    inherited.chain(variables.iter().map(|(name, value)| entry(name.as_bytes(), value.as_bytes()))).collect()
}
