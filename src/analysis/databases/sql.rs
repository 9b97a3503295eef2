//! How much a text of SQL does. `None` if it may do anything.

use super::WordList;
use super::sql_tokens::{Statement, Token, statements};
use crate::model::schema::{DatabaseKind, DatabaseUse};

/// In a query, one of these means that it changes something: `SELECT … INTO`, `EXPLAIN ANALYZE DELETE …`.
const CHANGING_WORDS: [&str; 11] =
    ["into", "insert", "update", "delete", "merge", "create", "drop", "alter", "truncate", "execute", "refresh"];

struct Lists {
    functions: WordList,
    escapes: WordList,
}

pub fn usage(text: &str, kind: DatabaseKind) -> Option<DatabaseUse> {
    let lists = Lists { functions: WordList::named("sql-plain-functions"), escapes: WordList::named("sql-escapes") };
    let mut most = DatabaseUse::Reads;
    for statement in statements(text, kind)? {
        let usage = match statement {
            Statement::Sql(tokens) => statement_usage(&tokens, kind, &lists)?,
            Statement::ClientCommand(line) => only_shows(line).then_some(DatabaseUse::Reads)?,
        };
        most = most.max(usage);
    }
    Some(most)
}

/// The names in `DROP DATABASE a; CREATE DATABASE b`, if the text has no other statement.
pub fn databases_made_or_dropped(text: &str, kind: DatabaseKind) -> Option<Vec<String>> {
    let name_in = |statement: &Statement| {
        let Statement::Sql(tokens) = statement else { return None };
        let words: Vec<&str> = tokens.iter().map(Token::word).collect::<Option<_>>()?;
        match words.as_slice() {
            ["drop" | "create", "database", rest @ ..] => match rest {
                [name] | ["if", "exists", name] | ["if", "not", "exists", name] => Some((*name).to_owned()),
                _ => None,
            },
            _ => None,
        }
    };
    statements(text, kind)?.iter().map(name_in).collect()
}

/// psql runs what stands between backquotes, and takes another command after a backslash.
fn only_shows(line: &str) -> bool {
    let (command, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let is_plain = |character: char| character.is_alphanumeric() || " _.*%,|-\"'".contains(character);
    WordList::named("sql-client-reads").has(command.trim_end_matches('+')) && arguments.chars().all(is_plain)
}

fn statement_usage(tokens: &[Token], kind: DatabaseKind, lists: &Lists) -> Option<DatabaseUse> {
    let words: Vec<&str> = tokens.iter().filter_map(Token::word).collect();
    let is_escape = |word: &&str| lists.escapes.has(word) || word.split('.').any(|piece| lists.escapes.has(piece));
    if words.iter().any(is_escape) || (kind == DatabaseKind::Duckdb && tokens.iter().any(may_name_private_file)) {
        return None;
    }
    let usage = match words.as_slice() {
        ["pragma", name, ..] => return pragma_usage(name, tokens.len() > 2),
        ["show", "create", _, _] | ["begin" | "commit" | "rollback" | "end"] | ["begin" | "start", "transaction"] => {
            DatabaseUse::Reads
        }
        ["select" | "with" | "values" | "table" | "from" | "show" | "describe" | "desc" | "summarize", ..] => {
            if words.iter().any(|word| CHANGING_WORDS.contains(word)) {
                DatabaseUse::Changes
            } else {
                DatabaseUse::Reads
            }
        }
        // `EXPLAIN ANALYZE` runs its statement, whatever that is.
        ["explain", rest @ ..] => {
            let is_option =
                |word: &&&str| ["query", "plan", "analyze", "verbose", "buffers", "format", "json"].contains(*word);
            let explains_query =
                rest.iter().find(|word| !is_option(word)).is_some_and(|verb| matches!(*verb, "select" | "with"));
            (explains_query && !rest.iter().any(|word| CHANGING_WORDS.contains(word))).then_some(DatabaseUse::Reads)?
        }
        ["insert" | "replace" | "update" | "delete" | "truncate" | "analyze" | "reindex", ..] | ["vacuum"] => {
            DatabaseUse::Changes
        }
        ["create" | "drop" | "alter", rest @ ..] => {
            let object = rest
                .iter()
                .find(|word| !["or", "replace", "unique", "temp", "temporary", "materialized"].contains(*word))?;
            // To MySQL a schema is a database.
            let is_own = ["table", "index", "view", "sequence", "type", "trigger"].contains(object)
                || (*object == "schema" && kind != DatabaseKind::Mysql);
            is_own.then_some(DatabaseUse::Changes)?
        }
        _ => return None,
    };
    let names_other_database = |word: &&str| word.contains('.') && word.parse::<f64>().is_err();
    if usage == DatabaseUse::Changes && kind == DatabaseKind::Mysql && words.iter().any(names_other_database) {
        return None;
    }
    calls_only_plain_functions(tokens, &words, lists).then_some(usage)
}

fn pragma_usage(name: &str, has_argument: bool) -> Option<DatabaseUse> {
    if WordList::named("sql-reporting-pragmas").has(name) {
        return Some(DatabaseUse::Reads);
    }
    WordList::named("sql-setting-pragmas").has(name).then_some(if has_argument {
        DatabaseUse::Changes
    } else {
        DatabaseUse::Reads
    })
}

/// A query can do anything through a function, as with `writefile(…)` or `pg_terminate_backend(…)`.
fn calls_only_plain_functions(tokens: &[Token], words: &[&str], lists: &Lists) -> bool {
    let makes_index = matches!(words, ["create", "index", ..] | ["create", "unique", "index", ..]);
    let mut before = None;
    for pair in tokens.windows(2) {
        let is_table =
            matches!(before, Some("into" | "table" | "exists" | "references" | "view" | "with" | "recursive"))
                || (makes_index && before == Some("on"));
        match pair {
            [Token::Word(name), Token::Sign('(')] if !is_table && !lists.functions.has(name) => return false,
            // SQLite takes a string for a name where one is expected.
            [Token::String(_), Token::Sign('(')] => return false,
            _ => before = pair.first().and_then(Token::word),
        }
    }
    true
}

/// DuckDB reads a file or a URL that is named in place of a table. Tables of data in this folder are fine.
fn may_name_private_file(token: &Token) -> bool {
    let name = match token {
        Token::Word(word) => word.as_str(),
        Token::String(string) => string,
        Token::Sign(_) => return false,
    };
    name.starts_with(['/', '~'])
        || ["..", "://", "json"].iter().any(|sign| name.to_lowercase().contains(sign) && name.contains(['.', '/']))
}
