//! What is shown of a request, the same in the terminal interface and in plain lines. All of it is escaped.

use std::slice;

use jiff::{SignedDuration, Timestamp};

use crate::approval::preview::Block;
use crate::approval::{Card, Question};
use crate::audit::PartSummary;
use crate::base::display::{escaped, one_line};
use crate::manage::store;

/// The card's preview, with every text fit for a terminal.
pub fn blocks(card: &Card) -> Vec<Block> {
    let mut blocks = card.preview().to_vec();
    for block in &mut blocks {
        for heading in [&mut block.title, &mut block.note].into_iter().flatten() {
            *heading = one_line(heading);
        }
        for segment in block.lines.iter_mut().flat_map(|line| &mut line.segments) {
            segment.text = escaped(&segment.text).replace('\t', "    ");
        }
    }
    blocks
}

/// `Write cart.py (new file)`.
pub fn heading(block: &Block) -> Option<String> {
    let note = block.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    Some(format!("{}{note}", block.title.as_ref()?))
}

/// A labelled line about a request.
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    /// It is what the person must weigh.
    pub weighty: bool,
}

pub fn facts(question: &Question) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut add = |label, weighty, texts: &[String]| {
        facts.extend(texts.iter().map(|text| Fact { label, text: one_line(text), weighty }));
    };
    let arguments =
        Some(question.request.args()).filter(|arguments| question.request.is_shell() && !arguments.is_empty());
    add("Arguments", true, arguments.map(|arguments| format!("{arguments:?}")).as_slice());
    add("Decide", true, &Vec::from_iter(question.parts.iter().map(|part| part_line(part, question))));
    for push in &question.pushes {
        add("Pushes to", true, slice::from_ref(&push.remote));
        for pushed in &push.branches {
            add("Branch", true, slice::from_ref(&pushed.branch));
            add("Commits", true, &pushed.commits);
            add("Drops", true, &pushed.drops);
        }
    }
    add("Discards", true, &question.discards);
    add("Writes", true, &Vec::from_iter(question.writes.iter().cloned()));
    add("Deletes", true, &Vec::from_iter(question.deletes.iter().cloned()));
    add("Not saved", true, question.undo.unsaved.listed().map(|files| format!("lost for good: {files}")).as_slice());
    add("Saved", false, question.undo.saved.listed().map(|files| format!("for `vetsh undo`: {files}")).as_slice());
    add("Hosts", true, &Vec::from_iter(question.hosts.iter().cloned()));
    add("Agent says", false, question.description.as_ref().map(|text| format!("“{text}”")).as_slice());
    add("Programs", false, question.programs.iter().cloned().reduce(|all, text| all + ", " + &text).as_slice());
    add("Directory", false, slice::from_ref(&question.cwd));
    let session = question.session.as_ref().map(|session| format!(", session {session}")).unwrap_or_default();
    add("Agent", false, &[format!("{} ({}{session})", agent(question), question.mode.name())]);
    add("Rule", false, &[format!("{} (policy {})", question.rule, question.policy)]);
    add("Reason", false, question.reason.as_slice());
    add("Request", false, slice::from_ref(&question.id));
    facts
}

fn part_line(part: &PartSummary, question: &Question) -> String {
    let text = without_repeated_lines(&part.text, question).unwrap_or_else(|| part.text.clone());
    match &part.reason {
        Some(reason) if part.reason != question.reason => format!("{} {text} ({}: {reason})", part.kind, part.rule),
        _ => format!("{} {text}", part.kind),
    }
}

/// The inner lines of a script such as `python3 -c '…'` are left out if the command shows those very lines.
fn without_repeated_lines(text: &str, question: &Question) -> Option<String> {
    let (first, rest) = text.split_once('\n')?;
    let (inner, last) = rest.rsplit_once('\n')?;
    question.request.command()?.contains(inner).then(|| format!("{first} … {last}"))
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
