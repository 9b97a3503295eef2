//! Changes to the text of a TOML file. Each splices a few bytes, so comments, order and line ends stay as they are.
//!
//! `toml_edit` only finds the places. Its own editing files a comment under the item after it, so removing an item
//! would take the comment of its neighbour along.

use std::ops::Range;

use anyhow::{Context, Result};
use serde_json::json;
use toml_edit::{Array, Document, InlineTable, Item, Value};

use crate::manage::breadth;
use crate::model::decision::Decision;
use crate::model::schema::{LITERAL_KEY, RuleSpec, referenced_list};
use crate::policy::tool_name;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A rule as a table of a policy file.
pub fn rule_text(effect: Decision, spec: &RuleSpec) -> String {
    let lines = keys(spec).into_iter().map(|(key, value)| format!("{key} = {value}\n"));
    format!("[[{effect}]]\n{}", lines.collect::<String>())
}

pub fn inline(spec: &RuleSpec) -> Value {
    keys(spec).into_iter().collect::<InlineTable>().into()
}

/// The keys that are set, those that say what the rule is about first.
fn keys(spec: &RuleSpec) -> Vec<(String, Value)> {
    const FIRST: [&str; 4] = ["id", "server", "tool", "argument"];
    const LAST: [&str; 6] = ["case_sensitive", "confine", "workspace", "reason", "match", "not_match"];
    let (given, unset) = (json!(spec), json!(RuleSpec::default()));
    let set = given.as_object().into_iter().flatten().filter(|(key, value)| unset.get(key) != Some(value));
    let mut keys: Vec<_> = set.filter_map(|(key, value)| Some((key.clone(), toml_value(key, value)?))).collect();
    let place = |list: &[&str], key: &str| list.iter().position(|own| *own == key);
    keys.sort_by_key(|(key, _)| (place(&FIRST, key).unwrap_or(FIRST.len()), place(&LAST, key)));
    keys
}

fn toml_value(key: &str, value: &serde_json::Value) -> Option<Value> {
    // The exceptions of a proposed rule would fill a screen, and by name they follow vetsh's list as it grows.
    if key == "unless" && *value == json!(breadth::needs_a_look()) {
        return Some(format!("@{}", breadth::NEEDS_A_LOOK).into());
    }
    match value.as_array().map(Vec::as_slice) {
        Some([only]) => toml_value(key, only),
        Some(items) => Some(items.iter().filter_map(|item| toml_value(key, item)).collect::<Array>().into()),
        None => value.as_bool().map(Value::from).or(value.as_str().map(|text| literal(key, text))),
    }
}

/// A rule's patterns are text. Written bare, one such as `@latest` would be read back as a reference to a list.
fn literal(key: &str, text: &str) -> Value {
    match referenced_list(key, text) {
        Some(_) => InlineTable::from_iter([(LITERAL_KEY, text)]).into(),
        None => string(text),
    }
}

/// A line break is written as `\n`, because in a multi-line string it would change with the file's line ends.
fn string(text: &str) -> Value {
    let escaped = text.contains('\n').then(|| json!(text).to_string().parse().ok()).flatten();
    escaped.unwrap_or_else(|| text.into())
}

pub fn append_rule(text: &str, effect: Decision, spec: &RuleSpec) -> Result<String> {
    if let Some(inline) = parse(text)?.get(effect.name()).and_then(Item::as_array) {
        return append_element(text, inline, &self::inline(spec));
    }
    let is_spaced = text.trim_start_matches(BYTE_ORDER_MARK).is_empty() || text.replace('\r', "").ends_with("\n\n");
    let gap = if is_spaced {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    splice(text, text.len()..text.len(), &format!("{gap}{}", rule_text(effect, spec)))
}

/// Removes the rule that starts at `offset`. A comment above it may be about more than that rule, so it stays.
pub fn remove_rule(text: &str, effect: Decision, offset: usize) -> Result<String> {
    cut_rule(text, effect, offset, false)
}

/// Like [`remove_rule`], but the comments inside the rule stay too, since they may apply to the rule that replaces it.
pub fn retire_rule(text: &str, effect: Decision, offset: usize) -> Result<String> {
    cut_rule(text, effect, offset, true)
}

fn cut_rule(text: &str, effect: Decision, offset: usize, keeps_comments: bool) -> Result<String> {
    let document = parse(text)?;
    let rule = rule_at(&document, effect, offset)?;
    if rule.is_inline_table() {
        return remove_element(text, span(rule.span())?);
    }
    let values = rule.as_table_like().into_iter().flat_map(|table| table.iter());
    let end = values.filter_map(|(_, value)| value.span()).map(|span| span.end).max().unwrap_or(offset);
    let start = line_start(text, offset);
    let previous = line_start(text, start.saturating_sub(1));
    let follows_blank = text.get(previous..start).is_some_and(|line| line.trim().is_empty());
    let (lines, end) = (text.get(start..end).unwrap_or_default().split_inclusive('\n'), line_end(text, end));
    let comments: String =
        lines.filter(|line| keeps_comments && line.trim_start().starts_with('#') && line.ends_with('\n')).collect();
    splice(text, if follows_blank && comments.is_empty() { previous } else { start }..end, &comments)
}

/// Removes `entry` from `key` in the rule that starts at `offset`, and the key with its last entry.
pub fn remove_entry(text: &str, effect: Decision, offset: usize, key: &str, entry: &str) -> Result<String> {
    let document = parse(text)?;
    let rule = rule_at(&document, effect, offset)?;
    let table = rule.as_table_like().context("the rule is not a table")?;
    let found = table.get_key_value(key).or_else(|| table.get_key_value(&key.replace('_', "-")));
    let (written_key, value) = found.with_context(|| format!("the rule has no `{key}`"))?;
    let written = elements(value);
    // Other rules may share the list, so it is not ours to change.
    let element = written.iter().find(|element| spells(element, key, entry)).with_context(|| {
        format!("`{entry}` comes from a list that the rule's `{key}` refers to; change that in the policy's file")
    })?;
    let whole = span(written_key.span())?.start..span(value.span())?.end;
    if written.len() > 1 {
        remove_element(text, span(element.span())?)
    } else if rule.is_inline_table() {
        remove_element(text, whole)
    } else {
        splice(text, line_start(text, whole.start)..line_end(text, whole.end), "")
    }
}

/// Whether `element`, under `key`, is `entry` itself and no reference to a list.
fn spells(element: &Value, key: &str, entry: &str) -> bool {
    let plain = element.as_str().filter(|text| referenced_list(key, text).is_none());
    let literal = || element.as_inline_table()?.get(LITERAL_KEY)?.as_str();
    plain.or_else(literal).is_some_and(|text| text == entry || (key == "tool" && tool_name(text) == entry))
}

/// Sets a key that stands above all tables.
pub fn set(text: &str, key: &str, value: &str) -> Result<String> {
    set_value(text, key, &string(value))
}

fn set_value(text: &str, key: &str, value: &Value) -> Result<String> {
    let document = parse(text)?;
    if let Some(old) = document.get(key) {
        return splice(text, span(old.span())?, &value.to_string());
    }
    let last = document.iter().filter_map(|(_, item)| item.as_value()?.span()).map(|span| span.end).max();
    let place = last.map_or_else(|| line_start(text, 0), |end| line_end(text, end));
    let break_first = if last.is_some() && place == text.len() && !text.ends_with('\n') { "\n" } else { "" };
    splice(text, place..place, &format!("{break_first}{key} = {value}\n"))
}

/// Adds to a key that takes a string or a list.
pub fn push(text: &str, key: &str, entry: &str) -> Result<String> {
    let document = parse(text)?;
    let key = &as_written(&document, key);
    match document.get(key).and_then(Item::as_array) {
        Some(list) => append_element(text, list, &entry.into()),
        None => set_value(
            text,
            key,
            &document.get(key).and_then(Item::as_str).into_iter().chain([entry]).collect::<Array>().into(),
        ),
    }
}

/// Takes one `entry` out of a key that takes a string or a list. The key goes with its last entry, unless it holds comments.
pub fn pull(text: &str, key: &str, entry: &str) -> Result<String> {
    let document = parse(text)?;
    let found = document.get_key_value(&as_written(&document, key));
    let (written_key, value) = found.with_context(|| format!("the policy has no `{key}`"))?;
    let written = elements(value);
    let element = written.iter().find(|element| spells(element, key, entry));
    let element = element.with_context(|| format!("`{entry}` comes from a list that `{key}` refers to"))?;
    let whole = span(written_key.span())?.start..span(value.span())?.end;
    let has_comments = value.is_array() && text.get(whole.clone()).is_some_and(|list| list.contains('#'));
    if written.len() > 1 || has_comments {
        remove_element(text, span(element.span())?)
    } else {
        splice(text, line_start(text, whole.start)..line_end(text, whole.end), "")
    }
}

/// A file may spell a key with dashes.
fn as_written(document: &Document<&str>, key: &str) -> String {
    let dashed = key.replace('_', "-");
    if document.contains_key(&dashed) { dashed } else { key.into() }
}

/// What a key that takes a string or a list holds.
fn elements(value: &Item) -> Vec<&Value> {
    match value.as_array() {
        Some(list) => list.iter().collect(),
        None => value.as_value().into_iter().collect(),
    }
}

/// Replaces `old` with `new` in a key that takes a string or a list.
pub fn replace(text: &str, key: &str, old: &str, new: &str) -> Result<String> {
    let document = parse(text)?;
    let entries = document.get(key).map(elements).unwrap_or_default();
    let mut matching = entries.into_iter().rev().filter(|entry| entry.as_str() == Some(old));
    matching.try_fold(text.to_owned(), |text, entry| splice(&text, span(entry.span())?, &Value::from(new).to_string()))
}

fn parse(text: &str) -> Result<Document<&str>> {
    Ok(Document::parse(text)?)
}

fn rule_at<'a>(document: &'a Document<&str>, effect: Decision, offset: usize) -> Result<&'a Item> {
    let mut rules = (0..).map_while(|position: usize| document.get(effect.name())?.get(position));
    rules.find(|rule| rule.span().is_some_and(|span| span.start == offset)).context("cannot find the rule in its file")
}

/// If the list's `]` has a line of its own, the new element gets one too. Comments stay beside their elements.
fn append_element(text: &str, list: &Array, element: &Value) -> Result<String> {
    let brackets = span(list.span())?;
    let Some(last) = list.iter().last() else {
        return splice(text, brackets.start + 1..brackets.start + 1, &element.to_string());
    };
    let (last, closing) = (span(last.span())?, line_start(text, brackets.end));
    if text.get(closing..brackets.end).is_none_or(|line| line.trim() != "]") {
        return splice(text, last.end..last.end, &format!(", {element}"));
    }
    let line = text.get(line_start(text, last.start)..).unwrap_or_default();
    let indent: String = line.chars().take_while(|letter| [' ', '\t'].contains(letter)).collect();
    let longer = splice(text, closing..closing, &format!("{indent}{element},\n"))?;
    splice(&longer, last.end..last.end, if comma_after(text, last.end).is_some() { "" } else { "," })
}

/// Where the comma of the element that ends at `end` stands. Comments may come first.
fn comma_after(text: &str, end: usize) -> Option<usize> {
    let mut rest = text.get(end..)?.trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    rest.starts_with(',').then(|| text.len() - rest.len())
}

/// Removes an element of a list with its comma, and its line if nothing else is on it.
fn remove_element(text: &str, element: Range<usize>) -> Result<String> {
    let comma = comma_after(text, element.end);
    let text = &comma.map_or_else(|| Ok(text.into()), |comma| splice(text, comma..comma + 1, ""))?;
    let (before, after) = (text.get(..element.start).unwrap_or_default(), text.get(element.end..).unwrap_or_default());
    let (before, after) = match comma {
        Some(_) => (before, after.trim_start_matches(' ')),
        None => (before.trim_end_matches(' ').strip_suffix(',').unwrap_or(before), after),
    };
    let line = line_start(text, before.len())..line_end(text, text.len() - after.len());
    let kept = [text.get(line.start..before.len()), text.get(text.len() - after.len()..line.end)];
    let is_left_empty = kept.iter().flatten().all(|rest| rest.trim().is_empty());
    splice(text, if is_left_empty { line } else { before.len()..text.len() - after.len() }, "")
}

fn splice(text: &str, range: Range<usize>, new: &str) -> Result<String> {
    let new = if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new.into() };
    let kept = text.get(..range.start).zip(text.get(range.end..));
    kept.map(|(before, after)| [before, &new, after].concat()).context("cannot find the place to edit")
}

fn span(span: Option<Range<usize>>) -> Result<Range<usize>> {
    span.context("cannot find the place to edit")
}

fn line_start(text: &str, offset: usize) -> usize {
    let first = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    text.get(..offset).and_then(|before| before.rfind('\n')).map_or(first, |newline| newline + 1)
}

fn line_end(text: &str, offset: usize) -> usize {
    text.get(offset..).and_then(|after| after.find('\n')).map_or(text.len(), |newline| offset + newline + 1)
}
