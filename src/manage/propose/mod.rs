//! The allow rules that would let a request through without asking. An `Err` is a sentence that says why none.

mod commands;
mod tools;

use std::cell::LazyCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use commands::why_only_exact;

use super::breadth;
use super::edit::{conflict, patterns, rule_text};
use crate::analysis::needs;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, Part};
use crate::model::request::Request;
use crate::model::schema::{Level, RuleSpec, Strings};
use crate::model::site::Site;
use crate::policy::{Basis, JudgedPart, Policy, Rule, Verdict};
use crate::redaction::redact;

/// A person must read a proposal before agreeing to it, so a longer one is not offered.
const MOST_RULES: usize = 8;
const LONGEST_PATTERN: usize = 360;
const NONE_COVERS: &str = "No narrow rule covers this request.";

/// How far a proposed rule reaches beyond the request that it is made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Width {
    /// The exact command, or the one file
    #[default]
    Command,
    /// The subcommand with any arguments, or the web site
    Subcommand,
    /// The whole program, or the whole tool
    Program,
}

/// What a person chooses of the rules for a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pick {
    /// Each part gets the widest rule that it can have, up to this.
    pub width: Width,
    /// In every project, and not only in this one.
    pub everywhere: bool,
    /// A program that vetsh does not know runs confined, as the project's own code does.
    pub confined: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub width: Width,
    pub spec: RuleSpec,
    /// What it lets through, as in "exactly `acme sync`".
    pub covers: String,
    /// The rule as it would stand in a policy's file. Equal rules have equal texts.
    pub toml: String,
}

/// A rule that might allow a part.
struct Candidate {
    width: Width,
    spec: RuleSpec,
    covers: String,
}

/// A request as a policy has judged it. For a logged call, judge its request again.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request,
    pub site: &'a Site,
    pub verdict: &'a Verdict,
}

impl Width {
    pub const ALL: [Self; 3] = [Self::Command, Self::Subcommand, Self::Program];
}

impl Candidate {
    fn new(width: Width, spec: RuleSpec, covers: String) -> Self {
        Self { width, spec, covers }
    }
}

/// The site's project, as a rule's `workspace` names it.
pub fn project_of(site: &Site) -> Option<String> {
    let project = site.project()?;
    let in_home = project.strip_prefix(&site.home).filter(|rest| rest.starts_with('/'));
    Some(in_home.map_or(project.into(), |rest| format!("~{rest}")))
}

impl Judged<'_> {
    /// Rules for all that asked.
    pub fn proposals(self, pick: Pick) -> Result<Vec<Proposal>, String> {
        let Self { policy, request, site, verdict } = self;
        let asks_in_recipe = |judged: &&JudgedPart| {
            let is_asked = judged.ruling.basis == Basis::Rule && judged.ruling.decision == Decision::Ask;
            is_asked && judged.part.recipe.is_some() && !policy.has_managed_layer()
        };
        let is_from_recipe = verdict.parts.iter().filter(asks_in_recipe).any(|judged| judged.ruling == verdict.ruling);
        if verdict.ruling.basis == Basis::Rule && verdict.decision() != Decision::Allow && !is_from_recipe {
            return Err(outranked(&verdict.ruling.rule));
        }
        let analysis = LazyCell::new(|| policy.analyse(request, site));
        let runner_of = |judged: &JudgedPart| analysis.parts.get(judged.part.recipe.as_ref()?.runner);
        let runners: Vec<_> = verdict.parts.iter().filter(asks_in_recipe).filter_map(runner_of).collect();
        let mut proposals = Vec::new();
        for judged in verdict.parts.iter().filter(|judged| needs_rule(judged, site)) {
            let is_runner = |runner: &&Rc<Part>| runner.span == judged.part.span && runner.typed == judged.part.typed;
            let own_task = runners.iter().copied().find(is_runner).filter(|_| judged.ruling.basis == Basis::Default);
            let proposal = match runner_of(judged).filter(|_| asks_in_recipe(&judged)).or(own_task) {
                Some(runner) => self.for_task(runner, pick)?,
                None => self.for_part(judged, pick)?,
            };
            if !proposals.contains(&proposal) {
                proposals.push(proposal);
            }
            if proposals.len() > MOST_RULES {
                return Err(format!("This request would need more than {MOST_RULES} rules."));
            }
        }
        if proposals.is_empty() { Err(NONE_COVERS.into()) } else { Ok(proposals) }
    }

    fn for_part(self, JudgedPart { part, ruling }: &JudgedPart, pick: Pick) -> Result<Proposal, String> {
        let Self { policy, request, site, .. } = self;
        let candidates = match (ruling.basis, &part.action) {
            (Basis::Rule, _) => return Err(outranked(&ruling.rule)),
            (Basis::Doubt, _) | (_, Action::Unknown(_)) => {
                return Err("The text does not show what would run, so no rule can vouch for it.".into());
            }
            (_, Action::Run(invocation)) if invocation.words == needs::NETWORK => {
                return Err("A rule would give the network to all sealed code that asks for it.".into());
            }
            (_, Action::Run(invocation)) => commands::candidates(invocation, &part.typed, &policy.catalog),
            (_, Action::File(file)) => tools::for_file(file, request, site, &policy.catalog).into_iter().collect(),
            (_, Action::Call) if breadth::publishes(&request.tool) => {
                return Err("This tool seems to publish or deploy, and a rule would allow every call of it.".into());
            }
            (_, Action::Call) => tools::for_call(request).into_iter().collect(),
        };
        self.first_that_allows(candidates, part, pick)
    }

    /// Only an `exact` allow for the command that starts a task lifts the asks from inside its recipe.
    fn for_task(self, runner: &Part, pick: Pick) -> Result<Proposal, String> {
        let is_fixed = matches!(&runner.action, Action::Run(run) if !run.words.iter().any(|word| word.has_holes()));
        let spec = RuleSpec { exact: Strings::one(&runner.typed), case_sensitive: true, ..RuleSpec::default() };
        let covers = format!("exactly the task `{}`, also after its recipe changes", runner.typed);
        self.first_that_allows(
            Vec::from_iter(is_fixed.then(|| Candidate::new(Width::Command, spec, covers))),
            runner,
            pick,
        )
    }

    fn first_that_allows(self, candidates: Vec<Candidate>, part: &Part, pick: Pick) -> Result<Proposal, String> {
        let Self { policy, request, site, .. } = self;
        let workspace = if pick.everywhere { None } else { Some(project_of(site).ok_or("This is in no project.")?) };
        let is_unknown = || matches!(&part.action, Action::Run(run) if commands::is_unknown(run, &policy.catalog));
        let confine = (pick.confined && is_unknown()).then_some(Level::Work);
        let mut rules =
            candidates.into_iter().filter(|candidate| candidate.width <= pick.width).filter_map(|candidate| {
                let spec = RuleSpec { workspace: workspace.clone(), confine, ..candidate.spec };
                Some((Rule::written(Decision::Allow, spec, 0).ok()?, candidate.width, candidate.covers))
            });
        let (rule, width, covers) =
            rules.find(|(rule, ..)| policy.allows_part(rule, part, request, site)).ok_or(NONE_COVERS)?;
        if patterns(&rule.spec).any(|(_, text)| redact(text) != text) {
            return Err("The rule would hold a secret.".into());
        } else if patterns(&rule.spec).any(|(_, text)| text.len() > LONGEST_PATTERN) {
            return Err("The command is too long for a rule.".into());
        }
        match rule.spec.all.then(|| conflict(policy, &rule)).flatten() {
            Some(conflict) => Err(format!("vetsh {conflict}.")),
            None => Ok(Proposal { width, covers, toml: rule_text(Decision::Allow, &rule.spec), spec: *rule.spec }),
        }
    }
}

/// False for a part that is allowed already, and for a file in the workspace that the rule for its command will cover.
pub fn needs_rule(JudgedPart { part, ruling }: &JudgedPart, site: &Site) -> bool {
    let is_covered = |file: &FileAccess| {
        let is_inside = !file.path.real.is_computed() && site.in_workspace_or_temp(&file.path.real);
        ruling.basis == Basis::Default && file.writer.is_some() && file.access != Access::Read && is_inside
    };
    // Once the rest has its rules, what rests on a seal is sealed again.
    let passes = ruling.decision == Decision::Allow || ruling.rests_on_seal;
    !passes && !matches!(&part.action, Action::File(file) if is_covered(file))
}

fn outranked(rule: &str) -> String {
    format!("The rule {rule} decides this, and no allow rule outranks it.")
}
