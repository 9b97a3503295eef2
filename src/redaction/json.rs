//! Masking secrets in JSON, where a key says what its value is.

use serde_json::{Map, Value};

use super::scan::is_syntax;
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
    let mut redacted = Map::new();
    for (key, value) in fields {
        let is_labelled_secret = key == "value" && label.is_some_and(|label| signs.names_secret(label));
        let is_secret = is_labelled_secret || signs.is_secret_field(key);
        let shown = if is_secret { mask_whole(signs, value) } else { redact(signs, value) };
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
