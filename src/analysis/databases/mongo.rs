//! How much a text for mongosh does. It is JavaScript, so only chains of known calls on `db` with plain data are read.

use super::WordList;
use crate::model::schema::DatabaseUse;

/// The names that may stand alone. Any other, such as `process`, leads out of the database.
const VALUES: [&str; 7] = ["db", "JSON", "true", "false", "null", "new", "printjson"];
/// These write a collection, run code on the server, or lead to JavaScript's own machinery.
const ESCAPES: [&str; 7] = ["$out", "$merge", "$where", "$function", "$accumulator", "constructor", "__"];

pub fn usage(text: &str) -> Option<DatabaseUse> {
    if matches!(text.trim(), "show dbs" | "show databases" | "show collections" | "show tables") {
        return Some(DatabaseUse::Reads);
    } else if text.contains('\\') || ESCAPES.iter().any(|escape| text.contains(escape)) {
        return None;
    }
    let (reads, changes) = (WordList::named("mongo-reads"), WordList::named("mongo-changes"));
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '$');
    let (mut most, mut previous, mut rest) = (DatabaseUse::Reads, ';', text.trim_start());
    while let Some(first) = rest.chars().next() {
        let mut after = rest.get(first.len_utf8()..)?;
        // A bracket after a value calls it or picks a member of it: `db['drop']()`.
        let follows_value = is_in_name(previous) || ")]}'\"".contains(previous);
        match first {
            '\'' | '"' => after = after.split_once(first)?.1,
            '[' if follows_value => return None,
            '(' if !is_in_name(previous) => return None,
            _ if is_in_name(first) => {
                let (name, tail) = rest.split_at_checked(rest.find(|next| !is_in_name(next)).unwrap_or(rest.len()))?;
                after = tail.trim_start();
                if after.starts_with('(') && !reads.has(name) {
                    most = changes.has(name).then_some(DatabaseUse::Changes)?;
                }
                // A member must be called or lead on. `find(db.dropDatabase, db)` would call the one that it is given.
                let is_plain = match previous {
                    '.' => after.starts_with(['(', '.']) || name == "length",
                    _ => after.starts_with(['(', ':']) || VALUES.contains(&name),
                };
                if !is_plain && !first.is_ascii_digit() {
                    return None;
                }
            }
            _ if ".,:;-()[]{}".contains(first) => {}
            _ => return None,
        }
        (previous, rest) = (first, after.trim_start());
    }
    (most == DatabaseUse::Reads || !text.contains("getSiblingDB")).then_some(most)
}
