//! `[notify]`: who is told that a request waits.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotifySettings {
    /// The URL of an ntfy topic. Whoever knows it can read and send messages, so vetsh never shows it.
    pub ntfy: Option<String>,
    /// A program and its arguments.
    pub program: Vec<String>,
    /// A message also holds the request, with its secrets masked.
    pub show_command: bool,
}

impl NotifySettings {
    pub fn is_on(&self) -> bool {
        self.ntfy.is_some() || !self.program.is_empty()
    }

    /// Whether `ntfy` names a server and a topic. The scheme may be left out, as it is in ntfy's own examples.
    pub(super) fn is_well_formed(&self) -> bool {
        let Some(url) = self.ntfy.as_deref().map(str::trim) else { return true };
        let (scheme, rest) = url.split_once("://").unwrap_or(("https", url));
        let (server, topic) = rest.split_once('/').unwrap_or_default();
        ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
            && !server.is_empty()
            && !topic.is_empty()
            && !url.contains(|character: char| character.is_whitespace() || character.is_control())
    }
}
