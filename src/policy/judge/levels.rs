//! The level of confinement at which an allowed command runs.

use std::cell::Cell;

use super::allow;
use crate::analysis::git;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::parts::Action;
use crate::model::schema::Level;
use crate::model::site::{ConfinementChoice, Strength};
use crate::policy::matching::{MatchContext, PreparedPart};
use crate::policy::{Fallback, Rule, Rules, Ruling};

/// What an allow rule says of the level. Of the rules that match a part, the one that comes last here decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Say {
    /// A user's rule with no `confine`. vetsh knows nothing of the program, so it could only break it.
    Unnamed,
    BuiltInSealed,
    /// A built-in rule with no `confine`: the text shows all that the program does.
    Described,
    BuiltInWork,
    Named(Level),
    NamedNone,
}

/// An allow rule that counts only because the part can be sealed.
pub fn allow_sealed(context: &MatchContext, prepared: &PreparedPart) -> Option<Ruling> {
    // The default lets it run, and a seal would only take from it.
    if context.policy.fallback == Fallback::Allow {
        return None;
    }
    let is_unvouched = matches!(&prepared.part.action, Action::Run(invocation) if invocation.unvouched.is_some());
    let positions = if is_unvouched { &[] } else { prepared.positions.as_slice() };
    allow::first_sealing(context, positions, |rule| context.allows(rule, prepared) || context.matches_whole(rule))
}

/// Adds the level to the ruling on a command. Where confinement is required and cannot be had, the command asks.
pub fn with_level(mut ruling: Ruling, context: &MatchContext, prepared: &PreparedPart) -> Ruling {
    let Action::Run(invocation) = &prepared.part.action else { return ruling };
    let needs_level = ruling.decision == Decision::Allow && !ruling.rests_on_seal;
    if !needs_level || context.policy.fallback == Fallback::AllowAll {
        return ruling;
    }
    ruling.confine = match strongest_say(context, prepared) {
        Some(Say::Unnamed | Say::NamedNone) => Some(Level::None),
        Some(Say::Described) => git::runs_project_hook(invocation, context.site).then_some(Level::Work),
        Some(Say::BuiltInSealed) => Some(Level::Sealed),
        Some(Say::Named(level)) => Some(level),
        Some(Say::BuiltInWork) | None => Some(Level::Work),
    };
    let confinability = context.site.confinability;
    if confinability.choice == ConfinementChoice::Required
        && ruling.confine > Some(Level::None)
        && confinability.strength() < Strength::Full
    {
        return Ruling::by_doubt(
            "cannot-confine",
            "the settings require confinement, and it cannot be had here".into(),
        );
    }
    ruling
}

fn strongest_say(context: &MatchContext, prepared: &PreparedPart) -> Option<Say> {
    let strongest = Cell::new(None);
    let could_decide = |confine| Some(Say::of(confine, true)) > strongest.get();
    let hear = |rule: &Rule, is_built_in: bool, counts: &dyn Fn() -> bool| {
        let say = Some(Say::of(rule.spec.confine, is_built_in));
        let is_idle = say == Some(Say::BuiltInSealed) && context.policy.fallback == Fallback::Allow;
        if say > strongest.get()
            && !is_idle
            && (context.allows(rule, prepared) || context.matches_whole(rule))
            && counts()
        {
            strongest.set(say);
        }
    };
    for allow in context.policy.candidates_by_level(&prepared.positions, true, &could_decide) {
        let counts = || allow.rule_set.effect_of(allow.rule).is_some() && allow::can_be_honoured(context, allow.rule);
        hear(allow.rule, matches!(allow.rule_set.rules, Rules::Packs(_)), &counts);
    }
    // Such a policy has no need of the built-in allows, but they still tell `ls` from code that should be confined.
    if context.policy.fallback == Fallback::Allow {
        for packed in prepared.positions.iter().filter_map(|position| built_in::rules().get(*position)) {
            if packed.pack().starts_with("allow/")
                && packed.confine != Some(Level::Sealed)
                && could_decide(packed.confine)
            {
                hear(Rule::packed(packed), true, &|| true);
            }
        }
    }
    strongest.get()
}

impl Say {
    fn of(confine: Option<Level>, is_built_in: bool) -> Self {
        match (confine, is_built_in) {
            (None, false) => Self::Unnamed,
            (Some(Level::None), false) => Self::NamedNone,
            (Some(level), false) => Self::Named(level),
            (None | Some(Level::None), true) => Self::Described,
            (Some(Level::Work), true) => Self::BuiltInWork,
            (Some(Level::Sealed), true) => Self::BuiltInSealed,
        }
    }
}
