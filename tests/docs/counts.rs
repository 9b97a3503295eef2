//! The counts of rules in `docs/packs.md`, against the packs.

use std::collections::BTreeMap;
use std::fs;

use crate::common::Sandbox;
use crate::page::in_repository;

/// For each deny pack, how many rules it has and how many of them `standard` asks about.
fn counts() -> BTreeMap<String, (usize, usize)> {
    let shown = Sandbox::new().run(&["policy", "show", "standard", "--json"]).json_lines();
    let mut counts = BTreeMap::new();
    for rule in shown[0]["rules"].as_array().unwrap() {
        if let Some(pack) = rule["pack"].as_str().and_then(|pack| pack.strip_prefix("deny/")) {
            let (all, asking) = counts.entry(pack.to_owned()).or_insert((0, 0));
            *all += 1;
            *asking += usize::from(rule["effect"] == "ask");
        }
    }
    counts
}

#[test]
fn the_page_counts_each_packs_rules() {
    let page = fs::read_to_string(in_repository("docs/packs.md")).unwrap();
    let counts = counts();
    assert_eq!(page.lines().filter(|line| line.contains("](../rules/deny/")).count(), counts.len());
    for (pack, (all, asking)) in counts {
        let start = format!("| [{pack}](../rules/deny/{pack}.toml) | {all} |");
        let row = page.lines().find(|line| line.starts_with(&start)).unwrap_or_else(|| panic!("no row {start}"));
        let asks = if asking == 0 { "| None |".into() } else { format!("| {asking}: ") };
        assert!(row.contains(&asks), "`standard` asks about {asking}: {row}");
    }
}
