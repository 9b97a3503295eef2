//! What is shown of a request, the same in the terminal interface and in plain lines. All of it is escaped.

use jiff::{SignedDuration, Timestamp};

use crate::approval::{Card, Question, Segment};
use crate::base::display::{escaped, one_line};
use crate::manage::store;

/// The whole command, line by line.
pub fn command_lines(card: &Card) -> Vec<Vec<Segment>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for segment in &card.segments {
        for (index, text) in escaped(&segment.text).split('\n').enumerate() {
            if index > 0 {
                lines.push(std::mem::take(&mut line));
            }
            line.push(Segment { text: text.replace('\t', "    "), marked: segment.marked });
        }
    }
    lines.push(line);
    lines
}

/// A labelled line about a request.
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    /// It is what the person must weigh.
    pub weighty: bool,
}

pub fn facts(question: &Question) -> Vec<Fact> {
    let arguments = Some(question.request.args()).filter(|arguments| !arguments.is_empty());
    let parts = question.parts.iter().map(|part| match &part.reason {
        Some(reason) if part.reason != question.reason => {
            format!("{} {} ({}: {reason})", part.kind, part.text, part.rule)
        }
        _ => format!("{} {}", part.kind, part.text),
    });
    let mode = question.mode.name();
    let session = question.session.as_ref().map(|session| format!(", session {session}")).unwrap_or_default();
    let rows: [(&str, bool, Vec<String>); 14] = [
        ("Tool", false, (!question.request.is_shell()).then(|| question.request.tool_name()).into_iter().collect()),
        ("Arguments", true, arguments.map(|arguments| format!("{arguments:?}")).into_iter().collect()),
        ("Decide", true, parts.collect()),
        ("Writes", true, question.writes.iter().cloned().collect()),
        ("Deletes", true, question.deletes.iter().cloned().collect()),
        (
            "Not saved",
            true,
            Vec::from_iter(question.undo.unsaved.listed().map(|files| format!("lost for good: {files}"))),
        ),
        (
            "Saved",
            false,
            Vec::from_iter(question.undo.saved.listed().map(|files| format!("for `vetsh undo`: {files}"))),
        ),
        ("Hosts", true, question.hosts.iter().cloned().collect()),
        ("Programs", false, joined(question.programs.iter())),
        ("Directory", false, vec![question.cwd.clone()]),
        ("Agent", false, vec![format!("{} ({mode}{session})", agent(question))]),
        ("Rule", false, vec![format!("{} (policy {})", question.rule, question.policy)]),
        ("Reason", false, question.reason.iter().cloned().collect()),
        ("Request", false, vec![question.id.clone()]),
    ];
    let facts = rows.into_iter().flat_map(|(label, weighty, texts)| {
        texts.into_iter().map(move |text| Fact { label, text: one_line(&text), weighty })
    });
    facts.collect()
}

fn joined<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    texts.cloned().reduce(|all, text| all + ", " + &text).into_iter().collect()
}

/// The line above the rules that "always" would save.
pub fn always_heading(question: &Question) -> String {
    let policy = one_line(&question.policy);
    if store::is_built_in(&policy) {
        format!("This goes into a policy of your own that extends {policy}:")
    } else {
        format!("This goes into the policy {policy}:")
    }
}

pub fn agent(question: &Question) -> String {
    one_line(question.agent.as_deref().unwrap_or("unknown"))
}

/// `1m 32s left`, or `asked 5m ago`.
pub fn timing(card: &Card) -> String {
    let now = Timestamp::now();
    if card.live {
        format!("{} left", roughly(card.question.deadline.duration_since(now)))
    } else {
        format!("asked {} ago", roughly(now.duration_since(card.question.asked)))
    }
}

pub fn roughly(duration: SignedDuration) -> String {
    match duration.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..300 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
