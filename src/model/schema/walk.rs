//! How a program goes through folders and searches files. `docs/descriptions.md` explains each key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Strings;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Walk {
    pub when: Strings,
    pub shallow: bool,
    pub depth: Strings,
    pub follows: Strings,
    pub hidden: Option<Strings>,
    pub untracked: Option<Strings>,
    pub ignore_files: Strings,
    pub ignoring: Option<Strings>,
    pub not_ignoring: Strings,
    pub style: GlobStyle,
    pub only: Strings,
    pub keep: Strings,
    pub skip: Strings,
    pub skip_files: Strings,
    pub skip_folders: Strings,
    pub globs: Strings,
    pub extensions: Strings,
    pub types: Strings,
    pub not_types: Strings,
    pub type_globs: BTreeMap<String, String>,
    pub first_wins: bool,
    pub positional: bool,
    pub lists: Strings,
    pub from: Strings,
    pub unsure: Strings,
    pub pathspecs: bool,
    pub settings: Option<String>,
    pub copies: bool,
    pub compares: Strings,
    pub one_sided: Strings,
    pub leave_out: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Searching {
    pub syntax: Syntax,
    pub in_names: bool,
    pub patterns: Strings,
    pub fixed: Strings,
    pub extended: Strings,
    pub perl: Strings,
    pub ignore_case: Strings,
    pub smart_case: Strings,
    pub words: Strings,
    pub lines: Strings,
    pub invert: Strings,
    pub multiline: Strings,
    pub context: Strings,
    pub unsure: Strings,
}

/// What a filter's glob is held against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GlobStyle {
    /// The entry's name.
    #[default]
    Name,
    /// The name, or the whole path if the glob has a slash. Braces list alternatives.
    Gitignore,
    /// Any run of names that ends the path.
    Tail,
    /// The whole path, in which `*` also matches slashes.
    Path,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    Fixed,
    #[default]
    Basic,
    Extended,
    Perl,
}
