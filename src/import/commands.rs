//! Patterns over shell commands, as vetsh rules. Every agent matches them with regard to case.

use super::entry::{Reach, Translation};
use crate::base::document::Document;
use crate::model::decision::Decision;
use crate::model::request::{Request, SHELL};
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::Site;
use crate::policy::{Policy, Rule};

const NOT_ONE_COMMAND: &str = "it would allow nothing, because vetsh judges each command without its quotes, `~`, \
                               wrappers and plain assignments; allow the command itself";
const SHELL_SYNTAX: [char; 10] = ['"', '\'', '\\', '`', '$', '|', '&', ';', '<', '>'];

/// Every command. An allow leaves out redirects and what vetsh cannot read, which `all = true` would take in.
pub fn every(effect: Decision) -> Translation {
    let rule = match effect {
        Decision::Allow => RuleSpec { regex: Strings::one("."), ..RuleSpec::default() },
        Decision::Ask | Decision::Deny => RuleSpec { all: true, ..RuleSpec::default() },
    };
    Translation::new(Reach::new(SHELL, "*"), [rule])
}

pub fn exact(command: &str) -> Translation {
    let reach = Reach { is_exact: !command.contains('*'), ..Reach::new(SHELL, command) };
    Translation::new(reach, [RuleSpec { exact: Strings::one(command), ..cased() }])
}

/// These whole words, and any after them.
pub fn prefix(effect: Decision, words: &str) -> Translation {
    let words = words.trim();
    let reach = Reach { is_exact: !words.contains('*'), ..Reach::new(SHELL, &format!("{words} *")) };
    // A trailing space makes the pattern end with a whole word. A deny for `rm` needs one, or it would match `rmdir`.
    // An allow ends at a word by itself, unless it ends in punctuation.
    let is_closed = words.ends_with(|last: char| last.is_ascii_punctuation()) == (effect == Decision::Allow);
    let rule =
        RuleSpec { starts_with: Strings::one(if is_closed { format!("{words} ") } else { words.into() }), ..cased() };
    if effect == Decision::Allow && !allows(&rule, &format!("{words} first second")) {
        return Translation::none(reach, NOT_ONE_COMMAND);
    }
    Translation::new(reach, [rule])
}

/// A pattern for the whole command, in which `*` is any text and, if `has_marks`, `?` any character.
pub fn wildcard(effect: Decision, pattern: &str, has_marks: bool) -> Translation {
    let pattern = pattern.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let is_fixed = |text: &str| !(text.contains('*') || (has_marks && text.contains('?')));
    let reach = wildcard_reach(SHELL, &pattern, has_marks);
    match (pattern.strip_suffix(" *"), pattern.strip_suffix('*')) {
        _ if is_fixed(&pattern) => exact(&pattern),
        _ if pattern.chars().all(|character| character == '*') => every(effect),
        (Some(words), _) if is_fixed(words) => prefix(effect, words),
        (_, Some(start)) if is_fixed(start) && effect != Decision::Allow => {
            Translation::new(reach, [RuleSpec { starts_with: Strings::one(start), ..cased() }])
        }
        _ if effect == Decision::Allow && pattern.contains(SHELL_SYNTAX) => Translation::none(reach, NOT_ONE_COMMAND),
        (Some(start), _) if effect != Decision::Allow => {
            regex(reach, format!("(?s)^{}( .*)?$", wildcard_regex(start, has_marks)))
        }
        _ => regex(reach, format!("(?s)^{}$", wildcard_regex(&pattern, has_marks))),
    }
}

pub fn regex(reach: Reach, regex: String) -> Translation {
    Translation::new(reach, [RuleSpec { regex: Strings::one(regex), ..cased() }])
}

pub fn wildcard_reach(tool: &str, pattern: &str, has_marks: bool) -> Reach {
    match has_marks && pattern.contains('?') {
        true => Reach::within(tool, &pattern.replace('?', "*")),
        false => Reach::new(tool, pattern),
    }
}

pub fn wildcard_regex(pattern: &str, has_marks: bool) -> String {
    let piece = |character: char| match character {
        '*' => ".*".into(),
        '?' if has_marks => ".".into(),
        '-' => "-".into(),
        _ => regex::escape(character.encode_utf8(&mut [0; 4])),
    };
    pattern.chars().map(piece).collect()
}

fn cased() -> RuleSpec {
    RuleSpec { case_sensitive: true, ..RuleSpec::default() }
}

fn allows(rule: &RuleSpec, command: &str) -> bool {
    let empty = Document { name: String::new(), text: String::new() };
    let (Ok(rule), Ok(policy)) = (Rule::written(Decision::Allow, rule.clone(), 0), Policy::from_document(empty)) else {
        return false;
    };
    policy.rule_matches(&rule, &Request::shell(command), &Site::imaginary())
}
