//! A request together with where it runs and who makes it, and its evaluation under the active policy.

use std::time::Instant;

use anyhow::Result;

use crate::audit::Mode;
use crate::manage::trust;
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{JudgingMode, Policy, Verdict};
use crate::settings::Settings;

pub struct Call {
    /// What the model asked for: it is shown, fingerprinted and logged.
    pub request: Request,
    /// What else the request could mean: `mcp__a__b__c` is the tool `b__c` of the server `a`, or `c` of `a__b`.
    pub other_readings: Vec<Request>,
    /// The agent's script around the model's command. If there is one it is what runs, so whoever sets it must judge it.
    pub envelope: Option<String>,
    /// Set if the envelope holds no command of the model's. The agent's own rules judged it; the user's have no say.
    pub housekeeping: Option<(Analysis, Verdict)>,
    pub site: Site,
    pub caller: Caller,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub agent: Option<String>,
    /// Without one, nothing can be approved for a session.
    pub session: Option<String>,
    /// What the model says that its command is for. Nothing checks it.
    pub description: Option<String>,
    pub mode: Mode,
    /// When to stop waiting for an answer, somewhat before the agent would.
    pub deadline: Option<Instant>,
    /// The agent's own prompt may ask, if no approver is there.
    pub may_delegate: bool,
    /// It runs under a command that was already let through.
    pub nested: bool,
}

/// What a call does, and what the active policy says to that.
pub struct Evaluation {
    pub fingerprint: String,
    pub policy: Policy,
    /// Of the model's command, without the envelope around it.
    pub analysis: Analysis,
    pub verdict: Verdict,
}

impl Call {
    pub fn new(request: Request, site: Site, caller: Caller) -> Self {
        Self { request, other_readings: Vec::new(), envelope: None, housekeeping: None, site, caller }
    }

    /// The shell text to run.
    pub fn text(&self) -> Option<&str> {
        self.envelope.as_deref().or(self.request.command())
    }

    /// The strictest reading counts, so a name that two servers could have made gains nothing from the rules of one.
    fn judge(&self, policy: &Policy) -> (Analysis, Verdict) {
        if let Some(judged) = &self.housekeeping {
            return judged.clone();
        }
        let strictness = |verdict: &Verdict| (verdict.decision(), !verdict.allowed_by_rules());
        let (mut analysis, mut verdict) = self.judge_reading(&self.request, policy);
        for reading in &self.other_readings {
            let (other_analysis, other_verdict) = self.judge_reading(reading, policy);
            if strictness(&other_verdict) > strictness(&verdict) {
                (analysis, verdict) = (other_analysis, other_verdict);
                explain_reading(&mut verdict, reading);
            }
        }
        (analysis, verdict)
    }

    fn judge_reading(&self, request: &Request, policy: &Policy) -> (Analysis, Verdict) {
        let analysis = policy.analyse(request, &self.site);
        let verdict =
            policy.judge_analysis(&analysis, request, &self.site, JudgingMode::of_request(self.caller.nested));
        (analysis, verdict)
    }
}

fn explain_reading(verdict: &mut Verdict, reading: &Request) {
    let explanation = format!(
        "The tool's name could also mean `{}` of the server `{}`. Renaming a server would settle that.",
        reading.tool,
        reading.server.as_deref().unwrap_or_default()
    );
    add_to_reason(verdict, &explanation);
}

fn add_to_reason(verdict: &mut Verdict, sentence: &str) {
    let reason = match &verdict.ruling.reason {
        Some(reason) => format!("{}. {sentence}", reason.trim_end_matches('.')),
        None => sentence.into(),
    };
    // The part that decided is known by its equal ruling.
    if let Some(deciding) = verdict.parts.iter_mut().find(|judged| judged.ruling == verdict.ruling) {
        deciding.ruling.reason = Some(reason.clone());
    }
    verdict.ruling.reason = Some(reason);
}

impl Caller {
    /// An agent of which nothing more is known.
    pub fn new(mode: Mode) -> Self {
        Self { agent: None, session: None, description: None, mode, deadline: None, may_delegate: false, nested: false }
    }
}

impl Evaluation {
    pub fn of(call: &Call, settings: &Settings) -> Result<Self> {
        let policy = Policy::load(&settings.policy_name(None)?, &call.site)?;
        if !call.caller.nested {
            // The verdict does not depend on this, and the next call tries again.
            let _ = trust::remember(&policy);
        }
        let (analysis, mut verdict) = call.judge(&policy);
        if verdict.decision() != Decision::Allow
            && let Some(notice) = policy.workspace.notice_for_prompts()
        {
            add_to_reason(&mut verdict, &format!("(Also: {notice})"));
        }
        Ok(Self { fingerprint: call.request.fingerprint(), policy, analysis, verdict })
    }
}
