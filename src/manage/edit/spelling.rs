//! Catching a slip in the name of a tool or server, which would leave a rule matching nothing.

use std::collections::BTreeSet;

use crate::audit::History;
use crate::base::document::nearest;
use crate::model::built_in;
use crate::model::decision::Decision;
use crate::model::request::SHELL;
use crate::policy::Rule;

/// A warning for each name in `rule` that no agent has called, and that is close to a known one.
pub fn warnings(rule: &Rule) -> Vec<String> {
    let server = rule.spec.server.as_deref();
    let tools = Vec::from_iter(rule.spec.tool.strs().filter(|tool| *tool != SHELL && is_plain(tool)));
    if server.is_none() && tools.is_empty() {
        return Vec::new();
    }
    // A log that cannot be read has no names to suggest, and must not keep a rule from being added.
    let calls = History::read().map(|history| history.calls).unwrap_or_default();
    let requests = || calls.iter().map(|call| &call.request).filter(|request| request.is_tool_call());
    let servers = BTreeSet::from_iter(requests().filter_map(|request| request.server.as_deref()));
    let siblings = requests().filter(|request| request.server.as_deref() == server);
    let called = BTreeSet::from_iter(siblings.map(|request| request.tool.as_str()));
    let described = BTreeSet::from_iter(built_in::tool_names().filter(|_| server.is_none()));

    let of_server = server.filter(|name| is_plain(name)).and_then(|name| slip(name, rule, &servers, &BTreeSet::new()));
    of_server.into_iter().chain(tools.into_iter().filter_map(|tool| slip(tool, rule, &called, &described))).collect()
}

fn is_plain(name: &str) -> bool {
    !name.contains(['*', '|'])
}

fn slip(name: &str, rule: &Rule, called: &BTreeSet<&str>, described: &BTreeSet<&str>) -> Option<String> {
    if called.contains(name) || called.contains(name.replace('-', "_").as_str()) {
        return None;
    }
    let known = || called.iter().chain(described).copied();
    match known().find(|known| known.eq_ignore_ascii_case(name)) {
        Some(spelling) if spelling == name || rule.effect != Decision::Allow => None,
        Some(spelling) => Some(format!(
            "no agent has called `{name}`, and an allow rule tells case apart, so this one is not for `{spelling}`."
        )),
        None => {
            let folded = Vec::from_iter(known().map(str::to_lowercase));
            let near = nearest(name, folded.iter().map(String::as_str))?;
            let spelling = known().find(|known| known.to_lowercase() == near)?;
            Some(format!("no agent has called `{name}`; did you mean `{spelling}`?"))
        }
    }
}
