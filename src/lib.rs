//! vetsh stands in for a coding agent's shell. The command line is its interface; this library exports only [`main`].
//!
//! The modules are layers: each imports only earlier ones, in the order that `docs/architecture.md` gives.

mod agents;
mod analysis;
mod approval;
mod audit;
mod base;
mod call;
mod confinement;
mod entry;
mod exec;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gate;
mod history;
mod import;
mod manage;
mod marker;
mod model;
mod policy;
mod redaction;
mod report;
mod respell;
mod sandbox;
mod settings;
mod ui;
mod undo;

use std::ffi::OsString;
use std::panic::{self, UnwindSafe};
use std::process::ExitCode;

use entry::{hook, tickets, wrapper};
use ui::cli;

/// Runs vetsh with these arguments, the first of which is its own name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    if exec::argv::is_shell_call(&arguments, cli::is_subcommand) {
        return without_panic(exec::REFUSED, || wrapper::main(&arguments));
    }
    if let Some(id) = tickets::id_in(&arguments) {
        return without_panic(exec::REFUSED, || tickets::main(id));
    }
    if let Some(arguments) = hook::arguments_of(&arguments) {
        return without_panic(agents::hook::BLOCK, || hook::main(arguments));
    }
    without_panic(1, || cli::main(arguments))
}

/// Ends a panic, which has printed its own place and message, with `status`.
fn without_panic(status: u8, run: impl FnOnce() -> ExitCode + UnwindSafe) -> ExitCode {
    panic::catch_unwind(run).unwrap_or_else(|_| {
        wrapper::refuse("vetsh: denied: an internal error, which is a bug in vetsh. Nothing was run.", status)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_ends_in_refusal() {
        assert_eq!(without_panic(exec::REFUSED, || panic!("a bug")), ExitCode::from(126));
    }
}
