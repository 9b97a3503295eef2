//! What a page names exists: the targets of its links, and the rules, lists, files and options between its backticks.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use toml::Table;
use walkdir::WalkDir;

use crate::common::{Run, Sandbox};
use crate::page::{Fault, Page, in_repository};

pub fn check_links(page: &Page) -> Vec<Fault> {
    faults_among(&page.links, |link| {
        if link.starts_with("https://") {
            return Ok(());
        }
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let here = in_repository(&page.name);
        let target = if file.is_empty() { here } else { here.with_file_name(file) };
        ensure!(target.exists(), "there is no such file");
        if !anchor.is_empty() {
            let anchors = Page::parse(file, &fs::read_to_string(target)?).anchors;
            ensure!(anchors.iter().any(|known| known == anchor), "there is no such heading");
        }
        Ok(())
    })
}

fn faults_among(items: &[(usize, String)], check: impl Fn(&str) -> Result<()>) -> Vec<Fault> {
    let fault_in = |(line, item): &(usize, String)| {
        check(item).err().map(|error| Fault { line: *line, message: format!("`{item}`: {error:#}") })
    };
    items.iter().filter_map(fault_in).collect()
}

/// The names in `rules/`.
pub struct Known {
    ids: BTreeSet<String>,
    lists: BTreeSet<String>,
    sandbox: Sandbox,
}

impl Known {
    pub fn new() -> Self {
        let mut known = Self { ids: BTreeSet::new(), lists: BTreeSet::new(), sandbox: Sandbox::new() };
        let paths = WalkDir::new(in_repository("rules")).into_iter().map(|entry| entry.unwrap().into_path());
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")) {
            let pack: Table = fs::read_to_string(path).unwrap().parse().unwrap();
            let rules = ["allow", "ask", "deny"].iter().filter_map(|effect| pack.get(*effect)?.as_array()).flatten();
            known.ids.extend(rules.filter_map(|rule| Some(rule.get("id")?.as_str()?.to_owned())));
            known.lists.extend(
                pack.get("lists").and_then(|lists| lists.as_table()).into_iter().flat_map(Table::keys).cloned(),
            );
        }
        known
    }

    pub fn check(&self, page: &Page) -> Vec<Fault> {
        let id = Regex::new(r"^([a-z-]+\.)[a-z0-9*-]+$").unwrap();
        let file_name = Regex::new(r"\.(md|toml|jsonl?|js|rs|sh|py|txt|ya?ml)$").unwrap();
        let list = Regex::new(r"^@([a-z]+(-[a-z]+)*)$").unwrap();
        let own_file = Regex::new(r"^((tests|rules|corpus|benches)/[\w./-]+|src/[\w/]+(\.rs|/))$").unwrap();
        faults_among(&page.spans, |span| {
            if let Some(area) = id.captures(span).filter(|_| !file_name.is_match(span)) {
                // Settings such as `log.keep` look like ids too, but no rule's id starts as they do.
                let in_area: Vec<_> = self.ids.iter().filter(|id| id.starts_with(&area[1])).collect();
                let is_named = |id: &&String| fast_glob::glob_match(span, id.as_str());
                ensure!(in_area.is_empty() || in_area.iter().any(is_named), "there is no such rule");
            } else if let Some(name) = list.captures(span) {
                ensure!(self.lists.contains(&name[1]), "there is no such list");
            } else if own_file.is_match(span) {
                ensure!(in_repository(span).exists(), "the repository has no such file");
            } else if let Some(arguments) = span.strip_prefix("vetsh ") {
                check_arguments(&self.sandbox, &shlex::split(arguments).context("its quotes do not pair")?)?;
            }
            Ok(())
        })
    }
}

/// Has vetsh parse these arguments, up to a placeholder such as `ID` or `[--json]`. `--help` keeps it from acting on them.
pub fn check_arguments(sandbox: &Sandbox, arguments: &[String]) -> Result<()> {
    let is_placeholder = |word: &str| {
        word.starts_with('[') || word.contains('…') || word.chars().all(|letter| letter.is_ascii_uppercase())
    };
    let ends_arguments = |word: &str| is_placeholder(word) || ["--", "|", "&&", "<", ">"].contains(&word);
    let mut words: Vec<&str> = arguments.iter().map(String::as_str).take_while(|word| !ends_arguments(word)).collect();
    match words.first() {
        // These are bash's arguments, as in `vetsh -c`.
        Some(first) if first.starts_with('-') => return Ok(()),
        // A hook reads its own arguments, and would act on them.
        Some(&"hook") => words.truncate(1),
        _ => {}
    }
    // An option at the end may lack its value, so it is looked up in the help.
    let last_option = words.pop_if(|word| word.starts_with('-') && !word.contains(' ')).unwrap_or_default();
    let help = sandbox.vetsh(&words).arg("--help").ran();
    ensure!(help.status.success(), "vetsh {}: {}", words.join(" "), help.stderr);
    let last_option = last_option.split('=').next().unwrap_or_default();
    let is_listed = last_option.is_empty() || help.stdout.split([' ', ',', '\n']).any(|word| word == last_option);
    ensure!(is_listed, "vetsh {} has no option {last_option}", words.join(" "));
    Ok(())
}
