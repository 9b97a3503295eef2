//! A rule of another tool, with the vetsh rules that stand for it.

use crate::base::document::Document;
use crate::base::wildcard;
use crate::model::decision::Decision;
use crate::model::schema::RuleSpec;

/// What has been read from a tool's files so far.
#[derive(Default)]
pub struct Found {
    pub entries: Vec<Entry>,
    /// Settings that are not rules and have no counterpart.
    pub remarks: Vec<Remark>,
    /// The tool refuses what no rule allows.
    pub refuses_the_rest: bool,
}

#[derive(Clone)]
pub struct Origin {
    /// The file and line.
    pub place: String,
    pub text: String,
}

pub struct Remark {
    pub origin: Origin,
    pub fate: Fate,
    pub why: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    LeftOut,
    Changed,
    /// It is carried over as it is, but is probably not what was meant.
    Doubtful,
}

pub struct Entry {
    pub origin: Origin,
    pub effect: Decision,
    pub rank: Rank,
    pub translation: Translation,
}

/// Where a rule stands in its own tool's order. Between two rules of one group, the higher priority wins. On a tie, or
/// between groups, the stricter effect does.
#[derive(Clone, Copy, Default)]
pub struct Rank {
    pub group: usize,
    pub priority: usize,
}

/// The vetsh rules for one of the tool's rules. They are never looser: for an allow they match no more than the
/// original did, and for a deny or ask no less.
pub struct Translation {
    pub reach: Reach,
    pub rules: Vec<RuleSpec>,
    /// Why there are no rules, or how they differ from the original.
    pub remark: Option<&'static str>,
    /// The rules are so much wider than the original that they may ask, but not deny.
    pub only_asks: bool,
}

/// The calls that the original rule matches, as wildcards for the tool's name and for what the call is about. It serves
/// to find out which rules overlap.
#[derive(Clone)]
pub struct Reach {
    pub tool: String,
    /// The command, path or URL. It ends in `*` or a space, so that the pattern `git *` also covers a bare `git`.
    pub subject: String,
    /// The rule matches every call that fits these wildcards. If false, it has a further condition and matches only
    /// some.
    pub is_exact: bool,
}

impl Origin {
    pub fn new(document: &Document, offset: usize, text: impl Into<String>) -> Self {
        Self { place: format!("{}:{}", document.name, document.line_of(offset)), text: text.into() }
    }
}

impl Found {
    pub fn add(&mut self, origin: Origin, effect: Decision, rank: Rank, mut translation: Translation) {
        if origin.text.contains('\u{a0}') {
            let why = "it holds a no-break space, which does not match a plain one".into();
            self.remarks.push(Remark { origin: origin.clone(), fate: Fate::Doubtful, why });
        }
        let effect = if translation.only_asks { effect.min(Decision::Ask) } else { effect };
        // To an agent, `git -C ../other log` does not start with `git log`.
        let is_on_commands = |rule: &&mut RuleSpec| rule.is_text() && rule.tool.is_empty() && rule.server.is_none();
        if effect == Decision::Allow {
            translation.rules.iter_mut().filter(is_on_commands).for_each(|rule| rule.skip_options = Some(false));
        }
        self.entries.push(Entry { origin, effect, rank, translation });
    }

    pub fn leave_out(&mut self, origin: Origin, why: &str) {
        self.remarks.push(Remark { origin, fate: Fate::LeftOut, why: why.into() });
    }
}

impl Entry {
    pub fn outranks(&self, other: &Self) -> bool {
        match self.rank.group == other.rank.group {
            true => (self.rank.priority, self.effect) > (other.rank.priority, other.effect),
            false => self.effect > other.effect,
        }
    }

    pub fn reach(&self) -> &Reach {
        &self.translation.reach
    }
}

impl Translation {
    pub fn new(reach: Reach, rules: impl IntoIterator<Item = RuleSpec>) -> Self {
        Self { reach, rules: rules.into_iter().collect(), remark: None, only_asks: false }
    }

    pub fn none(reach: Reach, why: &'static str) -> Self {
        Self::new(reach, []).noting(why)
    }

    pub fn noting(self, remark: &'static str) -> Self {
        Self { remark: Some(remark), ..self }
    }

    /// For an original with a further condition that vetsh cannot test: an allow is lost, and a deny or ask is widened.
    pub fn unconditional(mut self, effect: Decision, why: &'static str) -> Self {
        self.reach.is_exact = false;
        if effect == Decision::Allow {
            self.rules.clear();
        }
        self.noting(why)
    }

    /// Like [`Self::unconditional`], but a deny becomes an ask. It is for conditions without which a deny would stop
    /// ordinary work, such as "only in plan mode".
    pub fn asking(self, effect: Decision, why: &'static str) -> Self {
        Self { only_asks: true, ..self.unconditional(effect, why) }
    }

    pub fn because(mut self, reason: Option<&str>) -> Self {
        self.rules.iter_mut().for_each(|rule| rule.reason = reason.filter(|text| !text.is_empty()).map(String::from));
        self
    }
}

impl Reach {
    pub fn new(tool: &str, subject: &str) -> Self {
        let end = if subject.ends_with('*') { "" } else { " " };
        Self { tool: tool.into(), subject: format!("{subject}{end}"), is_exact: true }
    }

    pub fn within(tool: &str, subject: &str) -> Self {
        Self { is_exact: false, ..Self::new(tool, subject) }
    }

    pub fn is_everything(&self) -> bool {
        self.is_exact && self.tool == "*" && self.subject == "*"
    }

    /// Whether this matches every call that `other` does. In doubt it is false.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_exact && wildcard::matches(&self.tool, &other.tool) && wildcard::matches(&self.subject, &other.subject)
    }

    /// Whether some call could match both. In doubt it is true.
    pub fn overlaps(&self, other: &Self) -> bool {
        wildcard::overlap(&self.tool, &other.tool) && wildcard::overlap(&self.subject, &other.subject)
    }
}
