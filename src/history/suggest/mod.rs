//! The few allow rules that would have saved the most prompts.
//!
//! Rules are picked greedily. A count is never inferred from which rules a prompt seems to need: it is the number of
//! prompts that the policy allows once the rules are in it.

mod causes;
mod prompts;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Result, anyhow};

pub use causes::Cause;

use super::progress::Progress;
use super::replay::masked;
use super::{Past, PastJudge, Skipped};
use crate::manage::propose::{Judged, Pick, Proposal, Width};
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
/// A rule for a whole program is suggested unasked only where it takes the place of this many narrower ones.
const MANY_RULES: usize = 4;

/// What the user asks for.
#[derive(Clone, Copy)]
pub struct Wish {
    pub most: usize,
    /// The widest that a rule may be. `None` leaves it to the log.
    pub width: Option<Width>,
    pub everywhere: bool,
}

pub struct Advice {
    /// The logged prompts that the policy would still show.
    pub prompts: usize,
    /// How many of those only a rule that reaches something denied would save.
    pub withheld: usize,
    pub suggestions: Vec<Suggestion>,
    /// Why the rest would still ask, the most frequent first.
    pub causes: Vec<(Cause, usize)>,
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
    /// The same with a rule for each whole program that can have one.
    wide_needs: Vec<Proposal>,
    cause: Cause,
    /// The parts that made it ask.
    asking: Vec<Rc<Part>>,
}

struct Search {
    wish: Wish,
    judge: PastJudge,
    chosen: Vec<Proposal>,
    progress: Progress,
}

pub fn advise(policy: &str, wish: Wish) -> Result<Advice> {
    let mut search = Search { wish, judge: PastJudge::new(policy)?, chosen: Vec::new(), progress: Progress::new(true) };
    let prompts = Prompts::read()?;
    let (mut open, mut withheld, mut vetoes) = (Vec::new(), 0, BTreeMap::new());
    for prompt in prompts.asked.values().filter(|prompt| prompt.count > 0) {
        search.progress.step(|| "Judging the prompts again".into());
        open.extend(search.open(prompt)?);
    }
    let busy = programs_with_many_rules(&open);
    for next in &mut open {
        let mut is_vetoed = |proposals: &[Proposal]| -> Result<bool> {
            for proposal in proposals {
                if !vetoes.contains_key(&proposal.toml) {
                    vetoes.insert(proposal.toml.clone(), search.reaches_any(proposal, prompts.refusals())?);
                }
            }
            Ok(proposals.iter().any(|proposal| vetoes.get(&proposal.toml) == Some(&true)))
        };
        let mut wider = next.wide_needs.iter().filter(|proposal| !next.needs.contains(proposal));
        if wider.all(|proposal| busy.contains(&proposal.toml))
            && !next.wide_needs.is_empty()
            && !is_vetoed(&next.wide_needs)?
        {
            next.needs = next.wide_needs.clone();
        } else if is_vetoed(&next.needs)? {
            withheld += next.prompt.count;
            next.needs.clear();
            next.cause.why = causes::DENIED.into();
        }
    }
    let (total, mut suggestions) = (count(open.iter()), Vec::new());
    while suggestions.len() < wish.most {
        let Some(suggestion) = search.next(&mut open)? else { break };
        suggestions.push(suggestion);
    }
    Ok(Advice { prompts: total, withheld, suggestions, causes: causes::tally(&open), skipped: prompts.skipped })
}

impl Search {
    /// `None` if the policy no longer asks about it. It needs nothing if no narrow rule would do.
    fn open<'a>(&mut self, prompt: &'a Prompt) -> Result<Option<Open<'a>>> {
        let verdict = self.judge.verdict(&prompt.past)?;
        if verdict.decision() != Decision::Ask {
            return Ok(None);
        }
        let (policy, site) = self.judge.at(&prompt.past.place)?;
        let judged = Judged { policy, request: &prompt.past.request, site, verdict: &verdict };
        let everywhere = self.wish.everywhere || site.project().is_none();
        let at = |width| judged.proposals(Pick { width, everywhere, confined: false });
        // A tool has no narrower rule than the one for all its calls.
        let usual = if prompt.past.request.is_shell() { Width::Subcommand } else { Width::Program };
        let (needs, wide_needs) = (at(self.wish.width.unwrap_or(usual)), at(self.wish.width.unwrap_or(Width::Program)));
        let cause = Cause::of(judged, &wide_needs);
        let (needs, wide_needs) = (needs.unwrap_or_default(), wide_needs.unwrap_or_default());
        let asking = verdict.parts.into_iter().filter(|judged| judged.ruling.decision == Decision::Ask);
        Ok(Some(Open { prompt, needs, wide_needs, cause, asking: asking.map(|judged| judged.part).collect() }))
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

/// The texts of the rules for whole programs that would each take the place of [`MANY_RULES`].
fn programs_with_many_rules(open: &[Open]) -> BTreeSet<String> {
    let mut replaced: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for Open { needs, wide_needs, .. } in open {
        let mut wide = wide_needs.iter().filter(|proposal| !needs.contains(proposal));
        // With two programs in a command, there is no telling which of them a narrower rule is for.
        if let (Some(program), None) = (wide.next(), wide.next()) {
            let narrow = needs.iter().filter(|proposal| !wide_needs.contains(proposal));
            replaced.entry(&program.toml).or_default().extend(narrow.map(|proposal| proposal.toml.as_str()));
        }
    }
    replaced.into_iter().filter(|(_, narrow)| narrow.len() >= MANY_RULES).map(|(text, _)| text.into()).collect()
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
