//! A plain list: a command's first words, or a pattern with `*`, on each line.

use anyhow::Result;

use super::commands;
use super::entry::{Found, Origin, Rank};
use crate::base::document::Document;
use crate::model::decision::Decision;

/// `effect` holds until a heading such as `[deny]` or `deny:`. A line may also name its own: `deny: git push`.
pub fn read(document: &Document, mut effect: Option<Decision>, found: &mut Found) -> Result<()> {
    let mut end = 0;
    for whole in document.text.split_inclusive(['\n', '\r']) {
        let (span, line) = (end..end + whole.trim_end().len(), whole.trim());
        end += whole.len();
        let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let line = &words.collect::<Vec<_>>().join(" ");
        let heading = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).or(line.strip_suffix(':'));
        if let Some(named) = heading.and_then(Decision::named) {
            effect = Some(named);
        } else if effect == Some(Decision::Allow) && announces_denials(whole) {
            return Err(
                document.error(span, "what follows would be allowed; the only headings are like `[deny]` or `deny:`")
            );
        } else if !line.is_empty() {
            let own = line.split_once(':').and_then(|(name, pattern)| Some((Decision::named(name)?, pattern.trim())));
            let unsaid =
                "say what this pattern does: give `--as allow`, `ask` or `deny`, or put `[deny]` or the like above it";
            let (effect, pattern) = own
                .or(effect.map(|effect| (effect, line.as_str())))
                .ok_or_else(|| document.error(span.clone(), unsaid))?;
            if let Some(fault) = fault(pattern) {
                return Err(document.error(span, fault));
            }
            // Claude Code's way to write a prefix. For an allow, the literal reading is the narrower one.
            let pattern = pattern
                .strip_suffix(":*")
                .filter(|_| effect != Decision::Allow)
                .map_or(pattern.into(), |start| format!("{start}*"));
            let pattern = pattern.as_str();
            let mut translation = match pattern.contains('*') {
                true => commands::wildcard(effect, pattern, false),
                false => commands::prefix(effect, pattern),
            };
            translation.rules.iter_mut().for_each(|rule| rule.case_sensitive &= effect == Decision::Allow);
            found.add(
                Origin::new(document, span.start, format!("{effect} {pattern}")),
                effect,
                Rank::default(),
                translation,
            );
        }
    }
    Ok(())
}

/// A line or a comment such as `Deny list` or `## Blocked`.
fn announces_denials(line: &str) -> bool {
    let words = Vec::from_iter(line.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()));
    let starts = |first: &str| {
        ["deny", "denied", "blocked", "blocklist", "blacklist", "forbidden", "banned"]
            .iter()
            .any(|own| first.to_lowercase().starts_with(own))
    };
    let is_rule = line.split_once(':').is_some_and(|(name, _)| Decision::named(name).is_some());
    !is_rule && matches!(words.as_slice(), [first] | [first, _] if starts(first))
}

/// Why a line is probably not the pattern that it would be taken for.
fn fault(pattern: &str) -> Option<&'static str> {
    let first = pattern.split(' ').next().unwrap_or_default();
    let is_heading =
        pattern.ends_with(':') || first.ends_with(':') || (first.starts_with('[') && !first.ends_with('['));
    let is_number = first.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    let is_star =
        pattern.strip_prefix("* ").is_some_and(|rest| rest.starts_with(char::is_alphabetic) && !rest.contains('*'));
    let is_bullet = ["-", "+", "|"].contains(&first) || first.starts_with(['•', '–', '—']) || is_number || is_star;
    let is_prompt = ["$", "%", "❯"].contains(&first);
    let is_separated = pattern.ends_with([',', ';']) && !pattern.ends_with("\\;") && !pattern.ends_with(" ;");
    let is_tool = |name: &str| !name.is_empty() && name.chars().all(|letter| letter.is_alphabetic() || letter == '_');
    let is_agents_rule =
        pattern.trim_end_matches(',').ends_with(')') && first.split_once('(').is_some_and(|(name, _)| is_tool(name));
    let faults = [
        (pattern.contains(char::is_control), "this line holds a control character; save the list as UTF-8 text"),
        (
            is_heading,
            "the only headings are `allow`, `ask` and `deny`; a pattern that ends in `:` needs a `*` after it",
        ),
        (
            is_bullet || first.starts_with(['"', '\'', '`', '“', '‘']),
            "write the pattern without a bullet or quotes around it",
        ),
        (is_prompt, "write the pattern without the shell's prompt before it"),
        (is_agents_rule, "this is an agent's rule; write the command alone, or import the agent's settings"),
        (is_separated, "write the pattern without a comma or semicolon after it; if that is part of it, add a `*`"),
        (first.starts_with('^'), "a list holds no regexes; write the command's first words, or use `*` for any text"),
    ];
    faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
}
