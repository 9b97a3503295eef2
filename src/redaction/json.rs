//! Masking secrets in JSON, where a key says what its value is.

use serde_json::{Map, Value};

use super::scan::{is_name, is_syntax};
use super::signs::Signs;
use super::{MASK, redact_by};

pub fn redact(signs: Signs, value: &Value) -> Value {
    match value {
        Value::String(text) => redact_by(signs, text).into(),
        Value::Array(items) => redact_items(signs, items),
        Value::Object(fields) => redact_fields(signs, fields),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

fn redact_fields(signs: Signs, fields: &Map<String, Value>) -> Value {
    // Headers and variables are often listed as `{"name": …, "value": …}`.
    let label = ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str());
    let is_path = |key: &str| ["path", "Path", "file", "filename"].iter().any(|ending| key.ends_with(ending));
    let names_secret_file =
        |(key, value): (&String, &Value)| is_path(key) && value.as_str().is_some_and(|path| signs.is_secret_file(path));
    let is_about_secret_file = fields.iter().any(names_secret_file);
    let mut redacted = Map::new();
    for (key, value) in fields {
        let is_labelled_secret = key == "value" && label.is_some_and(|label| signs.names_secret(label));
        let is_secret = is_labelled_secret || signs.is_secret_field(key);
        let shown = if is_secret {
            mask_whole(signs, value)
        } else if is_about_secret_file {
            mask_content(signs, key, value)
        } else {
            redact(signs, value)
        };
        redacted.insert(redact_by(signs, key).into(), shown);
    }
    redacted.into()
}

/// Masks the value of a secret key. An object stays readable, as in `"credentials": {"user": …}`, since its own keys
/// tell which of its values are secret.
fn mask_whole(signs: Signs, value: &Value) -> Value {
    match value {
        Value::String(_) | Value::Number(_) => MASK.into(),
        Value::Array(items) => items.iter().map(|item| mask_whole(signs, item)).collect(),
        Value::Object(_) | Value::Null | Value::Bool(_) => redact(signs, value),
    }
}

/// Masks the text that a tool puts in a secret file or takes from it, also in a list of edits.
fn mask_content(signs: Signs, key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if signs.is_content_field(key) => {
            text.split('\n').map(|line| mask_line(signs, line)).collect::<Vec<_>>().join("\n").into()
        }
        Value::Array(items) => items.iter().map(|item| mask_content(signs, key, item)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, value)| (key.clone(), mask_content(signs, key, value))).collect())
        }
        _ if signs.is_secret_field(key) => mask_whole(signs, value),
        _ => redact(signs, value),
    }
}

/// A variable's name stays. So does a substitution, since a shell may load the file and run it.
fn mask_line(signs: Signs, line: &str) -> String {
    if line.trim().is_empty() || line.contains("$(") || line.contains('`') {
        return redact_by(signs, line).into();
    }
    let is_variable = |name: &str| name.strip_prefix("export ").unwrap_or(name).chars().all(is_name);
    match line.split_once('=') {
        // A line of Base64 ends in `=` too.
        Some((name, value)) if is_variable(name) && !value.trim_matches(['=', '\r']).is_empty() => {
            format!("{name}={MASK}")
        }
        _ => MASK.into(),
    }
}

/// A list may be an argument vector, where the secret follows its option: `["--token", "…"]`.
fn redact_items(signs: Signs, items: &[Value]) -> Value {
    let before = std::iter::once(None).chain(items.iter().map(Value::as_str));
    let redacted = items.iter().zip(before).map(|(item, before)| {
        let after_option = before.is_some_and(|word| word.starts_with("--") && signs.names_secret(word));
        let is_value = item.as_str().is_some_and(|word| !word.starts_with('-') && !word.contains(is_syntax));
        if after_option && is_value { MASK.into() } else { redact(signs, item) }
    });
    redacted.collect()
}
