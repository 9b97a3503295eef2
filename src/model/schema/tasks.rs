//! The `tasks` key of a description: how a runner's words choose recipes. `docs/descriptions.md` explains each key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Strings;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tasks {
    pub format: TaskFormat,
    pub run: Strings,
    pub own: Strings,
    pub direct: Strings,
    pub implied: BTreeMap<String, String>,
    pub everywhere: Strings,
    pub option: Strings,
    pub prefixes: Strings,
    pub several: bool,
    pub takes_options: bool,
    pub hooks: bool,
    pub partial: bool,
    pub file: Strings,
    pub members: Strings,
    pub all_members: Strings,
    pub root: Strings,
    pub no_hooks: Strings,
    pub rehearsal: Strings,
    pub idle: Strings,
    pub unclear: Strings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskFormat {
    #[default]
    Package,
    Turbo,
    Make,
    Just,
    Taskfile,
    Mise,
    Deno,
    Composer,
    Poe,
    Pdm,
    Hatch,
    Taskipy,
    Rye,
}
