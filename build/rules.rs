//! Turns `rules/` into sorted tables of small JSON entries, so that a run decodes only those it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

use crate::files::{self, File};
use crate::index;
use crate::schema::{Description, Environment, LISTS_TABLE, RuleSpec, ToolDescription};

/// The source of the tables that `src/model/built_in.rs` includes.
pub fn compile() -> Result<String> {
    let files = files::read_all()?;
    let hash = files.iter().fold(Sha256::new(), |hash, file| hash.chain_update(&file.name).chain_update(&file.text));
    let mut code = format!("pub const HASH: &str = {:?};\n", hex::encode(hash.finalize()));
    write_rules(&mut code, &files)?;
    write_lists(&mut code, &files)?;
    write_descriptions(&mut code, &files)?;
    let environment = files.iter().find(|file| file.name == "environment").context("environment.toml is missing")?;
    checked::<Environment>(environment, &environment.table.clone().into())?;
    write_entries(&mut code, "ENVIRONMENT", "Environment", &[&environment.table.clone().into()])?;
    let mut policies = Vec::new();
    for file in files.iter().filter(|file| file.name.starts_with("policies/")) {
        let name = file.name.trim_start_matches("policies/");
        policies.push(format!("({name:?}, {:?})", serde_json::to_string(&file.table)?));
    }
    write_table(&mut code, "POLICIES", "(&str, &str)", &policies)?;
    Ok(code)
}

/// Users' files can refer to the packs' lists too.
fn write_lists(code: &mut String, files: &[File]) -> Result<()> {
    let mut rows = BTreeMap::new();
    for pack in files.iter().filter(|file| file.is_pack()) {
        for (name, texts) in pack.table.get(LISTS_TABLE).and_then(Value::as_table).into_iter().flatten() {
            rows.insert(name, format!("({name:?}, {:?})", serde_json::to_string(texts)?));
        }
    }
    write_table(code, "LISTS", "(&str, &str)", &Vec::from_iter(rows.into_values()))
}

fn write_rules(code: &mut String, files: &[File]) -> Result<()> {
    let (mut rows, mut ids) = (Vec::new(), BTreeSet::new());
    let mut filed: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    for file in files.iter().filter(|file| file.is_pack()) {
        for (key, effect) in [("deny", "Deny"), ("ask", "Ask"), ("allow", "Allow")] {
            for value in tables(file, key) {
                let rule: RuleSpec = checked(file, value)?;
                let id = rule.id.clone().with_context(|| format!("a rule in {} has no id:\n{value}", file.name))?;
                if let Some(fault) = rule.fault(key == "deny") {
                    bail!("{id}: {fault}");
                }
                ensure!(ids.insert(id.clone()), "two rules have the id {id}");
                for index_key in index::keys(&rule) {
                    filed.entry(index_key.text().into()).or_default().insert(rows.len());
                }
                let mut matcher = value.as_table().cloned().unwrap_or_default();
                let examples: Table =
                    ["match", "not_match"].iter().filter_map(|key| matcher.remove_entry(*key)).collect();
                let (matcher, examples) = (serde_json::to_string(&matcher)?, serde_json::to_string(&examples)?);
                let fields = format!("pack: {:?}, effect: Decision::{effect}, matcher: {matcher:?}", file.name);
                rows.push(format!("PackedRule {{ {fields}, examples: {examples:?}, position: {} }}", rows.len()));
            }
        }
    }
    writeln!(code, "pub const RULE_COUNT: usize = {};", rows.len())?;
    write_table(code, "RULES", "PackedRule", &rows)?;
    let filed: Vec<String> =
        filed.iter().map(|(key, rules)| format!("({key:?}, &{:?})", Vec::from_iter(rules))).collect();
    write_table(code, "RULE_INDEX", "(&str, &[usize])", &filed)
}

fn write_descriptions(code: &mut String, files: &[File]) -> Result<()> {
    let (mut programs, mut tools) = (Vec::new(), Vec::new());
    let (mut program_names, mut tool_names) = (BTreeMap::new(), BTreeMap::new());
    for file in files {
        for value in tables(file, "program") {
            let program: Description = checked(file, value)?;
            let first = program.name.first().with_context(|| format!("a program in {} has no name", file.name))?;
            let own = program.name.iter().map(|name| (name, name));
            for (typed, name) in own.chain(program.aliases.iter().map(|alias| (alias, first))) {
                let row = format!("({typed:?}, ({name:?}, {}))", programs.len());
                ensure!(program_names.insert(typed.clone(), row).is_none(), "`{typed}` is described twice");
            }
            programs.push(value);
        }
        for value in tables(file, "tool") {
            for name in checked::<ToolDescription>(file, value)?.name.iter() {
                let row = format!("({name:?}, {})", tools.len());
                ensure!(tool_names.insert(name.clone(), row).is_none(), "the tool `{name}` is described twice");
            }
            tools.push(value);
        }
    }
    write_entries(code, "PROGRAMS", "Description", &programs)?;
    write_table(code, "PROGRAM_INDEX", "(&str, (&str, usize))", &Vec::from_iter(program_names.into_values()))?;
    write_entries(code, "TOOLS", "ToolDescription", &tools)?;
    write_table(code, "TOOL_INDEX", "(&str, usize)", &Vec::from_iter(tool_names.into_values()))
}

fn tables<'a>(file: &'a File, key: &str) -> impl Iterator<Item = &'a Value> {
    file.table.get(key).and_then(Value::as_array).into_iter().flatten()
}

fn checked<T: DeserializeOwned>(file: &File, value: &Value) -> Result<T> {
    value.clone().try_into().with_context(|| format!("in rules/{}.toml: {value}", file.name))
}

fn write_entries(code: &mut String, name: &str, decoded_type: &str, values: &[&Value]) -> Result<()> {
    let mut rows = Vec::new();
    for (position, value) in values.iter().enumerate() {
        rows.push(format!("Entry {{ json: {:?}, decoded: &{name}_SLOTS[{position}] }}", serde_json::to_string(value)?));
    }
    write_slots(code, name, decoded_type, rows.len())?;
    write_table(code, name, &format!("Entry<{decoded_type}>"), &rows)
}

fn write_slots(code: &mut String, name: &str, held_type: &str, count: usize) -> Result<()> {
    Ok(writeln!(code, "static {name}_SLOTS: [Slot<{held_type}>; {count}] = [const {{ Slot::new() }}; {count}];")?)
}

fn write_table(code: &mut String, name: &str, row_type: &str, rows: &[String]) -> Result<()> {
    Ok(writeln!(code, "static {name}: [{row_type}; {}] = [\n{}\n];", rows.len(), rows.join(",\n"))?)
}
