//! `read` rules on the files that a part reaches without naming them, such as `.env` in `grep -r KEY .`.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use fast_glob::glob_match;

use super::JudgingMode;
use crate::analysis::reach::{self, Found, Watch};
use crate::base::limits;
use crate::model::decision::Decision;
use crate::model::parts::{Access, Action, FileAccess, FilePath, Part};
use crate::model::reach::{Purpose, Reach};
use crate::model::site::{FileKind, Site, Sketch, folded, is_within, without_volume};
use crate::model::word::base_name;
use crate::policy::matchers::paths::PathMatcher;
use crate::policy::matching::{MatchContext, PreparedPart};
use crate::policy::rule::Matcher;
use crate::policy::{Layer, Match, Rule, Rules, Ruling};

/// A loop repeats its parts, and `find` gives one for each `-name`, so the same walk comes up many times in a row.
const REMEMBERED_WALKS: usize = 64;

/// The walks of one request.
#[derive(Default)]
pub struct Walks {
    entries_seen: Cell<usize>,
    latest: RefCell<VecDeque<(Reach, JudgingMode, Option<Ruling>)>>,
}

/// The rules that could restrict the files of one reach.
struct Protection<'a> {
    site: &'a Site,
    rules: Vec<(&'a Rule, &'a PathMatcher, Decision)>,
    /// Folded globs for the names that the rules end in.
    names: Vec<(Sketch, String)>,
    places: Vec<String>,
    covers_root: bool,
}

impl Walks {
    /// The strictest ruling against what the part reaches. It is a doubt if there was too much to look through.
    pub fn ruling(&self, context: &MatchContext, prepared: &PreparedPart, mode: JudgingMode) -> Option<Ruling> {
        let Action::File(file) = &prepared.part.action else { return None };
        let walked = file.reaches.iter().filter(|reach| !is_one_file(reach, context.site));
        let rulings =
            walked.filter_map(|reach| self.remembered(reach, mode, || self.rule_on(reach, context, prepared, mode)));
        rulings.max_by_key(|ruling| (ruling.decision, ruling.weight()))
    }

    fn remembered(&self, reach: &Reach, mode: JudgingMode, rule_on: impl Fn() -> Option<Ruling>) -> Option<Ruling> {
        let mut latest = self.latest.borrow_mut();
        if let Some((_, _, ruling)) = latest.iter().find(|(own, own_mode, _)| own == reach && *own_mode == mode) {
            return ruling.clone();
        }
        let ruling = rule_on();
        latest.truncate(REMEMBERED_WALKS);
        latest.push_front((reach.clone(), mode, ruling.clone()));
        ruling
    }

    fn rule_on(
        &self,
        reach: &Reach,
        context: &MatchContext,
        prepared: &PreparedPart,
        mode: JudgingMode,
    ) -> Option<Ruling> {
        let protection = Protection::new(&reach.root, context, prepared, mode);
        if protection.rules.is_empty() {
            return None;
        }
        let mut walked = reach::walk(reach, context.site, &protection, &self.entries_seen);
        walked.found.sort_by(|one, other| other.decision.cmp(&one.decision).then(one.typed.cmp(&other.typed)));
        let Some(first) = walked.found.first() else {
            let reason = format!("{}; name a smaller folder", limits::WALKED.exceeded());
            return walked.is_past_limit.then(|| Ruling::by_doubt("unknown", reason));
        };
        let (rule, decision) = protection.strictest(&first.path)?;
        Some(Ruling { reason: Some(reason(reach, &walked.found, rule)), ..Ruling::by_rule(rule, decision) })
    }
}

/// Whether the part is a file that a wildcard handed to a search, which finds nothing in it: `grep TODO *`.
pub fn is_searched_in_vain(part: &Part, site: &Site) -> bool {
    let Action::File(file) = &part.action else { return false };
    matches!(file.reaches.as_slice(), [only] if is_one_file(only, site) && !reach::could_print_root(only, site))
}

/// The rules have met such a file as the part's own path.
fn is_one_file(reach: &Reach, site: &Site) -> bool {
    reach.by_wildcard && site.kind_at(&reach.root) == Some(FileKind::File)
}

fn reason(reach: &Reach, found: &[Found], rule: &Rule) -> String {
    let paths: Vec<&str> = found.iter().map(|file| file.typed.trim_start_matches("./")).collect();
    let mut reason = match reach.purpose {
        Purpose::Copy { .. } => format!("This would copy {} to where no rule protects it.", paths.join(", ")),
        Purpose::Show | Purpose::Compare { .. } => format!("This would read {}.", paths.join(", ")),
    };
    if let Some((stage, option)) = reach.stages.iter().find_map(|stage| Some((stage, stage.leave_out.as_ref()?))) {
        // The model will paste this into a command, so nothing in a file's name may mean something to the shell.
        let is_odd = |character: char| !character.is_alphanumeric() && !"._-".contains(character);
        let mut options: Vec<String> =
            paths.iter().map(|path| option.replace("{}", &base_name(path).replace(is_odd, "?"))).collect();
        options.sort();
        options.dedup();
        let them = if paths.len() == 1 { "it" } else { "them" };
        let place = if stage.is_positional { ", before the operands," } else { "" };
        reason += &format!(" Leave {them} out{place} with: {}", options.join(" "));
    }
    match &rule.spec.reason {
        Some(why) => format!("{reason} ({})", why.trim_end_matches('.')),
        None => reason,
    }
}

impl<'a> Protection<'a> {
    fn new(root: &str, context: &MatchContext<'a>, prepared: &'a PreparedPart, mode: JudgingMode) -> Self {
        let site = context.site;
        let (rules, names, places) = Default::default();
        let mut protection = Self { site, rules, names, places, covers_root: false };
        let mut has_only_guard = true;
        let is_in_dependency = reach::is_in_dependency(root, site);
        for candidate in context.policy.candidates(&prepared.positions, false) {
            let rule = candidate.rule;
            let Matcher::Path(paths) = &rule.matcher else { continue };
            let is_built_in = matches!(candidate.rule_set.rules, Rules::Packs(_));
            if rule.spec.read.is_empty() || !context.is_about(rule) || (is_built_in && is_in_dependency) {
                continue;
            }
            let Some(effect) = candidate.rule_set.effect_of(rule) else { continue };
            if effect == Decision::Deny || mode.heeds_ask(rule, Some(prepared.part)) {
                protection.rules.push((rule, paths, effect));
                protection.watch_for(paths, root);
                has_only_guard &= candidate.rule_set.layer == Layer::Guard;
            }
        }
        // A policy that hides no file of its own must not walk every tree for the sake of undo's store.
        if has_only_guard && protection.names.is_empty() {
            protection.rules.clear();
        }
        protection
    }

    fn watch_for(&mut self, paths: &PathMatcher, root: &str) {
        for glob in paths.globs_for(Access::Read) {
            let places = glob.places(self.site);
            let is_near = |place: &String| {
                let (place, root) = (folded(place), folded(root));
                let is_nested = |place: &str, root: &str| is_within(place, root) || is_within(root, place);
                is_nested(&place, &root) || is_nested(without_volume(&place), without_volume(&root))
            };
            if !glob.is_bare() && !places.iter().any(is_near) {
                continue;
            }
            self.covers_root |= glob.covers(root, self.site);
            self.names.extend(glob.last_names(self.site).into_iter().map(|name| (Sketch::of_glob(&name), name)));
            let is_below =
                |place: &String| place != root && is_within(place, root) && self.site.kind_at(place).is_some();
            if !glob.fixed_prefix().is_empty() {
                self.places.extend(places.into_iter().filter(is_below));
            }
        }
    }

    fn strictest(&self, path: &FilePath) -> Option<(&'a Rule, Decision)> {
        let mut file = FileAccess::new(Access::Read, path.clone());
        let mut strictest = None;
        for (rule, paths, effect) in &self.rules {
            // A file in a tree is one file, and part of a whole tree too.
            file.recursive = rule.spec.recursive == Some(true);
            if strictest.is_none_or(|(_, own)| own < *effect) && paths.restricts(&file, self.site) == Match::Yes {
                strictest = Some((*rule, *effect));
            }
        }
        strictest
    }
}

impl Watch for Protection<'_> {
    fn could_concern(&self, name: &str) -> bool {
        let sketch = Sketch::of([name]);
        self.names.iter().any(|(needed, glob)| sketch.could_hold(*needed) && glob_match(glob, &*folded(name)))
    }

    fn covers_root(&self) -> bool {
        self.covers_root
    }

    fn places(&self) -> &[String] {
        &self.places
    }

    fn restriction(&self, path: &FilePath) -> Option<Decision> {
        self.strictest(path).map(|(_, decision)| decision)
    }
}
