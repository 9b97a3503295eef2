//! Which tools a rule is about, and what its patterns see of a call.

use super::terms::WordTerm;
use super::text::Subject;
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
        let (reads, changes) = catalog.tool(tool).map_or((false, false), |own| {
            (
                !own.read.is_empty() || own.default_path.is_some(),
                [&own.write, &own.delete, &own.patch].iter().any(|names| !names.is_empty()),
            )
        });
        let on_changes = !self.spec.write.is_empty() || !self.spec.delete.is_empty();
        tool == SHELL || !self.spec.is_path() || (reads && !self.spec.read.is_empty()) || (changes && on_changes)
    }

    /// Whether the rule matches a call to a native or MCP tool that it is about.
    pub fn matches_call(&self, request: &Request, catalog: &Catalog) -> bool {
        let argument = self.spec.argument.as_ref().map(|name| request.arguments.get(name));
        let text = match &self.matcher {
            Matcher::All => return argument.is_none_or(|value| value.is_some()),
            Matcher::Text(text) => text,
            Matcher::Structured(_) | Matcher::Path(_) => return false,
        };
        let Some(value) = argument.unwrap_or(Some(&request.arguments)) else { return false };
        let json = value.to_string();
        if self.effect != Decision::Allow {
            let names = request
                .server
                .iter()
                .chain([&request.tool])
                .map(String::as_str)
                .filter(|_| self.is_global() && argument.is_none());
            let mut texts = tools::strings(value).into_iter().chain([json.as_str()]).chain(names);
            let on_one_line =
                |own: &str| own.contains('\n') && text.finds(&Subject::new(&own.replace(['\r', '\n'], " ")));
            return texts.any(|own| text.finds(&Subject::new(own)) || on_one_line(own));
        }
        let vouches = |own: &str| text.vouches_for(&Subject::new(own), &SUBJECT_WORD_ENDS);
        match (argument, tools::strings(value)) {
            (Some(_), strings) if !strings.is_empty() => strings.into_iter().all(vouches),
            (Some(_), _) => vouches(&json),
            (None, _) => match tools::subjects(request, catalog) {
                Some(subjects) => !subjects.is_empty() && subjects.into_iter().all(vouches),
                None => tools::strings(value).into_iter().chain([json.as_str()]).any(vouches),
            },
        }
    }
}
