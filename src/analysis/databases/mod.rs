//! Which database a client works on, and how much it does there. The word lists are in `rules/programs/databases.toml`.
//!
//! Each reader knows a small, plain part of its language. All else counts as doing anything.

mod connection;
mod mongo;
mod sql;
mod sql_tokens;

use crate::analysis::programs::Meaning;
use crate::model::built_in;
use crate::model::parts::Database;
use crate::model::schema::{DatabaseKind, DatabasePlace, DatabaseUse};
use crate::model::site::Site;
use crate::model::text::{Text, TextBuf};
use crate::model::word::Word;

pub struct Client<'a> {
    pub kind: DatabaseKind,
    pub meaning: &'a Meaning,
    pub input: &'a Word,
    pub site: &'a Site,
    /// The value of a variable of the client's environment.
    pub variable: &'a dyn Fn(&str) -> Option<TextBuf>,
    pub is_temporary: &'a dyn Fn(&Text) -> bool,
    pub is_in_workspace: &'a dyn Fn(&Text) -> bool,
}

/// One of the packs' lists. An entry may hold several words, with blanks between them.
pub struct WordList(Vec<String>);

pub fn used_by(client: &Client) -> Database {
    let usage = client.usage().unwrap_or(DatabaseUse::Anything);
    let place = match connection::place(client).unwrap_or(DatabasePlace::Remote) {
        DatabasePlace::Remote => DatabasePlace::Remote,
        _ if client.makes_or_drops_only_test_databases() => {
            return Database { place: DatabasePlace::Test, usage: DatabaseUse::Changes };
        }
        // From `:memory:`, an `ATTACH` reaches any other database.
        _ if usage == DatabaseUse::Anything => DatabasePlace::Local,
        place => place,
    };
    Database { place, usage }
}

/// `shop_test` and `test2.db` are, and `latest` is not.
fn is_named_for_tests(name: &str) -> bool {
    has_word(name, &["test", "tests", "testing", "testdb"])
}

/// On this machine, such a database is the far end of a tunnel, or this machine is the server.
pub fn is_named_for_production(name: &str) -> bool {
    has_word(name, &["prod", "production", "staging"])
}

fn has_word(name: &str, words: &[&str]) -> bool {
    let mut pieces = name.split(|character: char| !character.is_ascii_alphabetic());
    pieces.any(|piece| words.iter().any(|word| word.eq_ignore_ascii_case(piece)))
}

impl<'a> Client<'a> {
    fn has_flag(&self, name: &str) -> bool {
        self.meaning.flags.iter().any(|flag| flag.names.iter().any(|own| own == name))
    }

    fn values(&self, names: &[&str]) -> Vec<&'a Text> {
        let flags = self.meaning.flags.iter().filter(|flag| flag.names.iter().any(|own| names.contains(&own.as_str())));
        flags.filter_map(|flag| flag.value.as_deref()).collect()
    }

    fn operands(&self) -> Vec<&'a Text> {
        self.meaning.operands.iter().map(|operand| &*operand.text).collect()
    }

    /// The programs that create or drop the database which they name, and take no statements.
    fn manages_database(&self) -> bool {
        matches!(self.meaning.program.encoded(), "createdb" | "dropdb" | "mysqladmin")
    }

    /// The texts that the client runs. `None` if one is not known.
    fn texts(&self) -> Option<Vec<&'a str>> {
        let mut texts = match self.kind {
            DatabaseKind::Postgres => self.values(&["--command"]),
            DatabaseKind::Mysql => self.values(&["--execute"]),
            DatabaseKind::Sqlite | DatabaseKind::Duckdb => {
                self.operands().into_iter().skip(1).chain(self.values(&["-c"])).collect()
            }
            DatabaseKind::Redis => self.operands().into_iter().take(1).collect(),
            DatabaseKind::Mongo => self.values(&["--eval"]),
        };
        if texts.is_empty() && !self.has_flag("--list") && !self.has_flag("--scan") {
            texts.push(&self.input.text);
        }
        texts.extend(self.values(&["-cmd"]));
        let runs_file = self.has_flag("--file") || self.has_flag("-init");
        if runs_file || self.meaning.open_flags {
            return None;
        }
        texts.into_iter().map(Text::known).collect()
    }

    fn usage(&self) -> Option<DatabaseUse> {
        if self.manages_database() {
            return Some(DatabaseUse::Changes);
        }
        let mut most = DatabaseUse::Reads;
        for text in self.texts()? {
            let usage = match self.kind {
                DatabaseKind::Redis => redis_usage(text),
                DatabaseKind::Mongo => mongo::usage(text)?,
                _ => sql::usage(text, self.kind)?,
            };
            most = most.max(usage);
        }
        Some(most)
    }

    /// `psql -c 'DROP DATABASE shop_test'` connects to one database and works on another.
    fn makes_or_drops_only_test_databases(&self) -> bool {
        let is_for_tests = |text: &&str| {
            sql::databases_made_or_dropped(text, self.kind).is_some_and(|names| {
                !names.is_empty() && names.iter().all(|name| is_named_for_tests(name) && !is_named_for_production(name))
            })
        };
        matches!(self.kind, DatabaseKind::Postgres | DatabaseKind::Mysql)
            && !self.manages_database()
            && self.texts().is_some_and(|texts| !texts.is_empty() && texts.iter().all(is_for_tests))
    }
}

/// Each line is one command, and its first word says what it does.
fn redis_usage(text: &str) -> DatabaseUse {
    let reads = WordList::named("redis-reads");
    let mut commands = text.lines().filter_map(|line| line.split_whitespace().next());
    if commands.all(|command| reads.has(command)) { DatabaseUse::Reads } else { DatabaseUse::Anything }
}

impl WordList {
    pub fn named(name: &str) -> Self {
        Self(built_in::list(name).unwrap_or_default())
    }

    /// Case is ignored.
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().flat_map(|entry| entry.split(' ')).any(|listed| listed.eq_ignore_ascii_case(word))
    }
}
