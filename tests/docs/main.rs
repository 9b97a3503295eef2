//! The manual is true: its examples run, and what it names exists.
//!
//! Each page gets a scratch home folder, shown as `/home/dev`, with an empty git repository `project` that has no remote.
//! Its blocks are taken from top to bottom, and a block that nothing checks is a failure.
//!
//! | Block | Check |
//! |---|---|
//! | `console` | Each `$ ` line really runs, and must print the lines below it. `…` is any text; ids and times may differ |
//! | `toml` | It is a case file that passes, a policy that passes `vetsh test --strict`, or settings that load |
//! | `sh` | Bash can read it, and vetsh accepts the arguments of each `vetsh` command. Nothing runs |
//! | `json` | It is JSON, or JSON Lines |
//!
//! A `toml` block whose first line is a path, as in `# .vetsh.toml`, is also saved there for the blocks below it.
//! HTML comments, which readers do not see, say the rest:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `<!-- setup: SHELL TEXT -->` | Runs this, to prepare for the blocks below |
//! | `<!-- needs: confinement make -->` | The next block is skipped on a machine that lacks one of these |
//! | `<!-- output of: SHELL TEXT -->` | The next block is a part of what this prints |
//! | `<!-- file: PATH -->` | The next block is saved there, for a transcript below to use |
//! | `<!-- cases: TOML -->` | The keys of one case. `ask = "Asks"` takes its commands from that column of the next table |
//! | `<!-- diagram -->` | The next block is a drawing |
//!
//! What runs must be harmless with vetsh taken away. Show a dangerous command with `vetsh check` or in a case.
//! `PAGE=undo cargo test --test docs` checks only the pages with that text in their path.
#![cfg(test)]

#[path = "../common/mod.rs"]
mod common;
mod counts;
mod examples;
mod names;
mod page;
mod transcript;

use page::{Fault, Page};

/// Fails with every fault that `check` finds in the manual.
fn in_every_page(check: impl Fn(&Page) -> Vec<Fault>) {
    let mut pages = Page::all();
    pages.retain(|page| page.name.contains(&std::env::var("PAGE").unwrap_or_default()));
    assert!(!pages.is_empty(), "no page was found");
    let faults_in = |page: &Page| -> Vec<String> {
        check(page).iter().map(|fault| format!("{}:{}: {}", page.name, fault.line, fault.message)).collect()
    };
    let faults: Vec<String> = pages.iter().flat_map(faults_in).collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n\n"));
}

#[test]
fn every_example_holds() {
    in_every_page(examples::check);
}

#[test]
fn every_link_leads_somewhere() {
    in_every_page(names::check_links);
}

#[test]
fn the_readme_leads_to_every_page() {
    let pages = Page::all();
    let readme = pages.iter().find(|page| page.name == "README.md").unwrap();
    for page in pages.iter().filter(|page| page.name.starts_with("docs/")) {
        assert!(readme.links.iter().any(|(_, link)| *link == page.name), "README.md has no link to {}", page.name);
    }
}

#[test]
fn every_rule_list_file_and_option_that_is_named_exists() {
    let known = names::Known::new();
    in_every_page(|page| known.check(page));
}

#[test]
fn a_page_that_is_wrong_fails() {
    let known = names::Known::new();
    for text in [
        "```\nno language\n```",
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ echo one; echo two\none\n```",
        "```toml\n[[allow]]\nbegins_with = 'ls'\n```",
        "```toml\ndisable = ['git.no-such-rule']\n```",
        "```toml\n[[cases]]\ndeny = ['ls']\n```",
        "```toml\n[log]\nkeep = 'all'\n```",
        "```sh\nls | vetsh log --no-such-option\n```",
        "```sh\nif true\n```",
        "```json\n{'a': 1}\n```",
        "<!-- output of: echo one -->\n```\ntwo\n```",
        "<!-- setup: false -->",
        "<!-- misspelled: true -->",
        "<!-- cases: ask = 'Asks' -->\n\n| Asks |\n|---|\n| `ls` |",
        "<!-- cases: ask = 'Missing' -->\n\n| Asks |\n|---|\n| `git push` |",
        "[page](docs/no-such-page.md)",
        "[heading](docs/undo.md#no-such-heading)",
        "`git.no-such-rule`",
        "`@no-such-list`",
        "`tests/no_such_test.rs`",
        "`vetsh policy trust --no-such-option`",
    ] {
        let page = Page::parse("wrong.md", text);
        let faults = examples::check(&page).len() + names::check_links(&page).len() + known.check(&page).len();
        assert_eq!(faults, 1, "{text}");
    }
}
