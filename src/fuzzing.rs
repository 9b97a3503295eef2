//! What the targets in `fuzz/` call. Each function takes any input, runs nothing, and panics if a promise is broken.

use std::sync::LazyLock;

use crate::agents::payload::Payload;
use crate::base::document::Document;
use crate::manage::examples::{self, Tally};
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::model::request::Request;
use crate::model::site::Site;
use crate::policy::{JudgedPart, Policy};
use crate::{agents, redaction};

/// The one program that [`WATCHFUL`] denies beyond the packs.
const CANARY: &str = "canary";

static WATCHFUL: LazyLock<Option<Policy>> = LazyLock::new(|| {
    policy_from(&format!("extends = 'standard'\ndefault = 'allow'\n[[deny]]\nstarts_with = '{CANARY}'"))
});

fn policy_from(text: &str) -> Option<Policy> {
    Policy::from_document(Document { name: "fuzzed.toml".into(), text: text.into() }).ok()
}

/// No text hides the command on a later line, every span lies in the text, and nothing unknown is allowed.
pub fn shell(text: &str) {
    let command = format!("{text}\n\n{CANARY}");
    let verdict = WATCHFUL.as_ref().map(|policy| policy.judge(&Request::shell(&command), &Site::imaginary()));
    // Text that names the canary can make it a function or the end of a here-doc.
    assert!(text.contains(CANARY) || verdict.as_ref().is_some_and(|verdict| verdict.decision() != Decision::Allow));
    for JudgedPart { part, ruling } in verdict.iter().flat_map(|verdict| &verdict.parts) {
        assert!(command.get(part.span.clone()).is_some(), "{part:?}");
        assert!(!matches!(part.action, Action::Unknown(_)) || ruling.decision != Decision::Allow, "{part:?}");
    }
}

/// A policy is refused, or it judges, and then only `allow-all` lifts the guard.
pub fn policy(text: &str) {
    let Some(policy) = policy_from(text) else { return };
    examples::check_own_rules(&policy, &mut Tally::default());
    let judge = |command: &str| policy.judge(&Request::shell(command), &Site::imaginary()).decision();
    judge("cd src && CI=1 timeout 5 git -C .. push -f \"$remote\" <.env | tee -a out.log");
    assert!(policy.fallback.name() == "allow-all" || judge(": >~/.config/vetsh/config.toml") == Decision::Deny);
}

/// Every agent's hook refuses the input or finds a call in it, which can be judged and logged.
pub fn hook(input: &[u8]) {
    let (Ok(payload), Some(policy)) = (Payload::parse(input), WATCHFUL.as_ref()) else { return };
    for call in agents::ALL.iter().filter_map(|agent| agent.hook?.read(&payload).ok()) {
        for request in call.other_readings.iter().chain([&call.request]) {
            policy.judge(request, &Site::imaginary());
            redaction::redact_json(&request.arguments);
        }
    }
}

/// A mask never hides a line or the start of a substitution.
pub fn redact(text: &str) {
    let masked = redaction::redact(text);
    for syntax in ["\n", "`", "$("] {
        assert_eq!(text.matches(syntax).count(), masked.matches(syntax).count(), "{masked:?}");
    }
}
