//! From an analysis to its verdict. [`Judge::rule_on`] is the precedence of `docs/policies.md`, step by step.

mod allow;
mod computed;
mod levels;
mod mode;
mod overall;
mod possible;
mod reach;
mod recipes;
mod request_level;
mod restrict;
mod running;

use std::cell::OnceCell;
use std::rc::Rc;

pub use mode::JudgingMode;
pub use running::Objection;

use super::matching::{MatchContext, PreparedPart, caveat};
use super::{Basis, Fallback, JudgedPart, Layer, Policy, Rule, Ruling, Verdict};
use crate::analysis::{self, needs};
use crate::model::analysis::Analysis;
use crate::model::decision::Decision;
use crate::model::parts::{Action, Part, Scrutiny};
use crate::model::request::Request;
use crate::model::schema::RecipeScope;
use crate::model::site::Site;

impl Policy {
    /// All that the request does, read with this policy's descriptions of programs.
    pub fn analyse(&self, request: &Request, site: &Site) -> Analysis {
        analysis::of_request(request, site, &self.catalog, self.author)
    }

    /// All that a program does that is started with `argv`.
    pub fn analyse_argv(&self, argv: &[&str], site: &Site) -> Analysis {
        analysis::of_argv(argv, site, &self.catalog)
    }

    /// The verdict on a request that an agent makes directly, for callers that have no use for the analysis.
    pub fn judge(&self, request: &Request, site: &Site) -> Verdict {
        self.judge_analysis(&self.analyse(request, site), request, site, JudgingMode::Direct)
    }

    /// The verdict on `request`, whose analysis under this policy is `analysis`.
    pub fn judge_analysis(&self, analysis: &Analysis, request: &Request, site: &Site, mode: JudgingMode) -> Verdict {
        let verdict = Judge::new(MatchContext::new(self, request, site), analysis, mode).verdict();
        let mut verdict = self.with_managed_only_verdict(verdict, |managed| {
            managed.judge_analysis(&managed.analyse(request, site), request, site, mode)
        });
        request_level::ask_about_unsealed_parts(analysis, &mut verdict);
        verdict
    }
}

/// Judges one request under one policy.
struct Judge<'a> {
    context: MatchContext<'a>,
    analysis: &'a Analysis,
    mode: JudgingMode,
    /// The allow rule that covers the whole request, if there is one.
    whole_request_allow: Option<Ruling>,
    /// The rulings so far, one for each part of the analysis.
    rulings: Vec<Option<Ruling>>,
    walks: reach::Walks,
    is_confinable: OnceCell<bool>,
}

impl<'a> Judge<'a> {
    fn new(context: MatchContext<'a>, analysis: &'a Analysis, mode: JudgingMode) -> Self {
        let whole_request_allow =
            if mode.needs_allow_rules() { allow::of_whole_request(&context, analysis) } else { None };
        Self {
            context,
            analysis,
            mode,
            whole_request_allow,
            rulings: Vec::with_capacity(analysis.parts.len()),
            walks: reach::Walks::default(),
            is_confinable: OnceCell::new(),
        }
    }

    fn verdict(mut self) -> Verdict {
        for part in &self.analysis.parts {
            let prepared = PreparedPart::new(part);
            let ruling = self.rule_on(&prepared).map(|ruling| levels::with_level(ruling, &self.context, &prepared));
            self.rulings.push(ruling.map(|ruling| recipes::with_line(ruling, part)));
        }
        let mut judged = Vec::new();
        for (part, ruling) in self.analysis.parts.iter().zip(self.rulings) {
            if let Some(mut ruling) = ruling {
                name_loss(&mut ruling, part, self.context.site);
                judged.push(JudgedPart { part: Rc::clone(part), ruling });
            }
        }
        overall::verdict(&self.context, judged, self.mode)
    }

    /// The first step that applies decides. `None` if the part needs no allow rule and nothing speaks against it.
    fn rule_on(&self, prepared: &PreparedPart) -> Option<Ruling> {
        let (policy, part) = (self.context.policy, prepared.part);
        let mode = self.mode.of_part(part);
        let restrictions = restrict::find(&self.context, prepared, mode, |rule| self.lifts_ask(rule, prepared));

        // 1. A deny rule matches.
        if let Some(rule) = restrictions.deny {
            return Some(Ruling::by_rule(rule, Decision::Deny));
        }

        let reached = self.walks.ruling(&self.context, prepared, mode);
        if reached.as_ref().is_some_and(|ruling| ruling.decision == Decision::Deny) {
            return reached;
        }

        // 2. An ask rule matches.
        if let Some(rule) = restrictions.ask {
            return Some(Ruling::by_rule(rule, Decision::Ask));
        }

        if reached.as_ref().is_some_and(|ruling| ruling.basis == Basis::Rule) {
            return reached;
        }

        // The other steps look for a reason to allow the part. A line of a script needs none, nor does `ls` in
        // `sudo ls`, where `sudo` answers for it.
        if !mode.needs_allow_rules() {
            return None;
        }
        let is_walk_in_doubt = reached.is_some();
        let doubt = restrictions.doubt_about(part).or(reached);
        if part.scrutiny == Scrutiny::Covered && doubt.is_none() {
            return None;
        }

        // A doubt could hide a match for a managed rule, which nothing may lift. So with a managed layer, 4 comes first.
        if doubt.is_some() && policy.has_managed_layer() && policy.fallback != Fallback::DenyAll {
            return doubt;
        }

        let objection = possible::objection(&self.context, part, mode);

        // The defaults `allow-all` and `deny-all` go straight to 6.
        if !policy.default_overrides_rules() {
            // No rule answers for `# vetsh-needs: unconfined`, or for such a line that cannot be read.
            if let Action::Unknown(reason) = &part.action
                && self.analysis.requested.covers(part)
            {
                let name = if reason == needs::UNCONFINED { "unconfined" } else { "bad-need" };
                return Some(Ruling::by_doubt(name, reason.clone()));
            }

            // 3. An `exact` allow equals the whole command, or the tool has an allow with `all = true`.
            if let Some(allowed) = &self.whole_request_allow {
                return Some(allowed.clone());
            }

            // 4. There is doubt, and no seal covers it.
            let with_computed_words = || computed::allow(&self.context, prepared, &restrictions.possible);
            if doubt.is_some() {
                let sealed = if is_walk_in_doubt { None } else { with_computed_words() };
                return sealed.filter(|_| self.will_be_sealed(part)).or(doubt);
            }

            // 5. An allow rule matches.
            if let Some(allowed) = allow::of_part(&self.context, prepared, &self.rulings, objection.is_none()) {
                return Some(allowed);
            }
            if objection.is_none()
                && let Some(allowed) = recipes::allow_as_local(&self.context, prepared, &self.analysis.parts)
            {
                return Some(allowed);
            }
            let mut sealed = levels::allow_sealed(&self.context, prepared);
            if sealed.is_none() && policy.fallback != Fallback::Allow {
                sealed = with_computed_words();
            }
            if sealed.is_some() && self.will_be_sealed(part) {
                return sealed;
            }
        }

        // 6. The default.
        Some(Ruling::by_default(policy.fallback.decision(), caveat(part).or(objection)))
    }

    /// What a `# vetsh-needs: run` line names is let out of the seal, and a request with `sudo` in it cannot work sealed.
    fn will_be_sealed(&self, part: &Part) -> bool {
        let is_confinable = || !self.analysis.parts.iter().any(|other| self.context.policy.cannot_confine(other));
        !self.analysis.requested.covers(part) && *self.is_confinable.get_or_init(is_confinable)
    }

    /// In a recipe, an `exact` allow for the task lifts every ask. A rule on recipes alone also gives way to any allow for
    /// the line, so that whoever may `git push` unasked may do so through `make`.
    fn lifts_ask(&self, rule: &Rule, prepared: &PreparedPart) -> bool {
        let (context, parts) = (&self.context, &self.analysis.parts);
        if rule.spec.recipe == Some(RecipeScope::Name) && recipes::allow_as_local(context, prepared, parts).is_some() {
            return true;
        }
        let Some(line) = &prepared.part.recipe else { return false };
        let is_allowed = || {
            allow::of_part(context, prepared, &[], true).or_else(|| recipes::allow_as_local(context, prepared, parts))
        };
        parts.get(line.runner).is_some_and(|runner| recipes::is_vouched_for(context, runner))
            || (rule.spec.recipe == Some(RecipeScope::Line) && is_allowed().is_some())
    }
}

/// A part that does not pass says what it would destroy, before any advice.
fn name_loss(ruling: &mut Ruling, part: &Part, site: &Site) {
    let Some(loss) = part.loss.as_ref().filter(|_| ruling.decision != Decision::Allow) else { return };
    let Some(sentence) = loss.sentence(&site.cwd) else { return };
    ruling.reason = Some(match ruling.reason.take() {
        Some(reason) => format!("{sentence} {reason}"),
        None => sentence,
    });
}

impl Policy {
    pub fn has_managed_layer(&self) -> bool {
        self.rule_sets.iter().any(|rule_set| rule_set.layer == Layer::Managed)
    }

    fn default_overrides_rules(&self) -> bool {
        matches!(self.fallback, Fallback::AllowAll | Fallback::DenyAll)
    }
}

#[cfg(test)]
mod tests;
