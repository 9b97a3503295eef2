//! Taking apart the name that an agent makes of an MCP server and one of its tools.

use std::path::PathBuf;

use serde_json::Value;

use super::setup::Json;

/// Every `(server, tool)` that `name` can stand for, the longest server last. Only when no configured server fits is
/// the name cut at each separator.
pub fn readings(name: &str, separator: &str, servers: &[String]) -> Vec<(String, String)> {
    let known = configured_readings(name, separator, servers);
    if known.is_empty() {
        return cuts(name, separator).map(|(server, tool)| (server.into(), tool.into())).collect();
    }
    known
}

pub fn configured_readings(name: &str, separator: &str, servers: &[String]) -> Vec<(String, String)> {
    let of_cut = |(head, tool): (&str, &str)| {
        let fitting = servers.iter().filter(|server| flattened(server).eq(flattened(head)));
        fitting.map(|server| (server.clone(), tool.to_owned())).collect::<Vec<_>>()
    };
    let mut readings: Vec<_> = cuts(name, separator).flat_map(of_cut).collect();
    readings.sort_by(|a, b| (a.0.len(), a).cmp(&(b.0.len(), b)));
    readings.dedup();
    readings
}

/// The readings of `mcp__server__tool`, and none for any other name. `servers` is called only if it is needed.
pub fn prefixed_readings(name: &str, servers: impl FnOnce() -> Vec<String>) -> Vec<(String, String)> {
    name.strip_prefix("mcp__").map(|name| readings(name, "__", &servers())).unwrap_or_default()
}

/// The names under `mcpServers` in those of these files that can be read.
pub fn servers_in(files: &[PathBuf]) -> Vec<String> {
    names_under("mcpServers", files)
}

pub fn names_under(key: &str, files: &[PathBuf]) -> Vec<String> {
    let tables = files.iter().filter_map(|file| Json::read(file).ok()?.get(&[key]));
    tables.filter_map(|table| Some(Value::as_object(&table)?.keys().cloned().collect::<Vec<_>>())).flatten().collect()
}

/// Separators may overlap: `a___b` is `a` with `_b`, or `a_` with `b`.
fn cuts<'a>(name: &'a str, separator: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let cut =
        move |(at, _)| name.split_at_checked(at).and_then(|(head, rest)| Some((head, rest.strip_prefix(separator)?)));
    name.char_indices().filter_map(cut).filter(|(server, tool)| !server.is_empty() && !tool.is_empty())
}

/// Agents replace the characters that a model's API does not take in a name.
fn flattened(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '_' })
}
