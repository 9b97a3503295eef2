//! The data under `rules/`, as the build script filed it. An entry is decoded when it is first needed.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;

use super::decision::Decision;
use super::schema::{
    ConfinementLists, Description, Environment, IndexKey, Level, RuleSpec, Strings, ToolDescription, ValueLists,
};

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// Slots stand together, apart from the tables, so that filling them dirties few pages.
type Slot<T> = OnceLock<Box<T>>;

/// The start and the end of a text in `STRINGS`. Unlike a pointer, it costs nothing when the program starts.
#[derive(Clone, Copy)]
struct Excerpt(u32, u32);

impl Excerpt {
    #[expect(clippy::string_slice, reason = "the build script made the range from the same string")]
    fn text(self) -> &'static str {
        &STRINGS[self.0 as usize..self.1 as usize]
    }
}

/// The entry at `position` of a table of JSON texts, which is decoded into its slot the first time.
fn entry<T: DeserializeOwned>(table: &[Excerpt], slots: &'static [Slot<T>], position: usize) -> Option<&'static T> {
    let json = table.get(position)?;
    Some(slots.get(position)?.get_or_init(|| decode(json.text())))
}

pub struct PackedRule {
    pack: Excerpt,
    pub effect: Decision,
    /// Stands here too, so that a search by level decodes only the rules of that level.
    pub confine: Option<Level>,
    matcher: Excerpt,
    /// Its place among [`rules`].
    pub position: usize,
}

impl PackedRule {
    /// The file that it comes from, such as `deny/git`.
    pub fn pack(&self) -> &'static str {
        self.pack.text()
    }

    pub fn spec(&self) -> RuleSpec {
        decode(self.matcher.text())
    }

    /// A spec that holds only the rule's examples, which judging never needs.
    pub fn examples(&self) -> RuleSpec {
        EXAMPLES.get(self.position).map(|json| decode(json.text())).unwrap_or_default()
    }
}

#[expect(clippy::expect_used, reason = "the build script decoded the same data into the same type")]
fn decode<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("valid built-in data")
}

fn find<T: Copy>(index: &[(Excerpt, T)], key: &str) -> Option<T> {
    // Most comparisons end at the first byte, sooner than a call to `memcmp` would.
    let position = index.binary_search_by(|(filed, _)| filed.text().bytes().cmp(key.bytes())).ok()?;
    index.get(position).map(|(_, value)| *value)
}

fn starting_with<T>(index: &'static [(Excerpt, T)], prefix: &str) -> impl Iterator<Item = &'static T> {
    let skipped = index.partition_point(|(filed, _)| filed.text() < prefix);
    index.iter().skip(skipped).take_while(move |(filed, _)| filed.text().starts_with(prefix)).map(|(_, value)| value)
}

/// Every rule, in file order.
pub fn rules() -> &'static [PackedRule] {
    &RULES
}

/// The positions in [`rules`] of those filed under `key`.
pub fn rules_under(key: IndexKey) -> &'static [usize] {
    find(&RULE_INDEX, &key.text()).map(positions).unwrap_or_default()
}

fn positions((start, end): (u32, u32)) -> &'static [usize] {
    RULE_POSITIONS.get(start as usize..end as usize).unwrap_or_default()
}

/// The positions in [`rules`] of those filed under `program` or any of its subcommands.
pub fn rules_under_any_subcommand(program: &str) -> Vec<usize> {
    starting_with(&RULE_INDEX, &IndexKey::Program(program).text())
        .flat_map(|range| positions(*range))
        .copied()
        .collect()
}

/// The described name and the description of a program or subcommand.
pub fn program(typed: &str) -> Option<(&'static str, &'static Description)> {
    let (name, position) = find(&PROGRAM_INDEX, typed)?;
    Some((name.text(), entry(&PROGRAMS, &PROGRAMS_SLOTS, position)?))
}

pub fn program_name(typed: &str) -> Option<&'static str> {
    find(&PROGRAM_INDEX, typed).map(|(name, _)| name.text())
}

pub fn has_program_starting_with(prefix: &str) -> bool {
    starting_with(&PROGRAM_INDEX, prefix).next().is_some()
}

/// The described names that start with `prefix`, each with its description.
pub fn programs_starting_with(prefix: &str) -> impl Iterator<Item = (&'static str, &'static Description)> {
    starting_with(&PROGRAM_INDEX, prefix)
        .filter_map(|(name, position)| Some((name.text(), entry(&PROGRAMS, &PROGRAMS_SLOTS, *position)?)))
}

pub fn tool(name: &str) -> Option<&'static ToolDescription> {
    entry(&TOOLS, &TOOLS_SLOTS, find(&TOOL_INDEX, name)?)
}

pub fn tool_names() -> impl Iterator<Item = &'static str> {
    TOOL_INDEX.iter().map(|(name, _)| name.text())
}

/// The texts of the packs' list with this name.
pub fn list(name: &str) -> Option<Vec<String>> {
    find(&LISTS, name).map(|json| decode::<Strings>(json.text()).0)
}

pub fn list_names() -> impl Iterator<Item = &'static str> {
    LISTS.iter().map(|(name, _)| name.text())
}

pub fn environment() -> &'static Environment {
    let ([json], [slot]) = (&ENVIRONMENT, &ENVIRONMENT_SLOTS);
    slot.get_or_init(|| decode(json.text()))
}

pub fn values() -> &'static ValueLists {
    let ([json], [slot]) = (&VALUES, &VALUES_SLOTS);
    slot.get_or_init(|| decode(json.text()))
}

pub fn confinement() -> &'static ConfinementLists {
    let ([json], [slot]) = (&CONFINEMENT, &CONFINEMENT_SLOTS);
    slot.get_or_init(|| decode(json.text()))
}

pub fn policy_names() -> impl Iterator<Item = &'static str> {
    POLICIES.iter().map(|(name, _)| *name)
}

pub fn policy<T: DeserializeOwned>(name: &str) -> Option<T> {
    POLICIES.iter().find(|(own, _)| *own == name).map(|(_, json)| decode(json))
}
