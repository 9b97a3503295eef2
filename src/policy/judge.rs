//! From a request to its verdict. For each part: deny beats ask beats doubt beats allow beats the default.

use std::collections::HashSet;

use super::candidates::{self, Candidate};
use super::matching::{MatchContext, PreparedPart, caveat};
use super::rule::Rule;
use super::{Basis, Fallback, JudgedPart, Layer, Match, Policy, Ruling, Verdict};
use crate::analysis::shell;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, Part, Scrutiny};
use crate::model::request::Request;
use crate::model::site::Site;
use crate::model::word;

impl Policy {
    pub fn judge(&self, request: &Request, site: &Site) -> Verdict {
        let context = MatchContext::new(self, request, site);
        let parts = context.parts();
        let blanket = context.blanket_allow(&parts);
        let mut rulings: Vec<Option<Ruling>> = Vec::with_capacity(parts.len());
        for part in &parts {
            let ruling = context.rule_on(&PreparedPart::new(part), blanket.as_ref(), &rulings);
            rulings.push(ruling);
        }
        let judged =
            parts.into_iter().zip(rulings).filter_map(|(part, ruling)| Some(JudgedPart { part, ruling: ruling? }));
        self.with_managed_only_verdict(context.conclude(judged.collect()), |managed_only| {
            managed_only.judge(request, site)
        })
    }

    /// Judges a request made under a command that was already let through: it is denied or else allowed.
    pub fn judge_nested(&self, request: &Request, site: &Site) -> Verdict {
        let mut context = MatchContext::new(self, request, site);
        context.only_denies = true;
        let denied = |part: Part| Some(JudgedPart { ruling: context.restriction(&PreparedPart::new(&part))?, part });
        let verdict = context.conclude(context.parts().into_iter().filter_map(denied).collect());
        self.with_managed_only_verdict(verdict, |managed_only| managed_only.judge_nested(request, site))
    }
}

impl MatchContext<'_> {
    /// The ruling on a part. `None` if the part needed no allow rule and nothing speaks against it.
    fn rule_on(&self, prepared: &PreparedPart, blanket: Option<&Ruling>, earlier: &[Option<Ruling>]) -> Option<Ruling> {
        let part = prepared.part;
        let restriction = self.restriction(prepared);
        if part.scrutiny == Scrutiny::Script || restriction.as_ref().is_some_and(|ruling| ruling.basis == Basis::Rule) {
            return restriction;
        }
        let doubt = restriction.or_else(|| match &part.action {
            Action::Unknown(reason) => Some(doubt("unknown", reason.clone())),
            _ => None,
        });
        if doubt.is_none() && part.scrutiny == Scrutiny::Covered {
            return None;
        }
        let ruling = match (doubt, self.policy.fallback) {
            (_, Fallback::DenyAll) => None,
            (Some(doubt), _) if self.has_binding_rules() => Some(doubt),
            (_, Fallback::AllowAll) => None,
            (doubt, _) => blanket.cloned().or(doubt).or_else(|| self.permission(prepared, earlier)),
        };
        Some(ruling.unwrap_or_else(|| self.fallback(caveat(part))))
    }

    /// Nothing lifts a binding rule, so nothing may lift the doubt that could hide a match for one.
    fn has_binding_rules(&self) -> bool {
        self.policy.rule_sets.iter().any(|rule_set| rule_set.layer == Layer::Managed)
    }

    /// The first of the strictest deny and ask rules that match, or else the doubt that one might.
    fn restriction(&self, prepared: &PreparedPart) -> Option<Ruling> {
        let only_denies = self.only_denies || prepared.part.scrutiny == Scrutiny::Script;
        let is_read = matches!(&prepared.part.action, Action::File(file) if file.access == Access::Read);
        let (mut asking, mut possible) = (None, None);
        for candidate in self.policy.candidates(&prepared.positions, false) {
            let found = self.restricts(candidate.rule, prepared);
            match (found, (found > Match::No).then(|| candidate.rule_set.effect_of(candidate.rule)).flatten()) {
                (Match::Yes, Some(Decision::Deny)) => return Some(ruling(candidate.rule, Decision::Deny)),
                // A softened deny still asks in a script, except that scripts load `.env` and the like all the time.
                (Match::Yes, Some(_))
                    if !only_denies || (!self.only_denies && candidate.rule.effect == Decision::Deny && !is_read) =>
                {
                    asking = asking.or(Some(candidate.rule));
                }
                (Match::Maybe, Some(_)) if !only_denies => possible = possible.or(Some(candidate.rule)),
                _ => {}
            }
        }
        let could_match =
            |rule: &Rule| doubt("computed-word", format!("what is computed here could match the rule {}", rule.id()));
        asking.map(|rule| ruling(rule, Decision::Ask)).or(possible.map(could_match))
    }

    fn permission(&self, prepared: &PreparedPart, earlier: &[Option<Ruling>]) -> Option<Ruling> {
        let by_rule = || self.first_allow(&prepared.positions, |rule| self.allows(rule, prepared));
        let Action::File(file) = &prepared.part.action else { return by_rule() };
        if word::is_computed(&file.path.real) {
            return None;
        } else if file.access == Access::Read && !self.limits_reads() {
            return Some(harmless("plain-read"));
        }
        self.by_writer(file, earlier).or_else(by_rule)
    }

    /// Allowing a program whose purpose is to write covers its operands in the workspace and the temp folder.
    fn by_writer(&self, file: &FileAccess, earlier: &[Option<Ruling>]) -> Option<Ruling> {
        let writer = earlier.get(file.writer.filter(|_| file.access != Access::Read)?)?.as_ref()?;
        let is_allowed = writer.decision == Decision::Allow && writer.basis == Basis::Rule;
        (is_allowed && self.site.in_workspace_or_temp(&file.path.real)).then(|| writer.clone())
    }

    /// Whether a read needs an allow rule: always for tools and housekeeping, else once the policy has one.
    fn limits_reads(&self) -> bool {
        self.command.is_none()
            || self.policy.author == shell::Author::Agent
            || self.first_allow(&[], |rule| !rule.spec.read.is_empty() && self.is_about(rule)).is_some()
    }

    /// An allow rule that covers every part: `all`, the exact command, or a pattern on a call that touches one file.
    fn blanket_allow(&self, parts: &[Part]) -> Option<Ruling> {
        let Some(call) = parts.first().filter(|_| self.command.is_none()) else {
            return self.first_allow(&candidates::positions(None), |rule| self.matches_whole(rule));
        };
        let covers =
            |rule: &Rule| (parts.len() <= 2 || rule.spec.all) && self.is_about(rule) && rule.matches_call(self.request);
        self.first_allow(&candidates::positions(Some(&call.action)), covers)
    }

    fn first_allow(&self, positions: &[usize], matches: impl Fn(&Rule) -> bool) -> Option<Ruling> {
        let in_force =
            |candidate: &Candidate| matches(candidate.rule) && candidate.rule_set.effect_of(candidate.rule).is_some();
        self.policy.candidates(positions, true).find(in_force).map(|candidate| ruling(candidate.rule, Decision::Allow))
    }

    fn fallback(&self, reason: Option<String>) -> Ruling {
        let is_open = self.only_denies && self.policy.fallback != Fallback::DenyAll;
        let decision = if is_open { Decision::Allow } else { self.policy.fallback.decision() };
        Ruling { decision, basis: Basis::Default, rule: format!("default-{decision}"), reason }
    }

    fn conclude(&self, mut parts: Vec<JudgedPart>) -> Verdict {
        let positions = candidates::positions(None);
        let on_whole = self.policy.candidates(&positions, false).filter(|candidate| self.matches_whole(candidate.rule));
        let on_whole = on_whole
            .filter_map(|candidate| Some(ruling(candidate.rule, candidate.rule_set.effect_of(candidate.rule)?)));
        let mut rulings: Vec<Ruling> =
            on_whole.filter(|ruling| !self.only_denies || ruling.decision == Decision::Deny).collect();
        if parts.is_empty() {
            let ignores_rules =
                self.only_denies || matches!(self.policy.fallback, Fallback::AllowAll | Fallback::DenyAll);
            rulings.push(if ignores_rules { self.fallback(None) } else { harmless("nothing-to-run") });
        }
        // Loops and functions show the same part many times.
        if parts.len() > 1 {
            let mut seen = HashSet::new();
            parts.retain(|JudgedPart { part, ruling }| {
                let words = if let Action::Run(run) = &part.action { run.words.join("\0") } else { part.resolved() };
                seen.insert((part.span.clone(), part.kind(), words, ruling.decision))
            });
        }
        // A rule that denies says more than a refusal for want of a person, so the choice comes before that change.
        let rank = |ruling: &&Ruling| {
            (ruling.decision == Decision::Deny && ruling.basis == Basis::Rule, ruling.decision, ruling.weight())
        };
        let all = parts.iter().map(|judged| &judged.ruling).chain(&rulings);
        let mut strictest = all.rev().max_by_key(rank).cloned().unwrap_or_else(|| self.fallback(None));
        for ruling in parts.iter_mut().map(|judged| &mut judged.ruling).chain([&mut strictest]) {
            if ruling.decision == Decision::Ask && !self.policy.may_ask() {
                ruling.decision = Decision::Deny;
            }
        }
        Verdict { ruling: strictest, parts }
    }
}

fn ruling(rule: &Rule, decision: Decision) -> Ruling {
    Ruling { decision, basis: Basis::Rule, rule: rule.id().into(), reason: rule.spec.reason.clone() }
}

fn harmless(rule: &str) -> Ruling {
    Ruling { decision: Decision::Allow, basis: Basis::Harmless, rule: rule.into(), reason: None }
}

fn doubt(rule: &str, reason: String) -> Ruling {
    Ruling { decision: Decision::Ask, basis: Basis::Doubt, rule: rule.into(), reason: Some(reason) }
}
