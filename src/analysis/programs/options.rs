//! Looking up an option in the descriptions of a command and of those above it.

use crate::model::schema::{Description, Role};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Nothing,
    /// No value, and an effect that vetsh cannot follow.
    Unsafe,
    /// A value only when it is joined to the option.
    Attached,
    Value(Role),
    /// Two words of text.
    Pair,
}

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// Its spellings, separated by spaces.
    pub spellings: &'a str,
    pub takes: Takes,
}

/// The descriptions that apply, from the program down to the subcommand.
#[derive(Default)]
pub struct Options<'a> {
    pub descriptions: Vec<&'a Description>,
    /// An operand has been seen since the last of them was entered.
    pub past_operand: bool,
}

impl<'a> Options<'a> {
    pub fn current(&self) -> Option<&'a Description> {
        self.descriptions.last().copied()
    }

    pub fn any(&self, holds: impl Fn(&Description) -> bool) -> bool {
        self.descriptions.iter().any(|description| holds(description))
    }

    pub fn find(&self, spelling: &str) -> Option<Declared<'a>> {
        self.declared().find(|option| {
            option.spellings.contains(spelling) && option.spellings.split(' ').any(|own| own == spelling)
        })
    }

    /// The one long option that starts with `prefix`, where the program accepts that.
    pub fn find_abbreviated(&self, prefix: &str) -> Option<Declared<'a>> {
        let is_long = prefix.len() > 2 && (prefix.starts_with("--") || self.any(|own| own.single_dash));
        let abbreviates = is_long && self.any(|own| own.abbreviations);
        if !abbreviates {
            return None;
        }
        let mut found = self.declared().filter(|option| option.spellings.split(' ').any(|own| own.starts_with(prefix)));
        // A subcommand may list an option of its program again.
        found.next().filter(|first| found.all(|other| other.spellings == first.spellings))
    }

    /// The worst that a computed operand could be: `of=` for dd.
    pub fn find_effectful_keyword(&self) -> Option<Declared<'a>> {
        let writes_or_runs = |option: &Declared| matches!(option.takes, Takes::Value(role) if is_effectful(role));
        self.declared().find(|option| option.spellings.ends_with('=') && writes_or_runs(option))
    }

    /// Whether some option would make the command write or run something.
    pub fn has_effectful_option(&self) -> bool {
        let by_variant = self.current().into_iter().flat_map(|own| &own.when).any(|variant| {
            let operands = variant.operands.iter().flat_map(|operands| &operands.roles);
            let mut roles =
                operands.chain(variant.options.keys()).chain(variant.implicit.iter().flat_map(|own| own.keys()));
            roles.any(|role| is_effectful(*role))
        });
        by_variant
            || self.declared().any(|option| match option.takes {
                Takes::Unsafe => true,
                Takes::Value(role) => is_effectful(role),
                Takes::Nothing | Takes::Attached | Takes::Pair => false,
            })
    }

    fn declared(&self) -> impl Iterator<Item = Declared<'a>> {
        let innermost_first = self.descriptions.iter().rev().enumerate();
        let in_force = innermost_first.filter(|(above, own)| !own.local_options || (*above == 0 && !self.past_operand));
        in_force.flat_map(|(_, own)| {
            let valued = own.options.iter().map(|(role, options)| (options, Takes::Value(*role)));
            let others = [
                (&own.unsafe_flags, Takes::Unsafe),
                (&own.attached, Takes::Attached),
                (&own.pairs, Takes::Pair),
                (&own.flags, Takes::Nothing),
            ];
            valued
                .chain(others)
                .flat_map(|(options, takes)| options.strs().map(move |spellings| Declared { spellings, takes }))
        })
    }
}

fn is_effectful(role: Role) -> bool {
    !matches!(
        role,
        Role::Text
            | Role::Jq
            | Role::Override
            | Role::Path
            | Role::Worktree
            | Role::Read
            | Role::Revision
            | Role::Placeholder
            | Role::Link
            | Role::Chdir
    )
}
