//! Splitting SQL into statements and words.
//!
//! Dialects disagree on backslashes, dollar quotes and most comments, and a reading that differs from the client's could
//! take a statement for a string. So text with one of those is not split at all.

use crate::model::schema::DatabaseKind;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, a name or a number, in lower case and without its quotes. Dots belong to it.
    Word(String),
    String(&'a str),
    Sign(char),
}

#[derive(Debug, PartialEq)]
pub enum Statement<'a> {
    Sql(Vec<Token<'a>>),
    /// A line for the client itself: `.tables`, `\dt`.
    ClientCommand(&'a str),
}

pub fn statements(text: &str, kind: DatabaseKind) -> Option<Vec<Statement<'_>>> {
    let has_dot_commands = matches!(kind, DatabaseKind::Sqlite | DatabaseKind::Duckdb);
    // To sqlite3, a line with only one of these ends a statement.
    if has_dot_commands && text.lines().any(ends_statement) {
        return None;
    }
    let (mut statements, mut tokens, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let after = rest.get(first.len_utf8()..)?;
        let starts_command =
            if has_dot_commands { first == '.' } else { first == '\\' && kind == DatabaseKind::Postgres };
        rest = match first {
            _ if starts_command && tokens.is_empty() => {
                let (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
                statements.push(Statement::ClientCommand(line.trim_end()));
                rest
            }
            ';' => {
                statements.push(Statement::Sql(std::mem::take(&mut tokens)));
                after
            }
            '\\' if kind == DatabaseKind::Mysql && after.starts_with('G') => {
                statements.push(Statement::Sql(std::mem::take(&mut tokens)));
                after.get(1..)?
            }
            '-' if after.starts_with("- ") => {
                let (comment, rest) = after.split_once('\n').unwrap_or((after, ""));
                Some(rest).filter(|_| !comment.trim_end().contains(['\r', '\\']))?
            }
            '-' if after.starts_with('-') => return None,
            '/' if after.starts_with('*') => return None,
            '\\' | '$' | '#' | '{' => return None,
            '\'' => {
                let (string, rest) = after.split_once('\'').filter(|(string, _)| !string.contains('\\'))?;
                tokens.push(Token::String(string));
                rest
            }
            '"' | '`' | '[' if first != '[' || kind == DatabaseKind::Sqlite => {
                let (name, rest) = after.split_once(if first == '[' { ']' } else { first })?;
                if name.contains(['\'', '"', '`', ';', '\\', '\n']) {
                    return None;
                }
                tokens.push(Token::Word(name.to_lowercase()));
                rest
            }
            _ if is_in_word(first) => {
                let (word, rest) = rest.split_at_checked(rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()))?;
                tokens.push(Token::Word(word.to_lowercase()));
                rest
            }
            _ if first.is_ascii_whitespace() => after,
            _ => {
                tokens.push(Token::Sign(first));
                after
            }
        };
    }
    statements.push(Statement::Sql(tokens));
    statements.retain(|statement| !matches!(statement, Statement::Sql(tokens) if tokens.is_empty()));
    Some(statements)
}

fn ends_statement(line: &str) -> bool {
    let first = line.split([' ', '\t', '-']).find(|word| !word.is_empty()).unwrap_or_default();
    first == "/" || first.eq_ignore_ascii_case("go")
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.') || !character.is_ascii()
}

impl Token<'_> {
    pub fn word(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::String(_) | Self::Sign(_) => None,
        }
    }
}
