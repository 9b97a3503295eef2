//! The few allow rules that would have saved the most prompts.
//!
//! Rules are picked greedily. A count is never inferred from which rules a prompt seems to need: it is the number of
//! prompts that the policy allows once the rules are in it.

mod prompts;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Result, anyhow};

use super::progress::Progress;
use super::replay::masked;
use super::{Past, PastJudge, Skipped};
use crate::manage::propose::{self, Proposal};
use crate::model::decision::Decision;
use crate::model::parts::Part;
use crate::model::request::Request;
use crate::model::schema::RuleSpec;
use crate::policy::{Layer, Rule, RuleSet, Rules};
use prompts::{Prompt, Prompts};

/// A rule for something that came up once is more to read than it saves.
pub const LEAST_SAVING: usize = 2;
/// How many of the likeliest candidates are tried on every prompt, in each round.
const SHORTLIST: usize = 6;

pub struct Advice {
    /// The logged prompts that the policy would still show.
    pub prompts: usize,
    /// How many of those only a rule that reaches something denied would save.
    pub withheld: usize,
    pub suggestions: Vec<Suggestion>,
    pub skipped: Skipped,
}

pub struct Suggestion {
    /// More than one if they save nothing apart, as for the two sides of a pipe.
    pub rules: Vec<Proposal>,
    /// With the suggestions before it in place.
    pub saves: usize,
    /// The most frequent of them, masked.
    pub example: Request,
}

/// A prompt that is not saved yet, with the rules that it seems to need.
struct Open<'a> {
    prompt: &'a Prompt,
    needs: Vec<Proposal>,
    /// The parts that made it ask.
    asking: Vec<Rc<Part>>,
}

struct Search {
    judge: PastJudge,
    chosen: Vec<Proposal>,
    progress: Progress,
}

pub fn advise(policy: &str, most: usize) -> Result<Advice> {
    let mut search = Search { judge: PastJudge::new(policy)?, chosen: Vec::new(), progress: Progress::new(true) };
    let prompts = Prompts::read()?;
    let (mut open, mut withheld, mut vetoes) = (Vec::new(), 0, BTreeMap::new());
    for prompt in prompts.asked.values().filter(|prompt| prompt.count > 0) {
        search.progress.step(|| "Judging the prompts again".into());
        let Some(mut next) = search.open(prompt)? else { continue };
        for proposal in &next.needs {
            if !vetoes.contains_key(&proposal.toml) {
                vetoes.insert(proposal.toml.clone(), search.reaches_any(proposal, prompts.refusals())?);
            }
        }
        if next.needs.iter().any(|proposal| vetoes.get(&proposal.toml) == Some(&true)) {
            withheld += prompt.count;
            next.needs.clear();
        }
        open.push(next);
    }
    let (total, mut suggestions) = (count(open.iter()), Vec::new());
    while suggestions.len() < most {
        let Some(suggestion) = search.next(&mut open)? else { break };
        suggestions.push(suggestion);
    }
    Ok(Advice { prompts: total, withheld, suggestions, skipped: prompts.skipped })
}

impl Search {
    /// `None` if the policy no longer asks about it. It needs nothing if no narrow rule would do.
    fn open<'a>(&mut self, prompt: &'a Prompt) -> Result<Option<Open<'a>>> {
        let verdict = self.judge.verdict(&prompt.past)?;
        if verdict.decision() != Decision::Ask {
            return Ok(None);
        }
        let (policy, site) = self.judge.at(&prompt.past.place)?;
        let needs = propose::for_request(policy, &prompt.past.request, site, &verdict).unwrap_or_default();
        let asking = verdict.parts.into_iter().filter(|judged| judged.ruling.decision == Decision::Ask);
        Ok(Some(Open { prompt, needs, asking: asking.map(|judged| judged.part).collect() }))
    }

    /// Nobody knows which part of a request made a person deny it, so a rule may match none of them.
    fn reaches_any<'a>(&mut self, proposal: &Proposal, refusals: impl Iterator<Item = &'a Past>) -> Result<bool> {
        let rule = compiled(&proposal.spec)?;
        for refused in refusals {
            let (policy, site) = self.judge.at(&refused.place)?;
            if policy.rule_matches(&rule, &refused.request, site) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Picks the rules that save the most for each rule, and takes what they save out of `open`.
    fn next(&mut self, open: &mut Vec<Open>) -> Result<Option<Suggestion>> {
        let mut best: Option<(Suggestion, Vec<bool>)> = None;
        for rules in shortlist(open) {
            let new = rules.iter().map(|proposal| compiled(&proposal.spec)).collect::<Result<Vec<_>>>()?;
            let saved = open.iter().map(|open| self.saves(&new, open)).collect::<Result<Vec<_>>>()?;
            let prompts = open.iter().zip(&saved).filter(|(_, is_saved)| **is_saved).map(|(open, _)| open);
            let (saves, commonest) = (count(prompts.clone()), prompts.max_by_key(|open| open.prompt.count));
            let is_better = best.as_ref().is_none_or(|(best, _)| saves * best.rules.len() > best.saves * rules.len());
            if let Some(commonest) = commonest.filter(|_| saves >= LEAST_SAVING && is_better) {
                best = Some((Suggestion { rules, saves, example: masked(&commonest.prompt.past.request) }, saved));
            }
        }
        let Some((suggestion, saved)) = best else { return Ok(None) };
        let mut saved = saved.into_iter();
        open.retain(|_| saved.next() == Some(false));
        open.iter_mut().for_each(|open| open.needs.retain(|proposal| !suggestion.rules.contains(proposal)));
        self.chosen.extend(suggestion.rules.iter().cloned());
        Ok(Some(suggestion))
    }

    fn saves(&mut self, new: &[Rule], Open { prompt: Prompt { past, .. }, asking, .. }: &Open) -> Result<bool> {
        self.progress.step(|| format!("Trying rules: {} picked", self.chosen.len()));
        let (policy, site) = self.judge.at(&past.place)?;
        // Most prompts have nothing to do with these rules, and this costs far less than a verdict.
        if !new.iter().any(|rule| asking.iter().any(|part| policy.allows_part(rule, part, &past.request, site))) {
            return Ok(false);
        }
        let specs = self.chosen.iter().map(|proposal| &proposal.spec).chain(new.iter().map(|rule| &*rule.spec));
        let added = specs.map(compiled).collect::<Result<_>>()?;
        policy.rule_sets.push(RuleSet::new("suggested", Layer::Inherited, Rules::Own(added)));
        let decision = policy.judge(&past.request, site).decision();
        policy.rule_sets.pop();
        Ok(decision == Decision::Allow)
    }
}

/// The sets of rules that the most prompts need, for each rule in them. Sets that one prompt needs come last.
fn shortlist(open: &[Open]) -> Vec<Vec<Proposal>> {
    let mut sets = BTreeMap::new();
    for Open { prompt, needs, .. } in open.iter().filter(|open| !open.needs.is_empty()) {
        let texts: BTreeSet<&str> = needs.iter().map(|proposal| proposal.toml.as_str()).collect();
        sets.entry(texts).or_insert((0, needs)).0 += prompt.count;
    }
    let mut sets: Vec<_> = sets.into_values().collect();
    sets.sort_by_key(|(count, rules)| (*count < LEAST_SAVING, Reverse(count * 1000 / rules.len())));
    sets.into_iter().take(SHORTLIST).map(|(_, rules)| rules.clone()).collect()
}

fn count<'a>(open: impl Iterator<Item = &'a Open<'a>>) -> usize {
    open.map(|open| open.prompt.count).sum()
}

fn compiled(spec: &RuleSpec) -> Result<Rule> {
    Rule::written(Decision::Allow, spec.clone(), 0).map_err(|fault| anyhow!(fault))
}
