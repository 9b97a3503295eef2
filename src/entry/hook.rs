//! `vetsh hook AGENT`: one tool call in, one response out. Agents run the call when a hook fails, so every failure blocks.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::tickets;
use crate::agents::hook::{BLOCK, MARGIN_SECONDS, Response};
use crate::agents::kept_directory::{KeptDirectory, Terminal};
use crate::agents::payload::{Payload, ToolCall};
use crate::agents::route;
use crate::agents::{self, Agent, Hook, sender};
use crate::audit::Mode;
use crate::base::sys;
use crate::call::{Call, Caller};
use crate::gate::{self, GateResult};
use crate::settings::Settings;

const LARGEST_PAYLOAD: u64 = 32 << 20;

/// The arguments after `hook`, if these are a hook's. Help is left to the command line's parser.
pub fn arguments_of(arguments: &[OsString]) -> Option<&[OsString]> {
    let [_, subcommand, rest @ ..] = arguments else { return None };
    let wants_help = matches!(rest, [flag] if flag == "--help" || flag == "-h");
    (subcommand == "hook" && !wants_help).then_some(rest)
}

pub fn main(arguments: &[OsString]) -> ExitCode {
    run(arguments).unwrap_or_else(|error| block(&gate::failure(&error)))
}

/// The one refusal that every agent understands.
fn block(reason: &str) -> ExitCode {
    let _ = writeln!(io::stderr(), "{reason}");
    ExitCode::from(BLOCK)
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let (owner, timeout) = options(arguments)?;
    let timeout = timeout.unwrap_or(hook_of(owner)?.default_timeout());
    // The wait for a person ends first, then the hook refuses by itself, and only then would the agent give up on it.
    let margin = MARGIN_SECONDS.min(timeout / 2);
    // An agent whose own timeout passes goes ahead with the call. A thread to watch the time would cost more than judging.
    sys::refuse_after::<BLOCK>(timeout - margin / 2)?;
    let wait_until = Instant::now() + Duration::from_secs((timeout - margin).into());

    let payload = read_payload();
    let agent = payload.as_ref().map_or(owner, |payload| sender::of(payload, owner));
    let hook = hook_of(agent)?;
    if sender::has_own_hook(agent, owner) {
        return answer(hook.reply(&Response::NoOpinion));
    }
    let denial = |input, error| {
        let caller = Caller { agent: Some(agent.name.into()), ..Caller::new(Mode::Hook) };
        gate::turn_away(caller, input, &error)
    };
    let reason = match payload {
        Ok(payload) => match without_panic(|| hook.read(&payload)) {
            Ok(asked) => {
                let reply = without_panic(|| respond(agent, owner, &payload, asked, wait_until));
                return answer(
                    reply.unwrap_or_else(|error| hook.reply(&Response::Deny(denial(payload.into(), error)))),
                );
            }
            Err(error) => denial(payload.into(), error),
        },
        Err(error) => denial(json!({}), error),
    };
    // What is not in this agent's dialect may come from a program that would ignore a reply in it.
    answer(hook.reply(&Response::Deny(reason.clone())))?;
    Ok(block(&reason))
}

fn answer(reply: Option<Value>) -> Result<ExitCode> {
    if let Some(reply) = reply {
        io::stdout().write_all(format!("{reply}\n").as_bytes()).context("cannot answer the agent")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn options(arguments: &[OsString]) -> Result<(&'static Agent, Option<u32>)> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let (name, timeout) = match words.as_slice() {
        [name] => (name, None),
        [name, "--timeout", seconds] => (name, Some(seconds.parse().context("--timeout takes whole seconds")?)),
        _ => bail!("usage: vetsh hook AGENT [--timeout SECONDS]"),
    };
    let agent = agents::named(name).with_context(|| {
        let names: Vec<_> = agents::ALL.iter().filter(|agent| agent.hook.is_some()).map(|agent| agent.name).collect();
        format!("there is no hook for `{name}`, only for {}", names.join(", "))
    })?;
    Ok((agent, timeout))
}

fn hook_of(agent: &Agent) -> Result<&'static dyn Hook> {
    agent.hook.with_context(|| format!("{} has no hooks", agent.title))
}

fn read_payload() -> Result<Payload> {
    let mut bytes = Vec::with_capacity(4096);
    let length = io::stdin().take(LARGEST_PAYLOAD + 1).read_to_end(&mut bytes).context("cannot read the call")?;
    ensure!(length as u64 <= LARGEST_PAYLOAD, "the call is larger than {} MiB", LARGEST_PAYLOAD >> 20);
    Payload::parse(&bytes)
}

fn without_panic<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err(anyhow!("an internal error, which is a bug in vetsh")))
}

/// `agent` made the call, to the hook that was set up for `owner`.
fn respond(
    agent: &Agent,
    owner: &Agent,
    payload: &Payload,
    mut asked: ToolCall,
    wait_until: Instant,
) -> Result<Option<Value>> {
    let hook = hook_of(agent)?;
    let route = hook.route(payload);
    let without_line = tickets::take_off_line(&route, &mut asked.request);
    let site = asked.site()?;
    let kept = match asked.terminal {
        Terminal::Fresh => None,
        terminal => Some(KeptDirectory::load(owner.name, asked.session.as_deref(), terminal, &site, &asked.start)?),
    };
    let mut site = kept.as_ref().map_or(site, KeptDirectory::site);
    let caller = Caller {
        agent: Some(agent.name.into()),
        session: asked.session,
        description: asked.request.command().and_then(|_| payload.description()),
        deadline: Some(wait_until),
        may_delegate: asked.can_ask,
        ..Caller::new(Mode::Hook)
    };
    let handoff = tickets::handoff(route, &asked.request, &site, &asked.start)?;
    let vetsh_is_the_shell = handoff.as_ref().is_some_and(|handoff| handoff.holder.is_some());
    if !vetsh_is_the_shell {
        site.dialect = agent.dialect();
    }
    let call = Call { other_readings: asked.other_readings, ..Call::new(asked.request, site, caller) };
    let settings = Settings::load()?;
    if asked.is_review {
        return Ok(hook.reply(&gate::review(call, &settings)?.map_or(Response::NoOpinion, Response::Deny)));
    }
    let (result, has_ticket) = gate::pass_on(call, handoff.as_ref(), &settings);
    let response = match result {
        GateResult::Authorized(authorization) => {
            if let (Some(kept), Some(command)) = (&kept, authorization.call().request.command()) {
                kept.follow(command, &authorization.evaluation().policy.catalog)?;
            }
            if authorization.is_explicit() && !asked.keeps_prompt { Response::Allow } else { Response::NoOpinion }
        }
        GateResult::Delegated(question) => Response::Ask(question),
        GateResult::Refused(reason) => {
            let reason = match &kept {
                Some(kept) => kept.explained(reason),
                None => reason,
            };
            return Ok(hook.reply(&Response::Deny(reason)));
        }
    };
    let rewritten = match handoff {
        Some(handoff) if has_ticket && handoff.holder.is_none() => {
            Some(route::with_line(&handoff.id, &handoff.command)?)
        }
        _ => without_line,
    };
    match rewritten {
        Some(command) => hook.rewrite(hook.reply(&response), payload, &command).map(Some),
        None => Ok(hook.reply(&response)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_failure_like_any_other() {
        assert!(
            without_panic::<()>(|| panic!("a bug")).is_err_and(|error| error.to_string().contains("internal error"))
        );
    }
}
