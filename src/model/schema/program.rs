//! Descriptions of programs, tools and the environment. `docs/descriptions.md` explains each key.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{Need, Searching, Strings, Tasks, Walk};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    pub name: Strings,
    pub aliases: Strings,
    pub flags: Strings,
    pub unsafe_flags: Strings,
    pub attached: Strings,
    pub pairs: Strings,
    pub options: BTreeMap<Role, Strings>,
    pub unlisted_options: Option<UnlistedOptions>,
    pub operands: Operands,
    pub default_operand: Option<String>,
    pub implicit: BTreeMap<Role, Strings>,
    pub when: Vec<Variant>,
    pub writer: bool,
    pub recursive: Strings,
    pub walk: Option<Box<Walk>>,
    pub search: Option<Box<Searching>>,
    pub takes_jq: bool,
    pub neutral: bool,
    pub runs_scripts: bool,
    pub runs_packages: bool,
    pub options_variable: Option<String>,
    pub tasks: Option<Box<Tasks>>,
    pub needs: Vec<Need>,
    /// By names joined with `|`. These subcommands need no description of their own.
    pub subcommand_needs: BTreeMap<String, Vec<Need>>,
    pub appends: Option<Appends>,
    pub shell: bool,
    pub database: Option<super::DatabaseKind>,
    pub prints: Prints,
    pub implies: BTreeMap<String, String>,
    pub single_dash: bool,
    pub abbreviations: bool,
    pub bundled_first: bool,
    pub local_options: bool,
}

/// What the options that a description leaves out can do. Without this key, only the paths in their values count.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnlistedOptions {
    Harmless,
    Unsafe,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub flags: Strings,
    pub operands: Option<Operands>,
    pub default_operand: Option<String>,
    pub implicit: Option<BTreeMap<Role, Strings>>,
    pub prints: Option<Prints>,
    #[serde(default)]
    pub options: BTreeMap<Role, Strings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Text,
    Path,
    Read,
    Write,
    Delete,
    Edit,
    Move,
    Destination,
    Link,
    Folder,
    Upload,
    Filter,
    Expression,
    Revision,
    Branch,
    Worktree,
    Chdir,
    Command,
    Module,
    Placeholder,
    Assignment,
    Setting,
    Override,
    Shell,
    Script,
    Code,
    Sed,
    Awk,
    Jq,
    Unsafe,
}

/// The roles of a program's operands, and the position of the one that repeats.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Strings")]
pub struct Operands {
    pub roles: Vec<Role>,
    pub repeating: Option<usize>,
}

impl TryFrom<Strings> for Operands {
    type Error = String;

    fn try_from(names: Strings) -> Result<Self, String> {
        if names.strs().filter(|name| name.ends_with("...")).count() > 1 {
            return Err("only one role may repeat".into());
        }
        let role = |name: &str| Role::deserialize(StrDeserializer::<Error>::new(name.trim_end_matches("...")));
        let roles = names.strs().map(role).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { roles, repeating: names.iter().position(|name| name.ends_with("...")) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Appends {
    Input,
    Paths,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prints {
    #[default]
    Unknown,
    Number,
    Word,
    Paths,
    Input,
    Directory,
    Workspace,
    TempPath,
    Location,
    Basename,
    Dirname,
    Realpath,
}

/// What the arguments of a native tool mean. Each list names arguments.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolDescription {
    pub name: Strings,
    pub read: Strings,
    pub write: Strings,
    pub delete: Strings,
    pub patch: Strings,
    /// The text that an edit replaces, and the text that it puts in. They only serve to show the edit as a diff.
    pub old_text: Strings,
    pub new_text: Strings,
    /// All that the file holds afterwards.
    pub whole_text: Strings,
    pub shell: Strings,
    /// The agent has it beside its shell, so a rule that names it is not about every command.
    pub beside_shell: bool,
    /// Text that runs and is not bash's: PowerShell, or keys typed into a process. Deny rules read it all the same.
    pub code: Strings,
    /// The command that `code` is the last argument of.
    pub runs_like: Strings,
    /// It does more than touch its files, and may name none. So the call needs an allow rule of its own.
    pub does_more: bool,
    /// The arguments' values with which it only reads the files that it otherwise writes.
    pub only_reads_when: BTreeMap<String, String>,
    pub subject: Strings,
    /// Text in which every URL is fetched.
    pub urls: Strings,
    /// Globs that choose among the files below the paths that are read.
    pub filter: Strings,
    pub default_path: Option<String>,
    /// The command that a search is like, and the option of that command that each argument stands for.
    pub searches_like: Strings,
    pub search_options: BTreeMap<String, String>,
}

/// `rules/environment.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    pub command_variables: Strings,
    pub unsafe_variables: Strings,
    pub harmless_assignments: Strings,
    pub command_settings: Strings,
    pub harmless_settings: Strings,
    pub program_folders: Strings,
}

/// `rules/values.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueLists {
    pub software_folders: Strings,
    pub machine_folders: Strings,
    pub cache_folders: Strings,
    pub worktree_folders: Strings,
    pub input_names: Strings,
    pub cache_names: Strings,
    pub output_names: Strings,
    pub database_variables: Strings,
    pub database_schemes: Strings,
    pub local_hosts: Strings,
    pub downloads: Strings,
    pub guarded_files: Strings,
}
