//! The keys that a built-in rule is filed under. `policy::candidates` looks them up.

use crate::schema::{IndexKey, Own, RuleSpec};

pub fn keys(rule: &RuleSpec) -> Vec<IndexKey<'_>> {
    if !rule.command.is_empty() {
        return rule.command.strs().flat_map(shape_keys).collect();
    }
    let covers_shell = rule.tool.strs().any(|tool| tool == "*" || tool == "shell");
    let names_tools = !rule.tool.is_empty() || rule.server.is_some();
    let kinds = [
        (IndexKey::Read, !rule.read.is_empty()),
        (IndexKey::Write, !rule.write.is_empty()),
        // A rule against writing a file is also one against deleting it.
        (IndexKey::Delete, !rule.delete.is_empty() || !rule.write.is_empty()),
        (IndexKey::Run, rule.own == Some(Own::Jobs) || !rule.database.is_empty()),
        (IndexKey::RunsUnknown, rule.own == Some(Own::Program) || rule.unknown_program),
        (IndexKey::RunsScript, !rule.script.is_empty()),
        (IndexKey::SetsVariable, !rule.sets.is_empty()),
        (IndexKey::IsFed, !rule.fed_by.is_empty()),
        (IndexKey::RunsOutput, !rule.code_from.is_empty()),
        (IndexKey::ComputedWords, rule.computed_words),
        (IndexKey::Call, names_tools && !covers_shell && !rule.is_path()),
    ];
    let keys: Vec<_> = kinds.into_iter().filter(|(_, applies)| *applies).map(|(key, _)| key).collect();
    if keys.is_empty() { vec![IndexKey::Any] } else { keys }
}

/// `git push --force` is filed under `git push`, and `rm -r` under `rm`.
fn shape_keys(shape: &str) -> Vec<IndexKey<'_>> {
    let mut words = shape.split_whitespace();
    let programs = words.next().unwrap_or_default();
    let first_operand = words.find(|word| !word.starts_with('-') || *word == "-");
    let subcommands = first_operand.filter(|word| *word != "..." && !word.contains('*'));
    let mut keys = Vec::new();
    for program in programs.split('|') {
        match subcommands {
            Some(words) => keys.extend(words.split('|').map(|word| IndexKey::for_pattern(program, Some(word)))),
            None => keys.push(IndexKey::for_pattern(program, None)),
        }
    }
    keys
}
