//! A request together with where it runs and who makes it.

use std::time::Instant;

use anyhow::Result;

use crate::audit::Mode;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{Policy, Verdict};
use crate::settings::Settings;

pub struct Call {
    /// What the model asked for: it is shown, fingerprinted and logged.
    pub request: Request,
    /// The agent's script around the model's command. If there is one it is what runs, so whoever sets it must judge it.
    pub envelope: Option<String>,
    pub site: Site,
    pub caller: Caller,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub agent: Option<String>,
    /// Without one, nothing can be approved for a session.
    pub session: Option<String>,
    pub mode: Mode,
    /// When to stop waiting for an answer, somewhat before the agent would.
    pub deadline: Option<Instant>,
    /// The agent's own prompt may ask, if no approver is there.
    pub may_delegate: bool,
    /// It runs under a command that was already let through.
    pub nested: bool,
}

impl Call {
    pub fn new(request: Request, site: Site, caller: Caller) -> Self {
        Self { request, envelope: None, site, caller }
    }

    pub fn judge(&self, policy: &Policy) -> Verdict {
        if self.caller.nested {
            policy.judge_nested(&self.request, &self.site)
        } else {
            policy.judge(&self.request, &self.site)
        }
    }

    /// The shell text to run.
    pub fn text(&self) -> Option<&str> {
        self.envelope.as_deref().or(self.request.command())
    }
}

impl Caller {
    /// An agent of which nothing more is known.
    pub fn new(mode: Mode) -> Self {
        Self { agent: None, session: None, mode, deadline: None, may_delegate: false, nested: false }
    }
}

/// Gives a call's verdict under a policy: [`Call::judge`], unless an agent's envelope is judged along with it.
pub type Judge<'a> = &'a dyn Fn(&Call, &Policy) -> Verdict;

/// A call's verdict under the policy that is in force.
pub struct Evaluation {
    pub fingerprint: String,
    pub policy: Policy,
    pub verdict: Verdict,
}

impl Evaluation {
    pub fn of(call: &Call, settings: &Settings, judge: Judge) -> Result<Self> {
        let policy = Policy::load(&settings.policy_name(None)?, &call.site)?;
        Ok(Self { fingerprint: call.request.fingerprint(), verdict: judge(call, &policy), policy })
    }
}
