//! The values of this process's secret variables, which an agent may have read and then typed with nothing to mark them.

use std::env;
use std::ops::Range;
use std::sync::OnceLock;

use super::scan::{self, ends_word};
use super::signs::Signs;

/// A shorter value could be a piece of any word.
const SHORTEST: usize = 8;
/// Each is searched for in every text.
const MOST: usize = 64;

pub fn secrets(signs: Signs, text: &str) -> Vec<Range<usize>> {
    static VALUES: OnceLock<Vec<String>> = OnceLock::new();
    if text.len() < SHORTEST {
        return Vec::new();
    }
    let values = VALUES.get_or_init(|| {
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        secret_values(signs, variables)
    });
    let places = values.iter().flat_map(|value| text.match_indices(value.as_str()));
    places.map(|(start, value)| start..start + value.len()).collect()
}

/// The values under names that say so, and the passwords in URLs such as `DATABASE_URL`'s.
pub fn secret_values(signs: Signs, variables: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let mut values = Vec::new();
    for (name, value) in variables {
        if is_distinct(&value) && signs.names_secret(&name) {
            values.push(value);
        } else if value.contains("://") {
            let inside = scan::secrets(signs, &value).into_iter().filter_map(|secret| value.get(secret));
            values.extend(inside.filter(|secret| is_distinct(secret)).map(String::from));
        }
    }
    values.truncate(MOST);
    values
}

/// Whether a variable holds a secret, however weak. A path under a name such as `TOKEN_FILE` is none.
pub fn is_secret(signs: Signs, name: &str, value: &str) -> bool {
    let is_plain = value.starts_with(['/', '~']) || matches!(value, "0" | "1" | "true" | "false");
    (signs.names_secret(name) && !is_plain)
        || signs.is_key(value)
        || (value.contains("://") && !scan::secrets(signs, value).is_empty())
}

/// With `PGPASSWORD=postgres`, masking every `postgres` would hide commands and tell the password too.
fn is_distinct(value: &str) -> bool {
    value.len() >= SHORTEST
        && !value.starts_with(['-', '/', '.', '~'])
        && value.contains(|character: char| character.is_ascii_digit() || character.is_uppercase())
        && !value.contains(ends_word)
        && !value.ends_with('$')
}
