//! The rules that could allow an access to a file, or the call of a tool.

use super::commands::is_plain_word;
use super::{Candidate, Width};
use crate::analysis::programs::Catalog;
use crate::analysis::tools;
use crate::model::parts::{Access, FileAccess};
use crate::model::request::Request;
use crate::model::schema::{RuleSpec, Strings};
use crate::model::site::{Site, is_within};

pub fn for_file(file: &FileAccess, request: &Request, site: &Site, catalog: &Catalog) -> Option<Candidate> {
    let path = file.path.real.known()?;
    if path.contains(['*', '?', '[', '{', '\\']) || is_within(&site.home, path) {
        return None;
    }
    let below = |root: &str, mark: &str| Some(format!("{mark}/{}", path.strip_prefix(root)?.strip_prefix('/')?));
    let in_workspace = site.workspace.as_deref().and_then(|root| below(root, "."));
    let shown = in_workspace.or_else(|| below(&site.home, "~")).unwrap_or_else(|| path.into());
    let glob = Strings::one(&shown);
    // A `read` rule for all tools would make every other read of the shell ask.
    let tool =
        if tools::shell_text(request, catalog).is_some() { Strings::default() } else { tool_named(&request.tool)? };
    let spec = RuleSpec { tool, itself: std::path::Path::new(path).is_dir(), ..RuleSpec::default() };
    let (spec, verb) = match file.access {
        Access::Read => (RuleSpec { read: glob, ..spec }, "reading"),
        Access::Write => (RuleSpec { write: glob, ..spec }, "writing"),
        Access::Delete => (RuleSpec { delete: glob, ..spec }, "deleting"),
    };
    Some(Candidate::new(Width::Command, spec, format!("{verb} {shown}")))
}

/// A rule for the web site of a call that has a URL, or else for every call of its tool.
pub fn for_call(request: &Request) -> Option<Candidate> {
    request.server.iter().try_for_each(|server| tool_named(server).map(drop))?;
    let spec = RuleSpec { tool: tool_named(&request.tool)?, server: request.server.clone(), ..RuleSpec::default() };
    let Some(url) = request.arguments.get("url").and_then(|url| url.as_str()) else {
        let covers = format!("every call of `{}`, whatever its arguments", request.tool_name());
        return Some(Candidate::new(Width::Program, RuleSpec { all: true, ..spec }, covers));
    };
    let (scheme, rest) = url.split_once("://")?;
    let host = rest.split(['/', '?', '#']).next().filter(|host| is_plain_word(host) && !host.contains('@'))?;
    let starts_with = Strings::one(format!("{scheme}://{host}"));
    let spec = RuleSpec { argument: Some("url".into()), starts_with, case_sensitive: true, ..spec };
    Some(Candidate::new(Width::Subcommand, spec, format!("`{}` for every address on {host}", request.tool_name())))
}

/// `None` for a name that a rule would read as a wildcard.
fn tool_named(name: &str) -> Option<Strings> {
    (!name.is_empty() && !name.contains(['*', '|'])).then(|| Strings::one(name))
}
