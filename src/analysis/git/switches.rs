//! The changes of branch that come before a git command in the same request.

use super::command::{GitCommand, redirects_git};
use crate::model::parts::{Action, Invocation, Part, Switch};
use crate::model::site::Site;
use crate::model::text::Text;

/// With more than this, the branch is taken to be unknown.
const MOST_SWITCHES: usize = 8;
/// A switch further back than this many parts is not taken to be certain, which keeps a long command linear.
const LONGEST_CHAIN: usize = 200;

pub fn add(parts: &mut [Part], text: &str, is_unordered: bool, site: &Site) {
    let switch_at = |(at, part): (usize, &Part)| Some((at, target(part)?));
    let switches: Vec<(usize, Option<String>)> = parts.iter().enumerate().filter_map(switch_at).collect();
    if switches.is_empty() {
        return;
    }
    for at in 0..parts.len() {
        let Some(own) = parts.get(at).and_then(invocation_of).filter(|own| own.program == "git") else { continue };
        let mut before = Vec::new();
        for (position, branch) in switches.iter().take(MOST_SWITCHES) {
            let Some(other) = parts.get(*position).and_then(invocation_of) else { continue };
            let comes_first = *position < at || (is_unordered && *position > at);
            if comes_first && (branch.is_none() || !are_apart(own, other, site)) {
                let is_certain = !is_unordered && parts.get(*position..=at).is_some_and(|run| is_and_chain(run, text));
                before.push(Switch { branch: branch.clone(), is_certain });
            }
        }
        if switches.len() > MOST_SWITCHES {
            before.push(Switch { branch: None, is_certain: false });
        }
        if let Some(Action::Run(own)) = parts.get_mut(at).map(|part| &mut part.action) {
            own.switches = before;
        }
    }
}

fn invocation_of(part: &Part) -> Option<&Invocation> {
    match &part.action {
        Action::Run(invocation) => Some(invocation),
        _ => None,
    }
}

/// The branch that the command changes to. The inner `None` is one that cannot be told, or a change to where pushes go.
fn target(part: &Part) -> Option<Option<String>> {
    let invocation = invocation_of(part)?;
    let Some(git) = GitCommand::of(invocation) else {
        let is_forge = invocation.program == "gh" || invocation.program == "glab";
        let checks_out = is_forge && invocation.operands.iter().take(2).any(|operand| operand.text == "checkout");
        return (checks_out || redirects_git(invocation)).then_some(None);
    };
    let operands = git.operands();
    let first = operands.first().map_or("", |operand| operand.encoded());
    let name = |text: &Text| text.known().filter(|name| *name != "-" && !name.contains('@')).map(String::from);
    match git.subcommand {
        "switch" | "checkout" => match git.value("-c|-C|-b|-B|--orphan") {
            Some(created) => Some(name(created)),
            None if git.has("--detach|--track") => Some(None),
            None if first == "HEAD" || git.has("--ours|--theirs|--patch") => None,
            // With paths, `git checkout` stays on its branch. It has a loss if its one operand turned out to be a path.
            None if !git.operands_around_dashes().1.is_empty() && git.subcommand == "checkout" => None,
            None if operands.iter().any(|operand| operand.has_holes()) => Some(None),
            None if operands.len() != 1 || (part.loss.is_some() && !git.has("--force")) => None,
            None if !invocation.paths.is_empty() || (git.has("--force") && first.contains(['.', '*'])) => Some(None),
            None => Some(name(operands.first()?)),
        },
        "branch" if git.has("--move|-M") && operands.len() == 1 => Some(name(operands.first()?)),
        "branch" if git.has("--move|-M|--set-upstream-to") => Some(None),
        "rebase" => Some(name(operands.get(1)?)),
        "stash" if first == "branch" => Some(name(operands.get(1)?)),
        "symbolic-ref" if operands.len() > 1 => Some(None),
        "bisect" => Some(None),
        "config" if operands.len() > 1 && operands.iter().any(|key| steers_pushes(key)) => Some(None),
        _ => None,
    }
}

fn steers_pushes(key: &Text) -> bool {
    key.has_holes()
        || ["push.", "remote.", "branch."].iter().any(|section| key.encoded().to_lowercase().starts_with(section))
}

/// Whether the two certainly run in different checkouts.
fn are_apart(one: &Invocation, other: &Invocation, site: &Site) -> bool {
    let root = |invocation: &Invocation| match invocation.directories.as_slice() {
        [only] => site.repository_root(only.known()?).map(String::from),
        _ => None,
    };
    one.directories != other.directories && root(one).zip(root(other)).is_some_and(|(one, other)| one != other)
}

/// Whether the last of `parts` runs only if the first has succeeded: only `&&` and pipes join them.
pub fn is_and_chain(parts: &[Part], text: &str) -> bool {
    let Some(first) = parts.first().filter(|_| parts.len() <= LONGEST_CHAIN) else { return false };
    let (before, after) = (text.get(..first.span.start).unwrap_or("!"), text.get(first.span.end..).unwrap_or("|"));
    let rest_of_line = after.chars().take_while(|letter| !";\n".contains(*letter)).take(80).collect::<String>();
    let is_piped = rest_of_line.split("&&").next().is_some_and(|rest| rest.contains('|'));
    if before.trim_end().ends_with(['|', '!']) || is_piped {
        return false;
    }
    let mut spans: Vec<_> = parts.iter().map(|part| &part.span).collect();
    spans.sort_by_key(|span| span.start);
    let (mut end, mut has_and) = (first.span.end, false);
    for span in spans {
        let gap = text.get(end..span.start).unwrap_or_default();
        let is_continued = gap.trim_start().starts_with("&&") || gap.trim_start().starts_with('\\');
        if gap.contains(';') || gap.contains("||") || (gap.contains('\n') && !is_continued) {
            return false;
        }
        has_and |= gap.contains("&&");
        end = end.max(span.end);
    }
    has_and
}
