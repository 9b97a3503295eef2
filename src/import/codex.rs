//! Codex's prefix rules: the strictest match wins, as in vetsh.

use anyhow::Result;

use super::commands;
use super::entry::{Found, Origin, Rank, Reach, Translation};
use super::starlark::{self, Call, Value};
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::model::word;

const PARAMETERS: [&str; 5] = ["pattern", "decision", "match", "not_match", "justification"];
const MOST_PREFIXES: usize = 1000;

pub fn read(document: &Document, found: &mut Found) -> Result<()> {
    for call in starlark::calls(document)? {
        let origin = Origin::new(document, call.offset, call.function);
        let fault = |message: String| document.error(call.offset..call.offset + call.function.len(), &message);
        match call.function {
            "prefix_rule" => prefix_rule(&call, &origin, found).map_err(fault)?,
            "host_executable" => found.leave_out(origin, "vetsh knows programs by name, in the usual folders"),
            "network_rule" => found.leave_out(origin, "vetsh does not filter the network"),
            other => return Err(fault(format!("unknown function `{other}`, expected `prefix_rule`"))),
        }
    }
    Ok(())
}

fn prefix_rule(call: &Call, origin: &Origin, found: &mut Found) -> Result<(), String> {
    let (mut prefixes, mut effect, mut reason) = (None, Decision::Allow, None);
    for (position, (keyword, value)) in call.arguments.iter().enumerate() {
        match (keyword.or(PARAMETERS.get(position).copied()).unwrap_or_default(), value) {
            ("pattern", Value::List(words)) if !words.is_empty() => prefixes = Some(expand(words)?),
            ("decision", Value::Text(name)) => effect = decision(name)?,
            ("justification", Value::Text(text)) => reason = Some(text.as_str()),
            ("match" | "not_match", _) => {}
            ("pattern", _) => return Err("`pattern` must be a list of words".into()),
            (other, _) => return Err(format!("`{other}` is not an argument of `prefix_rule`, or has the wrong type")),
        }
    }
    for words in prefixes.ok_or("this rule has no `pattern`")? {
        let origin = Origin { text: format!("{effect} {}", words.join(" ")), ..origin.clone() };
        found.add(origin, effect, Rank::default(), translate(effect, &words).because(reason));
    }
    Ok(())
}

fn decision(name: &str) -> Result<Decision, String> {
    match name.trim().to_lowercase().as_str() {
        "allow" => Ok(Decision::Allow),
        "prompt" => Ok(Decision::Ask),
        "forbidden" => Ok(Decision::Deny),
        _ => Err(format!("unknown decision `{name}`, expected `allow`, `prompt` or `forbidden`")),
    }
}

/// Every prefix that a pattern with alternatives stands for.
fn expand(pattern: &[Value]) -> Result<Vec<Vec<&str>>, String> {
    pattern.iter().try_fold(vec![Vec::new()], |prefixes, item| {
        let alternatives = if let Value::List(items) = item { items.as_slice() } else { std::slice::from_ref(item) };
        if !(1..=MOST_PREFIXES).contains(&(prefixes.len() * alternatives.len())) {
            return Err(format!("a pattern must stand for between 1 and {MOST_PREFIXES} prefixes"));
        }
        let pairs = prefixes.iter().flat_map(|prefix| alternatives.iter().map(move |next| (prefix, next)));
        pairs
            .map(|(prefix, next)| match next {
                Value::Text(word) => Ok([prefix.as_slice(), &[word.as_str()]].concat()),
                Value::List(_) => Err("alternatives must be words".into()),
            })
            .collect()
    })
}

fn translate(effect: Decision, words: &[&str]) -> Translation {
    let is_shell = |program| ["bash", "sh", "zsh"].contains(&word::base_name(program));
    let joined = words.join(" ");
    match words {
        // Codex saves a command that it cannot split in this form. vetsh is given the script alone.
        [shell, "-c" | "-lc", script] if is_shell(shell) && !script.trim().is_empty() => commands::exact(script),
        _ if words.iter().all(|word| !word.is_empty() && !word.contains(char::is_whitespace)) => {
            commands::prefix(effect, &joined)
        }
        _ if effect == Decision::Allow => Translation::none(
            Reach::within(SHELL, &format!("{joined}*")),
            "a word with a space in it would also match separate words",
        ),
        _ => commands::prefix(effect, &joined)
            .unconditional(effect, "a word with a space in it also matches separate words"),
    }
}
