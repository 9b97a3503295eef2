//! Finding the description of a program, a subcommand or a native tool.

use crate::model::built_in;
use crate::model::schema::{Description, ToolDescription};

/// A policy's own descriptions, in front of the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub own: Vec<Description>,
    pub own_tools: Vec<ToolDescription>,
}

impl Catalog {
    pub fn has_own(&self) -> bool {
        !self.own.is_empty() || !self.own_tools.is_empty()
    }

    /// Adds the descriptions of `other`, which win where both describe a name.
    pub fn overlay(&mut self, other: Self) {
        self.own.splice(0..0, other.own);
        self.own_tools.splice(0..0, other.own_tools);
    }

    pub fn tool(&self, name: &str) -> Option<&ToolDescription> {
        self.own_tool(name).or_else(|| built_in::tool(name))
    }

    pub fn own_tool(&self, name: &str) -> Option<&ToolDescription> {
        self.own_tools.iter().find(|tool| tool.name.strs().any(|own| own == name))
    }

    /// The described name and the description of `typed`, a program or a program with subcommands.
    pub fn find(&self, typed: &str) -> Option<(&str, &Description)> {
        let own = self.own.iter().find_map(|description| {
            let aliased =
                description.name.strs().next().filter(|_| description.aliases.strs().any(|alias| alias == typed));
            Some((description.name.strs().find(|name| *name == typed).or(aliased)?, description))
        });
        own.or_else(|| built_in::program(typed))
    }

    /// The described name alone, which needs no description to be decoded.
    pub fn name_of(&self, typed: &str) -> Option<&str> {
        if self.own.is_empty() { built_in::program_name(typed) } else { self.find(typed).map(|(name, _)| name) }
    }

    /// Like [`Self::find`] for a program as people also name it: `GIT` on macOS, `python3.12`, `prisma@latest`.
    pub fn find_program(&self, name: &str) -> Option<(&str, &Description)> {
        self.find(name).or_else(|| {
            let name = without_tag(name).to_lowercase();
            let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.' || last == '-');
            self.find(&name).or_else(|| self.find(unversioned))
        })
    }

    /// Whether some described name goes on after `prefix`, which ends in a space.
    pub fn continues(&self, prefix: &str) -> bool {
        let mut own = self.own.iter().flat_map(|description| description.name.strs().chain(description.aliases.strs()));
        own.any(|name| name.starts_with(prefix)) || built_in::has_program_starting_with(prefix)
    }
}

pub fn without_tag(name: &str) -> &str {
    name.split_once('@').map_or(name, |(name, _)| name)
}
