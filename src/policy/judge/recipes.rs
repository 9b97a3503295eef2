//! What a task's recipe says about the task, and what an allow for the task says about its recipe.

use std::rc::Rc;

use crate::model::parts::{Access, Action, Part};
use crate::model::schema::RecipeScope;
use crate::policy::matchers::text::Subject;
use crate::policy::matching::{MatchContext, PreparedPart, caveat};
use crate::policy::rule::Matcher;
use crate::policy::{Match, Rule, Ruling};

use super::allow;

/// The allow for a task whose recipes are plainly local: read to the end, and holding only what would pass if typed.
pub fn allow_as_local(context: &MatchContext, prepared: &PreparedPart, parts: &[Rc<Part>]) -> Option<Ruling> {
    let Action::Run(invocation) = &prepared.part.action else { return None };
    let task = invocation.task.as_ref().filter(|task| task.is_whole)?;
    let is_for_local = |rule: &Rule| rule.spec.recipe == Some(RecipeScope::Local) && context.allows(rule, prepared);
    let allowed = allow::first_allow(context, &prepared.positions, is_for_local)?;
    let is_projects = task.files.iter().all(|file| context.site.in_workspace_or_temp(file));
    (is_projects && parts.get(task.parts.clone())?.iter().all(|part| is_plain(context, part))).then_some(allowed)
}

fn is_plain(context: &MatchContext, part: &Part) -> bool {
    let prepared = PreparedPart::new(part);
    let is_allowed = || allow::of_part(context, &prepared, &[], true).is_some();
    match &part.action {
        Action::Run(invocation) if invocation.is_followed => caveat(part).is_none(),
        Action::Run(invocation) if invocation.task.as_ref().is_some_and(|task| task.is_whole) => caveat(part).is_none(),
        Action::Run(_) => is_allowed() && !hands_over(context, &prepared),
        Action::File(file) => match file.access {
            Access::Read => true,
            Access::Write => !file.path.real.is_computed() && context.site.in_workspace_or_temp(&file.path.real),
            Access::Delete => is_allowed(),
        },
        Action::Call | Action::Unknown(_) => false,
    }
}

/// Whether the part starts code that vetsh cannot read, such as `node scripts/run.js`.
fn hands_over(context: &MatchContext, prepared: &PreparedPart) -> bool {
    context.policy.candidates(&prepared.positions, false).any(|candidate| {
        candidate.rule.spec.recipe == Some(RecipeScope::Handover)
            && context.restricts(candidate.rule, prepared) != Match::No
            && candidate.rule_set.effect_of(candidate.rule).is_some()
    })
}

/// Whether an `exact` allow names the command that started the task, or the whole request.
pub fn is_vouched_for(context: &MatchContext, runner: &Part) -> bool {
    let prepared = PreparedPart::new(runner);
    let spellings = [Subject::new(&runner.typed), Subject::new(&runner.resolved())];
    let is_exact = |rule: &Rule| match &rule.matcher {
        Matcher::Text(text) => {
            context.matches_whole(rule)
                || (spellings.iter().any(|spelling| text.equals(spelling)) && context.allows(rule, &prepared))
        }
        Matcher::All | Matcher::ComputedWords | Matcher::Structured(_) | Matcher::Path(_) => false,
    };
    allow::first_allow(context, &prepared.positions, is_exact).is_some()
}

/// Puts the recipe's line in the reason, since the command itself shows nothing of the part. For a task whose file does
/// not parse, that line explains why only its name was judged.
pub fn with_line(mut ruling: Ruling, part: &Part) -> Ruling {
    let task = if let Action::Run(invocation) = &part.action { invocation.task.as_ref() } else { None };
    let unread = task.and_then(|task| task.bad_line.as_ref()).map(|line| format!("{line} does not parse"));
    for remark in unread.into_iter().chain(part.recipe.as_ref().map(|line| format!("from {line}"))) {
        ruling.reason = Some(format!("{} ({remark})", ruling.reason.unwrap_or_default()).trim_start().into());
    }
    ruling
}
