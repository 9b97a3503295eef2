//! Letting a part with computed words pass sealed.
//!
//! In a sealed command each file is judged as it is opened, and each program as it starts, with its real words. So the text
//! need not show which file `cat "$f"` reads.

use super::{JudgingMode, allow, possible};
use crate::base::wildcard;
use crate::model::built_in;
use crate::model::parts::{Access, Action, FileAccess, Invocation, Part, Scrutiny};
use crate::model::schema::IndexKey;
use crate::model::text::Hole;
use crate::policy::candidates::Candidate;
use crate::policy::matchers::own::is_builtin;
use crate::policy::matching::{MatchContext, PreparedPart, has_only_caveat_for_seal};
use crate::policy::{Rules, Ruling};

/// The allow by a rule with `computed_words`. `possible` has the deny and ask rules that those words could complete.
pub fn allow(context: &MatchContext, prepared: &PreparedPart, possible: &[Candidate]) -> Option<Ruling> {
    let part = prepared.part;
    // Under a wrapper such as `ssh`, the part takes place where no seal reaches.
    if part.scrutiny != Scrutiny::Full || (possible.is_empty() && !part.has_computed_word()) {
        return None;
    }
    // A program that starts in a deleted directory cannot be judged any better then than now.
    if context.site.cwd_is_unknown {
        return None;
    }
    let is_covered = match &part.action {
        Action::File(file) => covers_file(context, prepared, file),
        Action::Run(invocation) => covers_command(context, part, invocation, possible),
        Action::Call | Action::Unknown(_) => false,
    };
    if !is_covered {
        return None;
    }
    allow::first_sealing(context, built_in::rules_under(IndexKey::ComputedWords), |rule| rule.spec.computed_words)
}

/// Every path rule holds while the command runs. A change that is sure to be stopped then is better asked about now.
fn covers_file(context: &MatchContext, prepared: &PreparedPart, file: &FileAccess) -> bool {
    let Some((start, _)) = file.path.real.around_computed() else {
        // A wildcard, as in `cat *.local`, might fit a protected name.
        return allow::of_part(context, prepared, &[], true).is_some();
    };
    match file.access {
        // The seal keeps code from what is protected, and not to a list of what may be read.
        Access::Read => !allow::reads_need_a_rule(context),
        Access::Write | Access::Delete => *start == *"/" || context.site.in_workspace_or_temp(start),
    }
}

fn covers_command(context: &MatchContext, part: &Part, invocation: &Invocation, possible: &[Candidate]) -> bool {
    let could_match_users_rule = possible.iter().any(|it| !matches!(it.rule_set.rules, Rules::Packs(_)));
    if could_match_users_rule || invocation.unvouched.is_some() || !has_only_caveat_for_seal(invocation) {
        return false;
    }
    let mut plain = with_plain_words(invocation, &context.site.cwd);
    // A builtin starts no program, so its real words are never judged. `export $x` could print every secret.
    if !is_builtin(invocation) && possible.iter().all(|it| is_about_covered_effect(it.rule.id())) {
        let supposed = supposing(part, plain.clone());
        let heeds_built_in = possible::objection(context, &supposed, JudgingMode::Direct).is_none();
        if allow::of_part(context, &PreparedPart::new(&supposed), &[], heeds_built_in).is_some() {
            return true;
        }
    }
    // What passes sealed does so whatever its operands turn out to be: `curl localhost:$(cat port)`.
    // Unquoted, that word may also split into more operands, of which nothing is known.
    let first = plain.operands.first().cloned();
    plain.operands.retain(|operand| Some(operand) == first.as_ref() || !operand.text.starts_with(Hole::Any));
    for operand in plain.operands.iter_mut().filter(|operand| operand.text.is_computed()) {
        operand.text = operand.text.filled_with("0").into();
    }
    let supposed = supposing(part, plain);
    let prepared = PreparedPart::new(&supposed);
    allow::first_sealing(context, &prepared.positions, |rule| context.allows(rule, &prepared)).is_some()
}

/// The command as it is if no computed word is an option or leads anywhere special.
fn with_plain_words(invocation: &Invocation, cwd: &str) -> Invocation {
    let mut plain = Invocation { open_flags: false, ..invocation.clone() };
    // A script that cannot be read stays so.
    if !invocation.runs_inline_code {
        plain.caveat = None;
    }
    plain.possible.retain(|access| !access.path.real.is_computed());
    for directory in plain.directories.iter_mut().filter(|directory| directory.is_computed()) {
        *directory = cwd.into();
    }
    plain
}

fn supposing(part: &Part, invocation: Invocation) -> Part {
    let action = Action::Run(Box::new(invocation));
    Part { loss: part.loss.clone(), ..Part::new(part.span.clone(), &part.typed, part.scrutiny, action) }
}

/// Whether the built-in rule is about what the profile holds or undo covers, and not about a remote or a service.
fn is_about_covered_effect(id: &str) -> bool {
    built_in::confinement().covered_commands.strs().any(|pattern| wildcard::matches(pattern, id))
}
