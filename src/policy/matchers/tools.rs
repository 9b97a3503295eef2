//! Which tools a rule is about, and what its patterns see of a call.

use serde_json::Value;

use super::terms::WordTerm;
use super::text::{Subject, TextMatcher};
use crate::analysis::programs::Catalog;
use crate::analysis::tools;
use crate::model::decision::Decision;
use crate::model::request::{Request, SHELL};
use crate::model::schema::RuleSpec;
use crate::policy::rule::{Matcher, Rule};

pub const GLOBAL: &str = "*";
/// Where a prefix of a URL or a path may end.
const SUBJECT_WORD_ENDS: [char; 3] = ['/', '?', '#'];

/// A rule's `tool` and `server`, parsed.
pub struct ToolNames {
    tools: WordTerm,
    server: Option<WordTerm>,
}

impl ToolNames {
    pub fn new(spec: &RuleSpec, ignores_case: bool) -> Self {
        // Codex and pi write the `-` in an MCP tool's name as `_`.
        let respelled: Vec<String> = match spec.server {
            Some(_) => spec.tool.strs().map(|tool| tool.replace('-', "_")).collect(),
            None => Vec::new(),
        };
        Self {
            tools: WordTerm::any_of(spec.tool.iter().chain(&respelled).map(String::as_str), ignores_case),
            server: spec.server.as_deref().map(|server| WordTerm::any_of([server], ignores_case)),
        }
    }
}

impl Rule {
    pub fn is_global(&self) -> bool {
        self.spec.server.is_none() && self.spec.tool.strs().any(|tool| tool == GLOBAL)
    }

    /// Whether the rule is about calls of `tool` on `server`. A path rule without a tool is about all of them.
    pub fn is_about(&self, server: Option<&str>, tool: &str) -> bool {
        let names = &self.tool_names;
        match (&names.server, server) {
            (Some(wanted), Some(server)) => {
                wanted.matches(server) && (self.spec.tool.is_empty() || names.tools.matches(tool))
            }
            (Some(_), None) => false,
            (None, Some(_)) => self.is_global(),
            (None, None) if self.spec.tool.is_empty() => tool == SHELL || matches!(self.matcher, Matcher::Path(_)),
            (None, None) => names.tools.matches(tool),
        }
    }

    /// False for a path rule on an access that the native `tool` never makes.
    pub fn can_touch(&self, tool: &str, catalog: &Catalog) -> bool {
        if tool == SHELL || !self.spec.is_path() {
            return true;
        }
        let Some(tool) = catalog.tool(tool) else { return false };
        let tool_reads = !tool.read.is_empty() || tool.default_path.is_some() || !tool.only_reads_when.is_empty();
        let tool_changes = !tool.write.is_empty() || !tool.delete.is_empty() || !tool.patch.is_empty();
        let is_on_changes = !self.spec.write.is_empty() || !self.spec.delete.is_empty();
        (tool_reads && !self.spec.read.is_empty()) || (tool_changes && is_on_changes)
    }

    /// Whether the rule matches a call to a native or MCP tool that it is about.
    pub fn matches_call(&self, request: &Request, catalog: &Catalog) -> bool {
        let value = match &self.spec.argument {
            Some(name) => request.arguments.get(name),
            None => Some(&request.arguments),
        };
        let Some(value) = value else { return false };
        match &self.matcher {
            Matcher::All => true,
            Matcher::Text(patterns) if self.effect == Decision::Allow => {
                self.allows_call(patterns, value, request, catalog)
            }
            Matcher::Text(patterns) => self.restricts_call(patterns, value, request),
            Matcher::ComputedWords | Matcher::Structured(_) | Matcher::Path(_) => false,
        }
    }

    /// A deny or ask pattern may match any string in `value`, or its JSON. A global rule also sees the tool's name.
    fn restricts_call(&self, patterns: &TextMatcher, value: &Value, request: &Request) -> bool {
        let json = value.to_string();
        let mut texts = tools::strings(value);
        texts.push(&json);
        if self.is_global() && self.spec.argument.is_none() {
            texts.extend(request.server.as_deref());
            texts.push(&request.tool);
        }
        let finds = |text: &str| patterns.finds(&Subject::new(text));
        // A line break between `DROP` and `TABLE` must not hide them from `contains = "drop table"`.
        texts.into_iter().any(|text| finds(text) || (text.contains('\n') && finds(&text.replace(['\r', '\n'], " "))))
    }

    /// An allow must match every string of its `argument`, or else every subject of the call, such as a URL. Where a
    /// tool's subjects are not described, any one string will do.
    fn allows_call(&self, patterns: &TextMatcher, value: &Value, request: &Request, catalog: &Catalog) -> bool {
        let vouches = |text: &str| patterns.vouches_for(&Subject::new(text), &SUBJECT_WORD_ENDS);
        let strings = tools::strings(value);
        if self.spec.argument.is_some() {
            return if strings.is_empty() { vouches(&value.to_string()) } else { strings.into_iter().all(vouches) };
        }
        match tools::subjects(request, catalog) {
            Some(subjects) => !subjects.is_empty() && subjects.into_iter().all(vouches),
            None => strings.into_iter().any(vouches) || vouches(&value.to_string()),
        }
    }
}
