//! The keys that a built-in rule is filed under. `policy::candidates` looks them up.

use crate::schema::{IndexKey, Own, RuleSpec};

pub fn keys(rule: &RuleSpec, is_allow: bool) -> Vec<IndexKey<'_>> {
    if !rule.command.is_empty() {
        return rule.command.strs().flat_map(shape_keys).collect();
    }
    // A deny or ask rule also matches a script under its other names, and one whose name is computed.
    if let Some(names) = script_names(rule).filter(|_| is_allow) {
        return names.into_iter().map(IndexKey::Script).collect();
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

/// `rails` and `bundle` for `script = "./**/bin/{rails,bundle}"`. `None` if the rule is about scripts of any name.
fn script_names(rule: &RuleSpec) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for glob in rule.script.strs() {
        let (_, last) = glob.rsplit_once('/').filter(|(folder, _)| folder.starts_with("./**"))?;
        let listed = last.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        names.extend(listed.unwrap_or(last).split(','));
    }
    let is_plain = |name: &&str| !name.is_empty() && !name.contains(['*', '?', '[', '{', '}', '\\']);
    (!names.is_empty() && names.iter().all(is_plain)).then_some(names)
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
