//! The rules worth trying on a part. Built-in ones are looked up under the keys that the build script filed them by.

use super::matchers::own::is_well_known;
use super::{Fallback, Layer, Policy, Rule, RuleSet, Rules};
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, Invocation};
use crate::model::schema::{IndexKey, Level};
use crate::model::word::Origin;

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub rule: &'a Rule,
    pub rule_set: &'a RuleSet,
}

impl Policy {
    /// Every rule that counts under the policy's default, with the pack or policy that it stands in.
    pub fn all_rules(&self) -> Vec<(Candidate<'_>, &str)> {
        self.every_rule().into_iter().filter(|(candidate, _)| self.counts(candidate.rule_set)).collect()
    }

    /// Like [`Self::all_rules`], whatever the default.
    pub fn every_rule(&self) -> Vec<(Candidate<'_>, &str)> {
        let mut all = Vec::new();
        for rule_set in &self.rule_sets {
            match &rule_set.rules {
                Rules::Own(rules) => {
                    all.extend(rules.iter().map(|rule| (Candidate { rule, rule_set }, rule_set.origin.as_str())))
                }
                Rules::Packs(prefix) => {
                    let packed = built_in::rules().iter().filter(|packed| is_in(packed.pack(), prefix));
                    all.extend(
                        packed.map(|packed| (Candidate { rule: Rule::packed(packed), rule_set }, packed.pack())),
                    );
                }
            }
        }
        all
    }

    /// The rules to try, in reporting order: all that files hold, and the built-in ones at `positions`. With `allows` these
    /// are the allow rules, and without it the deny and ask rules.
    pub(super) fn candidates<'a>(&'a self, positions: &[usize], allows: bool) -> impl Iterator<Item = Candidate<'a>> {
        self.candidates_by_level(positions, allows, &|_| true)
    }

    /// The same, without the built-in rules whose `confine` fails `is_worth_decoding` when their turn comes.
    pub(super) fn candidates_by_level<'a>(
        &'a self,
        positions: &[usize],
        allows: bool,
        is_worth_decoding: &dyn Fn(Option<Level>) -> bool,
    ) -> impl Iterator<Item = Candidate<'a>> {
        let is_wanted = move |effect: Decision| (effect == Decision::Allow) == allows;
        self.rule_sets.iter().filter(|rule_set| self.counts(rule_set)).flat_map(move |rule_set| {
            let (own, prefix, positions) = match &rule_set.rules {
                Rules::Own(rules) => (rules.as_slice(), "", [].as_slice()),
                Rules::Packs(prefix) => ([].as_slice(), prefix.as_str(), positions),
            };
            let packed = positions.iter().filter_map(|position| built_in::rules().get(*position));
            let packed = packed.filter(move |packed| is_wanted(packed.effect) && is_in(packed.pack(), prefix));
            let packed = packed.filter(move |packed| is_worth_decoding(packed.confine));
            let own = own.iter().filter(move |rule| is_wanted(rule.effect));
            own.chain(packed.map(Rule::packed)).map(move |rule| Candidate { rule, rule_set })
        })
    }

    /// Under `allow-all` and `deny-all`, only managed rules are looked at.
    fn counts(&self, rule_set: &RuleSet) -> bool {
        rule_set.layer == Layer::Managed || !matches!(self.fallback, Fallback::AllowAll | Fallback::DenyAll)
    }
}

/// Whether `pack` is the one that `prefix` names, or lies in the folder that it names. The folder `deny/` leaves out the
/// guard, which every policy gets apart, so that no override reaches it.
fn is_in(pack: &str, prefix: &str) -> bool {
    if prefix.ends_with('/') { pack.starts_with(prefix) && pack != super::load::GUARD_PACK } else { pack == prefix }
}

/// The positions of the built-in rules that could match `action`, or a whole request.
pub fn positions(action: Option<&Action>) -> Vec<usize> {
    let mut positions = built_in::rules_under(IndexKey::Any).to_vec();
    match action {
        Some(Action::Run(invocation)) => add_for_command(invocation, &mut positions),
        Some(Action::File(file)) => positions.extend(built_in::rules_under(key_of(file.access))),
        Some(Action::Call) => positions.extend(built_in::rules_under(IndexKey::Call)),
        Some(Action::Unknown(_)) | None => {}
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}

fn key_of(access: Access) -> IndexKey<'static> {
    match access {
        Access::Read => IndexKey::Read,
        Access::Write => IndexKey::Write,
        Access::Delete => IndexKey::Delete,
    }
}

fn add_for_command(invocation: &Invocation, positions: &mut Vec<usize>) {
    let features = [
        (IndexKey::Run, true),
        (IndexKey::RunsUnknown, !is_well_known(invocation.program.encoded())),
        (IndexKey::RunsScript, invocation.script.is_some()),
        (IndexKey::SetsVariable, !invocation.assignments.is_empty()),
        (IndexKey::IsFed, invocation.input.origins != [Origin::Unknown]),
        (IndexKey::RunsOutput, !invocation.code_from.is_empty()),
    ];
    for (key, is_present) in features {
        if is_present {
            positions.extend(built_in::rules_under(key));
        }
    }
    if let Some(script) = &invocation.script {
        positions.extend(built_in::rules_under(IndexKey::Script(script.real.base_name().encoded())));
    }
    let program = invocation.program.encoded();
    positions.extend(built_in::rules_under(IndexKey::Program(program)));
    // The subcommand is the first operand that is not an option's value. In `tool --unknown a b` it may be `a` or `b`.
    for operand in &invocation.operands {
        if operand.text.is_computed() {
            return positions.extend(built_in::rules_under_any_subcommand(program));
        }
        positions.extend(built_in::rules_under(IndexKey::Subcommand(program, operand.text.encoded())));
        if !operand.may_be_value {
            return;
        }
    }
}
