//! A rule, ready to match.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::matchers::lazy_regex::LazyRegex;
use super::matchers::paths::PathMatcher;
use super::matchers::structured::StructuredMatcher;
use super::matchers::text::TextMatcher;
use super::matchers::tools::ToolNames;
use crate::base::hash::sha256;
use crate::model::built_in::{self, PackedRule, RULE_COUNT};
use crate::model::decision::Decision;
use crate::model::parts::Access;
use crate::model::request::SHELL;
use crate::model::schema::{Level, RecipeScope, RuleSpec};
use crate::model::site::Glob;

pub struct Rule {
    pub effect: Decision,
    /// Boxed because it is large, and a long policy moves each rule several times as it loads.
    pub spec: Box<RuleSpec>,
    pub matcher: Matcher,
    pub(super) tool_names: ToolNames,
    /// Where it starts in its file.
    pub offset: usize,
    derived_id: OnceLock<String>,
}

pub enum Matcher {
    All,
    /// It matches nothing by itself. The judge looks for it once a part has no other way to pass.
    ComputedWords,
    Text(TextMatcher),
    Structured(Box<StructuredMatcher>),
    Path(Box<PathMatcher>),
}

impl Matcher {
    fn regexes(&self) -> &[LazyRegex] {
        match self {
            Self::Text(text) => text.regexes(),
            Self::Structured(structured) => structured.regexes(),
            Self::All | Self::ComputedWords | Self::Path(_) => &[],
        }
    }
}

impl Rule {
    /// A rule that a user wrote, or what is wrong with it.
    pub fn written(effect: Decision, spec: impl Into<Box<RuleSpec>>, offset: usize) -> Result<Self, String> {
        let mut spec = spec.into();
        if spec.server.is_none() {
            spec.tool.0.iter_mut().for_each(|tool| *tool = tool_name(tool).into());
        }
        if let Some(fault) = spec.fault(effect == Decision::Deny).map(String::from).or_else(|| bad_name_or_glob(&spec))
        {
            return Err(fault);
        }
        if spec.recipe.is_some_and(|scope| (scope == RecipeScope::Local) != (effect == Decision::Allow)) {
            return Err(
                "an allow rule's `recipe` is \"local\", and an ask rule's is \"line\", \"handover\" or \"name\"".into(),
            );
        }
        if spec.skip_options.is_some() && (effect != Decision::Allow || !spec.is_text()) {
            return Err("`skip_options` is for an allow rule with a text pattern".into());
        }
        if spec.confine.is_some() && (effect != Decision::Allow || spec.is_path()) {
            return Err("`confine` is for an allow rule on commands".into());
        }
        let rule = Self::new(effect, spec, offset);
        rule.matcher.regexes().iter().try_for_each(LazyRegex::validate)?;
        Ok(rule)
    }

    /// A built-in rule, compiled when it is first needed.
    #[expect(clippy::indexing_slicing, reason = "the build script numbers the rules below RULE_COUNT")]
    pub fn packed(packed: &PackedRule) -> &Self {
        static COMPILED: [OnceLock<Box<Rule>>; RULE_COUNT] = [const { OnceLock::new() }; RULE_COUNT];
        COMPILED[packed.position].get_or_init(|| Box::new(Self::new(packed.effect, Box::new(packed.spec()), 0)))
    }

    fn new(effect: Decision, spec: Box<RuleSpec>, offset: usize) -> Self {
        let is_broad = effect != Decision::Allow;
        let matcher = if spec.all {
            Matcher::All
        } else if spec.computed_words {
            Matcher::ComputedWords
        } else if spec.is_text() {
            Matcher::Text(TextMatcher::new(&spec))
        } else if spec.is_path() {
            Matcher::Path(Box::new(PathMatcher::new(&spec, is_broad)))
        } else {
            Matcher::Structured(Box::new(StructuredMatcher::new(&spec, is_broad)))
        };
        let tool_names = ToolNames::new(&spec, is_broad);
        Self { effect, spec, matcher, tool_names, offset, derived_id: OnceLock::new() }
    }

    /// A path rule's globs for one kind of access. Any other rule has none.
    pub fn globs(&self, access: Access) -> &[Glob] {
        match &self.matcher {
            Matcher::Path(paths) => paths.globs_for(access),
            Matcher::All | Matcher::ComputedWords | Matcher::Text(_) | Matcher::Structured(_) => &[],
        }
    }

    pub fn id(&self) -> &str {
        self.spec.id.as_deref().unwrap_or_else(|| self.derived_id.get_or_init(|| self.derive_id()))
    }

    /// Whether it counts only where what it allows can be sealed.
    pub fn seals(&self) -> bool {
        self.spec.confine == Some(Level::Sealed)
    }

    /// The keys that say what the rule matches, without those left at their defaults.
    pub fn conditions(&self) -> serde_json::Map<String, Value> {
        let Value::Object(mut keys) = json!(self.spec) else { return serde_json::Map::new() };
        let unset = json!(RuleSpec::default());
        keys.retain(|key, value| {
            unset.get(key) != Some(value) && !["id", "reason", "severity", "match", "not_match"].contains(&key.as_str())
        });
        keys.sort_keys();
        keys
    }

    /// Stays the same when the rule moves, gains a reason, or a later vetsh knows more keys.
    fn derive_id(&self) -> String {
        let hash = sha256(Value::Object(self.conditions()).to_string());
        format!("{}-{}", self.effect, hash.get(..8).unwrap_or_default())
    }
}

/// What rules call a native tool. Agents call their shell `Bash` and the like, and so do people.
pub fn tool_name(written: &str) -> &str {
    let is_shell =
        built_in::tool(written).is_some_and(|description| !description.shell.is_empty() && !description.beside_shell);
    if is_shell { SHELL } else { written }
}

/// Slips that would leave a rule silently matching nothing, or make its id a wildcard in `disable`.
fn bad_name_or_glob(spec: &RuleSpec) -> Option<String> {
    let mut names = spec.tool.iter().chain(&spec.server).chain(&spec.argument).chain(&spec.id);
    if names.any(|name| name.trim().is_empty()) {
        return Some("this rule's `id`, `tool`, `server` or `argument` is empty".into());
    } else if spec.id.as_ref().is_some_and(|id| id.contains('*')) {
        return Some("an `id` cannot hold `*`".into());
    }
    let mut glob_lists = vec![&spec.read, &spec.write, &spec.delete, &spec.paths, &spec.script, &spec.branch];
    // In a rule on commands, `unless` holds flags and words instead.
    if spec.is_path() {
        glob_lists.push(&spec.unless);
    }
    for glob in glob_lists.into_iter().flat_map(|list| list.strs()) {
        if let Err(fault) = fast_glob::validate(glob) {
            return Some(format!("bad glob `{glob}`: {fault}"));
        }
    }
    None
}
