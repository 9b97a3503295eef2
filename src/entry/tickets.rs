//! A command on its way from the hook to the wrapper, which is the agent's shell or is started by a ticket line.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::wrapper;
use crate::agents::envelope;
use crate::agents::route::{self, Route, TICKET_WORDS};
use crate::audit::Mode;
use crate::call::{Call, Caller};
use crate::exec::argv::{BashJob, TextOrigin};
use crate::exec::bash::Bash;
use crate::gate::{self, Handoff, Ticket};
use crate::model::request::Request;
use crate::model::site::Site;
use crate::settings::Settings;
use crate::{marker, sandbox};

/// A model may see a ticket line in its history and copy it into its next command. This takes that line off and voids
/// its ticket. It returns the rest of the command if there was such a line.
pub(super) fn take_off_line(route: &Route, request: &mut Request) -> Option<String> {
    let (id, command) = route::without_line(request.command().filter(|_| matches!(route, Route::Line { .. }))?)?;
    Ticket::spend(id);
    let command = command.to_owned();
    *request = Request::shell(&command);
    Some(command)
}

/// What the hook puts in a ticket. `None` if the command will not reach a wrapper that takes tickets.
pub(super) fn handoff(route: Route, request: &Request, site: &Site, start: &Path) -> Result<Option<Handoff>> {
    let (id, command, holder, strength) = match (route, request.command()) {
        (Route::Direct, _) | (Route::Line { .. }, None) => return Ok(None),
        (Route::Unannounced { holder }, _) => return Ticket::revoke_unanswered(&holder).map(|()| None),
        _ if is_nested() => return Ok(None),
        (Route::Shell { holder, command, strength }, _) => {
            (Ticket::id_for(&holder, &site.cwd, &command), command, Some(holder), strength)
        }
        (Route::Line { strength }, Some(command)) => (Ticket::random_id()?, command.into(), None, strength),
    };
    Ok(Some(Handoff { id, command, start: std::path::absolute(start)?, holder, strength }))
}

/// The id, if these are the arguments of a ticket line.
pub fn id_in(arguments: &[OsString]) -> Option<&OsStr> {
    let [_, words @ .., id] = arguments else { return None };
    (words == TICKET_WORDS).then_some(id)
}

/// `vetsh hook --ticket ID`: runs the ticket's command.
pub fn main(id: &OsStr) -> ExitCode {
    run(&id.to_string_lossy()).unwrap_or_else(|error| wrapper::turn_away(&[], &error))
}

fn run(id: &str) -> Result<ExitCode> {
    let settings = Settings::load()?;
    let bash = Bash::find(&settings)?;
    ensure!(!is_nested(), "a ticket is for the agent's own shell, and not for a command that it runs");
    let ticket = Ticket::spend(id)
        .context("this ticket is spent or out of reach. Send the command again, without the ticket line")?;
    let job = BashJob {
        name: "bash".into(),
        options: Vec::new(),
        origin: TextOrigin::Argument,
        text: ticket.command.clone(),
        parameters: Vec::new(),
    };
    let call = call_for(&ticket, &env::current_dir().context("cannot find the working directory")?)?;
    Ok(wrapper::carry_out(gate::redeem(ticket, call, &settings), &job, &bash, &settings))
}

/// Spends the ticket that the hook has left for this call of the agent's shell, if there is one.
pub(super) fn spend_for_shell(job: &BashJob) -> Result<Option<(Ticket, Call)>> {
    let Some(holder) = envelope::holder().filter(|_| !is_nested() && job.parameters.is_empty()) else {
        return Ok(None);
    };
    Ticket::note_holder(&holder);
    let (Some(command), Ok(cwd)) = (envelope::command_for_ticket(&job.text), env::current_dir()) else {
        return Ok(None);
    };
    let Some(ticket) = Ticket::spend(&Ticket::id_for(&holder, &cwd.to_string_lossy(), &command)) else {
        return Ok(None);
    };
    let call = Call { envelope: Some(job.text.clone()), ..call_for(&ticket, &cwd)? };
    Ok(Some((ticket, call)))
}

/// Inside the agent's own sandbox no ticket can be spent and nothing logged. The hook has judged the command, and the
/// sandbox holds it, so bash runs it as if vetsh were not the shell.
pub(super) fn stand_aside(arguments: &[OsString], bash: &Bash) -> Result<ExitCode> {
    // The hook does not see a sandbox that the agent's command line turns on.
    let command = arguments.last().and_then(|text| envelope::command_for_ticket(text.to_str()?));
    ensure!(
        !command.is_some_and(|command| Ticket::awaits_confinement(&command)),
        "this was allowed only because vetsh would confine it, which it cannot do inside the agent's own sandbox. \
         Save the code as a file of the project, and run that"
    );
    bash.take_over(arguments.get(1..).unwrap_or_default())
}

fn call_for(ticket: &Ticket, cwd: &Path) -> Result<Call> {
    let caller = Caller { agent: ticket.agent.clone(), session: ticket.session.clone(), ..Caller::new(Mode::Wrapper) };
    Ok(Call::new(Request::shell(&ticket.command), Site::new(cwd, &ticket.start)?, caller))
}

/// An agent that was started by a command which vetsh let through is under the terms of that command.
fn is_nested() -> bool {
    marker::nesting() > 0 || sandbox::is_confined()
}
