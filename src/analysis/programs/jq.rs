//! Filters in the language of jq, which `gh --jq` and yq also take.

use super::Effect;
use crate::model::word::Word;

const ENVIRONMENT: [&str; 4] = ["env", "$ENV", "strenv", "envsubst"];

/// A filter has no effects, but one that reads the environment could print any token in it.
pub fn effects(filter: &Word) -> Result<Vec<Effect>, String> {
    let code = without_strings(filter.text.encoded());
    let is_in_name = |character: char| character.is_alphanumeric() || "_$.".contains(character);
    let mut rest = code.as_str();
    while let Some(start) = rest.find(is_in_name) {
        let (_, from_name) = rest.split_at(start);
        let (path, after) = from_name.split_at(from_name.find(|next| !is_in_name(next)).unwrap_or(from_name.len()));
        // `.env` is a field, and `{env: 1}` has a key.
        let name = path.split('.').next().unwrap_or_default();
        if ENVIRONMENT.contains(&name) && !(path == "env" && after.trim_start().starts_with(':')) {
            return Err("this filter reads the environment, which holds tokens and passwords".into());
        }
        rest = after;
    }
    Ok(Vec::new())
}

/// Whether the word is as plain as the name of a file, such as `config/env.json`.
pub fn is_file_name(word: &Word) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "_-./*".contains(character);
    word.text.filled_with("").chars().all(is_plain)
}

/// The filter without its comments and the text of its strings. What a string interpolates with `\(…)` stays.
fn without_strings(filter: &str) -> String {
    let (mut code, mut in_string) = (String::new(), false);
    // For each open parenthesis, whether closing it goes back into a string.
    let mut open = Vec::new();
    let mut rest = filter.chars();
    while let Some(character) = rest.next() {
        match character {
            '"' => in_string = !in_string,
            '\\' if in_string => {
                let escaped = rest.next();
                if escaped == Some('(') {
                    open.push(true);
                    in_string = false;
                }
            }
            '#' if !in_string => drop(rest.find(|next| *next == '\n')),
            '(' if !in_string => open.push(false),
            ')' if !in_string => in_string = open.pop() == Some(true),
            _ => {}
        }
        code.push(if in_string || character == '#' { ' ' } else { character });
    }
    code
}
