//! Whether one rule matches one part of a request.

use std::cell::OnceCell;

use super::matchers::project;
use super::matchers::text::Subject;
use super::rule::{Matcher, Rule};
use super::{Match, Policy, candidates};
use crate::analysis::tools;
use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::loss::Loss;
use crate::model::parts::{Action, Invocation, Part, Scrutiny};
use crate::model::request::{Request, SHELL};
use crate::model::site::Site;

/// The request, its site and the policy: what matching needs besides a rule and a part.
pub struct MatchContext<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request,
    pub site: &'a Site,
    /// The request's shell text, if it has any.
    pub command: Option<&'a str>,
    /// It is a call of a tool that runs other text than bash's.
    runs_code: bool,
    /// A rule with a `workspace` counts as if the request were made there.
    is_in_every_project: bool,
    whole: OnceCell<Subject>,
}

/// A part, with what rules need of it worked out once.
pub struct PreparedPart<'a> {
    pub part: &'a Part,
    /// The built-in rules that could match it.
    pub positions: Vec<usize>,
    /// Its spellings for deny and ask patterns.
    broad: OnceCell<Vec<Subject>>,
    /// Its spellings for allow patterns.
    narrow: OnceCell<Vec<Subject>>,
    emptied: OnceCell<Vec<Subject>>,
}

impl<'a> PreparedPart<'a> {
    pub fn new(part: &'a Part) -> Self {
        Self {
            part,
            positions: candidates::positions(Some(&part.action)),
            broad: OnceCell::new(),
            narrow: OnceCell::new(),
            emptied: OnceCell::new(),
        }
    }

    /// The command's spellings if every computed piece of it is empty: `git pu${x}sh` gives `git push`.
    fn emptied(&self, invocation: &Invocation) -> &[Subject] {
        let spellings = || invocation.emptied().map(|known| Subject::broad(self.part, &known));
        self.emptied.get_or_init(|| spellings().unwrap_or_default())
    }
}

impl Policy {
    /// Whether the allow rule `rule` allows this part of `request`.
    pub fn allows_part(&self, rule: &Rule, part: &Part, request: &Request, site: &Site) -> bool {
        MatchContext::new(self, request, site).allows(rule, &PreparedPart::new(part))
    }

    /// Whether `rule` alone matches some part of `request`, whatever the other rules say and whichever project it is for.
    pub fn rule_matches(&self, rule: &Rule, request: &Request, site: &Site) -> bool {
        let context = MatchContext { is_in_every_project: true, ..MatchContext::new(self, request, site) };
        let matches = |part: &Part| match rule.effect {
            Decision::Allow if rule.spec.computed_words => part.has_computed_word(),
            Decision::Allow => part.scrutiny == Scrutiny::Full && context.allows(rule, &PreparedPart::new(part)),
            Decision::Ask | Decision::Deny => context.restricts(rule, &PreparedPart::new(part)) == Match::Yes,
        };
        context.matches_whole(rule) || self.analyse(request, site).parts.iter().any(|part| matches(part))
    }
}

impl<'a> MatchContext<'a> {
    pub fn new(policy: &'a Policy, request: &'a Request, site: &'a Site) -> Self {
        let command = tools::shell_text(request, &policy.catalog);
        let runs_code = command.is_none() && tools::runs_code(request, &policy.catalog);
        Self { policy, request, site, command, runs_code, is_in_every_project: false, whole: OnceCell::new() }
    }

    /// Whether a deny or ask rule matches the part.
    pub fn restricts(&self, rule: &Rule, prepared: &PreparedPart) -> Match {
        let found = self.restricts_anywhere(rule, prepared);
        if found != Match::No && self.counts_for(rule, prepared.part) { found } else { Match::No }
    }

    /// Finding a rule's project looks at the disk, so this is asked only once all else matches.
    fn counts_for(&self, rule: &Rule, part: &Part) -> bool {
        self.is_in_every_project || project::counts_for(rule, part, self.site)
    }

    fn restricts_anywhere(&self, rule: &Rule, prepared: &PreparedPart) -> Match {
        match (&rule.matcher, &prepared.part.action) {
            _ if !self.is_about_tool(rule) || !has_wanted_loss(rule, prepared.part) => Match::No,
            (_, Action::Call) => rule.matches_call(self.request, &self.policy.catalog).into(),
            (Matcher::Path(paths), Action::File(file)) => paths.restricts(file, self.site),
            (Matcher::All, Action::Run(_)) => Match::Yes,
            (Matcher::Structured(structured), Action::Run(invocation)) => structured.matches(invocation, self.site),
            (Matcher::Text(text), Action::Run(invocation)) => {
                let spellings = prepared.broad.get_or_init(|| Subject::broad(prepared.part, invocation));
                if spellings.iter().any(|spelling| text.finds(spelling)) {
                    return Match::Yes;
                }
                let could_match = prepared.emptied(invocation).iter().any(|spelling| text.finds(spelling));
                text.describes(invocation, &self.policy.catalog).max(Match::maybe(could_match))
            }
            _ => Match::No,
        }
    }

    /// Whether a rule that restricts the part does so only for a place that lies inside the part's tree.
    pub fn protects_only_inside(&self, rule: &Rule, prepared: &PreparedPart) -> bool {
        match (&rule.matcher, &prepared.part.action) {
            (Matcher::Path(paths), Action::File(file)) => file.recursive && !paths.names(file, self.site),
            _ => false,
        }
    }

    /// Whether an allow rule matches the part. It must do so for certain.
    pub fn allows(&self, rule: &Rule, prepared: &PreparedPart) -> bool {
        self.allows_anywhere(rule, prepared) && self.counts_for(rule, prepared.part)
    }

    fn allows_anywhere(&self, rule: &Rule, prepared: &PreparedPart) -> bool {
        match (&rule.matcher, &prepared.part.action) {
            _ if !self.is_about_tool(rule) || !has_wanted_loss(rule, prepared.part) => false,
            (_, Action::Run(invocation)) if rule.seals() && runs_code_in_shell(invocation) => false,
            (_, Action::Call) => rule.matches_call(self.request, &self.policy.catalog),
            (Matcher::Path(paths), Action::File(file)) => paths.allows(file, self.site),
            (Matcher::Structured(structured), Action::Run(invocation)) => {
                let is_sealed_off = rule.seals() && has_only_caveat_for_seal(invocation);
                (caveat(prepared.part).is_none() || is_sealed_off || sets_only(rule, invocation))
                    && structured.matches(invocation, self.site) == Match::Yes
            }
            (Matcher::Text(text), Action::Run(invocation)) => {
                let spellings = prepared.narrow.get_or_init(|| Subject::narrow(invocation));
                let counts = |spelling: &&Subject| rule.spec.skip_options != Some(false) || !spelling.skips_options;
                let is_exact = || {
                    spellings.first().is_none_or(|own| counts(&own))
                        && !rule.spec.exact.is_empty()
                        && text.equals(&Subject::new(&prepared.part.typed))
                };
                let matches = |spelling: &Subject| match (&invocation.caveat, &invocation.unsafe_assignment) {
                    (Some(_), _) => text.equals(spelling),
                    (None, _) => text.vouches_for(spelling, &[]),
                };
                // `exact` may also equal the part as typed, unless an assignment or a wrapper outside that text matters.
                let is_all_typed = invocation.unsafe_assignment.is_none() && !invocation.has_doubtful_wrapper;
                spellings.iter().filter(counts).any(matches) || (is_all_typed && is_exact())
            }
            _ => false,
        }
    }

    /// Whether the rule matches the command as typed.
    pub fn matches_whole(&self, rule: &Rule) -> bool {
        let Some(command) = self.command.filter(|_| self.is_about_tool(rule)) else { return false };
        let whole = || self.whole.get_or_init(|| Subject::new(command));
        let matches = match (&rule.matcher, rule.effect) {
            (Matcher::All, _) => true,
            (Matcher::Text(text), Decision::Allow) => self.request.args().len() <= 1 && text.equals(whole()),
            (Matcher::Text(text), _) => text.finds(whole()),
            (Matcher::ComputedWords | Matcher::Structured(_) | Matcher::Path(_), _) => false,
        };
        matches && (self.is_in_every_project || project::counts_for_whole(rule, self.site))
    }

    /// Whether the rule is about the tool that the request calls, and counts in its project.
    pub fn is_about(&self, rule: &Rule) -> bool {
        self.is_about_tool(rule) && (self.is_in_every_project || project::counts_at(rule, self.site))
    }

    fn is_about_tool(&self, rule: &Rule) -> bool {
        let tool = self.request.tool.as_str();
        if self.command.is_none() {
            let restricts_shell = || rule.effect != Decision::Allow && rule.is_about(None, SHELL);
            return rule.is_about(self.request.server.as_deref(), tool) || (self.runs_code && restricts_shell());
        }
        let argument = rule.spec.argument.as_deref();
        if rule.is_about(None, SHELL) && argument.is_none_or(|name| name == "command") {
            return true;
        }
        // Describing a tool as a shell must not put it out of reach of the rules that name it.
        let described = if tool == SHELL { None } else { self.policy.catalog.tool(tool) };
        let Some(described) = described else { return false };
        rule.is_about(None, tool) && argument.is_none_or(|name| described.shell.strs().any(|own| own == name))
    }
}

fn has_wanted_loss(rule: &Rule, part: &Part) -> bool {
    rule.spec.loss.is_empty() || rule.spec.loss.strs().any(|level| level == Loss::level(part.loss.as_deref()))
}

/// The shell itself holds the real secrets even when it is sealed, so no seal covers code that runs in it.
fn runs_code_in_shell(invocation: &Invocation) -> bool {
    ["source", ".", "eval"].contains(&invocation.program.encoded())
}

/// Whether all that keeps ordinary allow rules from the command is a computed word, or a script that cannot be read.
pub fn has_only_caveat_for_seal(invocation: &Invocation) -> bool {
    invocation.seal_covers_caveat && !invocation.has_doubtful_wrapper && invocation.unsafe_assignment.is_none()
}

/// Whether the part runs no program, and the rule names every variable that it sets.
fn sets_only(rule: &Rule, invocation: &Invocation) -> bool {
    let is_named = |name: &str| rule.spec.sets.strs().any(|pattern| wildcard::matches(pattern, name));
    invocation.program.is_empty()
        && invocation.assignments == invocation.words
        && invocation.assignments.iter().all(|assignment| assignment.encoded().split('=').next().is_some_and(is_named))
}

/// Why ordinary allow rules do not reach the part.
pub fn caveat(part: &Part) -> Option<String> {
    match &part.action {
        Action::Run(invocation) => invocation.caveat.clone().or(invocation.unsafe_assignment.clone()),
        Action::File(file) if file.path.real.is_computed() => Some("the file's name is computed".into()),
        Action::File(_) | Action::Call | Action::Unknown(_) => None,
    }
}
