//! Checking rules against their examples, and policies against files of cases.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use toml::Spanned;

use super::lint;
use super::store::RuleRow;
use crate::base::document::Document;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::{Request, SHELL};
use crate::model::schema::DatabasePlace;
use crate::model::schema::{Level, RuleSpec, Strings};
use crate::model::site::{
    self, Committed, Confinability, ConfinementChoice, DESCRIBED_HOME, DESCRIBED_WORKSPACE, Described, DescribedDisk,
    Dialect, Site, Strength,
};
use crate::policy::{JudgingMode, Policy, Rule, Rules};

const VERSION: u32 = 1;

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    cases: Vec<Spanned<Cases>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Cases {
    name: String,
    policy: Option<String>,
    rules: Option<String>,
    tool: Option<String>,
    server: Option<String>,
    /// The content of each file, by its path from the checkout. A name that ends in `/` is a folder.
    files: BTreeMap<String, String>,
    /// The target of each symbolic link.
    links: BTreeMap<String, String>,
    /// The files of the checkout's one commit. They are on the disk too, unless `files` gives them other content.
    committed: BTreeMap<String, String>,
    branch: Option<String>,
    env: BTreeMap<String, String>,
    shell: Dialect,
    /// The commands come through the wrapper, on a machine that has all of confinement. Otherwise there is none.
    #[serde(alias = "can-confine")]
    can_confine: bool,
    /// The setting of that name.
    confinement: ConfinementChoice,
    /// These are allowed, and run at that level.
    sealed: Strings,
    work: Strings,
    unconfined: Strings,
    allow: Strings,
    ask: Strings,
    deny: Strings,
    #[serde(alias = "not-allow")]
    not_allow: Strings,
    #[serde(alias = "not-deny")]
    not_deny: Strings,
}

impl Tally {
    fn record(&mut self, holds: bool, failure: impl FnOnce() -> String) {
        if holds { self.passed += 1 } else { self.failures.push(failure()) }
    }
}

pub fn check_own_rules(policy: &Policy, tally: &mut Tally) {
    for rule_set in &policy.rule_sets {
        if let (Rules::Own(rules), Some(document)) = (&rule_set.rules, policy.document_of(rule_set)) {
            for rule in rules {
                let place = || format!("{}:{}: {}", document.name, document.line_of(rule.offset), rule.id());
                check_rule(policy, rule, &rule.spec, place, tally);
            }
        }
    }
}

pub fn check_built_in_rules(policy: &Policy, tally: &mut Tally) {
    for packed in built_in::rules() {
        let (rule, examples) = (Rule::packed(packed), packed.examples());
        check_rule(policy, rule, &examples, || rule.id().into(), tally);
        let is_explained =
            rule.effect != Decision::Deny || (rule.spec.reason.is_some() && !examples.counterexamples.is_empty());
        tally.record(is_explained && !examples.examples.is_empty(), || {
            format!("{}: lacks a reason or examples", rule.id())
        });
    }
}

fn check_rule(policy: &Policy, rule: &Rule, examples: &RuleSpec, place: impl Fn() -> String, tally: &mut Tally) {
    let site = example_site(rule);
    for (texts, should_match) in [(&examples.examples, true), (&examples.counterexamples, false)] {
        for text in texts.strs() {
            let matches = policy.rule_matches(rule, &example_request(policy, rule, text), &site);
            let verb = if should_match { "does not match" } else { "should not match" };
            tally.record(matches == should_match, || format!("{}: {verb} `{text}`", place()));
        }
    }
}

/// The rule's `match` examples. Those of a built-in rule are stored apart from it.
pub(super) fn examples_of(rule: &Rule, row: &RuleRow) -> Vec<String> {
    let mut in_pack = built_in::rules().iter().filter(|packed| row.pack.as_deref() == Some(packed.pack()));
    match in_pack.find(|packed| Rule::packed(packed).id() == rule.id()) {
        Some(packed) => packed.examples().examples.0,
        None => rule.spec.examples.0.clone(),
    }
}

/// A rule that needs git's state or a visible workspace gets a repository on `main`, with nothing to lose.
pub(super) fn example_site(rule: &Rule) -> Site {
    let needs_state = !rule.spec.loss.is_empty() && rule.spec.loss.strs().all(|level| level != "unknown");
    let needs_workspace = rule.spec.database == [DatabasePlace::Workspace];
    if !needs_state && !needs_workspace && rule.spec.branch.is_empty() {
        return Site::imaginary();
    }
    let mut disk = DescribedDisk::default();
    disk.commit(Committed { branch: "main".into(), files: BTreeMap::new() });
    Site::described(disk, BTreeMap::new())
}

/// An example is a command. For a rule on another tool it is the call's arguments as JSON, or the text of one.
pub fn example_request(policy: &Policy, rule: &Rule, text: &str) -> Request {
    if rule.is_about(None, SHELL) && (arguments_in(text).is_none() || !rule.is_global()) {
        return Request::shell(text);
    }
    call(policy, rule.spec.tool.strs().next(), rule.spec.server.as_deref(), rule.spec.argument.as_deref(), text)
}

fn arguments_in(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(Value::is_object)
}

/// Text that is not JSON goes into `argument`, or else into the argument that the tool is mainly about.
fn call(policy: &Policy, tool: Option<&str>, server: Option<&str>, argument: Option<&str>, text: &str) -> Request {
    let tool = tool.unwrap_or("tool");
    let described = policy.catalog.tool(tool).into_iter();
    let described =
        described.flat_map(|own| [&own.subject, &own.read, &own.write, &own.delete, &own.patch, &own.shell]);
    let main = described.flat_map(Strings::strs).next().unwrap_or(if tool == SHELL { "command" } else { "input" });
    let arguments = arguments_in(text).unwrap_or_else(|| json!({ argument.unwrap_or(main): text }));
    Request { tool: tool.into(), server: server.map(String::from), arguments }
}

/// Checks a case file, or the examples in a policy file.
pub fn check_file(document: Document, active: &Policy, tally: &mut Tally) -> Result<()> {
    let keys = document.parse_toml::<toml::Table>()?;
    ensure!(!keys.is_empty(), "{} is empty, so there is nothing to test", document.name);
    if !keys.contains_key("cases") {
        let policy = Policy::from_document(document)?;
        check_own_rules(&policy, tally);
        tally.warnings.extend(lint::warnings(&policy));
        return Ok(());
    }
    let folder = Path::new(&document.name).parent().unwrap_or(Path::new(""));
    for cases in document.parse_versioned::<CaseFile>(VERSION)?.cases {
        let (span, cases) = (cases.span(), cases.into_inner());
        let place = format!("{}:{}", document.name, document.line_of(span.start));
        let own = match (&cases.rules, &cases.policy) {
            (Some(_), Some(_)) => return Err(document.error(span, "give `policy` or `rules`, not both")),
            _ if cases.expectations().next().is_none() => {
                return Err(document.error(span, "these cases expect nothing"));
            }
            _ if !cases.can_confine && cases.expectations().any(|(_, _, level)| level.is_some()) => {
                return Err(document.error(span, "`sealed`, `work` and `unconfined` need `can_confine = true`"));
            }
            (Some(text), None) => Some(Policy::from_document(Document { name: place.clone(), text: text.clone() })?),
            (None, Some(name)) => Some(Policy::seen_from(folder, name).with_context(|| place.clone())?),
            (None, None) => None,
        };
        let place = if cases.name.is_empty() { place } else { format!("{place}: {}", cases.name) };
        cases.check(own.as_ref().unwrap_or(active), &place, tally);
    }
    Ok(())
}

impl Cases {
    /// Each command or call, with the decisions that it may get, and its level if that matters.
    fn expectations(&self) -> impl Iterator<Item = (&str, &'static [Decision], Option<Level>)> {
        let lists: [(_, &[Decision], _); 8] = [
            (&self.allow, &[Decision::Allow], None),
            (&self.ask, &[Decision::Ask], None),
            (&self.deny, &[Decision::Deny], None),
            (&self.not_allow, &[Decision::Ask, Decision::Deny], None),
            (&self.not_deny, &[Decision::Allow, Decision::Ask], None),
            (&self.sealed, &[Decision::Allow], Some(Level::Sealed)),
            (&self.work, &[Decision::Allow], Some(Level::Work)),
            (&self.unconfined, &[Decision::Allow], Some(Level::None)),
        ];
        lists.into_iter().flat_map(|(texts, expected, level)| texts.strs().map(move |text| (text, expected, level)))
    }

    fn site(&self) -> Site {
        let file = |path: &str, content: &String| match path.ends_with('/') {
            true => Described::Folder,
            false => Described::File(content.clone()),
        };
        let files = self.files.iter().map(|(path, content)| (path, file(path, content)));
        let links = self.links.iter().map(|(path, target)| (path, Described::Link(target.clone())));
        let mut disk = DescribedDisk::default();
        if !self.committed.is_empty() || self.branch.is_some() {
            let absolute = |path| site::lexical(DESCRIBED_WORKSPACE, path).encoded().to_owned();
            let files = self.committed.iter().map(|(path, content)| (absolute(path), content.clone())).collect();
            disk.commit(Committed { branch: self.branch.clone().unwrap_or_else(|| "main".into()), files });
        }
        for (path, entry) in files.chain(links) {
            let absolute = match path.strip_prefix("~/") {
                Some(in_home) => site::lexical(DESCRIBED_HOME, in_home),
                None => site::lexical(DESCRIBED_WORKSPACE, path),
            };
            disk.add(absolute.encoded(), entry);
        }
        let mut site = Site::described(disk, self.env.clone());
        site.confinability = match self.can_confine {
            true => Confinability { choice: self.confinement, probe: || Strength::Full },
            false => Confinability::unavailable(self.confinement),
        };
        site
    }

    fn check(&self, policy: &Policy, place: &str, tally: &mut Tally) {
        let mut site = self.site();
        site.dialect = self.shell;
        for (text, expected, wanted_level) in self.expectations() {
            let request = match (&self.tool, &self.server) {
                (None, None) => Request::shell(text),
                (tool, server) => call(policy, tool.as_deref(), server.as_deref(), None, text),
            };
            let analysis = policy.analyse(&request, &site);
            let verdict = policy.judge_analysis(&analysis, &request, &site, JudgingMode::Direct);
            let (ruling, level) = (&verdict.ruling, policy.level(&analysis, &verdict, &site));
            if let Some(wanted) = wanted_level.filter(|wanted| *wanted != level && ruling.decision == Decision::Allow) {
                let (wanted, level, rule) = (wanted.name(), level.name(), &ruling.rule);
                tally.failures.push(format!("{place}: expected the level {wanted}, got {level} ({rule}): `{text}`"));
                continue;
            }
            tally.record(expected.contains(&ruling.decision), || {
                let expected = expected.iter().map(|decision| decision.name()).collect::<Vec<_>>().join(" or ");
                format!("{place}: expected {expected}, got {} ({}): `{text}`", ruling.decision, ruling.rule)
            });
        }
    }
}
