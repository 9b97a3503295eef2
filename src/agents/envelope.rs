//! What an agent gives its shell: the model's command in a script of the agent's own, or such a script alone.

use std::ops::Range;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::hook::MARGIN_SECONDS;
use super::route::is_beside_hook;
use super::{Agent, aider, claude, gemini, opencode, pi, process};
use crate::analysis::syntax::{self, Chain, Command, Form, List, Pipeline, WrittenWord};
use crate::audit::HOUSEKEEPING;
use crate::base::folders;
use crate::base::hash::sha256;
use crate::call::{Call, Caller};
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{JudgingMode, Policy};

/// An agent inherits the variables of one that started it. Those whose model writes the whole text come first, so that
/// such text is never taken for another agent's envelope.
static BY_PRECEDENCE: [&Agent; 5] = [&aider::AGENT, &opencode::AGENT, &pi::AGENT, &gemini::AGENT, &claude::AGENT];

#[derive(Default)]
pub struct Session {
    pub id: Option<String>,
    /// Where the agent started, if it runs commands elsewhere too.
    pub start: Option<PathBuf>,
    /// How many seconds the agent waits for a command.
    pub timeout: Option<u32>,
}

pub enum Contents {
    /// The model's command, and the bytes of the envelope that stand for it.
    Command { text: String, span: Range<usize> },
    /// What the script is for.
    Housekeeping(&'static str),
}

/// Works out which agent made a shell call, and takes off its envelope. A `start` or a session that is already known
/// stays. Text that is not certainly an envelope is left whole.
pub fn open(request: Request, cwd: Option<&Path>, start: Option<&Path>, mut caller: Caller) -> Result<Call> {
    let found = BY_PRECEDENCE.iter().find_map(|agent| Some((agent.name, agent.shell?, agent.shell?.session()?)));
    let Some((name, shell, session)) = found else {
        return Ok(Call::new(request, site_of(cwd, start)?, caller));
    };
    let waits = |timeout: u32| Instant::now() + Duration::from_secs(timeout.saturating_sub(MARGIN_SECONDS).into());
    caller.agent = Some(name.into());
    caller.session = caller.session.or(session.id);
    caller.deadline = session.timeout.map(waits);
    let site = site_of(cwd, start.or(session.start.as_deref()))?;

    let is_outermost = !caller.nested && request.args().is_empty();
    let contents = request.command().filter(|_| is_outermost).and_then(|text| shell.open(text));
    let call = Call::new(request, site, caller);
    match contents {
        Some(contents) => Ok(unwrapped(call, name, contents)),
        None => Ok(call),
    }
}

/// The process that started this shell, if that is an agent which has its shell beside its hook.
pub fn holder() -> Option<String> {
    let shell = folders::absolute(claude::AGENT.shell?.variable()?)?;
    is_beside_hook(&shell).then(|| process::identity(parent_id()))?
}

/// The model's command in the envelope of such an agent. The rest is not judged, as it is not under a hook alone.
pub fn command_for_ticket(text: &str) -> Option<String> {
    match claude::AGENT.shell?.open(text)? {
        Contents::Command { text, .. } => Some(text),
        Contents::Housekeeping(_) => None,
    }
}

/// `cwd` is `None` when the working directory has been deleted. `$PWD` then tells where it was, which finds the workspace.
fn site_of(cwd: Option<&Path>, start: Option<&Path>) -> Result<Site> {
    if let Some(cwd) = cwd {
        return Site::new(cwd, start.unwrap_or(cwd));
    }
    let former = folders::absolute("PWD").unwrap_or_else(|| "/".into());
    let mut site = Site::new(&former, start.unwrap_or(&former))?;
    site.cwd_is_unknown = true;
    Ok(site)
}

/// All that is not the model's command must be allowed by the agent's own rules.
fn unwrapped(whole: Call, agent: &str, contents: Contents) -> Call {
    let envelope = whole.text().unwrap_or_default().to_owned();
    let mut surroundings = envelope.clone();
    if let Contents::Command { span, .. } = &contents {
        surroundings.replace_range(span.clone(), ":");
    }
    let (policy, surroundings) = (Policy::housekeeping(agent), Request::shell(&surroundings));
    let analysis = policy.analyse(&surroundings, &whole.site);
    let verdict = policy.judge_analysis(&analysis, &surroundings, &whole.site, JudgingMode::Direct);
    if verdict.decision() != Decision::Allow {
        return whole;
    }
    let (request, housekeeping) = match contents {
        Contents::Command { text, .. } => (Request::shell(&text), None),
        Contents::Housekeeping(purpose) => {
            let arguments = json!({ "purpose": purpose, "sha256": sha256(&envelope) });
            (Request { arguments, server: None, tool: HOUSEKEEPING.into() }, Some((analysis, verdict)))
        }
    };
    Call { request, envelope: Some(envelope), housekeeping, ..whole }
}

/// The tree of text that the parser has no doubt about.
pub(super) fn certain_tree(text: &str) -> Option<List> {
    let parsed = syntax::parse(text);
    parsed.doubt.is_none().then_some(parsed.tree)
}

/// The command of a chain that has just one, in the foreground.
pub(super) fn sole_command(chain: &Chain) -> Option<&Command> {
    unpiped(&chain.first).filter(|_| chain.rest.is_empty() && !chain.background)
}

pub(super) fn unpiped(pipeline: &Pipeline) -> Option<&Command> {
    match pipeline.commands.as_slice() {
        [command] if !pipeline.negated => Some(command),
        _ => None,
    }
}

/// The arguments of a simple command, if it is a plain call of `program`.
pub(super) fn arguments_to<'a>(program: &str, command: &'a Command) -> Option<&'a [WrittenWord]> {
    let Form::Simple { assignments, words } = &command.form else { return None };
    let (first, arguments) = words.split_first()?;
    (assignments.is_empty() && first.bare() == Some(program)).then_some(arguments)
}

/// The variable that a command sets, if it does nothing else.
pub(super) fn assigned(command: &Command) -> Option<&str> {
    let Form::Simple { assignments, words } = &command.form else { return None };
    match (assignments.as_slice(), words.as_slice()) {
        ([assignment], []) => Some(&assignment.name),
        _ => None,
    }
}
