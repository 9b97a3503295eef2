//! Knowing a command that vetsh let through, by its environment.

use std::env;

use anyhow::{Result, ensure};

use crate::audit::{Event, Line, Lines, Mode, ToolRequest};
use crate::model::word_lists::agent_variables::{MARKER_VARIABLES, SESSION_VARIABLES};
use crate::settings::{Additions, extended, extended_pairs};

/// Its value counts the shells that vetsh has started on the way here.
pub const MARKER: &str = "VETSH_ACTIVE";

/// How many commands that vetsh let through this process runs under.
pub fn nesting() -> u32 {
    env::var(MARKER).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0)
}

/// Fails under a command that vetsh let through. Whatever approves a request or loosens a policy calls this first,
/// with its own name, such as `vetsh rule add`.
pub fn refuse_under_agent(action: &str) -> Result<()> {
    ensure!(
        env::var_os(MARKER).is_none() && !came_through_hook(),
        "denied: `{action}` is for the user, and cannot run under a command that vetsh let through. \
         Ask the user to run it in their own terminal."
    );
    Ok(())
}

/// A hook cannot mark what it lets through, but agents set variables of their own for their commands. This tells
/// whether the session or agent that those name is in the log, as a caller of the hook.
fn came_through_hook() -> bool {
    let added = &Additions::current().agents;
    let session_variables = extended(SESSION_VARIABLES, &added.session_variables);
    let sessions = Vec::from_iter(session_variables.filter_map(|name| env::var(name).ok()));
    let is_set = |(name, agent): (&str, &str)| env::var_os(name).map(|_| agent.to_owned());
    let agents = Vec::from_iter(extended_pairs(MARKER_VARIABLES, &added.marker_variables).filter_map(is_set));
    let is_own = |ToolRequest { mode, session, agent, .. }| {
        mode == Mode::Hook
            && (session.is_some_and(|id| sessions.contains(&id)) || agent.is_some_and(|name| agents.contains(&name)))
    };
    // Only lines that hold one of the names are parsed, since parsing a full log would take seconds.
    let mentions = |line: &Line| {
        str::from_utf8(&line.bytes).is_ok_and(|text| sessions.iter().chain(&agents).any(|name| text.contains(name)))
    };
    let request = |line: Line| match line.record().ok()??.event {
        Event::ToolRequest(request) => Some(request),
        _ => None,
    };
    let is_marked = !sessions.is_empty() || !agents.is_empty();
    is_marked
        && Lines::open().is_ok_and(|lines| lines.map_while(Result::ok).filter(mentions).filter_map(request).any(is_own))
}
