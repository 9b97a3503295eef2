//! The words in which descriptions and rules speak of databases.

use serde::{Deserialize, Serialize};

/// How a client names its database, and which language it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DatabaseKind {
    Postgres,
    Mysql,
    Sqlite,
    Duckdb,
    Redis,
    Mongo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DatabasePlace {
    /// On another machine, or not known to be on this one.
    Remote,
    Local,
    /// A SQLite file in the workspace, which undo saves before it changes.
    Workspace,
    /// Local, and named for tests.
    Test,
    /// In memory or in the temp folder.
    Scratch,
}

/// The most that a command's statements do, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DatabaseUse {
    Reads,
    /// They change the database's own tables and rows, and nothing else.
    Changes,
    /// They cannot be read, or may reach a file, a program, an account or another database.
    Anything,
}
