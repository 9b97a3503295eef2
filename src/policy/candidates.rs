//! The rules worth trying on a part. Built-in ones are looked up under the keys that the build script filed them by.

use super::{Fallback, Policy, Rule, Rules, Source};
use crate::model::decision::Decision;
use crate::model::parts::{Action, Invocation};
use crate::model::schema::program_key;
use crate::model::{built_in, word};

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub rule: &'a Rule,
    pub source: &'a Source,
}

impl Policy {
    /// Every rule that counts under the policy's default, with the pack or policy that it stands in.
    pub fn all_rules(&self) -> Vec<(Candidate<'_>, &str)> {
        self.every_rule().into_iter().filter(|(candidate, _)| self.counts(candidate.source)).collect()
    }

    /// Like [`Self::all_rules`], whatever the default.
    pub fn every_rule(&self) -> Vec<(Candidate<'_>, &str)> {
        let mut all = Vec::new();
        for source in &self.sources {
            match &source.rules {
                Rules::Own(rules) => {
                    all.extend(rules.iter().map(|rule| (Candidate { rule, source }, source.origin.as_str())))
                }
                Rules::Packs(prefix) => {
                    let packed = built_in::rules().iter().filter(|packed| is_in(packed.pack, prefix));
                    all.extend(packed.map(|packed| (Candidate { rule: Rule::packed(packed), source }, packed.pack)));
                }
            }
        }
        all
    }

    /// In reporting order, the policy's own rules and the built-in ones at `positions`: the allows, or else the others.
    pub(super) fn candidates<'a>(
        &'a self,
        positions: &'a [usize],
        allows: bool,
    ) -> impl Iterator<Item = Candidate<'a>> {
        let is_wanted = move |effect: Decision| (effect == Decision::Allow) == allows;
        self.sources.iter().filter(|source| self.counts(source)).flat_map(move |source| {
            let (own, prefix, positions) = match &source.rules {
                Rules::Own(rules) => (rules.as_slice(), "", [].as_slice()),
                Rules::Packs(prefix) => ([].as_slice(), prefix.as_str(), positions),
            };
            let packed = positions.iter().filter_map(|position| built_in::rules().get(*position));
            let packed = packed.filter(move |packed| is_wanted(packed.effect) && is_in(packed.pack, prefix));
            let own = own.iter().filter(move |rule| is_wanted(rule.effect));
            own.chain(packed.map(|packed| Rule::packed(packed))).map(move |rule| Candidate { rule, source })
        })
    }

    fn counts(&self, source: &Source) -> bool {
        source.binding || !matches!(self.fallback, Fallback::AllowAll | Fallback::DenyAll)
    }
}

/// Every policy has the guard already, so `deny/` leaves it out.
fn is_in(pack: &str, prefix: &str) -> bool {
    if prefix.ends_with('/') { pack.starts_with(prefix) && pack != super::load::GUARD_PACK } else { pack == prefix }
}

/// The positions of the built-in rules that could match `action`, or a whole request.
pub fn positions(action: Option<&Action>) -> Vec<usize> {
    let mut positions = built_in::rules_under(":any").to_vec();
    match action {
        Some(Action::Run(invocation)) => add_for_command(invocation, &mut positions),
        Some(Action::File(file)) => positions.extend(built_in::rules_under(&format!(":{}", file.access.name()))),
        Some(Action::Call) => positions.extend(built_in::rules_under(":call")),
        Some(Action::Unknown(_)) | None => {}
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}

fn add_for_command(invocation: &Invocation, positions: &mut Vec<usize>) {
    let features = [
        (":script", invocation.script.is_some()),
        (":sets", !invocation.assignments.is_empty()),
        (":fed", invocation.input.origins != [word::UNKNOWN_ORIGIN]),
        (":code", !invocation.code_from.is_empty()),
    ];
    positions.extend(features.iter().filter(|(_, present)| *present).flat_map(|(key, _)| built_in::rules_under(key)));
    let program = program_key(&invocation.program) + " ";
    positions.extend(built_in::rules_under(&program));
    for operand in &invocation.operands {
        if word::is_computed(&operand.text) {
            return positions.extend(built_in::rules_under_prefix(&program));
        }
        positions.extend(built_in::rules_under(&format!("{program}{}", operand.text.to_lowercase())));
        if !operand.may_be_value {
            return;
        }
    }
}
