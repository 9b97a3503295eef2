//! What ten times the input costs, in CPU time and memory, and what an answer past a limit costs.
//!
//! `cargo bench --bench growth -- confined log` runs only those sections.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod cost;
mod load;
#[path = "../../tests/limits/shapes.rs"]
mod shapes;

use std::fs;
use std::path::Path;

use anyhow::Result;
use common::{command, time};
use cost::{AS_PARENT, Cost, row};
use serde_json::json;
use shapes::{grown, shapes};

const VETSH: &str = env!("CARGO_BIN_EXE_vetsh");
const ROUNDS: usize = 5;

/// It prints its rows, and has a scratch home to itself.
type Section = fn(&Path) -> Result<()>;

const SECTIONS: [(&str, Section); 5] = [
    ("commands", commands),
    ("policies", policies),
    ("log", log),
    ("confined", load::confined),
    ("workspace", load::workspace),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == AS_PARENT) {
        return cost::report(&arguments[1..]);
    }
    let chosen: Vec<&str> = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    println!("{:32} {:>9} {:>21} {:>21}", "", "count", "cost", "against a tenth");
    for (_, section) in SECTIONS.iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(name)) {
        let home = tempfile::tempdir()?;
        fs::create_dir_all(home.path().join("project/.git"))?;
        section(home.path())?;
    }
    Ok(())
}

fn cost(home: &Path, arguments: &[&str], input: &str) -> Result<Cost> {
    let costs = (0..ROUNDS).map(|_| Cost::of(home, VETSH, arguments, input));
    Ok(Cost::median(costs.collect::<Result<_>>()?))
}

fn commands(home: &Path) -> Result<()> {
    for (name, (shape, counts)) in shapes() {
        let check = |count| {
            let line = json!({ "command": grown(&shape, count) }).to_string();
            cost(home, &["check", "--batch", "--policy", "permissive"], &line)
        };
        if counts[0] >= 10 {
            row(&name, counts[0], check(counts[0])?, Some(check(counts[0] / 10)?));
        }
        if let Some(&count) = counts.get(1) {
            row(&format!("{name}, past"), count, check(count)?, None);
        }
    }
    Ok(())
}

fn policies(home: &Path) -> Result<()> {
    let rules = "extends = 'standard'\n‹[[allow]]\nstarts_with = 'tool№ run'\n[[deny]]\ncontains = '--zone z№'\n›";
    let check = |count: usize| {
        fs::write(home.join("large.toml"), grown(rules, count / 2))?;
        cost(home, &["check", "--policy", "../large.toml", "git status"], "")
    };
    row("rules in a policy", 4000, check(4000)?, Some(check(400)?));
    Ok(())
}

fn log(home: &Path) -> Result<()> {
    let actions: [&[&str]; 4] = [&["log"], &["log", "--summary"], &["log", "verify"], &["-c", "true"]];
    let after_more_calls = |calls| -> Result<Vec<Cost>> {
        for _ in 0..calls {
            time(&mut command(VETSH, &["-c", "true"], home))?;
        }
        actions.iter().map(|arguments| cost(home, arguments, "")).collect()
    };
    let (tenth, whole) = (after_more_calls(2000)?, after_more_calls(18_000)?);
    for ((arguments, tenth), whole) in actions.iter().zip(tenth).zip(whole) {
        row(&format!("calls: {}", arguments.join(" ")), 20_000, whole, Some(tenth));
    }
    Ok(())
}
