//! Checking a page's blocks, from top to bottom.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use toml::Table;

use crate::common::confining::can_seal;
use crate::common::skip::{Lack, skip};
use crate::common::{Ran, Run, Sandbox};
use crate::names::check_arguments;
use crate::page::{Block, Column, Fault, Page};
use crate::transcript::Terminal;

/// The keys of a case that hold commands.
const VERDICT_KEYS: [&str; 8] = ["allow", "ask", "deny", "not_allow", "not_deny", "sealed", "work", "unconfined"];

struct Reader {
    terminal: Terminal,
    next: Next,
}

/// What comments have said about the next block.
#[derive(Default)]
struct Next {
    is_skipped: bool,
    output_of: Option<String>,
    file: Option<String>,
    case: Option<Table>,
}

pub fn check(page: &Page) -> Vec<Fault> {
    let mut reader = Reader { terminal: Terminal::new(), next: Next::default() };
    let fault_in = |(line, block): &(usize, Block)| {
        let checked = match block {
            Block::Comment(comment) => reader.comment(comment),
            Block::Code { language, text } => reader.code(language, text),
            Block::Table(columns) => reader.table(columns),
        };
        checked.err().map(|error| Fault { line: *line, message: format!("{error:#}") })
    };
    page.blocks.iter().filter_map(fault_in).collect()
}

impl Reader {
    fn comment(&mut self, comment: &str) -> Result<()> {
        let (name, text) = comment.split_once(':').unwrap_or((comment, ""));
        let text = text.trim();
        match name {
            "setup" => succeeded(&self.terminal.run(&format!("set -e\n{text}")))?,
            "needs" => self.next.is_skipped = !text.split_whitespace().all(|need| self.machine_has(need)),
            "output of" => self.next.output_of = Some(text.into()),
            "file" => self.next.file = Some(text.into()),
            "diagram" => self.next.is_skipped = true,
            "cases" => {
                let case: Table = text.parse()?;
                if VERDICT_KEYS.iter().any(|key| case.get(*key).is_some_and(toml::Value::is_str)) {
                    self.next.case = Some(case);
                } else {
                    self.test_case(case)?;
                }
            }
            _ => bail!("tests/docs/main.rs lists no comment `{name}`"),
        }
        Ok(())
    }

    fn machine_has(&self, need: &str) -> bool {
        if need == "confinement" {
            return can_seal();
        }
        let is_installed = self.terminal.run(&format!("command -v {need}")).status.success();
        if !is_installed {
            skip(Lack::Tool(need));
        }
        is_installed
    }

    fn code(&mut self, language: &str, text: &str) -> Result<()> {
        let next = std::mem::take(&mut self.next);
        ensure!(next.case.is_none(), "a table should follow the `cases` comment");
        if next.is_skipped {
            return Ok(());
        }
        if let Some(command) = next.output_of {
            return self.terminal.expect(&command, &format!("…{}…", text.trim_end()));
        }
        if let Some(name) = next.file {
            self.terminal.sandbox.write(self.place_of(&name).context("the file would lie outside the test")?, text);
            return Ok(());
        }
        match language {
            "console" => self.terminal.replay(text),
            "toml" => self.toml(text),
            "sh" => Self::shell(text),
            "json" => {
                Ok(serde_json::Deserializer::from_str(text).into_iter::<Value>().try_for_each(|v| v.map(drop))?)
            }
            _ => bail!("nothing checks this block. tests/docs/main.rs lists the ways"),
        }
    }

    fn table(&mut self, columns: &[Column]) -> Result<()> {
        let Some(mut case) = std::mem::take(&mut self.next).case else { return Ok(()) };
        for key in VERDICT_KEYS {
            let Some(heading) = case.get(key).and_then(toml::Value::as_str) else { continue };
            let column = columns.iter().find(|column| column.heading == heading && !column.spans.is_empty());
            let commands = column.with_context(|| format!("no column `{heading}` holds commands"))?.spans.clone();
            case.insert(key.into(), commands.into());
        }
        self.test_case(case)
    }

    fn test_case(&self, case: Table) -> Result<()> {
        self.toml(&Table::from_iter([("cases".into(), vec![case].into())]).to_string())
    }

    fn toml(&self, text: &str) -> Result<()> {
        let sandbox = &self.terminal.sandbox;
        let keys: Table = text.parse()?;
        let name = text.lines().next().and_then(|line| line.strip_prefix("# "));
        let place = name.filter(|name| name.ends_with(".toml") && !name.contains(' ')).and_then(|n| self.place_of(n));
        if let Some(place) = &place {
            sandbox.write(place, text);
        }
        // The copy lies beside the file, so that its relative paths lead to the same files.
        let copy = place.unwrap_or(sandbox.project.join("unnamed")).with_file_name("checked.toml");
        let is_cases = keys.contains_key("cases");
        // A few rules without a head are meant for a policy over `standard`.
        let is_whole = is_cases || keys.contains_key("extends");
        sandbox.write(&copy, if is_whole { text.into() } else { format!("extends = ['standard']\n{text}") });
        let mode: &[&str] = if is_cases { &["test"] } else { &["test", "--strict", "--policy"] };
        let tested = succeeded(&sandbox.vetsh(mode).arg(&copy).ran());
        std::fs::remove_file(&copy)?;
        match tested {
            Err(error) if !is_cases => {
                load_as_settings(text).with_context(|| format!("as a policy: {error}\nas settings"))
            }
            tested => tested,
        }
    }

    /// Where a file that the page names lies in the sandbox. A path such as `/etc/vetsh/policy.toml` lies nowhere.
    fn place_of(&self, name: &str) -> Option<PathBuf> {
        let Sandbox { home, project, .. } = &self.terminal.sandbox;
        match name.strip_prefix("~/") {
            _ if name.contains("..") || Path::new(name).is_absolute() => None,
            Some(rest) => Some(home.join(rest.trim_start_matches('/'))),
            None => Some(project.join(name)),
        }
    }

    /// vetsh's own analysis finds the commands in the text, in pipelines and substitutions too.
    fn shell(text: &str) -> Result<()> {
        let sandbox = Sandbox::with_policy("[[ask]]\nall = true\n");
        succeeded(&sandbox.command("bash").args(["-n", "-c", text]).ran())?;
        let verdict = sandbox.run(&["check", "--json", text]).json_lines().pop().context("no verdict")?;
        for part in verdict["parts"].as_array().unwrap() {
            let words: Vec<String> = serde_json::from_value(part["words"].clone()).unwrap_or_default();
            if let [program, arguments @ ..] = words.as_slice()
                && program == "vetsh"
            {
                check_arguments(&sandbox, arguments)?;
            }
        }
        Ok(())
    }
}

fn load_as_settings(text: &str) -> Result<()> {
    let sandbox = Sandbox::new();
    sandbox.settings(text);
    succeeded(&sandbox.run(&["check", "--policy", "standard", "true"]))
}

fn succeeded(ran: &Ran) -> Result<()> {
    ensure!(ran.status.success(), "{}{}", ran.stdout, ran.stderr);
    Ok(())
}
