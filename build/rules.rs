//! Turns `rules/` into sorted tables of small JSON entries, so that a run decodes only those it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::files::{self, File};
use crate::index;
use crate::schema::{ConfinementLists, Description, Environment, LISTS_TABLE, RuleSpec, ToolDescription, ValueLists};

/// The source that is being written. Its tables hold no pointer, since the loader would have to adjust each at every start.
#[derive(Default)]
struct Code {
    source: String,
    /// All the strings that the tables refer to, end to end.
    strings: String,
}

impl Code {
    /// The expression by which a table refers to `text`.
    fn excerpt(&mut self, text: &str) -> String {
        let start = self.strings.len();
        self.strings.push_str(text);
        format!("Excerpt({start}, {})", self.strings.len())
    }

    /// A table that is searched by its keys, whose strings are kept side by side.
    fn write_index(&mut self, name: &str, value_type: &str, rows: BTreeMap<String, String>) -> Result<()> {
        let rows: Vec<String> = rows.iter().map(|(key, value)| format!("({}, {value})", self.excerpt(key))).collect();
        write_table(self, name, &format!("(Excerpt, {value_type})"), &rows)
    }
}

/// The source of the tables that `src/model/built_in.rs` includes.
pub fn compile() -> Result<String> {
    let files = files::read_all()?;
    let hash = files.iter().fold(Sha256::new(), |hash, file| hash.chain_update(&file.name).chain_update(&file.text));
    let mut code = Code::default();
    writeln!(code.source, "pub const HASH: &str = {:?};", hex::encode(hash.finalize()))?;
    write_rules(&mut code, &files)?;
    write_lists(&mut code, &files)?;
    write_descriptions(&mut code, &files)?;
    let environment = files.iter().find(|file| file.name == "environment").context("environment.toml is missing")?;
    checked::<Environment>(environment, &environment.table.clone().into())?;
    write_entries(&mut code, "ENVIRONMENT", "Environment", &[&environment.table.clone().into()])?;
    let values = files.iter().find(|file| file.name == "values").context("values.toml is missing")?;
    checked::<ValueLists>(values, &values.table.clone().into())?;
    write_entries(&mut code, "VALUES", "ValueLists", &[&values.table.clone().into()])?;
    let confinement = files.iter().find(|file| file.name == "confinement").context("confinement.toml is missing")?;
    checked::<ConfinementLists>(confinement, &confinement.table.clone().into())?;
    write_entries(&mut code, "CONFINEMENT", "ConfinementLists", &[&confinement.table.clone().into()])?;
    let mut policies = Vec::new();
    for file in files.iter().filter(|file| file.name.starts_with("policies/")) {
        let name = file.name.trim_start_matches("policies/");
        policies.push(format!("({name:?}, {:?})", serde_json::to_string(&file.table)?));
    }
    write_table(&mut code, "POLICIES", "(&str, &str)", &policies)?;
    writeln!(code.source, "static STRINGS: &str = {:?};", code.strings)?;
    Ok(code.source)
}

/// Users' files can refer to the packs' lists too.
fn write_lists(code: &mut Code, files: &[File]) -> Result<()> {
    let mut rows = BTreeMap::new();
    for pack in files.iter().filter(|file| file.is_pack()) {
        for (name, texts) in pack.table.get(LISTS_TABLE).and_then(Value::as_table).into_iter().flatten() {
            rows.insert(name.clone(), code.excerpt(&serde_json::to_string(texts)?));
        }
    }
    code.write_index("LISTS", "Excerpt", rows)
}

fn write_rules(code: &mut Code, files: &[File]) -> Result<()> {
    let (mut rows, mut ids) = (Vec::new(), BTreeSet::new());
    let mut filed: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    let mut all_examples = Vec::new();
    let packs = Vec::from_iter(files.iter().filter(|file| file.is_pack()).map(|file| (file, code.excerpt(&file.name))));
    for (file, pack) in packs {
        for (key, effect) in [("deny", "Deny"), ("ask", "Ask"), ("allow", "Allow")] {
            for value in tables(file, key) {
                let rule: RuleSpec = checked(file, value)?;
                let id = rule.id.clone().with_context(|| format!("a rule in {} has no id:\n{value}", file.name))?;
                if let Some(fault) = rule.fault(key == "deny") {
                    bail!("{id}: {fault}");
                }
                ensure!(ids.insert(id.clone()), "two rules have the id {id}");
                for index_key in index::keys(&rule, key == "allow") {
                    filed.entry(index_key.text().into()).or_default().insert(rows.len());
                }
                let mut matcher = value.as_table().cloned().unwrap_or_default();
                let examples: Table =
                    ["match", "not_match"].iter().filter_map(|key| matcher.remove_entry(*key)).collect();
                all_examples.push(serde_json::to_string(&examples)?);
                let matcher = code.excerpt(&serde_json::to_string(&matcher)?);
                let confine = rule.confine.map_or("None".into(), |level| format!("Some(Level::{level:?})"));
                let fields =
                    format!("pack: {pack}, effect: Decision::{effect}, confine: {confine}, matcher: {matcher}");
                rows.push(format!("PackedRule {{ {fields}, position: {} }}", rows.len()));
            }
        }
    }
    writeln!(code.source, "pub const RULE_COUNT: usize = {};", rows.len())?;
    write_table(code, "RULES", "PackedRule", &rows)?;
    let examples = Vec::from_iter(all_examples.iter().map(|examples| code.excerpt(examples)));
    write_table(code, "EXAMPLES", "Excerpt", &examples)?;
    let (mut positions, mut ranges) = (Vec::new(), BTreeMap::new());
    for (key, rules) in filed {
        ranges.insert(key, format!("({}, {})", positions.len(), positions.len() + rules.len()));
        positions.extend(rules.iter().map(usize::to_string));
    }
    write_table(code, "RULE_POSITIONS", "usize", &positions)?;
    code.write_index("RULE_INDEX", "(u32, u32)", ranges)
}

fn write_descriptions(code: &mut Code, files: &[File]) -> Result<()> {
    let (mut programs, mut tools) = (Vec::new(), Vec::new());
    let (mut program_names, mut tool_names) = (BTreeMap::new(), BTreeMap::new());
    for file in files {
        for value in tables(file, "program") {
            let program: Description = checked(file, value)?;
            let first = program.name.first().with_context(|| format!("a program in {} has no name", file.name))?;
            let own = program.name.iter().map(|name| (name, name));
            for (typed, name) in own.chain(program.aliases.iter().map(|alias| (alias, first))) {
                let row = format!("({}, {})", code.excerpt(name), programs.len());
                ensure!(program_names.insert(typed.clone(), row).is_none(), "`{typed}` is described twice");
            }
            programs.push(value);
        }
        for value in tables(file, "tool") {
            for name in checked::<ToolDescription>(file, value)?.name.iter() {
                let row = tools.len().to_string();
                ensure!(tool_names.insert(name.clone(), row).is_none(), "the tool `{name}` is described twice");
            }
            tools.push(value);
        }
    }
    write_entries(code, "PROGRAMS", "Description", &programs)?;
    code.write_index("PROGRAM_INDEX", "(Excerpt, usize)", program_names)?;
    write_entries(code, "TOOLS", "ToolDescription", &tools)?;
    code.write_index("TOOL_INDEX", "usize", tool_names)
}

fn tables<'a>(file: &'a File, key: &str) -> impl Iterator<Item = &'a Value> {
    file.table.get(key).and_then(Value::as_array).into_iter().flatten()
}

fn checked<T: DeserializeOwned>(file: &File, value: &Value) -> Result<T> {
    value.clone().try_into().with_context(|| format!("in rules/{}.toml: {value}", file.name))
}

fn write_entries(code: &mut Code, name: &str, decoded_type: &str, values: &[&Value]) -> Result<()> {
    let mut rows = Vec::new();
    for value in values {
        rows.push(code.excerpt(&serde_json::to_string(value)?));
    }
    write_slots(code, name, decoded_type, rows.len())?;
    write_table(code, name, "Excerpt", &rows)
}

fn write_slots(code: &mut Code, name: &str, held_type: &str, count: usize) -> Result<()> {
    Ok(writeln!(
        code.source,
        "static {name}_SLOTS: [Slot<{held_type}>; {count}] = [const {{ Slot::new() }}; {count}];"
    )?)
}

fn write_table(code: &mut Code, name: &str, row_type: &str, rows: &[String]) -> Result<()> {
    Ok(writeln!(code.source, "static {name}: [{row_type}; {}] = [\n{}\n];", rows.len(), rows.join(",\n"))?)
}
